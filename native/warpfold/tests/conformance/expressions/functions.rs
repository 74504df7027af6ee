//! Spark's functions and operators, by their names in SQL.

use std::fmt::Debug;

use warpfold::expr::{
    Arithmetic, Comparison, DateField, Expr, Math, Mode, Rules, Side, TimeUnit, Type,
};
use warpfold::{BitwiseOp, Result, RoundMode};

const MATH: [Math; 20] = {
    use Math::*;
    [
        Floor, Ceil, Rint, Sqrt, Cbrt, Exp, Log, Log10, Sin, Cos, Tan, Asin, Acos, Atan, Sinh,
        Cosh, Tanh, Asinh, Acosh, Atanh,
    ]
};
const UNITS: [TimeUnit; 10] = {
    use TimeUnit::*;
    [Microsecond, Millisecond, Second, Minute, Hour, Day, Week, Month, Quarter, Year]
};
const FIELDS: [DateField; 12] = {
    use DateField::*;
    [
        Year, Quarter, Month, Week, Day, DayOfYear, DayOfWeek, Weekday, Hour, Minute, Second,
        YearOfWeek,
    ]
};

#[derive(Clone)]
pub struct Argument<'a> {
    pub expr: Expr,
    /// How it is written, if it is a literal.
    pub word: &'a str,
}

impl From<Expr> for Argument<'_> {
    fn from(expr: Expr) -> Self {
        Self { expr, word: "" }
    }
}

/// Of a literal such as `'abc'`.
pub fn text(word: &str) -> &str {
    word.split('\'').nth(1).expect(word)
}

/// Of a literal such as `X'C3A9'`.
pub fn bytes(word: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&text(word)[at..at + 2], 16).expect(word);
    (0..text(word).len()).step_by(2).map(byte).collect()
}

/// A function's name without `try_`, and the rules that it follows.
pub fn rules_of<'a>(name: &'a str, rules: &Rules) -> (&'a str, Rules) {
    match name.strip_prefix("try_") {
        Some(name) => (name, Rules { mode: Mode::Try, ..rules.clone() }),
        None => (name, rules.clone()),
    }
}

fn named<T: Copy + Debug>(all: &[T], name: &str) -> Option<T> {
    all.iter().copied().find(|of| format!("{of:?}").eq_ignore_ascii_case(name))
}

