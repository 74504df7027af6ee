//! SKEWNESS and KURTOSIS, as in Spark: those of a population, with 0 for a normal distribution, and
//! null unless the values differ. Neither depends on the unit, so a decimal's scale plays no part.

use super::definition::{Builder, double};
use crate::dtype::DType;
use crate::expr::{Expr, Lane};
use crate::fold::{Fold, StatePart};
use crate::kind::Kind;

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    of.numeric_input()?;
    let (kind, count) = (of.aggregation.kind(), of.count(Fold::HigherMoments).to(Lane::F64));
    let mut moment = |part| of.part(Fold::HigherMoments, part, DType::FLOAT64);
    let squares = moment(StatePart::M2);
    let m2 = squares.term();
    // Each division comes first, so that no power of M2 overflows.
    let value = match kind {
        Kind::Skewness => moment(StatePart::M3).term() / m2 * (count / m2).sqrt(),
        _ => moment(StatePart::M4).term() / m2 * (count / m2) - m2.like(3),
    };
    Some(double(&value).null_where(&m2.is_zero()))
}
