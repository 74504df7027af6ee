//! REGRESSION: SQL's `regr_` functions. The inputs are y and then x.

use super::co_moments::CoMoments;
use super::definition::{Builder, double};
use crate::aggregation::{Parameters, RegressionStatistic};
use crate::expr::{Expr, Lane, Term, Type};

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    use RegressionStatistic::*;
    let Parameters::Regression(statistic) = *of.aggregation.parameters() else { return None };
    let pairs = CoMoments::of_pairs(of)?;
    let CoMoments { count, means: [y_mean, x_mean], m2s: [y_m2, x_m2], cross } = &pairs;
    // One point has no line, even if its M2 is NaN.
    let has_no_line = count.at_most(&count.like(1)) | x_m2.is_zero();
    let (value, is_null) = match statistic {
        Count => {
            of.of_nothing = Some(0);
            return Some(Expr::of_term(Type::LONG, count.to(Lane::I64)));
        }
        Slope => (cross / x_m2, has_no_line),
        Intercept => (y_mean - cross / x_m2 * x_mean, has_no_line),
        R2 => {
            let root = y_m2.is_zero().select(&Term::double(1.0), &pairs.correlation());
            (&root * &root, has_no_line)
        }
        Sxx => (x_m2.clone(), count.is_zero()),
        Syy => (y_m2.clone(), count.is_zero()),
        Sxy => (cross.clone(), count.is_zero()),
        AvgX => (x_mean.clone(), count.is_zero()),
        AvgY => (y_mean.clone(), count.is_zero()),
    };
    Some(double(&value).null_where(&is_null))
}