pub fn apply(name: &str, arguments: &[Argument], rules: &Rules) -> Result<Expr> {
    let (name, ref rules) = rules_of(name, rules);
    let (mode, zone) = (rules.mode, &rules.zone);
    let all: Vec<_> = arguments.iter().map(|of| of.expr.clone()).collect();
    let word = |at: usize| arguments[at].word;
    let number = |at| word(at).parse().expect(name);
    let unit = |at| named(&UNITS, text(word(at))).expect(name);
    match (name, &all[..]) {
        ("+" | "add", [a, b]) => a.arithmetic(Arithmetic::Add, b, rules),
        ("-" | "subtract", [a, b]) => a.arithmetic(Arithmetic::Subtract, b, rules),
        ("*" | "multiply", [a, b]) => a.arithmetic(Arithmetic::Multiply, b, rules),
        ("/" | "divide", [a, b]) => a.arithmetic(Arithmetic::Divide, b, rules),
        ("div", [a, b]) => a.arithmetic(Arithmetic::Div, b, rules),
        ("%" | "mod", [a, b]) => a.arithmetic(Arithmetic::Remainder, b, rules),
        ("pmod", [a, b]) => a.arithmetic(Arithmetic::Pmod, b, rules),
        ("negative", [a]) => a.negate(mode),
        ("abs", [a]) => a.abs(mode),
        ("round", [a, _]) => a.round(number(1), RoundMode::HalfUp, mode),
        ("bround", [a, _]) => a.round(number(1), RoundMode::HalfEven, mode),
        ("floor", [a]) => a.floor(mode),
        ("ceil", [a]) => a.ceil(mode),
        ("floor", [a, _]) => a.floor_at(number(1), mode),
        ("ceil", [a, _]) => a.ceil_at(number(1), mode),
        ("ln", [a]) => a.math(Math::Log),
        ("log", [base, a]) => a.log(base),
        ("log2", [a]) => a.log(&Expr::double(2.0)),
        ("log1p", [a]) => a.log1p(),
        ("power", [a, b]) => a.power(b),
        ("&", [a, b]) => a.bitwise(BitwiseOp::And, b),
        ("|", [a, b]) => a.bitwise(BitwiseOp::Or, b),
        ("^", [a, b]) => a.bitwise(BitwiseOp::Xor, b),
        ("shiftleft", [a, b]) => a.shift_left(b),
        ("shiftright", [a, b]) => a.shift_right(b),
        ("shiftrightunsigned", [a, b]) => a.shift_right_unsigned(b),
        ("bit_count", [a]) => a.bit_count(),

        ("=", [a, b]) => a.compare(Comparison::Equal, b, rules),
        ("<>", [a, b]) => a.compare(Comparison::NotEqual, b, rules),
        ("<", [a, b]) => a.compare(Comparison::Less, b, rules),
        ("<=", [a, b]) => a.compare(Comparison::LessEqual, b, rules),
        (">", [a, b]) => a.compare(Comparison::Greater, b, rules),
        (">=", [a, b]) => a.compare(Comparison::GreaterEqual, b, rules),
        ("<=>", [a, b]) => a.is_same(b, rules),
        ("in", [a, list @ ..]) => a.is_in(list, rules),
        ("and", [a, b]) => a.and(b),
        ("or", [a, b]) => a.or(b),
        ("isnull", [a]) => a.is_null(),
        ("isnotnull", [a]) => a.is_not_null(),
        ("isnan", [a]) => a.is_nan(),
        ("if", [a, b, c]) => Expr::case(&[(a.clone(), b.clone())], Some(c), rules),
        ("coalesce", all) => Expr::coalesce(all, rules),
        ("least", all) => Expr::least(all, rules),
        ("greatest", all) => Expr::greatest(all, rules),

        ("double", [_]) => Ok(Expr::double(text(word(0)).parse().expect(name))),
        ("float", [_]) => Ok(Expr::float(text(word(0)).parse().expect(name))),
        ("unscaled_value", [a]) => a.unscaled_value(),
        ("make_decimal", [a, _, _]) => a.make_decimal(number(1), number(2), mode),
        ("check_overflow", [a, _, _]) => a.cast(&Type::decimal(number(1), number(2))?, rules),
        ("normalise", [a]) => a.normalise(),
        ("hash", all) => Expr::murmur3(all, 42),
        ("xxhash64", all) => Expr::xxhash64(all, 42),
        ("might_contain", [_, a]) => a.might_be_in(&bytes(word(0))),

        ("like", [a, _]) => a.like(text(word(1)), '\\'),
        ("like", [a, _, _]) => a.like(text(word(1)), text(word(2)).parse().expect(name)),
        ("startswith", [a, b]) => a.starts_with(b),
        ("endswith", [a, b]) => a.ends_with(b),
        ("contains", [a, b]) => a.contains(b),
        ("substring", [a, b]) => a.substring(b, &Expr::integer(i32::MAX.into(), &Type::INT)?),
        ("substring", [a, b, c]) => a.substring(b, c),
        ("length", [a]) => a.length(),
        ("concat", all) => Expr::concat(all),
        ("trim" | "btrim", [a, set @ ..]) => a.trim(Side::Both, set.first()),
        ("ltrim", [set @ .., a]) => a.trim(Side::Start, set.first()),
        ("rtrim", [set @ .., a]) => a.trim(Side::End, set.first()),

        ("weekofyear", [a]) => a.date_field(DateField::Week, zone),
        ("date_part", [_, a]) if word(0) == "'second'" => a.second_with_fraction(rules),
        ("date_part", [_, a]) => a.date_field(named(&FIELDS, text(word(0))).expect(name), zone),
        ("date_add", [a, b]) => a.date_add(b, zone),
        ("date_sub", [a, b]) => a.date_sub(b, zone),
        ("datediff", [a, b]) => a.days_since(b, zone),
        ("trunc", [a, _]) => a.trunc(unit(1), zone),
        ("date_trunc", [_, a]) => a.date_trunc(unit(0), rules),
        ("unix_timestamp", [a]) => a.unix_timestamp(rules),
        ("unix_seconds", [a]) => a.unix_seconds(rules),
        ("timestamp_seconds", [a]) => a.timestamp_seconds(mode),

        ("named_struct", _) => {
            let field = |pair: &[Argument]| (text(pair[0].word).to_string(), pair[1].expr.clone());
            let (names, values): (Vec<_>, Vec<_>) = arguments.chunks(2).map(field).unzip();
            Expr::make_struct(&names.iter().map(String::as_str).zip(values).collect::<Vec<_>>())
        }
        (_, [a]) => match named(&FIELDS, name) {
            Some(field) => a.date_field(field, zone),
            None => a.math(named(&MATH, name).expect(name)),
        },
        _ => panic!("no function {name} has {} arguments", all.len()),
    }
}
