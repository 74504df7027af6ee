//! Counts, places and lists of the frames' rows.

use warpfold_core::column::check_size;
use warpfold_core::frames::{Frames, ListedFrames, Members, Place};
use warpfold_core::rows::GatheredLists;
use warpfold_core::{Buffer, Column, DType, Result};

use super::marks;
use crate::abi::{self, Question};
use crate::compiler::Fixed;
use crate::copy::{mask_bytes, sizes_to_starts, validity};
use crate::driver::Grid;
use crate::gpu::Gpu;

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
            let module = gpu.module(Fixed::Members)?;
            // SAFETY: the marks cover the rows, and the list has room for them all.
            unsafe {
                module.launch(
                    Grid::over(rows),
                    abi::list_marked { marks: abi::Marks { words: &marks }, rows, marked: &listed },
                )?
            };
        }
        Ok(Self { marks, rows: listed, minimum: members.minimum })
    }

    fn view(&self) -> abi::Members<'_> {
        abi::Members {
            marks: abi::Marks { words: &self.marks },
            marked: &self.rows,
            minimum: self.minimum,
        }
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
    let (module, rows) = (gpu.module(Fixed::Members)?, frames.rows);
    let marked = Marked::new(gpu, rows, members, matches!(place, Place::Nth(_)))?;
    let answers = gpu.pool.allocate(rows * 4)?;
    let mask = gpu.pool.allocate(if place.is_nullable(members) { mask_bytes(rows) } else { 0 })?;
    let (frames, members) = (abi::Frames::of(frames), marked.view());
    // SAFETY: frames lie within the rows, which the marks and both outputs cover.
    unsafe {
        let grid = Grid::over(rows);
        module.launch(
            grid,
            abi::locate { frames, members, question, offset, answers: &answers, mask: &mask },
        )?;
    }
    Ok(Column::fixed(DType::INT32, answers, validity(mask)))
}

pub(crate) fn list_frames(gpu: &Gpu, frames: &Frames, members: Members) -> Result<ListedFrames> {
    let (module, rows) = (gpu.module(Fixed::Members)?, frames.rows);
    let (marked, grid) = (Marked::new(gpu, rows, members, true)?, Grid::over(rows));
    let starts = gpu.pool.allocate((grid.blocks + 1) * 8)?;
    let (frames, members) = (abi::Frames::of(frames), marked.view());
    // SAFETY: frames lie within the rows, and `starts` has a word for each block.
    unsafe { module.launch(grid, abi::measure_frames { frames, members, block_items: &starts })? };
    sizes_to_starts(gpu, &starts)?;
    let total = gpu.read::<u64>(&starts.slice(grid.blocks * 8, 8))? as usize;
    check_size(total, ListedFrames::ITEMS)?;
    let (offsets, element_rows) =
        (gpu.pool.allocate((rows + 1) * 4)?, gpu.pool.allocate(total * 4)?);
    let mask = gpu.pool.allocate(if members.minimum > 0 { mask_bytes(rows) } else { 0 })?;
    // SAFETY: the outputs have the sizes that were just measured with the same grid.
    unsafe {
        module.launch(
            grid,
            abi::list_frames {
                frames,
                members,
                block_starts: &starts,
                offsets: &offsets,
                element_rows: &element_rows,
                mask: &mask,
            },
        )?;
    }
    Ok(ListedFrames { lists: GatheredLists { offsets, element_rows }, validity: validity(mask) })
}
