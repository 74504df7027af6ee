//! A naive interpreter of Spark's expressions: a row at a time, with exact integers.

use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};

const OUT_OF_RANGE: &str = "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ty {
    Boolean,
    /// Its bits.
    Integer(u32),
    Decimal(u32, u32),
    Double,
    Text,
}

#[derive(Clone, Debug)]
pub enum Scalar {
    /// A boolean, an integer, or a decimal's digits.
    Exact(BigInt),
    Double(f64),
    Text(String),
}

pub enum Node {
    Column(usize),
    Literal(Option<Scalar>),
    Call(&'static str, Vec<Tree>),
}

pub struct Tree {
    pub ty: Ty,
    pub node: Node,
}

/// A value, null, or the class of an error.
type Outcome = Result<Option<Scalar>, &'static str>;

#[derive(Clone, Copy, PartialEq)]
enum OnError {
    Raise,
    Wrap,
    Null,
}

impl Ty {
    fn digits(self) -> (u32, u32) {
        match self {
            Self::Decimal(precision, scale) => (precision, scale),
            _ => (38, 0),
        }
    }

    /// Of an operator on two values of one type, or on two decimals.
    pub fn of_arithmetic(name: &str, a: Self, b: Self) -> Self {
        let (Self::Decimal(p, s), Self::Decimal(q, t), false) = (a, b, name == "div") else {
            return if name == "div" { Self::Integer(64) } else { a };
        };
        let (whole, scale) = match name.trim_start_matches("try_") {
            "+" | "-" | "add" | "subtract" => ((p - s).max(q - t) + 1, s.max(t)),
            "*" | "multiply" => (p - s + q - t + 1, s + t),
            "/" | "divide" => (p - s + t, (s + q + 1).max(6)),
            _ => ((p - s).min(q - t), s.max(t)),
        };
        match whole + scale {
            ..=38 => Self::Decimal(whole + scale, scale),
            _ => Self::Decimal(38, 38_u32.saturating_sub(whole).max(scale.min(6))),
        }
    }

    /// The result that is `dividend / divisor` whole units.
    fn fit(
        self,
        dividend: BigInt,
        divisor: BigInt,
        on_error: OnError,
        class: &'static str,
    ) -> Outcome {
        let (value, fits) = match self {
            Self::Integer(bits) => {
                let whole = dividend / divisor;
                (wrapped(&whole, bits), wrapped(&whole, bits) == whole || on_error == OnError::Wrap)
            }
            _ => {
                let (precision, scale) = self.digits();
                let twice = dividend * ten_to(scale) * 2_i32 / divisor;
                let rounded =
                    BigInt::from_biguint(twice.sign(), (twice.magnitude() + 1_u32) / 2_u32);
                (rounded.clone(), rounded.magnitude() < ten_to(precision).magnitude())
            }
        };
        let class = if matches!(self, Self::Integer(_)) { class } else { OUT_OF_RANGE };
        if fits { Ok(Some(Scalar::Exact(value))) } else { on_error.refuse(class) }
    }
}

impl OnError {
    fn refuse(self, class: &'static str) -> Outcome {
        if self == Self::Raise { Err(class) } else { Ok(None) }
    }
}

impl Scalar {
    fn is_zero(&self) -> bool {
        match self {
            Self::Exact(value) => value.sign() == Sign::NoSign,
            Self::Double(value) => *value == 0.0,
            Self::Text(_) => false,
        }
    }

    fn order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Exact(a), Self::Exact(b)) => a.cmp(b),
            (Self::Double(a), Self::Double(b)) => {
                a.partial_cmp(b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
            }
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            _ => panic!("{self:?} and {other:?} have no order"),
        }
    }
}

pub fn wrapped(value: &BigInt, bits: u32) -> BigInt {
    let half = BigInt::from(1) << (bits - 1);
    ((value + &half) & (&half * 2 - 1)) - half
}

pub fn ten_to(power: u32) -> BigInt {
    BigInt::from(10).pow(power)
}

