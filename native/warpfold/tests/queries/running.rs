//! Long inputs, and the calls on a running plan.

use warpfold::query::{Next, Progress, Query, RunOptions, Type, Value, col, count, lit};
use warpfold::{Engine, Error, HostColumn};

use crate::support::{drive, longs, read_longs, schema, sized};

fn numbers(engine: &Engine, rows: i64) -> Query {
    Query::of(&engine.named_table([("id", longs(engine, 0..rows))]).unwrap())
}

fn pushed() -> Query {
    Query::input(&schema(&[("id", Type::LONG)])).unwrap()
}

pub fn morsels_keep_their_order(engine: &Engine) {
    let rows = sized(900_000, 150_000);
    // The first filter keeps enough rows to be a mask, and the second does not.
    for (modulus, below) in [(10, 9), (10, 1)] {
        let kept = numbers(engine, rows).filter(col("id").remainder(modulus).lt(below)).unwrap();
        let expected: Vec<_> = (0..rows).filter(|id| id % modulus < below).collect();
        assert!(read_longs(engine, &engine.collect(&kept).unwrap(), "id") == expected);

        // This divides by zero in just the rows that are dropped.
        let one = lit(1).quotient(col("id").remainder(modulus).lt(below).cast(Type::INT));
        let results = [col("id").first(), col("id").last(), one.sum(), count()];
        let found = engine.collect(&kept.aggregate(results).unwrap()).unwrap().rows().unwrap();
        let (last, all) = (expected[expected.len() - 1], expected.len() as i64);
        assert_eq!(found, [[0, last, all, all].map(|of| Value::Integer(of.into()))]);
    }
    // An error far into the input is raised only if the limit reaches it.
    let failing =
        numbers(engine, rows).filter(lit(1).divide(col("id").minus(140_000)).lt(2)).unwrap();
    assert_eq!(engine.collect(&failing.limit(140_000).unwrap()).unwrap().row_count(), 140_000);
    let error = engine.collect(&failing.limit(140_001).unwrap()).unwrap_err();
    assert_eq!(
        error,
        Error::Arithmetic("[DIVIDE_BY_ZERO] (1 / (id - 140000)) divides by zero".into())
    );
}

pub fn dictionaries_pass_through(engine: &Engine) {
    let rows = sized(200_000, 2000);
    let words = HostColumn::from_strings((0..rows).map(|id| ["b", "c", "a"][id as usize % 3]));
    let words = engine.dictionary_encode(&engine.upload(&words).unwrap()).unwrap();
    let table = engine.named_table([("word", words), ("id", longs(engine, 0..rows))]).unwrap();
    let filtered = Query::of(&table).filter(col("word").not_equals("c")).unwrap();
    let top = filtered.order_by([col("word"), col("id").desc()]).unwrap().limit(1).unwrap();
    for (query, first) in [(filtered, "b"), (top, "a")] {
        let result = engine.collect(&query.select([col("word").alias("w")]).unwrap()).unwrap();
        assert!(result.columns()[0].is_dictionary());
        assert_eq!(result.rows().unwrap()[0], [Value::Text(first.into())]);
    }
}

pub fn a_limit_stops_the_input(engine: &Engine) {
    let query = pushed().filter(col("id").remainder(2).equals(0)).unwrap().limit(12).unwrap();
    let mut pushes = 0;
    let endless =
        (0..).map(|at| Ok(vec![longs(engine, 10 * at..10 * at + 10)])).inspect(|_| pushes += 1);
    let found = read_longs(engine, &engine.collect_from(&query, endless).unwrap(), "id");
    assert!(found.into_iter().eq((0..24).step_by(2)));
    assert!(pushes <= 4, "{pushes} batches were read");
}

pub fn cancelling_frees_everything(engine: &Engine) {
    let query = pushed().order_by([col("id").negate()]).unwrap();
    let mut execution = engine.execute(&query, &RunOptions::default()).unwrap();
    let canceller = execution.canceller();
    let endless = (0..).map(|at| {
        if at == 5 {
            assert!(engine.memory().live_bytes() > 0);
            std::thread::scope(|scope| drop(scope.spawn(|| canceller.cancel())));
        }
        vec![longs(engine, 0..1000)]
    });
    assert_eq!(drive(&mut execution, endless, drop), Err(Error::Cancelled));
    assert_eq!(engine.memory().live_bytes(), 0);
    assert_eq!(execution.next().unwrap_err(), Error::Cancelled);
    assert_eq!(execution.progress(), Progress { rows: 5000, total_rows: None });
}

