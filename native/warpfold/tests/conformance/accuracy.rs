//! Moments and reproducible sums, on values that are hard to add.

use fastrand::Rng;
use warpfold::{Aggregation, DType, Engine, GroupBy, GroupByOptions, HostColumn};

use crate::support::{
    Data, Nulls, Target, Value, any_value, check, sized, strategies, succeed, upload_all,
};
use crate::workload::{Answer, Spread, Workload, check_group_by};

pub const SPREADS: [(usize, Spread); 4] =
    [(48, Spread::Uniform), (1, Spread::Uniform), (200, Spread::Clustered), (3000, Spread::Skewed)];

/// Makes a row from the number of its group, and its own number within that group.
type Source = fn(&mut Rng, u64, usize) -> f64;

/// Keys, then a column from each source.
pub fn table(seed: u64, groups: usize, spread: Spread, columns: &[(DType, Source)]) -> Vec<Data> {
    let (rng, rows) = (&mut Rng::with_seed(seed), sized(20_000, 3001));
    let ids = Workload { rows, groups, spread, ..Workload::default() }.ids(rng);
    let mut table = vec![Data::integers(DType::INT64, ids.iter().map(|&id| id as i128))];
    for &(dtype, source) in columns {
        let mut seen = vec![0; groups];
        let value = |&id: &usize| {
            seen[id] += 1;
            let value = source(rng, id as u64 + seed, seen[id] - 1);
            match dtype {
                DType::INT64 => Value::Int(value as i128),
                _ => Value::from_float(dtype, value),
            }
        };
        let data = Data::new(dtype, ids.iter().map(value));
        table.push(Data { valid: Nulls::Percent(3).mask(rng, rows), ..data });
    }
    table
}

fn check_table(engine: &Engine, table: &[Data], request: &GroupBy, what: &str) {
    let columns = upload_all(engine, table);
    check_group_by(engine, table, &columns, request, what);
}

pub fn hard_for_moments(rng: &mut Rng, group: u64, nth: usize) -> f64 {
    let mut of_group = Rng::with_seed(group);
    match group % 8 {
        0 => 4e12 + f64::from(rng.u8(..10)),
        // An outlier comes first, so it is no good as the origin of the rest.
        1 if nth == 0 => 1e15,
        1 => rng.f64(),
        2 => any_value(&mut of_group, DType::FLOAT64).float().unwrap(),
        3 => 0.1 * group as f64,
        4 => f64::from_bits(1e9_f64.to_bits() + rng.u64(..3)),
        5 => -1e9 + nth as f64 / 7.0,
        6 if nth == 2 => of_group.choice([f64::NAN, f64::INFINITY, f64::NEG_INFINITY]).unwrap(),
        _ => (rng.f64() - 0.5) * 10_f64.powi(rng.i32(-30..30)),
    }
}

pub fn moments(target: &Target) {
    let kinds = [
        Aggregation::variance(1),
        Aggregation::standard_deviation(2),
        Aggregation::M2,
        Aggregation::SKEWNESS,
        Aggregation::KURTOSIS,
    ];
    let aggregations = kinds.map(|kind| (1, kind)).to_vec();
    let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
    for (seed, (groups, spread)) in (0..sized(8, 2)).zip(SPREADS.into_iter().cycle()) {
        let table = table(seed, groups, spread, &[(DType::FLOAT64, hard_for_moments)]);
        check_table(target.engine(), &table, &request, &format!("seed {seed}"));
    }
}

/// Keys, then counts, means and M2s.
pub fn partial_moments(seed: u64, groups: usize, spread: Spread) -> Vec<Data> {
    let counts: Source = |rng, group, _| match group % 16 {
        0 => rng.u64(1 << 40..1 << 41) as f64,
        7 => 0.0,
        _ => rng.i32(-1..10).into(),
    };
    let m2s: Source = |rng, group, _| if group % 8 < 4 { 0.0 } else { rng.f64() * 100.0 };
    let columns =
        [(DType::INT64, counts), (DType::FLOAT64, hard_for_moments), (DType::FLOAT64, m2s)];
    table(seed, groups, spread, &columns)
}

pub fn merge_request() -> GroupBy {
    GroupBy { keys: vec![0], aggregations: vec![(1, Aggregation::MERGE_M2)], ..GroupBy::default() }
}

pub fn merged_moments(target: &Target) {
    for (seed, (groups, spread)) in (0..sized(4, 1)).zip(SPREADS) {
        let table = partial_moments(seed, groups, spread);
        check_table(target.engine(), &table, &merge_request(), &format!("seed {seed}"));
    }
}

