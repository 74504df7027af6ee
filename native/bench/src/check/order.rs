//! The expected medians, modes, distinct counts and the like, from each group's sorted digits.

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use warpfold::{Aggregation, DType, Kind, Parameters, TieBreak};

use super::column::ExpectedColumn;
use super::groups::Groups;
use crate::data::Values;

/// Each row's group above its digits, ascending.
struct Sorted {
    entries: Vec<i64>,
    unit: f64,
}

impl Sorted {
    fn of(groups: &Groups, values: Values) -> Result<Self> {
        let fits = matches!(values, Values::Longs | Values::Doubles { tenth_null: false, .. });
        ensure!(fits, "there is no sorted reference for {values:?}");
        let entry = |(row, &group): (usize, &u32)| (i64::from(group) << 32) + values.unscaled(row);
        let mut entries: Vec<_> = groups.of_rows().par_iter().enumerate().map(entry).collect();
        entries.par_sort_unstable();
        Ok(Self { entries, unit: 10_f64.powi(values.places()) })
    }

    fn group(&self, group: usize) -> &[i64] {
        let start = |group: usize| {
            self.entries.partition_point(|&entry| entry < ((group as i64) << 32) - (1 << 31))
        };
        &self.entries[start(group)..start(group + 1)]
    }

    fn value(&self, entry: i64) -> f64 {
        f64::from(entry as i32) / self.unit
    }
}

pub fn median(groups: &Groups, values: Values) -> Result<ExpectedColumn> {
    let sorted = Sorted::of(groups, values)?;
    Ok(ExpectedColumn::exactly(DType::FLOAT64, move |group| {
        let own = sorted.group(group);
        Some(sorted.value(own[(own.len() - 1) / 2]).midpoint(sorted.value(own[own.len() / 2])))
    }))
}

pub fn distinct_count(groups: &Groups, values: Values) -> Result<ExpectedColumn> {
    let sorted = Sorted::of(groups, values)?;
    let count = move |group| Some(sorted.group(group).chunk_by(|a, b| a == b).count() as i32);
    Ok(ExpectedColumn::exactly(DType::INT32, count))
}

/// MODE, TOP_K and APPROX_NUNIQUE of longs, and an APPROX_QUANTILE of doubles, which one call gives
/// exactly.
pub fn with_stages(groups: &Groups, values: Values, of: &Aggregation) -> Result<ExpectedColumn> {
    let sorted = Sorted::of(groups, values)?;
    let long = |entry: &i64| i64::from(*entry as i32);
    Ok(match (of.kind(), of.parameters().clone()) {
        (_, Parameters::Ties(TieBreak::First)) => {
            ExpectedColumn::exactly(DType::INT64, move |group| {
                let runs = sorted.group(group).chunk_by(|a, b| a == b);
                runs.rev().max_by_key(|run| run.len()).map(|run| long(&run[0]))
            })
        }
        (Kind::TopK, Parameters::Limit(k)) => {
            let judge = move |group: usize, bytes: Option<&[u8]>| {
                let got = bytes.context("got null, not a list")?.as_chunks().0.iter();
                let wanted = sorted.group(group).iter().rev().take(k as usize).map(long);
                ensure!(got.map(|&bytes| i64::from_ne_bytes(bytes)).eq(wanted), "the list differs");
                Ok(())
            };
            ExpectedColumn { dtype: DType::LIST, judge: Box::new(judge) }
        }
        (_, Parameters::Precision(bits)) => {
            ExpectedColumn::judged_by(DType::INT64, move |group, got: Option<i64>| {
                let count = sorted.group(group).chunk_by(|a, b| a == b).count() as f64;
                // Six standard deviations, and the collisions that a million small groups have.
                let error = 6.0 + 6.0 * 1.04 * count / f64::from(1 << bits).sqrt();
                let got = got.context("the count is null")?;
                ensure!((got as f64 - count).abs() <= error, "got {got}, for {count}");
                Ok(())
            })
        }
        (_, Parameters::ApproxQuantiles { quantiles, .. }) => {
            ExpectedColumn::exactly(DType::FLOAT64, move |group| {
                let own = sorted.group(group);
                Some(sorted.value(own[(quantiles[0] * own.len() as f64).ceil() as usize - 1]))
            })
        }
        _ => bail!("there is no reference for {of:?}"),
    })
}

/// Each centroid must be the mean of the next values, and of no more than its share of them.
pub fn digest(groups: &Groups, values: Values, delta: usize) -> Result<ExpectedColumn> {
    let sorted = Sorted::of(groups, values)?;
    let judge = move |group: usize, bytes: Option<&[u8]>| {
        let doubles = bytes.context("got no digest")?.as_chunks().0.iter();
        let doubles: Vec<_> = doubles.map(|&bytes| f64::from_ne_bytes(bytes)).collect();
        let (extremes, centroids) = doubles.split_at(2);
        let (means, weights) = centroids.split_at(centroids.len() / 2);
        let mut rest = sorted.group(group);
        let wanted = [rest[0], rest[rest.len() - 1]].map(|entry| sorted.value(entry));
        ensure!(extremes == wanted, "the extremes are {extremes:?}, not {wanted:?}");
        ensure!(means.len() == delta.min(rest.len()), "there are {} centroids", means.len());
        let heaviest = 1.0 + 1.5 * rest.len() as f64 / delta as f64;
        for (&mean, &weight) in means.iter().zip(weights) {
            ensure!(weight.fract() == 0.0 && weight <= heaviest, "a weight is {weight}");
            let run = rest.split_off(..weight as usize).context("the weights are too great")?;
            let total: i64 = run.iter().map(|&entry| i64::from(entry as i32)).sum();
            let wanted = total as f64 / weight / sorted.unit;
            let error = (weight + 2.0) * f64::EPSILON * wanted.abs();
            ensure!((mean - wanted).abs() <= error, "a mean is {mean}, not {wanted}");
        }
        ensure!(rest.is_empty(), "{} values are in no centroid", rest.len());
        Ok(())
    };
    Ok(ExpectedColumn { dtype: DType::STRUCT, judge: Box::new(judge) })
}
