//! Reading and building validity masks.

use std::ops::Range;
use std::sync::Arc;

use arrow_buffer::bit_chunk_iterator::{BitChunks, UnalignedBitChunk};
use warpfold_core::{Column, Memory, Result, Validity};

use crate::CpuBackend;
use crate::array::Array;
use crate::workers::{MORSEL, pieces};

#[derive(Clone, Copy)]
pub struct Mask<'a> {
    bits: &'a [u8],
    offset: usize,
}

impl<'a> Mask<'a> {
    pub fn new(validity: &'a Validity) -> Self {
        Self { bits: validity.bits().host(), offset: validity.offset() }
    }

    pub fn of(column: &'a Column) -> Option<Self> {
        column.validity().map(Self::new)
    }

    #[inline]
    pub fn is_valid(self, row: usize) -> bool {
        let bit = self.offset + row;
        self.bits[bit / 8] >> (bit % 8) & 1 == 1
    }

    pub fn count_nulls(self, rows: usize) -> usize {
        rows - UnalignedBitChunk::new(self.bits, self.offset, rows).count_ones()
    }

    /// Calls `visit` with the position within `rows` of each null, in order.
    #[inline]
    pub fn each_null(self, rows: Range<usize>, mut visit: impl FnMut(usize)) {
        let chunks = BitChunks::new(self.bits, self.offset + rows.start, rows.len());
        let last = chunks.remainder_bits() | u64::MAX << chunks.remainder_len();
        for (chunk, valid) in chunks.iter().chain([last]).enumerate() {
            let mut nulls = !valid;
            while nulls != 0 {
                visit(chunk * 64 + nulls.trailing_zeros() as usize);
                nulls &= nulls - 1;
            }
        }
    }
}

/// Whether a row is valid, in a column that may have no mask.
#[inline]
pub fn is_valid(mask: Option<Mask>, row: usize) -> bool {
    mask.is_none_or(|mask| mask.is_valid(row))
}

pub fn build(
    cpu: &CpuBackend,
    rows: usize,
    is_valid: impl Fn(usize) -> bool + Sync,
) -> Result<Validity> {
    let mut bits = Array::<u8>::zeroed(&cpu.memory, rows.div_ceil(8))?;
    let morsels = pieces(0..rows, MORSEL).zip(bits.chunks_mut(MORSEL / 8));
    cpu.workers.each(rows, morsels, |(rows, bits)| {
        for (byte, rows) in bits.iter_mut().zip(pieces(rows, 8)) {
            *byte = rows.rev().fold(0, |byte, row| byte << 1 | u8::from(is_valid(row)));
        }
    });
    Ok(Validity::new(bits.into_buffer()))
}

/// A mask of `rows` flags, made on this thread.
pub fn collect(
    memory: &Arc<Memory>,
    rows: usize,
    flags: impl Iterator<Item = bool>,
) -> Result<Validity> {
    let mut bits = Array::<u8>::zeroed(memory, rows.div_ceil(8))?;
    let bytes = &mut *bits;
    flags.enumerate().for_each(|(row, valid)| bytes[row / 8] |= u8::from(valid) << (row % 8));
    Ok(Validity::new(bits.into_buffer()))
}
