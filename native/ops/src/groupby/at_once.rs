//! A group-by of all the rows at once: one fold, and then the kinds that need whole groups.

use warpfold_core::aggregation::Aggregation;
use warpfold_core::kind::{Context, Kind};
use warpfold_core::{Backend, Column, Result};

use super::fold::{fold_and_find_rows, fold_groups};
use super::request::{GroupBy, GroupOrder, Grouped};
use crate::reduce::{of_no_groups, of_whole_groups};
use crate::{column_at, table_rows, whole_groups};

pub(crate) fn group_by_at_once(
    backend: &dyn Backend,
    table: &[Column],
    request: &GroupBy,
) -> Result<Grouped> {
    let mut whole_results = request.empty_whole_results(table)?;
    if whole_results.is_empty() {
        return fold_groups(backend, table, request, request.group_order());
    }
    let (folded, groups) = fold_and_find_rows(backend, table, &request.of_states())?;
    if let Some(groups) = groups {
        let requests: Vec<_> = request.of_whole_groups().collect();
        whole_results =
            whole_groups::aggregate_groups(backend, table, &groups, &requests, of_whole_groups)?;
    } else {
        for (result, (index, of)) in whole_results.iter_mut().zip(request.of_whole_groups()) {
            if of.kind() == Kind::HostUdf {
                *result = of_no_groups(backend, &table[*index], of)?;
            }
        }
    }
    let Grouped { mut columns, strategy } = folded;
    let mut folded_results = columns.split_off(request.keys.len()).into_iter();
    let mut whole_results = whole_results.into_iter();
    columns.extend(request.aggregations.iter().filter_map(|(_, aggregation)| {
        match aggregation.kind().needs_whole_groups() {
            true => whole_results.next(),
            false => folded_results.next(),
        }
    }));
    Ok(Grouped { columns, strategy })
}

/// As [`group_by_at_once`], but need not sort the groups just because cuDF would.
pub(crate) fn group_by_unsorted(
    backend: &dyn Backend,
    table: &[Column],
    request: &GroupBy,
) -> Result<Grouped> {
    if request.options.keys_sorted || request.of_whole_groups().next().is_some() {
        return group_by_at_once(backend, table, request);
    }
    fold_groups(backend, table, request, GroupOrder::Any)
}

impl GroupBy {
    /// No rows of the result of each kind that needs whole groups, or the first refusal.
    pub(super) fn empty_whole_results(&self, table: &[Column]) -> Result<Vec<Column>> {
        table_rows(table)?;
        let empty = |(index, aggregation): &(usize, Aggregation)| {
            let values = column_at(table, *index, "the aggregated")?;
            whole_groups::empty_result(values, aggregation, Context::GroupBy)
        };
        self.of_whole_groups().map(empty).collect()
    }
}
