//! Joining columns end to end.

use arrow_buffer::bit_mask::set_bits;
use warpfold_core::{Buffer, Column, Layout, Result, Validity};

use crate::CpuBackend;
use crate::array::{Array, Bytes};
use crate::processor::copy_past_cache;
use crate::workers::{MORSEL, pieces, split_by_lengths};

/// The bytes whose copy takes about as long as other work on one row.
const BYTES_A_ROW: usize = 16;
const PIECE_BYTES: usize = MORSEL * BYTES_A_ROW;

pub fn concatenate(cpu: &CpuBackend, columns: &[Column]) -> Result<Column> {
    let dtype = columns[0].dtype();
    let rows = columns.iter().map(Column::rows).sum();
    let values = join_values(cpu, columns)?;
    let layout = match dtype.element() {
        Some(_) => Layout::Fixed(values),
        None => Layout::Strings {
            offsets: join_offsets(cpu, columns)?,
            span: 0..values.len(),
            bytes: values,
        },
    };
    let nullable = columns.iter().any(|column| column.validity().is_some());
    let validity = nullable.then(|| join_masks(cpu, columns, rows)).transpose()?;
    // SAFETY: any offsets are the columns' own, moved along with their bytes.
    Ok(unsafe { Column::new(dtype, rows, layout, validity) })
}

fn value_bytes(column: &Column) -> &[u8] {
    match column.layout() {
        Layout::Strings { bytes, span, .. } => &bytes.host()[span.clone()],
        _ => column.row_buffer().host(),
    }
}

fn join_values(cpu: &CpuBackend, columns: &[Column]) -> Result<Buffer> {
    let mut total = 0;
    let place = |column| {
        let (start, bytes) = (total, value_bytes(column));
        total += bytes.len();
        (start, bytes)
    };
    let sources: Vec<_> = columns.iter().map(place).collect();
    let mut joined = Bytes::for_overwrite(&cpu.memory, total)?;
    // Threads share out the result, so a long column is split and short ones go together.
    let targets = joined.as_mut().chunks_mut(PIECE_BYTES).enumerate();
    cpu.workers.each(total / BYTES_A_ROW, targets, |(piece, mut target)| {
        let from = piece * PIECE_BYTES;
        let first = sources.partition_point(|&(start, _)| start <= from) - 1;
        for &(start, bytes) in &sources[first..] {
            let source = &bytes[from.saturating_sub(start)..];
            let (own, rest) = target.split_at_mut(source.len().min(target.len()));
            copy_past_cache(&source[..own.len()], own);
            target = rest;
            if target.is_empty() {
                break;
            }
        }
    });
    Ok(joined.into_buffer())
}

/// Of strings or lists.
pub fn join_offsets(cpu: &CpuBackend, columns: &[Column]) -> Result<Buffer> {
    let rows: usize = columns.iter().map(Column::rows).sum();
    let mut joined = Array::<u32>::zeroed(&cpu.memory, rows + 1)?;
    let targets = split_by_lengths(&mut joined[1..], columns.iter().map(Column::rows));
    let mut start = 0;
    for (ends, column) in targets.zip(columns) {
        let offsets: &[u32] = column.row_buffer().host();
        cpu.workers.fill(ends, |rows, ends| {
            for (end, offset) in ends.iter_mut().zip(&offsets[1..][rows]) {
                *end = offset - offsets[0] + start;
            }
        });
        start = ends[ends.len() - 1];
    }
    Ok(joined.into_buffer())
}

fn join_masks(cpu: &CpuBackend, columns: &[Column], rows: usize) -> Result<Validity> {
    const ALL_VALID: &[u8] = &[u8::MAX; 512];
    let mut joined = Array::<u8>::zeroed(&cpu.memory, rows.div_ceil(8))?;
    let mut start = 0;
    for column in columns {
        if let Some(mask) = column.validity() {
            set_bits(&mut joined, mask.bits().host(), start, mask.offset(), column.rows());
        } else {
            for rows in pieces(start..start + column.rows(), ALL_VALID.len() * 8) {
                set_bits(&mut joined, ALL_VALID, rows.start, 0, rows.len());
            }
        }
        start += column.rows();
    }
    Ok(Validity::new(joined.into_buffer()))
}
