//! The rows of each of a handful of groups.
//!
//! Folded row by row, neighbours in one group have each addition wait for the last to the same
//! state. A list is folded in registers, and a count is its length.

use crate::processor::find_equal;
use crate::states::{FIRST_ID, Ids};

/// Each takes a pass over the batch's ids.
pub const MOST_LISTED_GROUPS: usize = 8;
/// Fewer states do not repay the passes.
pub const LEAST_LISTED_STATES: usize = 3;

const SAMPLED_ROWS: usize = 128;

/// Whether most rows are in the group of the row before.
pub fn mostly_repeat(ids: &[u32]) -> bool {
    let pairs = ids[..ids.len().min(SAMPLED_ROWS)].array_windows();
    pairs.len() < 2 * pairs.filter(|[a, b]| a == b).count()
}

#[derive(Default)]
pub struct Lister {
    bounds: Vec<u32>,
    places: Vec<u32>,
}

impl Lister {
    /// Of a batch's ids, among so many `groups`.
    pub fn list(&mut self, ids: &[u32], groups: usize) -> Ids<'_> {
        self.bounds.clear();
        self.bounds.push(0);
        self.places.resize(ids.len(), 0);
        let mut end = 0;
        for id in (FIRST_ID as u32..).take(groups) {
            end += find_equal(ids, id, &mut self.places[end..]);
            self.bounds.push(end as u32);
        }
        Ids::Listed { bounds: &self.bounds, places: &self.places }
    }
}
