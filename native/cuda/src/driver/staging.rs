//! Copies between host and device. Large ones go through a pooled pair of pinned chunks, so that the
//! caller works on one while the other travels. Each is on its thread's own stream, and so overlaps
//! with the kernels of other threads.

use std::sync::{Arc, Mutex, PoisonError};

use warpfold_core::backend::{Sink, Source};
use warpfold_core::{Buffer, Memory, Result};

use super::device::{Device, attempt};
use super::pool::Pool;
use super::status::check;
use super::sys;

/// Nothing overlaps with the first chunk's copy or the last one's journey, so a transfer has at
/// least this many unless they would be shorter than the least.
const LEAST_CHUNKS: usize = 8;
const LEAST_CHUNK: usize = 2 << 20;
const MOST_CHUNK: usize = 8 << 20;
/// Pinned memory beyond this goes back to the system after its transfer.
const MOST_IDLE_BYTES: usize = 256 << 20;
/// An upload of up to this size is staged by the driver, which need not wait for the device.
const SMALL: usize = 64 << 10;

pub(crate) struct Staging {
    device: Arc<Device>,
    /// Only for reporting a shortage: the limit does not count pinned memory.
    memory: Arc<Memory>,
    /// The longest unused first.
    idle: Mutex<Vec<Pinned>>,
}

impl Staging {
    pub fn new(device: &Arc<Device>, memory: &Arc<Memory>) -> Self {
        Self { device: Arc::clone(device), memory: Arc::clone(memory), idle: Mutex::default() }
    }

    pub fn upload(&self, pool: &Arc<Pool>, len: usize, source: &mut Source) -> Result<Buffer> {
        let (buffer, stream) = (pool.allocate(len)?, self.device.stream()?);
        let send = |at: usize, bytes: &[u8]| {
            let target = buffer.slice(at, bytes.len()).address();
            // SAFETY: the slice proves that the target has room. The driver has read pageable bytes
            // by the time it returns, and pinned ones are left alone until the next wait.
            let status = unsafe {
                sys::cuMemcpyHtoDAsync_v2(target, bytes.as_ptr().cast(), bytes.len(), stream)
            };
            check(status, "copying to the device")
        };
        match len {
            0 => {}
            1..=SMALL => with_aligned(len, |bytes| source(0, bytes).and_then(|()| send(0, bytes)))?,
            _ => self.with_pinned(len, |pinned| {
                for at in (0..len).step_by(pinned.step) {
                    // SAFETY: the last copy from this chunk was waited for in the round before.
                    let chunk = unsafe { pinned.chunk(at, len) };
                    source(at, chunk)?;
                    self.device.wait()?;
                    send(at, chunk)?;
                }
                Ok(())
            })?,
        }
        Ok(buffer)
    }

    pub fn download(&self, buffer: &Buffer, sink: &mut Sink) -> Result<()> {
        let len = buffer.len();
        if len == 0 {
            return Ok(());
        }
        let stream = self.device.stream()?;
        // SAFETY: each chunk is idle when its copy starts, and is read only after a wait.
        self.with_pinned(len, |pinned| unsafe {
            let step = pinned.step;
            fetch(stream, buffer, 0, pinned.chunk(0, len))?;
            for at in (0..len).step_by(step) {
                self.device.wait()?;
                if at + step < len {
                    fetch(stream, buffer, at + step, pinned.chunk(at + step, len))?;
                }
                sink(at, pinned.chunk(at, len))?;
            }
            Ok(())
        })
    }

    fn with_pinned(
        &self,
        len: usize,
        transfer: impl FnOnce(&mut Pinned) -> Result<()>,
    ) -> Result<()> {
        let step = (len / LEAST_CHUNKS).next_power_of_two().clamp(LEAST_CHUNK, MOST_CHUNK);
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = {
            let mut idle = idle();
            idle.iter().rposition(|pinned| pinned.step == step).map(|at| idle.remove(at))
        };
        let mut pinned =
            reused.map_or_else(|| Pinned::new(&self.device, &self.memory, step), Ok)?;
        let result = transfer(&mut pinned);
        self.device.wait()?;
        let mut idle = idle();
        idle.push(pinned);
        while idle.iter().map(|pinned| 2 * pinned.step).sum::<usize>() > MOST_IDLE_BYTES {
            idle.remove(0);
        }
        result
    }
}

/// # Safety
/// `bytes` must be left alone until the stream has been waited for.
unsafe fn fetch(stream: sys::Stream, buffer: &Buffer, at: usize, bytes: &mut [u8]) -> Result<()> {
    let source = buffer.slice(at, bytes.len()).address();
    // SAFETY: the slice proves that the source has that many bytes; the caller owes the rest.
    let status = unsafe {
        sys::cuMemcpyDtoHAsync_v2(bytes.as_mut_ptr().cast(), source, bytes.len(), stream)
    };
    check(status, "copying from the device")
}

fn with_aligned(len: usize, work: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()> {
    let mut words = vec![0_u128; len.div_ceil(16)];
    work(&mut bytemuck::cast_slice_mut(&mut words)[..len])
}

/// Two chunks of page-locked host memory.
struct Pinned {
    device: Arc<Device>,
    bytes: *mut u8,
    /// The size of each.
    step: usize,
}

// SAFETY: it owns its memory, which any thread may use.
unsafe impl Send for Pinned {}

impl Pinned {
    fn new(device: &Arc<Device>, memory: &Memory, step: usize) -> Result<Self> {
        let mut bytes = std::ptr::null_mut();
        // SAFETY: the driver writes one pointer, to as many bytes as are then cleared.
        unsafe {
            match sys::cuMemHostAlloc(&mut bytes, 2 * step, 0) {
                sys::ERROR_OUT_OF_MEMORY => return Err(memory.exhausted(2 * step)),
                status => check(status, "pinning host memory")?,
            }
            bytes.cast::<u8>().write_bytes(0, 2 * step);
        }
        Ok(Self { device: Arc::clone(device), bytes: bytes.cast(), step })
    }

    /// The chunk that carries bytes `at..` of a transfer of `len`.
    ///
    /// # Safety
    /// No copy to or from that chunk may be in flight.
    unsafe fn chunk(&mut self, at: usize, len: usize) -> &mut [u8] {
        // SAFETY: the range is within one of the two initialised chunks, which is idle.
        unsafe {
            std::slice::from_raw_parts_mut(
                self.bytes.add(at / self.step % 2 * self.step),
                self.step.min(len - at),
            )
        }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        attempt(&self.device, || {
            // SAFETY: the memory came from the driver, which waits for any copy that still uses it.
            check(unsafe { sys::cuMemFreeHost(self.bytes.cast()) }, "unpinning")
        });
    }
}
