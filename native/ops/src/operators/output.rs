//! Storing what an operator has computed as the type that its caller asked for.

use warpfold_core::aggregation::OnOverflow;
use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr, Failure, Lane, Rounding, Term, Type, integer_range};
use warpfold_core::{DType, Element};

use crate::elementwise::OR_WRAP;

/// The greatest power of ten that 256 bits hold.
const MOST_WIDE_DIGITS: u32 = 76;

/// A result's type. Values convert to it as in `castTo`.
#[derive(Clone, Copy)]
pub(super) struct Output {
    pub call: &'static str,
    pub dtype: DType,
    pub on_overflow: OnOverflow,
}

impl Output {
    /// With the nulls and errors of `rows`. The value is of the type's lane.
    pub fn of_term(self, rows: &Expr, value: Term) -> Expr {
        rows.map(Type::of_dtype(self.dtype), value)
    }

    /// A boolean, an integer or a float.
    pub fn of_number(self, rows: &Expr, value: &Term) -> Expr {
        let (element, lane) = self.storage();
        let value = match (value.lane(), self.dtype.family()) {
            (Lane::Bool, Family::Bool) => value.clone(),
            (Lane::Bool, _) => return self.of_number(rows, &value.to(Lane::I32)),
            (_, Family::Bool) => !value.is_zero(),
            (_, Family::Float) => value.to(lane),
            (Lane::F32 | Lane::F64, Family::Decimal) => {
                let digits = value.decimal_digits(self.dtype.scale().saturating_neg(), false);
                let overflows = !value.is_finite() | digits.is_outside(integer_range(element));
                return self.checked(self.of_term(rows, digits.to(lane)), &overflows);
            }
            (Lane::F32 | Lane::F64, _) => saturated(&value.to(lane), element),
            _ => return self.of_digits(rows, value, 0),
        };
        self.of_term(rows, value)
    }

    /// `digits * 10^scale`, as anything but a float.
    pub fn of_digits(self, rows: &Expr, digits: &Term, scale: i64) -> Expr {
        if self.dtype == DType::BOOL8 {
            return self.of_term(rows, !digits.is_zero());
        }
        let (element, lane) = self.storage();
        let gap = scale - i64::from(self.dtype.scale());
        let [dropped, zeros] = [-gap, gap].map(|count| count.clamp(0, 128) as u32);
        let kept = match digits.lane() {
            Lane::I256 if dropped > MOST_WIDE_DIGITS => digits.like(0),
            Lane::I256 if dropped > 0 => digits / Term::power_of_ten(Lane::I256, dropped),
            _ => digits.without_digits(dropped, Rounding::TowardZero),
        };
        let result = self.of_term(rows, kept.to(lane).with_zeros(zeros).wrapped_to(element));
        if zeros == 0 && kept.lane() <= lane {
            return result;
        }
        let (least, most) = integer_range(element);
        let room = 10_i128.checked_pow(zeros).map_or((0, 0), |unit| (least / unit, most / unit));
        self.checked(result, &kept.is_outside(room))
    }

    /// A count of units of this many nanoseconds. An integer is the count itself.
    pub fn of_ticks(self, rows: &Expr, count: &Term, tick: u64) -> Expr {
        let count = match self.dtype.tick_nanos() {
            Some(own) if own > tick => count.over((own / tick).into(), Rounding::Floor),
            Some(own) if own < tick => {
                count.to(Lane::I64) * Term::literal(Lane::I64, (tick / own).into())
            }
            _ => count.clone(),
        };
        self.of_term(rows, count.wrapped_to(self.storage().0))
    }

    /// Only a decimal refuses to wrap.
    pub fn checked(self, result: Expr, overflows: &Term) -> Expr {
        if self.dtype.family() != Family::Decimal || self.on_overflow == OnOverflow::Wrap {
            return result;
        }
        let problem = format!("does not fit {}; use a wider type, {OR_WRAP}", self.dtype);
        self.failing(result, overflows, problem)
    }

    pub fn failing(self, result: Expr, condition: &Term, problem: String) -> Expr {
        result.fail_where(condition, Failure { class: "", subject: self.call.into(), problem })
    }

    pub fn storage(self) -> (Element, Lane) {
        let element = self.dtype.element().expect("the type has a fixed width");
        (element, Lane::of_element(element))
    }
}

/// The nearest value of an element, to an integer whose lane holds all of those.
pub(super) fn saturated(value: &Term, element: Element) -> Term {
    let (least, most) = integer_range(element);
    value.max(&value.like(least)).min(&value.like(most)).to(Lane::of_element(element))
}
