//! Float aggregations in exact arithmetic: moments and reproducible sums.

use num_bigint::{BigInt, Sign};
use warpfold::{DType, Kind};

use crate::support::{Value, Wanted};

/// The lowest bit of any double is worth 2 to this power.
const LEAST_EXPONENT: i64 = -1074;

/// A finite double as `(m, e)`, where it is `m * 2^e`.
pub fn split(value: f64) -> (BigInt, i64) {
    let (exponent, fraction) =
        ((value.to_bits() >> 52 & 0x7FF) as i64, value.to_bits() << 12 >> 12);
    let digits = BigInt::from(fraction | u64::from(exponent > 0) << 52);
    (if value < 0.0 { -digits } else { digits }, exponent.max(1) - 1 + LEAST_EXPONENT)
}

/// The float of this type nearest `value * 2^exponent`, ties to even.
pub fn nearest(dtype: DType, value: &BigInt, exponent: i64) -> f64 {
    let (digits, least) = if dtype == DType::FLOAT32 { (24, -149) } else { (53, LEAST_EXPONENT) };
    let unit = (value.bits() as i64 + exponent - digits).max(least).max(exponent);
    let (magnitude, dropped) = (value.magnitude(), (unit - exponent) as u64);
    let kept = u64::try_from(magnitude >> dropped).unwrap();
    let is_half_or_more = dropped > 0 && magnitude.bit(dropped - 1);
    let is_tie = is_half_or_more && magnitude.trailing_zeros() == Some(dropped - 1);
    let rounded = kept + u64::from(is_half_or_more && !(is_tie && kept % 2 == 0));
    // In two steps, as 2^unit itself may be out of range.
    let scales = [unit / 2, unit - unit / 2].map(|half| 2_f64.powi(half as i32));
    let magnitude = if rounded == 0 { 0.0 } else { rounded as f64 * scales[0] * scales[1] };
    if value.sign() == Sign::Minus { -magnitude } else { magnitude }
}

/// The SUM or MEAN of one or more values, by the rule of `Total::Reproducible`.
pub fn reproducible(kind: Kind, dtype: DType, values: &[f64]) -> Wanted {
    let special: f64 = values.iter().filter(|value| !value.is_finite()).sum();
    if special.is_nan() {
        return Wanted::Exactly(Value::canonical_nan(dtype));
    } else if special.is_infinite() {
        return Wanted::Exactly(Value::from_float(dtype, special));
    }
    let fixed_point = |&value: &f64| {
        let (digits, exponent) = split(value);
        digits << (exponent - LEAST_EXPONENT)
    };
    let terms: Vec<_> = values.iter().map(fixed_point).collect();
    let highest_bin = terms.iter().map(|term| term.bits().saturating_sub(1) / 32).max().unwrap();
    let cut = 32 * highest_bin.saturating_sub(3);
    let kept = |term: &BigInt| BigInt::from_biguint(term.sign(), term.magnitude() >> cut);
    let (total, exponent) = (terms.iter().map(kept).sum(), cut as i64 + LEAST_EXPONENT);
    let (sum, count) = (nearest(dtype, &total, exponent), values.len() as f64);
    let result = match kind {
        Kind::Sum => sum,
        _ if sum.is_finite() => sum / count,
        _ => nearest(dtype, &total, exponent - 64) / count * 2_f64.powi(64),
    };
    Wanted::Exactly(Value::from_float(dtype, result))
}

/// The moments of some values; one value `x` is `(1, x, 0)`.
pub type Part = (i128, f64, f64);

/// The moments of all the values that some parts stand for.
pub struct Moments {
    pub count: i128,
    pub mean: Wanted,
    pub m2: Wanted,
}

impl Moments {
    pub fn of(parts: &[Part]) -> Self {
        let count = parts.iter().map(|part| part.0).sum();
        let exactly = |value: f64| Wanted::Between(value, value);
        let (mean, m2) = match parts {
            [] => (exactly(0.0), exactly(0.0)),
            _ if parts.iter().any(|part| !part.1.is_finite() || part.2.is_nan()) => {
                (Wanted::AnyFloat, Wanted::AnyNan)
            }
            _ if parts.iter().all(|part| (part.1, part.2) == (parts[0].1, 0.0)) => {
                let (mean, error) = (parts[0].1, error(parts, parts[0].1.abs()));
                (Wanted::Between(mean - error, mean + error), exactly(0.0))
            }
            // A square overflows, and what follows depends on the order.
            _ if parts.iter().any(|part| part.1.abs() > 1e140 || part.2 > 1e280) => {
                (Wanted::AnyFloat, Wanted::AnyFloat)
            }
            _ => mean_and_m2(count, parts),
        };
        Self { count, mean, m2 }
    }
}

