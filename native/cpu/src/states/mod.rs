//! Folding rows into states by group id. Nothing here knows how the ids were found.

mod accumulator;
pub mod aggregates;
pub mod extremes;
mod feeder;
mod inputs;
pub mod int192;
pub mod moments;
mod outputs;
mod reproducible;
mod string_extremes;
mod watched;

use std::sync::Arc;

use warpfold_core::fold::State;
use warpfold_core::{Column, Memory, Result};

pub use self::accumulator::Ids;
use self::accumulator::{Accumulator, accumulator};
pub use self::feeder::{Batch, Feeder, Needs};
pub use self::outputs::output_column;

/// The id of no group. Rows that do not count are folded into its states, which nothing reads, so
/// that no loop tests for a null.
pub const DISCARD: u32 = 0;
/// Groups are numbered from here.
pub const FIRST_ID: usize = 1;

/// The states of a request, for every group of one table.
pub struct Accumulators(Vec<Box<dyn Accumulator>>);

impl Accumulators {
    pub fn new(memory: &Arc<Memory>, inputs: &[Column], states: &[State]) -> Self {
        Self(states.iter().map(|&state| accumulator(memory, state, inputs)).collect())
    }

    pub fn bytes_a_group(&self) -> usize {
        self.0.iter().map(|states| states.state_bytes()).sum()
    }

    pub fn set_groups(&mut self, groups: usize) -> Result<()> {
        self.0.iter_mut().try_for_each(|states| states.resize(FIRST_ID + groups))
    }

    /// Merges the states of `from[i]` in `other` into those of `ids[i]`.
    pub fn merge(&mut self, ids: &[u32], other: &Self, from: &[u32]) {
        for (states, other) in self.0.iter_mut().zip(&other.0) {
            states.merge(ids, other.as_ref(), from);
        }
    }
}
