//! What a row becomes when it is partitioned, for `groupby/records.cuh`.

use super::packing::Packing;
use super::passes::{InputShape, PassShape, Source};
use super::states::DeviceState;
use crate::abi::{MOST_CHILDREN, SCATTER_THREADS};
use crate::compiler::Program;

/// The most keys that are skimmed; each costs every row a comparison.
pub(super) const MOST_HEAVY: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RecordShape {
    pub packing: Packing,
    pub pass: PassShape,
    /// Whether a key is its group's place among the totals.
    pub by_id: bool,
    /// Whether the first level folds the rows of heavy keys.
    pub skims: bool,
    /// Whether wide integers travel as their lower halves, which the first level checks.
    pub halves: bool,
    /// The rows that a thread scatters at a time.
    pub scatter_rows: usize,
    pub fold_rows: usize,
}

impl RecordShape {
    /// `None` if not even a tile of one record a thread fits.
    pub fn new(
        packing: Packing,
        pass: PassShape,
        by_id: bool,
        shared_bytes: usize,
    ) -> Option<Self> {
        Self { packing, pass, by_id, skims: false, halves: false, scatter_rows: 0, fold_rows: 0 }
            .fitted(shared_bytes)
    }

    /// `None` if it has nothing to halve, or is one of several passes, which cannot be redone alone.
    pub fn halved(&self, shared_bytes: usize) -> Option<Self> {
        let halved = Self { halves: true, ..self.clone() };
        halved.fitted(shared_bytes).filter(|halved| !self.by_id && halved.words() < self.words())
    }

    fn fitted(mut self, shared_bytes: usize) -> Option<Self> {
        const REGISTERS: usize = 32;
        let (words, states) = (self.words(), self.pass.states().count());
        self.scatter_rows = (REGISTERS / words).clamp(1, if words <= 2 { 12 } else { 8 });
        self.fold_rows = if words > 7 || states > 4 { 2 } else { 4 };
        while self.scatter_bytes(MOST_CHILDREN) > shared_bytes {
            self.scatter_rows /= 2;
        }
        (self.scatter_rows > 0).then_some(self)
    }

    fn is_halved(&self, input: &InputShape) -> bool {
        self.halves && input.source.may_be_halved()
    }

    fn value_words(&self) -> impl Iterator<Item = usize> {
        self.pass.inputs.iter().map(|input| input.source.words() >> u8::from(self.is_halved(input)))
    }

    fn has_row(&self) -> bool {
        let by_row = |state: &DeviceState| matches!(state, DeviceState::ExtremeRow { .. });
        self.pass.inputs.iter().any(|input| {
            let reads_numbers =
                |state| input.source == Source::RowNumbers && state != DeviceState::Count;
            input.states.iter().any(|state| by_row(state) || reads_numbers(*state))
        })
    }

    fn has_flags(&self) -> bool {
        self.pass.inputs.iter().any(|input| input.mask.is_nullable())
    }

    /// The key, the values, then the row and the validity flags where they are needed.
    pub fn words(&self) -> usize {
        let values: usize = self.value_words().sum();
        self.packing.words() + values + usize::from(self.has_row()) + usize::from(self.has_flags())
    }

    /// Those in which the fold notes a record's entry, for a second round.
    pub fn noted_bytes(&self) -> usize {
        if self.pass.states().any(|state| state.round() == 2) { size_of::<u16>() } else { 0 }
    }

    pub fn tile(&self) -> usize {
        SCATTER_THREADS * self.scatter_rows
    }

    /// The shared memory of a scatter: each record with its child, two words a child, and the
    /// heavy keys with their states.
    pub fn scatter_bytes(&self, children: usize) -> usize {
        let skimmer = if self.skims { self.skimmer_bytes() } else { 0 };
        self.tile() * (4 * self.words() + 2) + 8 * children + skimmer
    }

    fn skimmer_bytes(&self) -> usize {
        32 + MOST_HEAVY * (4 * self.packing.words() + self.pass.shared_bytes())
    }
}

impl Program for RecordShape {
    fn file(&self) -> &'static str {
        "groupby/fold_partitions.cu"
    }

    fn definitions(&self) -> String {
        let mut end = self.packing.words();
        let mut next = |words: usize| {
            end += words;
            if words > 0 { end - words } else { 0 }
        };
        let starts: Vec<_> = self.value_words().map(|words| next(words).to_string()).collect();
        let halved: Vec<_> =
            self.pass.inputs.iter().map(|input| self.is_halved(input).to_string()).collect();
        let (row, flags) = (next(self.has_row().into()), next(self.has_flags().into()));
        let Self { packing, pass, by_id, skims, scatter_rows, fold_rows, .. } = self;
        format!(
            "{}{}constexpr u32 RECORD_WORDS = {end}, ROW_WORD = {row}, FLAGS_WORD = {flags};\n\
             constexpr u32 VALUE_WORDS[] = {{{}}};\nconstexpr bool HALVED[] = {{{}}};\n\
             constexpr u32 SCATTER_ROWS = {scatter_rows}, SKIMMER_BYTES = {};\n\
             constexpr u32 MOST_HEAVY = {}, STATE_WORDS = {};\nconstexpr bool SKIMS = {skims};\n\
             constexpr u32 FOLD_ROWS = {fold_rows};\nconstexpr bool BY_ID = {by_id}, RETRIES = {};\n",
            packing.definitions(),
            pass.definitions(),
            starts.join(", "),
            halved.join(", "),
            self.skimmer_bytes(),
            if *skims { MOST_HEAVY } else { 1 },
            pass.shared_bytes() / 4,
            pass.states().any(DeviceState::retries),
        )
    }
}
