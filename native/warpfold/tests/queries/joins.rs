//! What joins promise besides their rows.

use warpfold::parquet::{Compression, WriteOptions};
use warpfold::query::{
    Join, Next, Output, Query, RunOptions, Side, Type, Value, Zone, col, count, lit, struct_of,
};
use warpfold::{DType, Engine, Error, HostColumn};

use crate::support::{drive, longs, read_longs, schema};

const NULL: i64 = i64::MIN;

fn table(engine: &Engine, columns: &[(&str, &[i64])]) -> Query {
    let column = |values: &[i64]| {
        let host =
            HostColumn::from_values(DType::INT64, values).with_validity(|row| values[row] != NULL);
        engine.upload(&host).unwrap()
    };
    Query::of(
        &engine.named_table(columns.iter().map(|&(name, values)| (name, column(values)))).unwrap(),
    )
}

fn numbers(engine: &Engine, name: &str, values: impl IntoIterator<Item = i64>) -> Query {
    Query::of(&engine.named_table([(name, longs(engine, values))]).unwrap())
}

fn sorted_rows(engine: &Engine, query: &Query) -> Vec<Vec<i64>> {
    let number = |value| if let Value::Integer(value) = value { value as i64 } else { NULL };
    let rows = engine.collect(query).unwrap().rows().unwrap().into_iter();
    let mut rows: Vec<Vec<_>> = rows.map(|row| row.into_iter().map(number).collect()).collect();
    rows.sort_unstable();
    rows
}

fn run(engine: &Engine, query: &Query, memory_limit: Option<usize>) -> (Vec<Vec<Value>>, String) {
    let options = RunOptions { memory_limit, output: Output::Whole, ..RunOptions::default() };
    let (mut execution, mut rows) = (engine.execute(query, &options).unwrap(), Vec::new());
    drive(&mut execution, std::iter::empty(), |table| rows = table.rows().unwrap()).unwrap();
    let progress = execution.progress();
    assert!(Some(progress.rows) <= progress.total_rows);
    (rows, execution.report().to_string())
}

pub fn a_struct_raises_nothing_for_a_dropped_row(engine: &Engine) {
    let quotient =
        struct_of([lit(10_i64).quotient(col("a")).alias("q"), lit(7_i64).alias("seven")]);
    let l = table(engine, &[("k", &[1, 2, 3]), ("a", &[1, 0, 5])]).with_column("s", quotient);
    let (l, r) = (l.unwrap(), numbers(engine, "k", [1, 3, 4]));
    let fields = || ["q", "seven"].map(|name| col("s").field(name).alias(name));
    for joined in [r.join(&l, Join::left().using("k")), l.join(&r, Join::right().using("k"))] {
        let found = sorted_rows(engine, &joined.unwrap().select(fields()).unwrap());
        assert_eq!(found, [[NULL, NULL], [2, 7], [10, 7]]);
    }
}

