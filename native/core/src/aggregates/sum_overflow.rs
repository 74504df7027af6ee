//! SUM_OVERFLOW: a struct of the sum, wrapped to the values' own type, and whether it wrapped.

use super::definition::{Builder, structure};
use crate::dtype::Family::{Decimal, Integer};
use crate::expr::{Expr, Type};

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    let input = of.input_of(&[Integer, Decimal])?;
    let element = input.element().filter(|element| !element.is_unsigned())?;
    let sum = of.exact_sum(of.exact_accumulator(element, true));
    Some(structure(vec![sum.wrapped(input), Expr::of_term(Type::BOOLEAN, sum.is_outside(input))]))
}
