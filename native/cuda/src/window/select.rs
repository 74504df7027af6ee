//! Quantiles of frames.

use warpfold_core::frames::{FrameQuantiles, Frames};
use warpfold_core::rows::SortKey;
use warpfold_core::statistics::Quantiles;
use warpfold_core::{Buffer, Column, DType, Element, MAX_ROWS, Result, Validity};

use super::input::element_of;
use super::marks;
use crate::abi::{self, SPLIT_EACH, Tiles};
use crate::compiler::{Program, type_name};
use crate::copy::mask_bytes;
use crate::driver::{Grid, Module};
use crate::gpu::Gpu;
use crate::powers_of_ten::powers_of_ten;
use crate::sort::sort_order;

/// Fewer places in a tile save levels, but add bits of tile numbers to the sort.
const FEWEST_PLACES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Select(pub Element);

impl Program for Select {
    fn file(&self) -> &'static str {
        "window/select.cu"
    }

    fn definitions(&self) -> String {
        format!("{}using T = {};\n", powers_of_ten(), type_name(self.0))
    }
}

fn tiles_of(frames: &Frames) -> Tiles<'_> {
    let rows = frames.rows;
    let tile_rows = frames.rows_ranked_together(FEWEST_PLACES);
    let each = tile_rows + frames.breadth();
    let (frames, places) = (abi::Frames::of(frames), rows.div_ceil(tile_rows) * each);
    if tile_rows < rows && places <= MAX_ROWS {
        return Tiles { frames, tile_rows, levels: each.ilog2() as usize, places };
    }
    let levels = rows.next_power_of_two().ilog2() as usize;
    Tiles { frames, tile_rows: rows, levels, places: rows }
}

pub(crate) fn frame_quantiles(
    gpu: &Gpu,
    frames: &Frames,
    request: &FrameQuantiles,
) -> Result<Quantiles> {
    let &FrameQuantiles { input, method, quantiles, minimum } = request;
    let module = gpu.module(Select(element_of(input)))?;
    let (tiles, rows) = (tiles_of(frames), frames.rows);
    let (keys, order) = sort_places(gpu, &module, tiles, input)?;
    let words = mark_levels(gpu, &module, tiles, &order)?;
    let level_words = marks::word_count(tiles.places);
    let wavelet = abi::Wavelet { words: &words, level_words, order: &order, keys: &keys };

    let (items, valid) = (gpu.write_all(quantiles)?, marks::of_valid(gpu, input.validity(), rows)?);
    let quantiles = abi::Quantiles {
        items: &items,
        count: quantiles.len(),
        method,
        scale: abi::ExactScale::new(request.exponent()),
        valid: abi::Marks { words: &valid },
        minimum,
    };
    let results = gpu.pool.allocate(rows * quantiles.count * 8)?;
    let mask = gpu.pool.allocate(mask_bytes(rows))?;
    // SAFETY: each frame lies within its tile's places, and the outputs cover the rows.
    unsafe {
        let grid = Grid::over(rows);
        module.launch(
            grid,
            abi::select_quantiles { tiles, wavelet, quantiles, results: &results, mask: &mask },
        )?;
    }
    Ok(Quantiles { values: results, validity: Validity::new(mask) })
}

/// The key of each place, and the places in the order of their tiles and keys.
fn sort_places(
    gpu: &Gpu,
    module: &Module,
    tiles: Tiles,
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
        module.launch(
            Grid::over(places),
            abi::place_values { tiles, input, keys: &keys, tile_numbers: &numbers },
        )?
    };
    let by = [(DType::UINT32, numbers), (dtype, keys.clone())].map(|(dtype, values)| SortKey {
        column: Column::fixed(dtype, values, None),
        descending: false,
        nulls_first: false,
    });
    Ok((keys, sort_order(gpu, &by[usize::from(!is_tiled)..])?))
}

/// The marks of each bit of the ranks, from the lowest.
fn mark_levels(gpu: &Gpu, module: &Module, tiles: Tiles, order: &Buffer) -> Result<Buffer> {
    let places = tiles.places;
    let level_bytes = marks::word_count(places) * marks::WORD_BYTES;
    let words = gpu.pool.allocate(tiles.levels * level_bytes)?;
    let (mut ranks, mut split) = (gpu.pool.allocate(places * 4)?, gpu.pool.allocate(places * 4)?);
    // SAFETY: the order is a permutation of the places.
    unsafe {
        module.launch(Grid::over(places), abi::rank_places { order, places, ranks: &ranks })?
    };
    for bit in (0..tiles.levels).rev() {
        let level = words.slice(bit * level_bytes, level_bytes);
        // SAFETY: there is a rank for each place.
        marks::build(gpu, places, &level, |grid, block_counts| unsafe {
            module.launch(
                grid,
                abi::mark_level { ranks: &ranks, places, bit, words: &level, block_counts },
            )
        })?;
        if bit > 0 {
            let grid = Grid::over(places.div_ceil(SPLIT_EACH));
            // SAFETY: each node holds the ranks of its own places, so they move within it.
            unsafe {
                module.launch(
                    grid,
                    abi::split_level {
                        ranks: &ranks,
                        places,
                        bit,
                        marks: abi::Marks { words: &level },
                        split: &split,
                    },
                )?
            };
            std::mem::swap(&mut ranks, &mut split);
        }
    }
    Ok(words)
}
