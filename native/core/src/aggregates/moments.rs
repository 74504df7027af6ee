//! MOMENTS: those of some doubles, as the struct that MERGE_M2 takes.

use super::definition::{Builder, double, structure};
use crate::aggregation::Parameters;
use crate::dtype::DType;
use crate::expr::Expr;
use crate::fold::{Fold, StatePart};

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    if of.inputs != [DType::FLOAT64] {
        return None;
    }
    let (fold, count) = match of.aggregation.parameters() {
        Parameters::Order(2) => (Fold::Moments, 3),
        _ => (Fold::HigherMoments, StatePart::MOMENTS.len()),
    };
    let part = |&part: &StatePart| of.part(fold, part, part.moment_type());
    let mut parts: Vec<_> = StatePart::MOMENTS[..count].iter().map(part).collect();
    // The state's M3 and M4 are arbitrary for equal values.
    let is_constant = parts[2].term().is_zero();
    for higher in parts.iter_mut().skip(4) {
        *higher = double(&is_constant.select(&higher.term().like(0), higher.term()));
    }
    Some(structure(parts))
}
