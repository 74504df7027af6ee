//! Conversion between types.

use warpfold_core::aggregation::OnOverflow;
use warpfold_core::dtype::Family::{Bool, Decimal, Duration, Float, Integer, Timestamp};
use warpfold_core::map::{Map, Remainder, Rescale};
use warpfold_core::{Backend, Column, DType, Result, unsupported};

use crate::dictionary::decode;
use crate::elementwise::{apply, shift_digits};
use crate::overflow::checked_shift;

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
    let map = conversion(from, to, checked).ok_or_else(|| {
        unsupported!(
            "castTo does not convert {from} to {to}; it converts among numeric types, among \
             timestamps, among durations, and between those two and integers"
        )
    })?;
    apply(backend, column, map, to)
}

fn conversion(from: DType, to: DType, checked: bool) -> Option<Map> {
    let element = from.element()?;
    Some(match (from.family(), to.family()) {
        (Integer | Decimal | Float, Bool) => Map::NonZero,
        (Float, Float) => Map::FloatToFloat,
        (Float, Integer) => Map::FloatToInteger,
        // Past these bounds the result is the same as at them: zero or infinite.
        (Float, Decimal) => Map::FloatToDecimal { places: -to.scale().clamp(-500, 500), checked },
        (Integer | Decimal | Bool, Float) => {
            Map::IntegerToFloat { exponent: from.scale().clamp(-400, 400) }
        }
        (Integer | Decimal | Bool, Integer | Decimal)
        | (Integer, Timestamp | Duration)
        | (Timestamp | Duration, Integer) => {
            let digits = u64::from(from.scale().abs_diff(to.scale()));
            let (dropped, appended) =
                if to.scale() > from.scale() { (digits, 0) } else { (0, digits) };
            let cut = Remainder::TowardZero;
            Map::Rescale(match checked {
                true => checked_shift(element, to.element()?, dropped, appended, cut),
                false => shift_digits(element, dropped, appended, cut),
            })
        }
        (Timestamp, Timestamp) | (Duration, Duration) => {
            let (from, to) = (from.tick_nanos()?, to.tick_nanos()?);
            Map::Rescale(Rescale {
                divisor: (to / from).max(1).into(),
                remainder: Remainder::Floor,
                multiplier: (from / to).max(1).into(),
                limits: None,
            })
        }
        _ => return None,
    })
}
