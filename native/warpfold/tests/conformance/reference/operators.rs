//! cuDF's operators, one row at a time, on big integers and doubles.

use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};
use warpfold::{BinaryOp, DType, Family, UnaryOp};

use super::numbers::{cast, fits, shift, unscaled, wrap};
use crate::support::{Value, Wanted, bits_of, range_of};

// The standard library's own formulas for these lose digits.
// SAFETY: these are C's declarations, and the functions take any double.
unsafe extern "C" {
    safe fn asinh(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

pub enum Answer {
    Is(Wanted),
    /// A decimal that does not fit, as it wraps.
    Wraps(Value),
    DividesByZero,
    /// An integer that the last bits of a transcendental function decide.
    Open,
}

/// A valid operand.
pub type Typed<'a> = (DType, &'a Value);

fn is(value: Value) -> Answer {
    Answer::Is(if value.float().is_some_and(f64::is_nan) {
        Wanted::AnyNan
    } else {
        Wanted::Exactly(value)
    })
}

fn of_bool(holds: bool, to: DType) -> Answer {
    of_digits(u8::from(holds).into(), 0, to)
}

fn of_digits(digits: BigInt, scale: i64, to: DType) -> Answer {
    let stored = shift(digits.clone(), scale - i64::from(to.scale()));
    match to.family() {
        Family::Bool => is(Value::Int((digits.sign() != Sign::NoSign).into())),
        Family::Float => is(Value::parse_float(to, &format!("{digits}e{scale}"))),
        Family::Decimal if !fits(to, &stored) => Answer::Wraps(wrap(to, &stored)),
        _ => is(wrap(to, &stored)),
    }
}

fn of_float(value: f64, working: DType, to: DType) -> Answer {
    let value = Value::from_float(working, value);
    let fitting = || unscaled(working, &value, to).is_some_and(|digits| fits(to, &digits));
    let stored = cast(working, &value, to);
    if to.family() == Family::Decimal && !fitting() { Answer::Wraps(stored) } else { is(stored) }
}

/// Within the bound of `docs/elementwise.md`.
fn near(value: f64, to: DType) -> Answer {
    let error = (value.abs() * f64::EPSILON).max(f64::from_bits(1)) * 8.0;
    let [low, high] = [value - error, value + error]
        .map(|end| cast(DType::FLOAT64, &Value::from_float(DType::FLOAT64, end), to));
    match (low.float(), high.float()) {
        _ if !value.is_finite() => of_float(value, DType::FLOAT64, to),
        (Some(low), Some(high)) => Answer::Is(Wanted::Between(low, high)),
        _ if low == high && value.abs() < 1e15 => of_float(value, DType::FLOAT64, to),
        _ => Answer::Open,
    }
}

fn float((dtype, value): Typed, working: DType) -> f64 {
    cast(dtype, value, working).float().unwrap()
}

fn truth((_, value): Typed) -> bool {
    value.float().map_or_else(|| value.bits() != 0, |float| float != 0.0)
}

fn widest_float(types: &[DType]) -> Option<DType> {
    [DType::FLOAT64, DType::FLOAT32].into_iter().find(|float| types.contains(float))
}

/// In units of `10^scale`, or of a tick of this many nanoseconds.
fn count((dtype, value): Typed, scale: i64, tick: Option<u64>) -> BigInt {
    let ticks = dtype.tick_nanos().zip(tick).map_or(1, |(own, tick)| own / tick);
    shift(value.bits().into(), i64::from(dtype.scale()) - scale) * ticks
}

fn floor_div(x: &BigInt, y: &BigInt) -> BigInt {
    x / y - u8::from((x % y * y).sign() == Sign::Minus)
}

/// `types` are those of the operands and of the result.
pub fn binary(op: BinaryOp, types: [DType; 3], a: Option<&Value>, b: Option<&Value>) -> Answer {
    use BinaryOp::*;
    let (a, b, to) = (a.map(|a| (types[0], a)), b.map(|b| (types[1], b)), types[2]);
    let (Some(a), Some(b)) = (a, b) else {
        return match (op, a.or(b)) {
            (NullEquals | NullNotEquals, valid) => {
                of_bool(valid.is_none() == (op == NullEquals), to)
            }
            (NullLogicalAnd, Some(valid)) if !truth(valid) => of_bool(false, to),
            (NullLogicalOr, Some(valid)) if truth(valid) => of_bool(true, to),
            (NullMax | NullMin, Some(valid)) => of_valid(op, types, valid, valid),
            _ => Answer::Is(Wanted::Null),
        };
    };
    of_valid(op, types, a, b)
}

fn of_valid(op: BinaryOp, types: [DType; 3], a: Typed, b: Typed) -> Answer {
    use BinaryOp::*;
    let to = types[2];
    let scale = i64::from(types[0].scale().min(types[1].scale()));
    let tick = types[..2].iter().filter_map(|of| of.tick_nanos()).min();
    let order = || match widest_float(&types[..2]) {
        _ if a.0 == DType::STRING => Some(a.1.text().cmp(b.1.text())),
        Some(working) => float(a, working).partial_cmp(&float(b, working)),
        None => Some(count(a, scale, tick).cmp(&count(b, scale, tick))),
    };
    let doubles = || (float(a, DType::FLOAT64), float(b, DType::FLOAT64));
    match op {
        Equal | NullEquals => of_bool(order() == Some(Ordering::Equal), to),
        NotEqual | NullNotEquals => of_bool(order() != Some(Ordering::Equal), to),
        Less => of_bool(order() == Some(Ordering::Less), to),
        Greater => of_bool(order() == Some(Ordering::Greater), to),
        LessEqual => of_bool(order().is_some_and(Ordering::is_le), to),
        GreaterEqual => of_bool(order().is_some_and(Ordering::is_ge), to),
        LogicalAnd | NullLogicalAnd => of_bool(truth(a) && truth(b), to),
        LogicalOr | NullLogicalOr => of_bool(truth(a) || truth(b), to),
        NullMax | NullMin if to == DType::STRING => {
            is(if (order() == Some(Ordering::Less)) == (op == NullMax) { b.1 } else { a.1 }.clone())
        }
        Pow if types.iter().all(|of| of.family() == Family::Integer) => {
            let range = range_of(to);
            is(Value::Int(power(a.1.bits(), b.1.bits()).clamp(*range.start(), *range.end())))
        }
        Pow => {
            // Rust's result for a signalling NaN depends on the platform.
            let quiet = |value: f64| if value.is_nan() { f64::NAN } else { value };
            near(quiet(doubles().0).powf(quiet(doubles().1)), to)
        }
        LogBase => near(doubles().0.ln() / doubles().1.ln(), to),
        Atan2 => near(doubles().0.atan2(doubles().1), to),
        IntPow | ShiftLeft | ShiftRight | ShiftRightUnsigned | BitwiseAnd | BitwiseOr
        | BitwiseXor => {
            let width = bits_of(a.0).max(bits_of(to)).max(32);
            of_digits(of_bits(op, a.1.bits(), b.1.bits(), width), 0, to)
        }
        _ => match widest_float(&types) {
            Some(working) if tick.is_none() => of_floats(op, a, b, working, to),
            _ => exact(op, [a, b], scale, tick, to),
        },
    }
}

/// Cut toward zero, and saturating.
fn power(base: i128, exponent: i128) -> i128 {
    let small = if exponent.abs() > 200 { 200 + exponent.abs() % 2 } else { exponent.abs() };
    let power = base.saturating_pow(small as u32);
    if exponent < 0 { 1_i128.checked_div(power).unwrap_or(i128::MAX) } else { power }
}

fn of_bits(op: BinaryOp, x: i128, y: i128, width: u32) -> BigInt {
    let count = y.rem_euclid(width.into());
    BigInt::from(match op {
        BinaryOp::BitwiseAnd => x & y,
        BinaryOp::BitwiseOr => x | y,
        BinaryOp::BitwiseXor => x ^ y,
        BinaryOp::ShiftLeft => x << count,
        BinaryOp::ShiftRight => x >> count,
        BinaryOp::ShiftRightUnsigned => x.rem_euclid(1 << width) >> count,
        _ if y < 0 => 0,
        _ => return BigInt::from(x).modpow(&y.into(), &(1_i128 << 64).into()),
    })
}

fn of_floats(op: BinaryOp, a: Typed, b: Typed, working: DType, to: DType) -> Answer {
    use BinaryOp::*;
    let working = if op == TrueDiv { DType::FLOAT64 } else { working };
    let (x, y) = (float(a, working), float(b, working));
    // A double has so many more digits that rounding its result again gives a float's own.
    let rounded = |value| Value::from_float(working, value).float().unwrap();
    let rest = x % y;
    let key = |value: f64| if value.is_nan() { f64::NAN.abs() } else { value };
    let value = match op {
        Add => x + y,
        Sub => x - y,
        Mul => x * y,
        Div | TrueDiv => x / y,
        FloorDiv => rounded(x / y).floor(),
        Pmod if rest < 0.0 => rounded(rest + y) % y,
        Pymod if rest == 0.0 => 0_f64.copysign(y),
        Pymod if (rest < 0.0) != (y < 0.0) => rest + y,
        Mod | Pmod | Pymod => rest,
        NullMax => std::cmp::max_by(key(x), key(y), f64::total_cmp),
        _ => std::cmp::min_by(key(x), key(y), f64::total_cmp),
    };
    of_float(value, working, to)
}

fn exact(op: BinaryOp, [a, b]: [Typed; 2], scale: i64, tick: Option<u64>, to: DType) -> Answer {
    use BinaryOp::*;
    let (x, y) = (count(a, scale, tick), count(b, scale, tick));
    let is_ratio = b.0.family() == Family::Duration && matches!(op, Div | TrueDiv | FloorDiv);
    if is_ratio && to.family() == Family::Float {
        let [x, y] = [&x, &y].map(|count| Value::Int(count.try_into().unwrap()));
        return of_floats(op, (DType::decimal128(0), &x), (DType::decimal128(0), &y), to, to);
    }
    if y.sign() == Sign::NoSign && matches!(op, Div | TrueDiv | FloorDiv | Mod | Pmod | Pymod) {
        return Answer::DividesByZero;
    }
    let has_decimal = [a.0, b.0, to].iter().any(|of| of.family() == Family::Decimal);
    let (digits, scale) = match op {
        Add => (x + y, scale),
        Sub => (x - y, scale),
        Mul => (x * y, 2 * scale),
        TrueDiv if !has_decimal && tick.is_none() => {
            return of_floats(op, a, b, DType::FLOAT64, to);
        }
        Div | TrueDiv => (shift(x, -i64::from(to.scale())) / y, to.scale().into()),
        FloorDiv => (floor_div(&x, &y), 0),
        Pmod if (&x % &y).sign() == Sign::Minus => ((x % &y + &y) % y, scale),
        Mod | Pmod => (x % y, scale),
        Pymod => (&x - floor_div(&x, &y) * y, scale),
        NullMax => (x.max(y), scale),
        _ => (x.min(y), scale),
    };
    match tick.zip(to.tick_nanos()) {
        Some((tick, own)) => is(wrap(to, &floor_div(&(digits * tick), &own.into()))),
        None => of_digits(digits, scale, to),
    }
}

pub fn unary(op: UnaryOp, (dtype, value): Typed) -> Answer {
    use UnaryOp::*;
    let is_float = dtype.family() == Family::Float;
    let function: fn(f64) -> f64 = match op {
        Not => return of_bool(!truth((dtype, value)), DType::BOOL8),
        BitCount => {
            let ones = (value.bits() << (128 - bits_of(dtype))).count_ones();
            return is(Value::Int(ones.into()));
        }
        BitInvert => return is(Value::from_bits(dtype, !value.bits())),
        Abs if !is_float => {
            return of_digits(value.bits().unsigned_abs().into(), dtype.scale().into(), dtype);
        }
        Ceil | Floor | Rint if !is_float => return whole(op, dtype, value.bits().into()),
        Sin => f64::sin,
        Cos => f64::cos,
        Tan => f64::tan,
        Arcsin => f64::asin,
        Arccos => f64::acos,
        Arctan => f64::atan,
        Sinh => f64::sinh,
        Cosh => f64::cosh,
        Tanh => f64::tanh,
        Arcsinh => |x| asinh(x),
        Arccosh => |x| acosh(x),
        Arctanh => |x| atanh(x),
        Exp => f64::exp,
        Log => f64::ln,
        Cbrt => f64::cbrt,
        Sqrt => f64::sqrt,
        Ceil => f64::ceil,
        Floor => f64::floor,
        Abs => f64::abs,
        Rint => f64::round_ties_even,
    };
    let result = function(float((dtype, value), DType::FLOAT64));
    match op {
        Sqrt | Ceil | Floor | Abs | Rint => of_float(result, DType::FLOAT64, dtype),
        _ => near(result, dtype),
    }
}

fn whole(op: UnaryOp, dtype: DType, digits: BigInt) -> Answer {
    let scale = i64::from(dtype.scale());
    let one = shift(1.into(), (-scale).max(0));
    let floor = floor_div(&digits, &one);
    let rest = digits - &floor * &one;
    let rounds_up = match op {
        UnaryOp::Floor => false,
        UnaryOp::Ceil => rest.sign() == Sign::Plus,
        _ => rest * 2_u8 + u8::from(floor.bit(0)) > one,
    };
    of_digits(floor + u8::from(rounds_up), scale.max(0), dtype)
}
