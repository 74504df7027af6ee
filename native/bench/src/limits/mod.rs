//! Promises about time and memory that hold on any backend. Each is a figure and its limit.

mod compiling;
mod kinds;
mod lengths;
mod memory;
mod requests;
mod spreads;
mod trial;

use anyhow::Result;
use clap::{Args, ValueEnum};
use warpfold::{Engine, Settings};

use self::trial::{Finding, Trial};
use crate::measure::{Clock, Print};

#[derive(Args)]
pub struct Limits {
    /// Checks only these. Their sizes are given for the default --rows, and scale with it
    pub only: Vec<Limit>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Limit {
    /// The time for each aggregation does not grow from 8 columns to 256, nor does the first call's
    Wide,
    /// A new expression of 30 nodes compiles in under half a second
    Compiling,
    /// No step from 1 to 2^22 + 1 groups of 30 million rows costs more than 2.2 times
    Cliffs,
    /// Half of 50 million rows on one key of a million is no slower than an even spread
    HotKey,
    /// For every kind, nine rows in ten on one key of a million cost at most twice an even spread
    GiantGroup,
    /// An input that misleads a sample costs at most 3 times the best forced strategy
    Misleading,
    /// Byte for byte, a long string key costs at most twice a short one
    LongKeys,
    /// 100 MB in one value, or in a few, cost at most 5 times the same bytes in values of 100
    LongValues,
    /// Concatenating 20,000 slices costs at most 5 times the same rows in two
    SmallSlices,
    /// Ten times the rows cost at most 12 times
    Rows,
    /// A checked sum costs at most 1.1 times a wrapping one, and sumOverflow 1.2 times
    Checked,
    /// A reproducible sum costs at most twice a plain one
    Reproducible,
    /// Scratch is under 64 MB up to 5,000 groups, and never above 3 times the input plus that
    Scratch,
    /// 1.3 billion distinct keys give as many groups, or the out-of-memory error
    Huge,
}

impl Limit {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    fn check(self, trial: &mut Trial) -> Result<()> {
        match self {
            Self::Wide => requests::wide(trial),
            Self::Compiling => compiling::expression(trial),
            Self::Cliffs => spreads::cliffs(trial),
            Self::HotKey => spreads::hot_key(trial),
            Self::GiantGroup => kinds::giant_group(trial),
            Self::Misleading => spreads::misleading(trial),
            Self::LongKeys => spreads::long_keys(trial),
            Self::LongValues => lengths::long_values(trial),
            Self::SmallSlices => lengths::small_slices(trial),
            Self::Rows => spreads::ten_times_the_rows(trial),
            Self::Checked => requests::checked(trial),
            Self::Reproducible => requests::reproducible(trial),
            Self::Scratch => memory::scratch(trial),
            Self::Huge => memory::huge(trial),
        }
    }
}

impl Limits {
    /// Prints a line for each figure. Goes on after a failure, and returns how many there were.
    pub fn run(
        &self,
        engine: &Engine,
        settings: &Settings,
        rows: usize,
        clock: Clock,
        print: &mut Print,
    ) -> Result<usize> {
        print("limit\tverdict\tfigure\tallowed\twhat")?;
        let mut failures = 0;
        for &limit in if self.only.is_empty() { Limit::value_variants() } else { &self.only } {
            let mut trial = Trial { engine, settings, rows, clock, findings: Vec::new() };
            let outcome = limit.check(&mut trial);
            let name = limit.name();
            for Finding { what, figure, allowed } in trial.findings {
                let is_met = figure <= allowed;
                let verdict = if is_met { "met" } else { "BROKEN" };
                print(&format!("{name}\t{verdict}\t{figure:.2}\t{allowed:.2}\t{what}"))?;
                failures += usize::from(!is_met);
            }
            if let Err(error) = outcome {
                print(&format!("{name}\tFAILED\t\t\t{error:#}"))?;
                failures += 1;
            }
        }
        Ok(failures)
    }
}