/// The fields of a null struct hold values, which must not count.
pub fn merged_null_structs(target: &Target) {
    let engine = target.engine();
    let doubles = |values: [f64; 4]| HostColumn::from_values(DType::FLOAT64, &values);
    let counts = HostColumn::from_values(DType::INT64, &[2_i64, 5, 2, 9]);
    let fields = vec![counts, doubles([1.0, 50.0, 3.0, 7.0]), doubles([0.5, 1.0, 1.5, 1.0])];
    let partials = HostColumn::from_fields(4, fields).with_validity(|row| row % 2 == 0);
    let keys = HostColumn::from_values(DType::INT64, &[1_i64, 1, 1, 2]);
    let table = [keys, partials].map(|host| succeed(engine.upload(&host), "uploading"));
    let first_only = |dtype, value: Value| Data {
        valid: Some(vec![true, false]),
        ..Data::new(dtype, [value.clone(), value])
    };
    let [mean, m2] = [2.0, 6.0].map(|x| first_only(DType::FLOAT64, Value::F64(f64::to_bits(x))));
    let wanted = [first_only(DType::INT64, Value::Int(4)), mean, m2];
    for strategy in strategies(engine) {
        let what = format!("forcing {strategy:?}");
        let options = GroupByOptions { strategy, ..GroupByOptions::default() };
        let grouped = engine.group_by(&table, &GroupBy { options, ..merge_request() });
        let merged = &succeed(grouped, &what).columns[1];
        assert_eq!(engine.null_count(merged), Ok(1), "{what}");
        for (field, wanted) in succeed(engine.children(merged), &what).into_iter().zip(&wanted) {
            check(engine, Ok(field), wanted, None, &what);
        }
    }
}

pub fn hard_for_sums(rng: &mut Rng, group: u64, nth: usize) -> f64 {
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    let with_exponent =
        |rng: &mut Rng, biased: u64| f64::from_bits(biased << 52 | rng.u64(..1 << 52));
    let own_exponent = Rng::with_seed(group).u64(200..2040);
    let below = rng.u64(..200);
    match group % 12 {
        // The largest values cancel, which shows exactly where the others were cut.
        0 | 1 if nth == 1 || nth == 4 => {
            f64::from_bits(own_exponent << 52) * (2.5 - nth as f64).signum()
        }
        0 | 1 => sign * with_exponent(rng, own_exponent - below),
        2 => sign * with_exponent(rng, 0),
        3 => with_exponent(rng, 2046),
        4 => sign * with_exponent(rng, 2046 - below % 3),
        // The largest value keeps growing, so the bins keep moving.
        5 => sign * with_exponent(rng, (nth as u64 * 5).min(2000)),
        // Totals at or beside the middle of two floats, of either type.
        6 if nth == 0 => 2_f64.powi([53, 24][group as usize / 12 % 2]),
        6 => rng.choice([0.0, 1.0, 1.0, 1.0, 2_f64.powi(-40)]).unwrap(),
        7 => sign * 0.0,
        8 => any_value(rng, DType::FLOAT64).float().unwrap(),
        9 => sign * with_exponent(rng, 1023 - 150 + below % 40),
        10 => sign * with_exponent(rng, 1023 + 127 - below % 2),
        _ => -(rng.f64() * 1e8).round() / 100.0,
    }
}

pub fn reproducible_request() -> GroupBy {
    let options = GroupByOptions { reproducible_sums: true, ..GroupByOptions::default() };
    let aggregations = vec![(1, Aggregation::SUM), (1, Aggregation::MEAN)];
    GroupBy { keys: vec![0], aggregations, options }
}

pub fn reproducible_sums(target: &Target, dtype: DType) {
    let request = reproducible_request();
    for (seed, (groups, spread)) in (0..sized(8, 1)).zip(SPREADS.into_iter().cycle()) {
        let table = table(seed, groups, spread, &[(dtype, hard_for_sums)]);
        check_table(target.engine(), &table, &request, &format!("seed {seed}"));
    }
}

/// An accumulator of 32 bits would stay at its first value.
pub fn ones_after_a_large_float(target: &Target) {
    let engine = target.engine();
    let floats = |values: &[f64]| {
        let data =
            Data::new(DType::FLOAT32, values.iter().map(|&x| Value::from_float(DType::FLOAT32, x)));
        Data { valid: Some(vec![true; values.len()]), ..data }
    };
    let values = floats(&[vec![16_777_216.0], vec![1.0; 1000]].concat());
    let table = [Data::integers(DType::INT64, [7; 1001]), values].map(|data| data.upload(engine));
    for reproducible_sums in [false, true] {
        for strategy in strategies(engine) {
            let options = GroupByOptions { reproducible_sums, strategy, ..Default::default() };
            let request = GroupBy { options, ..reproducible_request() };
            let sums = engine.group_by(&table, &request).map(|mut got| got.columns.remove(1));
            check(engine, sums, &floats(&[16_778_216.0]), None, format_args!("{request:?}"));
        }
    }
}

/// Each order of the rows, on each number of threads, must give the one answer.
pub fn reproducible_in_any_order(target: &Target) {
    let once = table(0, 120, Spread::Uniform, &[(DType::FLOAT64, hard_for_sums)]);
    let mut rows: Vec<_> = (0..once[0].rows()).cycle().take(sized(300_000, 2000)).collect();
    let in_order = |rows: &[usize]| -> Vec<_> {
        once.iter().map(|data| data.take(rows.iter().copied())).collect()
    };
    let request = reproducible_request();
    let answer = Answer::new(&in_order(&rows), &request);
    for threads in [1, 3, 7] {
        let engine = &target.own_engine(|settings| settings.threads = Some(threads));
        let columns = upload_all(engine, &in_order(&rows));
        answer.check_each(
            engine,
            &columns,
            &request,
            strategies(engine),
            &format!("{threads} threads"),
        );
        Rng::with_seed(threads as u64).shuffle(&mut rows);
    }
}
