//! Making, merging and reading t-digests.

use fastrand::Rng;
use warpfold::{Aggregation, Column, DType, Engine, HostColumn};

use super::{Sample, for_each_sample, group_by, reduce, upload};
use crate::nested::tree::{Tree, Type};
use crate::reference::numbers::cast;
use crate::reference::statistics::sorted_floats;
use crate::support::{Data, Target, Value, sized, succeed};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Digest {
    /// Means and weights.
    pub centroids: Vec<(f64, f64)>,
    extremes: [f64; 2],
}

fn double(tree: &Tree) -> Option<f64> {
    if let Tree::Leaf(_, value) = tree { value.float() } else { None }
}

impl Digest {
    /// Digests of our own making, which hold no null.
    pub fn download(engine: &Engine, column: &Column) -> Vec<Self> {
        let host = succeed(engine.download(column), "downloading digests");
        let [lists, mins, maxes] = host.children() else { panic!("{}", column.type_name()) };
        let fields = lists.children()[0].children();
        let [means, weights, mins, maxes] = [&fields[0], &fields[1], mins, maxes].map(|field| {
            assert!((0..field.rows()).all(|row| field.is_valid(row)), "a digest holds a null");
            field.values::<f64>()
        });
        let digest = |row| Self {
            centroids: lists
                .element_rows(row)
                .unwrap()
                .map(|at| (means[at], weights[at]))
                .collect(),
            extremes: [mins[row], maxes[row]],
        };
        assert_eq!(engine.null_count(column), Ok(0));
        (0..host.rows()).map(digest).collect()
    }

    /// What of a user's digest counts, with infinities for missing extremes.
    fn of_tree(digest: &Tree) -> Self {
        let [list, min, max] = digest.parts() else { return Self::default() };
        let centroid = |centroid: &Tree| {
            let [mean, weight] = centroid.parts() else { return None };
            double(mean).zip(double(weight).filter(|weight| *weight > 0.0 && weight.is_finite()))
        };
        let extremes = [double(min).unwrap_or(f64::NAN), double(max).unwrap_or(f64::NEG_INFINITY)];
        Self { centroids: list.parts().iter().filter_map(centroid).collect(), extremes }
    }

    /// Each centroid must stand for the next run of the sorted `items`, and `extremes` be theirs.
    fn check(&self, items: &[(f64, f64)], extremes: [f64; 2], delta: usize, what: &str) {
        let bits = |values: [f64; 2]| values.map(f64::to_bits);
        assert_eq!(
            bits(self.extremes),
            bits(extremes),
            "{what}: {:?}, not {extremes:?}",
            self.extremes
        );
        let count = self.centroids.len();
        assert!(
            count <= delta && (count == items.len() || items.len() > delta),
            "{what}: {count} centroids"
        );
        let mut rest = items;
        for &(mean, weight) in &self.centroids {
            let mut so_far = 0.0;
            let last = rest.iter().position(|item| {
                so_far += item.1;
                so_far == weight
            });
            let run = rest
                .split_off(..=last.unwrap_or_else(|| panic!("{what}: weight {weight}")))
                .unwrap();
            let (first, last) = (run[0].0, run[run.len() - 1].0);
            let inside = first.total_cmp(&mean).is_le() && mean.total_cmp(&last).is_le();
            assert!(inside, "{what}: mean {mean} is outside {first} to {last}");
            let magnitude: f64 = run.iter().map(|(mean, weight)| (mean * weight).abs()).sum();
            let exact = run.iter().map(|(mean, weight)| mean * weight).sum::<f64>() / weight;
            let error = 1e-11 * magnitude / weight + f64::MIN_POSITIVE;
            let may_overflow = !(2.0 * magnitude).is_finite();
            assert!(
                may_overflow || (mean - exact).abs() <= error,
                "{what}: mean {mean}, not {exact}"
            );
        }
        assert!(rest.is_empty(), "{what}: {} items are in no centroid", rest.len());
    }
}

