//! The row of the least or the greatest string, which is compared where it lies.

use std::any::Any;
use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use warpfold_core::fold::StatePart;
use warpfold_core::{Column, Memory, Result};

use super::accumulator::{Accumulator, Ids, lists};
use super::inputs::Values;
use crate::array::Array;
use crate::strings::Strings;

/// A string's first eight bytes as a number, which settles most comparisons, and its row.
type Best = [u64; 2];
const NO_ROW: u64 = u32::MAX as u64;

pub struct StringExtreme {
    column: Column,
    /// How a better string compares with a worse.
    better: Ordering,
    states: Array<Best>,
}

impl StringExtreme {
    pub fn new(memory: &Arc<Memory>, column: &Column, better: Ordering) -> Self {
        Self { column: column.clone(), better, states: Array::empty(memory) }
    }
}

fn strings(column: &Column) -> Strings<'_> {
    Strings::of(column).expect("plain strings")
}

#[inline(always)]
fn offer(strings: Strings, better: Ordering, kept: &mut Best, [prefix, row]: Best) {
    let whole = |row: u64| strings.get(row as usize);
    let wins = kept[1] == NO_ROW
        || match prefix.cmp(&kept[0]).then_with(|| whole(row).cmp(whole(kept[1]))) {
            Ordering::Equal => row < kept[1],
            order => order == better,
        };
    if wins {
        *kept = [prefix, row];
    }
}

impl Accumulator for StringExtreme {
    fn state_bytes(&self) -> usize {
        size_of::<Best>()
    }

    fn resize(&mut self, len: usize) -> Result<()> {
        self.states.resize(len, [0, NO_ROW])
    }

    fn update(&mut self, ids: Ids, values: Values) {
        let (strings, states) = (strings(&self.column), &mut *self.states);
        let mut add = |id: u32, row: u32| {
            let prefix = strings.word(row as usize, 0).swap_bytes();
            offer(strings, self.better, &mut states[id as usize], [prefix, row.into()]);
        };
        match ids {
            Ids::OfRows(ids) => ids.iter().zip(values.rows).for_each(|(&id, &row)| add(id, row)),
            Ids::OfRuns { ids, bounds } => {
                for (&id, &[start, end]) in ids.iter().zip(bounds.array_windows()) {
                    values.rows[start as usize..end as usize].iter().for_each(|&row| add(id, row));
                }
            }
            Ids::Listed { bounds, places } => {
                for (id, list) in lists(bounds, places) {
                    list.iter().for_each(|&at| add(id as u32, values.rows[at as usize]));
                }
            }
        }
    }

    fn merge(&mut self, ids: &[u32], other: &dyn Accumulator, from: &[u32]) {
        let (strings, others) = (strings(&self.column), other.states::<Best>());
        for (&id, &from) in ids.iter().zip(from) {
            let best = others.expect("the same aggregate")[from as usize];
            if best[1] != NO_ROW {
                offer(strings, self.better, &mut self.states[id as usize], best);
            }
        }
    }

    fn array(&self) -> &dyn Any {
        &self.states
    }

    fn integers(&self, ids: Range<usize>, _: StatePart) -> Vec<i128> {
        self.states[ids].iter().map(|&[_, row]| row.into()).collect()
    }
}
