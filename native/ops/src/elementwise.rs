//! Running a [`Map`] over a column, and the operations that are no more than that.

use warpfold_core::combine::Combination;
use warpfold_core::dtype::Family;
use warpfold_core::map::{BitCount, Map, NullMap, Remainder, Rescale};
use warpfold_core::{Backend, Column, DType, Element, Error, Result, unsupported};

use crate::derive::Derive;
use crate::dictionary::decode;
use crate::overflow::OR_WRAP;

pub fn count_bits(backend: &dyn Backend, column: &Column, count: BitCount) -> Result<Column> {
    if column.dtype().family() != Family::Integer {
        let name = match count {
            BitCount::Ones => "bitCount",
            BitCount::LeadingZeros => "countLeadingZeros",
            BitCount::TrailingZeros => "countTrailingZeros",
        };
        return Err(unsupported!("{name} does not take {}; it takes integers", column.dtype()));
    }
    apply(backend, column, Map::CountBits(count), DType::INT32)
}

pub fn is_null(backend: &dyn Backend, column: &Column) -> Result<Column> {
    if column.rows() == 0 {
        return Ok(Column::empty(DType::BOOL8));
    }
    Ok(Column::fixed(DType::BOOL8, backend.map_nulls(column, NullMap::IsNull)?, None))
}

/// The result shares the input's mask. `output` has a fixed width.
pub(crate) fn apply(
    backend: &dyn Backend,
    column: &Column,
    map: Map,
    output: DType,
) -> Result<Column> {
    if column.rows() == 0 {
        return Ok(Column::empty(output));
    }
    let element =
        output.element().ok_or_else(|| Error::Internal(format!("{map:?} gives {output}")))?;
    let input = decode(backend, column)?;
    let mapped = backend.map(&input, map, element)?;
    match mapped.first_overflow {
        Some(row) => Err(Error::Arithmetic(format!(
            "the result for row {row} does not fit {output}; use a wider type, {OR_WRAP}"
        ))),
        None => Ok(input.with_values(output, mapped.values)),
    }
}

/// The result shares the first input's mask, unless the combination makes its own.
pub(crate) fn combine(
    backend: &dyn Backend,
    inputs: &[Column],
    combination: Combination,
    output: DType,
) -> Result<Column> {
    if inputs[0].rows() == 0 {
        return Ok(Column::empty(output));
    }
    let inputs = inputs.iter().map(|input| decode(backend, input)).collect::<Result<Vec<_>>>()?;
    let result = backend.combine(&inputs, combination, output)?;
    Ok(result.with_validity(result.validity().or(inputs[0].validity()).cloned()))
}

/// Drops `dropped` decimal digits from the right of an `input`, then appends `appended` zeros.
pub(crate) fn shift_digits(
    input: Element,
    dropped: u64,
    appended: u64,
    remainder: Remainder,
) -> Rescale {
    let widest = if input == Element::I128 { u128::MAX } else { u64::MAX.into() };
    match power_of_ten(dropped).filter(|&divisor| divisor <= widest) {
        // 10^128 is already a multiple of 2^128.
        Some(divisor) => {
            let multiplier = 10_u128.wrapping_pow(appended.min(128) as u32);
            Rescale { divisor, remainder, multiplier, limits: None }
        }
        // Every input is below half of such a divisor.
        None => Rescale { divisor: 1, remainder, multiplier: 0, limits: None },
    }
}

fn power_of_ten(exponent: u64) -> Option<u128> {
    10_u128.checked_pow(exponent.try_into().ok()?)
}