/// `None` for a null list.
pub fn estimates(engine: &Engine, digests: &Column, shares: &[f64]) -> Vec<Option<Vec<f64>>> {
    let lists = engine.approx_percentile(digests, &upload(engine, DType::FLOAT64, shares));
    let lists = Tree::rows_of(&engine.download(&succeed(lists, "approxPercentile")).unwrap());
    let values = |list: &Tree| list.parts().iter().map(|value| double(value).unwrap()).collect();
    lists.iter().map(|list| (*list != Tree::Null).then(|| values(list))).collect()
}

fn sorted_doubles(data: &Data, rows: &[usize]) -> Vec<f64> {
    let to_double =
        |value: &Value| value.float().or_else(|| cast(data.dtype, value, DType::FLOAT64).float());
    sorted_floats(rows.iter().filter_map(|&row| data.get(row).and_then(to_double)))
}

fn check_of_values(digest: &Digest, sorted: &[f64], delta: usize, what: &str) {
    let items: Vec<_> = sorted.iter().map(|&value| (value, 1.0)).collect();
    let extremes = [sorted.first(), sorted.last()].map(|end| end.copied().unwrap_or(0.0));
    digest.check(&items, extremes, delta, what);
    let heaviest = 1.5 * sorted.len() as f64 / delta as f64 + 1.0;
    assert!(digest.centroids.iter().all(|centroid| centroid.1 <= heaviest), "{what}: too heavy");
}

pub(super) fn check_made(engine: &Engine, sample: &Sample, delta: usize) -> Column {
    let what = format!("delta {delta} of {}", sample.what);
    let request = [Aggregation::tdigest(delta as i32).unwrap()];
    let made = succeed(group_by(engine, &sample.table, &request), &what).remove(0);
    check_digests_of(engine, &made, &sample.data, &sample.groups, delta, &what);
    made
}

pub fn check_digests_of(
    engine: &Engine,
    made: &Column,
    data: &Data,
    groups: &[Vec<usize>],
    delta: usize,
    what: &str,
) {
    assert_eq!(made.rows(), groups.len(), "{what}");
    for (digest, rows) in Digest::download(engine, made).iter().zip(groups) {
        check_of_values(digest, &sorted_doubles(data, rows), delta, what);
    }
}

/// Merges the rows of each of `groups`, which hold every row once.
pub(super) fn check_merged(
    engine: &Engine,
    digests: &Column,
    groups: &[Vec<usize>],
    delta: usize,
    what: &str,
) -> Column {
    let what = format!("merging to delta {delta} of {what}");
    let request = [Aggregation::merge_tdigest(delta as i32).unwrap()];
    let mut keys = vec![0; digests.rows()];
    (0..).zip(groups).for_each(|(key, rows)| rows.iter().for_each(|&row| keys[row] = key));
    let merged = match groups {
        [_] => succeed(reduce(engine, digests, &request[0]), &what),
        _ => {
            let table = [upload::<i32>(engine, DType::INT32, &keys), digests.clone()];
            succeed(group_by(engine, &table, &request), &what).remove(0)
        }
    };
    let inputs = Tree::rows_of(&engine.download(digests).unwrap());
    check_merged_digests(engine, &merged, &inputs, groups, delta, &what);
    merged
}

pub fn check_merged_digests(
    engine: &Engine,
    merged: &Column,
    inputs: &[Tree],
    groups: &[Vec<usize>],
    delta: usize,
    what: &str,
) {
    assert_eq!(merged.rows(), groups.len(), "{what}");
    for (digest, rows) in Digest::download(engine, merged).iter().zip(groups) {
        let has_centroids =
            |tree: &&Tree| tree.parts().first().is_some_and(|list| !list.parts().is_empty());
        let parts: Vec<_> = rows
            .iter()
            .map(|&row| &inputs[row])
            .filter(has_centroids)
            .map(Digest::of_tree)
            .collect();
        let mut items: Vec<_> = parts.iter().flat_map(|part| part.centroids.clone()).collect();
        items.iter_mut().filter(|item| item.0.is_nan()).for_each(|item| item.0 = f64::NAN);
        items.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let candidates = |end: usize| {
            let means = items.iter().map(|item| item.0);
            sorted_floats(parts.iter().map(|part| part.extremes[end]).chain(means))
        };
        let extremes = match items[..] {
            [] => [0.0; 2],
            _ => [candidates(0)[0], candidates(1).pop().unwrap()],
        };
        digest.check(&items, extremes, delta, what);
    }
}

