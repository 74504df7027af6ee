//! Sorting by radix partition, so that each partition can be folded by itself.

use std::sync::Arc;

use warpfold_core::{Memory, Result};

use super::hash::TopBits;
use super::keys::KeyCoding;
use super::table::Table;
use super::words::{KeyBuffer, KeyWords};
use crate::BATCH;
use crate::array::Array;
use crate::states::FIRST_ID;
use crate::workers::pieces;

/// A key's partition is the `bits` of its hash that follow those of its slice.
#[derive(Clone, Copy)]
pub struct Radix {
    pub slice_bits: u32,
    pub bits: u32,
}

impl Radix {
    pub fn partitions(self) -> usize {
        1 << self.bits
    }

    /// The top bits in which the hashes of one partition agree.
    pub fn used_bits(self) -> u32 {
        self.slice_bits + self.bits
    }

    pub fn assign(self, keys: KeyWords, partitions: &mut [u32]) {
        keys.hash_into(TopBits::after(self.slice_bits), self.bits, partitions);
    }
}

/// Replaces each item's partition with its place in a stable sort, and writes where each partition
/// starts, and then the end.
pub fn sort_places(items: &mut [u32], starts: &mut [u32]) {
    starts.fill(0);
    let next = &mut starts[1..];
    items.iter().for_each(|&partition| next[partition as usize] += 1);
    next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for item in items {
        let next = &mut next[*item as usize];
        *item = *next;
        *next += 1;
    }
}

/// The ids of a table's groups, by partition.
pub struct PartitionedIds {
    starts: Array<u32>,
    ids: Array<u32>,
}

impl PartitionedIds {
    pub fn of(
        memory: &Arc<Memory>,
        coding: &KeyCoding,
        table: &Table,
        radix: Radix,
    ) -> Result<Self> {
        let mut places = Array::for_overwrite(memory, table.groups())?;
        let mut buffer = KeyBuffer::new(memory, coding.words(), BATCH)?;
        for (ids, partitions) in pieces(table.ids(), BATCH).zip(places.chunks_mut(BATCH)) {
            let ids: Vec<_> = (ids.start as u32..ids.end as u32).collect();
            radix.assign(table.copy_keys(&ids, coding.stable_bits(), &mut buffer), partitions);
        }
        let mut starts = Array::for_overwrite(memory, radix.partitions() + 1)?;
        sort_places(&mut places, &mut starts);
        let mut ids = Array::for_overwrite(memory, table.groups())?;
        let sorted = &mut *ids;
        (FIRST_ID as u32..).zip(places.iter()).for_each(|(id, &place)| sorted[place as usize] = id);
        Ok(Self { starts, ids })
    }

    pub fn get(&self, partition: usize) -> &[u32] {
        &self.ids[self.starts[partition] as usize..self.starts[partition + 1] as usize]
    }
}
