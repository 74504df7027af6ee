//! PRODUCT and SUM_OF_SQUARES. Of integers they wrap in 64 bits, and the same total taken in doubles
//! tells whether they did.

use super::definition::Builder;
use super::totals::{Exact, power_of_two};
use crate::dtype::DType;
use crate::dtype::Family::{Bool, Float, Integer};
use crate::expr::{Expr, Lane, Math, Op, Term};
use crate::fold::Fold;
use crate::kind::Kind;

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    let input = of.input_of(&[Integer, Bool, Float])?;
    let result = of.total_type(input);
    let [wrapping, of_floats] = match of.aggregation.kind() {
        Kind::Product => [Fold::Product, Fold::FloatProduct],
        _ => [Fold::SumOfSquares, Fold::FloatSquares],
    };
    if input.family() == Float {
        return Some(of.value(of_floats, result));
    } else if !of.is_checked() {
        return Some(of.value(wrapping, result));
    }
    let wrapped = of.value(wrapping, DType::INT64);
    let value = unwrapped(wrapped.term(), of.value(of_floats, DType::FLOAT64).term());
    Some(Exact(value).checked(result))
}

/// Adds the multiple of 2^64 that brings it nearest the estimate. Twice that is past every result
/// type. A NaN is an infinity times zero, and adds nothing.
fn unwrapped(wrapped: &Term, estimate: &Term) -> Term {
    let wraps = (estimate - wrapped.to(Lane::F64)) * power_of_two(-64);
    let wraps = Term::new(Op::Math(Math::Rint), Lane::F64, &[&wraps]).to(Lane::I32);
    let wraps = wraps.max(&wraps.like(-2)).min(&wraps.like(2));
    wrapped.to(Lane::I128) + (wraps.to(Lane::I128) << wraps.like(64))
}
