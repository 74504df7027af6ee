//! COVARIANCE, CORRELATION and CO_MOMENTS. Their inputs are two doubles; those of the last may also
//! be the fields of its own result.

use super::definition::{Builder, double, structure};
use crate::aggregation::Parameters;
use crate::dtype::DType;
use crate::expr::{Expr, Lane, Term};
use crate::fold::{State, StatePart};
use crate::kind::Kind;

/// Around a mean of at least this, only equal values have an M2 of 0. Nearer to zero, the squares
/// of their distances may underflow.
const LEAST_SURE_MEAN: f64 = 1e-120;

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    let (kind, types) = (of.aggregation.kind(), StatePart::CO_MOMENTS.map(StatePart::moment_type));
    if of.inputs != [DType::FLOAT64; 2] && (kind != Kind::CoMoments || of.inputs != types) {
        return None;
    }
    let state = State::CoMoments { first: 0, width: of.inputs.len() };
    let wanted = &StatePart::CO_MOMENTS[..if kind == Kind::CoMoments { types.len() } else { 6 }];
    let mut parts: Vec<_> =
        wanted.iter().map(|&part| of.column(state, part, part.moment_type())).collect();
    let [count, x_mean, y_mean, x_m2, y_m2, cross] = std::array::from_fn(|at| parts[at].term());
    // What is left of the products with a constant is only rounding.
    let is_constant = |mean: &Term, m2: &Term| m2.is_zero() & !is_within(mean, LEAST_SURE_MEAN);
    let is_nothing = (is_constant(x_mean, x_m2) | is_constant(y_mean, y_m2)) & is_finite(cross);
    let (count, cross) = (count.to(Lane::F64), is_nothing.select(&cross.like(0), cross));
    Some(match (kind, of.aggregation.parameters()) {
        (Kind::Correlation, _) => double(&correlation(&cross, x_m2, y_m2))
            .null_where(&(count.at_most(&count.like(1)) | x_m2.is_zero() | y_m2.is_zero())),
        (_, &Parameters::Ddof(ddof)) => {
            let divisor = count - Term::double(ddof.into());
            double(&(cross / &divisor)).null_where(&divisor.at_most(&divisor.like(0)))
        }
        _ => {
            parts[5] = double(&cross);
            structure(parts)
        }
    })
}

/// One root is exact for a column with itself, but the product may leave the range of a double.
fn correlation(cross: &Term, x_m2: &Term, y_m2: &Term) -> Term {
    let (product, one) = (x_m2 * y_m2, Term::double(1.0));
    let is_normal = is_finite(&product) & !is_within(&product, f64::MIN_POSITIVE);
    let value = cross / is_normal.select(&product.sqrt(), &(x_m2.sqrt() * y_m2.sqrt()));
    is_finite(&value).select(&value.min(&one).max(&Term::double(-1.0)), &value)
}

/// False for NaN.
fn is_within(value: &Term, most: f64) -> Term {
    value.at_most(&Term::double(most)) & Term::double(-most).at_most(value)
}

fn is_finite(value: &Term) -> Term {
    is_within(value, f64::MAX)
}
