//! Group-by: a sample of the keys, a choice of strategy in `planner`, and then `execute`.

mod direct;
mod execute;
mod foresight;
mod ids;
mod operator;
mod packing;
mod partition;
mod partitioned;
mod passes;
mod planner;
#[cfg(test)]
mod planner_tests;
mod records;
mod runs;
mod sample;
mod selection;
mod shared;
mod sizing;
mod states;
mod strategy;
#[cfg(test)]
pub(crate) mod test_shapes;
mod thresholds;
mod totals;

use warpfold_core::fold::{Explanation, Folded, GroupIds, KeyedFold, Keys};
use warpfold_core::{Column, DType, Error, Result, Validity};

use crate::gpu::Gpu;
use crate::keys::GroupingKeys;
pub(crate) use foresight::{forecast_fold, forecast_marks, forecast_runs};
pub(crate) use ids::hash_keys;
use operator::GroupByOperator;
pub(crate) use passes::{PassShape, StateLayout};
pub(crate) use selection::Selection;
pub(crate) use states::DeviceState;
pub(crate) use strategy::STRATEGIES;
pub(crate) use totals::{Totals, Wanted};

pub(crate) fn group_ids(gpu: &Gpu, keys: Keys) -> Result<GroupIds> {
    let groups =
        ids::find_groups(gpu, &GroupingKeys::new(gpu, keys)?, &Selection::All(keys.rows()))?;
    let column = |values| Column::fixed(DType::INT32, values, None);
    Ok(GroupIds { ids: column(groups.ids), representatives: column(groups.representatives) })
}

/// The marks are padded with zeros to a multiple of 128.
pub(crate) fn mark_runs(gpu: &Gpu, columns: &[Column]) -> Result<Validity> {
    let keys = Keys { columns, dropping: 0 };
    Ok(Validity::new(runs::mark_starts(gpu, keys, &GroupingKeys::new(gpu, keys)?)?.bits))
}

pub(crate) fn fold_by_key(gpu: &Gpu, fold: &KeyedFold) -> Result<Folded> {
    let group_by = GroupByOperator::new(gpu, fold)?;
    let folded = group_by.run()?;
    group_by.states.alarm.check(gpu).map(|()| folded)
}

pub(crate) fn fold_runs(gpu: &Gpu, fold: &KeyedFold) -> Result<Option<Folded>> {
    let group_by = GroupByOperator::new(gpu, fold)?;
    match group_by.distinct_runs() {
        // The other route can work in slices.
        Err(Error::OutOfMemory { .. }) => Ok(None),
        Err(error) => Err(error),
        Ok(folded) => group_by.states.alarm.check(gpu).map(|()| folded),
    }
}

pub(crate) fn explain(gpu: &Gpu, fold: &KeyedFold) -> Result<Explanation> {
    let group_by = GroupByOperator::new(gpu, fold)?;
    let (_, planner, choice) = group_by.plan(group_by.first_sample()?)?;
    let estimate = planner.estimate;
    let reason = format!(
        "{} ({} were seen in {} sampled rows)",
        choice.reason,
        estimate.seen(),
        estimate.sampled
    );
    Ok(Explanation {
        strategy: choice.strategy.name(),
        estimated_groups: estimate.groups(),
        reason,
    })
}
