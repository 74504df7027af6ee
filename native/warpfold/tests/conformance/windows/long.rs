//! Columns of many tiles, and frames on either side of each width at which a backend changes course.

use std::ops::Range;

use fastrand::Rng;
use warpfold::{
    Aggregation, Bound, DType, Frame, Kind, NullPolicy, OverWindow, WindowOrder, Windows,
};

use super::{Workload, kinds, quartiles, run_keys};
use crate::reference::window::groups;
use crate::support::Nulls::{NoMask, Percent};
use crate::support::{Data, Target, random_data, sized, succeed};

const VALUES: usize = 0;
const TIMES: usize = 1;
const SHORT_RUNS: usize = 2;
const LONG_RUNS: usize = 3;
/// Columns of row counts: small ones, some thousands, and any at all.
const COUNTS: [usize; 3] = [4, 5, 6];

fn table(rng: &mut Rng, values: Data) -> Vec<Data> {
    let rows = values.rows();
    // Steady stretches, bursts of equal times, and long silences.
    let times = (0..rows).scan(0, |time, row| {
        *time += match row / 3000 % 4 {
            _ if rng.u32(..5000) == 0 => 20_000,
            2 => 0,
            _ => rng.i128(0..3),
        };
        Some(*time)
    });
    let times = Data::integers(DType::INT64, times);
    let mut table = vec![values, times, run_keys(rng, rows, 60), run_keys(rng, rows, rows / 4)];
    for most in [20, 3000, 2 * rows as i128] {
        table.push(Data::integers(DType::INT32, (0..rows).map(|_| rng.i128(-most / 4..most))));
    }
    table
}

/// Each with its keys.
fn frames() -> Vec<(Vec<usize>, Frame)> {
    let rows = |preceding, following| Frame { order: Vec::new(), preceding, following };
    let widths =
        [1, 2, 5, 9, 10, 11, 19, 20, 300, 400, 401, 560, 561, 1000, 1440, 1441, 2048, 2049];
    let fixed = widths.into_iter().chain([2304, 5000, 33_000]).map(|width| Frame::rows(width, 0));
    let offset = [(3, 4), (-5000, 5010), (9000, -4000), (4000, 4000), (0, 0)];
    let mut frames: Vec<_> = fixed
        .chain(offset.map(|(back, ahead)| Frame::rows(back, ahead)))
        .map(|frame| (vec![], frame))
        .collect();
    let (all, own) = (Bound::Unbounded, Bound::CurrentRow);
    let span = |value| Bound::Integer { dtype: DType::INT64, value };
    for keys in [vec![], vec![SHORT_RUNS], vec![LONG_RUNS]] {
        let by_rows = [
            (all, own),
            (own, all),
            (all, all),
            (Bound::rows(12), own),
            (Bound::rows(3000), own),
            (Bound::rows(1500), Bound::rows(200)),
            (own, Bound::rows(250)),
        ];
        let varying =
            COUNTS.map(|column| (Bound::PerRow(column), Bound::PerRow(column.min(COUNTS[1]))));
        frames.extend(
            by_rows
                .into_iter()
                .chain(varying)
                .map(|(back, ahead)| (keys.clone(), rows(back, ahead))),
        );
        for (preceding, following) in [(span(8), span(3)), (span(4000), span(-700)), (all, own)] {
            let order = vec![WindowOrder { column: TIMES, descending: false }];
            frames.push((keys.clone(), Frame { order, preceding, following }));
        }
    }
    frames
}

/// As the reference's, by searching, for the frames above.
fn frame_of(table: &[Data], frame: &Frame, group: &Range<usize>, row: usize) -> Range<usize> {
    let edge = |bound, side: i128| {
        let distance = match bound {
            Bound::Unbounded => return if side < 0 { group.start } else { group.end },
            Bound::Integer { value, .. } => value,
            Bound::PerRow(column) => table[column].values[row].bits(),
            _ => (side < 0 && frame.order.is_empty()).into(),
        };
        if frame.order.is_empty() {
            let edge = row as i128 + 1 + side * distance;
            return edge.clamp(group.start as i128, group.end as i128) as usize;
        }
        let times = &table[TIMES].values;
        let limit = times[row].bits() + side * distance + i128::from(side > 0);
        group.start + times[group.clone()].partition_point(|time| time.bits() < limit)
    };
    let start = edge(frame.preceding, -1);
    start..edge(frame.following, 1).max(start)
}

