//! Copies a Parquet file or folder, or some of its columns, into one new file with Spark's types.

use std::path::Path;
use std::process::ExitCode;

use warpfold::parquet::{Dataset, Request, Typing, WriteOptions};
use warpfold::{Engine, Result, Settings};

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [from, to, columns @ ..] = &arguments[..] else {
        eprintln!("usage: copy_parquet FROM TO [COLUMN...]");
        return ExitCode::from(2);
    };
    let copied = copy(Path::new(from), Path::new(to), columns).inspect_err(|it| eprintln!("{it}"));
    if copied.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn copy(from: &Path, to: &Path, columns: &[String]) -> Result<()> {
    let (engine, dataset) = (Engine::new(&Settings::from_env()?)?, Dataset::open(from)?);
    let mut fields = dataset.fields(Typing::Spark);
    fields.retain(|field| columns.is_empty() || columns.contains(&field.name));
    let request = Request::new(fields);
    let table = engine.read_parquet(&dataset, &request)?.columns;
    engine.write_parquet(to, &request.fields, &table, &WriteOptions::default())
}
