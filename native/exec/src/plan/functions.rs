//! The functions of one row, by name.

use warpfold_core::aggregation::{BitwiseOp, RoundMode};
use warpfold_core::expr::{
    Arithmetic, Comparison, DateField, Expr as Typed, Math, Rules, Side, TimeUnit, Type,
};
use warpfold_core::{Result, invalid};

use crate::expr::Expr;

/// The seed of Spark's hashes.
pub const HASH_SEED: i32 = 42;

const ARITHMETIC: &[(&str, Arithmetic)] = {
    use Arithmetic::*;
    &[
        ("+", Add),
        ("-", Subtract),
        ("*", Multiply),
        ("/", Divide),
        ("div", Div),
        ("%", Remainder),
        ("pmod", Pmod),
    ]
};
const COMPARISONS: &[(&str, Comparison)] = {
    use Comparison::*;
    &[
        ("=", Equal),
        ("!=", NotEqual),
        ("<", Less),
        ("<=", LessEqual),
        (">", Greater),
        (">=", GreaterEqual),
    ]
};
const BITWISE: &[(&str, BitwiseOp)] =
    &[("&", BitwiseOp::And), ("|", BitwiseOp::Or), ("^", BitwiseOp::Xor)];
const MATH: &[(&str, Math)] =
    &[("sqrt", Math::Sqrt), ("exp", Math::Exp), ("log", Math::Log), ("log10", Math::Log10)];
const TRIMS: &[(&str, Side)] =
    &[("trim", Side::Both), ("ltrim", Side::Start), ("rtrim", Side::End)];
const DATE_FIELDS: &[(&str, DateField)] = {
    use DateField::*;
    &[
        ("year", Year),
        ("quarter", Quarter),
        ("month", Month),
        ("week", Week),
        ("day", Day),
        ("day_of_year", DayOfYear),
        ("day_of_week", DayOfWeek),
        ("weekday", Weekday),
        ("hour", Hour),
        ("minute", Minute),
        ("second", Second),
    ]
};
const TIME_UNITS: &[(&str, TimeUnit)] = {
    use TimeUnit::*;
    &[
        ("year", Year),
        ("quarter", Quarter),
        ("month", Month),
        ("week", Week),
        ("day", Day),
        ("hour", Hour),
        ("minute", Minute),
        ("second", Second),
        ("millisecond", Millisecond),
        ("microsecond", Microsecond),
    ]
};

fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
}

