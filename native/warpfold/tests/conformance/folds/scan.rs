//! Scans, ranks and filled nulls, of a column and of groups.

use fastrand::Rng;
use warpfold::{
    Aggregation, DType, Engine, Family, GroupBy, GroupByOptions, GroupScan, Kind, NullPolicy,
    Parameters, ReplacePolicy, ScanType,
};

use super::{Sample, cut, samples, tame};
use crate::reference::aggregate::result_type;
use crate::reference::{Key, canonical_key, groups};
use crate::support::Nulls::{NoMask, Percent};
use crate::support::{
    Data, Target, Value, WRAPPING_PRODUCT, check, check_error, random_data, range_of, sized,
    succeed,
};

static OF_VALUES: [Aggregation; 4] =
    [Aggregation::WRAPPING_SUM, WRAPPING_PRODUCT, Aggregation::MIN, Aggregation::MAX];
const RANKS: [Aggregation; 3] =
    [Aggregation::RANK, Aggregation::DENSE_RANK, Aggregation::PERCENT_RANK];
const POLICIES: [ReplacePolicy; 2] = [ReplacePolicy::Preceding, ReplacePolicy::Following];

fn column_of(dtype: DType, rows: Vec<Option<Value>>) -> Data {
    let valid = Some(rows.iter().map(Option::is_some).collect());
    Data { valid, ..Data::new(dtype, rows.into_iter().map(|row| row.unwrap_or(Value::Int(0)))) }
}

/// What an exclusive scan starts from.
fn identity(kind: Kind, dtype: DType) -> Value {
    match (kind, dtype.family()) {
        (Kind::Min, Family::Float) => Value::from_float(dtype, f64::INFINITY),
        (Kind::Max, Family::Float) => Value::from_float(dtype, f64::NEG_INFINITY),
        (_, Family::Float) => Value::from_float(dtype, (kind == Kind::Product).into()),
        (Kind::Min, _) => Value::Int(*range_of(dtype).end()),
        (Kind::Max, _) => Value::Int(*range_of(dtype).start()),
        _ => Value::Int((kind == Kind::Product).into()),
    }
}

/// Sums and products of floats must be exact.
fn step(kind: Kind, dtype: DType, so_far: Option<&Value>, value: &Value) -> Value {
    if matches!(kind, Kind::Min | Kind::Max) {
        let rank = |value| (Key::of(Some(value)), value.float().map(f64::is_sign_positive));
        let best = so_far.filter(|kept| (rank(kept) < rank(value)) == (kind == Kind::Min));
        let best = best.unwrap_or(value);
        return if Key::of(Some(best)) == Key::Nan {
            Value::canonical_nan(dtype)
        } else {
            best.clone()
        };
    }
    let so_far = so_far.cloned().unwrap_or_else(|| identity(kind, dtype));
    match (so_far.float().zip(value.float()), kind) {
        (Some((a, b)), Kind::Sum) => Value::from_float(dtype, a + b),
        (Some((a, b)), _) => Value::from_float(dtype, a * b),
        (None, Kind::Sum) if dtype == DType::BOOL8 => Value::Int(so_far.bits() | value.bits()),
        (None, Kind::Sum) => Value::from_bits(dtype, so_far.bits().wrapping_add(value.bits())),
        (None, _) => Value::from_bits(dtype, so_far.bits().wrapping_mul(value.bits())),
    }
}

/// The inclusive result for each of `rows`.
pub fn running(of: &Aggregation, dtype: DType, data: &Data, rows: &[usize]) -> Vec<Option<Value>> {
    let (mut so_far, mut count, mut rank, mut dense_rank) = (None, 0, 0, 0);
    let result = |(place, &row): (usize, &usize)| {
        let value = data.get(row);
        if place == 0 || Key::of(value) != Key::of(data.get(rows[place - 1])) {
            (rank, dense_rank) = (place as i128 + 1, dense_rank + 1);
        }
        count += i128::from(
            value.is_some() || *of.parameters() == Parameters::Nulls(NullPolicy::Include),
        );
        Some(match of.kind() {
            Kind::Count => Value::Int(count),
            Kind::Rank => Value::Int(rank),
            Kind::DenseRank => Value::Int(dense_rank),
            Kind::PercentRank => {
                Value::from_float(dtype, (rank - 1) as f64 / (rows.len() - 1).max(1) as f64)
            }
            kind => so_far.insert(step(kind, dtype, so_far.as_ref(), value?)).clone(),
        })
    };
    rows.iter().enumerate().map(result).collect()
}