pub fn known_answers(engine: &Engine) {
    let (k, a): (&[i64], &[i64]) = (&[1, 1, 2, NULL, 7], &[10, 30, 20, 40, NULL]);
    let l = table(engine, &[("id", &[1, 2, 3, 4, 5]), ("k", k), ("a", a)]);
    let r = table(engine, &[("k", &[1, 1, 2, NULL, 9]), ("b", &[20, 20, 5, 1, 9])]);
    let (known, none) =
        (r.filter(col("k").is_not_null()).unwrap(), r.filter(col("b").lt(0)).unwrap());
    let ids = |right: &Query, how: Join| {
        sorted_rows(engine, &l.join(right, how.using("k")).unwrap().select([col("id")]).unwrap())
            .concat()
    };
    assert_eq!(ids(&r, Join::null_aware_anti()), []);
    assert_eq!(ids(&known, Join::null_aware_anti()), [5]);
    assert_eq!(ids(&none, Join::null_aware_anti()), [1, 2, 3, 4, 5]);
    assert_eq!(ids(&r, Join::anti()), [4, 5]);
    assert_eq!(ids(&r, Join::semi().nulls_equal().matching(col("a").gt(col("b")))), [2, 3, 4]);
    for side in [Side::Left, Side::Right] {
        let rows = |right, how: Join| {
            sorted_rows(engine, &l.join(right, how.using("k").building(side)).unwrap())
        };
        let full = rows(&r, Join::full());
        assert_eq!(full[..2], [[NULL, NULL, NULL, 1], [NULL, 9, NULL, 9]]);
        assert_eq!(
            (full.len(), &full[7..]),
            (9, &[vec![4, NULL, 40, NULL], vec![5, 7, NULL, NULL]][..])
        );
        assert_eq!(rows(&r, Join::right())[..2], full[..2]);
        assert_eq!(
            rows(&none, Join::left()).iter().map(|row| row[3]).collect::<Vec<_>>(),
            [NULL; 5]
        );
    }
    let crossed = l.join(&r.select([col("b")]).unwrap(), Join::inner()).unwrap();
    assert_eq!(
        sorted_rows(engine, &crossed.aggregate([count(), col("a").sum()]).unwrap()),
        [[25, 500]]
    );
}

pub fn mistakes_are_named(engine: &Engine) {
    let left = table(engine, &[("k", &[1]), ("v", &[2])]);
    let right = left.with_column("text", lit("x")).unwrap();
    let by_k = |join: Join| join.using("k");
    for (join, text) in [
        (by_k(Join::inner()), "two columns are named \"v\""),
        (Join::semi().using("text"), "there is no column \"text\"; the columns are k, v"),
        (Join::semi().on(col("k"), col("text")), "the keys k and text are INT64 and STRING"),
        (by_k(Join::semi()).matching(col("v").gt(0)), "both sides of the join have a column \"v\""),
        (by_k(Join::semi()).matching(col("k")), "it must be BOOL8"),
        (Join::semi().on(col("k").sum(), col("k")), "cannot be in a key"),
        (Join::null_aware_anti(), "takes one key"),
        (by_k(Join::null_aware_anti()).matching(lit(true)), "takes no condition"),
        (by_k(Join::null_aware_anti()).building(Side::Left), "always builds its right side"),
        (by_k(Join::exists("v")), "two columns are named \"v\""),
    ] {
        let error = left.join(&right, join).unwrap_err().to_string();
        assert!(error.contains(text), "{error}");
    }
    let doubled = (0..9).try_fold(left, |query, _| query.join(&query, by_k(Join::semi())));
    assert!(doubled.unwrap_err().to_string().contains("over 256 operators"));
    let input = Query::input(&schema(&[("k", Type::LONG)])).unwrap();
    let error = engine.collect(&input.join(&input, by_k(Join::inner())).unwrap()).unwrap_err();
    assert!(error.to_string().contains("several sources"), "{error}");
}

/// On either side, and whether or not that side may be absent.
pub fn a_dropped_row_raises_nothing(engine: &Engine) {
    let kept = numbers(engine, "k", [2, 5, 7]);
    let failing =
        numbers(engine, "k", [0, 2, 5]).with_column("q", lit(10_i64).quotient(col("k"))).unwrap();
    let failing = failing.with_column("s", struct_of([col("k").alias("own")])).unwrap();
    for side in [Side::Left, Side::Right] {
        let quotients = |left: &Query, right: &Query, how: Join| {
            let joined = left.join(right, how.using("k").building(side)).unwrap();
            sorted_rows(engine, &joined.select([col("q"), col("s").field("own")]).unwrap())
        };
        assert_eq!(quotients(&kept, &failing, Join::inner()), [[2, 5], [5, 2]]);
        assert_eq!(quotients(&kept, &failing, Join::left()), [[NULL, NULL], [2, 5], [5, 2]]);
        assert_eq!(quotients(&failing, &kept, Join::right()), [[NULL, NULL], [2, 5], [5, 2]]);
        let full = kept.join(&failing, Join::full().using("k").building(side)).unwrap();
        assert!(matches!(engine.collect(&full), Err(Error::Arithmetic(_))));
    }
    let divides = Join::inner().using("k").matching(lit(10).quotient(col("k").minus(5)).lt(0));
    let joined = kept.join(&kept, divides).unwrap();
    assert_eq!(sorted_rows(engine, &joined.limit(1).unwrap()), [[2]]);
    assert!(matches!(engine.collect(&joined), Err(Error::Arithmetic(_))));
}

