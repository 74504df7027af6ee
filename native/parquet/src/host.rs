//! Host memory that grows, and becomes a backend's buffer.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use bytes::Bytes;
use warpfold_core::buffer::Location;
use warpfold_core::host::array::Array;
use warpfold_core::{Backend, Buffer, Result, Validity};
use warpfold_ops::transfer::host_ledger;

/// Aligned for any element, and holds elements of one size.
#[derive(Default)]
pub(crate) struct HostBuffer {
    /// Arbitrary past `len`.
    room: Option<Array<u8>>,
    len: usize,
}

impl HostBuffer {
    pub fn zeroed<T: Pod>(backend: &dyn Backend, count: usize) -> Result<Self> {
        let mut buffer = Self::default();
        buffer.grow::<T>(backend, count)?;
        Ok(buffer)
    }

    /// Of arbitrary bytes.
    pub fn for_overwrite(backend: &dyn Backend, len: usize) -> Result<Self> {
        Ok(Self { room: Some(Array::for_overwrite(host_ledger(backend), len)?), len })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Makes room for this many more bytes.
    pub fn reserve(&mut self, backend: &dyn Backend, bytes: usize) -> Result<()> {
        let (needed, room) = (self.len.saturating_add(bytes), self.room.as_ref());
        let room = room.map_or(0, |room| room.len());
        if needed > room {
            let mut larger =
                Array::for_overwrite(host_ledger(backend), needed.max(room + room / 2))?;
            larger[..self.len].copy_from_slice(self.typed());
            self.room = Some(larger);
        }
        Ok(())
    }

    /// Appends zeros, and lends them.
    pub fn grow<T: Pod>(&mut self, backend: &dyn Backend, count: usize) -> Result<&mut [T]> {
        let added = self.grow_for_overwrite(backend, count)?;
        bytemuck::fill_zeroes(added);
        Ok(added)
    }

    /// Appends arbitrary elements, and lends them.
    pub fn grow_for_overwrite<T: Pod>(
        &mut self,
        backend: &dyn Backend,
        count: usize,
    ) -> Result<&mut [T]> {
        let (start, bytes) = (self.len / size_of::<T>(), count.saturating_mul(size_of::<T>()));
        self.reserve(backend, bytes)?;
        self.len += bytes;
        Ok(&mut self.typed_mut()[start..])
    }

    /// Keeps this many elements, of those that it has.
    pub fn truncate<T: Pod>(&mut self, count: usize) {
        self.len = self.len.min(count * size_of::<T>());
    }

    pub fn append<T: Pod>(&mut self, backend: &dyn Backend, values: &[T]) -> Result<()> {
        self.grow_for_overwrite(backend, values.len()).map(|room| room.copy_from_slice(values))
    }

    pub fn typed<T: Pod>(&self) -> &[T] {
        self.room.as_ref().map_or(&[], |room| cast_slice(&room[..self.len]))
    }

    pub fn typed_mut<T: Pod>(&mut self) -> &mut [T] {
        // Callers cast the bytes further, so even none must be aligned.
        let none = cast_slice_mut::<i128, u8>(&mut []);
        cast_slice_mut(self.room.as_mut().map_or(none, |room| &mut room[..self.len]))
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
