//! A map from keys of a few words to dense group ids.
//!
//! A batch is looked up in two passes. The first reads one slot for each key and has no branch, so
//! its cache misses overlap. Tables are kept sparse, which leaves little for the second: it probes
//! further, and adds keys.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::slice::ChunksExact;
use std::sync::Arc;

use warpfold_core::{Memory, Result};

use super::hash::TopBits;
use super::words::{KeyBuffer, KeyWords, select, with_words};
use crate::BATCH;
use crate::array::Array;
use crate::processor::{find_zeros, vectorized};
use crate::states::{DISCARD, FIRST_ID};

/// The least slots for each key, while that makes no more than so many slots.
const SPARSENESS: [(usize, usize); 3] = [(8, 1 << 15), (4, 1 << 20), (2, usize::MAX)];

/// One-word keys from `first` up, whose ids are found by indexing instead of hashing.
#[derive(Clone, Copy, Default)]
pub struct Window {
    pub first: u64,
    pub len: usize,
}

pub struct Table {
    memory: Arc<Memory>,
    words: usize,
    hash: TopBits,
    window: Window,
    /// The id of each key in the window, or 0; then a 0 that stands for all other keys.
    indexed: Array<u32>,
    /// Ids, placed by linear probing; 0 in a free slot.
    slots: Array<u32>,
    hashed: usize,
    groups: usize,
    /// The words and a row of each id. Id 0 has the words of the first group, which is always in
    /// its first slot, so no key matches a free slot.
    keys: Array<u64>,
    rows: Array<u32>,
    /// The first slot of each key of the second pass.
    homes: Vec<usize>,
}

impl Table {
    /// For keys whose hashes may all agree in their top `used_bits`.
    pub fn new(memory: &Arc<Memory>, words: usize, used_bits: u32, window: Window) -> Result<Self> {
        Ok(Self {
            memory: Arc::clone(memory),
            words,
            hash: TopBits::after(used_bits),
            window,
            indexed: Array::zeroed(memory, window.len + 1)?,
            slots: Array::empty(memory),
            hashed: 0,
            groups: 0,
            keys: Array::empty(memory),
            rows: Array::empty(memory),
            homes: Vec::new(),
        })
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    pub fn ids(&self) -> Range<usize> {
        FIRST_ID..FIRST_ID + self.groups
    }

    pub fn keys(&self, ids: Range<usize>) -> ChunksExact<'_, u64> {
        let words = self.keys.get(ids.start * self.words..ids.end * self.words);
        words.unwrap_or_default().chunks_exact(self.words)
    }

    /// A row of each group.
    pub fn rows(&self, ids: Range<usize>) -> &[u32] {
        self.rows.get(ids).unwrap_or_default()
    }

