//! Bits that can be counted over any rows at once.

use std::ops::Range;

use arrow_buffer::bit_chunk_iterator::BitChunks;
use bytemuck::{Pod, Zeroable};
use warpfold_core::{Result, Validity};

use crate::CpuBackend;
use crate::array::Array;

pub const WORD: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MarkWord {
    pub bits: u64,
    /// How many bits are set in earlier words.
    pub before: u64,
}

/// How many bits are set before a place.
#[inline(always)]
pub fn marks_before(words: &[MarkWord], place: usize) -> usize {
    let MarkWord { bits, before } = words[place / WORD];
    before as usize + (bits & ((1 << (place % WORD)) - 1)).count_ones() as usize
}

/// The valid rows of a column, numbered from 0.
pub struct ValidRows(Option<Array<MarkWord>>);

impl ValidRows {
    pub fn new(cpu: &CpuBackend, mask: Option<&Validity>, rows: usize) -> Result<Self> {
        let Some(mask) = mask else { return Ok(Self(None)) };
        let mut words = Array::<MarkWord>::for_overwrite(&cpu.memory, rows / WORD + 1)?;
        let chunks = BitChunks::new(mask.bits().host(), mask.offset(), rows);
        let mut before = 0;
        for (word, bits) in words.iter_mut().zip(chunks.iter_padded()) {
            *word = MarkWord { bits, before };
            before += u64::from(bits.count_ones());
        }
        Ok(Self(Some(words)))
    }

    /// `None` if all rows are valid.
    pub fn words(&self) -> Option<&[MarkWord]> {
        self.0.as_deref()
    }

    /// The numbers of the valid ones among some rows.
    #[inline(always)]
    pub fn among(&self, rows: Range<usize>) -> Range<usize> {
        match self.words() {
            Some(words) => marks_before(words, rows.start)..marks_before(words, rows.end),
            None => rows,
        }
    }
}
