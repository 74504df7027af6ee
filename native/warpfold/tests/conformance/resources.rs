//! The memory limit, and calls from many threads.

use std::sync::Barrier;

use warpfold::{
    Aggregation, DType, Engine, Error, GroupBy, GroupByOptions, OnOverflow, OrderBy, RoundMode,
};

use crate::reference::numbers::round_float;
use crate::support::{
    Data, Nulls, RAMP, Target, check, check_error, sized, strategies, succeed, upload_all,
};
use crate::workload::{Answer, Workload};

fn mixed_workload(rows: usize, groups: usize) -> Workload {
    let kinds = vec![Aggregation::SUM, Aggregation::MIN, Aggregation::MEAN];
    Workload {
        rows,
        groups,
        keys: vec![(DType::STRING, Nulls::Percent(2))],
        values: vec![(DType::FLOAT64, Nulls::Percent(10), kinds)],
        ..Workload::default()
    }
}

/// Runs `call` with less and less of the memory that it needs. Each run must give a result that
/// passes `verify` or the out-of-memory error, and leave nothing behind.
fn starve<T>(
    engine: &Engine,
    what: &str,
    call: impl Fn() -> warpfold::Result<T>,
    verify: impl Fn(T, &str),
) {
    let memory = engine.memory();
    let before = memory.live_bytes();
    memory.take_peak();
    let result = succeed(call(), what);
    let needed = memory.take_peak() - before;
    verify(result, what);

    let (steps, mut failures) = (sized(24, 3), 0);
    for free in (0..steps).rev().map(|step| needed * step / steps) {
        // An allocator may round a request up, so the last bytes are left alone.
        let excess = (memory.limit() - before).saturating_sub(free + 1024);
        let ballast = succeed(engine.sequence(DType::INT64, RAMP, excess / 8), "ballast");
        let (what, result) = (format!("{what} with {free} of {needed} bytes"), call());
        drop(ballast);
        match result {
            Ok(result) => verify(result, &what),
            Err(Error::OutOfMemory { limit, .. }) if limit == memory.limit() => failures += 1,
            Err(other) => panic!("{what}: {other:?}"),
        }
        assert_eq!(memory.live_bytes(), before, "{what}: live bytes");
    }
    assert!(failures > 0, "{what} never ran out of memory");
    verify(succeed(call(), what), &format!("{what}, after running out"));
    assert_eq!(memory.live_bytes(), before, "{what}: live bytes at the end");
}

pub fn memory_limit(target: &Target) {
    let engine = &target.own_engine(|settings| settings.memory_limit = Some(96 << 20));
    check_error(
        engine.sequence(DType::INT64, RAMP, 13 << 20),
        "OutOfMemory",
        "100663296",
        "a ramp",
    );

    let mut workload = mixed_workload(sized(70_000, 2000), sized(3000, 500));
    let table = workload.table();
    let columns = upload_all(engine, &table);
    workload.options.sorted_output = true;
    let answer = Answer::new(&table, &workload.request());
    for strategy in strategies(engine) {
        let what = format!("group-by forcing {strategy:?}");
        workload.options.strategy = strategy;
        let call = || engine.group_by(&columns, &workload.request());
        starve(engine, &what, call, |got, what| answer.check(engine, &got.columns, what));
    }
    let same_keys = |got, what: &str| check(engine, Ok(got), &table[0], None, what);
    starve(engine, "encoding", || engine.dictionary_encode(&columns[0]), same_keys);
    starve(engine, "concatenating", || engine.concatenate(&columns[..1]), same_keys);
    let order = [OrderBy::asc(0)];
    let sorted = table[0].take(crate::reference::sort_order(&table, &order).into_iter());
    starve(
        engine,
        "sorting",
        || engine.order_by(&columns, &order),
        |mut got, what| {
            check(engine, Ok(got.remove(0)), &sorted, None, what);
        },
    );
    drop(columns);
    assert_eq!(engine.memory().live_bytes(), 0);
}

