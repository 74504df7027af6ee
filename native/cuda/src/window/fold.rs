//! Folding frames, tile by tile.

use warpfold_core::fold::{Moment, may_have_wrapped};
use warpfold_core::frames::{Finish, FrameFold, Frames};
use warpfold_core::{Buffer, Column, Element, Error, Result};

use super::measure::Measure;
use super::shape::{FAN_OUT, FoldShape, LANES_PER_NODE, Tiling};
use super::{Input, WindowProgram, element_of, marks};
use crate::compiler::Program;
use crate::copy::{mask_bytes, validity};
use crate::driver::{Argument, Grid, Module, fields};
use crate::gpu::Gpu;

/// Of a `Layout` in `window/fold.cu`.
const LAYOUT_BYTES: usize = 12;

pub(crate) fn fold_frames(gpu: &Gpu, frames: &Frames, request: &FrameFold) -> Result<Column> {
    let element = element_of(request.input);
    let unknown = || Error::Internal(format!("a window cannot fold {:?}", request.fold));
    let measure = Measure::of(request, element).ok_or_else(unknown)?;
    if !measure.risks_overflow(element) {
        return fold_by(gpu, frames, request, measure, Buffer::EMPTY);
    }
    // Such values are rare, and allowing for them doubles the size of a partial result.
    let overflow_risk = gpu.pool.zeroed(4)?;
    let results = fold_by(gpu, frames, request, measure, &overflow_risk)?;
    if gpu.read::<u32>(&overflow_risk)? == 0 {
        return Ok(results);
    }
    if measure != Measure::FloatMean {
        return Err(may_have_wrapped());
    }
    drop(results);
    fold_by(gpu, frames, request, Measure::DoubleMean, Buffer::EMPTY)
}

/// `overflow_risk` is a word, if the measure runs that risk.
fn fold_by(
    gpu: &Gpu,
    frames: &Frames,
    request: &FrameFold,
    measure: Measure,
    overflow_risk: &Buffer,
) -> Result<Column> {
    let (input, rows) = (Input::of(request.input), frames.rows);
    let shape = FoldShape::new(input, measure, frames, gpu.device.shared_bytes);
    let module = gpu.module(Program::Window(WindowProgram::Fold(shape)))?;
    let largest_term = match request.finish {
        Finish::Watched { largest_term } => largest_term,
        _ => 0,
    };
    let watch = fields![overflow_risk, largest_term];
    let nodes = match shape.is_wide() {
        true => build_tree(gpu, &module, shape, request.input, &watch)?,
        false => Buffer::default(),
    };
    let tree = fields![request.input, nodes, rows, watch];

    let Tiling { rows: tile_rows, threads, levels, shared_bytes } = shape.tiling(frames);
    let tiles = rows.div_ceil(tile_rows);
    let planned = if shape.is_wide() { tiles } else { 0 };
    let layouts = gpu.pool.allocate(if shape.listed { planned * LAYOUT_BYTES } else { 0 })?;
    let gaps = gpu.pool.allocate(planned * shape.partial_bytes())?;
    if shape.is_wide() {
        let name = if shape.listed { c"plan_tiles" } else { c"fold_gaps" };
        let arguments = fields![tree, frames, tile_rows, gaps, layouts];
        let arguments = &arguments[..arguments.len() - usize::from(!shape.listed)];
        // SAFETY: frames lie within the rows, which the tree covers, and each tile has its outputs.
        unsafe { module.launch(name, Grid::over(tiles), arguments)? };
    }

    let values = gpu.pool.allocate(rows * request.dtype.element().map_or(0, Element::width))?;
    let mask = gpu.pool.allocate(if request.minimum > 0 { mask_bytes(rows) } else { 0 })?;
    let valid = marks::of_valid(gpu, request.input.validity(), rows)?;
    let (ddof, takes_root) = match request.finish {
        Finish::Moment(Moment::Variance { ddof }) => (ddof.into(), false),
        Finish::Moment(Moment::Deviation { ddof }) => (ddof.into(), true),
        _ => (0_u64, false),
    };
    let results =
        fields![values, mask, valid, request.minimum, ddof, takes_root, request.of_nothing];
    let tiling = fields![tile_rows, levels, gaps, layouts];
    let name = if shape.listed { c"fold_tiles" } else { c"slide_tiles" };
    let grid = Grid { blocks: tiles, threads, shared_bytes };
    // SAFETY: the shape was made from the input and the result's type. Unless it is wide, the
    // frames' reach keeps a tile's frames within its places.
    unsafe { module.launch(name, grid, &[&tree, frames, &tiling, &results])? };
    Ok(Column::fixed(request.dtype, values, validity(mask)))
}

/// The nodes of a `Tree`, whose last two fields are `watch`.
fn build_tree(
    gpu: &Gpu,
    module: &Module,
    shape: FoldShape,
    input: &Column,
    watch: &dyn Argument,
) -> Result<Buffer> {
    let (rows, bytes) = (input.rows(), shape.partial_bytes());
    let counts = std::iter::successors(Some(rows / FAN_OUT), |count| Some(count / FAN_OUT));
    let counts = counts.take_while(|&count| count > 0);
    let nodes = gpu.pool.allocate(counts.clone().sum::<usize>() * bytes)?;
    let tree = fields![input, nodes, rows, watch];
    let (mut below, mut start) = (Buffer::default(), 0);
    for count in counts {
        let level = nodes.slice(start, count * bytes);
        let grid = Grid::over(count * LANES_PER_NODE);
        // SAFETY: the input, or the level below, has FAN_OUT items for each node of this one.
        unsafe { module.launch(c"build_level", grid, &[&tree, &below, &level, &count])? };
        start += level.len();
        below = level;
    }
    Ok(nodes)
}
