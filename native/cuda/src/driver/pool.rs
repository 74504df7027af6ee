//! The one allocator of device memory.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use warpfold_core::memory::Reservation;
use warpfold_core::{Buffer, Memory, Result};

use super::device::{Device, attempt};
use super::peaks::Peaks;
use super::status::check;
use super::sys;

/// Kernels read strings, and write masks, in whole words.
const PADDING: usize = 16;

/// For a size that is a guess. Sizes that differ a little from call to call make the pool remap its
/// memory, which takes milliseconds, so this rounds up to one of sixteen in each doubling.
pub(crate) fn rounded_up(size: usize) -> usize {
    size.next_multiple_of((size.next_power_of_two() / 32).max(1))
}

/// Allocations from each of these sizes up have a driver pool to themselves. In a shared one, a small
/// allocation splits a large free block, and the next large one costs milliseconds of remapping.
const SIZE_CLASSES: [usize; 3] = [0, 32 << 20, 1 << 30];
/// What a thread frees of this class is another's to reuse only once it has waited.
const SMALL_CLASS: usize = 0;
/// So it waits when that comes to this much.
const MOST_UNWAITED_BYTES: usize = 64 << 20;

fn size_class(bytes: usize) -> usize {
    SIZE_CLASSES.partition_point(|&least| least <= bytes) - 1
}

/// Driver pools of our own, so that their settings touch no other library in the process.
#[derive(Debug)]
struct DriverPools {
    device: Arc<Device>,
    /// One for each of [`SIZE_CLASSES`].
    handles: Vec<sys::MemoryPool>,
    peaks: Mutex<Peaks>,
}

// SAFETY: a pool is a handle that the driver lets any number of threads use.
unsafe impl Send for DriverPools {}
// SAFETY: as above.
unsafe impl Sync for DriverPools {}

impl DriverPools {
    fn add_handle(&mut self) -> Result<()> {
        let spare = self.device.spare_pools().pop();
        let handle = spare.map_or_else(|| self.create(), Ok)?;
        self.handles.push(handle);
        // To reuse another stream's frees before it is waited for, the driver asks each stream how
        // far it is. With 16 threads that takes 40 microseconds, longer than most small kernels.
        let mut asks = i32::from(self.handles.len() - 1 != SMALL_CLASS);
        for which in [sys::POOL_REUSE_FOLLOWS_EVENTS, sys::POOL_REUSE_IS_OPPORTUNISTIC] {
            // SAFETY: the pool is live, and the attribute is an int.
            let status =
                unsafe { sys::cuMemPoolSetAttribute(handle, which, (&raw mut asks).cast()) };
            check(status, "configuring a memory pool")?;
        }
        Ok(())
    }

    fn create(&self) -> Result<sys::MemoryPool> {
        let properties = sys::PoolProperties::of_device(self.device.ordinal);
        // By default a pool hands its memory back at every wait, which doubles the time of a call.
        let threshold = sys::POOL_RELEASE_THRESHOLD;
        let (mut handle, mut kept) = (std::ptr::null_mut(), u64::MAX);
        // SAFETY: the driver reads the properties and writes one handle. The attribute is a u64.
        unsafe {
            check(sys::cuMemPoolCreate(&mut handle, &properties), "creating a memory pool")?;
            let status = sys::cuMemPoolSetAttribute(handle, threshold, (&raw mut kept).cast());
            check(status, "configuring a memory pool")?;
        }
        Ok(handle)
    }

    /// `None` if the device has no room.
    fn take(&self, bytes: usize) -> Result<Option<u64>> {
        let (handle, stream) = (self.handles[size_class(bytes)], self.device.stream()?);
        let mut address = 0;
        // SAFETY: the pool is live, and the driver writes one address.
        match unsafe { sys::cuMemAllocFromPoolAsync(&mut address, bytes, handle, stream) } {
            sys::ERROR_OUT_OF_MEMORY => Ok(None),
            status => check(status, "allocating").map(|()| Some(address)),
        }
    }

