//! cuDF's unary operators.

use warpfold_core::aggregation::OnOverflow;
use warpfold_core::dtype::Family::{Bool, Decimal, Duration, Float, Integer};
use warpfold_core::expr::{BitCount, Expr, Lane, Math, Rounding, Type, integer_range};
use warpfold_core::{Backend, Column, Result};

use super::numbers::{as_float, truth};
use super::op::UnaryOp;
use super::operand::{compute, mismatch};
use super::output::Output;

/// `on_overflow` is for decimals. The least integer is its own absolute value, as in Java.
pub fn unary_op(
    backend: &dyn Backend,
    op: UnaryOp,
    column: &Column,
    on_overflow: OnOverflow,
) -> Result<Column> {
    use UnaryOp::*;
    let (families, wanted): (&[_], _) = match op {
        BitCount | BitInvert => (&[Integer], "integers"),
        Abs => (&[Integer, Float, Bool, Decimal, Duration], "numbers or durations"),
        Ceil | Floor | Rint | Not => (&[Integer, Float, Bool, Decimal], "numbers"),
        _ => (&[Integer, Float, Bool], "floats, integers or BOOL8"),
    };
    if !families.contains(&column.dtype().family()) {
        return Err(mismatch(op.name(), &[column.into()], wanted));
    }
    let out = Output { call: op.name(), dtype: column.dtype(), on_overflow };
    compute(backend, op.name(), [column.into()], |[value]| Ok(apply(op, value, out)))
}

fn apply(op: UnaryOp, value: &Expr, out: Output) -> Expr {
    let (term, family, element) = (value.term(), out.dtype.family(), out.element());
    let function = match op {
        UnaryOp::Not => return value.map(Type::BOOLEAN, !truth(value)),
        UnaryOp::BitCount => return value.map(Type::INT, term.count_bits(BitCount::Ones, element)),
        UnaryOp::BitInvert => return out.of_term(value, (!term).wrapped_to(element)),
        UnaryOp::Abs => {
            return match family {
                Bool => value.clone(),
                Float => out.of_term(value, term.abs()),
                _ => {
                    let is_least = term.equals(&term.like(integer_range(element).0));
                    out.checked(out.of_term(value, term.abs().wrapped_to(element)), &is_least)
                }
            };
        }
        UnaryOp::Ceil | UnaryOp::Floor | UnaryOp::Rint if family != Float => {
            return whole(op, value, out);
        }
        UnaryOp::Sin => Math::Sin,
        UnaryOp::Cos => Math::Cos,
        UnaryOp::Tan => Math::Tan,
        UnaryOp::Arcsin => Math::Asin,
        UnaryOp::Arccos => Math::Acos,
        UnaryOp::Arctan => Math::Atan,
        UnaryOp::Sinh => Math::Sinh,
        UnaryOp::Cosh => Math::Cosh,
        UnaryOp::Tanh => Math::Tanh,
        UnaryOp::Arcsinh => Math::Asinh,
        UnaryOp::Arccosh => Math::Acosh,
        UnaryOp::Arctanh => Math::Atanh,
        UnaryOp::Exp => Math::Exp,
        UnaryOp::Log => Math::Log,
        UnaryOp::Sqrt => Math::Sqrt,
        UnaryOp::Cbrt => Math::Cbrt,
        UnaryOp::Ceil => Math::Ceil,
        UnaryOp::Floor => Math::Floor,
        UnaryOp::Rint => Math::Rint,
    };
    out.of_number(value, &as_float(value, Lane::F64).math(function))
}

/// An integer or a decimal as a whole number, at its own scale.
fn whole(op: UnaryOp, value: &Expr, out: Output) -> Expr {
    if out.dtype.scale() >= 0 {
        return value.clone();
    }
    let (term, places) = (value.term(), out.dtype.scale().unsigned_abs());
    let units = match op {
        UnaryOp::Rint => term.without_digits(places, Rounding::HalfEven),
        UnaryOp::Floor => term.without_digits(places, Rounding::Floor),
        _ => {
            let cut = term.without_digits(places, Rounding::TowardZero);
            &cut + cut.with_zeros(places).less(term).to(term.lane())
        }
    };
    out.of_digits(value, &units, 0)
}
