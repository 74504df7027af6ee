//! Rounding to a number of decimal places.

use super::dictionary::decode;
use super::elementwise::{apply, power_of_ten, shift_digits};
use crate::aggregation::RoundMode;
use crate::dtype::Family;
use crate::map::{Map, QuotientLimits};
use crate::{Backend, Column, DType, Element, Result, invalid, unsupported};

/// What happens to an integer or decimal result that does not fit its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnOverflow {
    Wrap,
    Fail,
}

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
    let mut rescale = shift_digits(element, dropped, appended, mode.into());
    let all_zero = dropped > 0 && rescale.divisor == 1;
    if on_overflow == OnOverflow::Fail && !all_zero {
        rescale.limits = Some(quotient_limits(element, appended));
    }
    apply(backend, column, Map::Rescale(rescale), output)
}

/// The largest magnitudes that still fit `element` with `appended` zeros after them.
fn quotient_limits(element: Element, appended: u64) -> QuotientLimits {
    let all_ones = u128::MAX >> (128 - 8 * element.width());
    let (positive, negative) =
        if element.is_unsigned() { (all_ones, 0) } else { (all_ones / 2, all_ones / 2 + 1) };
    let shrink = |limit: u128| power_of_ten(appended).map_or(0, |power| limit / power);
    QuotientLimits { positive: shrink(positive), negative: shrink(negative) }
}
