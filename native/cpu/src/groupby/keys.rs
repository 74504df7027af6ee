//! Turning batches of rows into key words.

use std::ops::Range;
use std::sync::Arc;

use warpfold_core::fold::Keys;
use warpfold_core::{Memory, Result};

use super::general::{HASH_BITS, hash_rows};
use super::hash::TopBits;
use super::packed::Packing;
use super::words::{KeyBuffer, KeyWords};
use crate::mask::Mask;
use crate::processor::find_zeros;
use crate::{BATCH, CpuBackend};

/// How keys become words.
#[derive(Clone)]
pub struct KeyCoding<'a> {
    pub keys: Keys<'a>,
    /// `None` for the general path.
    pub packing: Option<Packing<'a>>,
}

impl<'a> KeyCoding<'a> {
    /// Packs the keys if they fit.
    pub fn new(cpu: &CpuBackend, keys: Keys<'a>) -> Self {
        Self { keys, packing: Packing::new(cpu, keys) }
    }

    pub fn words(&self) -> usize {
        self.packing.as_ref().map_or(1, Packing::words)
    }

    /// The bits of a word that are the same for a key in every table.
    pub fn stable_bits(&self) -> u64 {
        if self.packing.is_some() { u64::MAX } else { HASH_BITS }
    }
}

/// The keys whose hash starts with `index`, in `bits` bits. No key is in two slices, so their
/// results need no merging. The default is every key.
#[derive(Clone, Copy, Default)]
pub struct Slice {
    pub bits: u32,
    pub index: u32,
}

/// One thread's means of reading keys.
pub struct Encoder<'a> {
    coding: &'a KeyCoding<'a>,
    slice: Slice,
    all: KeyBuffer,
    kept: KeyBuffer,
    /// For each row, 0 if it is kept.
    left_out: Vec<u32>,
    positions: Vec<u32>,
}

impl<'a> Encoder<'a> {
    pub fn new(memory: &Arc<Memory>, coding: &'a KeyCoding<'a>, slice: Slice) -> Result<Self> {
        let buffer = || KeyBuffer::new(memory, coding.words(), BATCH);
        let (left_out, positions) = Default::default();
        Ok(Self { coding, slice, all: buffer()?, kept: buffer()?, left_out, positions })
    }

    /// Fills `all`, but for keys that are read in place.
    fn encode_all(&mut self, rows: &Range<usize>) {
        let KeyCoding { keys, packing } = self.coding;
        self.all.clear();
        let (planes, numbers) = self.all.grow(rows.len());
        numbers.iter_mut().zip(rows.start as u32..rows.end as u32).for_each(|(to, row)| *to = row);
        for (word, plane) in planes.enumerate() {
            match packing {
                Some(packing) if packing.in_place().is_some() => {}
                Some(packing) => packing.pack(rows.clone(), word, plane),
                None => {
                    plane.fill(0);
                    hash_rows(keys.columns, rows.clone(), plane);
                }
            }
        }
    }

    /// A key for every row of a batch from which one mask drops a few. Those rows pass for the
    /// first kept one, so that no others are moved, and their places are left in `dropped`.
    pub fn encode_disguised(
        &mut self,
        rows: Range<usize>,
        dropped: &mut Vec<u32>,
    ) -> Option<KeyWords<'_>> {
        let KeyCoding { keys, packing } = self.coding;
        let mut masks = keys.dropping_columns().iter().filter_map(Mask::of);
        let mask = masks.next().filter(|_| masks.next().is_none() && self.slice.bits == 0)?;
        packing.as_ref().filter(|packing| packing.in_place().is_none())?;
        dropped.clear();
        mask.each_null(rows.clone(), |at| dropped.push(at as u32));
        if dropped.len() > rows.len() / 2 {
            return None;
        }
        let kept = dropped.iter().zip(0..).take_while(|&(&at, place)| at == place).count();
        self.encode_all(&rows);
        self.all.repeat(kept, dropped);
        Some(self.all.view())
    }

    /// The keys of a batch of rows, less those that are dropped or in another slice.
    pub fn encode(&mut self, rows: Range<usize>) -> KeyWords<'_> {
        self.encode_all(&rows);
        let KeyCoding { keys, packing } = self.coding;
        let mut all = self.all.view();
        let in_place = packing.as_ref().and_then(Packing::in_place);
        all.planes = in_place.map_or(all.planes, |words| &words[rows.clone()]);

        let mut masks = keys.dropping_columns().iter().filter_map(Mask::of).peekable();
        if self.slice.bits == 0 && masks.peek().is_none() {
            return all;
        }
        self.left_out.resize(rows.len(), 0);
        self.positions.resize(rows.len(), 0);
        let (left_out, positions, slice) =
            (&mut self.left_out[..], &mut self.positions, self.slice);
        all.hash_into(TopBits::after(0), slice.bits, left_out);
        left_out.iter_mut().for_each(|index| *index ^= slice.index);
        masks.for_each(|mask| mask.each_null(rows.clone(), |at| left_out[at] = 1));
        let kept = find_zeros(left_out, positions);
        if kept == rows.len() { all } else { self.kept.hold(all, &positions[..kept]) }
    }
}
