//! The expected result of one aggregation, for each group.

use anyhow::{Result, bail, ensure};
use warpfold::{Aggregation, DType, Kind, NullPolicy, Parameters};

use super::column::{ExpectedColumn, is_128_bits};
use super::groups::Groups;
use super::order;
use crate::data::Values;

pub fn of(groups: &Groups, values: Values, aggregation: &Aggregation) -> Result<ExpectedColumn> {
    let dtype = values.dtype();
    Ok(match (aggregation.kind(), dtype == DType::FLOAT64) {
        (Kind::Count, _) => {
            let all = *aggregation.parameters() == Parameters::Nulls(NullPolicy::Include);
            let counts = groups.fold(0, |row| i32::from(all || values.is_valid(row)), |a, b| a + b);
            ExpectedColumn::exactly(DType::INT32, move |group| Some(counts[group]))
        }
        (Kind::Sum, false) if is_128_bits(dtype) => {
            let sums = groups.fold(0, |row| i128::from(values.unscaled(row)), |a, b| a + b);
            ExpectedColumn::exactly(dtype, move |group| Some(sums[group]))
        }
        (Kind::Sum, false) => {
            let sums = groups.fold(0, |row| values.unscaled(row), i64::wrapping_add);
            ExpectedColumn::integers(dtype, move |group| sums[group])
        }
        (Kind::Sum, true) => float_sum(groups, values, |x| x, |sum, _| sum),
        (Kind::SumOfSquares, true) => float_sum(groups, values, |x| x * x, |sum, _| sum),
        (Kind::Mean, true) => float_sum(groups, values, |x| x, |sum, count| sum / count),
        (Kind::Min, true) => float_extreme(groups, values, f64::min),
        (Kind::Max, true) => float_extreme(groups, values, f64::max),
        (Kind::Product, true) => float_product(groups, values),
        (Kind::Std, true) if *aggregation.parameters() == Parameters::Ddof(1) => {
            sample_deviation(groups, values)
        }
        (Kind::Median, _) => order::median(groups, values)?,
        (Kind::NUnique, _) => order::distinct_count(groups, values)?,
        (Kind::Mode | Kind::TopK | Kind::ApproxNUnique | Kind::ApproxQuantile, _) => {
            order::with_stages(groups, values, aggregation)?
        }
        (Kind::TDigest, true) => match *aggregation.parameters() {
            Parameters::Delta(delta) => order::digest(groups, values, delta as usize)?,
            _ => bail!("a t-digest has no delta"),
        },
        (Kind::CollectList, _) if dtype == DType::INT64 => super::lists::collected(groups, values),
        (kind, _) => bail!("there is no reference for {} of {dtype}", kind.name()),
    })
}

/// Folds the valid doubles of each group; `None` where there are none.
fn fold_valid<S: Copy + Send + Sync>(
    groups: &Groups,
    values: Values,
    lift: impl Fn(f64) -> S + Sync,
    merge: impl Fn(S, S) -> S + Sync,
) -> Vec<Option<S>> {
    groups.fold(
        None,
        |row| values.is_valid(row).then(|| lift(values.double(row))),
        |a, b| a.into_iter().chain(b).reduce(&merge),
    )
}

fn float_extreme(groups: &Groups, values: Values, pick: fn(f64, f64) -> f64) -> ExpectedColumn {
    let extremes = fold_valid(groups, values, |x| x, pick);
    ExpectedColumn::exactly(DType::FLOAT64, move |group| extremes[group])
}

/// A result that depends on the order of the arithmetic, judged from a pair of sums.
fn inexact(
    groups: &Groups,
    values: Values,
    lift: impl Fn(f64) -> (f64, f64) + Sync,
    judge: impl Fn(f64, (f64, f64)) -> Result<()> + Sync + 'static,
) -> ExpectedColumn {
    let sums = fold_valid(groups, values, lift, |a, b| (a.0 + b.0, a.1 + b.1));
    ExpectedColumn::judged_by(DType::FLOAT64, move |group, got| match (got, sums[group]) {
        (Some(got), Some(sums)) => judge(got, sums),
        (None, None) => Ok(()),
        (Some(got), None) => bail!("got {got}, not null"),
        (None, Some(_)) => bail!("got null for a group with values"),
    })
}

fn float_sum(
    groups: &Groups,
    values: Values,
    term: fn(f64) -> f64,
    finish: fn(f64, f64) -> f64,
) -> ExpectedColumn {
    let judge = move |got: f64, (sum, count)| {
        let wanted = finish(sum, count);
        // No term is negative, so each side is off by at most count * 2^-53 of the result.
        ensure!((got - wanted).abs() <= count * f64::EPSILON * wanted, "got {got}, not {wanted}");
        Ok(())
    };
    inexact(groups, values, |x| (term(x), 1.0), judge)
}

/// From sums of the values' digits and of their squares, which are exact.
fn sample_deviation(groups: &Groups, values: Values) -> ExpectedColumn {
    let powers = |row| {
        let (count, digits) = (i128::from(values.is_valid(row)), i128::from(values.unscaled(row)));
        [count, count * digits, count * digits * digits]
    };
    let sums = groups.fold([0; 3], powers, |a, b| std::array::from_fn(|at| a[at] + b[at]));
    ExpectedColumn::judged_by(DType::FLOAT64, move |group, got: Option<f64>| {
        let [count, sum, squares] = sums[group];
        let variance = (count * squares - sum * sum) as f64 / (count * (count - 1)) as f64;
        let wanted = (count > 1).then(|| variance.sqrt() / 10_f64.powi(values.places()));
        // The second term covers the distance from each value's digits to its double.
        let is_near = |(got, wanted): (f64, f64)| (got - wanted).abs() <= 1e-9 * wanted + 1e-13;
        ensure!(
            got == wanted || got.zip(wanted).is_some_and(is_near),
            "got {got:?}, not {wanted:?}"
        );
        Ok(())
    })
}

/// Judged by logarithms, because the product of a large group overflows.
fn float_product(groups: &Groups, values: Values) -> ExpectedColumn {
    let judge = |got: f64, (log, log_of_factors_above_one): (f64, f64)| {
        let may_overflow = log_of_factors_above_one > f64::MAX.ln();
        let is_right = if log == f64::NEG_INFINITY {
            got == 0.0 || (may_overflow && got.is_nan())
        } else {
            (got.ln() - log).abs() < 1e-9 || (may_overflow && got == f64::INFINITY)
        };
        ensure!(is_right, "got {got}, not {}", log.exp());
        Ok(())
    };
    inexact(groups, values, |x| (x.ln(), x.ln().max(0.0)), judge)
}
