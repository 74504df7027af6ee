//! Finding each row's key among the distinct keys.
//!
//! Every key is known to be there, so the table holds no keys: only each one's number under some
//! bits of its hash. Keys are compared only when two entries on a row's path have the same bits.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use warpfold_core::fold::Keys;
use warpfold_core::rows::Partition;
use warpfold_core::{Buffer, Column, Result};

use super::general::hash_rows;
use super::perfect;
use crate::array::{Array, Bytes};
use crate::lanes::{Native, convert, element_of, with_native, write_wrapping};
use crate::mask::{Mask, is_valid};
use crate::processor::{prefetch, vectorized};
use crate::strings::Strings;
use crate::workers::{MORSEL, pieces};
use crate::{BATCH, CpuBackend};

/// An entry is 0, or a tag above one more than a number.
type Bucket = [u32; 4];
/// Set in a bucket's first entry if it has a tag twice, or some key went on to the next bucket.
const UNCERTAIN: u32 = 1 << 31;
/// Few keys get two buckets each, and many get one.
const SPARE_BUCKETS: usize = 4096;
/// The rows by which fetching a bucket runs ahead of reading it.
const LOOKAHEAD: usize = 16;

#[derive(Clone, Copy)]
struct Shape {
    groups: u32,
    buckets: usize,
}

impl Shape {
    #[inline(always)]
    fn home(self, hash: u32) -> usize {
        ((u64::from(hash) * self.buckets as u64) >> 32) as usize
    }

    fn after(self, bucket: usize) -> usize {
        (bucket + 1) % self.buckets
    }

    #[inline(always)]
    fn tag(self, hash: u32) -> u32 {
        hash << (u32::BITS - self.groups.leading_zeros()) & !UNCERTAIN
    }

    /// The entry's number if it has the tag, and otherwise at least the number of groups.
    #[inline(always)]
    fn candidate(self, entry: u32, hash: u32) -> u32 {
        (entry & !UNCERTAIN ^ self.tag(hash)).wrapping_sub(1)
    }
}

pub fn number_rows(cpu: &CpuBackend, keys: Keys, distinct: &[Column]) -> Result<Buffer> {
    if let Some(numbers) = perfect::number_rows(cpu, keys, distinct)? {
        return Ok(numbers);
    }
    let (rows, groups) = (keys.rows(), distinct[0].rows());
    let shape = Shape { groups: groups as u32, buckets: groups + groups.min(SPARE_BUCKETS) };
    let table = &*build(cpu, shape, distinct)?;
    let width = Partition::number_type(groups).element().map_or(0, |element| element.width());
    let mut numbers = Bytes::for_overwrite(&cpu.memory, rows * width)?;
    let morsels = pieces(0..rows, MORSEL).zip(numbers.chunks_mut(MORSEL * width));
    cpu.workers.each(rows, morsels, |(rows, numbers)| {
        let (mut hashes, mut scratch) = ([0; BATCH], Vec::new());
        for (rows, numbers) in pieces(rows, BATCH).zip(numbers.chunks_mut(BATCH * width)) {
            let hashes = hash(keys.columns, rows.start, &mut hashes[..rows.len()]);
            write_wrapping::<u32, _>(numbers, width, &mut scratch, |numbers| {
                look_up(table, shape, hashes, numbers, |at, number| {
                    have_same_key(keys.columns, rows.start + at, distinct, number as usize)
                });
                for mask in keys.dropping_columns().iter().filter_map(Mask::of) {
                    mask.each_null(rows.clone(), |at| numbers[at] = shape.groups);
                }
            });
        }
    });
    Ok(numbers.into_buffer())
}

/// Of a batch of rows from `first` on.
fn hash<'a>(columns: &[Column], first: usize, hashes: &'a mut [u32]) -> &'a [u32] {
    let words = &mut [0; BATCH][..hashes.len()];
    hash_rows(columns, first..first + hashes.len(), words);
    convert(words, hashes, |word| (word >> 32) as u32);
    hashes
}