fn filled(policy: ReplacePolicy, data: &Data, rows: &[usize]) -> Vec<Option<Value>> {
    let (mut last, mut values): (_, Vec<_>) =
        (None, rows.iter().map(|&row| data.get(row)).collect());
    let fill = |value: &mut _| {
        last = Option::or(*value, last);
        *value = last;
    };
    match policy {
        ReplacePolicy::Preceding => values.iter_mut().for_each(fill),
        ReplacePolicy::Following => values.iter_mut().rev().for_each(fill),
    }
    values.into_iter().map(Option::<&Value>::cloned).collect()
}

fn rank_type(kind: Kind) -> Option<DType> {
    match kind {
        Kind::Rank | Kind::DenseRank => Some(DType::INT32),
        Kind::PercentRank => Some(DType::FLOAT64),
        _ => None,
    }
}

/// Each scan type with each null policy.
pub fn check_scans(engine: &Engine, Sample { data, column }: &Sample, aggregation: &Aggregation) {
    let (kind, rows) = (aggregation.kind(), data.rows());
    let dtype = rank_type(kind).unwrap_or(data.dtype);
    let inclusive = running(aggregation, dtype, data, &(0..rows).collect::<Vec<_>>());
    let first_null = inclusive.iter().position(Option::is_none).unwrap_or(rows);
    for nulls in [NullPolicy::Exclude, NullPolicy::Include] {
        let what = |scan_type| format!("{scan_type} {} of {data}, {nulls:?}", kind.name());
        let kept = |row| nulls == NullPolicy::Exclude || row < first_null;
        let wanted = (0..rows).map(|row| inclusive[row].clone().filter(|_| kept(row))).collect();
        let got = engine.scan(column, aggregation, ScanType::Inclusive, nulls);
        check(engine, got, &column_of(dtype, wanted), Some(data), what("inclusive"));

        let got = engine.scan(column, aggregation, ScanType::Exclusive, nulls);
        if rank_type(kind).is_some() || dtype == DType::STRING {
            let refusal =
                format!("exclusive scan does not support {} of {}", kind.name(), data.dtype);
            check_error(got, "Unsupported", &refusal, what("exclusive"));
            continue;
        }
        let mut so_far = identity(kind, dtype);
        let before = |row: usize| {
            let before = so_far.clone();
            so_far = inclusive[row].clone().unwrap_or(before.clone());
            let is_valid = if nulls == NullPolicy::Exclude {
                inclusive[row].is_some()
            } else {
                row <= first_null
            };
            is_valid.then_some(before)
        };
        check(
            engine,
            got,
            &column_of(dtype, (0..rows).map(before).collect()),
            Some(data),
            what("exclusive"),
        );
    }
}

fn check_filled(engine: &Engine, Sample { data, column }: &Sample) {
    for policy in POLICIES {
        let wanted =
            column_of(data.dtype, filled(policy, data, &(0..data.rows()).collect::<Vec<_>>()));
        check(
            engine,
            engine.fill_nulls(column, policy),
            &wanted,
            Some(data),
            format!("{policy:?} of {data}"),
        );
    }
}

/// The same values, each repeated a few times, so that there are ties.
fn with_ties(engine: &Engine, rng: &mut Rng, data: &Data, lengths: &[usize]) -> Sample {
    let ranges = cut(rng, data.rows(), lengths);
    Sample::of(
        engine,
        data.take(ranges.iter().flat_map(|range| range.clone().map(|_| range.start))),
    )
}

pub fn scans(target: &Target, dtype: DType) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(dtype.id() as u64));
    for sample in samples(engine, rng, dtype) {
        let exact = Sample::of(engine, tame(rng, dtype, sample.data.rows(), Percent(3)));
        let kinds = OF_VALUES.iter().partition(|of| result_type(of.kind(), dtype).is_some());
        let (allowed, refused): (Vec<_>, Vec<_>) = kinds;
        for aggregation in &allowed {
            let rounds = dtype.family() == Family::Float && OF_VALUES[..2].contains(aggregation);
            check_scans(engine, if rounds { &exact } else { &sample }, aggregation);
        }
        for aggregation in refused.into_iter().chain([&Aggregation::MEAN]) {
            let refusal = format!("scan does not support {} of {dtype}", aggregation.kind().name());
            let got =
                engine.scan(&sample.column, aggregation, ScanType::Inclusive, NullPolicy::Exclude);
            check_error(got, "Unsupported", &refusal, "scan");
        }
        check_filled(engine, &sample);
        let tied = with_ties(engine, rng, &sample.data, &[1, 1, 2, 40]);
        RANKS.iter().for_each(|rank| check_scans(engine, &tied, rank));
        check_groups(engine, rng, &exact, 5, &allowed.into_iter().cloned().collect::<Vec<_>>());
    }
}

