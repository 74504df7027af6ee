//! The benchmark program; see `warpfold-bench --help`.

mod cases;
mod chart;
mod check;
mod data;
mod expressions;
mod files;
mod folds;
mod joins;
mod limits;
mod measure;
mod operation;
mod options;
mod rolling;
mod runs;
mod stream;
mod sums;
mod sweep;
#[cfg(test)]
mod tests;
mod upload;
mod uploaded;
mod whole_queries;
mod widths;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cases::Case;
use check::Expected;
use clap::Parser;
use measure::{Measurement, download, measure};
use options::{Command, Options, PLANNED};
use warpfold::{Column, Engine, Settings};

use crate::measure::Print;
use crate::uploaded::Uploaded;

fn main() -> Result<()> {
    env_logger::init_from_env(env_logger::Env::new().filter_or("WARPFOLD_LOG", "warn"));
    let options = Options::parse();
    match &options.command {
        None => run_cases(&options),
        Some(Command::Sweep(sweep)) => report(&options, |engine, print| {
            sweep.run(engine, options.rows, options.clock(), print)
        }),
        Some(Command::Limits(limits)) => report(&options, |engine, print| {
            limits.run(engine, &Settings::from_env()?, options.rows, options.clock(), print)
        }),
        Some(Command::Widths(widths)) => report(&options, |engine, print| {
            widths.run(engine, options.rows, options.clock(), print)
        }),
        Some(Command::PlotWidths(plot)) => plot.draw(options.output.as_deref()),
        Some(Command::PlotQueries(plot)) => plot.draw(options.output.as_deref()),
        Some(Command::Stream(streams)) => report(&options, |engine, print| {
            streams.run(engine.backend(), &Settings::from_env()?, options.rows, print)
        }),
        Some(Command::Plot(plot)) => plot.draw(options.output.as_deref()),
    }
}

fn run_cases(options: &Options) -> Result<()> {
    let mut cases = cases::all(options.rows);
    cases.retain(|case| options.selects(&case.name));
    let files = files::CASES.iter().filter(|(name, _)| options.selects(name));
    let files: Vec<_> = files.filter(|_| options.data.is_some() || options.list).collect();
    let names: Vec<_> =
        cases.iter().map(|of| &*of.name).chain(files.iter().map(|of| of.0)).collect();
    ensure!(!names.is_empty(), "no case matches; --list shows them all, and some need --data");
    if options.list {
        return Ok(names.iter().try_for_each(|name| writeln!(io::stdout(), "{name}"))?);
    }
    report(options, |engine, print| {
        for name in &options.strategy {
            let known = engine.strategies();
            let is_known = name == PLANNED || known.contains(&name.as_str());
            ensure!(is_known, "{name} is not a strategy; use {PLANNED} or one of {known:?}");
        }
        let mut failures = run(engine, &cases, options, print)?;
        for ((name, case), data) in files.iter().zip(options.data.iter().cycle()) {
            failures += record(name, case.measure(engine, data, options.clock()), print)?;
        }
        Ok(failures)
    })
}

/// Starts the engine for `work`, which returns its number of failures, and keeps what it prints.
fn report(
    options: &Options,
    work: impl FnOnce(&Engine, &mut Print) -> Result<usize>,
) -> Result<()> {
    let engine = Engine::new(&Settings::from_env()?)?;
    eprintln!("{}", engine.describe());
    let path = options.output_for(&engine.describe());
    let mut file = None;
    let failures = work(&engine, &mut |line| {
        if let (Some(path), None) = (&path, &file) {
            file = Some(create(path)?);
        }
        file.iter_mut().try_for_each(|file| writeln!(file, "{line}"))?;
        writeln!(io::stdout(), "{line}")
    })?;
    ensure!(failures == 0, "{failures} of the measurements failed or broke a rule");
    Ok(())
}

fn create(path: &Path) -> io::Result<File> {
    let file = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(path));
    file.map_err(|why| io::Error::other(format!("cannot write {}: {why}", path.display())))
}

/// Prints a line for each measurement. Goes on after one that fails, and returns how many did.
fn run(engine: &Engine, cases: &[Case], options: &Options, print: &mut Print) -> Result<usize> {
    print(&format!("case\t{}", Measurement::HEADER))?;
    let mut uploaded = Uploaded::default();
    let mut failures = 0;
    for (index, case) in cases.iter().enumerate() {
        uploaded.keep_inputs_of(&cases[index..]);
        let table = uploaded.table(engine, case).with_context(|| case.name.clone())?;
        let expected = Expected::of(&case.operation, case.rows)?;
        let runs = if case.operation.has_strategies() { options.strategy.len() } else { 1 };
        for name in &options.strategy[..runs] {
            let call = case.operation.call((name != PLANNED).then_some(name.as_str()));
            let check = |answer: &[Column]| expected.check(&download(engine, answer)?);
            let outcome = measure(engine, options.clock(), || call(engine, &table), check);
            failures +=
                record(&case.name, outcome.context(format!("with strategy {name}")), print)?;
        }
    }
    Ok(failures)
}

/// Returns 1 for a failure.
fn record(name: &str, outcome: Result<Measurement>, print: &mut Print) -> Result<usize> {
    match outcome {
        Ok(measurement) => Ok(print(&format!("{name}\t{measurement}")).map(|()| 0)?),
        Err(error) => {
            eprintln!("{name} FAILED: {error:#}");
            Ok(1)
        }
    }
}
