//! Storing what an operator has computed as the type that its caller asked for.

use warpfold_core::aggregation::OnOverflow;
use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr, Failure, Term, Type};
use warpfold_core::{DType, Element};

use crate::cast::{number_as, ticks_as};
use crate::elementwise::OR_WRAP;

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
        self.of_digits(rows, value, 0)
    }

    /// `digits * 10^scale`. The type is a float only if the scale is 0.
    pub fn of_digits(self, rows: &Expr, digits: &Term, scale: i64) -> Expr {
        let from = digits.lane().dtype().and_then(DType::element);
        let (value, wraps) = number_as(digits, from, scale, self.dtype);
        self.checked(self.of_term(rows, value), &wraps)
    }

    /// A count of units of this many nanoseconds.
    pub fn of_ticks(self, rows: &Expr, count: &Term, tick: u64) -> Expr {
        self.of_term(rows, ticks_as(count, tick, self.dtype))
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

    pub fn element(self) -> Element {
        self.dtype.element().expect("the type has a fixed width")
    }
}
