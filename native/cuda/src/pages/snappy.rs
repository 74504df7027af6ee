//! Decompressing many pages at once.

use warpfold_core::pages::{Body, MOST_PAGE_BYTES};
use warpfold_core::{Buffer, Result};

use super::carving::carved;
use crate::abi::{self, Compressed, FINDING_THREADS, FRAGMENT_BYTES, Fragment};
use crate::driver::{Grid, Module};
use crate::gpu::Gpu;

/// The bytes of each body, which are arbitrary once a kernel has set the zeroed word `failed`.
pub(super) fn expand(
    gpu: &Gpu,
    module: &Module,
    pieces: &[Buffer],
    bodies: &[Body],
    failed: &Buffer,
) -> Result<Vec<Buffer>> {
    let outputs = carved(gpu, bodies.iter().map(|body| body.decompressed_size.unwrap_or(0)))?;
    let (mut pages, mut count) = (Vec::new(), 0);
    for (body, output) in bodies.iter().zip(&outputs) {
        let (stored, size) = (&pieces[body.piece], output.len());
        assert!(stored.len().max(size) <= MOST_PAGE_BYTES, "a page is too long");
        if body.decompressed_size.is_some() {
            let stored_bytes = stored.len();
            pages.push(Compressed { stored, stored_bytes, output, size, first_fragment: count });
            count += size.div_ceil(FRAGMENT_BYTES);
        }
    }
    if !pages.is_empty() {
        let a_block_each = Grid { blocks: pages.len(), threads: FINDING_THREADS, shared_bytes: 0 };
        let pages = &gpu.write_structs(pages)?;
        let fragments = &gpu.pool.allocate(count * size_of::<Fragment>())?;
        // SAFETY: each page states the sizes of its buffers, and has a fragment for each part of its
        // output. The first kernel writes them all, and the second checks every element it copies.
        unsafe {
            module.launch(a_block_each, abi::find_fragments { pages, fragments, failed })?;
            module.launch(
                Grid::over(32 * count.max(1)),
                abi::expand_fragments { pages, fragments, count, failed },
            )?;
        }
    }
    let bytes = |(body, output): (&Body, Buffer)| match body.decompressed_size {
        Some(_) => output,
        None => pieces[body.piece].clone(),
    };
    Ok(bodies.iter().zip(outputs).map(bytes).collect())
}
