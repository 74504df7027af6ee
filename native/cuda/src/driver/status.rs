//! Turning the driver's statuses into errors.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use warpfold_core::{Error, Result};

use super::sys;

/// The first error after which CUDA is of no use to the process.
static FATAL: OnceLock<Error> = OnceLock::new();

pub(super) fn check_alive() -> Result<()> {
    FATAL.get().cloned().map_or(Ok(()), Err)
}

pub(super) fn check(status: sys::Status, doing: &str) -> Result<()> {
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
