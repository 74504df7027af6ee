//! The general path: numbers the groups, for keys of any kind, and folds by number.

use warpfold_core::{Buffer, Result};

use super::passes::{PassShape, StateLayout};
use super::program::GroupByProgram;
use super::selection::Selection;
use super::totals::Totals;
use crate::driver::{Argument, Grid, fields};
use crate::gpu::Gpu;
use crate::keys::GroupingKeys;

/// The scratch that [`find_groups`] takes for each row.
pub(super) const BYTES_PER_ROW: usize = 16;

pub(super) struct Groups {
    /// A row of each group.
    pub representatives: Buffer,
    /// The group of each position, or -1 if its row is dropped.
    pub ids: Buffer,
}

impl Groups {
    pub fn count(&self) -> usize {
        self.representatives.len() / 4
    }
}

pub(super) fn find_groups(gpu: &Gpu, keys: &GroupingKeys, selection: &Selection) -> Result<Groups> {
    let count = selection.count();
    let (module, grid) = (GroupByProgram::GroupIds.load(gpu)?, Grid::over(count));
    // Half full at most, so probing always ends, and soon.
    let size = 2 * count;
    let [groups, slots] = gpu.zeroed_together([4, size * 4])?;
    let (representatives, ids) = (gpu.pool.allocate(count * 4)?, gpu.pool.allocate(count * 4)?);
    // SAFETY: the selection is within the keys, the count and the table start out zeroed, and each
    // output has a word for every position.
    unsafe {
        module.launch(
            c"find_groups",
            grid,
            &[keys, selection, &fields![slots, size], &groups, &representatives, &ids],
        )?;
        module.launch(c"resolve_ids", grid, &[&ids, &count])?;
    }
    Ok(Groups {
        representatives: representatives.slice(0, gpu.read::<u32>(&groups)? as usize * 4),
        ids,
    })
}

/// The consecutive positions that a thread merges by itself. Runs of 100 narrow rows fold in 0.29 ms
/// with 8, and in 0.34 with 4.
pub(super) fn span(pass: &PassShape) -> usize {
    if pass.rows_per_thread(1) > 4 { 8 } else { 4 }
}

/// `Numbering` in `groupby/fold_by_id.cu`: how a position's group is found.
#[derive(Default)]
pub(super) struct Numbering {
    /// By position, or by run. When empty, each run is a group.
    pub ids: Buffer,
    /// Unless empty: a bit at the start of each run, and the bits set before every 128 rows.
    pub marks: Buffer,
    pub ranks: Buffer,
}

impl Argument for Numbering {
    fn append(&self, words: &mut Vec<u64>) {
        fields![self.ids, self.marks, self.ranks].append(words);
    }
}

pub(super) fn fold_by_id<'a>(
    gpu: &Gpu,
    states: &'a StateLayout<'a>,
    selection: &Selection,
    numbering: &Numbering,
    groups: usize,
) -> Result<Totals<'a>> {
    let totals = Totals::zeroed(gpu, states, groups)?;
    if groups == 0 || states.states.is_empty() {
        return Ok(totals);
    }

    totals.each_pass(gpu, usize::MAX, |pass, planes| {
        let grid = Grid::over(selection.count().div_ceil(span(&pass.shape)));
        let inputs = pass.inputs(gpu)?;
        let module = GroupByProgram::FoldById(pass.shape).load(gpu)?;
        // SAFETY: the shape was made from these columns, the selection is within them, and the
        // totals have room for every id.
        unsafe { module.launch(c"fold_by_id", grid, &[&inputs, selection, numbering, &planes]) }
    })?;
    Ok(totals)
}
