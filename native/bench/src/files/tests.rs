//! The cases on small files, and proof that their checks can fail.

use warpfold::parquet::WriteOptions;
use warpfold::query::{Expr, Literal, Type, col, lit, when};
use warpfold::{BackendChoice, DType, HostColumn, Settings};

use super::*;

/// Both tables, in two files each. Their values follow from `seed`.
fn write(engine: &Engine, seed: i64) -> tempfile::TempDir {
    let data = tempfile::tempdir().unwrap();
    let ids = HostColumn::from_values(DType::INT64, &(seed..seed + 3000).collect::<Vec<_>>());
    let ids = Query::of(&engine.named_table([("id", engine.upload(&ids).unwrap())]).unwrap());
    let draw = |count: i32| col("id").times(7919).remainder(count).cast(Type::INT);
    let money = |of: Expr| of.divide(100).cast(Type::decimal(15, 2).unwrap());
    let word = |count| when(draw(count).equals(0), "A", "N");
    let lineitem = [
        money(draw(50).times(100)).alias("l_quantity"),
        money(draw(99_991)).alias("l_extendedprice"),
        money(draw(11)).alias("l_discount"),
        money(draw(9)).alias("l_tax"),
        lit(Literal::date(1992, 1, 1).unwrap()).date_add(draw(2521)).alias("l_shipdate"),
        word(3).alias("l_returnflag"),
        word(2).alias("l_linestatus"),
        word(7).alias("l_comment"),
    ];
    let h2o: Vec<_> = H2O_COLUMNS.iter().map(|name| draw(100).alias(name)).collect();
    let options = WriteOptions { row_group_rows: 1000, ..WriteOptions::default() };
    for (table, columns) in [(LINEITEM, lineitem.to_vec()), ("x", h2o)] {
        let (folder, query) = (data.path().join(table), ids.select(columns).unwrap());
        std::fs::create_dir(&folder).unwrap();
        for file in ["0.parquet", "1.parquet"] {
            engine.write_query(&query, &folder.join(file), &options).unwrap();
        }
    }
    data
}

#[test]
fn each_answer_passes_the_check_of_its_own_files_and_no_others() {
    let engine =
        &Engine::new(&Settings { backend: BackendChoice::Cpu, ..Settings::default() }).unwrap();
    let [data, other] = [0, 1003].map(|seed| write(engine, seed));
    for (name, case) in CASES {
        case.measure(engine, data.path(), Clock { warm_ups: 0, repetitions: 1 }).unwrap();
        let answer = match case {
            FileCase::Read(table, names) => read(engine, &data.path().join(table), names),
            FileCase::InMemory(tpch) | FileCase::FromParquet(tpch) => {
                let lineitem = Query::parquet(&data.path().join(LINEITEM)).unwrap();
                engine.collect(&tpch.query(&lineitem).unwrap())
            }
        };
        assert!(case.check(engine, other.path(), answer.unwrap().columns()).is_err(), "{name}");
    }
}
