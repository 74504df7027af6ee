//! Arrays that many threads fill at once.

use std::sync::atomic::{AtomicU32, AtomicU64};

use bytemuck::Pod;
use warpfold_core::Result;

use crate::array::Array;
use crate::cpu::CpuBackend;

/// Zeroed by all the threads, which so share the faults of fresh pages.
pub fn zeroed<T: Pod + Send + Sync>(cpu: &CpuBackend, len: usize) -> Result<Array<T>> {
    let mut array = Array::for_overwrite(&cpu.memory, len)?;
    cpu.workers.fill(&mut array, |_, values| bytemuck::fill_zeroes(values));
    Ok(array)
}

pub fn narrow(array: &mut Array<u32>) -> &[AtomicU32] {
    // SAFETY: an `AtomicU32` has the size of a `u32`, an array is aligned for any element, and the
    // borrow keeps all else from the array.
    unsafe { &*(std::ptr::from_mut::<[u32]>(array) as *const [AtomicU32]) }
}

pub fn wide(array: &mut Array<u64>) -> &[AtomicU64] {
    // SAFETY: as above, for a `u64`.
    unsafe { &*(std::ptr::from_mut::<[u64]>(array) as *const [AtomicU64]) }
}
