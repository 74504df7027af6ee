//! Aggregations that a user implements.

use std::sync::Arc;

use warpfold::{
    Aggregation, Column, DType, Engine, Error, GroupBy, GroupedValues, HostColumn, NullPolicy,
    Result,
};

use crate::support::{Data, Target, Value, check, check_error, succeed, upload_slice};

/// Describes each group as "values/valid count/sum of the valid values/last value".
fn describer(engine: &Arc<Engine>) -> Aggregation {
    let engine = Arc::clone(engine);
    Aggregation::host_udf(move |groups: &GroupedValues| {
        let read = |column: &Column| Data::download(&engine, column, "a UDF's input");
        let show =
            |data: &Data, row| data.get(row).map_or("N".into(), |value| format!("{value:?}"));
        let (values, offsets) = (read(groups.values()), read(groups.offsets()));
        let kinds = [
            Aggregation::count(NullPolicy::Exclude),
            Aggregation::SUM,
            Aggregation::nth(-1, NullPolicy::Include),
        ];
        let built_in = kinds.iter().map(|kind| Ok(read(&groups.aggregate(kind)?)));
        let built_in = built_in.collect::<Result<Vec<_>>>()?;
        assert!(built_in.iter().map(|data| data.dtype).eq([
            DType::INT32,
            DType::INT64,
            DType::INT8
        ]));
        let describe = |group: usize| {
            let [start, end] = [group, group + 1].map(|at| offsets.values[at].bits() as usize);
            let own: String = (start..end).map(|row| show(&values, row)).collect();
            built_in.iter().fold(own, |text, data| text + "/" + &show(data, group))
        };
        engine.upload(&HostColumn::from_strings((0..groups.count()).map(describe)))
    })
}

/// "null" stands for one.
fn texts(texts: &[&str]) -> Data {
    let values = texts.iter().map(|text| Value::Text(text.as_bytes().into()));
    let valid = Some(texts.iter().map(|&text| text != "null").collect());
    Data { valid, ..Data::new(DType::STRING, values) }
}

fn by_key(engine: &Engine, table: &[Column], udf: &Aggregation) -> Result<Column> {
    let aggregations = vec![(1, udf.clone()), (1, Aggregation::SUM)];
    let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
    Ok(engine.group_by(table, &request)?.columns.remove(1))
}

pub fn udf_in_each_context(target: &Target) {
    let engine = &Arc::new(target.own_engine(|_| {}));
    let udf = &describer(engine);
    let integers = |values: &[i32]| {
        succeed(engine.upload(&HostColumn::from_values(DType::INT32, values)), "uploading")
    };
    let valid = Some(vec![true, false, true, false, true]);
    let data = Data { valid, ..Data::integers(DType::INT8, [1, 2, 3, 4, 5]) };
    for dictionary in [false, true] {
        let values = upload_slice(engine, &data, 3, dictionary);
        let none = succeed(engine.slice(&values, 0..0), "slicing");
        let segments = |values, offsets, nulls| {
            engine.segmented_reduce(values, &integers(offsets), udf, nulls, None)
        };
        let results: [(_, &[&str]); 8] = [
            (
                by_key(engine, &[integers(&[7, 6, 7, 5, 6]), values.clone()], udf),
                &["N/0/N/N", "N5/1/5/5", "13/2/4/3"],
            ),
            (by_key(engine, &[integers(&[]), none.clone()], udf), &[]),
            (engine.reduce(&values, udf, None), &["1N3N5/3/9/5"]),
            (engine.reduce(&none, udf, None), &["/0/N/N"]),
            (
                segments(&values, &[1, 3, 3, 5], NullPolicy::Exclude),
                &["N3/1/3/3", "null", "N5/1/5/5"],
            ),
            (segments(&values, &[0, 1, 3], NullPolicy::Include), &["1/1/1/1", "null"]),
            (segments(&values, &[2], NullPolicy::Exclude), &[]),
            (segments(&none, &[0, 0, 0], NullPolicy::Exclude), &["null", "null"]),
        ];
        for (index, (got, wanted)) in results.into_iter().enumerate() {
            check(engine, got, &texts(wanted), None, format!("call {index}"));
        }
    }
}

pub fn udf_failures(target: &Target) {
    let engine = &target.own_engine(|_| {});
    let column = Data::integers(DType::INT32, [4, 5, 4]).upload(engine);
    let (table, before) = ([column.clone(), column.clone()], engine.memory().live_bytes());
    let failing: fn(&GroupedValues) -> Result<Column> =
        |_| Err(Error::Arithmetic("its own".into()));
    for (udf, class, text) in [
        (failing, "Arithmetic", "its own"),
        (|groups| Ok(groups.values().clone()), "InvalidArgument", "HOST_UDF returned 3 rows for"),
        (
            |groups| groups.aggregate(&Aggregation::MERGE_LISTS),
            "Unsupported",
            "MERGE_LISTS of INT32",
        ),
    ] {
        let udf = &Aggregation::host_udf(udf);
        check_error(by_key(engine, &table, udf), class, text, "grouping");
        check_error(engine.reduce(&column, udf, None), class, text, "reducing");
        assert_eq!(engine.memory().live_bytes(), before);
    }
}
