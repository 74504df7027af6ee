//! Queries from files and to files.

use std::path::Path;

use warpfold::parquet::{Bytes, Compression, Footer, Parsed, WriteOptions};
use warpfold::query::{
    Expr, Literal, NamedTable, Next, Query, RunOptions, SuppliedFile, Type, col, count, lit, when,
};
use warpfold::{Engine, Error, HostColumn};

use crate::support::{drive, longs, read_longs, sized};

const GROUP_ROWS: usize = 100;

fn write(engine: &Engine, query: &Query, path: &Path, row_group_rows: usize) -> Query {
    let options = WriteOptions { row_group_rows, compression: Compression::None, overwrite: false };
    engine.write_query(query, path, &options).unwrap();
    Query::parquet(path).unwrap()
}

fn numbers(engine: &Engine, rows: i64) -> Query {
    Query::of(&engine.named_table([("id", longs(engine, 0..rows))]).unwrap())
}

/// In memory, and in ten row groups. Each column ascends with `id`.
fn ten_groups(engine: &Engine, path: &Path) -> [Query; 2] {
    let id = col("id");
    let columns = [
        id.clone(),
        id.divide(100).cast(Type::decimal(9, 2).unwrap()).alias("price"),
        id.minus(500).divide(8).alias("ratio"),
        lit(Literal::date(2000, 1, 1).unwrap()).date_add(id.cast(Type::INT)).alias("day"),
        when(id.lt(300), "early", when(id.lt(900), "late", Literal::null(Type::STRING)))
            .alias("when"),
    ];
    let table = numbers(engine, 1000).select(columns).unwrap();
    let file = write(engine, &table, path, GROUP_ROWS);
    assert_eq!(file.schema(), table.schema());
    [table, file]
}

fn groups_read(query: &Query) -> usize {
    let scan = query.explain().unwrap().operators.pop().unwrap().description;
    scan.split(' ').nth(1).unwrap().parse().unwrap()
}

pub fn a_scan_skips_only_what_it_may(engine: &Engine) {
    let folder = tempfile::tempdir().unwrap();
    let sources = ten_groups(engine, &folder.path().join("a.parquet"));
    let (id, price) = (col("id"), col("price"));
    let thousandths = |digits| Literal::decimal(digits, 3).unwrap();
    let conditions: [(Expr, usize); 19] = [
        (id.lt(100), 1),
        (id.le(100), 2),
        (lit(899).lt(id.clone()), 1),
        (id.between(199, 200), 2),
        (id.is_in([5, 905, 5000]), 2),
        (id.lt(100).or(id.ge(900)), 2),
        (id.lt(100).or(id.plus(1).gt(990)), 10),
        (id.ge(500).and(id.remainder(2).equals(0)), 5),
        (id.lt(100).not(), 10),
        (id.gt(thousandths(899_500)), 1),
        (price.lt(1), 1),
        (price.lt(thousandths(1001)), 2),
        (price.gt(thousandths(8989)), 2),
        (price.le(0.5), 10),
        (col("ratio").ge(0), 5),
        (col("ratio").le(-0.0), 6),
        (col("day").lt(Literal::date(2000, 2, 1).unwrap()), 1),
        (col("when").equals("early"), 3),
        (col("WHEN").is_null(), 1),
    ];
    let same = |step: &dyn Fn(&Query) -> warpfold::Result<Query>, groups: usize| {
        let [table, file] = sources.each_ref().map(|source| step(source).unwrap());
        let plan = file.explain().unwrap();
        assert!(
            engine.collect(&file).unwrap().rows() == engine.collect(&table).unwrap().rows(),
            "{plan}"
        );
        assert_eq!(groups_read(&file), groups, "{plan}");
    };
    for (condition, groups) in conditions {
        same(&|source| source.filter(condition.clone())?.select([col("ratio")]), groups);
    }
    same(
        &|source| {
            source.select([id.alias("price")])?.order_by([price.desc()])?.filter(price.lt(150))
        },
        2,
    );
    same(&|source| source.with_column("id", id.negate())?.filter(id.lt(-950)), 10);
    same(&|source| source.limit(150)?.filter(id.ge(100)), 10);
    same(
        &|source| {
            source
                .group_by([price.clone()])
                .aggregate([])?
                .filter(price.lt(1))?
                .aggregate([count()])
        },
        10,
    );
    same(&|source| source.filter(id.lt(0))?.aggregate([count()]), 0);
    same(&|source| source.aggregate([count()]), 10);
    let plan = sources[1]
        .filter(id.lt(1))
        .unwrap()
        .select([price])
        .unwrap()
        .explain()
        .unwrap()
        .to_string();
    assert!(plan.ends_with("Parquet, 1 of 10 row groups and 2 of 5 columns: id, price"), "{plan}");
}

