//! Copying rows by index.

use bytemuck::Pod;
use warpfold_core::column::check_size;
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
        Some(strings) => gather_strings(cpu, indices.len(), |row| {
            if valid(row) { strings.get(indices[row] as usize) } else { &[] }
        })?,
        None => Layout::Fixed(with_width!(element_of(source).width(), T => {
            gather_values::<T>(cpu, source.row_buffer().host(), indices)?
        })),
    };
    let validity = match source_mask {
        Some(_) => Some(mask::build(cpu, indices.len(), valid)?),
        None => rows.validity().cloned(),
    };
    Ok(Column::new(source.dtype(), indices.len(), layout, validity))
}

fn gather_values<T: Pod + Default + Send + Sync>(
    cpu: &CpuBackend,
    source: &[T],
    indices: &[u32],
) -> Result<Buffer> {
    let mut values = Array::zeroed(&cpu.memory, indices.len())?;
    cpu.workers.fill(&mut values, |rows, values| {
        for (value, &index) in values.iter_mut().zip(&indices[rows]) {
            // A null index may be out of range.
            *value = source.get(index as usize).copied().unwrap_or_default();
        }
    });
    Ok(values.into_buffer())
}

fn gather_strings<'a>(
    cpu: &CpuBackend,
    rows: usize,
    string: impl Fn(usize) -> &'a [u8] + Sync,
) -> Result<Layout> {
    let mut sizes = Array::<usize>::zeroed(&cpu.memory, rows.div_ceil(MORSEL))?;
    cpu.workers.each(rows, pieces(0..rows, MORSEL).zip(sizes.iter_mut()), |(rows, size)| {
        *size = rows.map(|row| string(row).len()).sum();
    });
    let total = sizes.iter().sum();
    check_size(total, "string bytes")?;

    let mut offsets = Array::<u32>::zeroed(&cpu.memory, rows + 1)?;
    let mut bytes = Array::<u8>::zeroed(&cpu.memory, total)?;
    let starts = sizes.iter().scan(0, |next, size| Some(std::mem::replace(next, *next + size)));
    let morsels = pieces(0..rows, MORSEL)
        .zip(offsets[1..].chunks_mut(MORSEL))
        .zip(starts.zip(split_by_lengths(&mut bytes, sizes.iter().copied())));
    cpu.workers.each(rows, morsels, |((rows, ends), (start, bytes))| {
        let mut written = 0;
        for (row, end) in rows.zip(ends) {
            let string = string(row);
            bytes[written..][..string.len()].copy_from_slice(string);
            written += string.len();
            *end = (start + written) as u32;
        }
    });
    Ok(Layout::Strings {
        offsets: offsets.into_buffer(),
        bytes: bytes.into_buffer(),
        span: 0..total,
    })
}
