//! Copying rows by index.

use std::ops::Range;

use bytemuck::Pod;
use warpfold_core::column::check_size;
use warpfold_core::rows::GatheredLists;
use warpfold_core::{Buffer, Column, Layout, Result};

use crate::CpuBackend;
use crate::array::Array;
use crate::lanes::{element_of, with_width};
use crate::mask::{self, Mask, is_valid};
use crate::strings::Strings;
use crate::workers::{MORSEL, pieces, split_by_lengths};

pub fn gather(cpu: &CpuBackend, source: &Column, rows: &Column) -> Result<Column> {
    let indices: &[u32] = rows.row_buffer().host();
    let (index_mask, source_mask) = (Mask::of(rows), Mask::of(source));
    let valid = |row| is_valid(index_mask, row) && is_valid(source_mask, indices[row] as usize);
    let layout = match Strings::of(source) {
        Some(strings) => {
            let copy = |_, range, target: &mut [u8]| copy_string(&strings.bytes[range], target);
            let (offsets, bytes) = gather_ranges(cpu, source, rows, "string bytes", copy)?;
            Layout::Strings { offsets, span: 0..bytes.len(), bytes }
        }
        None => Layout::Fixed(with_width!(element_of(source).width(), T => {
            gather_values::<T>(cpu, source.row_buffer().host(), indices)?
        })),
    };
    let validity = match source_mask {
        Some(_) => Some(mask::build(cpu, indices.len(), valid)?),
        None => rows.validity().cloned(),
    };
    // SAFETY: any offsets are the running totals of the gathered strings' lengths.
    Ok(unsafe { Column::new(source.dtype(), indices.len(), layout, validity) })
}

/// Two moves that overlap copy a short string sooner than a call does.
#[inline(always)]
fn copy_string(from: &[u8], to: &mut [u8]) {
    #[inline(always)]
    fn by_ends<const BYTES: usize>(from: &[u8], to: &mut [u8]) {
        let last = from.len() - BYTES;
        to[..BYTES].copy_from_slice(&from[..BYTES]);
        to[last..last + BYTES].copy_from_slice(&from[last..last + BYTES]);
    }
    match from.len() {
        8..=16 => by_ends::<8>(from, to),
        4..8 => by_ends::<4>(from, to),
        _ => to.copy_from_slice(from),
    }
}

pub fn gather_lists(cpu: &CpuBackend, source: &Column, rows: &Column) -> Result<GatheredLists> {
    let number = |_, range: Range<usize>, target: &mut [u32]| {
        target.iter_mut().zip(range).for_each(|(target, row)| *target = row as u32);
    };
    let (offsets, element_rows) = gather_ranges(cpu, source, rows, "list elements", number)?;
    Ok(GatheredLists { offsets, element_rows })
}

fn gather_values<T: Pod + Default + Send + Sync>(
    cpu: &CpuBackend,
    source: &[T],
    indices: &[u32],
) -> Result<Buffer> {
    let mut values = Array::for_overwrite(&cpu.memory, indices.len())?;
    cpu.workers.fill(&mut values, move |rows, values| {
        for (value, &index) in values.iter_mut().zip(&indices[rows]) {
            // A null index may be out of range.
            *value = source.get(index as usize).copied().unwrap_or_default();
        }
    });
    Ok(values.into_buffer())
}

/// Puts ranges of the source's items end to end, and returns their offsets and what `copy` made
/// of them.
fn gather_ranges<T: Pod + Send + Sync>(
    cpu: &CpuBackend,
    source: &Column,
    rows: &Column,
    items_name: &str,
    copy: impl Fn(usize, Range<usize>, &mut [T]) + Sync,
) -> Result<(Buffer, Buffer)> {
    let (indices, bounds): (&[u32], &[u32]) =
        (rows.row_buffer().host(), source.row_buffer().host());
    let (index_mask, source_mask) = (Mask::of(rows), Mask::of(source));
    let range = |row: usize| {
        let index = indices[row] as usize;
        let valid = is_valid(index_mask, row) && is_valid(source_mask, index);
        if valid { bounds[index] as usize..bounds[index + 1] as usize } else { 0..0 }
    };
    join_ranges(cpu, indices.len(), range, items_name, copy)
}

/// As [`gather_ranges`], for the range of each of these rows. `copy` is given the row too.
pub fn join_ranges<T: Pod + Send + Sync>(
    cpu: &CpuBackend,
    rows: usize,
    range: impl Fn(usize) -> Range<usize> + Copy + Sync,
    items_name: &str,
    copy: impl Fn(usize, Range<usize>, &mut [T]) + Sync,
) -> Result<(Buffer, Buffer)> {
    let mut sizes = Array::<usize>::zeroed(&cpu.memory, rows.div_ceil(MORSEL))?;
    cpu.workers.each(rows, pieces(0..rows, MORSEL).zip(sizes.iter_mut()), |(rows, size)| {
        *size = rows.map(|row| range(row).len()).sum();
    });
    let total = sizes.iter().sum();
    check_size(total, items_name)?;

    let mut offsets = Array::<u32>::zeroed(&cpu.memory, rows + 1)?;
    let mut items = Array::<T>::for_overwrite(&cpu.memory, total)?;
    let starts = sizes.iter().scan(0, |next, size| Some(std::mem::replace(next, *next + size)));
    let morsels = pieces(0..rows, MORSEL)
        .zip(offsets[1..].chunks_mut(MORSEL))
        .zip(starts.zip(split_by_lengths(&mut items, sizes.iter().copied())));
    cpu.workers.each(rows, morsels, |((rows, ends), (start, items))| {
        let mut written = 0;
        for (row, end) in rows.zip(ends) {
            let range = range(row);
            let target = &mut items[written..][..range.len()];
            written += range.len();
            copy(row, range, target);
            *end = (start + written) as u32;
        }
    });
    Ok((offsets.into_buffer(), items.into_buffer()))
}
