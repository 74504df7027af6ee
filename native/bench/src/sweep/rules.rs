//! The pairs of points in a sweep whose times are compared, and the ratios allowed.

use super::points::{Distribution, Point};

pub const DOUBLING: f64 = 2.2;
pub const SKEW: f64 = 1.2;

/// Each point against those of its curve with at least half as many groups.
pub fn doublings(points: &[Point]) -> Vec<(String, f64)> {
    ratios(points, |base, point| {
        base.distribution == point.distribution
            && (base.groups + 1..=2 * base.groups).contains(&point.groups)
    })
}

/// Each skewed point against the uniform one.
pub fn skews(points: &[Point]) -> Vec<(String, f64)> {
    ratios(points, |base, point| {
        (base.distribution, point.distribution) == (Distribution::Uniform, Distribution::Zipf)
            && base.groups == point.groups
    })
}

fn ratios(points: &[Point], are_compared: fn(&Point, &Point) -> bool) -> Vec<(String, f64)> {
    let describe = |point: &Point| {
        format!(
            "{} {} groups in {:.3} ms",
            point.groups,
            point.distribution.name(),
            point.median_ms
        )
    };
    let pairs = points.iter().flat_map(|point| points.iter().map(move |base| (base, point)));
    pairs
        .filter(|(base, point)| base.sum_type == point.sum_type && are_compared(base, point))
        .map(|(base, point)| {
            let name = point.sum_type.name();
            let what = format!("{name}, {} against {}", describe(point), describe(base));
            (what, point.median_ms / base.median_ms)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::super::points::Distribution::{Uniform, Zipf};
    use super::super::points::SumType::{Float64, Int64};
    use super::*;

    #[test]
    fn only_neighbours_of_one_type_are_compared() {
        let points = [
            (Int64, Uniform, 128, 1.0),
            (Int64, Uniform, 129, 2.0),
            (Int64, Uniform, 257, 6.0),
            (Int64, Zipf, 129, 10.0),
            (Float64, Zipf, 128, 7.0),
        ]
        .map(|(sum_type, distribution, groups, median_ms)| Point {
            sum_type,
            distribution,
            groups,
            median_ms,
        });
        let figures = |ratios: Vec<(String, f64)>| ratios.iter().map(|r| r.1).collect::<Vec<_>>();
        assert_eq!(figures(doublings(&points)), [2.0, 3.0]);
        assert_eq!(figures(skews(&points)), [5.0]);
    }
}