fn check_grouped(
    engine: &Engine,
    keys: &Sample,
    values: &Sample,
    options: GroupByOptions,
    kinds: &[Aggregation],
) {
    let request = GroupBy { keys: vec![0], aggregations: Vec::new(), options };
    let (data, groups) = (&values.data, groups(std::slice::from_ref(&keys.data), &request));
    let scans =
        kinds.iter().cloned().map(GroupScan::Running).chain(POLICIES.map(GroupScan::FillNulls));
    let scans: Vec<_> = scans.map(|scan| (1, scan)).collect();
    let what = format!("scans of {data} in {} groups, {:?}", groups.len(), request.options);
    let table = [keys.column.clone(), values.column.clone()];
    let got = succeed(engine.scan_groups(&table, &[0], &request.options, &scans), &what);
    assert_eq!(got.len(), 1 + scans.len(), "{what}");

    let arranged = keys.data.take(groups.iter().flatten().copied());
    let wanted = arranged.map(arranged.dtype, |key| canonical_key(arranged.dtype, key));
    check(engine, Ok(got[0].clone()), &wanted, None, format!("{what}: the keys"));
    for ((_, scan), got) in scans.iter().zip(&got[1..]) {
        let wanted = match scan {
            GroupScan::FillNulls(policy) => column_of(
                data.dtype,
                groups.iter().flat_map(|rows| filled(*policy, data, rows)).collect(),
            ),
            GroupScan::Running(of) => {
                let dtype = rank_type(of.kind()).or(result_type(of.kind(), data.dtype)).unwrap();
                column_of(
                    dtype,
                    groups.iter().flat_map(|rows| running(of, dtype, data, rows)).collect(),
                )
            }
        };
        check(engine, Ok(got.clone()), &wanted, None, format!("{what}: {scan:?}"));
    }
}

/// These kinds and both fills, over random keys.
pub fn check_groups(
    engine: &Engine,
    rng: &mut Rng,
    values: &Sample,
    groups: usize,
    kinds: &[Aggregation],
) {
    let keys = (0..values.data.rows()).map(|_| rng.usize(..groups) as i128);
    let keys = Sample::of(engine, Data::integers(DType::INT32, keys));
    check_grouped(engine, &keys, values, GroupByOptions::default(), kinds);
}

fn counts_and_ranks() -> Vec<Aggregation> {
    [&[NullPolicy::Exclude, NullPolicy::Include].map(Aggregation::count)[..], &RANKS].concat()
}

pub fn grouped_scans(target: &Target) {
    let (engine, rng, rows) = (target.engine(), &mut Rng::with_seed(4), sized(3000, 300));
    let kinds = [counts_and_ranks(), vec![Aggregation::MAX]].concat();
    let values = random_data(rng, DType::STRING, rows, Percent(30));
    let values = with_ties(engine, rng, &values, &[1, 3, 9]).encoded(engine);
    for (dtype, nulls) in [(DType::FLOAT64, 10), (DType::STRING, 10), (DType::FLOAT64, 100)] {
        let keys = random_data(rng, dtype, rows, Percent(nulls));
        let keys = with_ties(engine, rng, &keys, &[1, 2, 50]);
        for (ignore_null_keys, keys_sorted) in [(false, false), (true, false), (false, true)] {
            let options =
                GroupByOptions { ignore_null_keys, keys_sorted, ..GroupByOptions::default() };
            check_grouped(engine, &keys, &values, options, &kinds);
        }
    }
}

/// Enough tiles that one looks back past a warp's worth of them, and several morsels.
pub fn long_scans(target: &Target) {
    let (engine, rng, rows) = (target.engine(), &mut Rng::with_seed(5), sized(300_007, 17_000));
    check_scans(
        engine,
        &Sample::random(engine, rng, DType::INT64, rows, NoMask),
        &Aggregation::WRAPPING_SUM,
    );
    let rows = rows / 3 + 1;
    let values = tame(rng, DType::decimal128(-2), rows, Percent(40));
    let values = with_ties(engine, rng, &values, &[1, 1, 1, 5, 20_000]);
    check_filled(engine, &values);
    for groups in [2, rows / 3] {
        check_groups(
            engine,
            rng,
            &values,
            groups,
            &[counts_and_ranks(), vec![Aggregation::WRAPPING_SUM]].concat(),
        );
    }
}