/// A rounding at this scale for each part, and a few more.
fn error(parts: &[Part], scale: f64) -> f64 {
    (parts.len() + 8) as f64 * (f64::EPSILON * scale + f64::MIN_POSITIVE)
}

/// A stable method errs in M2 by a few roundings of `sqrt(M2 * the sum of squares)` for each part.
/// The textbook formula errs by roundings of the sum of squares itself.
fn mean_and_m2(count: i128, parts: &[Part]) -> (Wanted, Wanted) {
    let nonzero = parts.iter().flat_map(|part| [part.1, part.2]).filter(|&value| value != 0.0);
    let unit = nonzero.map(|value| split(value).1).fold(0, i64::min);
    let (mut sum, mut squares) = (BigInt::ZERO, BigInt::ZERO);
    for &(count, mean, m2) in parts {
        let ((mean, mean_exponent), (m2, m2_exponent)) = (split(mean), split(m2));
        let shift = (mean_exponent - unit).max(0);
        sum += (&mean * count) << shift;
        squares += (&mean * &mean * count) << (2 * shift);
        squares += m2 << (m2_exponent - 2 * unit).max(0);
    }
    let double = |value: &BigInt, exponent| nearest(DType::FLOAT64, value, exponent);
    let mean = double(&sum, unit) / count as f64;
    let m2 = double(&(&squares * count - &sum * &sum), 2 * unit) / count as f64;
    let largest = parts.iter().map(|part| part.1.abs()).fold(0.0, f64::max);
    let (mean_error, m2_error) =
        (error(parts, largest), error(parts, m2.sqrt() * double(&squares, 2 * unit).sqrt()));
    (
        Wanted::Between(mean - mean_error, mean + mean_error),
        Wanted::Between((m2 - m2_error).max(0.0), m2 + m2_error),
    )
}

/// The SKEWNESS or KURTOSIS of one or more values.
pub fn shape(kind: Kind, values: &[f64]) -> Wanted {
    let largest = values.iter().map(|value| value.abs()).fold(0.0, f64::max);
    let furthest = values.iter().map(|value| (value - values[0]).abs()).fold(0.0, f64::max);
    match furthest {
        _ if values.iter().any(|value| !value.is_finite()) => return Wanted::AnyNan,
        0.0 => return Wanted::Null,
        // Even the squares may underflow.
        ..1e-150 => return Wanted::AnyFloatOrNull,
        _ if furthest < 1e-70 || largest > 1e70 => return Wanted::AnyFloat,
        _ => {}
    }
    let parts: Vec<_> = values.iter().map(|&value| split(value)).collect();
    let unit = parts.iter().filter(|part| part.0 != BigInt::ZERO).map(|part| part.1).min().unwrap();
    let integers: Vec<_> = parts.iter().map(|(m, e)| m << (e - unit).max(0)).collect();
    let (count, sum) = (values.len(), integers.iter().sum::<BigInt>());
    // The distances from the mean, times the count.
    let distances: Vec<_> = integers.iter().map(|value| value * count - &sum).collect();
    let sums = [2, 3, 4].map(|k| (k, distances.iter().map(|d| d.pow(k)).sum::<BigInt>()));
    let shift = sums[0].1.bits() as i64 / 2;
    let [m2, m3, m4] = sums.map(|(k, sum)| nearest(DType::FLOAT64, &sum, -shift * i64::from(k)));
    let n = count as f64;
    let (skewness, peakedness) = (n.sqrt() * m3 / m2.powf(1.5), n * m4 / (m2 * m2));
    // Sums of raw powers would err by the fourth power of the mean over the deviation. A stable
    // method errs only by that of how many deviations its first estimate of the mean is off.
    // That estimate lies among the values.
    let roundings = (n + 8.0) * f64::EPSILON;
    let deviation = (m2 / n).sqrt() / n * 2_f64.powi((shift + unit) as i32);
    let drift = (roundings * largest).min(2.0 * furthest) / deviation;
    let error = 4.0 * peakedness * roundings * (n.sqrt() + (1.0 + drift).powi(4));
    let exact = if kind == Kind::Skewness { skewness } else { peakedness - 3.0 };
    Wanted::Between(exact - error, exact + error)
}
