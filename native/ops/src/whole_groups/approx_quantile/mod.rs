//! APPROX_QUANTILE: the value of rank `ceil(q * n)`, as in Spark's `percentile_approx`. It is exact
//! until a [`sketch`] has been thinned.

mod sketch;

use warpfold_core::aggregation::Aggregation;
use warpfold_core::column::check_size;
use warpfold_core::expr::{Lane, Math, Table, Term};
use warpfold_core::{Backend, Column, DType, Result, Segments};

use self::sketch::Sketches;
use super::collect::{no_lists_of, no_lists_of_counted};
use super::mode::counted_values;
use crate::gather::gather;
use crate::spans::number;

pub(super) fn empty_result(
    input: &Column,
    of: &Aggregation,
    quantiles: &[f64],
) -> Result<Option<Column>> {
    let values = match input.stored_children() {
        _ if !of.stage().takes_states() => Some(input),
        [entries, slack] if slack.dtype() == DType::INT64 => counted_values(entries),
        _ => None,
    };
    let Some(values) = values.filter(|values| values.dtype().element().is_some()) else {
        return Ok(None);
    };
    Ok(Some(match quantiles {
        _ if of.stage().gives_state() => {
            let fields = vec![no_lists_of_counted(values)?, Column::empty(DType::INT64)];
            Column::of_fields(0, fields, None)
        }
        [_] => values.emptied(),
        _ => no_lists_of(values.emptied())?,
    }))
}

pub(super) fn aggregate(
    backend: &dyn Backend,
    input: &Column,
    segments: &Segments,
    of: &Aggregation,
    (accuracy, quantiles): (u32, &[f64]),
) -> Result<Column> {
    let sketches = match of.stage().takes_states() {
        true => Sketches::merged(backend, input, segments)?,
        false => Sketches::exact(backend, input, segments)?,
    };
    match of.stage().gives_state() {
        true => sketches.thinned(backend, accuracy)?.into_column(backend),
        false => estimate(backend, &sketches, quantiles),
    }
}

fn estimate(backend: &dyn Backend, sketches: &Sketches, quantiles: &[f64]) -> Result<Column> {
    check_size(sketches.spans.count().saturating_mul(quantiles.len()), "quantiles")?;
    let mut ascending = quantiles.to_vec();
    ascending.sort_by(f64::total_cmp);
    let each = Term::literal(Lane::I32, quantiles.len() as i128);
    let asked = sketches.spans.resized(backend, |segment| {
        sketches.spans.length(segment).is_zero().select(&each.like(0), &each)
    })?;
    let shares = Table::of(DType::FLOAT64, &ascending);
    let mut found = sketches.values_near(backend, &asked, |place, count| {
        let rank = (place.index_into(&shares) * count.to(Lane::F64)).math(Math::Ceil);
        rank.to(Lane::I64).min(count)
    })?;
    if quantiles.len() == 1 {
        let own = |at: &Term| number(asked.start(at)).null_where(&asked.length(at).is_zero());
        return gather(backend, &found, &asked.each(backend, own)?);
    }
    if ascending != quantiles {
        let place = |quantile: &f64| ascending.partition_point(|other| other < quantile) as i32;
        let places = Table::of(DType::INT32, &quantiles.iter().map(place).collect::<Vec<_>>());
        let row = |segment: &Term, place: &Term| asked.start(segment) + place.index_into(&places);
        found = gather(backend, &found, &asked.each_place(backend, row)?)?;
    }
    Ok(asked.lists(found, Some(asked.with_rows(backend)?)))
}
