//! Generates an input on all cores, straight into the backend's upload buffers.

use rayon::prelude::*;
use warpfold::{Column, DType, Engine, Part, Result, Shape};

use crate::data::Input;

const TASK_BYTES: usize = 32 << 10;

pub fn upload(engine: &Engine, input: Input, case_rows: usize) -> Result<Column> {
    let (dtype, width, rows) = (input.dtype(), input.width(), input.rows(case_rows));
    let nullable = match input {
        Input::Values(values) if values.is_nullable() => Some(values),
        _ => None,
    };
    let string_bytes = if dtype == DType::STRING { rows * width } else { 0 };
    let shape = Shape { dtype, rows, string_bytes, nullable: nullable.is_some() };
    engine.import(shape, &mut |part, at, chunk| {
        match part {
            Part::Values => fill(chunk, at, width, |row, bytes| match input {
                // The last run is cut short.
                Input::Offsets(_) if row + 1 == rows => {
                    bytes.copy_from_slice(&(case_rows as u32).to_ne_bytes())
                }
                _ => input.write(row, bytes),
            }),
            Part::Offsets => fill(chunk, at, size_of::<i32>(), |row, bytes| {
                bytes.copy_from_slice(&((row * width) as i32).to_ne_bytes());
            }),
            Part::Validity => fill(chunk, at, 1, |index, byte| {
                let is_valid = |bit| nullable.is_none_or(|values| values.is_valid(index * 8 + bit));
                byte[0] = (0..8).map(|bit| u8::from(is_valid(bit)) << bit).sum();
            }),
        }
        Ok(())
    })
}

/// Fills the chunk that starts `at` bytes into a sequence of items, perhaps in the middle of one.
fn fill(chunk: &mut [u8], at: usize, width: usize, write: impl Fn(usize, &mut [u8]) + Sync) {
    chunk.par_chunks_mut(TASK_BYTES).enumerate().for_each(|(task, piece)| {
        let start = at + task * TASK_BYTES;
        let (first, skipped) = (start / width, start % width);
        let mut items = vec![0; (skipped + piece.len()).next_multiple_of(width)];
        for (index, item) in items.chunks_exact_mut(width).enumerate() {
            write(first + index, item);
        }
        piece.copy_from_slice(&items[skipped..][..piece.len()]);
    });
}
