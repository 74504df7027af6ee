//! Rounding to a number of decimal places.

use warpfold_core::aggregation::{OnOverflow, RoundMode};
use warpfold_core::dtype::Family;
use warpfold_core::{Backend, Column, DType, Result, invalid, unsupported};

use crate::dictionary::decode;
use crate::elementwise::{DigitShift, apply};

pub fn round(
    backend: &dyn Backend,
    column: &Column,
    places: i32,
    mode: RoundMode,
    on_overflow: OnOverflow,
) -> Result<Column> {
    let dtype = column.dtype();
    let output = match dtype.family() {
        Family::Float => {
            return apply(backend, column, dtype, |value| {
                value.rounded_at(places, mode == RoundMode::HalfEven)
            });
        }
        Family::Integer => dtype,
        Family::Decimal => {
            let no_scale =
                || invalid!("places is {places}; a decimal needs at least {}", -i32::MAX);
            DType::new(dtype.id(), places.checked_neg().ok_or_else(no_scale)?)?
        }
        _ => {
            return Err(unsupported!(
                "round does not take {dtype}; it takes integers, floats and decimals"
            ));
        }
    };
    // Digits below 10^unit are dropped, and what is left is restated at the output's scale.
    let unit = i64::from(dtype.scale()).max(-i64::from(places));
    let dropped = unit.abs_diff(dtype.scale().into()) as u32;
    let appended = unit.abs_diff(output.scale().into()) as u32;
    if dropped == 0 && appended == 0 {
        return decode(backend, column);
    }
    let shift = DigitShift { dropped, rounding: mode.into(), appended };
    shift.apply(backend, column, output, on_overflow == OnOverflow::Fail)
}
