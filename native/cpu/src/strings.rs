//! Reading a string column.

use warpfold_core::{Column, Layout};

#[derive(Clone, Copy)]
pub struct Strings<'a> {
    pub offsets: &'a [u32],
    pub bytes: &'a [u8],
}

impl<'a> Strings<'a> {
    /// `None` for a column of another layout.
    pub fn of(column: &'a Column) -> Option<Self> {
        match column.layout() {
            Layout::Strings { offsets, bytes, .. } => {
                Some(Self { offsets: offsets.host(), bytes: bytes.host() })
            }
            _ => None,
        }
    }

    #[inline]
    pub fn get(self, row: usize) -> &'a [u8] {
        &self.bytes[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    #[inline]
    pub fn length(self, row: usize) -> usize {
        (self.offsets[row + 1] - self.offsets[row]) as usize
    }

    /// Up to eight bytes of a string from `from` on, the first of them lowest, padded with zeros.
    #[inline]
    pub fn word(self, row: usize, from: usize) -> u64 {
        let len = self.length(row).saturating_sub(from).min(8);
        let rest = self.bytes.get(self.offsets[row] as usize + from..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        word & !u64::MAX.unbounded_shl(8 * len as u32)
    }
}
