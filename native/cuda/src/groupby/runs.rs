//! Finding runs of equal neighbouring keys, so that only the first row of each need be grouped.

use warpfold_core::fold::Keys;
use warpfold_core::{Buffer, Result};

use super::ids::Numbering;
use super::packing::Packing;
use super::program::GroupByProgram;
use super::selection::{Marks, Selection};
use crate::driver::Grid;
use crate::gpu::Gpu;
use crate::keys::GroupingKeys;

/// The rows that a thread of `mark_runs.cu` compares.
pub(super) const MARK_ROWS: usize = 8;

pub(super) struct Runs {
    /// The first row of each.
    pub starts: Buffer,
    /// Gives each run a group of its own.
    pub numbering: Numbering,
}

impl Runs {
    pub fn find(gpu: &Gpu, keys: Keys, described: &GroupingKeys) -> Result<Self> {
        let rows = keys.rows();
        let marks = Marks::new(gpu, rows)?;
        let has_strings = keys.columns.iter().any(|key| key.dtype().element().is_none());
        // SAFETY: the keys have `rows` rows, the packing is theirs, and there is a mark for each row.
        unsafe {
            match Packing::new(keys.columns, 0)
                .filter(|packing| !has_strings && packing.words() <= 4)
            {
                Some(packing) => {
                    let grid = Grid::over(rows.div_ceil(32 * MARK_ROWS) * 32);
                    GroupByProgram::MarkRuns(packing).load(gpu)?.launch(
                        c"mark_runs",
                        grid,
                        &[&keys, &rows, &marks.bits],
                    )?;
                }
                None => {
                    let module = GroupByProgram::GroupIds.load(gpu)?;
                    module.launch(
                        c"mark_runs",
                        Grid::over(rows),
                        &[described, &rows, &marks.bits],
                    )?;
                }
            }
        }
        let (starts, ranks) = marks.list(gpu, &Selection::All(rows), true)?;
        Ok(Self {
            starts,
            numbering: Numbering { ids: Buffer::default(), marks: marks.bits, ranks },
        })
    }

    pub fn selection(&self) -> Selection {
        Selection::Listed(self.starts.clone())
    }

    /// Whether the runs' keys ascend, or descend, which proves them distinct.
    pub fn are_ordered(&self, gpu: &Gpu, keys: &GroupingKeys) -> Result<bool> {
        let (starts, seen) = (self.selection(), gpu.pool.zeroed(size_of::<[u32; 2]>())?);
        let module = GroupByProgram::GroupIds.load(gpu)?;
        // SAFETY: the starts are rows of these keys, and there are two flags.
        unsafe {
            module.launch(c"check_order", Grid::over(starts.count()), &[keys, &starts, &seen])?
        };
        Ok(gpu.read::<[u32; 2]>(&seen)?.contains(&0))
    }
}
