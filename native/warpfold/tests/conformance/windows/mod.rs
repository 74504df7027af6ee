//! Windows against the quadratic reference.

pub mod case;
mod checks;
mod long;
mod orders;
mod refusals;
mod unsorted;

use fastrand::Rng;
use warpfold::{
    Aggregation, Bound, DType, Frame, Kind, NanEquality, NullEquality, NullPolicy, OverWindow,
    QuantileMethod, Windows,
};

use self::checks::Workload;
pub use self::long::{long_frames, sanitized, sliding_extremes, wide_frames_of};
pub use self::orders::{
    ordered_by, ordered_by_dense_values, ordered_by_long_runs, ordered_by_several, ordered_by_times,
};
pub use self::refusals::{refusals, too_much_collected};
pub use self::unsorted::{nearly_sorted, nested_orders, unsorted};
use crate::reference::statistics::METHODS;
use crate::reference::window::{result_type, rows_by_group};
use crate::support::Nulls::{NoMask, Percent};
use crate::support::{Data, Target, any_value, random_data, range_of, sized, succeed};

/// Every kind that takes the type, with random parameters.
fn kinds(rng: &mut Rng, dtype: DType) -> Vec<Aggregation> {
    let policy = |rng: &mut Rng| if rng.bool() { NullPolicy::Include } else { NullPolicy::Exclude };
    let offset = |rng: &mut Rng| match rng.u8(..10) {
        0 => rng.choice([i32::MIN, i32::MAX]).unwrap(),
        _ => rng.i32(-4..5),
    };
    let (nulls, nans) = (
        rng.choice([NullEquality::Equal, NullEquality::Unequal]).unwrap(),
        rng.choice([NanEquality::AllEqual, NanEquality::Unequal]).unwrap(),
    );
    let method = rng.choice(METHODS).unwrap();
    let mut kinds = vec![
        Aggregation::WRAPPING_SUM,
        Aggregation::MIN,
        Aggregation::MAX,
        Aggregation::MEAN,
        Aggregation::ARG_MIN,
        Aggregation::ARG_MAX,
        Aggregation::variance(rng.u32(..3)),
        Aggregation::standard_deviation(1),
        Aggregation::SKEWNESS,
        Aggregation::KURTOSIS,
        Aggregation::MEDIAN,
        Aggregation::quantile(method, &[rng.f64(), 0.0, 1.0, 0.25][..rng.usize(1..5)]).unwrap(),
        Aggregation::count(policy(rng)),
        Aggregation::ROW_NUMBER,
        Aggregation::nth(offset(rng), policy(rng)),
        Aggregation::lead(offset(rng)),
        Aggregation::lag(offset(rng)),
        Aggregation::collect_list(policy(rng)),
        Aggregation::collect_set(policy(rng), nulls, nans),
    ];
    kinds.retain(|kind| result_type(kind.kind(), dtype).is_some());
    kinds
}

/// Runs of random lengths, whose keys are distinct and not sorted. One is null.
fn run_keys(rng: &mut Rng, rows: usize, longest: usize) -> Data {
    let runs = (0..).flat_map(|run| vec![run ^ 1; rng.usize(1..=longest)]);
    let keys = Data::integers(DType::INT32, runs.take(rows));
    Data { valid: Some(keys.values.iter().map(|key| key.bits() != 3).collect()), ..keys }
}

/// Shuffles the groups together, and keeps the order within each.
fn interleave(rng: &mut Rng, table: &mut [Data], keys: &[usize]) {
    let mut groups: Vec<_> = rows_by_group(table, keys).into_iter().map(Vec::into_iter).collect();
    let mut turns: Vec<_> =
        groups.iter().enumerate().flat_map(|(group, rows)| vec![group; rows.len()]).collect();
    rng.shuffle(&mut turns);
    let rows: Vec<_> = turns.into_iter().map(|group| groups[group].next().unwrap()).collect();
    table.iter_mut().for_each(|column| *column = column.take(rows.iter().copied()));
}

fn row_count(rng: &mut Rng) -> i32 {
    match rng.u8(..12) {
        0 => rng.choice([i32::MIN, i32::MAX]).unwrap(),
        1 | 2 => rng.i32(-20..40),
        _ => rng.i32(-1..8),
    }
}

fn row_bound(rng: &mut Rng, column: usize) -> Bound {
    match rng.u8(..8) {
        0 => Bound::Unbounded,
        1 => Bound::CurrentRow,
        2 => Bound::PerRow(column),
        _ => Bound::rows(row_count(rng)),
    }
}

/// Every kind over random row frames. Values with and without a mask have kernels of their own.
pub fn every_kind(target: &Target, dtypes: &[DType], masked: bool) {
    for (&dtype, round) in
        dtypes.iter().flat_map(|dtype| (0..sized(12, 2)).map(move |n| (dtype, n)))
    {
        let rng = &mut Rng::with_seed(round);
        let rows = [70, 33, 1, 45, 0, 64][round as usize % 6];
        let nulls = if masked { Percent([30, 0, 90, 5, 100][round as usize % 5]) } else { NoMask };
        let mut values = random_data(rng, dtype, rows, nulls);
        if round % 2 == 1 {
            let few: Vec<_> = (0..4).map(|_| any_value(rng, dtype)).collect();
            values = values.map(dtype, |_| rng.choice(&few).unwrap().clone());
        }
        let [preceding, following] = [(); 2]
            .map(|()| Data::integers(DType::INT32, (0..rows).map(|_| row_count(rng).into())));
        let defaults = random_data(rng, dtype, rows, Percent(20));
        let mut table = vec![values, defaults, preceding, following, run_keys(rng, rows, 25)];
        if round % 3 == 1 {
            interleave(rng, &mut table, &[4]);
        }

        let frames = [(); 2].map(|()| Frame {
            order: Vec::new(),
            preceding: row_bound(rng, 2),
            following: row_bound(rng, 3),
        });
        let over = |kind: Aggregation| OverWindow {
            defaults: (matches!(kind.kind(), Kind::Lead | Kind::Lag) && rng.bool()).then_some(1),
            min_periods: rng.choice([0, 0, 1, 1, 1, 2, 5]).unwrap(),
            ..OverWindow::new(0, kind, rng.choice(&frames).unwrap().clone())
        };
        let aggregations = kinds(&mut Rng::with_seed(round), dtype).into_iter().map(over).collect();
        let request = Windows { keys: [4][..usize::from(round % 3 > 0)].to_vec(), aggregations };
        let workload =
            Workload::new(target.engine(), table, round as usize % 4 * 3, round % 4 == 3);
        workload.check(&request, 0..rows, format_args!("round {round}"));
    }
}

