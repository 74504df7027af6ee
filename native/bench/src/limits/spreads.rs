//! Limits on how time follows the keys and the rows.

use anyhow::{Context, Result};
use warpfold::GroupByOptions;

use super::trial::Trial;
use crate::data::{Key, Spelling, Spread, Values};
use crate::measure::{Clock, Measurement};
use crate::sums::Summands;
use crate::sweep::points::Distribution;
use crate::sweep::{Sweep, rules};

/// Records the steepest step of each type, and any other that is too steep.
pub fn cliffs(trial: &mut Trial) -> Result<()> {
    let sweep = Sweep { to: 22, keys: vec![Distribution::Uniform], ..Sweep::whole() };
    let points =
        sweep.measure(trial.engine, trial.percent_of_rows(30), trial.clock, &mut |_| Ok(()))?;
    for sum_type in sweep.types {
        let curve: Vec<_> = points.iter().filter(|p| p.sum_type == sum_type).copied().collect();
        let mut steps = rules::doublings(&curve);
        steps.sort_by(|a, b| b.1.total_cmp(&a.1));
        let too_steep = steps.partition_point(|step| step.1 > rules::DOUBLING);
        for (what, ratio) in steps.into_iter().take(too_steep.max(1)) {
            trial.record(what, ratio, rules::DOUBLING);
        }
    }
    Ok(())
}

pub fn hot_key(trial: &mut Trial) -> Result<()> {
    let summands = Summands::new(trial.engine, &[Values::Longs], trial.percent_of_rows(50))?;
    let even = trial.uniform(1_000_000);
    let hot = Key { spread: Spread::Skewed { common: 1, one_in: 2 }, ..even };
    let [even, hot] = [even, hot].map(|key| summands.by(key)?.measure(0..1, trial.clock));
    trial.compare("half of the rows on one key", &hot?, &even?, 1.0);
    Ok(())
}

pub fn misleading(trial: &mut Trial) -> Result<()> {
    let (million, all) = (trial.uniform(1_000_000), trial.uniform(u64::MAX));
    let skewed = |common, one_in| Key { spread: Spread::Skewed { common, one_in }, ..all };
    let strays = Key { spelling: Spelling::Dense, ..skewed(1000, all.ids.div_ceil(20)) };
    let inputs = [
        ("about 20 keys outside a dense range", strays),
        ("100 keys, and one row in 1,000 with its own", skewed(100, 1000)),
        ("Zipf keys", Key { spread: Spread::Zipf, ..all }),
        ("one row in 2 on 16 keys, which swell their partitions", skewed(16, 2)),
        ("keys that differ only in high bits", Key { spelling: Spelling::HighBits, ..million }),
        ("keys that differ only in low bits", Key { spelling: Spelling::LowBits, ..million }),
        ("4 keys, then a million", Key { spread: Spread::ShiftingAt(trial.rows / 2), ..million }),
    ];
    let summands = Summands::new(trial.engine, &[Values::Longs], trial.rows)?;
    // A strategy that does not suit the input may be a hundred times slower.
    let brief = Clock { warm_ups: 0, repetitions: trial.clock.repetitions.min(3) };
    for (what, key) in inputs {
        let sums = summands.by(key)?;
        let force = |&name: &&str| -> Result<Measurement> {
            let options = GroupByOptions { strategy: Some(name.into()), ..Default::default() };
            sums.measure_with(0..1, brief, options).with_context(|| format!("{what}, by {name}"))
        };
        // Those that are handicapped for tests are never the best, and take minutes at this size.
        let is_real = |name: &&&str| !name.ends_with("_misled") && !name.ends_with("_twice");
        let forced = trial
            .engine
            .strategies()
            .iter()
            .filter(is_real)
            .map(force)
            .collect::<Result<Vec<_>>>()?;
        let best = forced.iter().min_by(|a, b| a.median_ms().total_cmp(&b.median_ms()));
        let planned = sums.measure(0..1, trial.clock).context(what)?;
        trial.compare(what, &planned, best.context("the backend has no strategies")?, 3.0);
    }
    Ok(())
}

pub fn long_keys(trial: &mut Trial) -> Result<()> {
    /// With a row's offset and value.
    const OTHER_BYTES: f64 = 14.0;
    const SHORT: usize = 10;
    let summands = Summands::new(trial.engine, &[Values::Longs], trial.percent_of_rows(20))?;
    for key in [100, 1_000_000].map(|ids| trial.uniform(ids)) {
        let clock = trial.clock;
        let measure = |digits| {
            summands.by(Key { spelling: Spelling::Text(digits), ..key })?.measure(0..1, clock)
        };
        let short = measure(SHORT)?;
        for digits in [34, 58, 98] {
            let what = format!("{} bytes in {} groups", digits + 2, key.ids);
            let bytes = (digits as f64 + OTHER_BYTES) / (SHORT as f64 + OTHER_BYTES);
            trial.compare(&what, &measure(digits)?, &short, 2.0 * bytes);
        }
    }
    Ok(())
}

pub fn ten_times_the_rows(trial: &mut Trial) -> Result<()> {
    let summands = |rows| Summands::new(trial.engine, &[Values::Longs], rows);
    let (few, many) = (summands(trial.percent_of_rows(10))?, summands(trial.rows)?);
    for ids in [100, 10_000, 1_000_000] {
        let key = trial.uniform(ids);
        let [few, many] = [&few, &many].map(|rows| rows.by(key)?.measure(0..1, trial.clock));
        trial.compare(&format!("{} groups", key.ids), &many?, &few?, 12.0);
    }
    Ok(())
}
