//! What a group-by is asked, and what it gives.

use warpfold_core::aggregation::{Aggregation, NullPolicy};
use warpfold_core::{Column, Result};

use crate::rows::check_mask;
use crate::{column_at, table_rows};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GroupByOptions {
    /// Drops the rows in which any key is null.
    pub ignore_null_keys: bool,
    /// The caller says that the rows are sorted by key; groups then come back in input order. If
    /// the rows are not sorted, the call is slower and the groups are the same.
    pub keys_sorted: bool,
    /// Groups come back ascending by key, nulls last. Wins over `keys_sorted`.
    pub sorted_output: bool,
    /// Groups need not ascend just because cuDF sorts them for one of the kinds.
    pub any_order: bool,
    /// Sums and means of floats have the same bits for any order of the rows, on any backend.
    pub reproducible_sums: bool,
    /// The index of a BOOL8 column. Only the rows at which it is valid and true are grouped, and no
    /// column is copied for that. ARGMIN and ARGMAX still count all the rows.
    pub filter: Option<usize>,
    /// For tests and benchmarks: one of [`warpfold_core::backend::Grouping::strategies`].
    pub strategy: Option<String>,
}

impl GroupByOptions {
    pub(super) fn filter_in<'a>(&self, table: &'a [Column]) -> Result<Option<&'a Column>> {
        let Some(index) = self.filter else { return Ok(None) };
        let (rows, mask) = (table_rows(table)?, column_at(table, index, "the filter")?);
        check_mask(mask, rows).map(|()| Some(mask))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GroupBy {
    /// Indices of the key columns.
    pub keys: Vec<usize>,
    /// Each aggregation with the index of its column.
    pub aggregations: Vec<(usize, Aggregation)>,
    pub options: GroupByOptions,
}

#[derive(Clone, Debug)]
pub struct Grouped {
    /// The keys, then a column for each aggregation.
    pub columns: Vec<Column>,
    /// The strategy that produced the answer; "none" for no rows.
    pub strategy: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GroupOrder {
    Any,
    Ascending,
    Input,
}

impl GroupBy {
    pub(super) fn of_whole_groups(&self) -> impl Iterator<Item = &(usize, Aggregation)> {
        self.aggregations.iter().filter(|(_, of)| of.kind().needs_whole_groups())
    }

    /// The fold that finds the groups: the other kinds, and then each group's size.
    pub(super) fn of_states(&self) -> Self {
        let mut states = self.clone();
        states.aggregations.retain(|(_, of)| !of.kind().needs_whole_groups());
        let size = self.keys.first().map(|&key| (key, Aggregation::count(NullPolicy::Include)));
        states.aggregations.extend(size);
        states.options.sorted_output |= !self.options.keys_sorted && !self.options.any_order;
        states
    }

    pub(crate) fn group_order(&self) -> GroupOrder {
        let implies_sort = |(_, aggregation): &(_, Aggregation)| aggregation.kind().sorts_groups();
        match (self.options.sorted_output, self.options.keys_sorted) {
            (true, _) => GroupOrder::Ascending,
            (_, true) => GroupOrder::Input,
            _ if self.options.any_order => GroupOrder::Any,
            _ if self.aggregations.iter().any(implies_sort) => GroupOrder::Ascending,
            _ => GroupOrder::Any,
        }
    }
}