pub fn a_joined_query_takes_the_zone(engine: &Engine) {
    let hours = |name| {
        numbers(engine, "k", [0]).with_column(name, col("k").timestamp_seconds().hour()).unwrap()
    };
    let zone = |hours: i32| Zone::new(hours * 3600, &[], false).unwrap();
    let joined = hours("a").join(&hours("b"), Join::inner().using("k")).unwrap();
    let joined = joined
        .join(&hours("c").with_time_zone(zone(5)).unwrap(), Join::inner().using("k"))
        .unwrap();
    assert_eq!(sorted_rows(engine, &joined), [[0, 0, 0, 5]]);
    assert_eq!(sorted_rows(engine, &joined.with_time_zone(zone(2)).unwrap()), [[0, 2, 2, 5]]);
}

/// 100,000 rows on each side of one key.
pub fn output_comes_in_batches(engine: &Engine) {
    let side = |name| numbers(engine, name, 0..100_000).with_column("k", lit(1)).unwrap();
    let (left, right) = (side("a"), side("b"));
    let joined = left.join(&right, Join::inner().using("k")).unwrap();
    let options = RunOptions { memory_limit: Some(32 << 20), ..RunOptions::default() };
    let (mut execution, mut rows) = (engine.execute(&joined, &options).unwrap(), 0);
    while rows < 1_000_000 {
        let Next::Batch(batch) = execution.next().unwrap() else { continue };
        let pairs =
            read_longs(engine, &batch, "a").into_iter().zip(read_longs(engine, &batch, "b"));
        assert!(pairs.zip(rows..).all(|(pair, at)| pair == (at / 100_000, at % 100_000)));
        rows += batch.row_count() as i64;
    }
    assert!(execution.report().operators.iter().all(|of| of.spilled_bytes == 0));
    // A row that has had a match is tried no further.
    let some = Join::semi().using("k").matching(col("a").remainder(50).equals(col("b")));
    let counted = left.join(&right, some).unwrap().aggregate([count()]).unwrap();
    assert_eq!(run(engine, &counted, Some(32 << 20)).0, [[Value::Integer(100_000)]]);
}

pub fn a_star_over_files(engine: &Engine) {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, query: Query| {
        let (path, compression) = (folder.path().join(name), Compression::None);
        let options = WriteOptions { row_group_rows: 1000, compression, overwrite: false };
        engine.write_query(&query, &path, &options).unwrap();
        Query::parquet(&path).unwrap()
    };
    let columns = [col("id").quotient(100).alias("day"), col("id").remainder(3000).alias("shop")];
    let sales = write("sales", numbers(engine, "id", 0..10_000).select(columns).unwrap());
    let size = warpfold::query::when(col("shop").remainder(2).equals(0), "large", "small");
    let shops = write("shops", numbers(engine, "shop", 0..3000).with_column("size", size).unwrap());
    let days = numbers(engine, "day", [25, 31]);
    let star = |how: Join| {
        let by_shop = shops.join(&sales, Join::inner().using("shop")).unwrap();
        by_shop.join(&days, how.using("day")).unwrap()
    };
    assert!(engine.collect(&star(Join::inner())).unwrap().column("size").unwrap().is_dictionary());
    let counted = |how| {
        let counts = star(how).group_by([col("size")]).aggregate([count()]).unwrap();
        let (rows, report) = run(engine, &counts.order_by([col("size")]).unwrap(), None);
        (rows.into_iter().map(|row| row[1].clone()).collect::<Vec<_>>(), report)
    };
    let (counts, report) = counted(Join::inner());
    assert_eq!(counts, [Value::Integer(100), Value::Integer(100)]);
    for line in [
        "\n      Inner join on day = day, building the right; direct table of 2 unique keys  [200 rows",
        "\n        Table of 2 rows: day  [2 rows",
        "\n        Inner join on shop = shop, building the left; direct table of 3000 unique keys  [2000 rows",
        "\n          Parquet, 10 of 10 row groups and 2 of 2 columns: day, shop; a join's keys skip 8 more",
    ] {
        assert!(report.contains(line), "{line} is not in\n{report}");
    }
    for (how, rows) in [(Join::left(), 5000), (Join::anti(), 4900), (Join::null_aware_anti(), 4900)]
    {
        let (counts, report) = counted(how.building(Side::Right));
        assert!(
            counts == [Value::Integer(rows), Value::Integer(rows)] && !report.contains("skip"),
            "{report}"
        );
    }
}

