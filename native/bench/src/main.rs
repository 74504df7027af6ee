//! The benchmark program; see `warpfold-bench --help`.

mod cases;
mod check;
mod data;
mod measure;
mod operation;
mod options;
#[cfg(test)]
mod tests;
mod upload;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use warpfold::{Column, Engine, Settings};

use cases::Case;
use check::Expected;
use data::Input;
use measure::{Measurement, measure};
use options::{Options, PLANNED};

fn main() -> Result<()> {
    env_logger::init_from_env(env_logger::Env::new().filter_or("WARPFOLD_LOG", "warn"));
    let options = Options::parse();
    let mut cases = cases::all(options.rows);
    cases.retain(|case| options.selects(&case.name));
    ensure!(!cases.is_empty(), "no case matches; --list shows them all");
    if options.list {
        return Ok(cases.iter().try_for_each(|case| writeln!(io::stdout(), "{}", case.name))?);
    }

    let engine = Engine::new(&Settings::from_env()?)?;
    eprintln!("{}", engine.describe());
    for name in &options.strategy {
        let known = engine.strategies();
        let is_known = name == PLANNED || known.contains(&name.as_str());
        ensure!(is_known, "{name} is not a strategy; use {PLANNED} or one of {known:?}");
    }

    let mut outputs: Vec<Box<dyn Write>> = vec![Box::new(io::stdout())];
    if let Some(path) = options.output_for(&engine.describe()) {
        let file = create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        outputs.push(Box::new(file));
    }
    let failures = run(&engine, &cases, &options, &mut |line| {
        outputs.iter_mut().try_for_each(|output| writeln!(output, "{line}"))
    })?;
    ensure!(failures == 0, "{failures} of the measurements failed");
    Ok(())
}

fn create(path: &Path) -> io::Result<File> {
    path.parent().map(fs::create_dir_all).transpose()?;
    File::create(path)
}

/// Prints a line for each measurement. Goes on after one that fails, and returns how many did.
fn run(
    engine: &Engine,
    cases: &[Case],
    options: &Options,
    print: &mut dyn FnMut(&str) -> io::Result<()>,
) -> Result<usize> {
    print(Measurement::HEADER)?;
    let mut uploaded = Uploaded::default();
    let mut failures = 0;
    for (index, case) in cases.iter().enumerate() {
        uploaded.keep_inputs_of(&cases[index..]);
        let table = uploaded.table(engine, case).with_context(|| case.name.clone())?;
        let expected = Expected::of(&case.operation, case.rows)?;
        let runs = if case.operation.has_strategies() { options.strategy.len() } else { 1 };
        for name in &options.strategy[..runs] {
            let forced = (name != PLANNED).then_some(name.as_str());
            match measure(engine, case, &table, &expected, forced, options.clock()) {
                Ok(measurement) => print(&measurement.to_string())?,
                Err(error) => {
                    eprintln!("{} with strategy {name} FAILED: {error:#}", case.name);
                    failures += 1;
                }
            }
        }
    }
    Ok(failures)
}

/// The columns in the backend's memory, by input and rows, kept while a case still needs them.
#[derive(Default)]
struct Uploaded(HashMap<(Input, usize), Column>);

impl Uploaded {
    fn table(&mut self, engine: &Engine, case: &Case) -> warpfold::Result<Vec<Column>> {
        let column = |input| match self.0.entry((input, case.rows)) {
            Entry::Occupied(entry) => Ok(entry.get().clone()),
            Entry::Vacant(entry) => {
                Ok(entry.insert(upload::upload(engine, input, case.rows)?).clone())
            }
        };
        case.operation.inputs().into_iter().map(column).collect()
    }

    fn keep_inputs_of(&mut self, cases: &[Case]) {
        self.0.retain(|(input, rows), _| {
            cases.iter().any(|case| case.rows == *rows && case.operation.inputs().contains(input))
        });
    }
}
