//! What the strategies share: going over integer keys, and making the column of found rows.

use std::ops::Range;

use bytemuck::Pod;
use warpfold_core::join::NO_MATCH;
use warpfold_core::{Buffer, Column, DType, Result, Validity};

use crate::array::Array;
use crate::cpu::CpuBackend;
use crate::mask::{Mask, is_valid};
use crate::processor::vectorized;
use crate::workers::{BATCH, MORSEL, pieces};

/// No row has this bit.
pub const NONE: u32 = NO_MATCH.cast_unsigned();

/// A table's distinct keys, and its two buffers.
pub type Built = (usize, [Buffer; 2]);

pub trait Word: Pod + Sync + Into<i64> {}

impl Word for i32 {}
impl Word for i64 {}

/// Evaluates `$body` with `$T` standing for the type of an INT32 or INT64 column.
macro_rules! with_word {
    ($column:expr, $T:ident => $body:expr) => {
        if $column.dtype() == warpfold_core::DType::INT32 {
            type $T = i32;
            $body
        } else {
            type $T = i64;
            $body
        }
    };
}

pub(super) use with_word;

/// The valid rows among these, and their keys.
pub fn valid_keys<T: Word>(key: &Column, rows: Range<usize>) -> impl Iterator<Item = (u32, i64)> {
    let (mask, values) = (Mask::of(key), &key.row_buffer().host::<T>()[rows.clone()]);
    let valid = rows.zip(values).filter(move |&(row, _)| is_valid(mask, row));
    valid.map(|(row, &value)| (row as u32, value.into()))
}

/// `find` writes a row, or [`NONE`], for each of up to a batch of rows. Those that `unmatched` has
/// as nulls find none.
pub fn found_rows(
    cpu: &CpuBackend,
    rows: usize,
    unmatched: Option<Mask>,
    find: impl Fn(Range<usize>, &mut [u32]) + Sync,
) -> Result<Column> {
    let mut found = Array::<u32>::for_overwrite(&cpu.memory, rows)?;
    let mut bits = Array::<u32>::for_overwrite(&cpu.memory, rows.div_ceil(32))?;
    let outputs = found.chunks_mut(MORSEL).zip(bits.chunks_mut(MORSEL / 32));
    cpu.workers.each(rows, pieces(0..rows, MORSEL).zip(outputs), |(rows, (found, bits))| {
        let outputs = found.chunks_mut(BATCH).zip(bits.chunks_mut(BATCH / 32));
        for (rows, (found, bits)) in pieces(rows, BATCH).zip(outputs) {
            find(rows.clone(), found);
            unmatched.inspect(|mask| mask.each_null(rows, |at| found[at] = NONE));
            write_mask(found, bits);
        }
    });
    Ok(Column::fixed(DType::INT32, found.into_buffer(), Some(Validity::new(bits.into_buffer()))))
}

/// A set bit for each that is not [`NONE`].
pub fn write_mask(found: &[u32], bits: &mut [u32]) {
    #[inline(always)]
    fn word(found: &[u32]) -> u32 {
        found.iter().enumerate().fold(0, |word, (at, row)| word | (!row >> 31) << at)
    }
    let (whole, rest) = found.as_chunks::<32>();
    vectorized(
        #[inline(always)]
        || bits.iter_mut().zip(whole).for_each(|(bits, found)| *bits = word(found)),
    );
    if !rest.is_empty() {
        bits[whole.len()] = word(rest);
    }
}
