//! The programs that a call is likely to need, so that they can be compiled side by side.

mod recorder;

use std::cmp::Reverse;

use warpfold_core::Result;

pub(crate) use self::recorder::record;
use crate::compiler::Program;
use crate::gpu::Gpu;
use crate::modules::hash_of;

/// A guess is worth making while each thread has no more than this many programs.
const MOST_FOR_A_THREAD: usize = 2;

/// That a program is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Odds {
    Sure,
    /// It depends on the values, such as on how many groups there are.
    Even,
}

/// A program of any type.
pub(crate) trait AnyProgram: Send + Sync {
    fn id(&self) -> u64;

    fn text(&self) -> String;

    fn effort(&self) -> usize;

    fn load_on(&self, gpu: &Gpu) -> Result<()>;
}

impl<P: Program> AnyProgram for P {
    fn id(&self) -> u64 {
        hash_of(self)
    }

    fn text(&self) -> String {
        self.source()
    }

    /// About the milliseconds that it takes to compile.
    fn effort(&self) -> usize {
        let lines = self.definitions().lines().count();
        match self.file() {
            "expr/evaluate.cu" => 30 + lines,
            "groupby/fold_partitions.cu" => 250 + 10 * lines,
            "groupby/fold_shared.cu" | "segments/fold_spans.cu" => 60 + 10 * lines,
            "groupby/fold_by_id.cu" => 30 + 10 * lines,
            "quantile/select.cu" | "digest/build.cu" | "join/tables.cu" | "pages/decode.cu" => 500,
            file if file.starts_with("pieces/") => 450,
            "arrange/numbers.cu" | "arrange/partition.cu" => 350,
            "copy/columns.cu" | "sort/pack.cu" | "groupby/group_ids.cu" => 250,
            "groupby/marks.cu" | "groupby/mark_runs.cu" | "join/pairs.cu" => 80,
            _ => 170,
        }
    }

    fn load_on(&self, gpu: &Gpu) -> Result<()> {
        gpu.load(self).map(drop)
    }
}

#[derive(Default)]
pub(crate) struct Forecast(Vec<(Odds, Box<dyn AnyProgram>)>);

impl Forecast {
    pub fn add<P: Program>(&mut self, odds: Odds, programs: impl IntoIterator<Item = P>) {
        self.0.extend(programs.into_iter().map(|program| (odds, Box::new(program) as _)));
    }

    /// Adds the programs of what happens only at these odds.
    pub fn append(&mut self, odds: Odds, other: Self) {
        self.0.extend(other.0.into_iter().map(|(own, program)| (own.max(odds), program)));
    }

    /// The new programs that so many threads should compile, the slowest first.
    pub fn chosen(
        mut self,
        threads: usize,
        is_known: impl Fn(u64) -> bool,
    ) -> Vec<Box<dyn AnyProgram>> {
        self.0.sort_by_key(|&(odds, _)| odds);
        let (mut chosen, mut ids) = (Vec::new(), Vec::new());
        for (odds, program) in self.0 {
            let most = match odds {
                Odds::Sure => usize::MAX,
                Odds::Even => threads * MOST_FOR_A_THREAD,
            };
            // Known ones count too. Otherwise each call that met a new program would guess further.
            let id = program.id();
            if ids.len() < most && !ids.contains(&id) {
                ids.push(id);
                chosen.extend((!is_known(id)).then_some(program));
            }
        }
        chosen.sort_by_cached_key(|program| Reverse(program.effort()));
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::Fixed::{self, *};

    fn assert_chosen(threads: usize, known: &[Fixed], expected: &[Fixed]) {
        let mut forecast = Forecast::default();
        forecast.add(Odds::Even, [Columns, Marks, Rows, Pages]);
        forecast.add(Odds::Sure, [Marks, Sample, Marks]);
        let chosen = forecast.chosen(threads, |id| known.iter().any(|of| of.id() == id));
        let ids: Vec<_> = chosen.iter().map(|program| program.id()).collect();
        assert_eq!(ids, expected.iter().map(Fixed::id).collect::<Vec<_>>());
    }

    #[test]
    fn guesses_take_only_spare_threads_and_the_slowest_program_goes_first() {
        assert_chosen(1, &[], &[Sample, Marks]);
        assert_chosen(2, &[], &[Columns, Sample, Rows, Marks]);
        assert_chosen(3, &[], &[Pages, Columns, Sample, Rows, Marks]);
    }

    #[test]
    fn a_known_program_makes_no_room_for_another_guess() {
        assert_chosen(2, &[Sample, Columns], &[Rows, Marks]);
    }
}
