//! Nested keys and values in tables so long that a group-by takes them in batches.

use std::cmp::Ordering::Less;

use fastrand::Rng;
use warpfold::{
    Aggregation, Column, DType, Engine, GroupBy, GroupByOptions, Grouped, NullPolicy, Sequence,
};

use super::keys::groups;
use super::tree::{Tree, Type};
use super::types;
use crate::support::{Target, sized, succeed};

const SPARE_BYTES: usize = 64 << 20;

fn ramp(engine: &Engine, dtype: DType, step: i128, rows: usize) -> Column {
    succeed(engine.sequence(dtype, Sequence::Integer { first: 0, step }, rows), "a ramp")
}

/// The result, and the most memory that making it took.
fn measured(engine: &Engine, table: &[Column], request: &GroupBy) -> (Grouped, usize) {
    let before = engine.memory().live_bytes();
    engine.memory().take_peak();
    let grouped = succeed(engine.group_by(table, request), "grouping");
    (grouped, engine.memory().take_peak() - before)
}

pub fn few_groups(target: &Target) {
    let (engine, rng) = (&target.own_engine(|_| {}), &mut Rng::with_seed(0));
    let ([_, _, key_type, value_type, ..], int) = (types(), Type::Flat(DType::INT32));
    let (period, repeats) = (300, sized(5000, 2));
    let [keys, values] = [&key_type, &value_type].map(|ty| ty.random_rows(rng, period, 15));
    let mut repeated = |ty: &Type, rows| {
        succeed(engine.concatenate(&vec![ty.upload(engine, rng, rows, 0); repeats]), "repeating")
    };
    let numbers = ramp(engine, DType::INT32, 1, period * repeats);
    let table = [repeated(&key_type, &keys), repeated(&value_type, &values), numbers];
    let count = Aggregation::count(NullPolicy::Exclude);
    let aggregations = vec![(1, count), (1, Aggregation::MIN), (2, Aggregation::ARG_MAX)];
    for sorted_output in [true, false] {
        let options = GroupByOptions { sorted_output, keys_sorted: true, ..Default::default() };
        let request = GroupBy { keys: vec![0], aggregations: aggregations.clone(), options };
        let (Grouped { columns, strategy }, scratch) = measured(engine, &table, &request);
        assert!(scratch < SPARE_BYTES, "{strategy} took {scratch} bytes");
        let said = succeed(engine.explain(&table, &request), "explaining");
        assert_eq!(said.reason.contains("batches"), strategy == "batched", "{said}");

        let mut groups = groups(&[&keys], false);
        if !sorted_output {
            groups.sort();
        }
        let check = |at: usize, ty: &Type, of_group: &dyn Fn(&[usize]) -> Tree| {
            let wanted: Vec<_> = groups.iter().map(|group| of_group(group)).collect();
            ty.check(engine, Ok(columns[at].clone()), &wanted, &format!("column {at}"));
        };
        let valid = |group: &[usize]| -> Vec<_> {
            group.iter().map(|&row| &values[row]).filter(|&value| *value != Tree::Null).collect()
        };
        let integer = |value| Tree::integer(DType::INT32, value);
        check(0, &key_type, &|group| keys[group[0]].canonical());
        check(1, &int, &|group| integer(repeats * valid(group).len()));
        check(2, &value_type, &|group| {
            let least = valid(group).into_iter().min_by(|a, b| a.compare(b, Less, true));
            least.cloned().unwrap_or(Tree::Null)
        });
        check(3, &int, &|group| integer((repeats - 1) * period + group[group.len() - 1]));
    }
}

/// Row `i` has the key `[4i, 4i + 1, 4i + 2, 4i + 3]` and the value `i`. Elements that are
/// structs must be ranked, which is what takes batches.
pub fn distinct_keys(target: &Target, of_structs: bool) {
    let (engine, rows) = (&target.own_engine(|_| {}), sized(700_000, 700));
    let (offsets, elements) =
        (ramp(engine, DType::INT32, 4, rows + 1), ramp(engine, DType::INT32, 1, 4 * rows));
    let elements = match of_structs {
        true => succeed(engine.make_struct(4 * rows, &[elements]), "the elements"),
        false => elements,
    };
    let keys = succeed(engine.make_list(&offsets, &elements), "the keys");
    let table = [keys, ramp(engine, DType::INT64, 1, rows)];
    let input = engine.memory().live_bytes();
    let aggregations = vec![(1, Aggregation::SUM)];
    let request = GroupBy { keys: vec![0], aggregations, options: GroupByOptions::default() };
    let (Grouped { columns, strategy }, peak) = measured(engine, &table, &request);
    // The result is as large as the input.
    assert!(peak - input < 3 * input + SPARE_BYTES, "{strategy} took {peak} bytes for {input}");

    let [keys, sums] = [0, 1].map(|at| succeed(engine.download(&columns[at]), "downloading"));
    let elements = &keys.children()[0];
    let elements = elements.children().first().unwrap_or(elements);
    let (elements, mut sums) = (elements.values::<i32>(), sums.values::<i64>());
    for (row, &sum) in sums.iter().enumerate() {
        let key = &elements[keys.element_rows(row).unwrap()];
        assert!(key.iter().copied().eq((0..4).map(|at| 4 * sum as i32 + at)), "{key:?} has {sum}");
    }
    sums.sort_unstable();
    assert!(sums.into_iter().eq(0..rows as i64));
}
