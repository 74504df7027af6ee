//! BITWISE_AGG: the and, the or or the exclusive or of integers.

use super::definition::Builder;
use crate::aggregation::Parameters;
use crate::dtype::Family::{Bool, Integer};
use crate::expr::Expr;
use crate::fold::Fold;

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    let Parameters::Bitwise(op) = *of.aggregation.parameters() else { return None };
    Some(of.value(Fold::Bits(op), of.input_of(&[Integer, Bool])?))
}