fn boolean(value: bool) -> Option<Scalar> {
    Some(Scalar::Exact(u8::from(value).into()))
}

impl Tree {
    /// An argument is computed only when it is needed, in Spark's order.
    pub fn evaluate(&self, row: &[Option<Scalar>], is_ansi: bool) -> Outcome {
        let (name, arguments) = match &self.node {
            Node::Column(index) => return Ok(row[*index].clone()),
            Node::Literal(value) => return Ok(value.clone()),
            Node::Call(name, arguments) => (*name, arguments),
        };
        let argument = |at: usize| arguments[at].evaluate(row, is_ansi);
        let truth = |at| Ok(argument(at)?.map(|value| !value.is_zero()));
        let (name, on_error) = match name.strip_prefix("try_") {
            Some(name) => (name, OnError::Null),
            None => (name, if is_ansi { OnError::Raise } else { OnError::Wrap }),
        };
        Ok(match name {
            "and" | "or" => {
                let (decisive, first) = (Some(name == "or"), truth(0)?);
                let second = if first == decisive { decisive } else { truth(1)? };
                if second == decisive { second } else { first.and(second) }.and_then(boolean)
            }
            "if" => argument(if truth(0)? == Some(true) { 1 } else { 2 })?,
            "coalesce" => {
                (0..arguments.len()).find_map(|at| argument(at).transpose()).transpose()?
            }
            "isnull" => boolean(argument(0)?.is_none()),
            "<=>" => boolean(match (argument(0)?, argument(1)?) {
                (Some(a), Some(b)) => a.order(&b).is_eq(),
                (a, b) => a.is_none() && b.is_none(),
            }),
            "least" | "greatest" => {
                let all: Vec<_> = (0..arguments.len()).map(argument).collect::<Result<_, _>>()?;
                let order =
                    |a: &Scalar, b: &Scalar| if name == "least" { a.order(b) } else { b.order(a) };
                all.into_iter().flatten().min_by(order)
            }
            "in" => {
                let (Some(value), mut found) = (argument(0)?, boolean(false)) else {
                    return Ok(None);
                };
                for at in 1..arguments.len() {
                    match argument(at)? {
                        Some(item) if item.order(&value).is_eq() => return Ok(boolean(true)),
                        Some(_) => {}
                        None => found = None,
                    }
                }
                found
            }
            "/" | "divide" | "div" | "%" | "mod" | "pmod" => {
                let may_divide = |by: &Scalar| on_error == OnError::Raise || !by.is_zero();
                let Some(divisor) = argument(1)?.filter(may_divide) else { return Ok(None) };
                let Some(dividend) = argument(0)? else { return Ok(None) };
                return match divisor.is_zero() {
                    true if ["/", "div"].contains(&name) => Err("DIVIDE_BY_ZERO"),
                    true => Err("REMAINDER_BY_ZERO"),
                    false => self.apply(name, arguments, &[dividend, divisor], on_error),
                };
            }
            _ => {
                let mut values = Vec::new();
                for at in 0..arguments.len() {
                    let Some(value) = argument(at)? else { return Ok(None) };
                    values.push(value);
                }
                self.apply(name, arguments, &values, on_error)?
            }
        })
    }

