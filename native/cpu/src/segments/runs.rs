//! Finding the runs of equal neighbouring keys.

use std::ops::Range;

use warpfold_core::{Column, Result, Validity};

use crate::array::Array;
use crate::lanes::{Native, element_of, with_native};
use crate::mask::Mask;
use crate::processor::{prefetch_stream, vectorized};
use crate::rows::set_bits;
use crate::strings::Strings;
use crate::workers::{MORSEL, pieces};
use crate::{BATCH, CpuBackend};

const WORD: usize = u64::BITS as usize;

pub fn mark_runs(cpu: &CpuBackend, keys: &[Column]) -> Result<Validity> {
    let rows = keys[0].rows();
    let mut marks = Array::<u64>::for_overwrite(&cpu.memory, rows.div_ceil(WORD))?;
    let morsels = pieces(0..rows, MORSEL).zip(marks.chunks_mut(MORSEL / WORD));
    cpu.workers.each(rows, morsels, |(rows, marks)| {
        for (rows, marks) in pieces(rows, BATCH).zip(marks.chunks_mut(BATCH / WORD)) {
            let mut differs = [0; BATCH];
            // The first row of all has none before it.
            let first = usize::from(rows.start == 0);
            differs[0] = first as u8;
            for key in keys {
                compare(key, rows.start + first..rows.end, &mut differs[first..]);
            }
            for (mark, flags) in marks.iter_mut().zip(differs.as_chunks::<WORD>().0) {
                *mark =
                    u64::from_ne_bytes(std::array::from_fn(|byte| pack(flags.as_chunks().0[byte])));
            }
        }
    });
    Ok(Validity::new(marks.into_buffer()))
}

/// Eight flags of 0 or 1 as bits. The product gathers them in its top byte.
fn pack(flags: [u8; 8]) -> u8 {
    (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

/// Sets the flag of each row whose key is not that of the row before.
fn compare(key: &Column, rows: Range<usize>, differs: &mut [u8]) {
    match Strings::of(key) {
        Some(strings) => flag(key, rows.clone(), differs, {
            rows.map(|row| strings.get(row) != strings.get(row - 1))
        }),
        None => with_native!(element_of(key), T => {
            let values = &key.row_buffer().host::<T>()[rows.start - 1..rows.end];
            prefetch_stream(values);
            let pairs = values.iter().zip(&values[1..]);
            flag(key, rows, differs, pairs.map(|(a, b)| a.key_bits() != b.key_bits()));
        }),
    }
}

fn flag(
    key: &Column,
    rows: Range<usize>,
    differs: &mut [u8],
    values_differ: impl Iterator<Item = bool>,
) {
    let flags = differs.iter_mut().zip(values_differ);
    match Mask::of(key) {
        None => vectorized(
            #[inline(always)]
            || flags.for_each(|(flag, differs)| *flag |= u8::from(differs)),
        ),
        Some(mask) => flags.zip(rows).for_each(|((flag, differs), row)| {
            let valid = mask.is_valid(row);
            *flag |= u8::from(valid != mask.is_valid(row - 1) || (valid && differs));
        }),
    }
}

/// The rows that [`mark_runs`] marked, and then the number of rows.
pub fn run_bounds(cpu: &CpuBackend, marks: &Validity, rows: usize) -> Result<Array<u32>> {
    let mut bounds = set_bits(cpu, marks, rows, 1)?;
    *bounds.last_mut().expect("there is room for it") = rows as u32;
    Ok(bounds)
}
