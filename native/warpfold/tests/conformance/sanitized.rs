//! A few small calls that between them launch every kernel, for checkers of data races, under which
//! one launch can take half a second. No test here makes more than about eight group-bys.

use fastrand::Rng;
use warpfold::{Aggregation, DType, GroupByOptions, HostColumn, OrderBy};

use crate::accuracy::{merge_request, partial_moments};
use crate::groupby::kinds_for;
use crate::sort::check_sort;
use crate::support::Nulls::{NoMask, Percent};
use crate::support::{
    Data, Target, check, random_data, strategies, succeed, upload_all, upload_slice,
};
use crate::workload::{Answer, Pattern, Spread, Workload};

const ROWS: usize = 3001;
/// At least as many as any backend has strategies, with one for the planner's choice.
const SHARES: usize = 17;

/// Dense keys suit every strategy, so none hands over to another.
fn dense() -> Workload {
    Workload { rows: ROWS, groups: 40, pattern: Pattern::Dense, ..Workload::default() }
}

/// Every state on one strategy. Shares past the last strategy start again, with other data.
pub fn states(target: &Target, share: usize) {
    let (engine, seed) = (target.engine(), share as u64);
    assert!(strategies(engine).count() <= SHARES, "some strategy has no test");
    let strategy = || (0..).flat_map(|_| strategies(engine)).nth(share);
    let of = |dtype, kinds| Workload { seed, values: vec![(dtype, Percent(10), kinds)], ..dense() };
    let every_kind = |dtype| of(dtype, kinds_for(dtype));
    let options = GroupByOptions { reproducible_sums: true, ..GroupByOptions::default() };
    let workloads = [
        every_kind(DType::FLOAT64),
        every_kind(DType::INT64),
        every_kind(DType::STRING),
        every_kind(DType::decimal128(-10)),
        Workload { options, ..of(DType::FLOAT64, vec![Aggregation::SUM, Aggregation::MEAN]) },
        Workload { seed, spread: Spread::Clustered, ..dense() },
        // Hot keys among more groups than a small table holds.
        Workload {
            seed,
            rows: 3 * ROWS,
            groups: 50_000,
            spread: Spread::Skewed,
            ..Workload::default()
        },
    ];
    workloads.iter().for_each(|workload| workload.check_each(engine, strategy()));

    let table: Vec<_> = partial_moments(seed, 40, Spread::Uniform);
    let columns = upload_all(engine, &table);
    let request = merge_request();
    Answer::new(&table, &request).check_each(engine, &columns, &request, strategy(), "merging");
}

pub fn keys(target: &Target) {
    let string = vec![(DType::STRING, Percent(5))];
    let options = GroupByOptions { ignore_null_keys: true, ..GroupByOptions::default() };
    let workloads = [
        Workload { keys: string.clone(), ..dense() },
        Workload { keys: string.clone(), longest: 14, options, ..dense() },
        Workload { keys: string.clone(), longest: 40, ..dense() },
        Workload { keys: string, dictionaries: vec![0, 1], ..dense() },
        Workload { keys: vec![(DType::INT64, NoMask), (DType::FLOAT64, Percent(5))], ..dense() },
        Workload { keys: vec![(DType::decimal128(0), NoMask); 2], ..dense() },
    ];
    workloads.iter().for_each(|workload| workload.check_each(target.engine(), [None]));
}

pub fn planning(target: &Target) {
    let engine = target.engine();
    let options = GroupByOptions { keys_sorted: true, ..GroupByOptions::default() };
    let sorted = Workload { groups: 1000, spread: Spread::Clustered, options, ..dense() };
    sorted.check_each(engine, [None]);
    Workload { spread: Spread::Uniform, ..sorted }.check_each(engine, [None]);
    Workload { rows: 3 * ROWS, groups: 9000, ..Workload::default() }.check_each(engine, [None]);
    Workload { groups: 100_000, spread: Spread::Stragglers, ..dense() }.check_each(engine, [None]);
    let columns = upload_all(engine, &dense().table());
    let said = succeed(engine.explain(&columns, &dense().request()), "explaining");
    assert!(engine.strategies().contains(&said.strategy), "{said}");
}

pub fn sorting(target: &Target, dtype: DType) {
    let table = [random_data(&mut Rng::with_seed(0), dtype, 3 * ROWS, Percent(10))];
    let columns = [table[0].upload(target.engine())];
    check_sort(target.engine(), &table, &columns, &[OrderBy::asc(0)], "one key");
}

pub fn copying(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    for dtype in [DType::INT64, DType::STRING] {
        let data = random_data(rng, dtype, ROWS, Percent(10));
        let column = upload_slice(engine, &data, 3, false);
        let joined = engine.concatenate(&[column.clone(), column.clone()]);
        check(engine, joined, &Data::join(&[&data, &data]), None, "concatenating");
        let flags = (0..ROWS).map(|row| data.get(row).is_none().into());
        check(engine, engine.is_null(&column), &Data::integers(DType::BOOL8, flags), None, "nulls");
    }
    let elements = HostColumn::from_values(DType::INT32, &[7, 8, 9]);
    let list = succeed(engine.upload(&HostColumn::from_lists(&[0, 1, 3], elements)), "uploading");
    let last = succeed(engine.slice(&list, 1..2), "slicing");
    let repeated = succeed(engine.repeat(&last, ROWS), "repeating");
    let joined = succeed(engine.concatenate(&[last, repeated]), "concatenating");
    let elements = engine.children(&joined).map(|mut children| children.remove(0));
    check(engine, elements, &Data::integers(DType::INT32, [8, 9].repeat(ROWS + 1)), None, "lists");
}
