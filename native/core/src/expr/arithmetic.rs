//! Spark's arithmetic operators.

use std::sync::Arc;

use super::decimal::{Digits, result_type};
use super::digits::integer_range;
use super::node::Expr;
use super::op::Lane;
use super::rules::{Mode, Rules};
use super::term::Term;
use super::types::Type;
use crate::dtype::{Element, Family};
use crate::error::Result;

const OVERFLOW: &str = "ARITHMETIC_OVERFLOW";
const INTERVAL_OVERFLOW: &str = "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    /// Gives a decimal of decimals, and a double of any other numbers.
    Divide,
    /// Cuts the quotient of integers or decimals to a long.
    Div,
    /// Has the dividend's sign.
    Remainder,
    /// A remainder with the divisor added, if it was negative.
    Pmod,
}

impl Arithmetic {
    fn name(self) -> &'static str {
        ["+", "-", "*", "/", "div", "%", "pmod"][self as usize]
    }

    /// Of one lane. Integers wrap.
    pub(super) fn apply(self, a: &Term, b: &Term) -> Term {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide | Self::Div => a / b,
            Self::Remainder => a % b,
            Self::Pmod => {
                let rest = a % b;
                rest.is_negative().branch(&((&rest + b) % b), &rest)
            }
        }
    }

    fn divides(self) -> bool {
        !matches!(self, Self::Add | Self::Subtract | Self::Multiply)
    }
}

impl Expr {
    /// Of numbers. Dates, timestamps and intervals may be added and subtracted too, and an
    /// interval multiplied or divided by a number.
    pub fn arithmetic(&self, op: Arithmetic, other: &Self, rules: &Rules) -> Result<Self> {
        Self::call(op.name(), &[self, other], |of, name| {
            let has = |family| of.iter().any(|value| value.ty().family() == family);
            if has(Family::Timestamp) || has(Family::Duration) {
                let result = Self::time_arithmetic(op, of, rules, name)?;
                // Of times, Spark's `try_` functions catch their operands' errors too.
                let (none, has_failed) = (result.error().like(0), !result.error().is_zero());
                return Ok(match rules.mode {
                    Mode::Try => result.null_where(&has_failed).with_error(none),
                    _ => result,
                });
            }
            if !of.iter().all(|value| value.ty().is_number())
                || op == Arithmetic::Div && has(Family::Float)
            {
                let wanted = if op == Arithmetic::Div { "integers or decimals" } else { "numbers" };
                return Err(Self::mismatch(name, of, wanted));
            }
            if has(Family::Decimal) && !has(Family::Float) {
                return of_decimals(op, &of[0], &of[1], rules, name);
            }
            let common = match op {
                Arithmetic::Divide => {
                    of.iter().map(|value| value.cast(&Type::DOUBLE, rules)).collect()
                }
                Arithmetic::Div => of.iter().map(|value| value.cast(&Type::LONG, rules)).collect(),
                _ => Self::unified(of, rules, name),
            }?;
            Ok(of_one_type(op, &common[0], &common[1], rules.mode, name))
        })
    }

    pub fn negate(&self, mode: Mode) -> Result<Self> {
        self.with_other_sign("negative", |value| -value, mode, INTERVAL_OVERFLOW)
    }

    pub fn abs(&self, mode: Mode) -> Result<Self> {
        self.with_other_sign("abs", Term::abs, mode, OVERFLOW)
    }

    /// `of_interval` is the class of the least interval's error.
    fn with_other_sign(
        &self,
        name: &str,
        change: fn(&Term) -> Term,
        mode: Mode,
        of_interval: &'static str,
    ) -> Result<Self> {
        Self::call(name, &[self], |of, name| {
            let (ty, is_interval) = (self.ty(), *self.ty() == Type::INTERVAL);
            let (Some(element), true) = (ty.dtype().element(), ty.is_number() || is_interval)
            else {
                return Err(Self::mismatch(name, of, "a number or an interval"));
            };
            let is_decimal = ty.family() == Family::Decimal;
            // Only a decimal that admits all of its element's values has the least of them.
            if ty.family() == Family::Float || is_decimal && *ty != Type::of_dtype(ty.dtype()) {
                return Ok(self.map(ty.clone(), change(self.term())));
            }
            let is_least = self.term().equals(&self.term().like(integer_range(element).0));
            let result = self.map(ty.clone(), change(self.term()).wrapped_to(element));
            Ok(match is_interval {
                true => result.refuse_where(&is_least, mode.without_legacy(), of_interval, name),
                false if is_decimal => result.refuse_out_of_range(&is_least, mode, name),
                false => result.wraps_where(&is_least, mode, OVERFLOW, name),
            })
        })
    }
}

