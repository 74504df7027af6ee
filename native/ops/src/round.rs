//! Rounding to a number of decimal places.

use warpfold_core::aggregation::{OnOverflow, RoundMode};
use warpfold_core::dtype::Family;
use warpfold_core::map::Map;
use warpfold_core::{Backend, Column, DType, Result, invalid, unsupported};

use crate::dictionary::decode;
use crate::elementwise::{apply, shift_digits};
use crate::overflow::checked_shift;

/// Past this many places either way, every float is unchanged or zero.
const FLOAT_PLACES: i32 = 400;

pub fn round(
    backend: &dyn Backend,
    column: &Column,
    places: i32,
    mode: RoundMode,
    on_overflow: OnOverflow,
) -> Result<Column> {
    let dtype = column.dtype();
    let (element, output) = match (dtype.family(), dtype.element()) {
        (Family::Float, _) => {
            let places = places.clamp(-FLOAT_PLACES, FLOAT_PLACES);
            return apply(backend, column, Map::RoundFloat { places, mode }, dtype);
        }
        (Family::Integer, Some(element)) => (element, dtype),
        (Family::Decimal, Some(element)) => {
            let no_scale =
                || invalid!("places is {places}; a decimal needs at least {}", -i32::MAX);
            (element, DType::new(dtype.id(), places.checked_neg().ok_or_else(no_scale)?)?)
        }
        _ => {
            return Err(unsupported!(
                "round does not take {dtype}; it takes integers, floats and decimals"
            ));
        }
    };
    // Digits below 10^unit are dropped, and what is left is restated at the output's scale.
    let unit = i64::from(dtype.scale()).max(-i64::from(places));
    let dropped = unit.abs_diff(dtype.scale().into());
    let appended = unit.abs_diff(output.scale().into());
    if dropped == 0 && appended == 0 {
        return decode(backend, column);
    }
    let rescale = match on_overflow {
        OnOverflow::Fail => checked_shift(element, element, dropped, appended, mode.into()),
        OnOverflow::Wrap => shift_digits(element, dropped, appended, mode.into()),
    };
    apply(backend, column, Map::Rescale(rescale), output)
}