pub fn a_wrong_batch_changes_nothing(engine: &Engine) {
    let mut execution = engine.execute(&pushed(), &RunOptions::default()).unwrap();
    let (right, text) =
        (longs(engine, 0..2), engine.upload(&HostColumn::from_strings(["a"])).unwrap());
    let mut refusal = |batch: &[_]| execution.push(Some(batch)).unwrap_err().to_string();
    assert!(refusal(&[text]).contains("column \"id\" is STRING"));
    assert!(refusal(&[right.clone(), right.clone()]).contains("2 columns where the schema has 1"));
    let mut rows = 0;
    drive(&mut execution, [vec![right.clone()]].into_iter(), |table| rows += table.row_count())
        .unwrap();
    assert_eq!(rows, 2);
    assert!(matches!(execution.next(), Ok(Next::Done)));
    assert!(matches!(execution.push(Some(&[right])), Err(Error::InvalidState(_))));
}

pub fn reports_and_tables_print(engine: &Engine) {
    let kept = numbers(engine, 100)
        .with_column("unused", lit(1))
        .unwrap()
        .filter(col("id").ge(10))
        .unwrap();
    let grouped = kept.group_by([col("id").remainder(30).alias("k")]);
    let totals = grouped.aggregate([col("id").sum().alias("total"), count()]).unwrap();
    let query = totals.select([col("k"), lit("a\nb").alias("s"), col("total")]).unwrap();
    let query = query.order_by([col("k").desc()]).unwrap().limit(25).unwrap();
    let plan = "Project: k, \"a\\nb\" as s, total
  Top 25: k desc
    Aggregate by k: sum(id)
      Filter: (id >= 10)
        Table of 100 rows: id";
    assert_eq!(query.explain().unwrap().to_string(), plan);

    let mut execution = engine.execute(&query, &RunOptions::default()).unwrap();
    let mut text = String::new();
    drive(&mut execution, std::iter::empty(), |table| text = table.to_string()).unwrap();
    let report = execution.report();
    assert!(report.operators.iter().map(|of| of.rows).eq([25, 25, 30, 90, 100]), "{report}");
    assert!(report.operators.iter().all(|of| !of.time.is_zero()));
    assert!(report.to_string().contains("Filter: (id >= 10)  [90 rows, "));
    assert_eq!(execution.progress(), Progress { rows: 100, total_rows: Some(100) });

    let lines: Vec<_> = text.lines().collect();
    let head = [
        "    k  s       total",
        "INT64  STRING  INT64",
        "-----  ------  -----",
        "   29  a\\nb      177",
    ];
    assert_eq!((&lines[..4], lines[13], lines.len()), (&head[..], "  ...  ...       ...", 25));
    assert_eq!(lines[23..], ["    5  a\\nb      195", "(25 rows)"]);
}

pub fn limits_are_refused_by_name(engine: &Engine) {
    let source = numbers(engine, 3);
    let nested = |depth| (1..depth).fold(col("id"), |sum, _| sum.negate());
    let small_stack = std::thread::Builder::new().stack_size(512 << 10);
    let checks = || {
        assert!(source.select([nested(1000)]).is_ok());
        let error = source.select([nested(100_000)]).unwrap_err().to_string();
        assert!(error.contains("the limits are 100000 and 1000"), "{error}");
        // Each step names the one before twice, which is no reason to refuse it.
        let twice = |query: Query, _| query.with_column("id", col("id").bit_or(col("id")));
        let doubled = (0..40).try_fold(source.clone(), twice).unwrap();
        assert_eq!(read_longs(engine, &engine.collect(&doubled).unwrap(), "id"), [0, 1, 2]);
        let limited = |count| (0..count).try_fold(source.clone(), |query, _| query.limit(2));
        assert_eq!(engine.collect(&limited(255).unwrap()).unwrap().row_count(), 2);
        assert!(limited(256).unwrap_err().to_string().contains("over 256 operators"));
    };
    std::thread::scope(|scope| small_stack.spawn_scoped(scope, checks).unwrap().join().unwrap());
}
