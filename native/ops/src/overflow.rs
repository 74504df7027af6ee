//! Checking that exact totals fit their result types.

use warpfold_core::combine::Combination;
use warpfold_core::expr::Term;
use warpfold_core::kind::Kind;
use warpfold_core::{Backend, Column, DType, Element, Error, Result};

use crate::elementwise::{DigitShift, OR_WRAP, apply_checked, combine};

pub(crate) fn total_overflow(kind: Kind, dtype: DType) -> Error {
    let remedy = match kind {
        Kind::Sum => "use a wider outType or wideSum, cast the values to a wider type",
        // No integer that they are taken in is wider.
        Kind::Product | Kind::SumOfSquares if dtype == DType::INT64 => {
            "use a wider outType, cast the values to FLOAT64 (the only type wider than INT64 here)"
        }
        Kind::Product | Kind::SumOfSquares => "use a wider outType, cast the values to FLOAT64",
        _ => "use a wider outType",
    };
    Error::Arithmetic(format!("a {} does not fit {dtype}; {remedy}, {OR_WRAP}", kind.name()))
}

/// Restates an overflow in `result` as that of a total.
pub(crate) fn of_total<T>(result: Result<T>, kind: Kind, dtype: DType) -> Result<T> {
    result.map_err(|error| match error {
        Error::Arithmetic(_) => total_overflow(kind, dtype),
        other => other,
    })
}

/// The totals of a kind as `dtype`, whatever its scale; or the error if a valid one does not fit.
///
/// A sum's `parts` are its exact value; or that wrapped to 128 bits, and its wraps. Those of a
/// product or a sum of squares are its value wrapped to 64 bits, and the same taken in doubles.
pub(crate) fn checked_total(
    backend: &dyn Backend,
    kind: Kind,
    parts: &[Column],
    dtype: DType,
) -> Result<Column> {
    let exact = match parts {
        [sum, wraps] if kind == Kind::Sum => {
            let is_zero = |wraps: &Term| (wraps.clone(), !wraps.is_zero());
            of_total(apply_checked(backend, wraps, wraps.dtype(), is_zero), kind, dtype)?;
            sum.clone()
        }
        [_, _] => combine(backend, parts, Combination::Unwrapped, DType::decimal128(0))?,
        _ => parts[0].clone(),
    };
    let [from, to] = [exact.dtype(), dtype].map(|of| of.element().expect("totals are numbers"));
    if from == to {
        return Ok(exact.with_dtype(dtype));
    }
    of_total(DigitShift::NONE.apply(backend, &exact, dtype, true), kind, dtype)
}

/// Of an integer's greatest value, and of its least.
pub(crate) fn magnitudes(element: Element) -> [u128; 2] {
    let all_ones = u128::MAX >> (128 - 8 * element.width());
    if element.is_unsigned() { [all_ones, 0] } else { [all_ones / 2, all_ones / 2 + 1] }
}

/// Whether the sum of a full column of integers can pass the output's range.
pub(crate) fn sum_may_overflow(input: Element, output: Element) -> bool {
    output.width() < input.width() + 4
}
