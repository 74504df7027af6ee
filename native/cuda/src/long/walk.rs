//! Counting the characters of long strings, comparing them and hashing them.

use warpfold_core::expr::Op;
use warpfold_core::{Buffer, Column, DType, Result};

use super::pieces::Pieces;
use super::{if_room, worth_cutting};
use crate::abi;
use crate::compiler::Fixed;
use crate::driver::Grid;
use crate::gpu::Gpu;
use crate::rows::offsets_of_sizes;

/// [`Op::Characters`], or with an `i32` count for each row, [`Op::Advance`].
///
/// # Safety
/// `operands` must hold a kernel's `String` for each row, whose bytes are still live.
pub(super) unsafe fn characters(
    gpu: &Gpu,
    pieces: abi::Pieces,
    operands: &Buffer,
    counts: Option<&Buffer>,
) -> Result<Column> {
    let (module, grid) = (gpu.module(Fixed::LongWalk)?, Grid::over(pieces.count));
    let sizes = &gpu.pool.allocate(4 * pieces.count)?;
    // SAFETY: the caller vouches for the operands, and there is a size for each piece.
    unsafe { module.launch(grid, abi::count_characters { pieces, operands, sizes })? };
    let (before, results) = (&offsets_of_sizes(gpu, sizes)?, gpu.pool.allocate(4 * pieces.rows)?);
    let counts = counts.unwrap_or(Buffer::EMPTY);
    let place = abi::place_characters { pieces, operands, before, counts, results: &results };
    // SAFETY: as above, with the running totals of those sizes, and a result for each row.
    unsafe { module.launch(grid, place)? };
    Ok(Column::fixed(DType::INT32, results, None))
}

/// # Safety
/// As [`characters`], with two such arrays.
pub(super) unsafe fn compare(
    gpu: &Gpu,
    pieces: abi::Pieces,
    operands: &Buffer,
    comparison: Op,
) -> Result<Column> {
    let (module, rows) = (gpu.module(Fixed::LongWalk)?, pieces.rows);
    let (differences, results) = (&gpu.pool.filled(4 * rows, !0)?, gpu.pool.allocate(rows)?);
    let (if_less, if_equal) = (comparison != Op::Equal, comparison != Op::Less);
    let decide =
        abi::decide_order { operands, rows, differences, if_less, if_equal, results: &results };
    // SAFETY: the caller vouches for the operands, and each row has its word and its result.
    unsafe {
        let find = abi::find_differences { pieces, operands, differences };
        module.launch(Grid::over(pieces.count), find)?;
        module.launch(Grid::over(rows), decide)?;
    }
    Ok(Column::fixed(DType::BOOL8, results, None))
}

/// A key that `hash_keys` takes as it does this one: the same, or the digests of long strings.
pub(crate) fn for_hashing(gpu: &Gpu, key: &Column) -> Result<Column> {
    let digested = || {
        if worth_cutting(gpu, key)?.is_none() {
            return Ok(None);
        }
        let (pieces, digests) = (Pieces::of(gpu, key)?, gpu.pool.zeroed(8 * key.rows())?);
        let (module, pieces) = (gpu.module(Fixed::LongWalk)?, pieces.view());
        let digest = abi::digest_pieces { pieces, strings: key, digests: &digests };
        // SAFETY: these are the pieces of the strings, each of which has a zeroed digest.
        unsafe { module.launch(Grid::over(pieces.count), digest)? };
        Ok(Some(key.with_values(DType::UINT64, digests)))
    };
    Ok(if_room(digested())?.unwrap_or_else(|| key.clone()))
}
