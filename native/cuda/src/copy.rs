//! Making, moving and counting rows.

use warpfold_core::column::check_size;
use warpfold_core::rows::GatheredLists;
use warpfold_core::rows::Sequence;
use warpfold_core::{Buffer, Column, DType, Element, Layout, Result, Validity};

use crate::abi;
use crate::compiler::Fixed;
use crate::driver::{BLOCK, Grid};
use crate::gpu::Gpu;

/// Kernels write masks in whole words.
pub(crate) fn mask_bytes(rows: usize) -> usize {
    rows.div_ceil(32) * 4
}

/// `None` for an empty buffer.
pub(crate) fn validity(mask: Buffer) -> Option<Validity> {
    (!mask.is_empty()).then(|| Validity::new(mask))
}

pub(crate) fn count_nulls(gpu: &Gpu, validity: &Validity, rows: usize) -> Result<usize> {
    let valid = gpu.pool.zeroed(size_of::<u32>())?;
    let (module, grid) = (gpu.module(Fixed::Columns)?, Grid::over(rows.div_ceil(32)));
    let (mask, first_bit) = (validity.bits(), validity.offset());
    // SAFETY: the mask has `rows` bits after its offset.
    unsafe { module.launch(grid, abi::count_valid { mask, first_bit, rows, valid: &valid })? };
    Ok(rows - gpu.read::<u32>(&valid)? as usize)
}

pub(crate) fn sequence(
    gpu: &Gpu,
    sequence: Sequence,
    output: Element,
    rows: usize,
) -> Result<Buffer> {
    let width = output.width();
    if let (1, Sequence::Integer { first, step: 0 }) = (width, sequence) {
        return gpu.pool.filled(rows, first as u8);
    }
    let values = gpu.pool.allocate(rows * width)?;
    let (module, grid) = (gpu.module(Fixed::Columns)?, Grid::over(rows));
    let output = &values;
    // SAFETY: the buffer has `rows` elements of that width.
    unsafe {
        match sequence {
            Sequence::Integer { first, step } => {
                let (first, step) = (first as u128, step as u128);
                module.launch(grid, abi::integer_sequence { output, width, rows, first, step })?;
            }
            Sequence::Float { first, step } => {
                module.launch(grid, abi::float_sequence { output, width, rows, first, step })?;
            }
        }
    }
    Ok(values)
}

pub(crate) fn gather(gpu: &Gpu, source: &Column, picks: &Column) -> Result<Column> {
    let rows = picks.rows();
    if rows == 0 {
        return Ok(Column::empty(source.dtype()));
    }
    let width = source.dtype().element().map_or(0, Element::width);
    let nullable = source.validity().is_some() || picks.validity().is_some();
    let values = gpu.pool.allocate(rows * width)?;
    let mask = gpu.pool.allocate(if nullable { mask_bytes(rows) } else { 0 })?;
    if !nullable && width > 0 {
        let (source, picks) = (source.row_buffer(), picks.row_buffer());
        let (module, grid) =
            (gpu.module(Fixed::Columns)?, Grid::over(rows.div_ceil(abi::GATHERED_ITEMS)));
        // SAFETY: every pick is in range, and the output holds `rows` rows.
        unsafe {
            module
                .launch(grid, abi::gather_values { source, picks, rows, width, values: &values })?
        };
    } else if nullable {
        let module = gpu.module(Fixed::Columns)?;
        // SAFETY: valid picks are in range, and each output is either absent or holds `rows` rows.
        unsafe {
            module.launch(
                Grid::over(rows),
                abi::gather { source, picks, rows, width, values: &values, mask: &mask },
            )?
        };
    }
    let layout = if width > 0 {
        Layout::Fixed(values)
    } else {
        let (offsets, bytes) = gather_ranges(gpu, source, picks)?;
        Layout::Strings { offsets, span: 0..bytes.len(), bytes }
    };
    // SAFETY: any offsets are the running totals of the gathered strings' lengths.
    Ok(unsafe { Column::new(source.dtype(), rows, layout, validity(mask)) })
}

pub(crate) fn gather_lists(gpu: &Gpu, source: &Column, picks: &Column) -> Result<GatheredLists> {
    let (offsets, element_rows) = gather_ranges(gpu, source, picks)?;
    Ok(GatheredLists { offsets, element_rows })
}

/// The new offsets, and the bytes of strings or the element rows of lists.
fn gather_ranges(gpu: &Gpu, source: &Column, picks: &Column) -> Result<(Buffer, Buffer)> {
    let is_list = matches!(source.layout(), Layout::List { .. });
    let (width, items_name) = if is_list { (4, "list elements") } else { (1, "string bytes") };
    let rows = picks.rows();
    let (module, grid) = (gpu.module(Fixed::Columns)?, Grid::over(rows));
    let block_starts = &gpu.pool.allocate((grid.blocks + 1) * 8)?;
    let measure = abi::measure_ranges { source, picks, rows, block_items: block_starts };
    // SAFETY: valid picks are in range, and there is a word for each block.
    unsafe { module.launch(grid, measure)? };
    let total = checked_total(gpu, block_starts, items_name)?;
    let (offsets, items) = (gpu.pool.allocate((rows + 1) * 4)?, gpu.pool.allocate(total * width)?);
    // SAFETY: the outputs have the sizes that were just measured with the same grid.
    unsafe {
        let (offsets, bytes, element_rows) = (&offsets, &items, &items);
        match is_list {
            true => module.launch(
                grid,
                abi::gather_lists { source, picks, rows, block_starts, offsets, element_rows },
            )?,
            false => module.launch(
                grid,
                abi::gather_strings { source, picks, rows, block_starts, offsets, bytes },
            )?,
        }
    }
    Ok((offsets, items))
}

