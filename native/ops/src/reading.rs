//! Looking at a backend's buffers from the host.

use warpfold_core::{Backend, Buffer, Result, invalid};

/// Reads the `index`th `T` of a buffer.
pub fn read<T: bytemuck::Pod>(backend: &dyn Backend, buffer: &Buffer, index: usize) -> Result<T> {
    let mut value = T::zeroed();
    backend.download(&buffer.slice(index * size_of::<T>(), size_of::<T>()), &mut |at, chunk| {
        bytemuck::bytes_of_mut(&mut value)[at..at + chunk.len()].copy_from_slice(chunk);
        Ok(())
    })?;
    Ok(value)
}

pub(crate) struct OffsetCheck {
    of: &'static str,
    seen: usize,
    last: i32,
    longest: i32,
}

impl OffsetCheck {
    pub fn starting_at(of: &'static str, first: i32) -> Self {
        Self { of, seen: 0, last: first, longest: 0 }
    }

    pub fn add(&mut self, offsets: &[i32]) -> Result<()> {
        for &offset in offsets {
            if offset < self.last || (self.seen == 0 && offset != self.last) {
                let Self { of, seen, .. } = self;
                return Err(invalid!("{of} offset {seen} is {offset}; offsets ascend from 0"));
            }
            self.longest = self.longest.max(offset.wrapping_sub(self.last));
            self.last = offset;
            self.seen += 1;
        }
        Ok(())
    }

    pub fn last(&self) -> usize {
        self.last as usize
    }

    /// The greatest step from one offset to the next.
    pub fn longest(&self) -> usize {
        self.longest as usize
    }
}
