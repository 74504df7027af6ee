//! TOP_K and BOTTOM_K. The result is its own state: the best of some lists' elements.

use warpfold_core::aggregation::{Aggregation, NullPolicy};
use warpfold_core::expr::{Lane, Term};
use warpfold_core::kind::Kind;
use warpfold_core::{Backend, Column, DType, Result, Segments};

use super::collect::{Segmented, no_lists_of};
use crate::gather::gather;
use crate::nested::keys::Comparison;
use crate::ordinals::Ordinals;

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
