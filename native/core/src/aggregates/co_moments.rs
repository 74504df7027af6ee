//! COVARIANCE, CORRELATION and CO_MOMENTS. Their inputs are two doubles; those of the last may also
//! be the fields of its own result.

use super::definition::{Builder, double, structure};
use crate::aggregation::Parameters;
use crate::dtype::DType;
use crate::expr::{Expr, Lane, Term};
use crate::fold::{State, StatePart};

/// Around a mean of at least this, only equal values have an M2 of 0. Nearer to zero, the squares
/// of their distances may underflow.
const LEAST_SURE_MEAN: f64 = 1e-120;

/// The first six parts of the co-moments, which every definition over pairs reads in this order.
pub(super) struct CoMoments {
    pub count: Term,
    pub means: [Term; 2],
    pub m2s: [Term; 2],
    pub cross: Term,
}

impl CoMoments {
    /// `None` unless the inputs are two doubles.
    pub fn of_pairs(of: &mut Builder) -> Option<Self> {
        (of.inputs == [DType::FLOAT64; 2]).then(|| Self::read(&parts(of, 6)))
    }

    fn read(parts: &[Expr]) -> Self {
        let [count, x_mean, y_mean, x_m2, y_m2, cross] =
            std::array::from_fn(|at| parts[at].term().clone());
        // What is left of the products with a constant is only rounding.
        let is_constant = |mean: &Term, m2: &Term| m2.is_zero() & !is_within(mean, LEAST_SURE_MEAN);
        let is_nothing =
            (is_constant(&x_mean, &x_m2) | is_constant(&y_mean, &y_m2)) & is_finite(&cross);
        let cross = is_nothing.select(&cross.like(0), &cross);
        Self { count, means: [x_mean, y_mean], m2s: [x_m2, y_m2], cross }
    }

    /// Arbitrary if either M2 is 0.
    pub fn correlation(&self) -> Term {
        correlation(&self.cross, &self.m2s[0], &self.m2s[1])
    }
}

fn parts(of: &mut Builder, count: usize) -> Vec<Expr> {
    let state = State::CoMoments { first: 0, width: of.inputs.len() };
    let column = |&part: &StatePart| match part {
        StatePart::Count if of.folding.in_window => of.column(state, part, DType::INT32),
        _ => of.column(state, part, part.moment_type()),
    };
    StatePart::CO_MOMENTS[..count].iter().map(column).collect()
}

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    let pairs = CoMoments::of_pairs(of)?;
    let (count, [x_m2, y_m2]) = (pairs.count.to(Lane::F64), &pairs.m2s);
    Some(match *of.aggregation.parameters() {
        Parameters::Ddof(ddof) => {
            let divisor = count - Term::double(ddof.into());
            double(&(&pairs.cross / &divisor)).null_where(&divisor.at_most(&divisor.like(0)))
        }
        _ => double(&pairs.correlation())
            .null_where(&(count.at_most(&count.like(1)) | x_m2.is_zero() | y_m2.is_zero())),
    })
}

pub(super) fn define_state(of: &mut Builder) -> Option<Expr> {
    let types = StatePart::CO_MOMENTS.map(StatePart::moment_type);
    if of.inputs != [DType::FLOAT64; 2] && of.inputs != types {
        return None;
    }
    let mut parts = parts(of, types.len());
    parts[5] = double(&CoMoments::read(&parts).cross);
    Some(structure(parts))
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
