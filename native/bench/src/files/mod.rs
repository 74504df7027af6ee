//! The workloads on Parquet files, which `peers/files.py` writes. Each call opens its files anew.

mod queries;
mod reference;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Result, ensure};
use warpfold::parquet::{Dataset, Request, Typing};
use warpfold::query::{NamedTable, Query};
use warpfold::{Column, Engine};

use self::queries::Tpch;
use self::reference::each_row_group;
use crate::measure::{Clock, Measurement, measure};
use crate::operation::Answer;

const LINEITEM: &str = "lineitem";
const H2O_COLUMNS: &[&str] = &["id1", "id2", "id3", "id4", "id5", "id6", "v1", "v2", "v3"];

#[derive(Clone, Copy)]
pub enum FileCase {
    /// Some columns of a folder, as one table.
    Read(&'static str, &'static [&'static str]),
    InMemory(Tpch),
    FromParquet(Tpch),
}

pub const CASES: [(&str, FileCase); 7] = [
    ("parquet/lineitem_q1_columns", FileCase::Read(LINEITEM, Tpch::One.columns())),
    ("parquet/lineitem_comments", FileCase::Read(LINEITEM, &["l_comment"])),
    ("parquet/h2o_all_columns", FileCase::Read("x", H2O_COLUMNS)),
    ("query/tpch_1_in_memory", FileCase::InMemory(Tpch::One)),
    ("query/tpch_1_from_parquet", FileCase::FromParquet(Tpch::One)),
    ("query/tpch_6_in_memory", FileCase::InMemory(Tpch::Six)),
    ("query/tpch_6_from_parquet", FileCase::FromParquet(Tpch::Six)),
];

impl FileCase {
    pub fn measure(self, engine: &Engine, data: &Path, clock: Clock) -> Result<Measurement> {
        let lineitem = &data.join(LINEITEM);
        let answer = |table: NamedTable| Answer { columns: table.columns().into(), strategy: "" };
        let check = |answer: &[Column]| self.check(engine, data, answer);
        let run = |tpch: Tpch, source| engine.collect(&tpch.query(&source)?).map(answer);
        match self {
            Self::Read(table, names) => {
                measure(engine, clock, || read(engine, &data.join(table), names).map(answer), check)
            }
            Self::InMemory(tpch) => {
                let table = read(engine, lineitem, tpch.columns())?;
                measure(engine, clock, || run(tpch, Query::of(&table)), check)
            }
            Self::FromParquet(tpch) => {
                measure(engine, clock, || run(tpch, Query::parquet(lineitem)?), check)
            }
        }
    }

    fn check(self, engine: &Engine, data: &Path, answer: &[Column]) -> Result<()> {
        match self {
            Self::Read(table, names) => {
                ensure!(answer.len() == names.len(), "there are {} columns", answer.len());
                let check = |(column, name)| check_column(engine, &data.join(table), name, column);
                answer.iter().zip(names.iter().copied()).try_for_each(check)
            }
            Self::InMemory(tpch) | Self::FromParquet(tpch) => {
                tpch.check(&data.join(LINEITEM), &crate::measure::download(engine, answer)?)
            }
        }
    }
}

/// With plain strings, as libcudf gives them.
fn read(engine: &Engine, folder: &Path, names: &[&str]) -> warpfold::Result<NamedTable> {
    let dataset = Dataset::open(folder)?;
    let all = dataset.fields(Typing::Spark);
    let named = |name| all.iter().find(|field| field.name == name).cloned();
    let fields: Vec<_> = names.iter().copied().filter_map(named).collect();
    let request = Request { dictionaries: false, ..Request::new(fields.clone()) };
    engine.typed_table(fields, engine.read_parquet(&dataset, &request)?.columns)
}

fn check_column(engine: &Engine, folder: &Path, name: &str, column: &Column) -> Result<()> {
    let found = engine.download(column)?;
    let rows = each_row_group(folder, &[name], |first, group| {
        let (cells, rows) = (&group[0], group[0].rows());
        ensure!(first + rows <= found.rows(), "{name} has only {} rows", found.rows());
        let differs = (0..rows).find(|&row| found.bytes(first + row) != Some(cells.bytes(row)));
        ensure!(differs.is_none(), "{name} differs at row {:?}", differs.map(|row| first + row));
        Ok(rows)
    })?;
    ensure!(rows.iter().sum::<usize>() == found.rows(), "{name} has {} rows", found.rows());
    Ok(())
}
