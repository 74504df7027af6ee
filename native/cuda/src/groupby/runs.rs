//! Finding runs of equal neighbouring keys, so that only the first row of each need be grouped.

use warpfold_core::fold::Keys;
use warpfold_core::{Buffer, Column, Result};

use super::ids::BYTES_PER_ROW;
use super::packing::Packing;
use super::selection::{CountedMarks, Marks, Selection};
use crate::abi::{self, KeyReader, MARK_ROWS, Numbering};
use crate::compiler::{Fixed, Program};
use crate::driver::Grid;
use crate::gpu::Gpu;
use crate::keys::GroupingKeys;

pub(super) struct Runs {
    /// The first row of each.
    pub starts: Buffer,
    marks: Buffer,
    ranks: Buffer,
}

impl Runs {
    /// Of finding this many runs, and grouping them.
    pub fn scratch_bytes(rows: usize, runs: usize) -> usize {
        rows / 8 + rows / 32 + runs * (4 + BYTES_PER_ROW)
    }

    /// Marks the first row of each.
    pub fn mark(gpu: &Gpu, keys: Keys, described: &GroupingKeys) -> Result<CountedMarks> {
        mark_starts(gpu, keys, described)?.count(gpu)
    }

    pub fn list(gpu: &Gpu, marks: CountedMarks, rows: usize) -> Result<Self> {
        let (starts, ranks) = marks.list(gpu, &Selection::All(rows), true)?;
        Ok(Self { starts, marks: marks.bits, ranks })
    }

    /// Gives each run a group of its own.
    pub fn numbering(&self) -> Numbering<'_> {
        Numbering { ids: Buffer::EMPTY, marks: &self.marks, ranks: &self.ranks }
    }

    pub fn selection(&self) -> Selection {
        Selection::Listed(self.starts.clone())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct MarkRuns(pub Packing);

impl MarkRuns {
    /// `None` for keys that are compared in place.
    pub fn of(keys: &[Column]) -> Option<Self> {
        let has_strings = keys.iter().any(|key| key.dtype().element().is_none());
        Packing::new(keys, 0).filter(|packing| !has_strings && packing.words() <= 4).map(Self)
    }
}

impl Program for MarkRuns {
    fn file(&self) -> &'static str {
        "groupby/mark_runs.cu"
    }

    fn definitions(&self) -> String {
        self.0.definitions()
    }
}

pub(super) fn mark_starts(gpu: &Gpu, keys: Keys, described: &GroupingKeys) -> Result<Marks> {
    let rows = keys.rows();
    let marks = Marks::new(gpu, rows)?;
    // SAFETY: the keys have `rows` rows, the packing is theirs, and there is a mark for each row.
    unsafe {
        match MarkRuns::of(keys.columns) {
            Some(program) => {
                let grid = Grid::over(rows.div_ceil(32 * MARK_ROWS) * 32);
                let (module, reader) = (gpu.module(program)?, KeyReader::of(keys));
                module.launch(grid, abi::mark_packed_runs { reader, rows, marks: &marks.bits })?;
            }
            None => {
                let (module, keys) = (gpu.module(Fixed::GroupIds)?, described.view());
                module
                    .launch(Grid::over(rows), abi::mark_runs { keys, rows, marks: &marks.bits })?;
            }
        }
    }
    Ok(marks)
}

/// Whether the keys strictly ascend, or descend, which proves them distinct.
pub(super) fn are_ordered(gpu: &Gpu, columns: &[Column]) -> Result<bool> {
    let keys = Keys { columns, dropping: 0 };
    let (described, seen) =
        (GroupingKeys::new(gpu, keys)?, gpu.pool.zeroed(size_of::<[u32; 2]>())?);
    let (module, rows) = (gpu.module(Fixed::GroupIds)?, keys.rows());
    // SAFETY: the keys have this many rows, and there are two flags.
    unsafe {
        module.launch(
            Grid::over(rows),
            abi::check_key_order { keys: described.view(), rows, seen: &seen },
        )?
    };
    Ok(gpu.read::<[u32; 2]>(&seen)?.contains(&0))
}