    /// Hands back to the device all that the pools keep for reuse. A free counts once its stream
    /// has been waited for, and any thread may have queued one.
    fn trim_fully(&self) -> Result<()> {
        self.device.wait_for_all()?;
        self.trim_waited()
    }

    /// The same without holding up other threads, so what they have just freed may stay.
    fn trim(&self) -> Result<()> {
        self.device.wait()?;
        self.trim_waited()
    }

    fn trim_waited(&self) -> Result<()> {
        // SAFETY: the pools are live, and trimming leaves their allocations alone.
        let trim = |&handle| check(unsafe { sys::cuMemPoolTrimTo(handle, 0) }, "trimming a pool");
        self.handles.iter().try_for_each(trim)
    }

    fn peaks(&self) -> MutexGuard<'_, Peaks> {
        self.peaks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The driver's pools, and the ledger that counts what is taken from them this way.
#[derive(Debug)]
pub(crate) struct Pool {
    device: Arc<Device>,
    shared: Arc<DriverPools>,
    memory: Arc<Memory>,
}

impl Pool {
    pub fn new(device: &Arc<Device>, limit: Option<usize>) -> Result<Arc<Self>> {
        device.bind()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: the driver writes one size through each pointer.
        let status = unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) };
        check(status, "reading the free memory")?;
        let memory = Memory::new(limit.unwrap_or(free / 10 * 9));
        let peaks = Mutex::new(Peaks::new(SIZE_CLASSES.len(), memory.limit()));
        let mut shared = DriverPools { device: Arc::clone(device), handles: Vec::new(), peaks };
        SIZE_CLASSES.iter().try_for_each(|_| shared.add_handle())?;
        Ok(Arc::new(Self { device: Arc::clone(device), shared: shared.into(), memory }))
    }

    pub fn with_ledger(&self, memory: Arc<Memory>) -> Arc<Self> {
        Arc::new(Self {
            device: Arc::clone(&self.device),
            shared: Arc::clone(&self.shared),
            memory,
        })
    }

    /// See [`DriverPools::trim_fully`].
    pub fn trim_fully(&self) -> Result<()> {
        self.shared.trim_fully()
    }

    pub fn memory(&self) -> &Arc<Memory> {
        &self.memory
    }

    /// The contents are arbitrary.
    pub fn allocate(self: &Arc<Self>, len: usize) -> Result<Buffer> {
        if len == 0 {
            return Ok(Buffer::default());
        }
        let padded = len.next_multiple_of(PADDING);
        let reservation = self.memory.reserve(padded)?;
        let is_crowded = self.shared.peaks().take(size_class(padded), padded);
        let mut owner = Allocation {
            pool: Arc::clone(self),
            address: None,
            bytes: padded,
            _reservation: reservation,
        };
        if is_crowded {
            self.shared.trim()?;
        }
        owner.address = self.shared.take(padded)?;
        if owner.address.is_none() {
            self.trim_fully()?;
            owner.address = self.shared.take(padded)?;
        }
        let Some(address) = owner.address else {
            drop(owner);
            return Err(self.memory.exhausted(padded));
        };

        // SAFETY: the owner frees these bytes only when it is dropped.
        Ok(unsafe { Buffer::from_device(self.device.ordinal, address, len, Arc::new(owner)) })
    }

    pub fn zeroed(self: &Arc<Self>, len: usize) -> Result<Buffer> {
        self.filled(len, 0)
    }

    pub fn filled(self: &Arc<Self>, len: usize, byte: u8) -> Result<Buffer> {
        let buffer = self.allocate(len)?;
        if len > 0 {
            let stream = self.device.stream()?;
            // SAFETY: the buffer is new and has `len` bytes.
            let status = unsafe { sys::cuMemsetD8Async(buffer.address(), byte, len, stream) };
            check(status, "filling memory")?;
        }
        Ok(buffer)
    }

    /// A new buffer that holds the parts one after another.
    pub fn joined(self: &Arc<Self>, parts: &[Buffer]) -> Result<Buffer> {
        let buffer = self.allocate(parts.iter().map(Buffer::len).sum())?;
        let (mut target, stream) = (buffer.address(), self.device.stream()?);
        for part in parts.iter().filter(|part| !part.is_empty()) {
            // SAFETY: the new buffer has room for all the parts.
            let status =
                unsafe { sys::cuMemcpyDtoDAsync_v2(target, part.address(), part.len(), stream) };
            check(status, "copying on the device")?;
            target += part.len() as u64;
        }
        Ok(buffer)
    }
}

