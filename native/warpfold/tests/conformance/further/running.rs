//! EWMA, and the statistics of pairs over windows.

use fastrand::Rng;
use warpfold::{
    Aggregation, Bound, DType, Engine, Frame, GroupByOptions, GroupScan, NullPolicy, OverWindow,
    RegressionStatistic, ScanType, Windows,
};

use super::keys_of;
use super::naive::weighted_means;
use crate::reference::pairs::of_pairs;
use crate::support::Nulls::{self, NoMask, Percent};
use crate::support::{Data, Target, Value, Wanted, check_wanted, sized, succeed, upload_slice};

fn doubles(values: impl Iterator<Item = f64>) -> Data {
    Data::new(DType::FLOAT64, values.map(|value| Value::from_float(DType::FLOAT64, value)))
}

/// Alpha, the nulls, and a value that comes now and then.
pub const WEIGHTINGS: [(f64, Nulls, f64); 5] = [
    (0.1, NoMask, 1e40),
    (0.5, Percent(30), f64::INFINITY),
    (0.9, Percent(99), f64::NAN),
    (1e-9, Percent(1), f64::MAX),
    (1.0, Percent(10), f64::NEG_INFINITY),
];

/// A spike must fade as its weight does, and an infinity must not turn into NaN as that underflows.
pub fn weighted(target: &Target) {
    let engine = target.engine();
    check_weighted(engine, sized(200_000, 6000), &WEIGHTINGS);
    let largest = upload_slice(engine, &doubles(std::iter::repeat_n(f64::MAX, 500)), 0, false);
    let of = Aggregation::ewma(0.3).unwrap();
    let means = engine.scan(&largest, &of, ScanType::Inclusive, NullPolicy::Exclude).unwrap();
    let means = engine.download(&means).unwrap().values::<f64>();
    assert!(means.iter().all(|mean| (mean / f64::MAX - 1.0).abs() < 1e-12), "{means:?}");
}

pub fn check_weighted(engine: &Engine, longest: usize, weightings: &[(f64, Nulls, f64)]) {
    let rng = &mut Rng::with_seed(5);
    let (keys, groups) = keys_of(engine, rng, &[1, 2, 21, 700, 5400, longest, 33]);
    let rows = keys.rows();
    for &(alpha, nulls, spike) in weightings {
        let valid = nulls.mask(rng, rows);
        let value =
            |row| if row % (rows / 3) == rows / 4 { spike } else { rng.f64() * 100.0 - 30.0 };
        let data = Data { valid, ..doubles((0..rows).map(value)) };
        let (column, of) =
            (upload_slice(engine, &data, 5, false), Aggregation::ewma(alpha).unwrap());
        let check = |got, groups: &[Vec<usize>]| {
            let means = |own: &Vec<usize>| {
                weighted_means(alpha, own.iter().map(|&row| data.get(row)?.float()))
            };
            let (what, wanted) =
                (format!("{of:?}"), groups.iter().flat_map(means).collect::<Vec<_>>());
            let got = Data::download(engine, &succeed(got, &what), &what);
            check_wanted(&got, DType::FLOAT64, &wanted, &what, |_| String::new());
        };
        let whole = engine.scan(&column, &of, ScanType::Inclusive, NullPolicy::Exclude);
        check(whole, &[(0..rows).collect()]);
        let (table, scans) = ([keys.clone(), column], [(1, GroupScan::Running(of.clone()))]);
        let by_key = engine.scan_groups(&table, &[0], &GroupByOptions::default(), &scans);
        check(by_key.map(|mut columns| columns.remove(1)), &groups);
    }
}

/// Far from zero, and with an infinity that must reach only the frames that hold it.
pub fn pairs_in_windows(target: &Target) {
    use RegressionStatistic::*;
    let (engine, rng, rows) = (target.engine(), &mut Rng::with_seed(9), sized(6000, 1500));
    let mut side =
        |origin: f64| Data {
            valid: Percent(10).mask(rng, rows),
            ..doubles((0..rows).map(|row| {
                if row == 100 { f64::INFINITY } else { origin + f64::from(rng.u8(..4)) }
            }))
        };
    let sides = [side(1e9), side(-3.5)];
    let pairs =
        succeed(engine.make_struct(rows, &sides.each_ref().map(|of| of.upload(engine))), "pairs");
    let table = [Data::integers(DType::INT32, vec![0; rows]).upload(engine), pairs];
    let regressions =
        [Slope, Intercept, R2, Sxx, Syy, Sxy, AvgX, AvgY, Count].map(Aggregation::regression);
    let kinds =
        [&[Aggregation::covariance(1), Aggregation::CORRELATION], &regressions[..]].concat();
    let whole = Frame { preceding: Bound::Unbounded, ..Frame::rows(1, 0) };
    let frames = [(3, vec![]), (3, vec![0]), (200, vec![0]), (2500, vec![]), (rows, vec![0])];
    for (at, (width, keys)) in frames.into_iter().enumerate() {
        let frame = if width == rows { whole.clone() } else { Frame::rows(width as i32, 0) };
        // Each is a program of its own on a GPU.
        let kinds = if at == 0 { &kinds[..] } else { &kinds[at..=at] };
        let over = |of: &Aggregation| OverWindow {
            min_periods: 0,
            ..OverWindow::new(1, of.clone(), frame.clone())
        };
        let request = Windows { keys, aggregations: kinds.iter().map(over).collect() };
        for (of, got) in kinds.iter().zip(succeed(engine.windows(&table, &request), width)) {
            let what = format!("{of:?} over {width} rows");
            let checked: Vec<_> =
                (0..rows).filter(|row| row % width.min(401) == 0 || *row < 110).collect();
            let answer = |&row: &usize| -> Wanted {
                let pair = |row| Some([sides[0].get(row)?.float()?, sides[1].get(row)?.float()?]);
                let own: Vec<_> =
                    ((row + 1).saturating_sub(width)..=row).filter_map(pair).collect();
                of_pairs(of, &own).remove(0)
            };
            let wanted: Vec<_> = checked.iter().map(answer).collect();
            let got = Data::download(engine, &got, &what).take(checked.iter().copied());
            check_wanted(&got, got.dtype, &wanted, &what, |at| format!(" (row {})", checked[at]));
        }
    }
}
