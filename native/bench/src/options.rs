//! The command line.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Parser, Subcommand};
use regex_lite::Regex;

use crate::cases::FULL_ROWS;
use crate::limits::Limits;
use crate::measure::Clock;
use crate::stream::Streams;
use crate::sweep::{Plot, Sweep};
use crate::whole_queries::PlotQueries;
use crate::widths::{PlotWidths, Widths};

/// The name, in a list of strategies, for the planner's own choice.
pub const PLANNED: &str = "auto";

/// Times warpfold on the reference workloads, after checking each answer in full.
///
/// A time is the wall clock of one whole call whose inputs are already in the backend's memory.
/// WARPFOLD_BACKEND and the other settings are read from the environment.
#[derive(Parser)]
#[command(args_override_self = true)]
pub struct Options {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// Runs only the cases whose name matches one of these regular expressions
    pub patterns: Vec<Regex>,

    /// The rows of every case but the small/ ones
    #[arg(long, global = true, default_value_t = FULL_ROWS, value_parser = count_from(1))]
    pub rows: usize,

    /// The folder that peers/files.py filled. Without it the parquet/ and query/ cases are left out
    #[arg(long)]
    pub data: Option<PathBuf>,

    /// Runs each group-by with each of these strategies; "auto" is the planner's choice
    #[arg(long, value_delimiter = ',', default_value = PLANNED)]
    pub strategy: Vec<String>,

    /// The timed calls, whose median is reported
    #[arg(long, global = true, default_value_t = Clock::STANDARD.repetitions, value_parser = count_from(1))]
    pub repetitions: usize,

    /// The calls before the timed ones
    #[arg(long, global = true, default_value_t = Clock::STANDARD.warm_ups, value_parser = count_from(0))]
    pub warm_ups: usize,

    /// Writes the table here too [default: in docs/benchmarks, for a standard run on an H100]
    #[arg(long, global = true)]
    pub output: Option<PathBuf>,

    /// Prints the names of the cases instead of running them
    #[arg(long)]
    pub list: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Times sums over 1 to 2^26 groups, and fails if a doubling or a skew costs too much
    Sweep(Sweep),
    /// Checks the limits on time and memory that hold on any backend, and fails if one is passed
    Limits(Limits),
    /// Times streaming sums from host memory: uploads, many rows, and groups that spill
    Stream(Streams),
    /// Draws the table of a sweep, with libcudf's times beside it
    Plot(Plot),
    /// Times windows of 10 rows to all of them, and fails if the width or the framing costs too much
    Widths(Widths),
    /// Draws the table of the widths, with libcudf's times beside it
    PlotWidths(PlotWidths),
    /// Draws the table of whole queries in Spark, as speeds against plain Spark
    PlotQueries(PlotQueries),
}

fn count_from(least: u64) -> RangedU64ValueParser<usize> {
    (least..=warpfold::MAX_ROWS as u64).into()
}

impl Options {
    pub fn selects(&self, name: &str) -> bool {
        self.patterns.is_empty() || self.patterns.iter().any(|pattern| pattern.is_match(name))
    }

    pub fn clock(&self) -> Clock {
        Clock { warm_ups: self.warm_ups, repetitions: self.repetitions }
    }

    /// Only a whole, unaltered run on the reference card may replace the recorded results unasked.
    pub fn output_for(&self, device: &str) -> Option<PathBuf> {
        let is_standard = device.contains("H100")
            && self.patterns.is_empty()
            && self.rows == FULL_ROWS
            && self.strategy == [PLANNED]
            && self.clock() == Clock::STANDARD;
        let recorded = match &self.command {
            None => self.data.as_ref().map(|_| "docs/benchmarks/gpu.tsv"),
            Some(Command::Sweep(sweep)) if *sweep == Sweep::whole() => Some(Sweep::RECORDED),
            Some(Command::Widths(Widths { only: None })) => Some(Widths::RECORDED),
            Some(_) => None,
        };
        self.output.clone().or_else(|| recorded.filter(|_| is_standard).map(PathBuf::from))
    }
}
