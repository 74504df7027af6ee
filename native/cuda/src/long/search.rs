//! Searching long strings. A step that does so is taken out of its program, and done by pieces.

use warpfold_core::expr::{Op, Program, Step};
use warpfold_core::{Buffer, Column, DType, Result};

use super::pieces::Pieces;
use super::{if_room, worth_cutting};
use crate::abi::{self, LikeProgress};
use crate::compiler::Fixed;
use crate::driver::Grid;
use crate::expr::text_operands;
use crate::gpu::Gpu;

/// The program with columns in place of such steps; `None` if it has none.
pub(crate) fn done_ahead(gpu: &Gpu, program: &Program) -> Result<Option<Program>> {
    let mut rest = None;
    for (at, step) in program.steps().iter().enumerate() {
        let Some(strings) = searched(program, step) else { continue };
        let current = rest.as_ref().unwrap_or(program);
        let search = || {
            if worth_cutting(gpu, strings)?.is_none() {
                return Ok(None);
            }
            let operands = text_operands(gpu, current, at, strings.rows())?;
            let by_pieces = if step.op == Op::Find { find } else { like };
            // SAFETY: both operands were just stored for each row, as some bytes of the program's
            // inputs, and the first lies within the row's string.
            unsafe { by_pieces(gpu, Pieces::of(gpu, strings)?.view(), &operands).map(Some) }
        };
        if let Some(results) = if_room(search())? {
            rest = Some(current.with_step_from(at, results));
        }
    }
    Ok(rest)
}

/// The input in whose strings, or parts of them, a step searches.
fn searched<'a>(program: &'a Program, step: &Step) -> Option<&'a Column> {
    let text_of = |step: &Step| &program.steps()[step.operands[0]];
    let mut text = matches!(step.op, Op::Find | Op::Like).then(|| text_of(step))?;
    while matches!(text.op, Op::Slice | Op::Trim { .. }) {
        text = text_of(text);
    }
    (text.op == Op::Value).then(|| &program.inputs()[text.source])
}

/// # Safety
/// `operands` must hold two arrays of a kernel's `String` for each row, whose bytes are still live.
unsafe fn find(gpu: &Gpu, pieces: abi::Pieces, operands: &Buffer) -> Result<Column> {
    let (module, places) = (gpu.module(Fixed::LongSearch)?, gpu.pool.filled(4 * pieces.rows, !0)?);
    let find = abi::find_in_pieces { pieces, operands, places: &places };
    // SAFETY: the caller vouches for the operands, and there is a place for each row.
    unsafe { module.launch(Grid::over(pieces.count), find)? };
    Ok(Column::fixed(DType::INT32, places, None))
}

/// # Safety
/// As [`find`].
unsafe fn like(gpu: &Gpu, pieces: abi::Pieces, operands: &Buffer) -> Result<Column> {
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
