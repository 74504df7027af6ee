//! Grouped aggregation.

pub(crate) mod at_once;
mod batched;
mod dry_run;
pub(crate) mod fold;
pub(crate) mod request;

use warpfold_core::aggregates::Folding;
use warpfold_core::fold::Explanation;
use warpfold_core::{Backend, Column, Result};

use self::at_once::group_by_at_once;
use self::batched::Batches;
pub use self::dry_run::group_by_announced;
use self::fold::explain_at_once;
pub use self::fold::find_groups;
pub use self::request::{GroupBy, GroupByOptions, Grouped};
use crate::lowering::Lowered;
use crate::{column_at, table_rows};

pub fn group_by(backend: &dyn Backend, table: &[Column], request: &GroupBy) -> Result<Grouped> {
    request.refuse_before_stand_ins(backend, table)?;
    match request.batches(backend, table)? {
        Some(batches) => batches.group(backend),
        None => group_by_at_once(backend, table, request),
    }
}

/// What [`group_by`] would do. Refuses what that refuses.
pub fn explain(backend: &dyn Backend, table: &[Column], request: &GroupBy) -> Result<Explanation> {
    request.refuse_before_stand_ins(backend, table)?;
    if !request.empty_whole_results(table)?.is_empty() {
        let mut explanation = explain(backend, table, &request.of_states())?;
        explanation.reason += "; the values are then arranged group by group";
        return Ok(explanation);
    }
    if let Some(batches) = request.batches(backend, table)?
        && batches.are_needed(backend)?
    {
        let mut explanation = explain_at_once(backend, &batches.first(backend)?, request)?;
        explanation.reason += "; that is for the first of several batches, whose groups are merged";
        return Ok(explanation);
    }
    explain_at_once(backend, table, request)
}

impl GroupBy {
    /// Lowering checks each aggregation as it comes to it, and on the way makes stand-ins for
    /// nested and encoded columns. That is work, so such a table is first lowered without its rows.
    fn refuse_before_stand_ins(&self, backend: &dyn Backend, table: &[Column]) -> Result<()> {
        self.options.filter_in(table)?;
        if table.iter().any(|column| column.dtype().is_nested() || column.is_dictionary()) {
            self.keys.iter().try_for_each(|&key| column_at(table, key, "the key").map(drop))?;
            let no_rows: Vec<_> = table.iter().map(Column::emptied).collect();
            let mut aggregations = self.aggregations.clone();
            aggregations.retain(|(_, of)| !of.kind().needs_whole_groups());
            Lowered::new(backend, &no_rows, &aggregations, Folding::default())?;
        }
        Ok(())
    }

    /// Kinds that need whole groups take memory for every row in any case.
    fn batches<'a>(
        &'a self,
        backend: &dyn Backend,
        table: &'a [Column],
    ) -> Result<Option<Batches<'a>>> {
        table_rows(table)?;
        match self.of_whole_groups().next() {
            Some(_) => Ok(None),
            None => Batches::of(backend, table, self),
        }
    }
}