/// The sum, mean and variance of every row, from exact running totals; a few rows of other kinds.
pub fn long_frames(target: &Target, share: usize, shares: usize) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(share as u64));
    let rows = sized(40_001, 12_001);
    let values = Data::integers(DType::INT64, (0..rows).map(|_| rng.i128(-1 << 30..1 << 30)));
    let nulls = if share.is_multiple_of(2) { NoMask } else { Percent(30) };
    let values = Data { valid: nulls.mask(rng, rows), ..values };
    let mut totals = vec![[0; 3]];
    for row in 0..rows {
        let terms = values.get(row).map_or([0; 3], |value| [1, value.bits(), value.bits().pow(2)]);
        totals.push([0, 1, 2].map(|power| totals[row][power] + terms[power]));
    }
    let workload = Workload::new(engine, table(rng, values), 5, false);
    for (keys, frame) in frames().into_iter().skip(share / 2).step_by(sized(shares / 2, 2 * shares))
    {
        let groups = groups(&workload.table, &keys);
        let request = |kinds: &[Aggregation]| Windows {
            keys: keys.clone(),
            aggregations: kinds
                .iter()
                .map(|kind| OverWindow::new(VALUES, kind.clone(), frame.clone()))
                .collect(),
        };
        let what = format!("{frame:?}, keys {keys:?}");
        let moments =
            request(&[Aggregation::WRAPPING_SUM, Aggregation::MEAN, Aggregation::variance(0)]);
        let results = succeed(engine.windows(&workload.columns, &moments), &what);
        let got = [0, 1, 2].map(|at| succeed(engine.download(&results[at]), &what));
        let (sums, means, variances) =
            (got[0].values::<i64>(), got[1].values::<f64>(), got[2].values::<f64>());
        for (row, group) in groups.iter().enumerate() {
            let Range { start, end } = frame_of(&workload.table, &frame, group, row);
            let [count, sum, squares] =
                [0, 1, 2].map(|power| totals[end][power] - totals[start][power]);
            let variance = (count * squares - sum * sum) as f64 / (count * count) as f64;
            let is_right = count == 0
                || (sums[row] == sum as i64
                    && means[row] == sum as f64 / count as f64
                    && (variances[row] - variance).abs() <= 1e-11 * variance);
            let has_right_nulls = got.iter().all(|column| column.is_valid(row) == (count > 0));
            assert!(is_right && has_right_nulls, "{what}: row {row}, over {start}..{end}");
        }
        let others = [Aggregation::ARG_MAX, quartiles(), Aggregation::nth(-2, NullPolicy::Exclude)];
        let sample = [0, rows - 1, rng.usize(..rows), rng.usize(..rows)];
        workload.check(&request(&others), sample.into_iter(), &what);
    }
}

