//! The clock, and the table of results.

use std::fmt;
use std::time::Instant;

use anyhow::{Context, Result};
use warpfold::{Column, Engine, HostColumn};

use crate::cases::Case;
use crate::check::Expected;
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
    case: String,
    /// In ascending order.
    times_ms: Vec<f64>,
    /// The most memory that one call took beyond its inputs, its result included.
    peak_bytes: usize,
    result_rows: usize,
    /// Includes compiling any kernel that no earlier case, or the disk cache, had.
    first_call_ms: f64,
    strategy: &'static str,
}

/// Checks the case's answer, then times it.
pub fn measure(
    engine: &Engine,
    case: &Case,
    table: &[Column],
    expected: &Expected,
    strategy: Option<&str>,
    clock: Clock,
) -> Result<Measurement> {
    let call = case.operation.call(strategy);
    // The engine returns only once the device has finished. Freeing the answer is not timed.
    let timed = || -> Result<(Answer, f64)> {
        let start = Instant::now();
        let answer = call(engine, table)?;
        Ok((answer, start.elapsed().as_secs_f64() * 1e3))
    };

    let inputs_bytes = engine.memory().live_bytes();
    engine.memory().take_peak();
    let (answer, first_call_ms) = timed()?;
    let peak_bytes = engine.memory().take_peak() - inputs_bytes;
    let strategy = answer.strategy;
    let columns = download(engine, answer)?;
    expected.check(&columns).context("wrong answer")?;
    let result_rows = columns[0].rows();

    let calls = (0..clock.warm_ups + clock.repetitions).map(|_| timed().map(|(_, ms)| ms));
    let mut times_ms = calls.collect::<Result<Vec<_>>>()?.split_off(clock.warm_ups);
    times_ms.sort_by(f64::total_cmp);
    let case = case.name.clone();
    Ok(Measurement { case, times_ms, peak_bytes, result_rows, first_call_ms, strategy })
}

pub fn download(engine: &Engine, answer: Answer) -> warpfold::Result<Vec<HostColumn>> {
    answer.columns.iter().map(|column| engine.download(column)).collect()
}

impl Measurement {
    pub const HEADER: &str =
        "case\tmedian_ms\tpeak_mb\tresult_rows\tmin_ms\tmax_ms\tfirst_call_ms\tstrategy";
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { case, times_ms, peak_bytes, result_rows, first_call_ms, strategy } = self;
        let last = times_ms.len() - 1;
        let median = f64::midpoint(times_ms[last / 2], times_ms[last.div_ceil(2)]);
        let (min, max, peak_mb) = (times_ms[0], times_ms[last], *peak_bytes as f64 / 1e6);
        write!(f, "{case}\t{median:.4}\t{peak_mb:.1}\t{result_rows}\t{min:.4}\t{max:.4}\t")?;
        write!(f, "{first_call_ms:.1}\t{}", if strategy.is_empty() { "-" } else { strategy })
    }
}
