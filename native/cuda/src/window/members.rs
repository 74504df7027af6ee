//! Counts, places and lists of the frames' rows.

use warpfold_core::backend::GatheredLists;
use warpfold_core::column::check_size;
use warpfold_core::frames::{Frames, ListedFrames, Members, Place};
use warpfold_core::{Buffer, Column, DType, Result};

use super::{WindowProgram, marks};
use crate::compiler::Program;
use crate::copy::{mask_bytes, validity};
use crate::driver::{Argument, BLOCK, Grid, fields};
use crate::gpu::Gpu;

const PROGRAM: Program = Program::Window(WindowProgram::Members);

#[derive(Clone, Copy)]
enum Question {
    Count,
    RowNumber,
    Nth,
    Shifted,
    ShiftedOrDefault,
}

/// `Members` in `window/members.cu`.
struct Marked {
    marks: Buffer,
    rows: Buffer,
    minimum: usize,
}

impl Marked {
    fn new(gpu: &Gpu, rows: usize, members: Members, needs_rows: bool) -> Result<Self> {
        let marks = marks::of_valid(gpu, members.mask, rows)?;
        let is_listed = needs_rows && !marks.is_empty();
        let listed = gpu.pool.allocate(if is_listed { rows * 4 } else { 0 })?;
        if is_listed {
            let module = gpu.module(PROGRAM)?;
            // SAFETY: the marks cover the rows, and the list has room for them all.
            unsafe { module.launch(c"list_marked", Grid::over(rows), &[&marks, &rows, &listed])? };
        }
        Ok(Self { marks, rows: listed, minimum: members.minimum })
    }
}

impl Argument for Marked {
    fn append(&self, words: &mut Vec<u64>) {
        fields![self.marks, self.rows, self.minimum].append(words);
    }
}

pub(crate) fn locate_in_frames(
    gpu: &Gpu,
    frames: &Frames,
    members: Members,
    place: Place,
) -> Result<Column> {
    let (question, offset) = match place {
        Place::Count => (Question::Count, 0),
        Place::RowNumber => (Question::RowNumber, 0),
        Place::Nth(index) => (Question::Nth, index.into()),
        Place::Shifted { offset, defaults: false } => (Question::Shifted, offset),
        Place::Shifted { offset, defaults: true } => (Question::ShiftedOrDefault, offset),
    };
    let (module, rows) = (gpu.module(PROGRAM)?, frames.rows);
    let marked = Marked::new(gpu, rows, members, matches!(place, Place::Nth(_)))?;
    let answers = gpu.pool.allocate(rows * 4)?;
    let mask = gpu.pool.allocate(if place.is_nullable(members) { mask_bytes(rows) } else { 0 })?;
    let (question, offset) = (question as u64, offset as u64);
    // SAFETY: frames lie within the rows, which the marks and both outputs cover.
    unsafe {
        let grid = Grid::over(rows);
        module.launch(c"locate", grid, &[frames, &marked, &question, &offset, &answers, &mask])?;
    }
    Ok(Column::fixed(DType::INT32, answers, validity(mask)))
}

pub(crate) fn list_frames(gpu: &Gpu, frames: &Frames, members: Members) -> Result<ListedFrames> {
    let (module, copy, rows) = (gpu.module(PROGRAM)?, gpu.module(Program::Copy)?, frames.rows);
    let (marked, grid) = (Marked::new(gpu, rows, members, true)?, Grid::over(rows));
    let starts = gpu.pool.allocate((grid.blocks + 1) * 8)?;
    // SAFETY: frames lie within the rows, and `starts` has a word for each block and for the total.
    unsafe {
        module.launch(c"measure_frames", grid, &[frames, &marked, &starts])?;
        copy.launch(c"sizes_to_starts", Grid::over(BLOCK), &[&starts, &grid.blocks])?;
    }
    let total = gpu.read::<u64>(&starts.slice(grid.blocks * 8, 8))? as usize;
    check_size(total, ListedFrames::ITEMS)?;
    let (offsets, element_rows) =
        (gpu.pool.allocate((rows + 1) * 4)?, gpu.pool.allocate(total * 4)?);
    let mask = gpu.pool.allocate(if members.minimum > 0 { mask_bytes(rows) } else { 0 })?;
    // SAFETY: the outputs have the sizes that were just measured with the same grid.
    unsafe {
        let arguments = fields![frames, marked, starts, offsets, element_rows, mask];
        module.launch(c"list_frames", grid, &arguments)?;
    }
    Ok(ListedFrames { lists: GatheredLists { offsets, element_rows }, validity: validity(mask) })
}