/// `of` are the arguments of `call`, with their types.
pub fn apply(name: &str, call: &Expr, of: &[Typed], rules: &Rules) -> Result<Typed> {
    if let Some(result) = of_a_family(name, of, rules) {
        return result;
    }
    let (mode, zone) = (rules.mode, &rules.zone);
    // The typed expression would print without its parameter.
    let in_full = |typed: Typed| typed.named(&call.to_string());
    match (name, of) {
        ("negate", [a]) => a.negate(mode),
        ("abs", [a]) => a.abs(mode),
        ("round", [a, _]) => a.round(call.int_parameter(1)?, RoundMode::HalfUp, mode).map(in_full),
        ("bround", [a, _]) => {
            a.round(call.int_parameter(1)?, RoundMode::HalfEven, mode).map(in_full)
        }
        ("floor", [a]) => a.floor(mode),
        ("ceil", [a]) => a.ceil(mode),
        ("log1p", [a]) => a.log1p(),
        ("power", [a, b]) => a.power(b),
        ("<=>", [a, b]) => a.is_same(b, rules),
        ("between", [a, least, most]) => a
            .compare(Comparison::GreaterEqual, least, rules)?
            .and(&a.compare(Comparison::LessEqual, most, rules)?),
        ("in", [a, list @ ..]) => a.is_in(list, rules),
        ("and", [a, b]) => a.and(b),
        ("or", [a, b]) => a.or(b),
        ("not", [a]) => a.not(),
        ("is_null", [a]) => a.is_null(),
        ("is_not_null", [a]) => a.is_not_null(),
        ("is_nan", [a]) => a.is_nan(),
        ("case", [_, _, ..]) => {
            let (pairs, otherwise) = of.as_chunks();
            let branches: Vec<_> =
                pairs.iter().map(|[when, then]| (when.clone(), then.clone())).collect();
            Typed::case(&branches, otherwise.first(), rules)
        }
        ("coalesce", [_, ..]) => Typed::coalesce(of, rules),
        ("least", [_, ..]) => Typed::least(of, rules),
        ("greatest", [_, ..]) => Typed::greatest(of, rules),
        ("bit_not", [a]) => a.bit_not(),
        ("bit_count", [a]) => a.bit_count(),
        ("shift_left", [a, bits]) => a.shift_left(bits),
        ("shift_right", [a, bits]) => a.shift_right(bits),
        ("shift_right_unsigned", [a, bits]) => a.shift_right_unsigned(bits),
        ("like", [a, _]) => a.like(&call.text_parameter(1)?, '\\').map(in_full),
        ("like", [a, _, _]) => a.like(&call.text_parameter(1)?, escape(call)?).map(in_full),
        ("starts_with", [a, b]) => a.starts_with(b),
        ("ends_with", [a, b]) => a.ends_with(b),
        ("contains", [a, b]) => a.contains(b),
        ("length", [a]) => a.length(),
        ("substring", [a, position, length]) => a.substring(position, length),
        ("concat", [_, ..]) => Typed::concat(of),
        ("date_add", [a, days]) => a.date_add(days, zone),
        ("date_sub", [a, days]) => a.date_sub(days, zone),
        ("date_diff", [a, start]) => a.days_since(start, zone),
        ("trunc", [a, _]) => a.trunc(time_unit(call)?, zone).map(in_full),
        ("date_trunc", [a, _]) => a.date_trunc(time_unit(call)?, rules).map(in_full),
        ("unix_seconds", [a]) => a.unix_seconds(rules),
        ("timestamp_seconds", [a]) => a.timestamp_seconds(mode),
        ("unix_date", [a]) if *a.ty() == Type::DATE => Ok(a.with_type(Type::INT)),
        ("unix_micros", [a]) if [Type::TIMESTAMP, Type::TIMESTAMP_NTZ].contains(a.ty()) => {
            Ok(a.with_type(Type::LONG))
        }
        ("interval_of_micros", [a]) if *a.ty() == Type::LONG => Ok(a.with_type(Type::INTERVAL)),
        ("micros_of_interval", [a]) if *a.ty() == Type::INTERVAL => Ok(a.with_type(Type::LONG)),
        ("might_contain", [_, a]) => match call.bytes_parameter(0)? {
            Some(filter) => a.might_be_in(&filter),
            None => Typed::null(&Type::BOOLEAN),
        },
        ("unscaled_value", [a]) => a.unscaled_value(),
        ("normalise", [a]) => a.normalise(),
        ("hash", [_, ..]) => Typed::murmur3(of, HASH_SEED),
        ("xxhash64", [_, ..]) => Typed::xxhash64(of, HASH_SEED.into()),
        ("field", [a, _]) => a.field(&call.text_parameter(1)?),
        ("struct", [_, ..]) => {
            let names: Vec<_> = call.arguments().iter().map(Expr::name).collect();
            Typed::make_struct(
                &names.iter().map(String::as_str).zip(of.to_vec()).collect::<Vec<_>>(),
            )
        }
        _ => Err(invalid!("no function {name:?} takes {} arguments", of.len())),
    }
}

fn of_a_family(name: &str, of: &[Typed], rules: &Rules) -> Option<Result<Typed>> {
    match of {
        [a] => (find(MATH, name).map(|function| a.math(function)))
            .or_else(|| Some(a.date_field(find(DATE_FIELDS, name)?, &rules.zone)))
            .or_else(|| Some(a.trim(find(TRIMS, name)?, None))),
        [a, b] => (find(ARITHMETIC, name).map(|op| a.arithmetic(op, b, rules)))
            .or_else(|| Some(a.compare(find(COMPARISONS, name)?, b, rules)))
            .or_else(|| Some(a.bitwise(find(BITWISE, name)?, b)))
            .or_else(|| Some(a.trim(find(TRIMS, name)?, Some(b)))),
        _ => None,
    }
}

fn escape(call: &Expr) -> Result<char> {
    let text = call.text_parameter(2)?;
    text.parse().map_err(|_| invalid!("the escape of {call} must be one character"))
}

fn time_unit(call: &Expr) -> Result<TimeUnit> {
    let unit = call.text_parameter(1)?;
    find(TIME_UNITS, &unit.to_ascii_lowercase()).ok_or_else(|| {
        let known: Vec<_> = TIME_UNITS.iter().map(|(name, _)| *name).collect();
        invalid!("the unit of {call} is unknown; use one of {}", known.join(", "))
    })
}
