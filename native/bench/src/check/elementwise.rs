//! Expected results with one row for each input row.

use std::cmp::Ordering;

use warpfold::{DType, RoundMode};

use super::column::ExpectedColumn;
use crate::data::Values;

pub fn pop_count(values: Values) -> ExpectedColumn {
    ExpectedColumn::exactly(DType::INT32, move |row| Some(values.unscaled(row).count_ones()))
}

/// `places` must be fewer than the column has.
pub fn round(values: Values, places: i32, mode: RoundMode) -> ExpectedColumn {
    let unit = 10_i64.pow((values.places() - places) as u32);
    let units = move |row| divide(values.unscaled(row), unit, mode);
    match values {
        Values::Longs | Values::Times => {
            ExpectedColumn::integers(DType::INT64, move |row| units(row) * unit)
        }
        // These doubles have at most eight digits, so they print as the digits that made them.
        Values::Doubles { .. } | Values::WholeDoubles => {
            let scale = 10_i64.pow(places as u32) as f64;
            ExpectedColumn::exactly(DType::FLOAT64, move |row| Some(units(row) as f64 / scale))
        }
        Values::Decimals { dtype, .. } => {
            let rounded = DType::new(dtype.id(), -places).expect("a decimal takes a small scale");
            ExpectedColumn::integers(rounded, units)
        }
    }
}

fn divide(value: i64, divisor: i64, mode: RoundMode) -> i64 {
    let (quotient, remainder) = (value.abs() / divisor, value.abs() % divisor);
    let away = match (2 * remainder).cmp(&divisor) {
        Ordering::Less => false,
        Ordering::Equal => mode == RoundMode::HalfUp || quotient % 2 == 1,
        Ordering::Greater => true,
    };
    (quotient + i64::from(away)) * value.signum()
}
