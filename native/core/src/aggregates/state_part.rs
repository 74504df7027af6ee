//! One part of a state as it is, for operations that finish it themselves.

use super::definition::Builder;
use super::totals::exact_total;
use crate::aggregation::Parameters;
use crate::expr::Expr;
use crate::fold::Fold;

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    let Parameters::StatePart(fold, part, dtype) = *of.aggregation.parameters() else {
        return None;
    };
    let fold = match fold {
        // A stream's sums are wider than those of one batch need be.
        Fold::Sum(total) => Fold::Sum(total.min(exact_total(of.inputs[0].element()?))),
        _ => fold,
    };
    Some(of.part(fold, part, dtype))
}