/// A filter that keeps few rows is tried before the other columns are decoded.
pub fn a_scan_decodes_what_a_filter_keeps(engine: &Engine) {
    let (folder, id, rows) = (tempfile::tempdir().unwrap(), col("id"), sized(300_000, 20_000));
    let draw = |count: i32| id.times(7919).remainder(count);
    let sparse = |of: Expr, ty| when(draw(7).equals(0), Literal::null(ty), of);
    let price = Type::decimal(30, 2).unwrap();
    let texts = |count: i64| {
        let texts = (0..rows).map(|id| (id * 7919 % count).to_string());
        engine.upload(&HostColumn::from_strings(texts)).unwrap()
    };
    let table = [("id", longs(engine, 0..rows)), ("word", texts(13)), ("name", texts(rows))];
    let columns = [
        id.clone(),
        sparse(draw(50), Type::LONG).alias("key"),
        sparse(id.cast(price.clone()), price).alias("price"),
        sparse(col("word"), Type::STRING).alias("word"),
        sparse(col("name"), Type::STRING).alias("name"),
        draw(3).equals(0).alias("flag"),
    ];
    let table = Query::of(&engine.named_table(table).unwrap()).select(columns).unwrap();
    let file =
        write(engine, &table, &folder.path().join("a.parquet"), sized(140_000, 3000) as usize);
    let rows = |source: &Query, condition: &Expr| {
        engine.collect(&source.filter(condition.clone())?)?.rows()
    };
    let conditions = [
        col("key").equals(3),
        col("key").is_null(),
        col("key").times(2).equals(3),
        col("word").equals("5").and(col("flag")),
        col("name").is_in(["1", "2999", "3000", "19999"]),
        id.plus(0).lt(2500).or(draw(100).equals(0)),
    ];
    for condition in conditions {
        assert!(
            rows(&file, &condition).unwrap() == rows(&table, &condition).unwrap(),
            "{condition:?}"
        );
    }
    let failing = lit(1).divide(id.minus(15_000)).gt(0.5);
    assert!(matches!(rows(&file, &failing), Err(Error::Arithmetic(_))));
}

pub fn a_file_ten_times_the_limit(engine: &Engine) {
    let (folder, rows) = (tempfile::tempdir().unwrap(), sized(2_000_000, 600_000));
    let (path, keys) = (folder.path().join("a.parquet"), rows / 2);
    let table =
        numbers(engine, rows).with_column("key", col("id").times(7919).remainder(keys)).unwrap();
    let file = write(engine, &table, &path, rows as usize / 200);
    drop(table);
    let memory_limit = Some(std::fs::metadata(&path).unwrap().len() as usize / 10);
    let grouped = file.group_by([col("key")]).aggregate([col("id").max().alias("id")]).unwrap();
    for (query, ids) in [(grouped, keys..rows), (file, 0..rows)] {
        let query = query.order_by([col("id").desc()]).unwrap();
        let mut execution =
            engine.execute(&query, &RunOptions { memory_limit, ..RunOptions::default() }).unwrap();
        let mut expected = ids.rev().map(|id| (id, id * 7919 % keys));
        let check = |batch: NamedTable| {
            let [ids, keys] = ["id", "key"].map(|name| read_longs(engine, &batch, name));
            assert!(ids.into_iter().zip(keys).all(|row| Some(row) == expected.next()));
        };
        drive(&mut execution, std::iter::empty(), check).unwrap();
        assert_eq!(expected.next(), None);
        assert!(execution.report().peak_bytes <= memory_limit);
        assert_eq!(execution.progress().total_rows, Some(execution.progress().rows));
    }
    assert_eq!(engine.memory().live_bytes(), 0);
}

