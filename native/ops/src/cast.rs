//! Conversion between types.

use warpfold_core::aggregation::OnOverflow;
use warpfold_core::dtype::Family::{Bool, Decimal, Duration, Float, Integer, Timestamp};
use warpfold_core::expr::{Lane, Rounding, Term, integer_range};
use warpfold_core::{Backend, Column, DType, Result, unsupported};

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
    let refusal = || {
        unsupported!(
            "castTo does not convert {from} to {to}; it converts among numeric types, among \
             timestamps, among durations, and between those two and integers"
        )
    };
    let element = to.element().ok_or_else(refusal)?;
    let lane = Lane::of_element(element);
    let by = |function: &dyn Fn(&Term) -> Term| apply(backend, column, to, function);
    match (from.family(), to.family()) {
        (Integer | Decimal | Float, Bool) => by(&|value| !value.is_zero()),
        (Float, Float) => by(&|value| value.to(lane)),
        (Float, Integer) => by(&|value| {
            let (whole, (least, most)) = (value.to(lane), integer_range(element));
            whole.max(&whole.like(least)).min(&whole.like(most))
        }),
        (Float, Decimal) => apply_checked(backend, column, to, |value| {
            let digits = value.decimal_digits(to.scale().saturating_neg(), false);
            let overflows = !value.is_finite() | digits.is_outside(integer_range(element));
            (digits.to(lane), overflows & Term::boolean(checked))
        }),
        (Integer | Decimal | Bool, Float) => by(&|value| value.scaled_to(lane, from.scale())),
        (Integer | Decimal | Bool, Integer | Decimal)
        | (Integer, Timestamp | Duration)
        | (Timestamp | Duration, Integer) => {
            let digits = from.scale().abs_diff(to.scale());
            let (dropped, appended) =
                if to.scale() > from.scale() { (digits, 0) } else { (0, digits) };
            DigitShift { dropped, appended, ..DigitShift::NONE }.apply(backend, column, to, checked)
        }
        (Timestamp, Timestamp) | (Duration, Duration) => by(&|value| {
            let [from, to] = [from, to].map(|of| of.tick_nanos().expect("a time"));
            match to > from {
                true => value.over((to / from).into(), Rounding::Floor).to(lane),
                false => value.to(lane) * Term::literal(lane, (from / to).into()),
            }
        }),
        _ => Err(refusal()),
    }
}
