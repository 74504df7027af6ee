//! Making a flat column of values that were stored without their nulls.

use bytemuck::Pod;
use warpfold_core::{Backend, Column, DType, Layout, Result};

use crate::host::{HostBuffer, mask};
use crate::values::Values;

/// Row `i` has the next value if `levels[i]` is `valid`, which no level passes. Without levels,
/// every row has one. `values` are of the type, and as many as the levels say.
pub(crate) fn column(
    backend: &dyn Backend,
    dtype: DType,
    mut values: Values,
    levels: &[u8],
    valid: u8,
) -> Result<Column> {
    let rows = values.count.max(levels.len());
    if rows == 0 {
        return Ok(Column::empty(dtype));
    }
    let mut validity = None;
    if values.count < rows {
        validity = mask(backend, levels, valid)?;
        let bytes = &mut values.bytes;
        match values.width {
            None => spread_offsets(backend, &mut values.offsets, levels, valid),
            Some(1) => spread::<u8>(backend, bytes, levels, valid),
            Some(2) => spread::<u16>(backend, bytes, levels, valid),
            Some(4) => spread::<u32>(backend, bytes, levels, valid),
            Some(8) => spread::<u64>(backend, bytes, levels, valid),
            Some(_) => spread::<u128>(backend, bytes, levels, valid),
        }?;
    }
    let bytes = values.bytes.into_buffer(backend)?;
    if values.width.is_some() {
        return Ok(Column::fixed(dtype, bytes, validity));
    }
    let (offsets, span) = (values.offsets.into_buffer(backend)?, 0..bytes.len());
    // SAFETY: the offsets of `Values` ascend from 0 to the last byte, and spreading only repeats them.
    Ok(unsafe { Column::new(dtype, rows, Layout::Strings { offsets, bytes, span }, validity) })
}

/// In place, from the end. A null gets zero.
fn spread<T: Pod>(
    backend: &dyn Backend,
    values: &mut HostBuffer,
    levels: &[u8],
    valid: u8,
) -> Result<()> {
    let mut left = values.typed::<T>().len();
    values.grow::<T>(backend, levels.len() - left)?;
    let values = values.typed_mut::<T>();
    for (row, &level) in levels.iter().enumerate().rev() {
        left -= usize::from(level == valid);
        values[row] = if level == valid { values[left] } else { T::zeroed() };
    }
    Ok(())
}

fn spread_offsets(
    backend: &dyn Backend,
    offsets: &mut HostBuffer,
    levels: &[u8],
    valid: u8,
) -> Result<()> {
    let held = offsets.typed::<u32>().len();
    offsets.grow::<u32>(backend, levels.len() + 1 - held)?;
    let (offsets, mut left) = (offsets.typed_mut::<u32>(), held.saturating_sub(1));
    for (row, &level) in levels.iter().enumerate().rev() {
        offsets[row + 1] = offsets[left];
        left -= usize::from(level == valid);
    }
    Ok(())
}
