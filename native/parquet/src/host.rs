//! Host memory that grows, and becomes a backend's buffer.

use std::sync::Arc;

use bytemuck::Pod;
use bytes::Bytes;
use warpfold_core::buffer::Location;
use warpfold_core::memory::Reservation;
use warpfold_core::{Backend, Buffer, Result, Validity};

/// Aligned for any element. The GPU's limit is on device memory, so only the CPU backend counts it.
#[derive(Debug, Default)]
pub(crate) struct HostBuffer {
    /// Zero past `len`.
    words: Vec<i128>,
    len: usize,
    _counted: Option<Reservation>,
}

impl HostBuffer {
    pub fn zeroed<T: Pod>(backend: &dyn Backend, count: usize) -> Result<Self> {
        let mut buffer = Self::default();
        buffer.grow::<T>(backend, count)?;
        Ok(buffer)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Makes room for this many more bytes.
    pub fn reserve(&mut self, backend: &dyn Backend, bytes: usize) -> Result<()> {
        let needed = self.len.saturating_add(bytes).div_ceil(size_of::<i128>());
        if needed <= self.words.len() {
            return Ok(());
        }
        let count = needed.max(self.words.len() + self.words.len() / 2);
        let (memory, size): (&Arc<_>, _) = (backend.memory(), count.saturating_mul(16));
        let is_counted = backend.location() == Location::Host;
        let _counted = is_counted.then(|| memory.reserve(size)).transpose()?;
        let mut words = bytemuck::try_zeroed_vec(count).map_err(|()| memory.exhausted(size))?;
        bytemuck::cast_slice_mut(&mut words)[..self.len].copy_from_slice(self.typed::<u8>());
        *self = Self { words, len: self.len, _counted };
        Ok(())
    }

    /// Appends zeros, and lends them. A buffer holds elements of one size.
    pub fn grow<T: Pod>(&mut self, backend: &dyn Backend, count: usize) -> Result<&mut [T]> {
        let (start, bytes) = (self.len, count.saturating_mul(size_of::<T>()));
        self.reserve(backend, bytes)?;
        self.len += bytes;
        Ok(bytemuck::cast_slice_mut(&mut self.typed_mut::<u8>()[start..]))
    }

    pub fn append<T: Pod>(&mut self, backend: &dyn Backend, values: &[T]) -> Result<()> {
        self.grow(backend, values.len()).map(|room| room.copy_from_slice(values))
    }

    pub fn typed<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&bytemuck::cast_slice::<_, u8>(&self.words)[..self.len])
    }

    pub fn typed_mut<T: Pod>(&mut self) -> &mut [T] {
        let bytes = bytemuck::cast_slice_mut::<_, u8>(&mut self.words);
        bytemuck::cast_slice_mut(&mut bytes[..self.len])
    }

    pub fn into_bytes(self) -> Bytes {
        Bytes::from_owner(self)
    }

    /// The CPU backend takes it as it is.
    pub fn into_buffer(self, backend: &dyn Backend) -> Result<Buffer> {
        if backend.location() == Location::Host {
            return Ok(Buffer::from_host(arrow_buffer::Buffer::from(self.into_bytes())));
        }
        backend.upload(self.len, &mut |at, chunk| {
            chunk.copy_from_slice(&self.typed()[at..at + chunk.len()]);
            Ok(())
        })
    }
}

impl AsRef<[u8]> for HostBuffer {
    fn as_ref(&self) -> &[u8] {
        self.typed()
    }
}

/// The mask of rows that are valid where their level is at least `least`; `None` if all are.
pub(crate) fn mask(backend: &dyn Backend, levels: &[u8], least: u8) -> Result<Option<Validity>> {
    if levels.iter().fold(u8::MAX, |lowest, &level| lowest.min(level)) >= least {
        return Ok(None);
    }
    let mut bits = HostBuffer::zeroed::<u8>(backend, levels.len().div_ceil(8))?;
    for (byte, levels) in bits.typed_mut::<u8>().iter_mut().zip(levels.chunks(8)) {
        *byte = levels.iter().rfold(0, |byte, &level| byte << 1 | u8::from(level >= least));
    }
    Ok(Some(Validity::new(bits.into_buffer(backend)?)))
}
