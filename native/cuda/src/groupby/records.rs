//! What a row becomes when it is partitioned, for `groupby/records.cuh`.

use super::packing::Packing;
use super::passes::{PassShape, Source};
use super::states::DeviceState;
use crate::abi::{MOST_CHILDREN, SCATTER_THREADS};
use crate::compiler::Program;

/// The most keys that are skimmed; each costs every row a comparison.
pub(super) const MOST_HEAVY: usize = 16;

/// How a folded group says which it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Naming {
    /// By its key, which is the key column's own value.
    Key,
    /// By one of its rows.
    Row,
    /// Its key is its place among the totals.
    Id,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RecordShape {
    pub packing: Packing,
    pub pass: PassShape,
    pub naming: Naming,
    /// Whether the first level folds the rows of heavy keys.
    pub skims: bool,
    /// The rows that a thread scatters at a time.
    pub scatter_rows: usize,
    pub fold_rows: usize,
}

impl RecordShape {
    /// `None` if not even a tile of one record a thread fits.
    pub fn new(
        packing: Packing,
        pass: PassShape,
        naming: Naming,
        shared_bytes: usize,
    ) -> Option<Self> {
        const REGISTERS: usize = 32;
        let mut shape = Self { packing, pass, naming, skims: false, scatter_rows: 0, fold_rows: 0 };
        shape.scatter_rows = (REGISTERS / shape.words()).clamp(1, 8);
        // One narrow state does best with 2 when most rows are new groups: 4.0 ms, against 4.2.
        let (words, states) = (shape.words(), shape.pass.states().count());
        shape.fold_rows =
            if words > 7 || states > 4 || (words <= 4 && states <= 1) { 2 } else { 4 };
        while shape.scatter_bytes(MOST_CHILDREN) > shared_bytes {
            shape.scatter_rows /= 2;
        }
        (shape.scatter_rows > 0).then_some(shape)
    }

    fn has_row(&self) -> bool {
        let by_row = |state: &DeviceState| matches!(state, DeviceState::ExtremeRow { .. });
        self.naming == Naming::Row
            || self.pass.inputs.iter().any(|input| {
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
        let values: usize = self.pass.inputs.iter().map(|input| input.source.words()).sum();
        self.packing.words() + values + usize::from(self.has_row()) + usize::from(self.has_flags())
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
        let starts: Vec<_> =
            self.pass.inputs.iter().map(|input| next(input.source.words()).to_string()).collect();
        let (row, flags) = (next(self.has_row().into()), next(self.has_flags().into()));
        let Self { packing, pass, naming, skims, scatter_rows, fold_rows } = self;
        format!(
            "{}{}constexpr u32 RECORD_WORDS = {end}, ROW_WORD = {row}, FLAGS_WORD = {flags};\n\
             constexpr u32 VALUE_WORDS[] = {{{}}};\n\
             constexpr u32 SCATTER_ROWS = {scatter_rows}, SKIMMER_BYTES = {};\n\
             constexpr u32 MOST_HEAVY = {}, STATE_WORDS = {};\nconstexpr bool SKIMS = {skims};\n\
             constexpr u32 FOLD_ROWS = {fold_rows};\nconstexpr bool BY_ID = {}, EMITS_ROWS = {}, RETRIES = {};\n",
            packing.definitions(),
            pass.definitions(),
            starts.join(", "),
            self.skimmer_bytes(),
            if *skims { MOST_HEAVY } else { 1 },
            pass.shared_bytes() / 4,
            *naming == Naming::Id,
            *naming == Naming::Row,
            pass.states().any(DeviceState::retries),
        )
    }
}
