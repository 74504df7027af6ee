//! Sorting row numbers by comparing rows, for keys of any kind.

use warpfold_core::rows::SortKey;
use warpfold_core::{Buffer, Result};

use crate::abi::{self, KeyColumn, KeyTable};
use crate::compiler::Fixed;
use crate::driver::{BLOCK, Grid};
use crate::gpu::Gpu;

/// Results that a thread merges for each binary search that it does.
const SHARE: usize = 16;

pub(super) fn by_counting(gpu: &Gpu, keys: &[SortKey]) -> Result<Buffer> {
    let rows = keys[0].column.rows();
    let columns = &gpu.write_structs(keys.iter().map(KeyColumn::of))?;
    let (keys, order) = (KeyTable { columns, count: keys.len() }, gpu.pool.allocate(rows * 4)?);
    let module = gpu.module(Fixed::Compare)?;
    // SAFETY: there is a block for each row, and `order` has room for them all.
    unsafe {
        module
            .launch(Grid::over(rows * BLOCK), abi::count_earlier { keys, output: &order, rows })?
    };
    Ok(order)
}

pub(super) fn by_merging(gpu: &Gpu, keys: &[SortKey]) -> Result<Buffer> {
    let rows = keys[0].column.rows();
    let module = gpu.module(Fixed::Compare)?;
    let columns = &gpu.write_structs(keys.iter().map(KeyColumn::of))?;
    let keys = KeyTable { columns, count: keys.len() };
    // The first pass has no input: rows start out in their own order.
    let mut order = Buffer::default();
    for pass in 0..rows.next_power_of_two().ilog2().max(1) {
        let run = 1_usize << pass;
        let share = SHARE.min(2 * run);
        let (merged, grid) = (gpu.pool.allocate(rows * 4)?, Grid::over(rows.div_ceil(share)));
        // SAFETY: `merged` has room for `rows` row numbers, and `order` is absent or holds them.
        unsafe {
            module.launch(
                grid,
                abi::merge_runs { keys, input: &order, output: &merged, rows, run, share },
            )?
        };
        order = merged;
    }
    Ok(order)
}