/// The least and greatest of every row's frame, in groups that leave batches of odd lengths.
pub fn sliding_extremes(target: &Target) {
    let (engine, rng, rows) = (target.engine(), &mut Rng::with_seed(6), 5003);
    let values = Data::integers(DType::INT64, (0..rows).map(|_| rng.i128(-1 << 40..1 << 40)));
    let workload = Workload::new(engine, table(rng, values), 5, false);
    let (values, groups) = (&workload.table[VALUES].values, groups(&workload.table, &[LONG_RUNS]));
    for width in [3, 4, 5, 8, 9, 10, 13, 16, 17, 301].into_iter().step_by(sized(1, 5)) {
        let over = |kind| OverWindow::new(VALUES, kind, Frame::rows(width as i32, 0));
        let aggregations = [Aggregation::MIN, Aggregation::MAX].map(over).into();
        let request = Windows { keys: vec![LONG_RUNS], aggregations };
        let results = succeed(engine.windows(&workload.columns, &request), "extremes");
        let [least, greatest] =
            [0, 1].map(|at| succeed(engine.download(&results[at]), "").values::<i64>());
        for (row, group) in groups.iter().enumerate() {
            let frame = &values[(row + 1).saturating_sub(width).max(group.start)..=row];
            let frame = frame.iter().map(|value| value.bits() as i64);
            let wanted = (frame.clone().min(), frame.max());
            assert_eq!((Some(least[row]), Some(greatest[row])), wanted, "row {row}, width {width}");
        }
    }
}

/// Every kind that folds or selects, over frames that no tile holds.
pub fn wide_frames_of(target: &Target, dtype: DType) {
    let (rng, rows) = (&mut Rng::with_seed(3), 5003);
    let mut values = random_data(rng, dtype, rows, Percent(10));
    // Most frames should be free of what would make any sum the same.
    for (row, value) in values.values.iter_mut().enumerate() {
        if row > 20 && value.float().is_some_and(|value| value.is_nan() || value.abs() > 1e30) {
            *value = crate::support::Value::from_float(dtype, row as f64);
        }
    }
    let workload = Workload::new(target.engine(), table(rng, values), 3, false);
    let over = |kind| OverWindow::new(VALUES, kind, Frame::rows(2100, 3));
    let mut kinds = kinds(rng, dtype);
    kinds.retain(|kind| !matches!(kind.kind(), Kind::CollectList | Kind::CollectSet));
    let aggregations: Vec<_> = kinds.into_iter().map(over).collect();
    for keys in [vec![], vec![LONG_RUNS]] {
        let request = Windows { keys, aggregations: aggregations.clone() };
        workload.check(&request, (0..rows).step_by(sized(1000, 2500)), "wide");
    }
}

/// Launches every kernel, few times each.
pub fn sanitized(target: &Target) {
    let (rng, rows) = (&mut Rng::with_seed(4), 7001);
    let values = random_data(rng, DType::INT64, rows, Percent(10));
    let workload = Workload::new(target.engine(), table(rng, values), 1, false);
    let order = vec![WindowOrder { column: TIMES, descending: false }];
    let span = Bound::Integer { dtype: DType::INT64, value: 2500 };
    let wide = Frame { order, preceding: span, following: Bound::CurrentRow };
    let aggregations = [
        (Aggregation::WRAPPING_SUM, Frame::rows(12, 0)),
        (Aggregation::WRAPPING_SUM, Frame::rows(700, 0)),
        (Aggregation::WRAPPING_SUM, wide.clone()),
        (Aggregation::variance(1), wide),
        (Aggregation::MEDIAN, Frame::rows(5, 0)),
        (Aggregation::nth(1, NullPolicy::Exclude), Frame::rows(5, 0)),
        (Aggregation::collect_list(NullPolicy::Exclude), Frame::rows(5, 0)),
    ];
    let aggregations =
        aggregations.map(|(kind, frame)| OverWindow::new(VALUES, kind, frame)).into();
    workload.check(
        &Windows { keys: vec![LONG_RUNS], aggregations },
        (0..rows).step_by(1500),
        "sanitized",
    );
    let near = Bound::Integer { dtype: DType::INT64, value: 9 };
    let order = vec![WindowOrder { column: TIMES, descending: false }];
    let centred = Frame { order, preceding: near, following: near };
    let aggregations = [5, 10, 1000, 3000]
        .map(|width| Frame::rows(width, 0))
        .into_iter()
        .chain([centred])
        .map(|frame| OverWindow::new(VALUES, Aggregation::WRAPPING_SUM, frame))
        .collect();
    workload.check(&Windows { keys: vec![], aggregations }, (0..rows).step_by(1500), "sanitized");
}
