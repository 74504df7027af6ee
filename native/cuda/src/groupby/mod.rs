//! Group-by.
//!
//! A sample of the keys comes first. If its groups fit shared memory, one fused kernel folds their
//! rows, and lists the rows of any other group. Those rows, or else all rows, take the general
//! path: number the groups, then fold by number.

mod finish;
mod ids;
mod packing;
mod passes;
mod planner;
mod shared;
mod states;
#[cfg(test)]
pub(crate) mod test_shapes;

use warpfold_core::fold::{Folded, GroupIds, KeyedFold, Keys};
use warpfold_core::{Column, DType, Result};

use crate::compiler::Program;
use crate::copy::{concatenate, gather};
use crate::driver::Grid;
use crate::gpu::Gpu;
pub(crate) use finish::OUTPUTS_PER_LAUNCH;
use finish::Totals;
use ids::{Groups, Selection, find_groups};
use packing::Packing;
pub(crate) use passes::PassShape;
use passes::StateLayout;
use planner::{Estimate, SAMPLE_ROWS, SharedPass, SharedRequest};
pub(crate) use shared::SharedShape;
use shared::{Misses, fold_shared};

/// Numbers the groups, and folds in global memory.
const GENERAL: &str = "general";
/// Numbers the groups, and folds in shared memory: for few groups whose keys are too wide to pack.
const SHARED_BY_ID: &str = "shared_by_id";
/// The fused kernel.
const SHARED: &str = "shared";
/// The fused kernel, with the lanes of a group combining first.
const SHARED_COMBINING: &str = "shared_combining";
/// The fused kernel after a sample that is far too small, which exercises its recovery.
const SHARED_MISLED: &str = "shared_misled";
const MISLED_SAMPLE_ROWS: usize = 4;

pub(crate) const STRATEGIES: &[&str] =
    &[GENERAL, SHARED_BY_ID, SHARED, SHARED_COMBINING, SHARED_MISLED];

pub(crate) fn group_ids(gpu: &Gpu, keys: Keys) -> Result<GroupIds> {
    let Groups { representatives, ids, .. } =
        find_groups(gpu, keys, &Selection::All { rows: keys.rows() })?;
    Ok(GroupIds { ids: Column::fixed(DType::INT32, ids, None), representatives })
}

pub(crate) fn fold_by_key(gpu: &Gpu, fold: &KeyedFold) -> Result<Folded> {
    let job = Job { gpu, fold, states: StateLayout::new(fold) };
    let rows = fold.keys.rows();
    if fold.strategy == Some(GENERAL) {
        return job.general(&Selection::All { rows }, None);
    }
    let misled = fold.strategy == Some(SHARED_MISLED);
    let count = rows.min(if misled { MISLED_SAMPLE_ROWS } else { SAMPLE_ROWS });
    let sample = find_groups(gpu, fold.keys, &Selection::Sample { count, rows })?;
    let estimate = Estimate::new(sample.census, count, rows);
    log::trace!("{count} of {rows} rows suggest {estimate:?}");

    if fold.strategy.map_or(estimate.covers_most_rows(), |forced| forced != SHARED_BY_ID) {
        let miss_capacity = match (count == rows, misled) {
            (true, _) => 0,
            (_, true) => rows / 2,
            _ => estimate.miss_capacity(rows),
        };
        if let Some(folded) = job.fused(&sample.representatives, &estimate, miss_capacity)? {
            return Ok(folded);
        }
    }
    job.general(&Selection::All { rows }, Some(&estimate))
}

struct Job<'a> {
    gpu: &'a Gpu,
    fold: &'a KeyedFold<'a>,
    states: StateLayout<'a>,
}

impl<'a> Job<'a> {
    /// `None` if the sampled groups do not fit, or leave out too many rows.
    fn fused(
        &self,
        known: &Column,
        estimate: &Estimate,
        miss_capacity: usize,
    ) -> Result<Option<Folded>> {
        let Self { gpu, fold, states } = self;
        let Some(passes) = self.plan_shared(fold.keys, known.rows(), estimate) else {
            return Ok(None);
        };
        let strategy =
            if passes.iter().any(|pass| pass.shape.combine) { SHARED_COMBINING } else { SHARED };
        let (totals, misses) =
            (Totals::new(gpu, states, known.rows())?, Misses::with_capacity(gpu, miss_capacity)?);
        fold_shared(gpu, fold.keys, known, passes, &totals, &misses)?;
        // Queued before the misses are read, since there seldom are any.
        let folded = self.finish(known, &totals, strategy)?;
        let Some(missed) = misses.read(gpu)? else { return Ok(None) };
        if missed.is_empty() {
            return Ok(Some(folded));
        }
        // The two results have no group in common.
        let rest = self.general(&Selection::Listed(missed), None)?;
        let join = |first: Vec<Column>, second: Vec<Column>| -> Result<Vec<Column>> {
            first.into_iter().zip(second).map(|(a, b)| concatenate(gpu, &[a, b])).collect()
        };
        Ok(Some(Folded {
            keys: join(folded.keys, rest.keys)?,
            outputs: join(folded.outputs, rest.outputs)?,
            strategy,
        }))
    }

    /// Given an estimate, the selection is every row, and few groups are folded in shared memory.
    fn general(&self, selection: &Selection, estimate: Option<&Estimate>) -> Result<Folded> {
        let Self { gpu, fold, states } = self;
        let Groups { representatives, ids, .. } = find_groups(gpu, fold.keys, selection)?;
        let totals = Totals::new(gpu, states, representatives.rows())?;
        let id_column = [Column::fixed(DType::INT32, ids, None)];
        let id_keys = Keys { columns: &id_column, drop_nulls: false };
        if let Some(passes) = estimate
            .and_then(|estimate| self.plan_shared(id_keys, representatives.rows(), estimate))
        {
            // The only rows that miss are those that were dropped.
            fold_shared(gpu, id_keys, &representatives, passes, &totals, &Misses::default())?;
            return self.finish(&representatives, &totals, SHARED_BY_ID);
        }
        for pass in states.passes(usize::MAX).into_iter().filter(|_| states.stride > 0) {
            let (module, grid) =
                (gpu.module(Program::FoldById(pass.shape))?, Grid::over(selection.count()));
            let (ids, totals) = (id_column[0].row_buffer(), totals.starting_at(pass.first_word));
            // SAFETY: the shape was made from these columns, the selection is within them, and the
            // totals have room for every id.
            unsafe {
                module.launch(c"fold_by_id", grid, &[&pass.columns, selection, ids, &totals])?
            };
        }
        self.finish(&representatives, &totals, GENERAL)
    }

    fn plan_shared(
        &self,
        keys: Keys,
        groups: usize,
        estimate: &Estimate,
    ) -> Option<Vec<SharedPass<'a>>> {
        let request = SharedRequest {
            packing: Packing::new(keys.columns, estimate.longest_string)?,
            groups,
            crowding: estimate.crowding,
            combine: self.fold.strategy.map(|forced| forced == SHARED_COMBINING),
            shared_bytes: self.gpu.device.shared_bytes,
        };
        request.plan(&self.states)
    }

    fn finish(
        &self,
        representatives: &Column,
        totals: &Totals,
        strategy: &'static str,
    ) -> Result<Folded> {
        let outputs = totals.finish(self.gpu, self.fold.outputs)?;
        let keys = self.fold.keys.columns.iter().map(|key| gather(self.gpu, key, representatives));
        Ok(Folded { keys: keys.collect::<Result<_>>()?, outputs, strategy })
    }
}
