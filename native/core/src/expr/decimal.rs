//! Spark's decimals: the types of results, and exact arithmetic that is rounded once.

use std::sync::Arc;

use super::digits::lane_for;
use super::node::Expr;
use super::op::{Lane, Rounding};
use super::rules::{Mode, Rules};
use super::term::Term;
use super::types::{MAX_PRECISION, Type};
use crate::dtype::Family;
use crate::error::Result;

const OUT_OF_RANGE: &str = "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION";
/// The digits of the fraction that a result keeps, however many its whole part wants.
const LEAST_SCALE: i32 = 6;

/// An unscaled value, with a bound on its digits.
pub(super) struct Digits {
    pub term: Term,
    pub precision: i32,
    pub scale: i32,
}

impl Digits {
    /// Of a decimal or a signed integer. As in Spark, an integer literal has only its own digits,
    /// unless it is a byte.
    pub fn of(value: &Expr) -> Option<Self> {
        let (mut precision, scale) = value.ty().digits()?;
        let is_integer = value.ty().family() == Family::Integer && *value.ty() != Type::BYTE;
        if let Some(literal) = value.as_integer().filter(|_| is_integer) {
            precision = literal.unsigned_abs().checked_ilog10().unwrap_or(0) as i32 + 1;
        }
        Some(Self { term: value.term().clone(), precision, scale })
    }

    pub fn whole_digits(&self) -> i32 {
        self.precision - self.scale
    }

    /// At a scale that is no lower, in a lane with room for this many digits.
    fn widened(&self, scale: i32, digits: i32) -> Term {
        self.term.to(lane_for(digits)).with_zeros((scale - self.scale) as u32)
    }

    /// Both at the greater scale, with room for a carry; that scale; and their digits.
    pub fn aligned(&self, other: &Self) -> (Term, Term, i32, i32) {
        let scale = self.scale.max(other.scale);
        let digits = self.whole_digits().max(other.whole_digits()) + scale + 1;
        (self.widened(scale, digits), other.widened(scale, digits), scale, digits)
    }

    /// Rounded half up to a decimal type, and whether it does not fit.
    pub fn fitted(&self, ty: &Type) -> (Term, Term) {
        let (precision, scale) = ty.digits().expect("a decimal");
        let dropped = (self.scale - scale).max(0);
        let rounded = self.term.without_digits(dropped as u32, Rounding::HalfUp);
        // Rounding may carry into one digit more.
        let room = precision - (scale - self.scale).max(0);
        let overflows = match self.precision - dropped + dropped.min(1) > room {
            true => {
                let most = 10_i128.pow(room.max(0) as u32) - 1;
                rounded.is_outside((-most, most))
            }
            false => Term::boolean(false),
        };
        let stored = rounded.to(ty.lane().expect("a decimal"));
        (stored.with_zeros((scale - self.scale).max(0) as u32), overflows)
    }

    /// A result of these arguments that is null or an error if it does not fit.
    pub fn result(&self, ty: Type, of: &[&Expr], mode: Mode, subject: &Arc<str>) -> Expr {
        let (value, overflows) = self.fitted(&ty);
        Expr::strict(ty, value, of).refuse_out_of_range(&overflows, mode, subject)
    }

    pub fn sum(&self, other: &Self, subtracts: bool) -> Self {
        let (a, b, scale, precision) = self.aligned(other);
        Self { term: if subtracts { a - b } else { a + b }, precision, scale }
    }

    pub fn product(&self, other: &Self) -> Self {
        let precision = self.precision + other.precision;
        let term = self.term.to(lane_for(precision)) * other.term.to(lane_for(precision));
        Self { term, precision, scale: self.scale + other.scale }
    }

    /// Rounded half up at this scale. One with over 38 digits may stand for any other such.
    pub fn quotient(&self, divisor: &Self, scale: i32) -> Self {
        const MOST_DIGITS: i32 = 2 * MAX_PRECISION;
        let zeros = scale + divisor.scale - self.scale;
        let precision = self.precision + zeros.max(0);
        let lane = lane_for(precision.max(divisor.precision - zeros.min(0)) + 1);
        let mut dividend = self.term.to(lane);
        if precision > MOST_DIGITS {
            // No divisor brings 10^76 back into range.
            let most = Term::power_of_ten(lane, (MOST_DIGITS - zeros) as u32);
            dividend = dividend.min(&most).max(&-&most);
        }
        let divisor = divisor.term.to(lane).with_zeros((-zeros).max(0) as u32);
        let term = dividend.with_zeros(zeros.max(0) as u32).nearest_over(&divisor);
        Self { term, precision, scale }
    }

    pub fn quotient_type(&self, divisor: &Self, rules: &Rules) -> Result<Type> {
        let whole = self.whole_digits() + divisor.scale;
        let scale = LEAST_SCALE.max(self.scale + divisor.precision + 1);
        if !rules.keeps_scale {
            return result_type(whole + scale, scale, rules);
        }
        let (whole, scale) = (whole.min(MAX_PRECISION), scale.min(MAX_PRECISION));
        match whole + scale - MAX_PRECISION {
            excess @ 1.. => Type::decimal(MAX_PRECISION, scale - excess / 2 - 1),
            _ => Type::decimal(whole + scale, scale),
        }
    }
}

/// The type of a result that would have these digits.
pub(super) fn result_type(precision: i32, scale: i32, rules: &Rules) -> Result<Type> {
    let kept = match precision - MAX_PRECISION {
        excess @ 1.. if !rules.keeps_scale => (scale - excess).max(scale.min(LEAST_SCALE)),
        _ => scale,
    };
    Type::decimal(precision.min(MAX_PRECISION), kept.min(MAX_PRECISION))
}

impl Expr {
    pub(super) fn refuse_out_of_range(
        self,
        overflows: &Term,
        mode: Mode,
        subject: &Arc<str>,
    ) -> Self {
        self.refuse_where(overflows, mode, OUT_OF_RANGE, subject)
    }

    /// The digits of a decimal of up to 18, as a long.
    pub fn unscaled_value(&self) -> Result<Self> {
        Self::call("unscaled_value", &[self], |of, name| {
            match (self.ty().family(), self.ty().lane()) {
                (Family::Decimal, Some(Lane::I32 | Lane::I64)) => {
                    Ok(self.map(Type::LONG, self.term().to(Lane::I64)))
                }
                _ => Err(Self::mismatch(name, of, "a decimal of up to 18 digits")),
            }
        })
    }

    /// The decimal whose digits a long is.
    pub fn make_decimal(&self, precision: i32, scale: i32, mode: Mode) -> Result<Self> {
        Self::call("make_decimal", &[self], |of, name| {
            if *self.ty() != Type::LONG {
                return Err(Self::mismatch(name, of, "INT64"));
            }
            let digits = Digits { term: self.term().clone(), precision: 19, scale };
            Ok(digits.result(Type::decimal(precision, scale)?, &[self], mode, name))
        })
    }
}
