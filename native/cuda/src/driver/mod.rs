//! The CUDA driver API, behind owners that free what they hold.
//!
//! All work goes to the calling thread's own stream, in order: allocating, launching and freeing.
//! So scratch may be dropped as soon as its kernels are queued, and threads never wait for each
//! other. A buffer passes to another thread only after [`Device::wait`].

mod choice;
mod device;
mod launch;
mod leases;
mod peaks;
mod pool;
mod staging;
mod sys;

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use warpfold_core::{Error, Result};

pub use choice::DeviceChoice;
pub(crate) use device::{Device, Version};
pub(crate) use launch::{Argument, BLOCK, Grid, Kernel, Module};
pub(crate) use pool::{Pool, rounded_up};
pub(crate) use staging::Staging;

/// The first error after which CUDA is of no use to the process.
static FATAL: OnceLock<Error> = OnceLock::new();

fn check_alive() -> Result<()> {
    FATAL.get().cloned().map_or(Ok(()), Err)
}

fn check(status: sys::Status, doing: &str) -> Result<()> {
    if status == sys::SUCCESS {
        return Ok(());
    }
    check_alive()?;
    let name = text_of(status, sys::cuGetErrorName).unwrap_or(format!("CUDA error {status}"));
    let meaning = text_of(status, sys::cuGetErrorString).map(|meaning| format!(": {meaning}"));
    let message = format!("{name} while {doing}{}", meaning.unwrap_or_default());
    Err(match status {
        sys::ERROR_OUT_OF_MEMORY => {
            log::warn!("{message}");
            Error::DRIVER_OUT_OF_MEMORY
        }
        _ if sys::FATAL_ERRORS.contains(&status) => {
            let message = format!("{message}; this process cannot use the GPU again");
            FATAL.get_or_init(|| Error::CudaFatal(message)).clone()
        }
        _ => Error::Cuda(message),
    })
}

fn text_of(
    status: sys::Status,
    look_up: unsafe fn(sys::Status, *mut *const c_char) -> sys::Status,
) -> Option<String> {
    let mut text = std::ptr::null();
    // SAFETY: the driver writes one pointer, which is null or to a constant string.
    unsafe {
        let is_known = look_up(status, &mut text) == sys::SUCCESS && !text.is_null();
        is_known.then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
    }
}

/// For destructors, which have no caller to tell.
fn release(device: &Device, what: &str, free: impl FnOnce() -> sys::Status) {
    attempt(device, || check(free(), what));
}

fn attempt(device: &Device, work: impl FnOnce() -> Result<()>) {
    if let Err(error) = device.bind().and_then(|()| work()) {
        log::debug!("{error}");
    }
}
