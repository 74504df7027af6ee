//! Strings that are too long for one thread. They are cut into pieces, which the usual kernels take
//! as rows, so the time follows the bytes however they are spread.

pub(crate) mod join;
pub(crate) mod keys;
mod pieces;
mod search;
pub(crate) mod steps;
pub(crate) mod walk;

use warpfold_core::{Column, Error, Result};

use crate::abi::{self, LONG_VALUE};
use crate::compiler::Fixed;
use crate::driver::Grid;
use crate::gpu::Gpu;

/// A thread gets through this much in little more time than it takes to find out that it need not.
const FEW_BYTES: usize = 4 * LONG_VALUE;
/// Cutting costs something for every row, and about as much for this many as a thread's walk does
/// for one byte.
const ROWS_PER_BYTE: usize = 128;

/// The length of the longest string, if cutting them pays. Most columns' bounds tell that it does
/// not, without a look at the device.
fn worth_cutting(gpu: &Gpu, column: &Column) -> Result<Option<usize>> {
    let limit = LONG_VALUE.max(column.rows() / ROWS_PER_BYTE);
    if column.string_bound() <= limit || column.string_bytes() <= FEW_BYTES || !pieces::fit(column)
    {
        return Ok(None);
    }
    Ok(Some(longest(gpu, column)?).filter(|&length| length > limit))
}

/// The length of the longest of one or more strings, null or not, but at least [`LONG_VALUE`].
fn longest(gpu: &Gpu, strings: &Column) -> Result<usize> {
    let (offsets, rows) = (strings.row_buffer(), strings.rows());
    let (module, longest) = (gpu.module(Fixed::Columns)?, &gpu.pool.zeroed(size_of::<u64>())?);
    // SAFETY: there is one more offset than rows, and the word is zeroed.
    unsafe { module.launch(Grid::over(rows), abi::find_longest { offsets, rows, longest })? };
    Ok(LONG_VALUE.max(gpu.read::<u64>(longest)? as usize))
}

/// Cutting only saves time, so a call that has no room for it goes on without.
fn if_room<T>(outcome: Result<Option<T>>) -> Result<Option<T>> {
    match outcome {
        Err(Error::OutOfMemory { .. }) => Ok(None),
        outcome => outcome,
    }
}
