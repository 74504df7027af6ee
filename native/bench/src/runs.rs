//! How long the runs of equal keys are.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RunLengths {
    All(usize),
    /// Each million rows has the next of [`MIXED`].
    Mixed,
}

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

const STRETCH: usize = 1_000_000;

const MIXED: [usize; 5] = [8, 1, STRETCH, 100, 4000];

fn runs_in(stretches: &[usize]) -> usize {
    stretches.iter().map(|length| STRETCH / length).sum()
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
