//! The kinds that pick values by their order or their frequency, and running weighted means.

use std::cmp::Ordering::{self, Less};

use warpfold::{Aggregation, Kind, Parameters, TieBreak};

use crate::nested::tree::Tree;
use crate::support::{Value, Wanted};

fn as_extremes(a: &Tree, b: &Tree) -> Ordering {
    a.compare(b, Less, true)
}

pub fn as_keys(a: &Tree, b: &Tree) -> Ordering {
    a.compare(b, Less, false)
}

/// MIN_BY, MAX_BY, MODE, TOP_K, BOTTOM_K, or the exact APPROX_QUANTILE.
pub fn aggregate(of: &Aggregation, rows: &[&Tree]) -> Tree {
    let mut valid: Vec<_> = rows.iter().copied().filter(|&row| *row != Tree::Null).collect();
    let is_last = *of.parameters() == Parameters::Ties(TieBreak::Last);
    if matches!(of.kind(), Kind::MinBy | Kind::MaxBy) {
        valid.retain(|pair| pair.parts()[1] != Tree::Null);
        let compare = if is_last { as_keys } else { as_extremes };
        let better = if of.kind() == Kind::MinBy { Less } else { Ordering::Greater };
        let best = valid.into_iter().reduce(|best, row| {
            let order = compare(&row.parts()[1], &best.parts()[1]);
            if order == better || (order.is_eq() && is_last) { row } else { best }
        });
        return best.map_or(Tree::Null, |pair| pair.parts()[0].clone());
    }
    valid.sort_by(|a, b| if of.kind() == Kind::Mode { as_keys(a, b) } else { as_extremes(a, b) });
    match *of.parameters() {
        Parameters::Limit(k) => {
            if of.kind() == Kind::TopK {
                valid.reverse();
            }
            Tree::Parts(valid.into_iter().take(k as usize).cloned().collect())
        }
        _ if valid.is_empty() => Tree::Null,
        Parameters::ApproxQuantiles { ref quantiles, .. } => {
            let at = |share: &f64| valid[rank_of(*share, valid.len()) - 1].clone();
            let mut found: Vec<_> = quantiles.iter().map(at).collect();
            if found.len() == 1 { found.remove(0) } else { Tree::Parts(found) }
        }
        _ => {
            let mut runs: Vec<_> = valid.chunk_by(|a, b| as_keys(a, b).is_eq()).collect();
            let most = runs.iter().map(|run| run.len()).max();
            runs.retain(|run| Some(run.len()) == most);
            runs[if is_last { runs.len() - 1 } else { 0 }][0].canonical()
        }
    }
}

/// From 1.
pub fn rank_of(share: f64, count: usize) -> usize {
    ((share * count as f64).ceil() as usize).max(1)
}

/// Which of the equal NaNs is picked is left open.
pub fn with_one_nan(tree: &Tree) -> Tree {
    match tree {
        Tree::Leaf(dtype, value) if value.float().is_some_and(f64::is_nan) => {
            Tree::Leaf(*dtype, Value::canonical_nan(*dtype))
        }
        Tree::Parts(parts) => Tree::Parts(parts.iter().map(with_one_nan).collect()),
        other => other.clone(),
    }
}

pub fn distinct_count(rows: &[&Tree]) -> usize {
    let mut valid: Vec<_> = rows.iter().copied().filter(|&row| *row != Tree::Null).collect();
    valid.sort_by(|a, b| as_keys(a, b));
    valid.chunk_by(|a, b| as_keys(a, b).is_eq()).count()
}

/// EWMA at each row, to within some roundings of the same mean of the magnitudes.
pub fn weighted_means(alpha: f64, values: impl Iterator<Item = Option<f64>>) -> Vec<Wanted> {
    // A power of two, so that no sum of the largest doubles overflows.
    const UNIT: f64 = 1.0 / (1 << 24) as f64;
    let (mut sum, mut magnitude, mut weight) = (0.0, 0.0, 0.0);
    let aged = |total: f64| if alpha == 1.0 { 0.0 } else { total * (1.0 - alpha) };
    let step = |value: Option<f64>| {
        let Some(value) = value else { return Wanted::Null };
        sum = aged(sum) + value * UNIT;
        magnitude = aged(magnitude) + value.abs() * UNIT;
        weight = aged(weight) + UNIT;
        match (sum / weight, 1e-10 * magnitude / weight + 1e-300) {
            (mean, _) if mean.is_nan() => Wanted::AnyNan,
            (mean, _) if sum.is_infinite() => Wanted::Between(mean, mean),
            (mean, error) => {
                Wanted::Between(mean.min(f64::MAX) - error, mean.max(f64::MIN) + error)
            }
        }
    };
    values.map(step).collect()
}