pub fn digests(target: &Target, dtypes: &[DType]) {
    let engine = target.engine();
    let mut deltas = [100, 1, 7, i32::MAX as usize, 1000, 33].into_iter().cycle();
    for_each_sample(engine, dtypes, |_, sample| {
        let delta = deltas.next().unwrap();
        check_made(engine, sample, delta);
        let whole = reduce(engine, &sample.table[1], &Aggregation::tdigest(delta as i32).unwrap());
        let digest = &Digest::download(engine, &succeed(whole, &sample.what))[0];
        check_of_values(
            digest,
            &sorted_doubles(&sample.data, &sample.all_rows()),
            delta,
            &sample.what,
        );
    });
}

fn dealt(rows: usize, groups: usize) -> Vec<Vec<usize>> {
    (0..groups.min(rows)).map(|group| (group..rows).step_by(groups).collect()).collect()
}

pub fn merging(target: &Target) {
    let engine = target.engine();
    // Large deltas leave enough centroids for the merge to split them.
    let mut deltas =
        [(5, 5), (9, 4), (3, 1000), (300, 100), (50, 1), (1 << 20, 77)].into_iter().cycle();
    for_each_sample(engine, &[DType::FLOAT64], |_, sample| {
        let (first, second) = deltas.next().unwrap();
        let made = check_made(engine, sample, first);
        let merged = check_merged(engine, &made, &dealt(made.rows(), 3), second, &sample.what);
        let rest = engine.slice(&merged, merged.rows() / 2..merged.rows()).unwrap();
        check_merged(engine, &rest, &dealt(rest.rows(), 1), second, &sample.what);
    });
}

/// The most by which an estimate's rank is off, in rows.
fn worst_rank_error(engine: &Engine, digest: &Column, sorted: &[f64], shares: &[f64]) -> f64 {
    let error = |(estimate, share): (f64, &f64)| {
        let below = sorted.partition_point(|&value| value < estimate) as f64;
        let through = sorted.partition_point(|&value| value <= estimate) as f64;
        assert!(
            (sorted[0]..=sorted[sorted.len() - 1]).contains(&estimate),
            "{estimate} at {share}"
        );
        let rank = share * sorted.len() as f64;
        (below - rank).max(rank - through)
    };
    let found = estimates(engine, digest, shares).remove(0).unwrap();
    assert!(found.is_sorted());
    found.into_iter().zip(shares).map(error).fold(0.0, f64::max)
}

