//! Input ten times the plan's limit, and allocations that are refused.

use warpfold::query::{
    Execution, NamedTable, Next, Output, Query, RunOptions, Type, Value, Window, col, count, rank,
    row_number,
};
use warpfold::{Account, Column, Engine, Error, HostColumn};

use crate::support::{drive, longs, read_longs, schema, sized};

const BATCH_ROWS: i64 = 10_000;
/// A key, a number and a short string.
const ROW_BYTES: usize = 8 + 8 + 4 + 6;
/// Each key comes this often.
const REPEATS: i64 = 4;

fn rows() -> i64 {
    sized(1_600_000, 400_000)
}

fn key(id: i64) -> i64 {
    id * 7919 % (rows() / REPEATS)
}

fn input() -> Query {
    Query::input(&schema(&[("key", Type::LONG), ("id", Type::LONG), ("text", Type::STRING)]))
        .unwrap()
}

fn batches(engine: &Engine) -> impl Iterator<Item = Vec<Column>> {
    (0..rows() / BATCH_ROWS).map(|at| {
        let ids = at * BATCH_ROWS..(at + 1) * BATCH_ROWS;
        let texts = HostColumn::from_strings(ids.clone().map(|id| format!("{:06}", key(id))));
        vec![
            longs(engine, ids.clone().map(key)),
            longs(engine, ids),
            engine.upload(&texts).unwrap(),
        ]
    })
}

/// The rows of these columns, and the bytes that were spilled, within a tenth of the input's size.
fn within_a_tenth<const N: usize>(
    engine: &Engine,
    query: &Query,
    names: [&str; N],
) -> (Vec<[i64; N]>, u64) {
    let limit = rows() as usize * ROW_BYTES / 10;
    let options = RunOptions { memory_limit: Some(limit), ..RunOptions::default() };
    let (mut execution, mut found) = (engine.execute(query, &options).unwrap(), Vec::new());
    let take = |table: NamedTable| {
        let columns = names.map(|name| read_longs(engine, &table, name));
        found.extend((0..table.row_count()).map(|row| columns.each_ref().map(|of| of[row])));
    };
    drive(&mut execution, batches(engine), take).unwrap();
    let report = execution.report();
    assert!(report.peak_bytes.is_some_and(|peak| 0 < peak && peak <= limit), "{report}");
    assert_eq!(engine.memory().live_bytes(), 0);
    (found, report.operators.iter().map(|of| of.spilled_bytes).sum())
}

fn sorted_by_key() -> Vec<[i64; 2]> {
    let mut expected: Vec<_> = (0..rows()).map(|id| [key(id), id]).collect();
    expected.sort_by_key(|row| -row[0]);
    expected
}

pub fn an_aggregate_spills(engine: &Engine) {
    let results = [
        col("id").sum().alias("sum"),
        col("id").first().alias("first"),
        col("key").max().alias("key"),
    ];
    let grouped = input().group_by([col("text")]).aggregate(results).unwrap();
    let query = grouped.order_by([col("text").desc()]).unwrap();
    let (found, spilled) = within_a_tenth(engine, &query, ["key", "first", "sum"]);
    let group = |rows: &[[i64; 2]]| [rows[0][0], rows[0][1], rows.iter().map(|row| row[1]).sum()];
    assert!(found.into_iter().eq(sorted_by_key().chunks(REPEATS as usize).map(group)));
    assert!(spilled > 0);
}

pub fn a_sort_spills(engine: &Engine) {
    let query = input().order_by([col("text").desc()]).unwrap();
    let (found, spilled) = within_a_tenth(engine, &query, ["key", "id"]);
    assert!(found == sorted_by_key());
    // The runs are too many for one merge.
    assert!(spilled as usize >= 2 * rows() as usize * ROW_BYTES);
}

pub fn a_top_n_needs_little(engine: &Engine) {
    for (n, spills) in [(10, false), (rows() as usize / 4, true)] {
        let query = input().order_by([col("key").desc()]).unwrap().limit(n).unwrap();
        let (found, spilled) = within_a_tenth(engine, &query, ["key", "id"]);
        assert!(found == sorted_by_key()[..n]);
        assert_eq!(spilled > 0, spills);
    }
}

pub fn a_window_spills(engine: &Engine) {
    let window = Window::partition_by([col("key")]).order_by([col("id")]);
    let columns =
        [col("id"), rank().over(&window).alias("rank"), col("id").sum().over(&window).alias("sum")];
    let (mut found, spilled) =
        within_a_tenth(engine, &input().select(columns).unwrap(), ["id", "rank", "sum"]);
    let step = rows() / REPEATS;
    let expected =
        |id: i64| [id, id / step + 1, (0..=id / step).map(|back| id - back * step).sum()];
    found.sort_unstable();
    assert!(found.into_iter().eq((0..rows()).map(expected)));
    assert!(spilled > 0);
}

