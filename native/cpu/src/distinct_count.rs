//! How many distinct values each segment has.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use warpfold_core::{Buffer, Column, Element, Result, Segments};

use crate::CpuBackend;
use crate::array::Array;
use crate::lanes::element_of;
use crate::pieces::{Batch, Key, Source, Split, Zeros, join, map_segments, offsets_of};
use crate::processor::{prefetch, vectorized};

/// Up to this many keys are compared pair by pair, without a branch.
const MOST_TO_COMPARE: usize = 32;
/// A bitmap is used while it has at most this many bits for each key, and so is no larger than a
/// table.
const BITS_PER_KEY: u128 = 128;
/// A table of this many slots stays in the second-level cache.
const CACHED_SLOTS: usize = 1 << 15;
const PREFETCH_DISTANCE: usize = 16;

pub fn count_distinct(
    cpu: &CpuBackend,
    values: &Column,
    segments: &Segments,
    null_counts: bool,
) -> Result<Buffer> {
    let offsets = offsets_of(segments, values.rows());
    let parts = match element_of(values) {
        Element::I128 => count::<u128>(cpu, values, &offsets, null_counts)?,
        _ => count::<u64>(cpu, values, &offsets, null_counts)?,
    };
    Ok(join(cpu, parts.iter().map(|part| &**part))?.into_buffer())
}

fn count<K: Key>(
    cpu: &CpuBackend,
    values: &Column,
    offsets: &[u32],
    null_counts: bool,
) -> Result<Vec<Array<u32>>> {
    let of_batch = |mut batch: Batch<K>| {
        let mut counts = Array::for_overwrite(&cpu.memory, batch.segments.len())?;
        let mut counter = Counter::new(cpu);
        for (count, (keys, has_nulls)) in counts.iter_mut().zip(batch.valid_keys()) {
            *count = counter.count(keys)? + u32::from(null_counts && has_nulls);
        }
        Ok(counts)
    };
    let of_split = |_, split: Split<K>| {
        let (ties, mixed): (Vec<_>, Vec<_>) =
            split.buckets.iter().cloned().partition(|bucket| bucket.only_key.is_some());
        let (_, counts) = split.map_buckets(&mixed, |_, keys| Counter::new(cpu).count(keys))?;
        let mut total = Array::for_overwrite(&cpu.memory, 1)?;
        let others = ties.len() as u32 + u32::from(null_counts && split.has_nulls());
        total[0] = counts.iter().sum::<u32>() + others;
        Ok(total)
    };
    map_segments(cpu, &Source::of(values, Zeros::Equal), offsets, of_batch, of_split)
}

/// Scratch that serves one segment after another.
struct Counter<K> {
    table: Array<K>,
    bitmap: Array<u64>,
    hasher: RandomState,
}

impl<K: Key> Counter<K> {
    fn new(cpu: &CpuBackend) -> Self {
        let (table, bitmap) = (Array::empty(&cpu.memory), Array::empty(&cpu.memory));
        Self { table, bitmap, hasher: RandomState::default() }
    }

    fn count(&mut self, keys: &[K]) -> Result<u32> {
        if keys.len() <= MOST_TO_COMPARE {
            return Ok(by_comparing(keys));
        }
        let widen = |(least, most): (K, K), &key: &K| (least.min(key), most.max(key));
        let (least, most) = vectorized(
            #[inline(always)]
            || keys.iter().fold((keys[0], keys[0]), widen),
        );
        match most.into() - least.into() {
            range if range < BITS_PER_KEY * keys.len() as u128 => {
                self.by_marking(keys, least.into(), range as usize)
            }
            _ => self.by_hashing(keys, least),
        }
    }

    fn by_marking(&mut self, keys: &[K], least: u128, range: usize) -> Result<u32> {
        self.bitmap.resize_for_overwrite(0)?;
        self.bitmap.resize(range / 64 + 1, 0)?;
        let bitmap = &mut *self.bitmap;
        for &key in keys {
            let bit = (key.into() - least) as usize;
            bitmap[bit / 64] |= 1 << (bit % 64);
        }
        Ok(vectorized(
            #[inline(always)]
            || bitmap.iter().map(|word| word.count_ones()).sum(),
        ))
    }

    /// `free` is one of the keys. It marks the free slots, and is counted apart.
    fn by_hashing(&mut self, keys: &[K], free: K) -> Result<u32> {
        // An emptier table mispredicts fewer probes, which pays for clearing it while it is small.
        let slots = (8 * keys.len()).min(CACHED_SLOTS).max(2 * keys.len()).next_power_of_two();
        self.table.resize_for_overwrite(0)?;
        self.table.resize(slots, free)?;
        let (table, mut count) = (&mut *self.table, 1);
        let home = |key: K| self.hasher.hash_one(key) as usize & (slots - 1);
        for (at, &key) in keys.iter().enumerate() {
            if let Some(&later) = keys.get(at + PREFETCH_DISTANCE).filter(|_| slots > CACHED_SLOTS)
            {
                prefetch(&table[home(later)]);
            }
            let mut slot = home(key);
            while (table[slot] != key) & (table[slot] != free) {
                slot = (slot + 1) & (slots - 1);
            }
            count += u32::from(table[slot] != key);
            table[slot] = key;
        }
        Ok(count)
    }
}

fn by_comparing<K: Key>(keys: &[K]) -> u32 {
    let is_new = |at: usize| keys[..at].iter().fold(true, |new, &key| new & (key != keys[at]));
    (0..keys.len()).map(|at| u32::from(is_new(at))).sum()
}
