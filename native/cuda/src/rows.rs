//! Picking rows, and finding them among others.

use warpfold_core::rows::Among;
use warpfold_core::{Buffer, Column, DType, Element, Result, Validity};

use crate::abi::{self, SELECT_THREADS, SELECTED_COLUMNS, THREAD_SIZES};
use crate::compiler::Fixed;
use crate::copy::{mask_bytes, validity};
use crate::driver::Grid;
use crate::gpu::Gpu;

fn width_of(column: &Column) -> usize {
    column.dtype().element().map_or(0, Element::width)
}

pub(crate) fn select(
    gpu: &Gpu,
    kept: &Validity,
    rows: usize,
    sources: &[Option<&Column>],
) -> Result<Vec<Buffer>> {
    let (module, mask, first_bit) = (gpu.module(Fixed::Rows)?, kept.bits(), kept.offset());
    let grid = Grid {
        blocks: rows.div_ceil(32 * SELECT_THREADS),
        threads: SELECT_THREADS,
        shared_bytes: 0,
    };
    let block_counts = &gpu.pool.allocate(grid.blocks * 4)?;
    // SAFETY: the mask has `rows` bits after its offset, and there is a count for each block.
    unsafe { module.launch(grid, abi::count_kept { mask, first_bit, rows, block_counts })? };
    let block_starts = &offsets_of_sizes(gpu, block_counts)?;
    let count = gpu.read::<u32>(&block_starts.slice(grid.blocks * 4, 4))? as usize;
    let width = |source: Option<&Column>| source.map_or(size_of::<i32>(), width_of);
    let allocate = |&source| gpu.pool.allocate(count * width(source));
    let targets = sources.iter().map(allocate).collect::<Result<Vec<_>>>()?;
    for first in (0..sources.len()).step_by(SELECTED_COLUMNS).filter(|_| count > 0) {
        let columns = std::array::from_fn(|at| match sources.get(first + at) {
            Some(&source) => abi::Selected {
                source: source.map_or(Buffer::EMPTY, Column::row_buffer),
                target: &targets[first + at],
                width: width(source),
            },
            None => abi::Selected { source: Buffer::EMPTY, target: Buffer::EMPTY, width: 0 },
        });
        let selected = abi::SelectedColumns { columns };
        // SAFETY: each source has `rows` values, and each target room for those that were counted.
        unsafe {
            module
                .launch(grid, abi::select_kept { mask, first_bit, rows, block_starts, selected })?
        };
    }
    Ok(targets)
}

pub(crate) fn count_below(gpu: &Gpu, values: &Column, bounds: &Column) -> Result<Buffer> {
    let rows = bounds.rows();
    let (module, counts) = (gpu.module(Fixed::Rows)?, gpu.pool.allocate(rows * 4)?);
    // SAFETY: both columns are INT32, and there is a count for each bound.
    unsafe {
        module.launch(
            Grid::over(rows),
            abi::count_below {
                values: values.row_buffer(),
                value_count: values.rows(),
                bounds: bounds.row_buffer(),
                bound_count: rows,
                counts: &counts,
            },
        )?
    };
    Ok(counts)
}

pub(crate) fn locate_rows(gpu: &Gpu, indices: &Column, among: Among) -> Result<Column> {
    let (offsets, length) = match among {
        Among::Rows(length) => (Buffer::EMPTY, length),
        Among::Segments(offsets) => (offsets.row_buffer(), 0),
    };
    let (count, width) = (indices.rows(), width_of(indices));
    let is_signed = !indices.dtype().element().is_some_and(Element::is_unsigned);
    let (rows, mask) = (gpu.pool.allocate(count * 4)?, gpu.pool.allocate(mask_bytes(count))?);
    let module = gpu.module(Fixed::Rows)?;
    // SAFETY: any offsets are one more than the indices, and both outputs have a place for each.
    unsafe {
        module.launch(
            Grid::over(count),
            abi::locate_rows {
                indices,
                width,
                is_signed,
                count,
                offsets,
                length,
                rows: &rows,
                mask: &mask,
            },
        )?
    };
    Ok(Column::fixed(DType::INT32, rows, validity(mask)))
}

/// 0, then the running totals, of `u32` sizes.
pub(crate) fn offsets_of_sizes(gpu: &Gpu, sizes: &Buffer) -> Result<Buffer> {
    let count = sizes.len() / 4;
    let (module, grid) = (gpu.module(Fixed::Rows)?, Grid::over((count + 1).div_ceil(THREAD_SIZES)));
    let mut block_starts = Buffer::default();
    if grid.blocks > 1 {
        let block_totals = gpu.pool.allocate(grid.blocks * 4)?;
        // SAFETY: there are `count` sizes, and a total for each block.
        unsafe {
            module.launch(grid, abi::total_sizes { sizes, count, block_totals: &block_totals })?
        };
        block_starts = offsets_of_sizes(gpu, &block_totals)?;
    }
    let offsets = gpu.pool.allocate((count + 1) * 4)?;
    // SAFETY: there is a start for each of several blocks, and one more offset than sizes.
    unsafe {
        module.launch(
            grid,
            abi::offset_sizes { sizes, count, block_starts: &block_starts, offsets: &offsets },
        )?
    };
    Ok(offsets)
}
