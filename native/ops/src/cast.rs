//! Conversion between types.

use warpfold_core::aggregation::OnOverflow;
use warpfold_core::dtype::Family::{Bool, Decimal, Duration, Float, Integer, Timestamp};
use warpfold_core::expr::{Lane, Rounding, Term, integer_range};
use warpfold_core::{Backend, Column, DType, Element, Result, unsupported};

use crate::dictionary::decode;
use crate::elementwise::{DigitShift, apply, apply_checked};

/// `on_overflow` is for casts to a decimal. The others are Java's, and wrap or saturate.
pub fn cast_with(
    backend: &dyn Backend,
    column: &Column,
    to: DType,
    on_overflow: OnOverflow,
) -> Result<Column> {
    convert(backend, column, to, on_overflow == OnOverflow::Fail && to.family() == Decimal)
}

pub fn cast(backend: &dyn Backend, column: &Column, to: DType) -> Result<Column> {
    cast_with(backend, column, to, OnOverflow::Fail)
}

/// If `checked`, fails where a number would wrap, or is not finite and is to become a decimal.
pub(crate) fn convert(
    backend: &dyn Backend,
    column: &Column,
    to: DType,
    checked: bool,
) -> Result<Column> {
    crate::nested::refuse("castTo", column)?;
    let from = column.dtype();
    if from == to {
        return decode(backend, column);
    }
    match (from.family(), to.family()) {
        (Integer | Decimal | Bool | Float, Integer | Decimal | Bool | Float)
        | (Integer, Timestamp | Duration)
        | (Timestamp | Duration, Integer) => apply_checked(backend, column, to, |value| {
            let (result, wraps) = number_as(value, from.element(), from.scale().into(), to);
            (result, wraps & Term::boolean(checked))
        }),
        (Timestamp, Timestamp) | (Duration, Duration) => apply(backend, column, to, |count| {
            ticks_as(count, from.tick_nanos().expect("a time"), to)
        }),
        _ => Err(unsupported!(
            "castTo does not convert {from} to {to}; it converts among numeric types, among \
             timestamps, among durations, and between those two and integers"
        )),
    }
}

/// `value * 10^scale` as a fixed-width type, and whether it has wrapped. `from` holds the value,
/// unless that has 256 bits. Those do not become floats, and a float has no scale.
pub(crate) fn number_as(
    value: &Term,
    from: Option<Element>,
    scale: i64,
    to: DType,
) -> (Term, Term) {
    let element = to.element().expect("the type has a fixed width");
    let lane = Lane::of_element(element);
    let result = match (value.lane(), to.family()) {
        (Lane::Bool, Bool) => value.clone(),
        (_, Bool) => !value.is_zero(),
        (_, Float) => value.scaled_to(lane, scale.try_into().expect("it is a type's scale")),
        (Lane::F32 | Lane::F64, Decimal) => {
            let digits = value.decimal_digits(to.scale().saturating_neg(), false);
            let wraps = !value.is_finite() | digits.is_outside(integer_range(element));
            return (digits.to(lane), wraps);
        }
        (Lane::F32 | Lane::F64, _) => saturated(&value.to(lane), element),
        _ => {
            let gap = scale - i64::from(to.scale());
            let [dropped, appended] =
                [-gap, gap].map(|count| count.clamp(0, u32::MAX.into()) as u32);
            return DigitShift { dropped, appended, ..DigitShift::NONE }.of(value, from, element);
        }
    };
    (result, Term::boolean(false))
}

/// A count of units of this many nanoseconds as a time, which wraps. An integer is the count itself.
pub(crate) fn ticks_as(count: &Term, tick: u64, to: DType) -> Term {
    let count = match to.tick_nanos() {
        Some(own) if own > tick => count.over((own / tick).into(), Rounding::Floor),
        Some(own) if own < tick => {
            count.to(Lane::I64) * Term::literal(Lane::I64, (tick / own).into())
        }
        _ => count.clone(),
    };
    count.wrapped_to(to.element().expect("the type has a fixed width"))
}

/// The nearest value of an element, to an integer whose lane holds all of those.
pub(crate) fn saturated(value: &Term, element: Element) -> Term {
    let (least, most) = integer_range(element);
    value.max(&value.like(least)).min(&value.like(most)).to(Lane::of_element(element))
}