pub fn the_caller_supplies_the_bytes(engine: &Engine) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.parquet");
    let schema = ten_groups(engine, &path)[1].schema();
    let bytes = Bytes::from(std::fs::read(&path).unwrap());
    let len = bytes.len() as u64;
    let Ok(Parsed::Footer(footer)) = Footer::parse("a", len, &bytes) else { panic!("no footer") };
    // Two splits of the one file, the second first.
    let files =
        [len / 3..len, 0..len / 3].map(|range| SuppliedFile { footer: footer.clone(), range });
    let query =
        Query::supplied_parquet(files.into(), &schema).unwrap().select([col("id")]).unwrap();
    let mut execution = engine.execute(&query, &RunOptions::default()).unwrap();
    let (mut ids, mut fetched, mut most_at_once) = (Vec::new(), [0, 0], 0);
    loop {
        match execution.next().unwrap() {
            Next::Ranges(ranges) => {
                assert!(matches!(
                    execution.supply(vec![Bytes::new()]),
                    Err(Error::InvalidArgument(_))
                ));
                let parts = ranges
                    .iter()
                    .map(|of| bytes.slice(of.bytes.start as usize..of.bytes.end as usize));
                execution.supply(parts.collect()).unwrap();
                ranges.iter().for_each(|of| fetched[of.file] += of.bytes.end - of.bytes.start);
                most_at_once = most_at_once.max(ranges.len());
            }
            Next::Batch(batch) => ids.extend(read_longs(engine, &batch, "id")),
            Next::Done => break,
            _ => {}
        }
    }
    let cut = ids[0];
    assert!(cut > 0 && ids.into_iter().eq((cut..1000).chain(0..cut)));
    assert!(
        fetched[0] > 0 && fetched[1] > 0 && fetched[0] + fetched[1] < len / 2,
        "{fetched:?} of {len}"
    );
    assert!(most_at_once > 1);
}

/// A reader that is refused memory starts its row group again, and must give no row twice.
pub fn a_scan_outlasts_a_shortage(engine: &Engine) {
    let (folder, rows) = (tempfile::tempdir().unwrap(), sized(300_000, 30_000));
    let file =
        write(engine, &numbers(engine, rows), &folder.path().join("a.parquet"), rows as usize / 2);
    let run = |refused| {
        let mut execution = engine.execute(&file, &RunOptions::default()).unwrap();
        let mut batches = Vec::new();
        engine.memory().refuse_requests(refused);
        drive(&mut execution, std::iter::empty(), |batch| batches.push(batch)).unwrap();
        let requests = engine.memory().refuse_requests(0..0);
        assert!(batches.iter().flat_map(|batch| read_longs(engine, batch, "id")).eq(0..rows));
        requests
    };
    let requests = run(usize::MAX - 1..usize::MAX);
    assert!(requests > 0);
    for at in 0..requests {
        run(at..at + 1);
    }
    assert_eq!(engine.memory().live_bytes(), 0);
}

pub fn a_failed_write_leaves_nothing(engine: &Engine) {
    let folder = tempfile::tempdir().unwrap();
    let (path, options) = (folder.path().join("a.parquet"), WriteOptions::default());
    let failing = numbers(engine, 1000).select([lit(1).divide(col("id").minus(999))]).unwrap();
    assert!(matches!(engine.write_query(&failing, &path, &options), Err(Error::Arithmetic(_))));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    assert!(Query::parquet(&path).unwrap_err().to_string().contains("a.parquet"));

    let empty = write(engine, &numbers(engine, 0), &path, GROUP_ROWS);
    assert!(matches!(
        engine.write_query(&numbers(engine, 5), &path, &options),
        Err(Error::File(_))
    ));
    assert_eq!(engine.collect(&empty).unwrap().row_count(), 0);
}
