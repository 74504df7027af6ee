//! The expected reductions, scans, and sums over runs and segments.

use anyhow::{Context, ensure};
use rayon::prelude::*;
use warpfold::DType;

use super::column::ExpectedColumn;
use crate::data::Values;
use crate::folds::{ALPHA, Fold};
use crate::runs::RunLengths;

/// The rows of the answer, and its columns.
pub fn of(fold: Fold, rows: usize) -> (usize, Vec<ExpectedColumn>) {
    match fold {
        Fold::Sum(values) => (1, vec![float_sum(values, rows)]),
        Fold::RunningSum(values) => {
            let before = totals_before(values, rows);
            (rows, vec![ExpectedColumn::integers(DType::INT64, move |row| before[row + 1])])
        }
        Fold::Ewma(values) => (rows, vec![weighted_means(values, rows)]),
        Fold::SumByKey(lengths, values) => {
            let keys = ExpectedColumn::exactly(DType::INT32, |run| Some(run as i32));
            (lengths.count(rows), vec![keys, run_sums(lengths, values, rows)])
        }
        Fold::SegmentedSum(lengths, values) => {
            (lengths.count(rows), vec![run_sums(lengths, values, rows)])
        }
    }
}

/// Within the documented bound, for values that are not negative.
fn float_sum(values: Values, rows: usize) -> ExpectedColumn {
    let digits: i64 = (0..rows).into_par_iter().map(|row| values.unscaled(row)).sum();
    let exact = digits as f64 / 10_f64.powi(values.places());
    ExpectedColumn::judged_by(DType::FLOAT64, move |_, got: Option<f64>| {
        let got = got.context("the sum is null")?;
        let bound = (rows + 2) as f64 * f64::EPSILON / 2.0 * exact;
        ensure!((got - exact).abs() <= bound, "got {got}, not {exact}");
        Ok(())
    })
}

fn weighted_means(values: Values, rows: usize) -> ExpectedColumn {
    let mut means: Vec<_> = (0..rows).into_par_iter().map(|row| values.double(row)).collect();
    let (mut sum, mut weight) = (0.0, 0.0);
    for mean in &mut means {
        (sum, weight) = (sum * (1.0 - ALPHA) + *mean, weight * (1.0 - ALPHA) + 1.0);
        *mean = sum / weight;
    }
    ExpectedColumn::judged_by(DType::FLOAT64, move |row, got: Option<f64>| {
        let (got, wanted) = (got.context("the mean is null")?, means[row]);
        ensure!((got - wanted).abs() <= 1e-12 * wanted, "got {got}, not {wanted}");
        Ok(())
    })
}

/// For each row, and for the end.
fn totals_before(values: Values, rows: usize) -> Vec<i64> {
    let mut totals: Vec<_> =
        (0..rows + 1).into_par_iter().map(|row| values.unscaled(row)).collect();
    totals.iter_mut().fold(0, |before, total| before + std::mem::replace(total, before));
    totals
}

fn run_sums(lengths: RunLengths, values: Values, rows: usize) -> ExpectedColumn {
    ExpectedColumn::integers(DType::INT64, move |run| {
        let end = lengths.first_row(run + 1).min(rows);
        (lengths.first_row(run)..end).map(|row| values.unscaled(row)).sum()
    })
}
