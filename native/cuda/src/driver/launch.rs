//! Loaded kernels, and how their arguments are laid out.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use warpfold_core::{Buffer, Column, Layout, Result};

use super::{Device, check, release, sys};

/// Threads in a block, for kernels that give each thread one item.
pub(crate) const BLOCK: usize = 256;
/// A kernel must opt in to more than 48 KB of shared memory, its own declarations included.
const DEFAULT_SHARED_BYTES: usize = 47 << 10;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub blocks: usize,
    pub threads: usize,
    pub shared_bytes: usize,
}

impl Grid {
    /// A thread for each of one or more items.
    pub fn over(items: usize) -> Self {
        Self { blocks: items.div_ceil(BLOCK), threads: BLOCK, shared_bytes: 0 }
    }
}

/// One parameter of a kernel, as 64-bit words. A narrower scalar takes the low bytes of its word,
/// and the structs that kernels take have only 64-bit fields.
pub(crate) trait Argument {
    fn append(&self, words: &mut Vec<u64>);
}

impl Argument for u64 {
    fn append(&self, words: &mut Vec<u64>) {
        words.push(*self);
    }
}

impl Argument for usize {
    fn append(&self, words: &mut Vec<u64>) {
        words.push(*self as u64);
    }
}

impl Argument for bool {
    fn append(&self, words: &mut Vec<u64>) {
        words.push((*self).into());
    }
}

impl Argument for f64 {
    fn append(&self, words: &mut Vec<u64>) {
        words.push(self.to_bits());
    }
}

/// `Halves`.
impl Argument for u128 {
    fn append(&self, words: &mut Vec<u64>) {
        words.extend([*self as u64, (*self >> 64) as u64]);
    }
}

/// A pointer; null for an empty buffer.
impl Argument for Buffer {
    fn append(&self, words: &mut Vec<u64>) {
        words.push(self.address());
    }
}

/// `Column` in `common/column.cuh`.
impl Argument for Column {
    fn append(&self, words: &mut Vec<u64>) {
        let indirect = match self.layout() {
            Layout::Fixed(_) | Layout::List { .. } | Layout::Struct(_) => 0,
            Layout::Strings { bytes, .. } => bytes.address(),
            Layout::Dictionary { values, .. } => values.row_buffer().address(),
        };
        let mask = self.validity().map(|mask| [mask.bits().address(), mask.offset() as u64]);
        words.extend([self.row_buffer().address(), indirect]);
        words.extend(mask.unwrap_or_default());
    }
}

impl<T: Argument + ?Sized> Argument for &T {
    fn append(&self, words: &mut Vec<u64>) {
        (**self).append(words);
    }
}

/// An array.
impl<T: Argument> Argument for Vec<T> {
    fn append(&self, words: &mut Vec<u64>) {
        self.iter().for_each(|item| item.append(words));
    }
}

/// A struct of these fields.
impl<const N: usize> Argument for [&dyn Argument; N] {
    fn append(&self, words: &mut Vec<u64>) {
        self.iter().for_each(|field| field.append(words));
    }
}

/// Builds an [`Argument`] for a struct from its fields in order.
macro_rules! fields {
    ($($field:expr),* $(,)?) => { [$(&$field as &dyn $crate::driver::Argument),*] };
}
pub(crate) use fields;

pub(crate) struct Module {
    device: Arc<Device>,
    handle: sys::Module,
}

// SAFETY: a module is a handle that the driver lets any number of threads use.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}

impl Module {
    /// # Safety
    /// `cubin` must be whole: the driver trusts the sizes inside it.
    pub unsafe fn load(device: &Arc<Device>, cubin: &[u8]) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: the caller vouches for the image, and the driver writes one handle.
        let status = unsafe { sys::cuModuleLoadData(&mut handle, cubin.as_ptr().cast()) };
        check(status, "loading a kernel")?;
        Ok(Self { device: Arc::clone(device), handle })
    }

    /// Queues a kernel on the calling thread's stream.
    ///
    /// # Safety
    /// The arguments must match the kernel's parameters, and every buffer be as large as it expects.
    pub unsafe fn launch(
        &self,
        name: &CStr,
        grid: Grid,
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        let mut words = Vec::with_capacity(64);
        let append = |argument: &&dyn Argument| {
            let start = words.len();
            argument.append(&mut words);
            start
        };
        let starts: Vec<_> = arguments.iter().map(append).collect();
        let mut pointers: Vec<*mut c_void> =
            starts.into_iter().map(|start| words.as_mut_ptr().wrapping_add(start).cast()).collect();
        let mut function = null_mut();
        // SAFETY: the module is loaded, and the driver writes one handle.
        let status = unsafe { sys::cuModuleGetFunction(&mut function, self.handle, name.as_ptr()) };
        check(status, "finding a kernel")?;
        if grid.shared_bytes > DEFAULT_SHARED_BYTES {
            // Always the maximum, so that threads launching with different sizes cannot disagree.
            let limit = sys::FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function belongs to the loaded module.
            let status = unsafe {
                sys::cuFuncSetAttribute(function, limit, self.device.shared_bytes as i32)
            };
            check(status, "allowing a kernel more shared memory")?;
        }
        let (blocks, threads, shared) =
            (grid.blocks as u32, grid.threads as u32, grid.shared_bytes as u32);
        // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
        let status = unsafe {
            sys::cuLaunchKernel(
                function,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                shared,
                self.device.stream()?,
                pointers.as_mut_ptr(),
                null_mut(),
            )
        };
        check(status, "launching a kernel")
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: modules are dropped with their backend, when no call is running.
        release(&self.device, "unloading a kernel", || unsafe { sys::cuModuleUnload(self.handle) });
    }
}
