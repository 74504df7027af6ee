//! Range frames. A row's number and a count of all rows pin down its frame.

use fastrand::Rng;
use warpfold::{
    Aggregation, Bound, DType, Family, Frame, Kind, NullPolicy, OverWindow, TypeId, WindowOrder,
    Windows,
};

use super::{Workload, interleave, kinds, run_keys};
use crate::reference::Key;
use crate::reference::window::groups;
use crate::support::Nulls::{NoMask, Percent};
use crate::support::{Data, Target, Value, any_value, extremes, random_data, sized, times};

/// Near zero and near the type's ends, with ties.
pub(super) fn order_value(rng: &mut Rng, dtype: DType) -> Value {
    let near = rng.choice(extremes(dtype)).unwrap();
    match dtype.family() {
        Family::String | Family::Bool => near,
        Family::Float if rng.u8(..3) == 0 => near,
        Family::Float => Value::from_float(dtype, f64::from(rng.i32(-12..12)) / 10.0),
        _ if rng.u8(..8) == 0 => any_value(rng, dtype),
        _ => Value::from_bits(dtype, near.bits().wrapping_add(rng.i128(-3..4))),
    }
}

fn bound(rng: &mut Rng, order: DType) -> Bound {
    let plain = |id| DType::new(id, 0).unwrap();
    let dtype = match order.id() {
        _ if rng.u8(..3) == 0 || matches!(order.family(), Family::String | Family::Bool) => {
            return if rng.bool() { Bound::Unbounded } else { Bound::CurrentRow };
        }
        TypeId::TimestampDays => plain(TypeId::DurationDays),
        TypeId::TimestampNanoseconds | TypeId::DurationNanoseconds => {
            use TypeId::{DurationDays, DurationMicroseconds, DurationNanoseconds};
            plain(rng.choice([DurationDays, DurationMicroseconds, DurationNanoseconds]).unwrap())
        }
        id if order.family() == Family::Decimal => {
            DType::new(id, order.scale() + rng.choice([0, 0, 1, 30]).unwrap()).unwrap()
        }
        _ => order,
    };
    let value = order_value(rng, dtype);
    match value.float() {
        Some(value) => Bound::Float { dtype, value: if value.is_finite() { value } else { 0.5 } },
        None => Bound::Integer { dtype, value: value.bits() },
    }
}

/// Sorts each group. Its nulls go to either end.
pub(super) fn sort_groups(rng: &mut Rng, table: &mut [Data], order: &[WindowOrder]) {
    let mut runs = groups(table, &[0]);
    runs.dedup();
    let mut rows = Vec::new();
    for run in runs {
        let (mut run, nulls_first): (Vec<_>, _) = (run.collect(), rng.bool());
        for by in order.iter().rev() {
            let key = |&row: &usize| Key::of(table[by.column].get(row));
            run.sort_by(
                |a, b| if by.descending { key(b).cmp(&key(a)) } else { key(a).cmp(&key(b)) },
            );
            run.sort_by_key(|row| (key(row) == Key::Null) != nulls_first);
        }
        rows.extend(run);
    }
    table.iter_mut().for_each(|column| *column = column.take(rows.iter().copied()));
}

fn check_orders(target: &Target, dtypes: &[DType], seed: u64) {
    check_orders_of(target, dtypes, seed, 60);
}