    /// Copies the keys of a batch of ids, keeping only `bits` of each word.
    pub fn copy_keys<'b>(&self, ids: &[u32], bits: u64, buffer: &'b mut KeyBuffer) -> KeyWords<'b> {
        buffer.clear();
        let (keys, (planes, rows)) = (&*self.keys, buffer.grow(ids.len()));
        for (word, plane) in planes.enumerate() {
            for (copy, &id) in plane.iter_mut().zip(ids) {
                *copy = keys[id as usize * self.words + word] & bits;
            }
        }
        select(&self.rows, ids, rows);
        buffer.view()
    }

    /// Keeps the memory.
    pub fn clear(&mut self) {
        self.indexed.fill(0);
        self.slots.fill(0);
        (self.hashed, self.groups) = (0, 0);
    }

    /// No key can be looked up afterwards.
    pub fn free_slots(&mut self) {
        self.indexed = Array::empty(&self.memory);
        self.slots = Array::empty(&self.memory);
    }

    /// Makes each key a new group without looking it up. No key can be looked up afterwards.
    pub fn append(&mut self, keys: KeyWords) -> Result<()> {
        self.make_room(keys.len())?;
        let added = &mut self.keys[(FIRST_ID + self.groups) * self.words..];
        for word in 0..self.words {
            let added = added.chunks_exact_mut(self.words);
            added.zip(keys.plane(word)).for_each(|(key, &value)| key[word] = value);
        }
        self.rows[FIRST_ID + self.groups..][..keys.len()].copy_from_slice(keys.rows);
        self.groups += keys.len();
        Ok(())
    }

    /// Writes the id of each key, adding new keys while there are fewer than `limit` groups. Others
    /// get [`DISCARD`]; returns how many, with their positions at the start of `refused`.
    pub fn find_or_add(
        &mut self,
        keys: KeyWords,
        limit: usize,
        ids: &mut [u32],
        refused: &mut [u32; BATCH],
    ) -> Result<usize> {
        with_words!(self.words, W => {
            vectorized(
                #[inline(always)]
                || self.look_once::<W>(keys, ids),
            );
            let missed = find_zeros(ids, refused);
            if missed == 0 {
                return Ok(0);
            }
            let extra = missed.min(limit.saturating_sub(self.groups));
            self.make_room(extra)?;
            self.make_slots::<W>(extra)?;
            self.homes.resize(missed.max(self.homes.len()), 0);
            Ok(vectorized(
                #[inline(always)]
                || self.probe::<W>(keys, limit, ids, &mut refused[..missed]),
            ))
        })
    }

    /// Writes 0 for the keys that are not in the first place that they might be.
    #[inline(always)]
    fn look_once<const W: usize>(&self, batch: KeyWords, ids: &mut [u32]) {
        if W == 1 && self.window.len > 0 {
            let (indexed, first) = (&*self.indexed, self.window.first);
            let last = indexed.len().checked_sub(1).expect("an entry for other keys");
            batch.map_into(ids, |[key]| indexed[key.wrapping_sub(first).min(last as u64) as usize]);
        } else if self.groups == 0 {
            ids.fill(0);
        } else {
            let (slots, keys) = (&*self.slots, self.keys.as_chunks::<W>().0);
            let (hash, bits) = (self.hash, slots.len().ilog2());
            batch.map_into(
                ids,
                #[inline(always)]
                |key: [u64; W]| {
                    // SAFETY: the hash is below 2^bits, which is the number of slots, and a slot
                    // holds 0 or the id of a group, all of which have keys.
                    let (id, held) = unsafe {
                        let id = *slots.get_unchecked(hash.of(key, bits));
                        (id, keys.get_unchecked(id as usize))
                    };
                    select_unpredictable(differ(held, &key), 0, id)
                },
            );
        }
    }

    #[inline(always)]
    fn probe<const W: usize>(
        &mut self,
        batch: KeyWords,
        limit: usize,
        ids: &mut [u32],
        misses: &mut [u32],
    ) -> usize {
        let (keys, rows) = (self.keys.as_chunks_mut::<W>().0, &mut *self.rows);
        let (slots, indexed, key_at) = (&mut *self.slots, &mut *self.indexed, batch.reader::<W>());
        let (hash, bits, window) = (self.hash, slots.len().ilog2(), self.window);
        let (mut groups, mut added_to_window, mut refused) = (self.groups, 0, 0);
        // Hashing first keeps it out of the chain from one store to the next.
        for (home, &at) in self.homes.iter_mut().zip(&*misses) {
            *home = hash.of(key_at(at as usize), bits);
        }
        for (miss, &home) in self.homes[..misses.len()].iter().enumerate() {
            let at = misses[miss] as usize;
            let key = key_at(at);
            let offset = window.offset(key);
            let entry = match offset {
                Some(offset) => &mut indexed[offset],
                None => {
                    let mut slot = home;
                    while slots[slot] != 0 && differ(&keys[slots[slot] as usize], &key) {
                        slot = (slot + 1) & (slots.len() - 1);
                    }
                    &mut slots[slot]
                }
            };
            if *entry == DISCARD {
                if groups < limit {
                    let id = FIRST_ID + groups;
                    (keys[id], rows[id], *entry) = (key, batch.rows[at], id as u32);
                    groups += 1;
                    added_to_window += usize::from(offset.is_some());
                } else {
                    misses[refused] = at as u32;
                    refused += 1;
                }
            }
            ids[at] = *entry;
        }
        if groups > 0 {
            keys[0] = keys[FIRST_ID];
        }
        self.hashed += groups - self.groups - added_to_window;
        self.groups = groups;
        refused
    }

    fn make_room(&mut self, extra: usize) -> Result<()> {
        let ids = FIRST_ID + self.groups + extra;
        self.keys.resize_for_overwrite(ids * self.words)?;
        self.rows.resize_for_overwrite(ids)
    }

    /// Lets `extra` keys be hashed without a check.
    fn make_slots<const W: usize>(&mut self, extra: usize) -> Result<()> {
        let sparse = SPARSENESS.map(|(each, most)| (self.hashed * each).min(most));
        // Few of the missed keys are new, most times, so those may fill the table further.
        let least = ((self.hashed + extra) * 3 / 2).max(2 * BATCH);
        let count = sparse.into_iter().fold(least, usize::max).next_power_of_two();
        if count <= self.slots.len() {
            return Ok(());
        }
        let mut larger = Array::zeroed(&self.memory, count)?;
        let slots = &mut *larger;
        for (id, &key) in self.ids().zip(&self.keys.as_chunks::<W>().0[FIRST_ID..]) {
            if self.window.offset(key).is_none() {
                let mut slot = self.hash.of(key, count.ilog2());
                while slots[slot] != 0 {
                    slot = (slot + 1) & (count - 1);
                }
                slots[slot] = id as u32;
            }
        }
        self.slots = larger;
        Ok(())
    }
}

impl Window {
    #[inline(always)]
    fn offset<const W: usize>(self, key: [u64; W]) -> Option<usize> {
        let offset = key[0].wrapping_sub(self.first);
        (W == 1 && offset < self.len as u64).then_some(offset as usize)
    }
}

#[inline(always)]
fn differ<const W: usize>(a: &[u64; W], b: &[u64; W]) -> bool {
    (0..W).fold(0, |bits, word| bits | a[word] ^ b[word]) != 0
}