/// A STRING of each row's parts end to end.
///
/// # Safety
/// `parts` must hold `count` arrays of a kernel's `String` for each row, whose bytes are still live.
pub(crate) unsafe fn join_parts(
    gpu: &Gpu,
    parts: &Buffer,
    count: usize,
    rows: usize,
) -> Result<Column> {
    let (module, grid) = (gpu.module(Fixed::Columns)?, Grid::over(rows));
    let block_starts = &gpu.pool.allocate((grid.blocks + 1) * 8)?;
    // SAFETY: the caller vouches for the parts, and there is a word for each block.
    unsafe {
        module.launch(grid, abi::measure_parts { parts, count, rows, block_items: block_starts })?
    };
    let total = checked_total(gpu, block_starts, "string bytes")?;
    let (offsets, bytes) = (gpu.pool.allocate((rows + 1) * 4)?, gpu.pool.allocate(total)?);
    // SAFETY: the outputs have the sizes that were just measured with the same grid, and the kernel
    // writes the running totals of the lengths as the offsets.
    unsafe {
        module.launch(
            grid,
            abi::join_parts { parts, count, rows, block_starts, offsets: &offsets, bytes: &bytes },
        )?;
        Ok(Column::new(
            DType::STRING,
            rows,
            Layout::Strings { offsets, bytes, span: 0..total },
            None,
        ))
    }
}

/// Does [`sizes_to_starts`], and refuses a total that no column can hold.
fn checked_total(gpu: &Gpu, sizes: &Buffer, items_name: &str) -> Result<usize> {
    sizes_to_starts(gpu, sizes)?;
    let total = gpu.read::<u64>(&sizes.slice(sizes.len() - 8, 8))? as usize;
    check_size(total, items_name).map(|()| total)
}

/// Turns `u64` sizes into their starts. The last word is no size, and gets their total.
pub(crate) fn sizes_to_starts(gpu: &Gpu, sizes: &Buffer) -> Result<()> {
    let (module, count) = (gpu.module(Fixed::Columns)?, sizes.len() / 8 - 1);
    // SAFETY: there is a word for each size and for the total.
    unsafe { module.launch(Grid::over(BLOCK), abi::sizes_to_starts { sizes, count }) }
}

pub(crate) fn concatenate(gpu: &Gpu, columns: &[Column]) -> Result<Column> {
    let (dtype, rows) = (columns[0].dtype(), columns.iter().map(Column::rows).sum());
    let own_bytes = |column: &Column| match column.layout() {
        Layout::Strings { bytes, span, .. } => bytes.slice(span.start, span.len()),
        _ => column.row_buffer().clone(),
    };
    let bytes = gpu.pool.joined(&columns.iter().map(own_bytes).collect::<Vec<_>>())?;
    let layout = match dtype.element() {
        Some(_) => Layout::Fixed(bytes),
        None => {
            Layout::Strings { offsets: join_offsets(gpu, columns)?, span: 0..bytes.len(), bytes }
        }
    };
    let nullable = columns.iter().any(|column| column.validity().is_some());
    let validity = nullable.then(|| join_masks(gpu, columns, rows)).transpose()?;
    // SAFETY: any offsets are the columns' own, moved along with their bytes.
    Ok(unsafe { Column::new(dtype, rows, layout, validity) })
}

fn join_masks(gpu: &Gpu, columns: &[Column], rows: usize) -> Result<Validity> {
    let (module, mask) = (gpu.module(Fixed::Columns)?, gpu.pool.zeroed(mask_bytes(rows))?);
    let mut first_row = 0;
    for column in columns {
        let count = column.rows();
        let grid = Grid::over(count.div_ceil(32));
        // SAFETY: the mask has a bit for every row of every column.
        unsafe {
            module.launch(
                grid,
                abi::append_validity { input: column, rows: count, mask: &mask, first_row },
            )?
        };
        first_row += count;
    }
    Ok(Validity::new(mask))
}

/// Of strings or lists.
pub(crate) fn join_offsets(gpu: &Gpu, columns: &[Column]) -> Result<Buffer> {
    let rows: usize = columns.iter().map(Column::rows).sum();
    let (module, offsets) = (gpu.module(Fixed::Columns)?, gpu.pool.allocate((rows + 1) * 4)?);
    let (mut first_row, mut first_item) = (0, 0_usize);
    for column in columns {
        let (own, count) = (column.row_buffer(), column.rows() + 1);
        let target = offsets.slice(first_row * 4, own.len());
        let shift = first_item.wrapping_sub(column.span().start);
        // SAFETY: both buffers have `count` offsets.
        unsafe {
            module.launch(
                Grid::over(count),
                abi::shift_offsets { input: own, output: &target, count, shift },
            )?
        };
        first_row += column.rows();
        first_item += column.span().len();
    }
    Ok(offsets)
}

/// The first rows of a fixed-width column that a kernel has just written.
pub(crate) fn truncated(column: &Column, rows: usize) -> Column {
    let values = column.row_buffer().slice(0, column.row_buffer().len() / column.rows() * rows);
    Column::fixed(column.dtype(), values, column.validity().cloned())
}
