//! From registers to results.

use bytemuck::cast_slice_mut;
use warpfold_core::expr::{Form, Lane, Output};
use warpfold_core::{Column, DType, Layout, Result};

use super::registers::{RowLayout, Text, typed, typed_mut, with_lane};
use crate::CpuBackend;
use crate::array::Bytes;
use crate::gather::join_ranges;
use crate::lanes::{convert, with_width};
use crate::processor::{prefetch_stream, vectorized};

/// What so many rows of an output are stored in. Text is stored as where its parts are.
pub fn bytes(output: &Output, rows: usize) -> usize {
    match output.form {
        Form::Values(dtype) => rows * dtype.element().expect("a fixed width").width(),
        Form::Bits => rows.div_ceil(8),
        Form::Text => rows * output.parts.len() * size_of::<Text>(),
    }
}

pub fn store(output: &Output, part: usize, lane: Lane, values: &[u8], target: &mut [u8]) {
    // A store waits for the line that it is in to be read.
    prefetch_stream(target);
    match output.form {
        Form::Values(_) if values.len() == target.len() => target.copy_from_slice(values),
        // As two halves, the loop is vectorised.
        Form::Values(_) if lane == Lane::I64 && target.len() > values.len() => {
            convert(typed::<i64>(values), cast_slice_mut(target), |value| [value, value >> 63])
        }
        Form::Values(_) => {
            with_width!(bytes(output, 1), O => with_lane!(lane, [I32 I64 I128], T => {
                convert(typed::<T>(values), cast_slice_mut(target), |value| value as O)
            }))
        }
        Form::Bits => {
            // The product brings the lowest bit of each byte to the top byte.
            let pack = |flags| {
                ((u64::from_le_bytes(flags) & (u64::MAX / 0xFF))
                    .wrapping_mul(0x0102_0408_1020_4080)
                    >> 56) as u8
            };
            let (whole, rest) = values.as_chunks();
            target.iter_mut().zip(whole).for_each(|(bits, &flags)| *bits = pack(flags));
            if let Some(last) = target.get_mut(whole.len()) {
                *last = pack(std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0)));
            }
        }
        Form::Text => {
            let rows = typed_mut::<Text>(target).chunks_mut(output.parts.len());
            rows.zip(typed(values)).for_each(|(parts, &text)| parts[part] = text);
        }
    }
}

/// The place of the first error that is not 0, and that error.
pub fn first_error(errors: &[i32]) -> Option<(usize, usize)> {
    let any = vectorized(
        #[inline(always)]
        || errors.iter().fold(0, |any, error| any | error) != 0,
    );
    let place = any.then(|| errors.iter().position(|&error| error != 0))??;
    Some((place, errors[place] as usize))
}

pub fn column(
    cpu: &CpuBackend,
    layout: &RowLayout,
    output: &Output,
    stored: Bytes,
    rows: usize,
) -> Result<Column> {
    match output.form {
        Form::Values(_) | Form::Bits => {
            Ok(Column::fixed(output.form.dtype(), stored.into_buffer(), None))
        }
        Form::Text => {
            let (texts, count) = (typed::<Text>(&stored), output.parts.len());
            let parts = |row: usize| &texts[row * count..][..count];
            let size = |row| 0..parts(row).iter().map(|part| part.len as usize).sum();
            let copy = |row, _, mut target: &mut [u8]| {
                for &part in parts(row) {
                    let own = target.split_off_mut(..part.len as usize).expect("it was measured");
                    own.copy_from_slice(layout.bytes(part));
                }
            };
            let (offsets, bytes) = join_ranges(cpu, rows, size, "string bytes", copy)?;
            let layout = Layout::Strings { offsets, span: 0..bytes.len(), bytes };
            // SAFETY: the offsets are the running totals of the joined parts' lengths.
            Ok(unsafe { Column::new(DType::STRING, rows, layout, None) })
        }
    }
}