/// The result of an operator that is null where an operand is, or where it divides by zero.
fn operate(
    op: Arithmetic,
    [a, b]: [&Expr; 2],
    ty: Type,
    value: Term,
    mode: Mode,
    name: &Arc<str>,
) -> Expr {
    if !op.divides() {
        return Expr::strict(ty, value, &[a, b]);
    }
    let by_zero = b.term().is_zero();
    let class = match op {
        Arithmetic::Divide | Arithmetic::Div => "DIVIDE_BY_ZERO",
        _ => "REMAINDER_BY_ZERO",
    };
    // Spark computes the divisor first, and stops there if that makes the result null.
    let divisor = if mode == Mode::Ansi { b.clone() } else { b.clone().null_where(&by_zero) };
    Expr::strict(ty, value, &[&divisor, a]).refuse_where(&by_zero, mode, class, name)
}

fn of_one_type(op: Arithmetic, a: &Expr, b: &Expr, mode: Mode, name: &Arc<str>) -> Expr {
    let (ty, x, y) = (a.ty().clone(), a.term(), b.term());
    let element = ty.dtype().element().expect("a number");
    let value = op.apply(x, y);
    if element.is_float() {
        return operate(op, [a, b], ty, value, mode, name);
    }
    let is_narrow = element.width() < 4;
    let overflows = match op {
        Arithmetic::Remainder | Arithmetic::Pmod => Term::boolean(false),
        _ if is_narrow => value.is_outside(integer_range(element)),
        Arithmetic::Add => ((x ^ &value) & (y ^ &value)).is_negative(),
        Arithmetic::Subtract => ((x ^ y) & (x ^ &value)).is_negative(),
        Arithmetic::Multiply => {
            let wide = if element == Element::I32 { Lane::I64 } else { Lane::I128 };
            !(x.to(wide) * y.to(wide)).equals(&value.to(wide))
        }
        _ => x.equals(&x.like(i64::MIN.into())) & y.equals(&y.like(-1)),
    };
    let class = if is_narrow { "BINARY_ARITHMETIC_OVERFLOW" } else { OVERFLOW };
    operate(op, [a, b], ty, value.wrapped_to(element), mode, name)
        .wraps_where(&overflows, mode, class, name)
}

fn of_decimals(op: Arithmetic, a: &Expr, b: &Expr, rules: &Rules, name: &Arc<str>) -> Result<Expr> {
    let [x, y] = [a, b].map(|value| Digits::of(value).expect("a decimal or an integer"));
    let (exact, ty) = match op {
        Arithmetic::Add | Arithmetic::Subtract => {
            let sum = x.sum(&y, op == Arithmetic::Subtract);
            let ty = result_type(sum.precision, sum.scale, rules)?;
            (sum, ty)
        }
        Arithmetic::Multiply => {
            let product = x.product(&y);
            let ty = result_type(product.precision + 1, product.scale, rules)?;
            (product, ty)
        }
        Arithmetic::Divide => {
            let ty = x.quotient_type(&y, rules)?;
            (x.quotient(&y, -ty.dtype().scale()), ty)
        }
        Arithmetic::Div => {
            let (dividend, divisor, ..) = x.aligned(&y);
            let quotient = dividend / divisor;
            let most = 10_i128.pow(38) - 1;
            let overflows = quotient.is_outside((-most, most));
            let result = operate(op, [a, b], Type::LONG, quotient.to(Lane::I64), rules.mode, name);
            return Ok(result.refuse_out_of_range(&overflows, rules.mode, name));
        }
        Arithmetic::Remainder | Arithmetic::Pmod => {
            let (dividend, divisor, scale, precision) = x.aligned(&y);
            let whole = x.whole_digits().min(y.whole_digits());
            // A remainder that has had the divisor added may be longer than the dividend.
            let precision = if op == Arithmetic::Pmod { precision } else { whole + scale };
            let rest = Digits { term: op.apply(&dividend, &divisor), precision, scale };
            (rest, result_type((whole + scale).max(1), scale, rules)?)
        }
    };
    let (value, overflows) = exact.fitted(&ty);
    let result = operate(op, [a, b], ty, value, rules.mode, name);
    Ok(result.refuse_out_of_range(&overflows, rules.mode, name))
}
