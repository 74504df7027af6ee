//! ANY and ALL: whether some value is not zero, or none is zero.

use super::definition::Builder;
use crate::dtype::DType;
use crate::expr::Expr;
use crate::fold::Fold;
use crate::kind::Kind;

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    of.numeric_input()?;
    let fold = if of.aggregation.kind() == Kind::Any { Fold::Any } else { Fold::All };
    Some(of.value(fold, DType::BOOL8))
}
