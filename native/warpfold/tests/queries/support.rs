//! What the tests share.

use warpfold::query::{Execution, Field, NamedTable, Next, Type};
use warpfold::{BackendChoice, Column, DType, Engine, HostColumn, Result, Settings};

pub fn engine(backend: BackendChoice) -> Engine {
    let (threads, host_spill_limit) = (Some(3), Some(0));
    Engine::new(&Settings { backend, threads, host_spill_limit, ..Settings::from_env().unwrap() })
        .unwrap()
}

/// A smaller size under `WARPFOLD_TEST_QUICK`.
pub fn sized(full: i64, quick: i64) -> i64 {
    if std::env::var("WARPFOLD_TEST_QUICK").is_ok_and(|of| !of.is_empty()) { quick } else { full }
}

pub fn longs(engine: &Engine, values: impl IntoIterator<Item = i64>) -> Column {
    let values: Vec<_> = values.into_iter().collect();
    engine.upload(&HostColumn::from_values(DType::INT64, &values)).unwrap()
}

pub fn read_longs(engine: &Engine, table: &NamedTable, name: &str) -> Vec<i64> {
    let column = engine.cast(table.column(name).unwrap(), DType::INT64).unwrap();
    engine.download(&column).unwrap().values()
}

pub fn schema(fields: &[(&str, Type)]) -> Vec<Field> {
    fields.iter().map(|(name, ty)| Field { name: (*name).into(), ty: ty.clone() }).collect()
}

/// Runs a plan to its end, and hands each batch of its result to `take`.
pub fn drive(
    execution: &mut Execution,
    mut batches: impl Iterator<Item = Vec<Column>>,
    mut take: impl FnMut(NamedTable),
) -> Result<()> {
    loop {
        match execution.next()? {
            Next::Batch(table) => take(table),
            Next::Input => execution.push(batches.next().as_deref())?,
            Next::Ranges(ranges) => panic!("there is no file for {ranges:?}"),
            Next::Pending => {}
            Next::Done => return Ok(()),
        }
    }
}
