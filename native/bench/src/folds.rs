//! The cases that need no grouping: a reduction, scans, and sums over runs and segments.

use warpfold::{
    Aggregation, Column, Engine, NullPolicy, Result, RunReduction, RunsRequest, ScanType,
};

use crate::data::{DOUBLES, Input, Key, Spelling, Spread, Values};
use crate::runs::RunLengths;

pub const ALPHA: f64 = 0.1;

#[derive(Clone, Copy)]
pub enum Fold {
    Sum(Values),
    RunningSum(Values),
    /// With [`ALPHA`].
    Ewma(Values),
    SumByKey(RunLengths, Values),
    SegmentedSum(RunLengths, Values),
}

pub fn cases() -> Vec<(String, Fold)> {
    let longs = Values::Longs;
    let mut cases = vec![
        ("reduce/sum_float64".to_owned(), Fold::Sum(DOUBLES)),
        ("scan/sum_int64".to_owned(), Fold::RunningSum(longs)),
        ("kinds/ewma".to_owned(), Fold::Ewma(DOUBLES)),
    ];
    let even =
        [("1", 1), ("100", 100), ("1m", 1_000_000)].map(|(name, n)| (name, RunLengths::All(n)));
    for (name, lengths) in even.into_iter().chain([("mixed", RunLengths::Mixed)]) {
        cases.push((format!("runs/sum_int64_{name}"), Fold::SumByKey(lengths, longs)));
        cases.push((format!("segments/sum_int64_{name}"), Fold::SegmentedSum(lengths, longs)));
    }
    cases
}

impl Fold {
    pub fn inputs(self) -> Vec<Input> {
        match self {
            Self::Sum(values) | Self::RunningSum(values) | Self::Ewma(values) => {
                vec![Input::Values(values)]
            }
            Self::SumByKey(lengths, values) => {
                let key =
                    Key { spelling: Spelling::Dense, spread: Spread::Runs(lengths), ids: 1 << 31 };
                vec![Input::Values(values), Input::Key(key)]
            }
            Self::SegmentedSum(lengths, values) => {
                vec![Input::Values(values), Input::Offsets(lengths)]
            }
        }
    }

    pub fn call(self, engine: &Engine, table: &[Column]) -> Result<Vec<Column>> {
        let (values, sum, nulls) = (&table[0], &Aggregation::SUM, NullPolicy::Exclude);
        Ok(match self {
            Self::Sum(_) => vec![engine.reduce(values, sum, None)?],
            Self::RunningSum(_) => vec![engine.scan(values, sum, ScanType::Inclusive, nulls)?],
            Self::Ewma(_) => {
                vec![engine.scan(values, &Aggregation::ewma(ALPHA)?, ScanType::Inclusive, nulls)?]
            }
            Self::SumByKey(..) => {
                let request = RunsRequest::new(RunReduction::Of(sum.clone()));
                engine.reduce_by_key(&table[1], values, &request)?.into()
            }
            Self::SegmentedSum(..) => {
                vec![engine.segmented_reduce(values, &table[1], sum, nulls, None)?]
            }
        })
    }
}
