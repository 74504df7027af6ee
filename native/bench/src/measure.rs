//! The clock, and the table of results.

use std::time::Instant;
use std::{fmt, io};

use anyhow::{Context, Result};
use warpfold::{Column, Engine, HostColumn};

use crate::operation::Answer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Clock {
    pub warm_ups: usize,
    pub repetitions: usize,
}

impl Clock {
    pub const STANDARD: Self = Self { warm_ups: 2, repetitions: 7 };
}

pub struct Measurement {
    /// In ascending order.
    times_ms: Vec<f64>,
    /// The most memory that one call took beyond its inputs, its result included.
    pub peak_bytes: usize,
    pub result_rows: usize,
    /// Includes compiling any kernel that no earlier case, or the disk cache, had.
    pub first_call_ms: f64,
    pub strategy: &'static str,
}

/// Checks the call's answer, then times it.
pub fn measure(
    engine: &Engine,
    clock: Clock,
    call: impl Fn() -> warpfold::Result<Answer>,
    check: impl FnOnce(&[Column]) -> Result<()>,
) -> Result<Measurement> {
    // The engine returns only once the device has finished. Freeing the answer is not timed.
    let timed = || -> Result<(Answer, f64)> {
        let start = Instant::now();
        let answer = call()?;
        Ok((answer, start.elapsed().as_secs_f64() * 1e3))
    };

    let inputs_bytes = engine.memory().live_bytes();
    engine.memory().take_peak();
    let (Answer { columns, strategy }, first_call_ms) = timed()?;
    let peak_bytes = engine.memory().take_peak() - inputs_bytes;
    check(&columns).context("wrong answer")?;
    let result_rows = columns[0].rows();
    drop(columns);

    let calls = (0..clock.warm_ups + clock.repetitions).map(|_| timed().map(|(_, ms)| ms));
    let mut times_ms = calls.collect::<Result<Vec<_>>>()?.split_off(clock.warm_ups);
    times_ms.sort_by(f64::total_cmp);
    Ok(Measurement { times_ms, peak_bytes, result_rows, first_call_ms, strategy })
}

pub fn download(engine: &Engine, columns: &[Column]) -> warpfold::Result<Vec<HostColumn>> {
    columns.iter().map(|column| engine.download(column)).collect()
}

impl Measurement {
    /// The names of the cells that a measurement prints.
    pub const HEADER: &str =
        "median_ms\tpeak_mb\tresult_rows\tmin_ms\tmax_ms\tfirst_call_ms\tstrategy";

    pub fn median_ms(&self) -> f64 {
        let last = self.times_ms.len() - 1;
        f64::midpoint(self.times_ms[last / 2], self.times_ms[last.div_ceil(2)])
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { times_ms, peak_bytes, result_rows, first_call_ms, strategy } = self;
        let (min, max) = (times_ms[0], times_ms[times_ms.len() - 1]);
        let (median, peak_mb) = (self.median_ms(), *peak_bytes as f64 / 1e6);
        write!(f, "{median:.4}\t{peak_mb:.1}\t{result_rows}\t{min:.4}\t{max:.4}\t")?;
        write!(f, "{first_call_ms:.1}\t{}", if strategy.is_empty() { "-" } else { strategy })
    }
}

/// Takes each line of a report.
pub type Print<'a> = dyn FnMut(&str) -> io::Result<()> + 'a;