fn build(cpu: &CpuBackend, shape: Shape, distinct: &[Column]) -> Result<Array<Bucket>> {
    let mut table = Array::<Bucket>::for_overwrite(&cpu.memory, shape.buckets)?;
    cpu.workers.fill(&mut table, |_, buckets| buckets.fill([0; 4]));
    // SAFETY: an `AtomicU32` has the size of a `u32`, an array is aligned for any element, and
    // nothing else uses the table while this borrow of it lives.
    let buckets = unsafe { &*(std::ptr::from_mut(&mut *table) as *const [[AtomicU32; 4]]) };
    let groups = shape.groups as usize;
    cpu.workers.each(groups, pieces(0..groups, BATCH), |numbers| {
        let hashes = &mut [0; BATCH][..numbers.len()];
        let hashes = hash(distinct, numbers.start, hashes);
        hashes.iter().for_each(|&hash| prefetch(&buckets[shape.home(hash)]));
        for (number, &hash) in numbers.zip(hashes) {
            let (entry, mut at) = (shape.tag(hash) | (number as u32 + 1), shape.home(hash));
            loop {
                let mut has_twin = false;
                let is_placed = buckets[at].iter().any(|slot| {
                    let claimed = slot.compare_exchange(0, entry, Relaxed, Relaxed);
                    has_twin |=
                        claimed.is_err_and(|held| shape.candidate(held, hash) < shape.groups);
                    claimed.is_ok()
                });
                if has_twin || !is_placed {
                    buckets[at][0].fetch_or(UNCERTAIN, Relaxed);
                }
                if is_placed {
                    break;
                }
                at = shape.after(at);
            }
        }
    });
    Ok(table)
}

/// `has_key` tells whether the row at a position has the key with some number.
fn look_up(
    table: &[Bucket],
    shape: Shape,
    hashes: &[u32],
    numbers: &mut [u32],
    has_key: impl Fn(usize, u32) -> bool,
) {
    vectorized(
        #[inline(always)]
        || {
            for (at, (number, &hash)) in numbers.iter_mut().zip(hashes).enumerate() {
                if let Some(&later) = hashes.get(at + LOOKAHEAD) {
                    prefetch(&table[shape.home(later)]);
                }
                let bucket = table[shape.home(hash)];
                *number = match bucket[0] & UNCERTAIN == 0 {
                    true => {
                        let [a, b, c, d] = bucket.map(|entry| shape.candidate(entry, hash));
                        a.min(b).min(c.min(d))
                    }
                    false => search(table, shape, hash, &|number| has_key(at, number)),
                };
            }
        },
    );
}

/// Goes over a row's whole path. The last candidate needs no comparing.
#[cold]
fn search(table: &[Bucket], shape: Shape, hash: u32, has_key: &dyn Fn(u32) -> bool) -> u32 {
    let (mut at, mut found) = (shape.home(hash), shape.groups);
    loop {
        let numbers = table[at].into_iter().map(|entry| shape.candidate(entry, hash));
        for number in numbers.filter(|&number| number < shape.groups) {
            if found < shape.groups && has_key(found) {
                return found;
            }
            found = number;
        }
        if table[at][0] & UNCERTAIN == 0 {
            return found;
        }
        at = shape.after(at);
    }
}

pub fn have_same_key(left: &[Column], a: usize, right: &[Column], b: usize) -> bool {
    left.iter().zip(right).all(|(left, right)| {
        match (is_valid(Mask::of(left), a), is_valid(Mask::of(right), b)) {
            (true, true) => match Strings::of(left).zip(Strings::of(right)) {
                Some((left, right)) => left.get(a) == right.get(b),
                None => with_native!(element_of(left), T => {
                    let [left, right] = [left, right].map(|key| key.row_buffer().host::<T>());
                    left[a].key_bits() == right[b].key_bits()
                }),
            },
            (left, right) => left == right,
        }
    })
}