/// Of a longer table, about sixty rows are checked.
fn check_orders_of(target: &Target, dtypes: &[DType], seed: u64, rows: usize) {
    let rng = &mut Rng::with_seed(seed);
    let keys = if seed.is_multiple_of(3) { vec![] } else { vec![0] };
    let one_group = Data::integers(DType::INT32, vec![0; rows]);
    let mut table =
        vec![if keys.is_empty() { one_group } else { run_keys(rng, rows, rows * 2 / 3) }];
    table.push(random_data(rng, DType::INT64, rows, Percent(20)));
    for &dtype in dtypes {
        let nulls = if seed.is_multiple_of(2) { NoMask } else { Percent(15) };
        let few: Vec<_> = (0..50 / dtypes.len().pow(2)).map(|_| order_value(rng, dtype)).collect();
        table.push(
            random_data(rng, dtype, rows, nulls).map(dtype, |_| rng.choice(&few).unwrap().clone()),
        );
    }
    let order: Vec<_> =
        (2..table.len()).map(|column| WindowOrder { column, descending: rng.bool() }).collect();
    sort_groups(rng, &mut table, &order);
    if seed % 3 == 1 {
        interleave(rng, &mut table, &keys);
    }

    let mut aggregations = Vec::new();
    for _ in 0..4 {
        let like = if let [only] = dtypes { *only } else { DType::STRING };
        let (preceding, following) = (bound(rng, like), bound(rng, like));
        let frame = Frame { order: order.clone(), preceding, following };
        let mut any = kinds(rng, DType::INT64);
        any.retain(|of| rows < 100 || !matches!(of.kind(), Kind::CollectList | Kind::CollectSet));
        let any = rng.choice(any).unwrap();
        for (kind, min_periods) in
            [(Aggregation::ROW_NUMBER, 1), (Aggregation::count(NullPolicy::Include), 0), (any, 1)]
        {
            aggregations
                .push(OverWindow { min_periods, ..OverWindow::new(1, kind, frame.clone()) });
        }
    }
    let workload = Workload::new(target.engine(), table, seed as usize % 7, seed % 5 == 4);
    workload.check(
        &Windows { keys, aggregations },
        (0..rows).step_by(rows / 60),
        format_args!("seed {seed}"),
    );
}

pub fn ordered_by(target: &Target, dtypes: &[DType]) {
    for &dtype in dtypes {
        (0..sized(15, 2)).for_each(|seed| check_orders(target, &[dtype], seed));
    }
}

/// Runs of nulls, of NaNs and of equal values that cross tiles, in either direction.
pub fn ordered_by_long_runs(target: &Target) {
    (0..sized(4, 1))
        .for_each(|seed| check_orders_of(target, &[DType::FLOAT64], 2 * seed + 1, 5003));
}

/// Many tiles of close values. Those of an INT16 lie so near its ends that some bounds pass them.
pub fn ordered_by_dense_values(target: &Target) {
    let (rng, rows) = (&mut Rng::with_seed(5), 16_001);
    let dtypes = [DType::INT16, DType::UINT32, DType::FLOAT32, DType::decimal128(-2)];
    for (dtype, descending) in dtypes.into_iter().flat_map(|dtype| [(dtype, false), (dtype, true)])
    {
        let is_float = dtype.family() == Family::Float;
        let least = if dtype == DType::UINT32 { (1 << 31) - 30_000 } else { -30_000 };
        let times = random_data(rng, dtype, rows, if is_float { Percent(3) } else { NoMask });
        let times = times.map(dtype, |_| match least + rng.i128(0..20_000) * 3 {
            time if is_float && time % 50 == 0 => Value::from_float(dtype, f64::NAN),
            time if is_float => Value::from_float(dtype, time as f64 / 10.0),
            time => Value::from_bits(dtype, time),
        });
        let mut table = vec![Data::integers(DType::INT32, vec![0; rows]), times];
        let order = vec![WindowOrder { column: 1, descending }];
        sort_groups(rng, &mut table, &order);
        let span = |value: i128| match dtype {
            _ if is_float => Bound::Float { dtype, value: f64::from(value as f32 / 10.0) },
            DType::UINT32 => Bound::Integer { dtype, value: value.abs() },
            _ => Bound::Integer { dtype, value },
        };
        let (all, own) = (Bound::Unbounded, Bound::CurrentRow);
        let sides =
            [(span(30), own), (own, span(15_000)), (span(15_000), span(-90)), (all, span(3))];
        let mut aggregations = Vec::new();
        for (preceding, following) in sides {
            let frame = Frame { order: order.clone(), preceding, following };
            let kinds = [Aggregation::ROW_NUMBER, Aggregation::count(NullPolicy::Include)];
            aggregations.extend(kinds.map(|kind| OverWindow::new(0, kind, frame.clone())));
        }
        Workload::new(target.engine(), table, 0, false).check(
            &Windows { keys: vec![], aggregations },
            (0..rows).step_by(sized(401, 1999)),
            format_args!("{dtype}, descending: {descending}"),
        );
    }
}

pub fn ordered_by_times(target: &Target) {
    let instants = DType::new(TypeId::TimestampNanoseconds, 0).unwrap();
    ordered_by(target, &[&times()[..], &[instants]].concat());
}

pub fn ordered_by_several(target: &Target) {
    for seed in 0..sized(10, 2) {
        check_orders(target, &[DType::FLOAT64, DType::STRING, DType::INT8], seed);
    }
}