/// The bounds that the manual gives.
pub fn rank_error(target: &Target) {
    type Draw = fn(&mut Rng) -> f64;
    let (engine, rng, rows) = (target.engine(), &mut Rng::with_seed(5), sized(64_000, 6400));
    let shapes: [(&str, Draw); 4] = [
        ("uniform", |rng| rng.f64()),
        ("heavy-tailed", |rng| (1.0 - rng.f64()).powi(-2)),
        ("constant", |_| 0.1),
        ("stepped", |rng| f64::from(rng.u8(..7)).exp()),
    ];
    let shares: Vec<_> = (0..=1000).map(|step| f64::from(step) / 1000.0).collect();
    let keys = |groups: usize, rows: usize| {
        let keys: Vec<_> = (0..rows).map(|row| (row * groups / rows) as i32).collect();
        upload(engine, DType::INT32, &keys)
    };
    for (name, draw) in shapes {
        let values: Vec<_> = (0..rows).map(|_| draw(rng)).collect();
        let sorted = sorted_floats(values.iter().copied());
        for (delta, values) in [(20, &values), (100, &sorted), (100, &values), (1000, &values)] {
            let column = upload(engine, DType::FLOAT64, values);
            let [make, merge] =
                [Aggregation::tdigest, Aggregation::merge_tdigest].map(|of| [of(delta).unwrap()]);
            let whole = reduce(engine, &column, &make[0]).unwrap();
            let mut merged = group_by(engine, &[keys(64, rows), column], &make).unwrap().remove(0);
            for groups in [16, 4, 1] {
                let table = [keys(groups, merged.rows()), merged];
                merged = group_by(engine, &table, &merge).unwrap().remove(0);
            }
            for (digest, stage, factor) in [(&whole, "made", 2.25), (&merged, "merged", 4.0)] {
                let what = format!("{name}, delta {delta}, {stage}");
                let (error, unit) = (
                    worst_rank_error(engine, digest, &sorted, &shares),
                    rows as f64 / f64::from(delta),
                );
                assert!(error <= factor * unit + 3.0, "{what}: off by {error} rows");
                let ends = estimates(engine, digest, &[0.0, 1.0]);
                assert_eq!(ends, [Some(vec![sorted[0], sorted[rows - 1]])], "{what}");
                if name == "uniform" || name == "heavy-tailed" {
                    assert!(error <= 0.5 * unit + 3.0, "{what}: off by {error} rows");
                }
            }
        }
    }
}

/// Nulls at every level with other values under them, weights of no use, and means in no order.
pub fn malformed_digests(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(6));
    let number = Type::Flat(DType::FLOAT64);
    let centroid = Type::Struct(vec![number.clone(); 2]);
    let digest = Type::Struct(vec![centroid.list(), number.clone(), number]);
    let leaf = |value: f64| Tree::Leaf(DType::FLOAT64, Value::F64(value.to_bits()));
    let shares = HostColumn::from_values(DType::FLOAT64, &[0.0, 0.3, 9.0, 1.0]);
    let shares = engine.upload(&shares.with_validity(|row| row != 2)).unwrap();
    let wild = digest.random_rows(rng, 400, 15);
    // Sums of these weights are exact, so that the runs can be told.
    let mut tame = wild.clone();
    for row in &mut tame {
        let Tree::Parts(fields) = row else { continue };
        let Tree::Parts(centroids) = &mut fields[0] else { continue };
        for centroid in centroids {
            if let Tree::Parts(pair) = centroid
                && pair[1] != Tree::Null
            {
                pair[1] = leaf(
                    rng.choice([1.0, 0.25, 70.0, 0.0, -1.0, f64::NAN, f64::INFINITY]).unwrap(),
                );
            }
        }
    }
    let column = digest.upload(engine, rng, &tame, 3);
    for (groups, delta) in [(1, 10), (50, 3), (400, 100)] {
        check_merged(engine, &column, &dealt(400, groups), delta, "malformed digests");
    }
    for rows in [tame, wild] {
        let column = digest.upload(engine, rng, &rows, 3);
        let merged = reduce(engine, &column, &Aggregation::merge_tdigest(10).unwrap()).unwrap();
        assert!((1..=10).contains(&Digest::download(engine, &merged)[0].centroids.len()));
        let lists = engine.approx_percentile(&column, &shares).unwrap();
        for (list, row) in Tree::rows_of(&engine.download(&lists).unwrap()).iter().zip(&rows) {
            let valid: Vec<_> = list.parts().iter().map(|value| *value != Tree::Null).collect();
            match Digest::of_tree(row).centroids[..] {
                [] => assert_eq!(*list, Tree::Null, "{row:?}"),
                _ => assert_eq!(valid, [true, true, false, true], "{row:?}"),
            }
        }
    }
}
