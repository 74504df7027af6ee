//! Every row reaches its own place, for any number of groups and any keys.

use fastrand::Rng;
use warpfold::{Aggregation, Column, DType, Engine, GroupBy, GroupByOptions, NullPolicy};

use crate::reference;
use crate::support::Nulls::{self, NoMask, Percent};
use crate::support::{
    Data, Target, Value, check, random_data, sized, strategies, succeed, upload_slice,
};

/// Collects each column after the first `keys`, and compares the lists with the reference's groups.
fn check_arranged(engine: &Engine, table: &[Data], keys: usize, options: GroupByOptions) {
    let what = format!("{} keys like {} with {options:?}", keys, table[0]);
    let lists = (keys..table.len()).map(|at| (at, Aggregation::collect_list(NullPolicy::Include)));
    let request = GroupBy { keys: (0..keys).collect(), aggregations: lists.collect(), options };
    let columns: Vec<Column> =
        table.iter().map(|data| upload_slice(engine, data, 3, false)).collect();
    let got = succeed(engine.group_by(&columns, &request), &what).columns;

    let groups = reference::groups(table, &request);
    let ends = groups.iter().scan(0, |end, group| {
        *end += group.len() as i128;
        Some(*end)
    });
    let offsets = Data::integers(DType::INT32, [0].into_iter().chain(ends));
    for (data, lists) in table.iter().zip(&got).skip(keys) {
        let what = format!("{data} by {what}");
        check(engine, engine.list_offsets(lists), &offsets, None, &what);
        let elements = engine.children(lists).map(|mut children| children.remove(0));
        check(engine, elements, &data.take(groups.iter().flatten().copied()), None, &what);
    }
}

/// Scattered INT64 keys. Each of `groups` is there, and `pick` chooses one for each further row.
fn sparse_keys(
    rng: &mut Rng,
    rows: usize,
    groups: usize,
    pick: fn(&mut Rng, usize) -> usize,
) -> Data {
    let mut ids: Vec<_> =
        (0..rows).map(|row| if row < groups { row } else { pick(rng, groups) }).collect();
    rng.shuffle(&mut ids);
    let key = |id| Value::from_bits(DType::INT64, id as i128 * 0x9E37_79B9_7F4A_7C15);
    Data::new(DType::INT64, ids.into_iter().map(key))
}

fn uniform(rng: &mut Rng, groups: usize) -> usize {
    rng.usize(..groups)
}

fn numbered(rng: &mut Rng, dtype: DType, rows: usize, nulls: Nulls) -> Data {
    let values =
        (0..rows as i128).map(|row| Value::from_bits(dtype, row * 0x1_0000_0001_0000_0001));
    Data { valid: nulls.mask(rng, rows), ..Data::new(dtype, values) }
}

fn dropping_nulls() -> GroupByOptions {
    GroupByOptions { ignore_null_keys: true, ..GroupByOptions::default() }
}

/// Dropped rows take one number more, which may need another bit, byte or pass.
pub fn group_counts(target: &Target, counts: &[usize]) {
    for &groups in &counts[..sized(counts.len(), 1)] {
        let (rng, rows) = (&mut Rng::with_seed(groups as u64), groups + sized(9000, 300));
        let keys = sparse_keys(rng, rows, groups, uniform);
        let table = [keys.clone(), numbered(rng, DType::INT64, rows, NoMask)];
        check_arranged(target.engine(), &table, 1, GroupByOptions::default());

        let nulls = Data { valid: Some(vec![false; 50]), ..keys.take(0..50) };
        let keys = Data::join(&[&nulls, &keys]);
        let table = [keys, numbered(rng, DType::INT32, rows + 50, Percent(30))];
        check_arranged(target.engine(), &table, 1, dropping_nulls());
    }
}

/// Many rows of few keys without a mask, which the CPU numbers by a table with no collisions.
pub fn few_plain_keys(target: &Target) {
    let (rng, rows) = (&mut Rng::with_seed(0), sized(70_000, 700));
    let mut all = [255, 256].map(|groups| sparse_keys(rng, rows, groups, uniform)).to_vec();
    let floats = [0.0, -0.0, f64::NAN, -f64::NAN, 1.0, f64::INFINITY];
    for dtype in [DType::FLOAT32, DType::FLOAT64] {
        let key = |_| Value::from_float(dtype, rng.choice(floats).unwrap());
        all.push(Data::new(dtype, (0..rows).map(key)));
    }
    for keys in all {
        let table = [keys, numbered(rng, DType::INT32, rows, NoMask)];
        check_arranged(target.engine(), &table, 1, GroupByOptions::default());
    }
}

pub fn one_giant_group(target: &Target) {
    let (rng, rows) = (&mut Rng::with_seed(0), sized(150_000, 9000));
    let mostly_one =
        |rng: &mut Rng, groups| if rng.u8(..10) == 0 { rng.usize(..groups) } else { 7 };
    let table =
        [sparse_keys(rng, rows, 5000, mostly_one), numbered(rng, DType::INT64, rows, Percent(10))];
    check_arranged(target.engine(), &table, 1, GroupByOptions::default());
}

/// With keys said to be sorted, rightly and wrongly, and on every strategy of the fold.
pub fn key_types(target: &Target, dtypes: &[DType]) {
    let (engine, rng, rows) = (target.engine(), &mut Rng::with_seed(0), sized(5000, 300));
    let key = |&dtype: &DType| {
        let pool = random_data(rng, dtype, rows / 4, Percent(10));
        pool.take((0..rows).map(|_| rng.usize(..pool.rows())).collect::<Vec<_>>().into_iter())
    };
    let mut table: Vec<_> = dtypes.iter().map(key).collect();
    table.push(numbered(rng, DType::INT16, rows, Percent(10)));
    let keys = dtypes.len();
    let by_key = GroupBy { keys: (0..keys).collect(), ..GroupBy::default() };
    let order = reference::groups(&table, &by_key).into_iter().rev().flatten();
    let sorted: Vec<_> = table.iter().map(|data| data.take(order.clone())).collect();
    for options in [GroupByOptions::default(), dropping_nulls()] {
        check_arranged(engine, &table, keys, options.clone());
        for table in [&table, &sorted] {
            check_arranged(
                engine,
                table,
                keys,
                GroupByOptions { keys_sorted: true, ..options.clone() },
            );
        }
    }
    for strategy in strategies(engine).filter(|_| dtypes == [DType::INT32]) {
        check_arranged(engine, &table, keys, GroupByOptions { strategy, ..dropping_nulls() });
    }
}

/// Two passes over two tiles, for values that are carried along and for ones that are gathered.
pub fn sanitized(target: &Target) {
    let (rng, rows) = (&mut Rng::with_seed(0), 8500);
    let table = [
        sparse_keys(rng, rows, 300, uniform),
        numbered(rng, DType::INT64, rows, Percent(10)),
        random_data(rng, DType::STRING, rows, NoMask),
    ];
    check_arranged(target.engine(), &table, 1, GroupByOptions::default());
}
