//! Scratch for each of many pages.

use warpfold_core::{Buffer, Result};

use crate::driver::rounded_up;
use crate::gpu::Gpu;

/// Aligned buffers of these sizes, cut from one allocation.
pub(super) fn carved(gpu: &Gpu, sizes: impl Iterator<Item = usize> + Clone) -> Result<Vec<Buffer>> {
    let padded = |size: usize| size.next_multiple_of(16);
    let whole = gpu.pool.allocate(rounded_up(sizes.clone().map(padded).sum()))?;
    let mut start = 0;
    let part = |size| {
        start += padded(size);
        whole.slice(start - padded(size), size)
    };
    Ok(sizes.map(part).collect())
}
