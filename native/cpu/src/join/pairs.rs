//! Pairing each probing row with every row of its key.

use std::ops::Range;

use warpfold_core::join::Pairing;
use warpfold_core::{Buffer, Column, DType, Result, Validity};

use super::probe::{NONE, write_mask};
use crate::array::Array;
use crate::cpu::CpuBackend;
use crate::mask::{Mask, is_valid};
use crate::workers::{MORSEL, pieces};

/// Gives the rows that a probing row is paired with.
fn partners<'a>(pairing: &'a Pairing) -> impl Fn(usize) -> &'a [u32] + Sync {
    let Pairing { found, lists, places, keeps_unmatched } = pairing;
    let (mask, found) = (Mask::of(found), found.row_buffer().host::<u32>());
    let (offsets, rows) = (lists.offsets.host::<u32>(), lists.rows.host::<u32>());
    let unmatched: &[u32] = if *keeps_unmatched { &[NONE] } else { &[] };
    move |row| {
        if !is_valid(mask, row) {
            return unmatched;
        }
        let [start, end] = [0, 1].map(|next| offsets[found[row] as usize + next] as usize);
        &rows[end.min(start + places.start)..end.min(start + places.end)]
    }
}

pub fn count(cpu: &CpuBackend, pairing: &Pairing) -> Result<Buffer> {
    let (rows, partners) = (pairing.found.rows(), partners(pairing));
    let mut starts = Array::<u64>::for_overwrite(&cpu.memory, rows + 1)?;
    cpu.workers.fill(&mut starts[..rows], |rows, sizes| {
        sizes.iter_mut().zip(rows).for_each(|(size, row)| *size = partners(row).len() as u64);
    });
    let add = |total: u64, size: &mut u64| total + std::mem::replace(size, total);
    starts[rows] = starts[..rows].iter_mut().fold(0, add);
    Ok(starts.into_buffer())
}

pub fn list(
    cpu: &CpuBackend,
    pairing: &Pairing,
    starts: &[u64],
    pairs: Range<u64>,
) -> Result<[Column; 2]> {
    let (count, partners) = ((pairs.end - pairs.start) as usize, partners(pairing));
    let mut probing = Array::<u32>::for_overwrite(&cpu.memory, count)?;
    let mut listed = Array::<u32>::for_overwrite(&cpu.memory, count)?;
    let outputs = probing.chunks_mut(MORSEL).zip(listed.chunks_mut(MORSEL));
    cpu.workers.each(count, pieces(0..count, MORSEL).zip(outputs), |(own, (probing, listed))| {
        let first = pairs.start + own.start as u64;
        let mut row = starts.partition_point(|&start| start <= first) - 1;
        let mut rest = &partners(row)[(first - starts[row]) as usize..];
        for (probing, listed) in probing.iter_mut().zip(listed) {
            while rest.is_empty() {
                row += 1;
                rest = partners(row);
            }
            (*probing, *listed, rest) = (row as u32, rest[0], &rest[1..]);
        }
    });
    let mut validity = None;
    if pairing.keeps_unmatched {
        let mut bits = Array::<u32>::for_overwrite(&cpu.memory, count.div_ceil(32))?;
        write_mask(&listed, &mut bits);
        validity = Some(Validity::new(bits.into_buffer()));
    }
    let column = |rows: Array<u32>, mask| Column::fixed(DType::INT32, rows.into_buffer(), mask);
    Ok([column(probing, None), column(listed, validity)])
}
