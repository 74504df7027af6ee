//! Rounding floats as they print.
//!
//! Decimals of up to 15 digits have distinct nearest doubles, in the same order. So while a tie is
//! that short, a value prints as the tie exactly when it is the double nearest the tie, and prints
//! above or below it as it lies above or below that double. No digits are needed.

use super::decimal::{Decimal, exact_power, rounds_twice};
use crate::lanes::Float;
use crate::processor::vectorized;

/// Below this many units of the last place kept, a tie has at most 15 digits.
const SHORT_TIES: f64 = 1e14;
/// From this many units on, all of a value's 17 digits are kept.
const ALL_KEPT: f64 = 2e16;

pub fn round<F: Float>(values: &[F], output: &mut [F], places: i32, half_even: bool) {
    let all_done = match exact_power(places) {
        Some(power) if places >= 0 => {
            by_ties(values, output, half_even, |x| x * power, |x| x / power)
        }
        Some(power) => by_ties(values, output, half_even, |x| x / power, |x| x * power),
        None => {
            output.fill(F::CANONICAL_NAN);
            false
        }
    };
    if !all_done {
        for (output, &value) in output.iter_mut().zip(values) {
            if output.to_f64().is_nan() {
                *output = by_digits(value, places, half_even);
            }
        }
    }
}

/// Writes a NaN where it cannot decide, and returns whether it decided every value.
fn by_ties<F: Float>(
    values: &[F],
    output: &mut [F],
    half_even: bool,
    to_units: impl Fn(f64) -> f64,
    from_units: impl Fn(f64) -> f64,
) -> bool {
    vectorized(
        #[inline(always)]
        move || {
            let mut all_done = true;
            for (output, &value) in output.iter_mut().zip(values) {
                let magnitude = value.to_f64().abs();
                // This may be one off next to a whole unit, where either tie gives the same answer.
                let units = to_units(magnitude).floor();
                let tie = from_units(units + 0.5);
                let odd = (units * 0.5).floor() != units * 0.5;
                let up = (magnitude > tie) | ((magnitude == tie) & (!half_even | odd));
                let rounded = from_units(if up { units + 1.0 } else { units });
                let decided = (units < SHORT_TIES) & !rounds_twice::<F>(rounded);
                let unchanged = units >= ALL_KEPT;
                let rounded = F::from_native(rounded.copysign(value.to_f64()) + 0.0);
                let otherwise = if unchanged { value } else { F::CANONICAL_NAN };
                *output = if decided { rounded } else { otherwise };
                all_done &= decided | unchanged;
            }
            all_done
        },
    )
}

fn by_digits<F: Float>(value: F, places: i32, half_even: bool) -> F {
    let rounded = Decimal::shortest(value.to_f64())
        .and_then(|decimal| decimal.round(places, half_even))
        .map_or(value, Decimal::to_float);
    if rounded.to_f64() == 0.0 { F::default() } else { rounded }
}
