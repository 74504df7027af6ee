//! Buffers in host memory, for an export.

use warpfold_core::buffer::Location;
use warpfold_core::{Backend, Buffer};

use crate::Result;

pub(super) fn on_host(backend: &dyn Backend, buffer: &Buffer) -> Result<arrow_buffer::Buffer> {
    if let Some(shared) = buffer.shared_host() {
        return Ok(shared);
    }
    filled(backend, buffer.len(), |bytes| {
        backend.download(buffer, &mut |at, chunk| {
            bytes[at..at + chunk.len()].copy_from_slice(chunk);
            Ok(())
        })
    })
}

/// Host memory, zeroed before `fill` sees it. The GPU's limit is on device memory, so only the CPU
/// backend counts it.
pub(super) fn filled(
    backend: &dyn Backend,
    len: usize,
    mut fill: impl FnMut(&mut [u8]) -> Result<()>,
) -> Result<arrow_buffer::Buffer> {
    if backend.location() == Location::Host {
        let whole = backend.upload(len, &mut |_, bytes| {
            assert_eq!(bytes.len(), len, "host memory is filled in one piece");
            bytes.fill(0);
            fill(bytes)
        })?;
        return on_host(backend, &whole);
    }
    let mut words = bytemuck::try_zeroed_vec::<i128>(len.div_ceil(size_of::<i128>()))
        .map_err(|()| backend.memory().exhausted(len))?;
    fill(&mut bytemuck::cast_slice_mut(&mut words)[..len])?;
    Ok(arrow_buffer::Buffer::from_vec(words).slice_with_length(0, len))
}
