//! TOP_K and BOTTOM_K. The result is its own state: the best of some lists' elements.

use std::sync::Arc;

use warpfold_core::aggregation::{Aggregation, NullPolicy};
use warpfold_core::expr::{Expr, Lane, Term};
use warpfold_core::kind::Kind;
use warpfold_core::{Backend, Column, DType, Result, Segments};

use super::collect::{Segmented, no_lists_of, nth_rows};
use crate::derive::Derive;
use crate::elementwise::is_null;
use crate::evaluate::holds;
use crate::gather::gather;
use crate::groups::Groups;
use crate::nested::keys::Comparison;
use crate::nested::{children, list_offsets};
use crate::ordinals::Ordinals;
use crate::rows::{ramp, set_rows};
use crate::spans::number;

/// A sample has one row in this many. A prime, so that it meets all of the keys that take turns.
const STRIDE: usize = 61;
/// A bound is worth using if it keeps at most one row in this many.
const FEW: usize = 8;

pub(super) fn empty_result(input: &Column, of: &Aggregation) -> Result<Option<Column>> {
    match of.stage().takes_states() {
        true => Ok((input.dtype() == DType::LIST).then(|| input.emptied())),
        false => no_lists_of(input.emptied()).map(Some),
    }
}

pub(super) fn aggregate(
    backend: &dyn Backend,
    input: &Column,
    segments: &Segments,
    of: &Aggregation,
    k: u32,
) -> Result<Column> {
    let valid = match of.stage().takes_states() {
        true => Segmented::of_elements(backend, input, segments)?.without_nulls(backend)?,
        false => Segmented::new(backend, input, segments, NullPolicy::Exclude)?,
    };
    let (all, is_top) = (valid.spans(backend)?, of.kind() == Kind::TopK);
    let ordinals = Ordinals::of(backend, &valid.values, Comparison::EXTREMES)?;
    let k = Term::literal(Lane::I32, k.into());
    let best = all.resized(backend, |segment| all.length(segment).min(&k))?;
    let ranks = best.each_place(backend, |segment, place| match is_top {
        true => all.length(segment) - best.length(segment) + place,
        false => place.clone(),
    })?;
    let mut picks = all.values_at(backend, &ordinals.column, &best, ranks)?;
    if is_top {
        let mirrored = best.each_place(backend, |segment, place| {
            best.start(segment) + best.length(segment) + !place
        })?;
        picks = gather(backend, &picks, &mirrored)?;
    }
    Ok(best.lists(ordinals.values_of(backend, picks)?, None))
}

/// For large groups of plain numbers, without arranging them: no value that is worse than the `k`th
/// of a sample can be among the best. `None` where that would not leave few.
pub(super) fn of_large_groups(
    backend: &dyn Backend,
    values: &Column,
    groups: &Groups,
    of: &Aggregation,
    k: u32,
) -> Result<Option<Column>> {
    let (rows, count) = (values.rows(), groups.segments().count());
    let is_few = |kept: usize| kept <= rows / FEW;
    let is_plain = values.dtype().element().is_some() && !values.is_dictionary();
    if !(is_plain && groups.are_scattered() && is_few(count.saturating_mul(k as usize * STRIDE))) {
        return Ok(None);
    }
    let best_of = |rows: &Column| {
        let (rows, segments) = groups.arrange_few(backend, rows)?;
        aggregate(backend, &gather(backend, values, &rows)?, &segments, of, k)
    };
    let sampled = best_of(&ramp(backend, 0, STRIDE as i32, rows / STRIDE)?)?;
    let lists = Segments::Offsets(list_offsets(backend, &sampled)?);
    let elements = &children(backend, &sampled)?[0];
    let kth = nth_rows(backend, elements, &lists, k as i32 - 1, NullPolicy::Include)?;
    let bounds = gather(backend, elements, &kth)?;
    let is_open = Arc::new(is_null(backend, &bounds)?);

    let table = [values.clone(), groups.numbers(backend)?];
    let [value, group] = [0, 1].map(|at| Expr::stored(&table, at));
    let (own, group) = (value.term(), group.term().to(Lane::I32));
    // A NaN is never worse here, which only keeps more.
    let bound = group.row_of(&Arc::new(bounds.with_validity(None)));
    let mut is_worse = if of.kind() == Kind::TopK { own.less(&bound) } else { bound.less(own) };
    if bounds.null_count(backend)? > 0 {
        is_worse = is_worse & !group.row_of(&is_open);
    }
    let kept = holds(backend, &table, &number(value.valid() & !is_worse))?;
    if !is_few(rows - backend.count_nulls(&kept, rows)?) {
        return Ok(None);
    }
    best_of(&set_rows(backend, &kept, rows)?).map(Some)
}
