//! MODE. Its state is a histogram of the valid values.

use std::sync::Arc;

use warpfold_core::aggregation::{Aggregation, NullPolicy, TieBreak};
use warpfold_core::expr::Expr;
use warpfold_core::rows::Tally;
use warpfold_core::{Backend, Column, DType, Result, Segments};

use super::collect::{Segmented, no_lists_of_counted};
use super::distinct::{histogram, merge_histogram};
use crate::derive::Derive;
use crate::evaluate::holds;
use crate::gather::gather;
use crate::masks::nulls_like;
use crate::nested::keys::{Comparison, canonical};
use crate::nested::{child, list_offsets};
use crate::ordinals::Ordinals;
use crate::rows::{Picked, set_rows};
use crate::spans::{Spans, number};

pub(super) fn empty_result(input: &Column, of: &Aggregation) -> Result<Option<Column>> {
    let values = if of.stage().takes_states() { counted_values(input) } else { Some(input) };
    match values {
        Some(values) if of.stage().gives_state() => no_lists_of_counted(values).map(Some),
        values => Ok(values.map(Column::emptied)),
    }
}

/// The values in a LIST of STRUCT(value, INT64).
pub(super) fn counted_values(lists: &Column) -> Option<&Column> {
    match lists
        .stored_children()
        .first()
        .filter(|_| lists.dtype() == DType::LIST)?
        .stored_children()
    {
        [values, counts] if counts.dtype() == DType::INT64 => Some(values),
        _ => None,
    }
}

pub(super) fn aggregate(
    backend: &dyn Backend,
    input: &Column,
    segments: &Segments,
    of: &Aggregation,
    ties: TieBreak,
) -> Result<Column> {
    let gives_state = of.stage().gives_state();
    if of.stage().takes_states() {
        let entries = Segmented::of_elements(backend, input, segments)?;
        let merged = merge_histogram(backend, entries, of.on_overflow())?;
        return if gives_state { Ok(merged) } else { of_histograms(backend, &merged, ties) };
    }
    let valid = Segmented::new(backend, input, segments, NullPolicy::Exclude)?;
    match gives_state {
        true => histogram(backend, &valid.values, Tally::Rows, &valid.segments),
        false => of_values(backend, &valid, ties),
    }
}

fn of_values(backend: &dyn Backend, valid: &Segmented, ties: TieBreak) -> Result<Column> {
    if valid.values.rows() == 0 {
        return nulls_like(backend, &valid.values, valid.segments.count());
    }
    let ordinals = Ordinals::of(backend, &valid.values, Comparison::of_keys(true))?;
    let numbers = ordinals.column.with_validity(None);
    let modes = backend.modes(&numbers, &valid.segments, ties)?;
    let has_values = valid.spans(backend)?.with_rows(backend)?;
    let modes = Column::fixed(numbers.dtype(), modes, Some(has_values));
    canonical(backend, &ordinals.values_of(backend, modes)?)
}

/// Of one or more valid histograms, in each of which a value occurs once.
pub(super) fn of_histograms(
    backend: &dyn Backend,
    histograms: &Column,
    ties: TieBreak,
) -> Result<Column> {
    let entries = child(backend, histograms, 0)?;
    let ([values, counts], rows) = (entries.stored_children(), entries.rows()) else {
        unreachable!("an entry has two fields");
    };
    if rows == 0 {
        return nulls_like(backend, values, histograms.rows());
    }
    let spans = Spans::new(backend, &Segments::Offsets(list_offsets(backend, histograms)?), rows)?;
    let table = [counts.with_validity(values.validity().cloned()), spans.owners(backend)?];
    let most = Arc::new(spans.fold(backend, &table[0], Aggregation::MAX)?.with_validity(None));
    let [count, owner] = [0, 1].map(|at| Expr::stored(&table, at));
    let is_most = number(count.valid() & count.term().equals(&owner.term().row_of(&most)));
    let tied = set_rows(backend, &holds(backend, &table, &is_most)?, rows)?;
    let Picked { rows, offsets } = Picked::new(backend, tied, &spans.segments())?;
    let values = gather(backend, values, &rows)?;
    of_values(backend, &Segmented { values, segments: Segments::Offsets(offsets) }, ties)
}