/// Empties the driver pools and leaves them to the next backend. Destroying a pool while the streams
/// that used it work on can crash driver 580.
impl Drop for DriverPools {
    fn drop(&mut self) {
        attempt(&self.device, || self.trim_fully());
        self.device.spare_pools().append(&mut self.handles);
    }
}

#[derive(Debug)]
struct Allocation {
    pool: Arc<Pool>,
    /// `None` until the device has given it.
    address: Option<u64>,
    bytes: usize,
    _reservation: Reservation,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.pool.shared.peaks().give_back(size_class(self.bytes), self.bytes);
        let Some(address) = self.address else { return };
        let device = &self.pool.device;
        attempt(device, || {
            // SAFETY: no buffer refers to it any more. Work that does is either ahead in this
            // thread's stream, or was waited for before its thread let go of the buffer.
            check(unsafe { sys::cuMemFreeAsync(address, device.stream()?) }, "freeing")?;
            let is_small = size_class(self.bytes) == SMALL_CLASS;
            if is_small && Device::count_unwaited(self.bytes) > MOST_UNWAITED_BYTES {
                device.wait()?;
            }
            Ok(())
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn held_bytes(handles: &[sys::MemoryPool]) -> u64 {
        let held = |&handle| {
            let (mut bytes, which) = (0_u64, sys::POOL_RESERVED_MEM_CURRENT);
            // SAFETY: pools are never destroyed, and the attribute is a u64.
            let status =
                unsafe { sys::cuMemPoolGetAttribute(handle, which, (&raw mut bytes).cast()) };
            check(status, "measuring a pool").map(|()| bytes).unwrap()
        };
        handles.iter().map(held).sum()
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn gpu_memory_is_reused_though_another_thread_only_frees_it() {
        let device = Device::open(&Default::default()).unwrap();
        let pool = Pool::new(&device, None).unwrap();
        let (sender, receiver) = std::sync::mpsc::sync_channel::<Buffer>(0);
        let freeing = std::thread::spawn(|| receiver.into_iter().for_each(drop));
        for _ in 0..500 {
            let buffer = pool.zeroed(8 << 20).unwrap();
            device.wait().unwrap();
            sender.send(buffer).unwrap();
        }
        drop(sender);
        freeing.join().unwrap();
        assert!(held_bytes(&pool.shared.handles) <= 3 * MOST_UNWAITED_BYTES as u64);
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn a_dropped_pool_gives_its_gpu_memory_back_and_its_handles_to_the_next() {
        let device = Device::open(&Default::default()).unwrap();
        let pool = Pool::new(&device, None).unwrap();
        let (handles, buffers) =
            (pool.shared.handles.clone(), [1 << 20, 40 << 20].map(|len| pool.zeroed(len).unwrap()));
        device.wait().unwrap();
        std::thread::spawn(|| drop(buffers)).join().unwrap();
        assert!(held_bytes(&handles) >= 41 << 20);

        drop(pool);
        assert_eq!(held_bytes(&handles), 0);
        let next = Pool::new(&device, None).unwrap();
        assert!(next.shared.handles.iter().all(|handle| handles.contains(handle)));
    }
}
