//! WIDE_SUM: the sum of integers of up to 64 bits, in 128 bits, which it always fits.

use super::definition::Builder;
use crate::dtype::Family::{Decimal, Integer};
use crate::dtype::{DType, Element};
use crate::expr::Expr;
use crate::fold::Fold;

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    let input = of.input_of(&[Integer, Decimal])?;
    let element = input.element().filter(|&element| element != Element::I128)?;
    let total = of.exact_accumulator(element, false);
    Some(of.value(Fold::Sum(total), DType::decimal128(input.scale())))
}
