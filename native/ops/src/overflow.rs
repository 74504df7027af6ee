//! Checking that exact totals fit their result types.

use warpfold_core::kind::Kind;
use warpfold_core::{DType, Element, Error, Result};

use crate::elementwise::OR_WRAP;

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

/// Whether the sum of a full column of integers can pass the output's range.
pub(crate) fn sum_may_overflow(input: Element, output: Element) -> bool {
    output.width() < input.width() + 4
}
