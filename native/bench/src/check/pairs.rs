//! The expected result of an aggregation of two columns without nulls, for each group.

use anyhow::{Result, bail, ensure};
use warpfold::{Aggregation, DType, Kind, Parameters, RegressionStatistic, TieBreak};

use super::column::ExpectedColumn;
use super::groups::Groups;
use crate::data::Values;

pub fn of(groups: &Groups, pair: [Values; 2], aggregation: &Aggregation) -> Result<ExpectedColumn> {
    Ok(match (aggregation.kind(), aggregation.parameters()) {
        (Kind::Correlation, _) => over_root(groups, pair, |[y_m2, x_m2]| y_m2 * x_m2),
        (_, Parameters::Regression(RegressionStatistic::Slope)) => {
            over_root(groups, pair, |[_, x_m2]| x_m2 * x_m2)
        }
        (Kind::MinBy, &Parameters::Ties(ties)) => {
            let sign = if ties == TieBreak::First { 1 } else { -1 };
            let candidate = |row: usize| (pair[1].unscaled(row), sign * row as i64);
            let best = groups.fold((i64::MAX, 0), candidate, Ord::min);
            let value = move |group: usize| pair[0].unscaled(best[group].1.unsigned_abs() as usize);
            ExpectedColumn::integers(pair[0].dtype(), value)
        }
        (kind, _) => bail!("there is no reference for {} of pairs", kind.name()),
    })
}

/// The sum of the products of the distances from the means, over the root of what `square` makes of
/// the two M2s. All come from sums of the digits, which are exact.
fn over_root(groups: &Groups, pair: [Values; 2], square: fn([f64; 2]) -> f64) -> ExpectedColumn {
    let powers = |row| {
        let [y, x] = pair.map(|side| i128::from(side.unscaled(row)));
        [1, y, x, y * y, x * x, y * x]
    };
    let sums = groups.fold([0; 6], powers, |a, b| std::array::from_fn(|at| a[at] + b[at]));
    ExpectedColumn::judged_by(DType::FLOAT64, move |group, got: Option<f64>| {
        let [count, y, x, yy, xx, yx] = sums[group];
        let [y_m2, x_m2, cross] =
            [count * yy - y * y, count * xx - x * x, count * yx - y * x].map(|of| of as f64);
        let divisor = square([y_m2, x_m2]).sqrt();
        let wanted = (divisor > 0.0).then(|| cross / divisor);
        // The second term covers the distance from each value's digits to its double.
        let share = 1e-11 + 1e-6 * count as f64 / y_m2.min(x_m2).max(1.0).sqrt();
        let error = share * (y_m2 * x_m2).sqrt() / divisor;
        let is_near = |(got, wanted): (f64, f64)| (got - wanted).abs() <= error;
        ensure!(
            got == wanted || got.zip(wanted).is_some_and(is_near),
            "got {got:?}, not {wanted:?}"
        );
        Ok(())
    })
}
