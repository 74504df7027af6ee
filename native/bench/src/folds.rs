//! The cases that need no grouping: a reduction, a scan, and sums over runs and segments.

use warpfold::{
    Aggregation, Column, Engine, NullPolicy, Result, RunReduction, RunsRequest, ScanType,
};

use crate::data::{Input, Key, Spelling, Spread, Values};

#[derive(Clone, Copy)]
pub enum Fold {
    Sum(Values),
    RunningSum(Values),
    SumByKey(RunLengths, Values),
    SegmentedSum(RunLengths, Values),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RunLengths {
    All(usize),
    /// Each million rows has the next of [`MIXED`].
    Mixed,
}

const STRETCH: usize = 1_000_000;
const MIXED: [usize; 5] = [8, 1, STRETCH, 100, 4000];

impl RunLengths {
    pub fn run_of(self, row: usize) -> usize {
        match self {
            Self::All(length) => row / length,
            Self::Mixed => {
                let (round, stretch) = (row / STRETCH / MIXED.len(), row / STRETCH % MIXED.len());
                round * runs_in(&MIXED)
                    + runs_in(&MIXED[..stretch])
                    + row % STRETCH / MIXED[stretch]
            }
        }
    }

    pub fn first_row(self, run: usize) -> usize {
        match self {
            Self::All(length) => run * length,
            Self::Mixed => {
                let (round, run) = (run / runs_in(&MIXED), run % runs_in(&MIXED));
                let stretch = (1..MIXED.len()).filter(|&at| runs_in(&MIXED[..at]) <= run).count();
                let within = (run - runs_in(&MIXED[..stretch])) * MIXED[stretch];
                (round * MIXED.len() + stretch) * STRETCH + within
            }
        }
    }

    pub fn count(self, rows: usize) -> usize {
        self.run_of(rows - 1) + 1
    }
}

fn runs_in(stretches: &[usize]) -> usize {
    stretches.iter().map(|length| STRETCH / length).sum()
}

pub fn cases() -> Vec<(String, Fold)> {
    let longs = Values::Longs;
    let mut cases = vec![
        ("reduce/sum_float64".to_owned(), Fold::Sum(crate::cases::DOUBLES)),
        ("scan/sum_int64".to_owned(), Fold::RunningSum(longs)),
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
            Self::Sum(values) | Self::RunningSum(values) => vec![Input::Values(values)],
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mixed_run_starts_at_the_first_row_that_it_has() {
        let mixed = RunLengths::Mixed;
        for row in
            (0..12).flat_map(|stretch| [0, 1, 4000, STRETCH - 1].map(|at| stretch * STRETCH + at))
        {
            let (run, length) = (mixed.run_of(row), MIXED[row / STRETCH % MIXED.len()]);
            assert_eq!(mixed.first_row(run), row / length * length);
            assert_eq!(mixed.first_row(run + 1), (row / length + 1) * length);
        }
    }
}
