//! Limits on how time follows what is asked for.

use anyhow::{Result, ensure};
use warpfold::{Aggregation, Column, Engine, Settings};

use super::trial::Trial;
use crate::cases;
use crate::cases::{DECIMALS_128, decimals_64};
use crate::check::Expected;
use crate::data::{DOUBLES, Values};
use crate::measure::{Measurement, download};
use crate::sums::{Summands, measure_request, request};
use crate::upload::upload;

const GROUP_COUNTS: [u64; 2] = [100, 1_000_000];

pub fn wide(trial: &mut Trial) -> Result<()> {
    /// "Does not grow", with room for the noise of a clock.
    const GROWTH: f64 = 1.2;
    const NARROW: usize = 8;
    let narrow = sum_columns(trial, NARROW)?;
    for width in [64, 256] {
        for (base, measured) in narrow.iter().zip(sum_columns(trial, width)?) {
            for (call, narrow_ms, ms) in [
                ("a call", base.median_ms(), measured.median_ms()),
                ("the first call", base.first_call_ms, measured.first_call_ms),
            ] {
                let what = format!(
                    "each sum of {call}, in {} groups: {ms:.3} ms for {width} columns against \
                     {narrow_ms:.3} ms for {NARROW}",
                    measured.result_rows
                );
                trial.record(what, (ms / width as f64) / (narrow_ms / NARROW as f64), GROWTH);
            }
        }
    }
    Ok(())
}

/// With few groups and with many, on a new engine that has no compiled kernels.
fn sum_columns(trial: &Trial, width: usize) -> Result<Vec<Measurement>> {
    let cache = tempfile::tempdir()?;
    let settings = Settings { cache_dir: Some(cache.path().into()), ..trial.settings.clone() };
    let engine = Engine::new(&settings)?;
    let values: Vec<_> = (100..).take(width).map(decimals_64).collect();
    let summands = Summands::new(&engine, &values, trial.percent_of_rows(4))?;
    let measure = |ids| summands.by(trial.uniform(ids))?.measure(0..width, trial.clock);
    [100, 100_000].into_iter().map(measure).collect()
}

pub fn checked(trial: &mut Trial) -> Result<()> {
    let (engine, values) = (trial.engine, [Values::Longs, DECIMALS_128]);
    let summands = Summands::new(engine, &values, trial.rows)?;
    for key in GROUP_COUNTS.map(|ids| trial.uniform(ids)) {
        let sums = summands.by(key)?;
        for (index, values) in values.iter().enumerate() {
            let summed = index..index + 1;
            let of = |aggregation| {
                let check = |answer: &[Column]| sums.digest.check(engine, summed.clone(), answer);
                let request = request(summed.clone(), &aggregation);
                measure_request(engine, &sums.table, &request, trial.clock, check)
            };
            let (plain, checked) = (of(Aggregation::WRAPPING_SUM)?, of(Aggregation::SUM)?);
            let request = request(summed.clone(), &Aggregation::SUM_OVERFLOW);
            let check = |answer: &[Column]| {
                let fields = engine.children(&answer[1])?;
                let flags = engine.download(&fields[1])?;
                let is_clear = |row| flags.bytes(row) == Some(&[0]);
                ensure!((0..flags.rows()).all(is_clear), "a sum is said to overflow");
                sums.digest.check(engine, summed, &[answer[0].clone(), fields[0].clone()])
            };
            let flagged = measure_request(engine, &sums.table, &request, trial.clock, check)?;
            let what = format!("{} in {} groups", values.dtype().id().name(), key.ids);
            trial.compare(&format!("sum of {what}"), &checked, &plain, 1.1);
            trial.compare(&format!("sumOverflow of {what}"), &flagged, &plain, 1.2);
        }
    }
    Ok(())
}

/// These doubles use all their bits, so their sums are not exact and need the full check.
pub fn reproducible(trial: &mut Trial) -> Result<()> {
    let (engine, rows) = (trial.engine, trial.rows);
    for key in GROUP_COUNTS.map(|ids| trial.uniform(ids)) {
        let operation = cases::sum(key, DOUBLES);
        let table = operation.inputs().into_iter().map(|input| upload(engine, input, rows));
        let table = table.collect::<warpfold::Result<Vec<_>>>()?;
        let expected = Expected::of(&operation, rows)?;
        let [plain, reproducible] = [false, true].map(|reproducible_sums| {
            let mut request = request(0..1, &Aggregation::SUM);
            request.options.reproducible_sums = reproducible_sums;
            let check = |answer: &[Column]| expected.check(&download(engine, answer)?);
            measure_request(engine, &table, &request, trial.clock, check)
        });
        trial.compare(&format!("{} groups", key.ids), &reproducible?, &plain?, 2.0);
    }
    Ok(())
}
