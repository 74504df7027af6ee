//! The CUDA driver API, behind owners that free what they hold.
//!
//! All work goes to the calling thread's own stream, in order: allocating, launching and freeing.
//! So scratch may be dropped as soon as its kernels are queued, and threads never wait for each
//! other. A buffer passes to another thread only after [`Device::wait`].

mod device;
mod launch;
mod leases;
mod peaks;
mod pool;
mod staging;

use std::sync::OnceLock;

use cudarc::driver::{DriverError, sys};
use warpfold_core::{Error, Result};

pub(crate) use device::{Device, Version};
pub(crate) use launch::{Argument, BLOCK, Grid, Module, fields};
pub(crate) use pool::{Pool, rounded_up};
pub(crate) use staging::Staging;

/// The first error after which CUDA is of no use to the process.
static FATAL: OnceLock<Error> = OnceLock::new();

fn check_alive() -> Result<()> {
    FATAL.get().cloned().map_or(Ok(()), Err)
}

fn check(status: sys::CUresult, doing: &str) -> Result<()> {
    use sys::CUresult::*;
    if status == CUDA_SUCCESS {
        return Ok(());
    }
    check_alive()?;
    let error = DriverError(status);
    let meaning = error.error_string().map(|text| text.to_string_lossy()).unwrap_or_default();
    let message = format!("{status:?} while {doing}: {meaning}");
    Err(match status {
        CUDA_ERROR_ILLEGAL_ADDRESS
        | CUDA_ERROR_LAUNCH_TIMEOUT
        | CUDA_ERROR_ASSERT
        | CUDA_ERROR_HARDWARE_STACK_ERROR
        | CUDA_ERROR_ILLEGAL_INSTRUCTION
        | CUDA_ERROR_MISALIGNED_ADDRESS
        | CUDA_ERROR_INVALID_ADDRESS_SPACE
        | CUDA_ERROR_INVALID_PC
        | CUDA_ERROR_LAUNCH_FAILED
        | CUDA_ERROR_ECC_UNCORRECTABLE
        | CUDA_ERROR_NVLINK_UNCORRECTABLE
        | CUDA_ERROR_MPS_CLIENT_TERMINATED
        | CUDA_ERROR_UNKNOWN => {
            let message = format!("{message}; this process cannot use the GPU again");
            FATAL.get_or_init(|| Error::CudaFatal(message)).clone()
        }
        _ => Error::Cuda(message),
    })
}

/// For destructors, which have no caller to tell.
fn release(device: &Device, what: &str, free: impl FnOnce() -> sys::CUresult) {
    attempt(device, || check(free(), what));
}

fn attempt(device: &Device, work: impl FnOnce() -> Result<()>) {
    if let Err(error) = device.bind().and_then(|()| work()) {
        log::debug!("{error}");
    }
}