    /// Of values that are not null.
    fn apply(
        &self,
        name: &str,
        arguments: &[Self],
        values: &[Scalar],
        on_error: OnError,
    ) -> Outcome {
        use Scalar::{Double, Exact, Text};
        let unit = |at: usize| ten_to(arguments[at].ty.digits().1);
        Ok(match (name, values) {
            ("=", [a, b]) => boolean(a.order(b).is_eq()),
            ("<>", [a, b]) => boolean(a.order(b).is_ne()),
            ("<", [a, b]) => boolean(a.order(b).is_lt()),
            (">=", [a, b]) => boolean(a.order(b).is_ge()),
            ("not", [a]) => boolean(a.is_zero()),
            ("cast", [a]) if self.ty == Ty::Boolean => boolean(!a.is_zero()),
            ("cast", [Exact(a)]) if self.ty == Ty::Double => {
                Some(Double(format!("{a}e-{}", arguments[0].ty.digits().1).parse().unwrap()))
            }
            ("cast", [Exact(a)]) => self.ty.fit(a.clone(), unit(0), on_error, "CAST_OVERFLOW")?,
            ("negative" | "abs", [Exact(a)]) => {
                let value = if name == "abs" { a.magnitude().clone().into() } else { -a };
                self.ty.fit(value, unit(0), on_error, "ARITHMETIC_OVERFLOW")?
            }
            ("negative", [Double(a)]) => Some(Double(-a)),
            ("abs", [Double(a)]) => Some(Double(a.abs())),
            (_, [Exact(a), Exact(b)]) => {
                let (a, b, unit) = (a * unit(1), b * unit(0), unit(0) * unit(1));
                let (dividend, divisor) = match name {
                    "+" | "add" => (a + b, unit),
                    "-" | "subtract" => (a - b, unit),
                    "*" | "multiply" => (a * b, &unit * &unit),
                    "/" | "divide" | "div" => (a, b),
                    "pmod" if (&a % &b).sign() == Sign::Minus => {
                        // As in Java, the sum wraps for an int or a long.
                        let sum = a % &b + &b;
                        let sum = if let Ty::Integer(bits @ 32..) = self.ty {
                            wrapped(&sum, bits)
                        } else {
                            sum
                        };
                        (sum % b, unit)
                    }
                    _ => (a % b, unit),
                };
                let is_narrow = matches!(self.ty, Ty::Integer(..32));
                let class =
                    if is_narrow { "BINARY_ARITHMETIC_OVERFLOW" } else { "ARITHMETIC_OVERFLOW" };
                self.ty.fit(dividend, divisor, on_error, class)?
            }
            (_, [Double(a), Double(b)]) => Some(Double(match name {
                "+" | "add" => a + b,
                "-" | "subtract" => a - b,
                "*" | "multiply" => a * b,
                "/" | "divide" => a / b,
                "pmod" if a % b < 0.0 => (a % b + b) % b,
                _ => a % b,
            })),
            ("length", [Text(a)]) => Some(Exact(a.chars().count().into())),
            ("trim", [Text(a)]) => Some(Text(a.trim_matches(' ').into())),
            ("btrim", [Text(a), Text(set)]) => {
                Some(Text(a.trim_matches(|of| set.contains(of)).into()))
            }
            ("concat", [Text(a), Text(b)]) => Some(Text(format!("{a}{b}"))),
            ("startswith", [Text(a), Text(b)]) => boolean(a.starts_with(b)),
            ("endswith", [Text(a), Text(b)]) => boolean(a.ends_with(b)),
            ("contains", [Text(a), Text(b)]) => boolean(a.contains(b)),
            ("like", [Text(a), Text(pattern)]) => boolean(is_like(a, pattern)),
            ("substring", [Text(a), Exact(position), Exact(length)]) => {
                let [position, length] = [position, length].map(|of| i64::try_from(of).unwrap());
                let start = if position < 0 {
                    a.chars().count() as i64 + position
                } else {
                    (position - 1).max(0)
                };
                let kept =
                    (0..).zip(a.chars()).filter(|(at, _)| (start..start + length).contains(at));
                Some(Text(kept.map(|(_, character)| character).collect()))
            }
            _ => panic!("what is {name} of {values:?}?"),
        })
    }
}

/// The pattern has no escapes.
pub fn is_like(text: &str, pattern: &str) -> bool {
    let (mut text_rest, mut pattern_rest) = (text.chars(), pattern.chars());
    match (pattern_rest.next(), text_rest.next()) {
        (Some('%'), first) => {
            is_like(text, pattern_rest.as_str())
                || first.is_some() && is_like(text_rest.as_str(), pattern)
        }
        (Some(wanted), Some(first)) => {
            (wanted == '_' || wanted == first) && is_like(text_rest.as_str(), pattern_rest.as_str())
        }
        (wanted, first) => wanted == first,
    }
}
