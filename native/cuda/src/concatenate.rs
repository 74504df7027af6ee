//! Putting columns end to end, in a number of launches that does not follow theirs.

use warpfold_core::{Buffer, Column, Layout, Result, Validity};

use crate::abi::{self, COPIED_BYTES, Joined};
use crate::compiler::Fixed;
use crate::copy::mask_bytes;
use crate::driver::Grid;
use crate::gpu::Gpu;

/// The driver copies each part if they are this few, or on average so large that their copies take
/// longer to run than to queue.
const FEW_PARTS: usize = 16;
const LARGE_PART_BYTES: usize = 4 << 20;

pub(crate) fn concatenate(gpu: &Gpu, columns: &[Column]) -> Result<Column> {
    let (dtype, rows) = (columns[0].dtype(), columns.iter().map(Column::rows).sum());
    let bytes = join_bytes(gpu, columns)?;
    let layout = match dtype.element() {
        Some(_) => Layout::Fixed(bytes),
        None => {
            Layout::Strings { offsets: join_offsets(gpu, columns)?, span: 0..bytes.len(), bytes }
        }
    };
    let nullable = columns.iter().any(|column| column.validity().is_some());
    let validity = nullable.then(|| join_masks(gpu, columns)).transpose()?;
    let longest = columns.iter().map(Column::string_bound).fold(0, usize::max);
    // SAFETY: any offsets are the columns' own, moved along with their bytes.
    Ok(unsafe { Column::new(dtype, rows, layout, validity) }.with_string_bound(longest))
}

/// Uploads the address, size and shift of each part. The total of the sizes comes with them.
fn describe(
    gpu: &Gpu,
    parts: impl Iterator<Item = (u64, usize, usize)>,
) -> Result<(Buffer, usize)> {
    let mut total = 0;
    let place = |(address, size, shift): (u64, usize, usize)| {
        total += size;
        Joined { address, start: (total - size) as u64, size: size as u64, shift: shift as u64 }
    };
    let parts: Vec<_> = parts.map(place).collect();
    Ok((gpu.write_all(&parts)?, total))
}

/// The buffer with a column's values or strings, and the start and the length of its own.
fn own_bytes(column: &Column) -> (&Buffer, usize, usize) {
    match column.layout() {
        Layout::Strings { bytes, span, .. } => (bytes, span.start, span.len()),
        _ => (column.row_buffer(), 0, column.row_buffer().len()),
    }
}

fn join_bytes(gpu: &Gpu, columns: &[Column]) -> Result<Buffer> {
    let (own, count) = (columns.iter().map(own_bytes), columns.len());
    let total: usize = own.clone().map(|(.., len)| len).sum();
    if count <= FEW_PARTS || total / count >= LARGE_PART_BYTES || total == 0 {
        let slices: Vec<_> = own.map(|(bytes, start, len)| bytes.slice(start, len)).collect();
        return gpu.pool.joined(&slices);
    }
    let (parts, _) = &describe(gpu, own.map(|(bytes, start, len)| (bytes.address(), len, start)))?;
    let (module, bytes) = (gpu.module(Fixed::Columns)?, gpu.pool.allocate(total)?);
    let grid = Grid::over(total.div_ceil(COPIED_BYTES));
    // SAFETY: each part lies within a live buffer, and the new one is aligned and holds them all.
    unsafe { module.launch(grid, abi::join_bytes { parts, count, total, bytes: &bytes })? };
    Ok(bytes)
}

fn join_masks(gpu: &Gpu, columns: &[Column]) -> Result<Validity> {
    let part = |column: &Column| match column.validity() {
        Some(mask) => (mask.bits().address(), column.rows(), mask.offset()),
        None => (0, column.rows(), 0),
    };
    let (parts, rows) = describe(gpu, columns.iter().map(part))?;
    let (module, mask) = (gpu.module(Fixed::Columns)?, gpu.pool.allocate(mask_bytes(rows))?);
    let join = abi::join_masks { parts: &parts, count: columns.len(), rows, mask: &mask };
    // SAFETY: each mask has a bit for each of its rows, and the new one a word for every 32 of all.
    unsafe { module.launch(Grid::over(rows.div_ceil(32)), join)? };
    Ok(Validity::new(mask))
}

/// Of strings or lists.
pub(crate) fn join_offsets(gpu: &Gpu, columns: &[Column]) -> Result<Buffer> {
    let mut items = 0_usize;
    let part = |column: &Column| {
        items += column.span().len();
        (column.row_buffer().address(), column.rows(), items.wrapping_sub(column.span().end))
    };
    let (parts, rows) = describe(gpu, columns.iter().map(part))?;
    let (module, offsets) = (gpu.module(Fixed::Columns)?, gpu.pool.allocate((rows + 1) * 4)?);
    let join = abi::join_offsets { parts: &parts, count: columns.len(), rows, offsets: &offsets };
    // SAFETY: each column has one more offset than rows, and so has the result.
    unsafe { module.launch(Grid::over(rows), join)? };
    Ok(offsets)
}
