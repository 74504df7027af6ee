//! Folding rows into states by group id. Nothing here knows how the ids were found.

mod accumulator;
mod aggregates;
mod int192;
mod outputs;

use std::ops::Range;
use std::sync::Arc;

use warpfold_core::fold::{Fold, State};
use warpfold_core::{Column, Element, Memory, Result};

use self::accumulator::{Accumulator, Values, accumulator, lane_for};
pub use self::outputs::output_column;
use crate::lanes::{element_of, read};
use crate::mask::Mask;

/// The id of no group. Rows that do not count are folded into its states, which nothing reads, so
/// that no loop tests for a null.
pub const DISCARD: u32 = 0;
/// Groups are numbered from here.
pub const FIRST_ID: usize = 1;

/// The states of a request, for every group of one table.
pub struct Accumulators(Vec<Box<dyn Accumulator>>);

impl Accumulators {
    pub fn new(memory: &Arc<Memory>, inputs: &[Column], states: &[State]) -> Self {
        let of = |state: &State| match *state {
            State::Rows => accumulator(memory, Fold::Count, None),
            State::FirstRow => accumulator(memory, Fold::Min, Some(Element::I64)),
            State::Of { input, fold } => accumulator(memory, fold, inputs[input].dtype().element()),
        };
        Self(states.iter().map(of).collect())
    }

    pub fn set_groups(&mut self, groups: usize) -> Result<()> {
        self.0.iter_mut().try_for_each(|states| states.resize(FIRST_ID + groups))
    }

    /// Merges the states at `start + i` in `other` into those of `ids[i]`.
    pub fn merge(&mut self, ids: &[u32], other: &Self, start: usize) {
        for (states, other) in self.0.iter_mut().zip(&other.0) {
            states.merge(ids, other.as_ref(), start);
        }
    }

    /// A copy of the states of `ids`, in that order from position 0.
    pub fn select(&self, ids: &[u32]) -> Result<Self> {
        Ok(Self(self.0.iter().map(|states| states.select(ids)).collect::<Result<_>>()?))
    }
}

/// One thread's means of feeding batches of rows to accumulators. Each input is read once.
pub struct Feeder<'a> {
    inputs: &'a [Column],
    states: &'a [State],
    /// For each input, its states by index, with their folds.
    readers: Vec<Vec<(usize, Fold)>>,
    valid_ids: Vec<u32>,
    lanes: (Vec<i64>, Vec<u64>, Vec<i128>, Vec<f64>),
}

impl<'a> Feeder<'a> {
    pub fn new(inputs: &'a [Column], states: &'a [State]) -> Self {
        let mut readers = vec![Vec::new(); inputs.len()];
        for (index, state) in states.iter().enumerate() {
            if let State::Of { input, fold } = *state {
                readers[input].push((index, fold));
            }
        }
        Self { inputs, states, readers, valid_ids: Vec::new(), lanes: Default::default() }
    }

    /// Folds a batch of rows into the states of their `ids`.
    pub fn feed(&mut self, accumulators: &mut Accumulators, rows: Range<usize>, ids: &[u32]) {
        let (signed, unsigned, wide, floats) = &mut self.lanes;
        for (state, accumulator) in self.states.iter().zip(&mut accumulators.0) {
            match state {
                State::Rows => accumulator.update(ids, Values::Unread),
                State::FirstRow => {
                    signed.clear();
                    signed.extend(rows.clone().map(|row| row as i64));
                    accumulator.update(ids, Values::I64(signed));
                }
                State::Of { .. } => {}
            }
        }
        for (input, readers) in self.inputs.iter().zip(&self.readers) {
            let ids = match Mask::of(input).filter(|_| !readers.is_empty()) {
                Some(mask) => {
                    ids.clone_into(&mut self.valid_ids);
                    mask.each_null(rows.clone(), |at| self.valid_ids[at] = DISCARD);
                    &self.valid_ids
                }
                None => ids,
            };
            let reads_values = readers.iter().any(|&(_, fold)| fold != Fold::Count);
            let values = match reads_values.then(|| lane_for(element_of(input))) {
                None => Values::Unread,
                Some(Element::U64) => Values::U64(read(input, rows.clone(), unsigned)),
                Some(Element::I128) => Values::I128(read(input, rows.clone(), wide)),
                Some(Element::F64) => Values::F64(read(input, rows.clone(), floats)),
                Some(_) => Values::I64(read(input, rows.clone(), signed)),
            };
            for &(state, _) in readers {
                accumulators.0[state].update(ids, values);
            }
        }
    }
}
