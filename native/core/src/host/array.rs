//! The allocator. Whatever grows with rows or groups lives in an [`Array`].

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::block::Block;
use super::pool;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::memory::{Memory, Reservation};

/// A vector whose capacity counts against the memory limit, and which fails rather than aborts.
/// It is aligned for any element.
pub struct Array<T> {
    block: Block,
    len: usize,
    capacity: usize,
    memory: Arc<Memory>,
    reservation: Option<Reservation>,
    values: PhantomData<T>,
}

pub type Bytes = Array<u8>;

impl<T: Pod + Send + Sync> Array<T> {
    pub fn empty(memory: &Arc<Memory>) -> Self {
        let (block, memory) = (Block::default(), Arc::clone(memory));
        Self { block, len: 0, capacity: 0, memory, reservation: None, values: PhantomData }
    }

    pub fn zeroed(memory: &Arc<Memory>, len: usize) -> Result<Self> {
        let (mut array, is_zeroed) = Self::allocate(memory, len)?;
        if !is_zeroed {
            bytemuck::fill_zeroes(&mut array);
        }
        Ok(array)
    }

    /// Holds whatever an earlier array left, so every value must be written before it is read.
    pub fn for_overwrite(memory: &Arc<Memory>, len: usize) -> Result<Self> {
        Ok(Self::allocate(memory, len)?.0)
    }

    fn allocate(memory: &Arc<Memory>, len: usize) -> Result<(Self, bool)> {
        let (mut array, bytes) = (Self::empty(memory), len.saturating_mul(size_of::<T>()));
        array.reservation = Some(memory.reserve(bytes)?);
        let (block, is_zeroed) =
            pool::take(memory, bytes).ok_or_else(|| memory.exhausted(bytes))?;
        (array.block, array.len, array.capacity) = (block, len, len);
        Ok((array, is_zeroed))
    }

    /// Shortens the array, or lengthens it with `fill` in amortised constant time for each value.
    pub fn resize(&mut self, len: usize, fill: T) -> Result<()> {
        let kept = self.len.min(len);
        self.resize_for_overwrite(len)?;
        self[kept..].fill(fill);
        Ok(())
    }

    /// [`Self::resize`], with new values as in [`Self::for_overwrite`].
    pub fn resize_for_overwrite(&mut self, len: usize) -> Result<()> {
        if len > self.capacity {
            let mut larger = Self::for_overwrite(&self.memory, len.max(self.capacity * 2))?;
            larger[..self.len].copy_from_slice(self);
            *self = larger;
        }
        self.len = len;
        Ok(())
    }

    /// The first `len` values, in a smaller block if that frees most of this one.
    pub fn shrunk_to(mut self, len: usize) -> Result<Self> {
        if len >= self.capacity / 2 {
            self.len = len.min(self.len);
            return Ok(self);
        }
        let mut smaller = Self::for_overwrite(&self.memory, len)?;
        smaller.copy_from_slice(&self[..len]);
        Ok(smaller)
    }

    pub fn into_buffer(self) -> Buffer {
        let bytes: &[u8] = cast_slice(&self);
        let (start, len) = (NonNull::from(bytes).cast(), bytes.len());
        let owner = Arc::new(AssertUnwindSafe(self));
        // SAFETY: moving the array into `owner` leaves its `len` initialised bytes at `start`, and
        // nothing can change or free them until the buffer drops `owner`.
        let bytes = unsafe { arrow_buffer::Buffer::from_custom_allocation(start, len, owner) };
        Buffer::from_host(bytes)
    }
}

impl<T> Drop for Array<T> {
    fn drop(&mut self) {
        self.reservation = None;
        pool::give_back(&self.memory, std::mem::take(&mut self.block));
    }
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        cast_slice(&cast_slice::<_, u8>(self.block.words())[..self.len * size_of::<T>()])
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl<T: Pod> DerefMut for Array<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let bytes = cast_slice_mut::<_, u8>(self.block.words_mut());
        cast_slice_mut(&mut bytes[..self.len * size_of::<T>()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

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

    #[test]
    fn a_reused_block_is_zeroed_and_only_live_bytes_count() {
        let memory = Memory::new(1 << 30);
        for _ in 0..3 {
            let mut array = Array::<u64>::zeroed(&memory, 70_001).unwrap();
            assert!(array.iter().all(|&value| value == 0));
            assert_eq!(memory.live_bytes(), 70_001 * 8);
            array.fill(u64::MAX);
        }
        assert_eq!(memory.live_bytes(), 0);
    }
}
