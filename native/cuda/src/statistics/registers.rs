//! The HyperLogLog registers of each segment.

use warpfold_core::statistics::Registers;
use warpfold_core::{Column, DType, Result, Segments};

use super::pieces::offsets_of;
use crate::abi::{self, Offsets, RegisterFold};
use crate::compiler::Fixed;
use crate::driver::Grid;
use crate::gpu::Gpu;

const WARP: usize = 32;
/// Of a block.
const WARPS: usize = 8;
const BLOCKS_PER_MULTIPROCESSOR: usize = 8;
/// The least that a warp folds of a long segment.
const SPAN: usize = 4096;
/// For the tables of a block's warps.
const MOST_SHARED_BYTES: usize = 32 << 10;
/// For those of all warps, where they are too large for shared memory.
const MOST_SCRATCH_BYTES: usize = 64 << 20;

pub(crate) fn fold_registers(
    gpu: &Gpu,
    updates: &Column,
    segments: &Segments,
    precision: u32,
    lists: bool,
) -> Result<Registers> {
    let (module, rows, count) = (gpu.module(Fixed::Registers)?, updates.rows(), segments.count());
    let (table_bytes, span) = (size_of::<u32>() << precision, SPAN.max(4 << precision));
    let (block_bytes, spans) =
        (WARPS * table_bytes, if rows > span { rows.div_ceil(span) } else { 0 });
    let is_shared = block_bytes <= MOST_SHARED_BYTES;
    let mut blocks =
        count.div_ceil(WARPS).min(BLOCKS_PER_MULTIPROCESSOR * gpu.device.multiprocessors);
    if !is_shared {
        blocks = blocks.min(MOST_SCRATCH_BYTES / block_bytes);
    }
    let shared_bytes = if is_shared { block_bytes } else { 0 };
    let grid = |blocks| Grid { blocks, threads: WARPS * WARP, shared_bytes };
    let fold = RegisterFold {
        updates: updates.row_buffer(),
        are_narrow: updates.dtype() == DType::UINT16,
        offsets: Offsets { bounds: &offsets_of(gpu, segments, rows)?, segments: count },
        precision: precision as usize,
        span,
        long_tables: &gpu.pool.zeroed(spans * table_bytes)?,
        own_tables: &gpu.pool.zeroed(blocks * (block_bytes - shared_bytes))?,
    };
    let filled = gpu.pool.allocate(count * size_of::<u32>())?;
    let sums = gpu.pool.allocate(count * size_of::<u64>())?;
    let listed = gpu.pool.allocate(if lists { rows * size_of::<u32>() } else { 0 })?;
    // SAFETY: every update names a register of a table, each span and each warp that needs a table
    // has one, and a segment fills no more registers than it has rows.
    unsafe {
        if spans > 0 {
            module.launch(grid(spans.div_ceil(WARPS)), abi::raise_long_segments { fold, rows })?;
        }
        let finish = abi::finish_registers { fold, filled: &filled, sums: &sums, listed: &listed };
        module.launch(grid(blocks), finish)?;
    }
    Ok(Registers { filled, sums, listed })
}
