//! Quantiles from t-digests.
//!
//! A line runs from the minimum, at no weight, through each centroid's mean, at the middle of its
//! weight, to the maximum, at all the weight. A centroid of a single value is flat across its
//! weight, so a digest of such centroids gives only values that were in the data.

use warpfold_core::Result;
use warpfold_core::statistics::{Digests, Quantiles};

use super::View;
use crate::array::Array;
use crate::lanes::Float;
use crate::quantile::position::Position;
use crate::{CpuBackend, mask};

/// The digests that a thread takes at a time.
const TOGETHER: usize = 64;

pub fn digest_quantiles(
    cpu: &CpuBackend,
    digests: &Digests,
    quantiles: &[f64],
) -> Result<Quantiles> {
    let (view, rows, count) = (View::of(digests), digests.mins.rows(), quantiles.len());
    let mut values = Array::<f64>::zeroed(&cpu.memory, rows * count)?;
    let tasks = values.chunks_mut(TOGETHER * count.max(1)).zip((0..rows).step_by(TOGETHER));
    cpu.workers.each((digests.means.rows() + rows) * count, tasks, |(values, first)| {
        for (values, row) in values.chunks_mut(count).zip(first..) {
            let total: f64 = centroids(&view, row).map(|(_, weight)| weight).sum();
            for (value, &quantile) in values.iter_mut().zip(quantiles).filter(|_| total > 0.0) {
                *value = f64::narrow(estimate(&view, row, total, quantile));
            }
        }
    });
    let validity = mask::build(cpu, rows, |row| centroids(&view, row).next().is_some())?;
    Ok(Quantiles { values: values.into_buffer(), validity })
}

fn centroids(view: &View, row: usize) -> impl Iterator<Item = (f64, f64)> {
    view.centroids(row).filter_map(|at| view.centroid(at))
}

/// A point of the line.
#[derive(Clone, Copy)]
struct Knot {
    weight: f64,
    value: f64,
}

fn between(low: Knot, high: Knot, weight: f64) -> f64 {
    match (weight - low.weight) / (high.weight - low.weight) {
        fraction @ ..1.0 => Position { lower: 0, fraction }.between_floats(low.value, high.value),
        _ => high.value,
    }
}

/// Of a digest that is not empty.
fn estimate(view: &View, row: usize, total: f64, quantile: f64) -> f64 {
    let (min, max, target) = (view.mins.get(row), view.maxes.get(row), quantile * total);
    if let Some(extreme) = min.filter(|_| quantile == 0.0).or(max.filter(|_| quantile == 1.0)) {
        return extreme;
    }
    let (mut passed, mut before) = (min.map(|value| Knot { weight: 0.0, value }), 0.0);
    for (mean, weight) in centroids(view, row) {
        let margin = if weight > 1.0 { weight / 2.0 } else { 0.0 };
        let first = Knot { weight: before + margin, value: mean };
        if target <= first.weight {
            return passed.map_or(mean, |passed| between(passed, first, target));
        }
        before += weight;
        passed = Some(Knot { weight: before - margin, value: mean });
        if target <= before - margin {
            return mean;
        }
    }
    let passed = passed.expect("the digest has a centroid");
    max.map_or(passed.value, |value| between(passed, Knot { weight: total, value }, target))
}
