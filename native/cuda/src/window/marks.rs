//! Bits that can be counted over any rows at once: `Marks` in `window/frames.cuh`.

use warpfold_core::{Buffer, Result, Validity};

use crate::abi;
use crate::compiler::Fixed;
use crate::copy::sizes_to_starts;
use crate::driver::Grid;
use crate::gpu::Gpu;

pub const WORD_BYTES: usize = 8;

pub fn word_count(rows: usize) -> usize {
    rows / 32 + 1
}

/// Completes `words`, which `start` fills by a kernel that ends in `start_marks`. That is given its
/// grid and the buffer for its blocks' counts.
pub fn build(
    gpu: &Gpu,
    rows: usize,
    words: &Buffer,
    start: impl FnOnce(Grid, &Buffer) -> Result<()>,
) -> Result<()> {
    assert_eq!(words.len(), word_count(rows) * WORD_BYTES);
    let grid = Grid::over(word_count(rows));
    let counts = gpu.pool.allocate((grid.blocks + 1) * 8)?;
    start(grid, &counts)?;
    sizes_to_starts(gpu, &counts)?;
    let module = gpu.module(Fixed::Members)?;
    // SAFETY: there is a start for each block, and a word for each thread's rows.
    unsafe { module.launch(grid, abi::finish_marks { rows, words, block_starts: &counts }) }
}

/// Marks the valid rows. Without a mask the buffer is empty, which stands for all rows.
pub fn of_valid(gpu: &Gpu, mask: Option<&Validity>, rows: usize) -> Result<Buffer> {
    let Some(mask) = mask else { return Ok(Buffer::default()) };
    let module = gpu.module(Fixed::Members)?;
    let words = gpu.pool.allocate(word_count(rows) * WORD_BYTES)?;
    let (mask, first_bit) = (mask.bits(), mask.offset());
    // SAFETY: the mask has `rows` bits after its offset.
    build(gpu, rows, &words, |grid, block_counts| unsafe {
        module.launch(grid, abi::mark_valid { mask, first_bit, rows, words: &words, block_counts })
    })?;
    Ok(words)
}