pub fn memory_follows_groups(target: &Target) {
    let engine = &target.own_engine(|_| {});
    let rows = sized(20_000_000, 20_000);
    // A ramp of bytes wraps, and so has 256 keys.
    let table = [succeed(engine.sequence(DType::UINT8, RAMP, rows), "a ramp")];
    let options = GroupByOptions { sorted_output: true, ..GroupByOptions::default() };
    let request = GroupBy { keys: vec![0], aggregations: vec![(0, Aggregation::SUM)], options };
    engine.memory().take_peak();
    let mut grouped = succeed(engine.group_by(&table, &request), "grouping");
    let scratch = engine.memory().take_peak() - rows;
    assert!(scratch < 64 << 20, "{} took {scratch} bytes for 256 groups", grouped.strategy);
    let sums = (0..256).map(|key| (key * (rows - key).div_ceil(256)) as i128);
    check(engine, Ok(grouped.columns.remove(1)), &Data::integers(DType::INT64, sums), None, "sums");
}

/// Hundreds of states, which each of a CPU's threads would otherwise hold for every group.
pub fn memory_of_wide_requests(target: &Target) {
    let engine = &target.own_engine(|settings| settings.threads = Some(16));
    let (groups, repeats, width) = (5000, sized(210, 2), sized(120, 3));
    let keys = Data::integers(DType::INT64, (0..groups).map(|key| key << 40));
    let keys = succeed(engine.concatenate(&vec![keys.upload(engine); repeats]), "the keys");
    let values = succeed(engine.sequence(DType::INT64, RAMP, keys.rows()), "a ramp");
    let table: Vec<_> = [keys].into_iter().chain(vec![values; width]).collect();
    let options = GroupByOptions { sorted_output: true, ..GroupByOptions::default() };
    let aggregations = (1..=width).map(|column| (column, Aggregation::WIDE_SUM)).collect();
    let request = GroupBy { keys: vec![0], aggregations, options };
    let before = engine.memory().live_bytes();
    engine.memory().take_peak();
    let grouped = succeed(engine.group_by(&table, &request), "grouping");
    let scratch = engine.memory().take_peak() - before;
    assert!(scratch < 64 << 20, "{} took {scratch} bytes", grouped.strategy);
    let n = repeats as i128;
    let sums = (0..groups).map(|key| n * key + groups * n * (n - 1) / 2);
    let sums = Data::integers(DType::decimal128(0), sums);
    for column in grouped.columns.into_iter().skip(1) {
        check(engine, Ok(column), &sums, None, "sums");
    }
}

pub fn eight_threads(target: &Target) {
    let engine = &target.own_engine(|_| {});
    let workload = mixed_workload(sized(70_000, 1000), 200);
    let (table, request) = (workload.table(), workload.request());
    let (shared, answer) = (upload_all(engine, &table), Answer::new(&table, &request));
    let start = Barrier::new(8);
    let work = |thread: usize| {
        start.wait();
        for round in 0..sized(4, 1) {
            let what = format!("thread {thread}, round {round}");
            answer.check(
                engine,
                &succeed(engine.group_by(&shared, &request), &what).columns,
                &what,
            );
            let (seed, rows) = ((thread * 10 + round) as u64, sized(6000, 500));
            Workload { seed, rows, groups: 1 << (thread + round), ..Workload::default() }
                .check(engine);
        }
        let own = succeed(engine.slice(&shared[1], thread..900), "slicing");
        engine.round(&own, thread as i32, RoundMode::HalfUp, OnOverflow::Wrap)
    };
    let rounded = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|thread| scope.spawn(move || work(thread))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect::<Vec<_>>()
    });
    // These results outlive the threads that made them.
    for (thread, got) in rounded.into_iter().enumerate() {
        let (input, places) = (table[1].take(thread..900), thread as i32);
        let wanted =
            input.map(input.dtype, |x| round_float(input.dtype, x, places, RoundMode::HalfUp));
        check(engine, got, &wanted, Some(&input), format_args!("rounding on thread {thread}"));
    }
    drop(shared);
    assert_eq!(engine.memory().live_bytes(), 0);
}
