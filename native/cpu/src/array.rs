//! The allocator. Whatever grows with rows or groups lives in an [`Array`].

use std::ops::{Deref, DerefMut};
use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use bytemuck::Pod;
use warpfold_core::memory::Reservation;
use warpfold_core::{Buffer, Memory, Result};

/// A vector whose capacity counts against the memory limit, and which fails rather than aborts.
pub struct Array<T> {
    values: Vec<T>,
    memory: Arc<Memory>,
    _reservation: Option<Reservation>,
}

impl<T: Pod + Send + Sync> Array<T> {
    pub fn empty(memory: &Arc<Memory>) -> Self {
        Self { values: Vec::new(), memory: Arc::clone(memory), _reservation: None }
    }

    /// A large array's pages are first touched by the threads that fill it.
    pub fn zeroed(memory: &Arc<Memory>, len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let reservation = memory.reserve(bytes)?;
        let mut values = bytemuck::try_zeroed_vec(len).map_err(|()| memory.exhausted(bytes))?;
        prefer_huge_pages(bytemuck::cast_slice_mut(&mut values));
        Ok(Self { values, memory: Arc::clone(memory), _reservation: Some(reservation) })
    }

    /// Shortens the array, or lengthens it with `fill` in amortised constant time for each value.
    pub fn resize(&mut self, len: usize, fill: T) -> Result<()> {
        if len > self.values.capacity() {
            let capacity = len.max(self.values.capacity() * 2);
            let bytes = capacity.saturating_mul(size_of::<T>());
            // The old block still counts here, as the move may need both.
            let reservation = self.memory.reserve(bytes)?;
            let extra = capacity - self.values.len();
            self.values.try_reserve_exact(extra).map_err(|_| self.memory.exhausted(bytes))?;
            self._reservation = Some(reservation);
        }
        self.values.resize(len, fill);
        Ok(())
    }

    pub fn into_buffer(self) -> Buffer {
        let bytes: &[u8] = bytemuck::cast_slice(&self.values);
        let (start, len) = (NonNull::from(bytes).cast(), bytes.len());
        let owner = Arc::new(AssertUnwindSafe(self));
        // SAFETY: moving the vector into `owner` leaves its `len` initialised bytes at `start`, and
        // nothing can change or free them until the buffer drops `owner`.
        let bytes = unsafe { arrow_buffer::Buffer::from_custom_allocation(start, len, owner) };
        Buffer::from_host(bytes)
    }
}

impl<T> Deref for Array<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}

impl<T> DerefMut for Array<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values
    }
}

/// Bytes that are aligned for any element.
pub struct Bytes {
    blocks: Array<u128>,
    len: usize,
}

impl Bytes {
    pub fn zeroed(memory: &Arc<Memory>, len: usize) -> Result<Self> {
        Ok(Self { blocks: Array::zeroed(memory, len.div_ceil(size_of::<u128>()))?, len })
    }

    pub fn into_buffer(self) -> Buffer {
        self.blocks.into_buffer().slice(0, self.len)
    }
}

impl AsMut<[u8]> for Bytes {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.blocks)[..self.len]
    }
}

/// With small pages, faulting a result in takes longer than computing it.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(bytes: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = bytes.as_ptr().align_offset(HUGE_PAGE);
    let len = bytes.len().saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the range lies within `bytes`, and this advice changes no contents. A refusal
        // only leaves the pages small.
        unsafe { libc::madvise(bytes[skipped..].as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: &mut [u8]) {}

#[cfg(test)]
mod tests {
    use warpfold_core::Error;

    use super::*;

    #[test]
    fn a_request_that_the_system_refuses_is_an_error() {
        let memory = Memory::new(usize::MAX);
        let huge = isize::MAX as usize / 16;
        assert!(matches!(Array::<u64>::zeroed(&memory, huge), Err(Error::OutOfMemory { .. })));
        assert!(matches!(
            Array::empty(&memory).resize(huge, 0_u64),
            Err(Error::OutOfMemory { .. })
        ));
        assert_eq!(memory.live_bytes(), 0);
    }

    #[test]
    fn bytes_count_until_the_last_slice_is_dropped() {
        let memory = Memory::new(1000);
        let slice = Array::<u32>::zeroed(&memory, 100).unwrap().into_buffer().slice(8, 4);
        assert_eq!(memory.live_bytes(), 400);
        drop(slice);
        assert_eq!(memory.live_bytes(), 0);
    }
}
