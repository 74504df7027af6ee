//! The table for one integer key of any range.
//!
//! The top bits of a reversible hash choose a bucket of two entries. An entry holds the other bits
//! above one more than a row, which fits because there are more buckets than rows. The few keys
//! that find their bucket full go to a second table of rows, whose keys are compared.

use std::sync::atomic::Ordering::Relaxed;

use warpfold_core::join::JoinTable;
use warpfold_core::{Column, Result};

use super::atomics::{narrow, wide, zeroed};
use super::probe::{Built, NONE, Word, found_rows, valid_keys};
use crate::cpu::CpuBackend;
use crate::groupby::hash::reversible;
use crate::mask::Mask;
use crate::processor::{prefetch, vectorized};
use crate::workers::{BATCH, pieces};

/// The rows by which fetching a bucket runs ahead of reading it.
const LOOKAHEAD: usize = 16;

#[derive(Clone, Copy)]
struct Shape {
    bits: u32,
    overflow_slots: usize,
}

impl Shape {
    fn of(rows: usize) -> Self {
        // While they fit a cache, more buckets cost nothing and are seldom full.
        let spare = match rows {
            ..0x2000 => 2,
            0x2000..0x2_0000 => 1,
            _ => 0,
        };
        Self { bits: rows.ilog2() + 1 + spare, overflow_slots: 2 * rows }
    }

    #[inline(always)]
    fn bucket(self, hash: u64) -> usize {
        (hash >> (64 - self.bits)) as usize
    }

    /// The entry's row if it has this hash, and otherwise more than any row.
    #[inline(always)]
    fn row(self, entry: u64, hash: u64) -> u64 {
        (entry ^ hash << self.bits).wrapping_sub(1)
    }

    fn overflow_path(self, hash: u64) -> impl Iterator<Item = usize> {
        let home = ((u64::from(hash as u32) * self.overflow_slots as u64) >> 32) as usize;
        (home..self.overflow_slots).chain(0..home)
    }
}

pub fn build<T: Word>(cpu: &CpuBackend, key: &Column) -> Result<Built> {
    let (rows, keys) = (key.rows(), key.row_buffer().host::<T>());
    let shape = Shape::of(rows);
    let mut buckets = zeroed::<u64>(cpu, 2 << shape.bits)?;
    let mut overflow = zeroed::<u32>(cpu, shape.overflow_slots)?;
    let (entries, slots) = (wide(&mut buckets).as_chunks::<2>().0, narrow(&mut overflow));
    let is_new = |&(row, key): &(u32, i64)| {
        if let Some(&later) = keys.get(row as usize + LOOKAHEAD) {
            prefetch(&entries[shape.bucket(reversible(later.into()))]);
        }
        let hash = reversible(key);
        for entry in &entries[shape.bucket(hash)] {
            let own = hash << shape.bits | u64::from(row + 1);
            match entry.fetch_update(Relaxed, Relaxed, |held| (held == 0).then_some(own)) {
                Ok(_) => return true,
                Err(held) if shape.row(held, hash) < rows as u64 => return false,
                Err(_) => {}
            }
        }
        let settle = |at: usize| match slots[at]
            .fetch_update(Relaxed, Relaxed, |held| (held == 0).then_some(row + 1))
        {
            Ok(_) => Some(true),
            Err(held) => (keys[held as usize - 1].into() == key).then_some(false),
        };
        shape.overflow_path(hash).find_map(settle).expect("there are more slots than rows")
    };
    let enter = |rows| Ok(valid_keys::<T>(key, rows).filter(is_new).count());
    let distinct = cpu.workers.try_map(4 * rows, pieces(0..rows, 4 * BATCH), enter)?.iter().sum();
    Ok((distinct, [buckets.into_buffer(), overflow.into_buffer()]))
}

pub fn probe<T: Word>(cpu: &CpuBackend, table: &JoinTable, key: &Column) -> Result<Column> {
    let (keys, held) = (key.row_buffer().host::<T>(), table.keys[0].row_buffer().host::<T>());
    let (buckets, slots) = (table.slots.host::<[u64; 2]>(), table.extra.host::<u32>());
    let (shape, most) = (Shape::of(held.len()), held.len() as u64);
    found_rows(cpu, keys.len(), Mask::of(key), |rows, found| {
        let keys = &keys[rows];
        let (mut hashes, mut doubts, mut count) = ([0; BATCH + LOOKAHEAD], [0_u16; BATCH], 0);
        vectorized(
            #[inline(always)]
            || {
                hashes.iter_mut().zip(keys).for_each(|(hash, &key)| *hash = reversible(key.into()));
                for (at, found) in found.iter_mut().enumerate() {
                    prefetch(&buckets[shape.bucket(hashes[at + LOOKAHEAD])]);
                    let hash = hashes[at];
                    let [first, second] = buckets[shape.bucket(hash)];
                    let row = shape.row(first, hash).min(shape.row(second, hash));
                    *found = std::hint::select_unpredictable(row < most, row as u32, NONE);
                    doubts[count] = at as u16;
                    count += usize::from((row >= most) & (second != 0));
                }
            },
        );
        for at in doubts[..count].iter().map(|&at| usize::from(at)) {
            let path = shape.overflow_path(hashes[at]).map_while(|at| slots[at].checked_sub(1));
            let mut same = path.filter(|&row| held[row as usize].into() == keys[at].into());
            found[at] = same.next().unwrap_or(NONE);
        }
    })
}
