//! Picking rows, and finding them among others.

use warpfold_core::rows::{Among, RowTest};
use warpfold_core::{Buffer, Column, DType, Element, Result};

use crate::abi::{self, THREAD_SIZES, WARP_WORDS};
use crate::compiler::Fixed;
use crate::copy::{mask_bytes, validity};
use crate::driver::Grid;
use crate::gpu::Gpu;
use crate::groupby::{Marks, Selection};

fn width_of(column: &Column) -> usize {
    column.dtype().element().map_or(0, Element::width)
}

/// Writes a bit for each row to `marks`, which is whole words.
pub(crate) fn mark(gpu: &Gpu, column: &Column, test: RowTest, marks: &Buffer) -> Result<()> {
    let rows = column.rows();
    assert!(marks.len() >= mask_bytes(rows), "too few marks for {rows} rows");
    let (module, grid) =
        (gpu.module(Fixed::Rows)?, Grid::over(rows.div_ceil(32 * WARP_WORDS) * 32));
    // SAFETY: the test suits the column's type, and there is a mark for each row.
    unsafe {
        module
            .launch(grid, abi::mark_passing { column, width: width_of(column), test, rows, marks })
    }
}

/// As [`mark`] for the valid rows, a word at a time. `marks` is zeroed.
fn copy_mask(gpu: &Gpu, column: &Column, marks: &Buffer) -> Result<()> {
    let (module, rows) = (gpu.module(Fixed::Columns)?, column.rows());
    assert!(marks.len() >= mask_bytes(rows), "too few marks for {rows} rows");
    let grid = Grid::over(rows.div_ceil(32));
    // SAFETY: there is a mark for each row.
    unsafe {
        module.launch(grid, abi::append_validity { input: column, rows, mask: marks, first_row: 0 })
    }
}

pub(crate) fn rows_where(gpu: &Gpu, column: &Column, test: RowTest) -> Result<Buffer> {
    let marks = Marks::new(gpu, column.rows())?;
    match test {
        RowTest::Valid => copy_mask(gpu, column, &marks.bits)?,
        _ => mark(gpu, column, test, &marks.bits)?,
    }
    Ok(marks.count(gpu)?.list(gpu, &Selection::All(column.rows()), false)?.0)
}

pub(crate) fn tag_rows(gpu: &Gpu, column: &Column, test: RowTest) -> Result<Buffer> {
    let rows = column.rows();
    let (module, tags) = (gpu.module(Fixed::Rows)?, gpu.pool.allocate(rows * 4)?);
    // SAFETY: the test suits the column's type, and there is a tag for each row.
    unsafe {
        module.launch(
            Grid::over(rows),
            abi::tag_passing { column, width: width_of(column), test, rows, tags: &tags },
        )?
    };
    Ok(tags)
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
