//! Shared, immutable bytes in host or device memory.

use std::fmt::Debug;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Host,
    /// The CUDA device with this ordinal.
    Device(usize),
}

/// Cloning and slicing share the allocation, which is freed with its last buffer.
#[derive(Clone, Debug, Default)]
pub struct Buffer(Storage);

#[derive(Clone, Debug, Default)]
enum Storage {
    /// No bytes, so at home on either backend.
    #[default]
    Empty,
    Host(arrow_buffer::Buffer),
    Device {
        ordinal: usize,
        address: u64,
        len: usize,
        _owner: Arc<dyn Debug + Send + Sync>,
    },
}

impl Buffer {
    pub const EMPTY: &Self = &Self(Storage::Empty);

    pub fn from_host(bytes: arrow_buffer::Buffer) -> Self {
        Self(if bytes.is_empty() { Storage::Empty } else { Storage::Host(bytes) })
    }

    /// # Safety
    /// `len` bytes at `address` on that device must stay allocated until `owner` is dropped.
    pub unsafe fn from_device(
        ordinal: usize,
        address: u64,
        len: usize,
        owner: Arc<dyn Debug + Send + Sync>,
    ) -> Self {
        Self(Storage::Device { ordinal, address, len, _owner: owner })
    }

    pub fn len(&self) -> usize {
        match &self.0 {
            Storage::Empty => 0,
            Storage::Host(bytes) => bytes.len(),
            Storage::Device { len, .. } => *len,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn location(&self) -> Option<Location> {
        match self.0 {
            Storage::Empty => None,
            Storage::Host(_) => Some(Location::Host),
            Storage::Device { ordinal, .. } => Some(Location::Device(ordinal)),
        }
    }

    /// # Panics
    /// If the range passes the end.
    pub fn slice(&self, start: usize, len: usize) -> Self {
        assert!(start <= self.len() && len <= self.len() - start, "slice past the end of a buffer");
        match &self.0 {
            Storage::Host(bytes) => Self::from_host(bytes.slice_with_length(start, len)),
            Storage::Device { ordinal, address, _owner, .. } if len > 0 => Self(Storage::Device {
                ordinal: *ordinal,
                address: address + start as u64,
                len,
                _owner: Arc::clone(_owner),
            }),
            _ => Self::default(),
        }
    }

    /// # Panics
    /// If the buffer is on a device, or is not a whole number of aligned `T`s.
    pub fn host<T: bytemuck::Pod>(&self) -> &[T] {
        match &self.0 {
            Storage::Empty => &[],
            Storage::Host(bytes) => bytemuck::cast_slice(bytes.as_slice()),
            Storage::Device { .. } => panic!("a device buffer was read on the host"),
        }
    }

    /// The same memory, for Arrow; `None` if it is on a device.
    pub fn shared_host(&self) -> Option<arrow_buffer::Buffer> {
        match &self.0 {
            Storage::Empty => Some(arrow_buffer::Buffer::default()),
            Storage::Host(bytes) => Some(bytes.clone()),
            Storage::Device { .. } => None,
        }
    }

    /// The device address; 0 for an empty buffer.
    ///
    /// # Panics
    /// If the buffer is on the host.
    pub fn address(&self) -> u64 {
        match self.0 {
            Storage::Empty => 0,
            Storage::Host(_) => panic!("a host buffer was given to a device"),
            Storage::Device { address, .. } => address,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slice_of_device_memory_keeps_its_owner_alive() {
        let owner = Arc::new(());
        // SAFETY: the address is only compared, never read.
        let slice = unsafe { Buffer::from_device(2, 4096, 64, owner.clone()) }.slice(16, 8);
        assert_eq!((slice.address(), slice.len()), (4112, 8));
        assert_eq!(slice.location(), Some(Location::Device(2)));
        assert_eq!(slice.slice(8, 0).location(), None);
        assert_eq!(Arc::strong_count(&owner), 2);
    }

    #[test]
    #[should_panic(expected = "past the end")]
    fn a_slice_cannot_wrap_around() {
        Buffer::from_host(vec![0_u8; 8].into()).slice(4, usize::MAX);
    }
}
