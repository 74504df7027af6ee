//! Making, moving and counting rows.

use warpfold_core::column::check_size;
use warpfold_core::rows::GatheredLists;
use warpfold_core::rows::Sequence;
use warpfold_core::{Buffer, Column, DType, Element, Layout, Result, Validity};

use crate::abi::{self, COPIED_BYTES, LONG_VALUE};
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
    if width > 0 {
        return Ok(Column::fixed(source.dtype(), values, validity(mask)));
    }
    let ranges = gather_ranges(gpu, source, picks)?;
    // SAFETY: the offsets are the running totals of the gathered strings' lengths.
    Ok(unsafe { ranges.into_strings(validity(mask)) })
}

pub(crate) fn gather_lists(gpu: &Gpu, source: &Column, picks: &Column) -> Result<GatheredLists> {
    let Ranges { offsets, items, .. } = gather_ranges(gpu, source, picks)?;
    Ok(GatheredLists { offsets, element_rows: items })
}

/// Room for ranges put end to end. The items are the bytes of strings, or the element rows of lists.
struct Ranges {
    block_starts: Buffer,
    offsets: Buffer,
    items: Buffer,
    /// The most items in a range, but at least [`LONG_VALUE`].
    longest: usize,
}

impl Ranges {
    /// `measure` queues a kernel with a thread for each row. It is given a word for each block's
    /// items, and a zeroed one for the longest range. A total that no column can hold is refused.
    fn measured(
        gpu: &Gpu,
        rows: usize,
        (width, items_name): (usize, &str),
        measure: impl FnOnce(&Buffer, &Buffer) -> Result<()>,
    ) -> Result<Self> {
        let blocks = Grid::over(rows).blocks;
        let words = gpu.pool.zeroed((blocks + 2) * 8)?;
        let block_starts = words.slice(0, (blocks + 1) * 8);
        measure(&block_starts, &words.slice(block_starts.len(), 8))?;
        sizes_to_starts(gpu, &block_starts)?;
        let [total, longest] = gpu.read::<[usize; 2]>(&words.slice(blocks * 8, 16))?;
        check_size(total, items_name)?;
        let (offsets, items) =
            (gpu.pool.allocate((rows + 1) * 4)?, gpu.pool.allocate(total * width)?);
        Ok(Self { block_starts, offsets, items, longest: longest.max(LONG_VALUE) })
    }

    /// If so, the kernel that writes the offsets leaves the items to one that shares them out evenly.
    fn has_long(&self) -> bool {
        self.longest > LONG_VALUE
    }

    /// What that first kernel is given for them.
    fn short_items(&self) -> &Buffer {
        if self.has_long() { Buffer::EMPTY } else { &self.items }
    }

    fn byte_grid(&self) -> Grid {
        Grid::over(self.items.len().div_ceil(COPIED_BYTES))
    }

    /// # Safety
    /// The offsets must have been written, and the items must be bytes.
    unsafe fn into_strings(self, validity: Option<Validity>) -> Column {
        let Self { offsets, items: bytes, longest, .. } = self;
        let rows = offsets.len() / 4 - 1;
        let layout = Layout::Strings { offsets, span: 0..bytes.len(), bytes };
        // SAFETY: the offsets are the running totals of the lengths that were measured.
        unsafe { Column::new(DType::STRING, rows, layout, validity) }.with_string_bound(longest)
    }
}

const BYTES: (usize, &str) = (1, "string bytes");
const ELEMENTS: (usize, &str) = (4, "list elements");

fn gather_ranges(gpu: &Gpu, source: &Column, picks: &Column) -> Result<Ranges> {
    let (is_list, rows) = (matches!(source.layout(), Layout::List { .. }), picks.rows());
    let (module, grid) = (gpu.module(Fixed::Columns)?, Grid::over(rows));
    let kind = if is_list { ELEMENTS } else { BYTES };
    let ranges = Ranges::measured(gpu, rows, kind, |block_items, longest| {
        let measure = abi::measure_ranges { source, picks, rows, block_items, longest };
        // SAFETY: valid picks are in range, and there is a word for each block.
        unsafe { module.launch(grid, measure) }
    })?;
    let (Ranges { block_starts, offsets, items, .. }, short) = (&ranges, ranges.short_items());
    // SAFETY: the outputs have the sizes that were just measured with the same grid.
    unsafe {
        match is_list {
            true => module.launch(
                grid,
                abi::gather_lists {
                    source,
                    picks,
                    rows,
                    block_starts,
                    offsets,
                    element_rows: short,
                },
            )?,
            false => module.launch(
                grid,
                abi::gather_strings { source, picks, rows, block_starts, offsets, bytes: short },
            )?,
        }
    }
    if ranges.has_long() {
        let module = gpu.module(Fixed::LongCopy)?;
        // SAFETY: the offsets are those of these picks, and the items are aligned and of their total.
        unsafe {
            match is_list {
                true => module.launch(
                    Grid::over(items.len() / 4),
                    abi::fill_gathered_lists { source, picks, rows, offsets, element_rows: items },
                )?,
                false => module.launch(
                    ranges.byte_grid(),
                    abi::fill_gathered_strings { source, picks, rows, offsets, bytes: items },
                )?,
            }
        }
    }
    Ok(ranges)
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
    validity: Option<Validity>,
) -> Result<Column> {
    let (module, grid) = (gpu.module(Fixed::Columns)?, Grid::over(rows));
    let ranges = Ranges::measured(gpu, rows, BYTES, |block_items, longest| {
        let measure = abi::measure_parts { parts, count, rows, block_items, longest };
        // SAFETY: the caller vouches for the parts, and there is a word for each block.
        unsafe { module.launch(grid, measure) }
    })?;
    let (Ranges { block_starts, offsets, items, .. }, bytes) = (&ranges, ranges.short_items());
    // SAFETY: the outputs have the sizes that were just measured with the same grid, and the first
    // kernel writes the running totals of the lengths as the offsets.
    unsafe {
        module
            .launch(grid, abi::join_parts { parts, count, rows, block_starts, offsets, bytes })?;
        if ranges.has_long() {
            let fill = abi::fill_joined_parts { parts, rows, offsets, bytes: items };
            gpu.module(Fixed::LongCopy)?.launch(ranges.byte_grid(), fill)?;
        }
        Ok(ranges.into_strings(validity))
    }
}

/// Turns `u64` sizes into their starts. The last word is no size, and gets their total.
pub(crate) fn sizes_to_starts(gpu: &Gpu, sizes: &Buffer) -> Result<()> {
    let (module, count) = (gpu.module(Fixed::Columns)?, sizes.len() / 8 - 1);
    // SAFETY: there is a word for each size and for the total.
    unsafe { module.launch(Grid::over(BLOCK), abi::sizes_to_starts { sizes, count }) }
}

/// The first rows of a fixed-width column that a kernel has just written.
pub(crate) fn truncated(column: &Column, rows: usize) -> Column {
    let values = column.row_buffer().slice(0, column.row_buffer().len() / column.rows() * rows);
    Column::fixed(column.dtype(), values, column.validity().cloned())
}
