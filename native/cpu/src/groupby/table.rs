//! A map from keys of a few words to dense group ids.

use std::sync::Arc;

use warpfold_core::{Memory, Result};

use super::hash;
use super::keys::KeyBatch;
use super::packed::MAX_WORDS;
use crate::array::Array;
use crate::processor::prefetch;
use crate::states::FIRST_ID;

/// Up to this many slots a table is kept a quarter full, as a second probe costs a mispredicted
/// branch. Past it cache misses cost more, and it is kept half full.
const SPARSE_SLOTS: usize = 1 << 15;
/// Tables with this many slots are prefetched.
const PREFETCH_SLOTS: usize = 1 << 13;
const PREFETCH_DISTANCE: usize = 16;

/// One-word keys from `first` up, whose ids are found by indexing instead of hashing.
#[derive(Clone, Copy, Default)]
pub struct Window {
    pub first: u64,
    pub len: usize,
}

pub struct Table {
    memory: Arc<Memory>,
    words: usize,
    window_start: u64,
    /// The id of each key in the window, or 0.
    window: Array<u32>,
    /// Linear probing. A slot is a key's words and then its id, which is 0 in a free slot.
    slots: Array<u64>,
    hashed: usize,
    groups: usize,
    /// The words and a row of each group, with room for a batch more.
    keys: Array<u64>,
    rows: Array<u32>,
}

impl Table {
    pub fn new(memory: &Arc<Memory>, words: usize, window: Window) -> Result<Self> {
        Ok(Self {
            memory: Arc::clone(memory),
            words,
            window_start: window.first,
            window: Array::zeroed(memory, window.len)?,
            slots: Array::empty(memory),
            hashed: 0,
            groups: 0,
            keys: Array::empty(memory),
            rows: Array::empty(memory),
        })
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    /// How many of the groups lie outside the window.
    pub fn hashed_groups(&self) -> usize {
        self.hashed
    }

    /// The words of each group, in order of id.
    pub fn keys(&self) -> std::slice::ChunksExact<'_, u64> {
        self.keys[..self.groups * self.words].chunks_exact(self.words)
    }

    /// A row of each group, in order of id.
    pub fn representatives(&self) -> &[u32] {
        &self.rows[..self.groups]
    }

    pub fn clear(&mut self) {
        if self.hashed < self.groups {
            self.window.fill(0);
        }
        self.slots.fill(0);
        (self.hashed, self.groups) = (0, 0);
    }

    /// Frees all but the representatives. No key can be looked up afterwards.
    pub fn forget_keys(&mut self) {
        self.window = Array::empty(&self.memory);
        self.slots = Array::empty(&self.memory);
        self.keys = Array::empty(&self.memory);
    }

    pub fn find_or_add(&mut self, batch: &KeyBatch, ids: &mut [u32]) -> Result<()> {
        match self.words {
            1 => self.find_or_add_words::<1>(batch, ids),
            2 => self.find_or_add_words::<2>(batch, ids),
            3 => self.find_or_add_words::<3>(batch, ids),
            _ => self.find_or_add_words::<MAX_WORDS>(batch, ids),
        }
    }

    fn find_or_add_words<const W: usize>(
        &mut self,
        batch: &KeyBatch,
        ids: &mut [u32],
    ) -> Result<()> {
        let len = ids.len();
        self.make_room::<W>(len)?;
        let planes: [&[u64]; W] = std::array::from_fn(|word| &batch.planes[word][..len]);
        let key_at = |at: usize| planes.map(|plane| plane[at]);
        let (keys, rows) = (self.keys.as_chunks_mut::<W>().0, &mut *self.rows);
        let (mut groups, mut hashed) = (self.groups, self.hashed);
        let mut add = |at: usize| {
            (keys[groups], rows[groups]) = (key_at(at), batch.rows[at]);
            groups += 1;
            (FIRST_ID + groups - 1) as u32
        };
        let mut slots = Slots::<W>::new(&mut self.slots);
        let (window, window_start) = (&mut *self.window, self.window_start);

        if W == 1 && !window.is_empty() {
            for (at, id) in ids.iter_mut().enumerate() {
                let offset = usize::try_from(planes[0][at].wrapping_sub(window_start));
                *id = match offset.ok().and_then(|offset| window.get_mut(offset)) {
                    Some(entry) => {
                        if *entry == 0 {
                            *entry = add(at);
                        }
                        *entry
                    }
                    None => slots.find_or_put(key_at(at), || add(at), &mut hashed),
                };
            }
        } else {
            let prefetched = if slots.count >= PREFETCH_SLOTS { len } else { 0 };
            for (at, id) in ids.iter_mut().enumerate() {
                if at + PREFETCH_DISTANCE < prefetched {
                    slots.prefetch(key_at(at + PREFETCH_DISTANCE));
                }
                *id = slots.find_or_put(key_at(at), || add(at), &mut hashed);
            }
        }
        (self.groups, self.hashed) = (groups, hashed);
        Ok(())
    }

    /// Lets `extra` groups be added without a check.
    fn make_room<const W: usize>(&mut self, extra: usize) -> Result<()> {
        if self.rows.len() < self.groups + extra {
            self.keys.resize((self.groups + extra) * W, 0)?;
            self.rows.resize(self.groups + extra, 0)?;
        }
        // Few keys of most batches are new, so those may fill the table a little further.
        let least = self.hashed * 2 + extra * 3 / 2 + 1;
        let count = (self.hashed * 4).min(SPARSE_SLOTS).max(least).next_power_of_two();
        if self.slots.len() < count * (W + 1) {
            let mut larger = Array::zeroed(&self.memory, count * (W + 1))?;
            let mut slots = Slots::<W>::new(&mut larger);
            for slot in self.slots.chunks_exact(W + 1).filter(|slot| slot[W] != 0) {
                slots.find_or_put(std::array::from_fn(|at| slot[at]), || slot[W] as u32, &mut 0);
            }
            self.slots = larger;
        }
        Ok(())
    }
}

struct Slots<'a, const W: usize> {
    words: &'a mut [u64],
    /// A power of two.
    count: usize,
}

impl<'a, const W: usize> Slots<'a, W> {
    fn new(words: &'a mut [u64]) -> Self {
        Self { count: words.len() / (W + 1), words }
    }

    /// The low bits of the hash; its high bits choose the partition.
    #[inline(always)]
    fn home(&self, key: [u64; W]) -> usize {
        hash::of_words(key) as usize & (self.count - 1)
    }

    #[inline(always)]
    fn prefetch(&self, key: [u64; W]) {
        prefetch(&self.words[self.home(key) * (W + 1)]);
    }

    #[inline(always)]
    fn find_or_put(
        &mut self,
        key: [u64; W],
        new_id: impl FnOnce() -> u32,
        filled: &mut usize,
    ) -> u32 {
        let mut at = self.home(key);
        loop {
            let slot = &mut self.words[at * (W + 1)..][..W + 1];
            if slot[W] == 0 {
                slot[..W].copy_from_slice(&key);
                slot[W] = new_id().into();
                *filled += 1;
                return slot[W] as u32;
            }
            if (0..W).all(|word| slot[word] == key[word]) {
                return slot[W] as u32;
            }
            at = (at + 1) & (self.count - 1);
        }
    }
}
