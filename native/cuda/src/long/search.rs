//! `Find` and `Like` in long strings.

use warpfold_core::{Buffer, Column, DType, Result};

use crate::abi::{self, LikeProgress};
use crate::compiler::Fixed;
use crate::driver::Grid;
use crate::gpu::Gpu;

/// # Safety
/// `operands` must hold two arrays of a kernel's `String` for each row, whose bytes are still live.
pub(super) unsafe fn find(gpu: &Gpu, pieces: abi::Pieces, operands: &Buffer) -> Result<Column> {
    let (module, places) = (gpu.module(Fixed::LongSearch)?, gpu.pool.filled(4 * pieces.rows, !0)?);
    let find = abi::find_in_pieces { pieces, operands, places: &places };
    // SAFETY: the caller vouches for the operands, and there is a place for each row.
    unsafe { module.launch(Grid::over(pieces.count), find)? };
    Ok(Column::fixed(DType::INT32, places, None))
}

/// # Safety
/// As [`find`].
pub(super) unsafe fn like(gpu: &Gpu, pieces: abi::Pieces, operands: &Buffer) -> Result<Column> {
    let (module, rows) = (gpu.module(Fixed::LongSearch)?, pieces.rows);
    let progress = &gpu.pool.zeroed(rows * size_of::<LikeProgress>())?;
    let matches = gpu.pool.allocate(rows)?;
    loop {
        let is_open = &gpu.pool.zeroed(size_of::<u32>())?;
        let pass = abi::pass_like_part { operands, rows, progress, matches: &matches, is_open };
        // SAFETY: the caller vouches for the operands, and each row has its progress and its result.
        unsafe { module.launch(Grid::over(rows), pass)? };
        if gpu.read::<u32>(is_open)? == 0 {
            return Ok(Column::fixed(DType::BOOL8, matches, None));
        }
        let find = abi::find_like_part { pieces, operands, progress };
        // SAFETY: as above.
        unsafe { module.launch(Grid::over(pieces.count), find)? };
    }
}
