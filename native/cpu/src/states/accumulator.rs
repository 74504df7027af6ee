//! One aggregate's state for every group, behind calls that take a batch at a time.

use std::any::Any;
use std::ops::Range;

use warpfold_core::Result;
use warpfold_core::fold::StatePart;

use super::inputs::Values;
use crate::array::Array;

/// The id of no group. Rows that do not count are folded into its states, which nothing reads, so
/// that no loop tests for a null.
pub const DISCARD: u32 = 0;
/// Groups are numbered from here.
pub const FIRST_ID: usize = 1;

/// The groups of a batch of rows.
#[derive(Clone, Copy)]
pub enum Ids<'a> {
    OfRows(&'a [u32]),
    /// Run `i` is the rows from `bounds[i]` to `bounds[i + 1]`.
    OfRuns {
        ids: &'a [u32],
        bounds: &'a [u32],
    },
    /// Group `FIRST_ID + i` has the ascending rows `places[bounds[i]..bounds[i + 1]]`. There is a
    /// place for every row, but those past the last bound are arbitrary.
    Listed {
        bounds: &'a [u32],
        places: &'a [u32],
    },
}

/// Each id of an [`Ids::Listed`], with its rows.
#[inline(always)]
pub fn lists<'a>(bounds: &'a [u32], places: &'a [u32]) -> impl Iterator<Item = (usize, &'a [u32])> {
    let list = move |&[start, end]: &[u32; 2]| &places[start as usize..end as usize];
    (FIRST_ID..).zip(bounds.array_windows().map(list))
}

impl Ids<'_> {
    pub fn rows(self) -> usize {
        match self {
            Self::OfRows(ids) => ids.len(),
            Self::OfRuns { ids, bounds } => bounds[ids.len()] as usize,
            Self::Listed { places, .. } => places.len(),
        }
    }

    /// Copies out the id of each row.
    pub fn expand(self, of_rows: &mut Vec<u32>) {
        of_rows.clear();
        match self {
            Self::OfRows(ids) => of_rows.extend_from_slice(ids),
            Self::OfRuns { ids, bounds } => {
                ids.iter()
                    .zip(&bounds[1..])
                    .for_each(|(&id, &end)| of_rows.resize(end as usize, id));
            }
            Self::Listed { bounds, places } => {
                of_rows.resize(places.len(), DISCARD);
                for (id, list) in lists(bounds, places) {
                    list.iter().for_each(|&at| of_rows[at as usize] = id as u32);
                }
            }
        }
    }
}

pub trait Accumulator: Send + Sync {
    fn state_bytes(&self) -> usize;

    /// Keeps the states of the ids below `len`; those that are new start from the identity.
    fn resize(&mut self, len: usize) -> Result<()>;

    fn update(&mut self, ids: Ids, values: Values);

    /// Merges state `from[i]` of `other`, which has the same aggregate, into state `ids[i]`.
    fn merge(&mut self, ids: &[u32], other: &dyn Accumulator, from: &[u32]);

    fn array(&self) -> &dyn Any;

    /// This and the next two read a part of some states.
    fn integers(&self, ids: Range<usize>, part: StatePart) -> Vec<i128>;

    fn write_wrapped(&self, ids: Range<usize>, part: StatePart, output: &mut [i64]) {
        output.iter_mut().zip(self.integers(ids, part)).for_each(|(to, value)| *to = value as i64);
    }

    fn floats(&self, ids: Range<usize>, part: StatePart) -> Vec<f64> {
        self.integers(ids, part).into_iter().map(|value| value as f64).collect()
    }

    /// The alarm of a watched sum.
    fn may_have_wrapped(&self) -> bool {
        false
    }
}

impl dyn Accumulator + '_ {
    /// The states by id, if they are `S`s.
    pub fn states<S: bytemuck::Pod>(&self) -> Option<&[S]> {
        self.array().downcast_ref::<Array<S>>().map(|states| &**states)
    }
}
