//! Rounding and casts, on big integers and digit strings.

use std::fmt::LowerExp;
use std::str::FromStr;

use num_bigint::{BigInt, Sign};
use warpfold::{DType, Family, RoundMode, TypeId};

use crate::support::{Value, range_of};

/// Shifting by this many digits clears 128 bits either way, as any larger shift does.
const FAR: i64 = 200;

pub fn wrap(dtype: DType, value: &BigInt) -> Value {
    Value::from_bits(dtype, u128::try_from(value & BigInt::from(u128::MAX)).unwrap() as i128)
}

pub fn fits(dtype: DType, value: &BigInt) -> bool {
    i128::try_from(value).is_ok_and(|value| range_of(dtype).contains(&value))
}

fn power_of_ten(exponent: i64) -> BigInt {
    BigInt::from(10).pow(exponent.min(FAR) as u32)
}

/// `value * 10^digits`, cut toward zero.
pub fn shift(value: BigInt, digits: i64) -> BigInt {
    if digits >= 0 { value * power_of_ten(digits) } else { value / power_of_ten(-digits) }
}

/// `value / 10^dropped`, rounded by looking at its digits.
fn drop_digits(value: &BigInt, dropped: i64, mode: RoundMode) -> BigInt {
    let dropped = dropped.min(FAR) as usize;
    let digits = format!("{:0>1$}", value.magnitude().to_string(), dropped + 1);
    let (kept, rest) = digits.split_at(digits.len() - dropped);
    let up = match rest.trim_end_matches('0') {
        "5" => mode == RoundMode::HalfUp || kept.ends_with(['1', '3', '5', '7', '9']),
        rest => rest > "5",
    };
    let magnitude = kept.parse::<BigInt>().unwrap() + u8::from(up);
    if value.sign() == Sign::Minus { -magnitude } else { magnitude }
}

/// The digits and the exponent of text like `-1.25` or `1.25e-3`.
pub fn parse_decimal(text: &str) -> (BigInt, i64) {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = exponent.parse::<i64>().expect(text) - fraction.len() as i64;
    (format!("{whole}{fraction}").parse().expect(text), exponent)
}

/// The shortest decimal that identifies a finite value; of two as near, the even one.
fn shortest<F: LowerExp + FromStr + PartialEq>(value: F) -> (BigInt, i64) {
    let text = format!("{value:e}");
    let digits = text.bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count();
    let even = format!("{value:.0$e}", digits - 1);
    parse_decimal(if even.parse().ok() == Some(value) { &even } else { &text })
}

pub fn round_float(dtype: DType, value: &Value, places: i32, mode: RoundMode) -> Value {
    let Some(float) = value.float().filter(|float| float.is_finite()) else { return value.clone() };
    let (digits, exponent) = shortest(float);
    let unit = exponent.max(-i64::from(places));
    let digits = drop_digits(&digits, unit - exponent, mode);
    let rounded = Value::parse_float(dtype, &format!("{digits}e{unit}"));
    if rounded.float() == Some(0.0) { Value::from_float(dtype, 0.0) } else { rounded }
}

pub fn rounded_type(dtype: DType, places: i32) -> DType {
    if dtype.family() == Family::Decimal { DType::new(dtype.id(), -places).unwrap() } else { dtype }
}

/// The unscaled result for an integer or a decimal, before it is wrapped.
pub fn round_exact(dtype: DType, unscaled: i128, places: i32, mode: RoundMode) -> BigInt {
    let scale = i64::from(dtype.scale());
    let unit = scale.max(-i64::from(places));
    let units = drop_digits(&unscaled.into(), unit - scale, mode);
    shift(units, unit - i64::from(rounded_type(dtype, places).scale()))
}

pub fn can_cast(from: DType, to: DType) -> bool {
    use Family::{Bool, Decimal, Duration, Float, Integer, Timestamp};
    let numeric = |family| matches!(family, Integer | Float | Bool | Decimal);
    match (from.family(), to.family()) {
        (Integer, Timestamp | Duration) | (Timestamp | Duration, Integer) => true,
        (from, to) => from == to || (numeric(from) && numeric(to)),
    }
}

fn nanoseconds(id: TypeId) -> i128 {
    match id.name().rsplit('_').next() {
        Some("DAYS") => 24 * 3600 * 10_i128.pow(9),
        Some("SECONDS") => 10_i128.pow(9),
        Some("MILLISECONDS") => 10_i128.pow(6),
        Some("MICROSECONDS") => 10_i128.pow(3),
        _ => 1,
    }
}

pub fn cast(from: DType, value: &Value, to: DType) -> Value {
    if from == to {
        return value.clone();
    }
    if let Some(float) = value.float() {
        return cast_float(from, float, to);
    }
    let integer = value.bits();
    match to.family() {
        Family::Bool => Value::Int((integer != 0).into()),
        Family::Float => Value::parse_float(to, &format!("{integer}e{}", from.scale())),
        Family::Timestamp | Family::Duration if from.family() == to.family() => Value::from_bits(
            to,
            (integer * nanoseconds(from.id())).div_euclid(nanoseconds(to.id())),
        ),
        _ => wrap(to, &shift(integer.into(), i64::from(from.scale()) - i64::from(to.scale()))),
    }
}

fn cast_float(from: DType, value: f64, to: DType) -> Value {
    match to.family() {
        Family::Bool => Value::Int((value != 0.0).into()),
        Family::Float if value.is_nan() => Value::canonical_nan(to),
        Family::Float => Value::from_float(to, value),
        Family::Integer => {
            Value::Int((value as i128).clamp(*range_of(to).start(), *range_of(to).end()))
        }
        _ => unscaled(from, &Value::from_float(from, value), to)
            .map_or(Value::Int(0), |digits| wrap(to, &digits)),
    }
}

/// A number at the scale of a decimal type, before it is wrapped; `None` if it is not finite.
pub fn unscaled(from: DType, value: &Value, to: DType) -> Option<BigInt> {
    let (digits, exponent) = match value.float() {
        None => (value.bits().into(), from.scale().into()),
        Some(float) if !float.is_finite() => return None,
        Some(float) if from == DType::FLOAT32 => shortest(float as f32),
        Some(float) => shortest(float),
    };
    Some(shift(digits, exponent - i64::from(to.scale())))
}
