//! Folding frames, tile by tile.

use warpfold_core::fold::may_have_wrapped;
use warpfold_core::frames::{FrameFold, Frames, Watch};
use warpfold_core::{Buffer, Column, Element, Error, Result};

use super::marks;
use super::shape::{FoldShape, Tiling};
use crate::abi::{self, FAN_OUT, LANES_PER_NODE, LAYOUT_BYTES, Tree};
use crate::copy::{mask_bytes, validity};
use crate::driver::{Grid, Module};
use crate::expr::or_one;
use crate::gpu::Gpu;

pub(crate) fn fold_frames(gpu: &Gpu, frames: &Frames, request: &FrameFold) -> Result<Column> {
    let unknown = || Error::Internal(format!("a window cannot fold {:?}", request.fold));
    let shape = &FoldShape::new(request, frames, gpu.device.shared_bytes).ok_or_else(unknown)?;
    let (module, rows) = (gpu.module(shape.clone())?, frames.rows);
    let overflow_risk = &gpu.pool.zeroed(request.watch.map_or(0, |_| 4))?;
    let largest_term = if let Some(Watch::Above(largest)) = request.watch { largest } else { 0 };
    let leaves =
        Tree { input: request.input, nodes: Buffer::EMPTY, rows, overflow_risk, largest_term };
    let nodes = match shape.is_wide() {
        true => build_tree(gpu, &module, shape, leaves)?,
        false => Buffer::default(),
    };
    let tree = Tree { nodes: &nodes, ..leaves };

    let Tiling { rows: tile_rows, threads, levels, shared_bytes } = shape.tiling(frames);
    let tiles = rows.div_ceil(tile_rows);
    let planned = if shape.is_wide() { tiles } else { 0 };
    let layouts = &gpu.pool.allocate(if shape.listed { planned * LAYOUT_BYTES } else { 0 })?;
    let gaps = &gpu.pool.allocate(planned * shape.partial_bytes())?;
    let frames = abi::Frames::of(frames);
    if shape.is_wide() {
        let grid = Grid::over(tiles);
        // SAFETY: frames lie within the rows, which the tree covers, and each tile has its outputs.
        unsafe {
            match shape.listed {
                true => module
                    .launch(grid, abi::plan_tiles { tree, frames, tile_rows, gaps, layouts })?,
                false => module.launch(grid, abi::fold_gaps { tree, frames, tile_rows, gaps })?,
            }
        }
    }

    let values = gpu.pool.allocate(rows * request.dtype().element().map_or(0, Element::width))?;
    let mask = gpu.pool.allocate(if request.is_nullable() { mask_bytes(rows) } else { 0 })?;
    let valid = marks::of_valid(gpu, request.input.validity(), rows)?;
    let literals = request.finish.iter().flat_map(|program| program.literals());
    let literals = or_one(literals.map(|&literal| literal.cast_unsigned()), 0);
    let results = abi::Results {
        values: &values,
        mask: &mask,
        valid: abi::Marks { words: &valid },
        minimum: request.minimum,
        of_nothing: request.of_nothing,
        literals: &literals,
    };
    let tiling = abi::Tiling { rows: tile_rows, levels, gaps, layouts };
    let grid = Grid { blocks: tiles, threads, shared_bytes };
    // SAFETY: the shape was made from the input and the result's type. Unless it is wide, the
    // frames' reach keeps a tile's frames within its places.
    unsafe {
        match shape.listed {
            true => module.launch(grid, abi::fold_tiles { tree, frames, tiling, results })?,
            false => module.launch(grid, abi::slide_tiles { tree, frames, tiling, results })?,
        }
    }
    if request.watch.is_some() && gpu.read::<u32>(overflow_risk)? != 0 {
        return Err(may_have_wrapped());
    }
    Ok(Column::fixed(request.dtype(), values, validity(mask)))
}

/// The nodes for a tree that has none yet.
fn build_tree(gpu: &Gpu, module: &Module, shape: &FoldShape, leaves: Tree) -> Result<Buffer> {
    let (rows, bytes) = (leaves.rows, shape.partial_bytes());
    let counts = std::iter::successors(Some(rows / FAN_OUT), |count| Some(count / FAN_OUT));
    let counts = counts.take_while(|&count| count > 0);
    let nodes = gpu.pool.allocate(counts.clone().sum::<usize>() * bytes)?;
    let tree = Tree { nodes: &nodes, ..leaves };
    let (mut below, mut start) = (Buffer::default(), 0);
    for count in counts {
        let level = nodes.slice(start, count * bytes);
        let grid = Grid::over(count * LANES_PER_NODE);
        // SAFETY: the input, or the level below, has FAN_OUT items for each node of this one.
        unsafe {
            module.launch(grid, abi::build_level { tree, below: &below, level: &level, count })?
        };
        start += level.len();
        below = level;
    }
    Ok(nodes)
}
