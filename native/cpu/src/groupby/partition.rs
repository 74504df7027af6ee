//! Sorting by radix partition, so that each partition can be folded by itself.

use std::cell::Cell;
use std::sync::Arc;

use warpfold_core::{Memory, Result};

use super::hash::TopBits;
use super::keys::KeyCoding;
use super::table::Table;
use super::words::{KeyBuffer, KeyWords};
use crate::BATCH;
use crate::array::Array;
use crate::processor::each_indexed;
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

/// Writes each item's place in a stable sort by partition, and where each partition starts, and then
/// the end.
pub fn sort_places(partitions: &[u32], places: &mut [u32], starts: &mut [u32]) {
    starts.fill(0);
    let (next, places) = (&mut starts[1..], Cell::from_mut(places).as_slice_of_cells());
    each_indexed(partitions, |at| at, |partition, _| next[partition] += 1);
    next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let take_next = |partition: usize, place: &Cell<u32>| {
        let taken = next[partition];
        next[partition] = taken + 1;
        place.set(taken);
    };
    each_indexed(partitions, |at| places[at].iter(), take_next);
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
        let mut partitions = Array::for_overwrite(memory, table.groups())?;
        let mut buffer = KeyBuffer::new(memory, coding.words(), BATCH)?;
        for (ids, partitions) in pieces(table.ids(), BATCH).zip(partitions.chunks_mut(BATCH)) {
            let ids: Vec<_> = (ids.start as u32..ids.end as u32).collect();
            radix.assign(table.copy_keys(&ids, coding.stable_bits(), &mut buffer), partitions);
        }
        let mut starts = Array::for_overwrite(memory, radix.partitions() + 1)?;
        let mut places = Array::for_overwrite(memory, table.groups())?;
        sort_places(&partitions, &mut places, &mut starts);
        let mut ids = partitions;
        let sorted = &mut *ids;
        (FIRST_ID as u32..).zip(places.iter()).for_each(|(id, &place)| sorted[place as usize] = id);
        Ok(Self { starts, ids })
    }

    pub fn get(&self, partition: usize) -> &[u32] {
        &self.ids[self.starts[partition] as usize..self.starts[partition + 1] as usize]
    }
}
