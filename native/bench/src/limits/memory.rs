//! Limits on memory and size.

use anyhow::Result;
use warpfold::Error;

use super::trial::Trial;
use crate::data::{Key, Spelling, Spread, Values};
use crate::measure::Clock;
use crate::sums::Summands;

const ONCE: Clock = Clock { warm_ups: 0, repetitions: 1 };
const FIXED_SCRATCH_MB: f64 = 64.0;
const FEW_GROUPS: u64 = 5000;
/// A sparse key and an INT64, in the input and in the result alike.
const ROW_BYTES: usize = 16;

pub fn scratch(trial: &mut Trial) -> Result<()> {
    let rows = trial.percent_of_rows(200);
    let summands = Summands::new(trial.engine, &[Values::Longs], rows)?;
    let megabytes = |bytes: usize| bytes as f64 / 1e6;
    let uniform = [50, FEW_GROUPS, 1_000_000, u64::MAX].map(|ids| trial.uniform(ids));
    let others =
        [Key { spread: Spread::Zipf, ..uniform[3] }, Key::sparse(Spread::Distinct, 1 << 32)];
    for key in uniform.into_iter().chain(others) {
        let measured = summands.by(key)?.measure(0..1, ONCE)?;
        let (groups, strategy) = (measured.result_rows, measured.strategy);
        let inputs_allowed = if key.ids <= FEW_GROUPS { 0 } else { 3 };
        trial.record(
            format!("MB of scratch for {rows} rows in {groups} groups, by {strategy}"),
            megabytes(measured.peak_bytes.saturating_sub(groups * ROW_BYTES)),
            megabytes(inputs_allowed * rows * ROW_BYTES) + FIXED_SCRATCH_MB,
        );
    }
    Ok(())
}

/// The figure is the number of keys without a group.
pub fn huge(trial: &mut Trial) -> Result<()> {
    let rows = trial.percent_of_rows(1300);
    let key = Key { spelling: Spelling::Dense, spread: Spread::Distinct, ids: 1 << 32 };
    let sums = Summands::new(trial.engine, &[Values::Longs], rows)?.by(key)?;
    let (what, missing) = match sums.measure(0..1, ONCE) {
        Ok(measured) => {
            let (ms, peak) = (measured.median_ms(), measured.peak_bytes as f64 / 1e9);
            let how = format!("in {ms:.1} ms and {peak:.1} GB, by {}", measured.strategy);
            (format!("summed {how}"), rows.abs_diff(measured.result_rows))
        }
        Err(error) if matches!(error.downcast_ref(), Some(Error::OutOfMemory { .. })) => {
            (format!("refused with \"{error:#}\""), 0)
        }
        Err(error) => return Err(error),
    };
    trial.record(format!("{rows} distinct INT32 keys were {what}"), missing as f64, 0.0);
    Ok(())
}
