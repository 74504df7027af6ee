//! Batches of keys as machine words.

use std::sync::Arc;

use warpfold_core::{Memory, Result};

use super::hash::TopBits;
use crate::array::Array;
use crate::processor::{CACHE_LINE, prefetch_stream, vectorized};

pub const MAX_WORDS: usize = 8;

/// Evaluates `$body` with the constant `$W` standing for a number of words.
macro_rules! with_words {
    ($words:expr, $W:ident => $body:expr) => {
        with_words!(@arms $words, $W, $body, 1 2 3 4 5 6 7 8)
    };
    (@arms $words:expr, $W:ident, $body:expr, $($count:literal)*) => {
        match $words {
            $($count => {
                const $W: usize = $count;
                $body
            })*
            other => unreachable!("no key has {other} words"),
        }
    };
}

pub(super) use with_words;

/// Word `w` of key `i` is `planes[w * stride + i]`.
#[derive(Clone, Copy)]
pub struct KeyWords<'a> {
    pub planes: &'a [u64],
    pub stride: usize,
    pub words: usize,
    /// One for each key. Arbitrary where they come from a buffer that keeps no row numbers.
    pub rows: &'a [u32],
}

impl<'a> KeyWords<'a> {
    pub fn len(self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub fn plane(self, word: usize) -> &'a [u64] {
        &self.planes[word * self.stride..][..self.rows.len()]
    }

    /// The key at a position.
    #[inline(always)]
    pub fn reader<const W: usize>(self) -> impl Fn(usize) -> [u64; W] + Copy {
        let planes: [_; W] = std::array::from_fn(|word| self.plane(word));
        #[inline(always)]
        move |at| std::array::from_fn(|word| planes[word][at])
    }

    /// Writes a function of each key. Keys that are read in place come from memory.
    #[inline(always)]
    pub fn map_into<const W: usize>(self, output: &mut [u32], function: impl Fn([u64; W]) -> u32) {
        const LINE: usize = CACHE_LINE / size_of::<u64>();
        let (lines, rest) = output[..self.len()].as_chunks_mut::<LINE>();
        let planes: [_; W] = std::array::from_fn(|word| self.plane(word).as_chunks::<LINE>().0);
        for (index, line) in lines.iter_mut().enumerate() {
            let words: [_; W] = std::array::from_fn(|word| &planes[word][index]);
            prefetch_stream(words[0]);
            for (at, output) in line.iter_mut().enumerate() {
                *output = function(std::array::from_fn(|word| words[word][at]));
            }
        }
        for (output, at) in rest.iter_mut().zip(lines.len() * LINE..) {
            *output = function(self.reader()(at));
        }
    }

    /// Writes `bits` bits of each key's hash, from the top of `hash`.
    pub fn hash_into(self, hash: TopBits, bits: u32, output: &mut [u32]) {
        let output = &mut output[..self.len()];
        if bits == 0 {
            return output.fill(0);
        }
        with_words!(self.words, W => vectorized(
            #[inline(always)]
            move || self.map_into(output, |key: [u64; W]| hash.of(key, bits) as u32)
        ));
    }
}

/// Room for a fixed number of keys.
pub struct KeyBuffer {
    planes: Array<u64>,
    rows: Array<u32>,
    words: usize,
    len: usize,
}

impl KeyBuffer {
    pub fn new(memory: &Arc<Memory>, words: usize, capacity: usize) -> Result<Self> {
        let planes = Array::for_overwrite(memory, words * capacity)?;
        Ok(Self { planes, rows: Array::for_overwrite(memory, capacity)?, words, len: 0 })
    }

    pub fn view(&self) -> KeyWords<'_> {
        let (stride, rows) = (self.rows.len(), &self.rows[..self.len]);
        KeyWords { planes: &self.planes, stride, words: self.words, rows }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn room(&self) -> usize {
        self.rows.len() - self.len
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds `count` keys, and returns their planes and rows to be written.
    pub fn grow(&mut self, count: usize) -> (impl Iterator<Item = &mut [u64]>, &mut [u32]) {
        let (start, stride) = (self.len, self.rows.len());
        self.len += count;
        let planes = self.planes.chunks_mut(stride).map(move |plane| &mut plane[start..][..count]);
        (planes, &mut self.rows[start..][..count])
    }

    pub fn push_all(&mut self, keys: KeyWords) {
        let (planes, rows) = self.grow(keys.len());
        planes.enumerate().for_each(|(word, plane)| plane.copy_from_slice(keys.plane(word)));
        rows.copy_from_slice(keys.rows);
    }

    pub fn push_some(&mut self, keys: KeyWords, positions: &[u32]) {
        let (planes, rows) = self.grow(positions.len());
        planes.enumerate().for_each(|(word, plane)| select(keys.plane(word), positions, plane));
        select(keys.rows, positions, rows);
    }

    /// Copies one key, and its row, over those at `positions`.
    pub fn repeat(&mut self, key: usize, positions: &[u32]) {
        for plane in self.planes.chunks_mut(self.rows.len()) {
            positions.iter().for_each(|&at| plane[at as usize] = plane[key]);
        }
        positions.iter().for_each(|&at| self.rows[at as usize] = self.rows[key]);
    }

    /// Holds only the keys at `positions`.
    pub fn hold(&mut self, keys: KeyWords, positions: &[u32]) -> KeyWords<'_> {
        self.clear();
        self.push_some(keys, positions);
        self.view()
    }
}

pub fn select<T: Copy>(values: &[T], positions: &[u32], output: &mut [T]) {
    output.iter_mut().zip(positions).for_each(|(output, &at)| *output = values[at as usize]);
}
