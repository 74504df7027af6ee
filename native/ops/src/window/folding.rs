//! The kinds with states of a fixed size. They are lowered as group-by's are.

use warpfold_core::aggregation::{Aggregation, OnOverflow};
use warpfold_core::dtype::Family;
use warpfold_core::fold::{Fold, Formula, Output, State, Total};
use warpfold_core::frames::{Finish, FrameFold, Frames};
use warpfold_core::kind::Kind;
use warpfold_core::{Backend, Column, DType, Element, Error, Result};

use super::framing::Found;
use crate::dictionary::{decode, encode};
use crate::lowering::Lowered;
use crate::overflow::{checked_total, magnitudes, sum_may_overflow};
use crate::states::exact_total;

pub fn empty_result(
    backend: &dyn Backend,
    values: &Column,
    aggregation: &Aggregation,
) -> Result<Column> {
    let lowered = lower(backend, &values.emptied(), aggregation)?;
    let output = Column::empty(lowered.plan.outputs[0].dtype);
    Ok(lowered.results(backend, vec![output])?.remove(0))
}

pub fn aggregate(
    backend: &dyn Backend,
    values: &Column,
    aggregation: &Aggregation,
    found: &Found,
    min_periods: usize,
) -> Result<Column> {
    let lowered = lower(backend, values, aggregation)?;
    let Output { dtype, formula, .. } = lowered.plan.outputs[0];
    let (state, finish) = match formula {
        Formula::FloatMean { sum, .. } => (sum, Finish::FloatMean),
        Formula::IntegerMean { sum, .. } => (sum, Finish::IntegerMean),
        Formula::Moment { moments, moment } => (moments, Finish::Moment(moment)),
        Formula::State(state) => (state, Finish::Itself),
        _ => return Err(Error::Internal(format!("a window has no {formula:?}"))),
    };
    let State::Of { input, fold } = lowered.plan.states[state] else {
        return Err(Error::Internal(format!("{formula:?} folds no column")));
    };
    let input = &lowered.plan.inputs[input];
    // The extreme of other types is looked up by a number that an empty frame does not have.
    let of_nothing = values.dtype().element().and_then(|_| of_nothing(fold, finish, dtype));
    let minimum = match min_periods {
        ..=1 if found.holds_own_row && input.validity().is_none() => 0,
        0 if of_nothing.is_none() => 1,
        _ => min_periods,
    };
    let of_nothing = of_nothing.unwrap_or(0);
    let fold = FrameFold { input, fold, finish, dtype, minimum, of_nothing };
    let output = match (input.dtype().element(), dtype.element()) {
        (Some(from), Some(to))
            if *aggregation == Aggregation::SUM
                && !from.is_float()
                && sum_may_overflow(from, to) =>
        {
            checked_sums(backend, &found.frames, fold, [from, to])?
        }
        _ => backend.fold_frames(&found.frames, &fold)?,
    };
    Ok(lowered.results(backend, vec![output])?.remove(0))
}

/// The wrapping sums are right if no frame of the largest value would overflow. Otherwise they are
/// taken again, exactly.
fn checked_sums(
    backend: &dyn Backend,
    frames: &Frames,
    wrapping: FrameFold,
    [input, output]: [Element; 2],
) -> Result<Column> {
    let largest_term = magnitudes(output)[0] / frames.width().max(1) as u128;
    let watched = FrameFold { finish: Finish::Watched { largest_term }, ..wrapping };
    match backend.fold_frames(frames, &watched) {
        Err(Error::Arithmetic(_)) => {}
        outcome => return outcome,
    }
    let total = exact_total(input);
    let part = |finish, dtype| {
        backend
            .fold_frames(frames, &FrameFold { fold: Fold::Sum(total), finish, dtype, ..wrapping })
    };
    let wide = if total == Total::Int64 { DType::INT64 } else { DType::decimal128(0) };
    let mut parts = vec![part(Finish::Itself, wide)?];
    if total == Total::Int192 {
        parts.push(part(Finish::Wraps, DType::INT64)?);
    }
    checked_total(backend, Kind::Sum, &parts, wrapping.dtype)
}

fn lower(backend: &dyn Backend, values: &Column, aggregation: &Aggregation) -> Result<Lowered> {
    // A string is compared with many others, so each is ranked once.
    let values = match values.dtype() {
        DType::STRING => encode(backend, values)?,
        _ => decode(backend, values)?,
    };
    Lowered::new(
        backend,
        &[values],
        &[(0, aggregation.clone().with_overflow(OnOverflow::Wrap))],
        false,
    )
}

/// The bits of the result for a frame without valid values, if there is such a result.
fn of_nothing(fold: Fold, finish: Finish, dtype: DType) -> Option<u128> {
    match (finish, fold) {
        (Finish::Itself, Fold::Sum(_)) => Some(0),
        (Finish::Itself, Fold::Min | Fold::Max) => far_end(dtype, fold == Fold::Min),
        (Finish::FloatMean, _) => Some(f64::NAN.to_bits().into()),
        _ => None,
    }
}

fn far_end(dtype: DType, greatest: bool) -> Option<u128> {
    let infinity = if greatest { f32::INFINITY } else { f32::NEG_INFINITY };
    Some(match dtype.element()? {
        _ if dtype.family() == Family::Bool => greatest.into(),
        Element::F32 => infinity.to_bits().into(),
        Element::F64 => f64::from(infinity).to_bits().into(),
        element => {
            let least = u128::from(!element.is_unsigned()) << (8 * element.width() - 1);
            if greatest { !least } else { least }
        }
    })
}