/// Sums that fit with room, that fit only because their values cancel, and that miss by one.
pub fn checked_sums(target: &Target, dtype: DType) {
    let (rng, rows) = (&mut Rng::with_seed(dtype.id() as u64), sized(2600, 300));
    let greatest = *range_of(result_type(Kind::Sum, dtype).unwrap()).end();
    let is_signed = *range_of(dtype).start() < 0;
    for (keys, width) in [(vec![], 4), (vec![1], 10), (vec![], rows as i32 * 9 / 10)] {
        let most = greatest / i128::from(width);
        let spike = |extra: i128| {
            let (mut values, at) = (vec![0; rows], rows * 2 / 3);
            values[at..at + 2].copy_from_slice(&[greatest - 5, 5 + extra]);
            values
        };
        let roomy = (0..rows).map(|_| rng.i128(if is_signed { -most } else { 0 }..=most)).collect();
        let cancelling = (0..rows).map(|row| if row % 2 == 0 { greatest } else { -greatest });
        let columns = [roomy, spike(0), spike(1)];
        for values in columns.into_iter().chain(is_signed.then(|| cancelling.collect())) {
            let valid = Some((0..rows).map(|row| row != rows - 1).collect());
            let groups = Data::integers(DType::INT32, (0..rows as i128).map(|row| row / 1000));
            let table = vec![Data { valid, ..Data::integers(dtype, values) }, groups];
            let over = OverWindow::new(0, Aggregation::SUM, Frame::rows(width, 0));
            let request = Windows { keys: keys.clone(), aggregations: vec![over] };
            let checked = (0..rows).filter(|row| row % 97 == 0 || row.abs_diff(rows * 2 / 3) < 12);
            Workload::new(target.engine(), table, 3, false).check(&request, checked, "checked");
        }
    }
}

/// Scattered groups of two keys: a few long ones, and thousands of short ones.
pub fn scattered_groups(target: &Target) {
    let (rng, rows) = (&mut Rng::with_seed(3), sized(70_000, 3000));
    for groups in [3, 400, rows as i128 / 2] {
        let numbers = (0..rows).map(|_| rng.i128(0..groups));
        let numbers = Data::integers(DType::INT64, numbers);
        let few: Vec<_> = (0..2).map(|_| any_value(rng, DType::STRING)).collect();
        let names = random_data(rng, DType::STRING, rows, Percent(10));
        let names = names.map(DType::STRING, |_| rng.choice(&few).unwrap().clone());
        let table = vec![numbers, names, random_data(rng, DType::INT32, rows, Percent(10))];
        let running = Frame { preceding: Bound::Unbounded, ..Frame::rows(1, 0) };
        let kinds = [Aggregation::SUM, Aggregation::ARG_MAX, Aggregation::lag(1)];
        let aggregations = kinds.map(|kind| OverWindow::new(2, kind, running.clone())).into();
        Workload::new(target.engine(), table, 1, groups == 400).check(
            &Windows { keys: vec![0, 1], aggregations },
            (0..rows).step_by(rows / 100),
            format_args!("{groups} numbers"),
        );
    }
}

/// A struct of one field has that field's results.
pub fn of_structs(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(7));
    let mut table = vec![random_data(rng, DType::INT16, 50, NoMask), run_keys(rng, 50, 20)];
    interleave(rng, &mut table, &[1]);
    let flat = Workload::new(engine, table, 0, false);
    let wrap = |field| succeed(engine.make_struct(50, std::slice::from_ref(field)), "a struct");
    let structs: Vec<_> = flat.columns.iter().map(wrap).collect();
    for kind in kinds(rng, DType::STRING) {
        let over = OverWindow::new(0, kind.clone(), Frame::rows(4, -1));
        let request = Windows { keys: vec![1], aggregations: vec![over] };
        let result =
            succeed(engine.windows(&structs, &request), format_args!("{kind:?}")).remove(0);
        let field =
            |column: &warpfold::Column| succeed(engine.children(column), "children").remove(0);
        let got = match result.dtype() {
            DType::STRUCT => field(&result),
            DType::LIST => {
                assert_eq!(result.type_name(), "LIST<STRUCT<INT16>>");
                field(&field(&result))
            }
            _ => result,
        };
        let wanted = succeed(engine.windows(&flat.columns, &request), "flat").remove(0);
        let wanted = if wanted.dtype() == DType::LIST { field(&wanted) } else { wanted };
        crate::support::check(
            engine,
            Ok(got),
            &Data::download(engine, &wanted, "flat"),
            None,
            format_args!("{kind:?}"),
        );
    }
}

fn quartiles() -> Aggregation {
    Aggregation::quantile(QuantileMethod::Linear, &[0.25, 0.5, 0.75]).unwrap()
}
