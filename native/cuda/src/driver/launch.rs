//! Loaded kernels, and how their arguments are laid out.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use warpfold_core::{Buffer, Result};

use super::device::{Device, attempt};
use super::status::check;
use super::sys;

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

impl Argument for i64 {
    fn append(&self, words: &mut Vec<u64>) {
        words.push(*self as u64);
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

/// A pointer; null for an empty buffer.
impl Argument for Buffer {
    fn append(&self, words: &mut Vec<u64>) {
        words.push(self.address());
    }
}

impl<T: Argument + ?Sized> Argument for &T {
    fn append(&self, words: &mut Vec<u64>) {
        (**self).append(words);
    }
}

impl<T: Argument> Argument for [T] {
    fn append(&self, words: &mut Vec<u64>) {
        self.iter().for_each(|item| item.append(words));
    }
}

impl<T: Argument, const N: usize> Argument for [T; N] {
    fn append(&self, words: &mut Vec<u64>) {
        self.as_slice().append(words);
    }
}

/// A kernel with its arguments, as `abi` declares it.
pub(crate) trait Kernel {
    fn name(&self) -> &'static CStr;
    fn arguments(&self) -> impl AsRef<[&dyn Argument]>;
}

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
    /// Each buffer must be as large as the kernel expects. What the program leaves open must be as
    /// it was compiled: the lengths of slices, the types of columns, and which struct a `dyn` is.
    pub unsafe fn launch(&self, grid: Grid, kernel: impl Kernel) -> Result<()> {
        // SAFETY: one declaration gives both the parameters and these arguments, and the caller
        // vouches for the rest.
        unsafe { self.queue(kernel.name(), grid, kernel.arguments().as_ref()) }
    }

    /// # Safety
    /// As [`Self::launch`], and the arguments must match the kernel's parameters.
    unsafe fn queue(&self, name: &CStr, grid: Grid, arguments: &[&dyn Argument]) -> Result<()> {
        let mut words = Vec::with_capacity(128);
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
        attempt(&self.device, || {
            // Any thread may have queued one of its kernels, and let go of the module since.
            self.device.wait_for_all()?;
            // SAFETY: none of its kernels is queued or running, and no one is left to launch one.
            check(unsafe { sys::cuModuleUnload(self.handle) }, "unloading a kernel")
        });
    }
}