pub fn a_plan_spills_when_told(engine: &Engine) {
    let sorted =
        input().select([col("key"), col("id")]).unwrap().order_by([col("key").desc()]).unwrap();
    let counted = input().group_by([col("key")]).aggregate([count()]).unwrap();
    for query in [sorted, counted.order_by([col("key").desc()]).unwrap()] {
        let options = RunOptions { output: Output::Whole, ..RunOptions::default() };
        let (mut execution, mut source) =
            (engine.execute(&query, &options).unwrap(), batches(engine).take(4));
        let (mut written, mut freed) = (0, 0);
        let found = loop {
            match execution.next().unwrap() {
                Next::Batch(table) => break table,
                Next::Input => execution.push(source.next().as_deref()).unwrap(),
                _ => {}
            }
            let before = engine.memory().live_bytes();
            written += execution.spill().unwrap();
            freed += before - engine.memory().live_bytes();
        };
        assert!(written > 0 && freed > 0);
        let expected = engine.collect_from(&query, batches(engine).take(4).map(Ok)).unwrap();
        assert!(found.rows() == expected.rows());
    }
}

/// Whichever allocation fails, and any after it, the answer is right or the error says why.
pub fn refused_allocations(engine: &Engine) {
    let texts = HostColumn::from_strings((0..3000).map(|id| format!("t{}", id % 7)));
    let columns = [("id", longs(engine, 0..3000)), ("text", engine.upload(&texts).unwrap())];
    let source = Query::of(&engine.named_table(columns).unwrap()).filter(col("id").gt(99)).unwrap();
    let window = Window::partition_by([col("text")]).order_by([col("id").desc()]);
    let queries = [
        source
            .group_by([col("text")])
            .aggregate([col("id").times(2).sum(), col("id").median()])
            .unwrap()
            .order_by([col("text")]),
        source.with_column("n", row_number().over(&window)).unwrap().filter(col("n").le(2)),
        source.order_by([col("text").desc()]).unwrap().limit(5),
        source.filter(col("id").lt(0)).unwrap().aggregate([count()]),
    ];
    let live = engine.memory().live_bytes();
    for query in queries.map(Result::unwrap) {
        let run = |refused: std::ops::Range<usize>| {
            let options = RunOptions { output: Output::Whole, ..RunOptions::default() };
            let mut execution: Execution = engine.execute(&query, &options).unwrap();
            let mut found = None;
            engine.memory().refuse_requests(refused);
            let outcome = drive(&mut execution, std::iter::empty(), |table| found = Some(table));
            let requests = engine.memory().refuse_requests(0..0);
            let rows: Result<Vec<Vec<Value>>, _> =
                outcome.and_then(|()| found.take().unwrap().rows());
            assert_eq!(engine.memory().live_bytes(), live);
            (rows, requests)
        };
        let (expected, requests) = run(usize::MAX - 1..usize::MAX);
        assert!(requests > 0 && expected.as_ref().is_ok_and(|rows| !rows.is_empty()));
        for at in (0..requests).step_by(sized(1, 7) as usize) {
            for end in [at + 1, usize::MAX] {
                let outcome = run(at..end).0;
                let is_short = matches!(outcome, Err(Error::OutOfMemory { .. }));
                assert!(is_short || outcome == expected, "request {at}: {outcome:?}");
            }
        }
    }
}

/// The widest rows come together in every run.
pub fn a_sort_of_uneven_rows_spills(engine: &Engine) {
    let text = |id: i64| if id % 50 == 0 { "z".repeat(4000) } else { format!("{:06}", key(id)) };
    let batches = (0..100).map(|at| {
        let ids = at * 1000..(at + 1) * 1000;
        let texts = engine.upload(&HostColumn::from_strings(ids.clone().map(text))).unwrap();
        vec![longs(engine, ids.clone().map(key)), longs(engine, ids), texts]
    });
    let query = input().order_by([col("text")]).unwrap();
    let options = RunOptions { memory_limit: Some(2 << 20), ..RunOptions::default() };
    let (mut execution, mut found) = (engine.execute(&query, &options).unwrap(), Vec::new());
    drive(&mut execution, batches, |table| found.extend(read_longs(engine, &table, "id"))).unwrap();
    let mut expected: Vec<_> = (0..100_000).collect();
    expected.sort_by_cached_key(|&id| text(id));
    assert!(found == expected);
}

pub fn a_query_in_an_account_goes_on_once_it_has_room(engine: &Engine) {
    let table = engine.named_table([("id", longs(engine, 0..100_000))]).unwrap();
    let query = Query::of(&table).select([col("id").plus(1).alias("next")]).unwrap();
    let account = engine.open_account(64 << 20, None);
    Account::enter(Some(account.clone()));
    let mut execution = engine.execute(&query, &RunOptions::default()).unwrap();
    let refusal = drive(&mut execution, std::iter::empty(), drop);
    assert!(matches!(refusal, Err(Error::OutOfMemory { limit: 0, .. })), "{refusal:?}");
    assert!(engine.upload(&HostColumn::from_strings(["one"])).is_err());
    Account::enter(None);
    account.memory().allow(32 << 20);
    let mut found = Vec::new();
    let take = |batch| found.extend(read_longs(engine, &batch, "next"));
    drive(&mut execution, std::iter::empty(), take).unwrap();
    assert!(found.into_iter().eq(1..=100_000));
}
