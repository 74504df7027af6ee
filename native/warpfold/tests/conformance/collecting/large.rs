//! Histograms and sets of groups too large for the quadratic reference.

use std::collections::BTreeMap;

use fastrand::Rng;
use warpfold::{
    Aggregation, Column, DType, Engine, GroupBy, GroupByOptions, HostColumn, NanEquality,
    NullEquality, NullPolicy,
};

use crate::support::{Target, sized, succeed};

type Entries = Vec<(Option<i64>, i64)>;

/// In the order in which the values first occur.
fn counted(values: &[Option<i64>]) -> Entries {
    let (mut places, mut entries) = (BTreeMap::new(), Entries::new());
    for &value in values {
        let place = *places.entry(value).or_insert_with(|| {
            entries.push((value, 0));
            entries.len() - 1
        });
        entries[place].1 += 1;
    }
    entries
}

fn optional_values(column: &HostColumn) -> Vec<Option<i64>> {
    let values = column.values().into_iter().enumerate();
    values.map(|(row, value)| column.is_valid(row).then_some(value)).collect()
}

fn by_key(engine: &Engine, table: &[Column], kinds: &[Aggregation]) -> Vec<Column> {
    let aggregations = kinds.iter().map(|kind| (1, kind.clone())).collect();
    let options = GroupByOptions { sorted_output: true, ..GroupByOptions::default() };
    succeed(engine.group_by(table, &GroupBy { keys: vec![0], aggregations, options }), "grouping")
        .columns
}

fn check_histograms(engine: &Engine, histograms: &Column, wanted: &[Entries], copies: i64) {
    let lists = succeed(engine.download(histograms), "the histograms");
    let fields = lists.children()[0].children();
    let (values, counts) = (optional_values(&fields[0]), fields[1].values::<i64>());
    assert_eq!(lists.rows(), wanted.len());
    for (group, wanted) in wanted.iter().enumerate() {
        let got = lists.element_rows(group).unwrap().map(|row| (values[row], counts[row]));
        assert!(got.eq(wanted.iter().map(|&(value, count)| (value, count * copies))), "{group}");
    }
}

/// Each group has so many rows, drawn from so many values.
fn check_groups(engine: &Engine, shapes: &[(usize, i64)]) {
    let rng = &mut Rng::with_seed(shapes.len() as u64);
    let mut group = |&(rows, values): &(usize, i64)| -> Vec<_> {
        (0..rows).map(|_| (rng.u8(..50) > 0).then(|| (rng.i64(0..values) - 1) << 20)).collect()
    };
    let groups: Vec<_> = shapes.iter().map(&mut group).collect();
    let wanted: Vec<_> = groups.iter().map(|values| counted(values)).collect();
    let keys: Vec<_> = (0..).zip(&groups).flat_map(|(key, of)| vec![key; of.len()]).collect();
    let all = groups.concat();
    // A null lies over a value that valid rows have too.
    let values: Vec<_> = all.iter().map(|value| value.unwrap_or(0)).collect();
    let table = [
        HostColumn::from_values::<i32>(DType::INT32, &keys),
        HostColumn::from_values(DType::INT64, &values).with_validity(|row| all[row].is_some()),
    ]
    .map(|column| succeed(engine.upload(&column), "uploading"));

    let set =
        Aggregation::collect_set(NullPolicy::Include, NullEquality::Equal, NanEquality::AllEqual);
    let got = by_key(engine, &table, &[Aggregation::HISTOGRAM, set]);
    check_histograms(engine, &got[1], &wanted, 1);
    let elements = succeed(engine.download(&got[2]), "the sets").children()[0].clone();
    assert!(optional_values(&elements).into_iter().eq(wanted.concat().iter().map(|e| e.0)));

    let twice = [0, 1].map(|at| succeed(engine.concatenate(&vec![got[at].clone(); 2]), "joining"));
    let merged = by_key(engine, &twice, &[Aggregation::MERGE_HISTOGRAM]);
    check_histograms(engine, &merged[1], &wanted, 2);
}

pub fn large_groups(target: &Target) {
    let (engine, rows) = (&target.own_engine(|_| {}), sized(40_000, 400));
    let even = [(rows, 1 << 40), (1, 1), (rows, 3), (rows, 30_000), (rows, 1 << 40), (rows, 900)];
    check_groups(engine, &[&even[..], &vec![(9, 6); rows / 10]].concat());
    // The first is more than one thread's share.
    check_groups(engine, &[(4 * rows, 50_000), (7, 3)]);
}
