//! Quantiles and distinct counts, from whole sorted groups and exact arithmetic.

use std::collections::BTreeSet;

use num_bigint::BigInt;
use warpfold::{DType, NullPolicy, QuantileMethod};

use super::Key;
use super::exact::split;
use crate::support::{Data, Value, Wanted};

pub const METHODS: [QuantileMethod; 5] = {
    use QuantileMethod::*;
    [Linear, Lower, Higher, Midpoint, Nearest]
};

pub fn distinct_count(column: &Data, rows: &[usize], nulls: NullPolicy) -> usize {
    let keys = rows.iter().map(|&row| Key::of(column.get(row)));
    let counts = |key: &Key| nulls == NullPolicy::Include || *key != Key::Null;
    keys.filter(counts).collect::<BTreeSet<_>>().len()
}

/// A group's valid numbers, ascending.
pub enum Sorted {
    Floats(Vec<f64>),
    Integers { unscaled: Vec<i128>, scale: i32 },
}

impl Sorted {
    pub fn of(column: &Data, rows: &[usize]) -> Self {
        let values = rows.iter().filter_map(|&row| column.get(row));
        if [DType::FLOAT32, DType::FLOAT64].contains(&column.dtype) {
            return Self::Floats(sorted_floats(values.filter_map(Value::float)));
        }
        let mut unscaled: Vec<_> = values.map(Value::bits).collect();
        unscaled.sort_unstable();
        Self::Integers { unscaled, scale: column.dtype.scale() }
    }

    pub fn quantile(&self, method: QuantileMethod, quantile: f64) -> Wanted {
        let count = match self {
            Self::Floats(values) => values.len(),
            Self::Integers { unscaled, .. } => unscaled.len(),
        };
        let Some(last) = count.checked_sub(1) else { return Wanted::Null };
        let position = quantile * last as f64;
        let position = match method {
            QuantileMethod::Linear => position,
            QuantileMethod::Lower => position.floor(),
            QuantileMethod::Higher => position.ceil(),
            QuantileMethod::Midpoint => position.floor().midpoint(position.ceil()),
            QuantileMethod::Nearest => position.round_ties_even(),
        };
        let (ranks, fraction) = ([position.floor(), position.ceil()], position.fract());
        match self {
            Self::Floats(values) => {
                between_floats(ranks.map(|rank| values[rank as usize]), fraction)
            }
            Self::Integers { unscaled, scale } => {
                between_integers(ranks.map(|rank| unscaled[rank as usize]), fraction, *scale)
            }
        }
    }
}

/// With one NaN, at the top.
pub fn sorted_floats(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> =
        values.map(|value| if value.is_nan() { f64::NAN } else { value }).collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

fn exactly(value: f64) -> Wanted {
    Wanted::Exactly(Value::F64(value.to_bits()))
}

fn between_floats([low, high]: [f64; 2], fraction: f64) -> Wanted {
    if fraction == 0.0 {
        return exactly(low);
    } else if (low + high).is_nan() {
        return exactly(f64::NAN);
    } else if low.is_infinite() || high.is_infinite() {
        return exactly(low + high);
    }
    let near = 2.0 * (low / 2.0 + fraction * (high / 2.0 - low / 2.0));
    let error = 4.0 * f64::EPSILON * low.abs().max(high.abs()) + f64::MIN_POSITIVE;
    Wanted::Between((near - error).max(low), (near + error).min(high))
}

fn between_integers([low, high]: [i128; 2], fraction: f64, scale: i32) -> Wanted {
    let nearest = |digits: BigInt, exponent: i64| -> f64 {
        format!("{digits}e{}", exponent + i64::from(scale)).parse().unwrap()
    };
    if fraction == 0.0 || low == high {
        return exactly(nearest(low.into(), 0));
    }
    // The fraction is `steps / 2^bits`, which is `steps * 5^bits / 10^bits`.
    let (steps, exponent) = split(fraction);
    let bits = exponent.unsigned_abs() as u32;
    let point = (BigInt::from(low) << bits) + steps * (BigInt::from(high) - low);
    let exact = nearest(point * BigInt::from(5).pow(bits), exponent);
    if scale == 0 && low.unsigned_abs().max(high.unsigned_abs()) < 1 << 52 {
        return exactly(exact);
    }
    let error = 2.0 * f64::EPSILON * exact.abs() + nearest(1.into(), -15) + f64::from_bits(1);
    Wanted::Between(exact - error, exact + error)
}
