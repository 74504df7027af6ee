//! The groups of one table, laid out by radix partition so that partitions merge independently.

use std::ops::Range;
use std::sync::Arc;

use warpfold_core::{Memory, Result};

use super::hash;
use super::keys::{Grouper, KeyCoding};
use super::table::Table;
use crate::array::Array;
use crate::states::FIRST_ID;

/// A key's partition is the top byte of its hash.
pub const PARTITIONS: usize = 256;

pub struct Run {
    /// Where each partition starts, and then the end.
    starts: Array<usize>,
    /// `planes[w][i]` is word `w` of the key at position `i`.
    planes: Vec<Array<u64>>,
    rows: Array<u32>,
}

impl Run {
    /// Also returns the table's id for each position.
    pub fn of(
        memory: &Arc<Memory>,
        coding: &KeyCoding,
        table: &Table,
    ) -> Result<(Self, Array<u32>)> {
        let (groups, stable_bits) = (table.groups(), coding.stable_bits());
        let mut partitions = Array::<u8>::zeroed(memory, groups)?;
        let mut next = [0; PARTITIONS];
        for (partition, key) in partitions.iter_mut().zip(table.keys()) {
            *partition = (hash::of_words(key.iter().map(|word| word & stable_bits)) >> 56) as u8;
            next[usize::from(*partition)] += 1;
        }
        let mut starts = Array::zeroed(memory, PARTITIONS + 1)?;
        for (partition, next) in next.iter_mut().enumerate() {
            starts[partition + 1] = starts[partition] + *next;
            *next = starts[partition];
        }

        let planes = (0..coding.words()).map(|_| Array::zeroed(memory, groups));
        let mut planes = planes.collect::<Result<Vec<_>>>()?;
        let (mut rows, mut ids) = (Array::zeroed(memory, groups)?, Array::zeroed(memory, groups)?);
        for (group, (key, &row)) in table.keys().zip(table.representatives()).enumerate() {
            let next = &mut next[usize::from(partitions[group])];
            for (plane, word) in planes.iter_mut().zip(key) {
                plane[*next] = word & stable_bits;
            }
            (rows[*next], ids[*next]) = (row, (FIRST_ID + group) as u32);
            *next += 1;
        }
        Ok((Self { starts, planes, rows }, ids))
    }

    pub fn groups(&self) -> usize {
        self.rows.len()
    }

    /// The positions of the groups that go to one of `parts` tables, a power of two of them.
    pub fn positions(&self, part: usize, parts: usize) -> Range<usize> {
        let share = PARTITIONS / parts;
        self.starts[part * share]..self.starts[(part + 1) * share]
    }

    /// The ids in another table of a batch of this run's groups.
    pub fn ids_in<'g>(
        &self,
        table: &mut Table,
        grouper: &'g mut Grouper,
        positions: Range<usize>,
    ) -> Result<&'g [u32]> {
        let planes = self.planes.iter().map(|plane| &plane[positions.clone()]);
        grouper.ids_of_keys(table, planes, &self.rows[positions.clone()])
    }
}
