//! The joins. Each builds, probes, and gathers one column of the build side.

use warpfold::query::{Join, Next, Output, Query, RunOptions, col};
use warpfold::{Column, Engine, JoinStrategy, Result};

use crate::data::{Input, Key, Spelling, Spread, UNIFORM, Values};

/// Every probing row matches one row of the build side, which has a row for each id.
#[derive(Clone, Copy, Debug)]
pub struct Lookup {
    pub probe: Key,
}

impl Lookup {
    /// A shortened run builds no more rows than it probes.
    pub fn cases(rows: u64) -> impl Iterator<Item = (String, Self)> {
        let sizes = [("1k", 1000), ("1m", 1_000_000), ("100m", 100_000_000)];
        sizes.into_iter().flat_map(move |(size, ids)| {
            [("dense", Spelling::Dense), ("sparse", Spelling::Sparse)].map(|(name, spelling)| {
                let probe = Key { spelling, spread: UNIFORM, ids: rows.min(ids) };
                (format!("join/{name}_{size}"), Self { probe })
            })
        })
    }

    pub fn build(self) -> Key {
        Key { spread: Spread::Shuffled, ..self.probe }
    }

    pub fn inputs(self) -> Vec<Input> {
        vec![Input::Key(self.probe), Input::Key(self.build()), Input::Values(Values::Longs)]
    }

    /// The gathered column, and the strategy.
    pub fn call(self, engine: &Engine, table: &[Column]) -> Result<(Vec<Column>, &'static str)> {
        let payload = engine.slice(&table[2], 0..table[1].rows())?;
        let probe = Query::of(&engine.named_table([("k", table[0].clone())])?);
        let build = Query::of(&engine.named_table([("k", table[1].clone()), ("v", payload)])?);
        let query = probe.join(&build, Join::inner().using("k"))?.select([col("v")])?;
        let options = RunOptions { output: Output::Whole, ..RunOptions::default() };
        let mut execution = engine.execute(&query, &options)?;
        loop {
            if let Next::Batch(result) = execution.next()? {
                let join = execution.report().operators.swap_remove(1).description;
                let mut names = JoinStrategy::ALL.into_iter().map(JoinStrategy::name);
                let strategy = names.find(|name| join.contains(name)).unwrap_or("spilled");
                return Ok((result.columns().into(), strategy));
            }
        }
    }
}
