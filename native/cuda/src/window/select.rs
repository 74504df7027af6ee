//! Quantiles of frames.

use warpfold_core::backend::SortKey;
use warpfold_core::frames::{FrameQuantiles, Frames};
use warpfold_core::statistics::Quantiles;
use warpfold_core::{Buffer, Column, DType, Element, MAX_ROWS, Result, Validity};

use super::{WindowProgram, element_of, marks};
use crate::compiler::{Program, type_name};
use crate::copy::mask_bytes;
use crate::driver::{Argument, Grid, Module, fields};
use crate::gpu::Gpu;
use crate::map::{exact_scale, powers_of_ten};
use crate::sort::sort_order;

/// Fewer places in a tile save levels, but add bits of tile numbers to the sort.
const FEWEST_PLACES: usize = 256;
const SPLIT_EACH: usize = 8;

pub(super) fn definitions(element: Element) -> String {
    let (table, name) = (powers_of_ten(), type_name(element));
    format!("{table}using T = {name};\nconstexpr u32 SPLIT_EACH = {SPLIT_EACH};\n")
}

/// `Tiles` in `window/select.cu`.
struct Tiles<'a> {
    frames: &'a Frames,
    tile_rows: usize,
    levels: usize,
    places: usize,
}

impl<'a> Tiles<'a> {
    fn new(frames: &'a Frames) -> Self {
        let rows = frames.rows;
        let tile_rows = frames.rows_ranked_together(FEWEST_PLACES);
        let each = tile_rows + frames.breadth();
        let places = rows.div_ceil(tile_rows) * each;
        if tile_rows < rows && places <= MAX_ROWS {
            return Self { frames, tile_rows, levels: each.ilog2() as usize, places };
        }
        let levels = rows.next_power_of_two().ilog2() as usize;
        Self { frames, tile_rows: rows, levels, places: rows }
    }
}

impl Argument for Tiles<'_> {
    fn append(&self, words: &mut Vec<u64>) {
        fields![self.frames, self.tile_rows, self.levels, self.places].append(words);
    }
}

pub(crate) fn frame_quantiles(
    gpu: &Gpu,
    frames: &Frames,
    request: &FrameQuantiles,
) -> Result<Quantiles> {
    let &FrameQuantiles { input, method, quantiles, minimum } = request;
    let module = gpu.module(Program::Window(WindowProgram::Select(element_of(input))))?;
    let (tiles, rows) = (Tiles::new(frames), frames.rows);
    let (keys, order) = sort_places(gpu, &module, &tiles, input)?;
    let words = mark_levels(gpu, &module, &tiles, &order)?;
    let wavelet = fields![words, marks::word_count(tiles.places), order, keys];

    let (items, valid) = (gpu.write_all(quantiles)?, marks::of_valid(gpu, input.validity(), rows)?);
    let scale = exact_scale(request.exponent()).to_vec();
    let asked = fields![items, quantiles.len(), method as u64, scale, valid, minimum];
    let results = gpu.pool.allocate(rows * quantiles.len() * 8)?;
    let mask = gpu.pool.allocate(mask_bytes(rows))?;
    // SAFETY: each frame lies within its tile's places, and the outputs cover the rows.
    unsafe {
        let grid = Grid::over(rows);
        module.launch(c"select_quantiles", grid, &[&tiles, &wavelet, &asked, &results, &mask])?;
    }
    Ok(Quantiles { values: results, validity: Validity::new(mask) })
}

/// The key of each place, and the places in the order of their tiles and keys.
fn sort_places(
    gpu: &Gpu,
    module: &Module,
    tiles: &Tiles,
    input: &Column,
) -> Result<(Buffer, Buffer)> {
    let (places, element) = (tiles.places, element_of(input));
    let dtype = match element {
        Element::F32 | Element::U32 => DType::UINT32,
        Element::F64 | Element::U64 => DType::UINT64,
        Element::U8 => DType::UINT8,
        _ => input.dtype(),
    };
    let keys = gpu.pool.allocate(places * element.width())?;
    let is_tiled = tiles.tile_rows < tiles.frames.rows;
    let numbers = gpu.pool.allocate(if is_tiled { places * 4 } else { 0 })?;
    // SAFETY: the program was chosen by the input's element, and the outputs cover the places.
    unsafe {
        module.launch(c"place_values", Grid::over(places), &[tiles, input, &keys, &numbers])?
    };
    let by = [(DType::UINT32, numbers), (dtype, keys.clone())].map(|(dtype, values)| SortKey {
        column: Column::fixed(dtype, values, None),
        descending: false,
        nulls_first: false,
    });
    Ok((keys, sort_order(gpu, &by[usize::from(!is_tiled)..])?))
}

/// The marks of each bit of the ranks, from the lowest.
fn mark_levels(gpu: &Gpu, module: &Module, tiles: &Tiles, order: &Buffer) -> Result<Buffer> {
    let places = tiles.places;
    let level_bytes = marks::word_count(places) * marks::WORD_BYTES;
    let words = gpu.pool.allocate(tiles.levels * level_bytes)?;
    let (mut ranks, mut split) = (gpu.pool.allocate(places * 4)?, gpu.pool.allocate(places * 4)?);
    // SAFETY: the order is a permutation of the places.
    unsafe { module.launch(c"rank_places", Grid::over(places), &[order, &places, &ranks])? };
    for bit in (0..tiles.levels).rev() {
        let level = words.slice(bit * level_bytes, level_bytes);
        // SAFETY: there is a rank for each place.
        marks::build(gpu, places, &level, |grid, counts| unsafe {
            module.launch(c"mark_level", grid, &[&ranks, &places, &bit, &level, counts])
        })?;
        if bit > 0 {
            let grid = Grid::over(places.div_ceil(SPLIT_EACH));
            // SAFETY: each node holds the ranks of its own places, so they move within it.
            unsafe {
                module.launch(c"split_level", grid, &[&ranks, &places, &bit, &level, &split])?
            };
            std::mem::swap(&mut ranks, &mut split);
        }
    }
    Ok(words)
}