pub fn threads_share_a_table(engine: &Engine) {
    let columns =
        [("k", longs(engine, (0..1000).map(|id| id / 2))), ("id", longs(engine, 0..1000))];
    let shared = engine.share(&engine.named_table(columns).unwrap(), &["k"], false).unwrap();
    let right = &Query::of_shared(&shared);
    std::thread::scope(|scope| {
        for first in 0..4 {
            scope.spawn(move || {
                let left = numbers(engine, "k", [first, first + 100, -1]);
                let counted = |how: Join| {
                    let joined = left.join(right, how).unwrap();
                    run(engine, &joined.aggregate([count(), col("k").count()]).unwrap(), None)
                };
                let (rows, report) = counted(Join::full().using("k"));
                assert_eq!(rows, [[Value::Integer(1001), Value::Integer(1001)]]);
                assert!(report.contains("shared direct table of 500 keys"), "{report}");
                let (rows, report) = counted(Join::semi().on(col("k"), col("id")));
                assert!(
                    rows[0][0] == Value::Integer(2) && !report.contains("shared direct"),
                    "{report}"
                );
            });
        }
    });
}

/// Whichever allocation fails, and any after it, the answer is right or the error says why.
pub fn refused_allocations(engine: &Engine) {
    let left = numbers(engine, "a", (0..12).map(|id| id % 4));
    let right = numbers(engine, "b", (0..20).map(|id| id % 5 + 2));
    let on = |join: Join| join.on(col("a"), col("b"));
    let condition = col("a").plus(col("b")).gt(4);
    let live = engine.memory().live_bytes();
    for how in
        [Join::full(), Join::full().matching(condition), Join::exists("b").building(Side::Left)]
    {
        let query = left.join(&right, on(how)).unwrap().order_by([col("a"), col("b")]).unwrap();
        let run = |refused: std::ops::Range<usize>| {
            let options = RunOptions { output: Output::Whole, ..RunOptions::default() };
            let (mut execution, mut found) = (engine.execute(&query, &options).unwrap(), None);
            engine.memory().refuse_requests(refused);
            let outcome = drive(&mut execution, std::iter::empty(), |table| found = Some(table));
            let requests = engine.memory().refuse_requests(0..0);
            let rows = outcome.and_then(|()| found.take().unwrap().rows());
            assert_eq!(engine.memory().live_bytes(), live);
            (rows, requests)
        };
        let (expected, requests) = run(usize::MAX - 1..usize::MAX);
        assert!(expected.as_ref().is_ok_and(|rows| !rows.is_empty()));
        for (at, end) in (0..requests).flat_map(|at| [(at, at + 1), (at, at + 2), (at, usize::MAX)])
        {
            let outcome = run(at..end).0;
            assert!(
                matches!(outcome, Err(Error::OutOfMemory { .. })) || outcome == expected,
                "request {at}: {outcome:?}"
            );
        }
    }
}
