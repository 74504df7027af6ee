//! Finding a usable device, its context and its streams.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::{fmt, ptr};

use warpfold_core::{Error, Result};

use super::choice::{DeviceChoice, handle_of};
use super::leases::Leases;
use super::status::{check, check_alive};
use super::sys;

const OLDEST_DRIVER: Version = Version { major: 12, minor: 0 };
const OLDEST_ARCHITECTURE: u32 = 75;
/// No kernel declares more shared memory of its own than this.
const STATIC_SHARED_BYTES: usize = 512;
/// `CU_STREAM_LEGACY`, whose work comes after all that is queued on our streams.
const LEGACY_STREAM: sys::Stream = ptr::without_provenance_mut(1);

/// By ordinal. A device stays open for the life of the process, with its streams and pools.
static OPEN: Mutex<BTreeMap<usize, Arc<Device>>> = Mutex::new(BTreeMap::new());

/// Of CUDA, or of NVRTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    pub major: i32,
    pub minor: i32,
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

thread_local!(static UNWAITED: Cell<usize> = const { Cell::new(0) });

#[derive(Debug)]
pub(crate) struct Device {
    pub ordinal: usize,
    pub name: String,
    /// 90 for sm_90.
    pub architecture: u32,
    pub driver_version: Version,
    pub multiprocessors: usize,
    /// The most that one block can ask for at its launch.
    pub shared_bytes: usize,
    /// Made at first use, because it takes hundreds of megabytes of the device.
    context: OnceLock<sys::Context>,
    streams: Leases,
    spare_pools: Mutex<Vec<sys::MemoryPool>>,
}

// SAFETY: a context, like a pool, is a handle that the driver lets any number of threads use.
unsafe impl Send for Device {}
// SAFETY: as above.
unsafe impl Sync for Device {}

impl Device {
    /// Takes none of the device's memory until it is bound.
    pub fn open(choice: &DeviceChoice) -> Result<Arc<Self>> {
        check_alive()?;
        if !sys::is_present() {
            let missing = "no CUDA driver was found (libcuda.so.1); install the NVIDIA driver";
            return Err(Error::GpuUnavailable(format!(
                "{missing} for CUDA {OLDEST_DRIVER} or later"
            )));
        }
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        let driver_version = start_driver().map_err(unavailable)?;
        let ordinal = choice.ordinal().map_err(unavailable)?;
        let device = match open.get(&ordinal).cloned() {
            Some(device) => device,
            None => Arc::new(Self::inspect(ordinal, driver_version).map_err(unavailable)?),
        };
        open.insert(ordinal, Arc::clone(&device));
        Ok(device)
    }

    fn inspect(ordinal: usize, driver_version: Version) -> Result<Self> {
        let (handle, mut name) = (handle_of(ordinal)?, [0_u8; 256]);
        // SAFETY: the driver writes at most the given number of bytes.
        let status = unsafe { sys::cuDeviceGetName(name.as_mut_ptr().cast(), 255, handle) };
        check(status, "naming the device")?;
        let name =
            CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: the handle is the driver's own, and it writes one integer.
            let status = unsafe { sys::cuDeviceGetAttribute(&mut value, which, handle) };
            check(status, "reading the device's properties").map(|()| value as u32)
        };
        let architecture = attribute(sys::DEVICE_COMPUTE_CAPABILITY_MAJOR)? * 10
            + attribute(sys::DEVICE_COMPUTE_CAPABILITY_MINOR)?;
        if architecture < OLDEST_ARCHITECTURE {
            let needed = format!("sm_{OLDEST_ARCHITECTURE} or later is needed");
            return Err(Error::GpuUnavailable(format!("{name} is sm_{architecture}; {needed}")));
        }
        let multiprocessors = attribute(sys::DEVICE_MULTIPROCESSOR_COUNT)? as usize;
        let shared_bytes = attribute(sys::DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as usize
            - STATIC_SHARED_BYTES;
        Ok(Self {
            ordinal,
            name,
            architecture,
            driver_version,
            multiprocessors,
            shared_bytes,
            context: OnceLock::new(),
            streams: Leases::default(),
            spare_pools: Mutex::default(),
        })
    }

    /// Makes the device current on the calling thread. Every call starts here, so after a fatal
    /// error each fails at once.
    pub fn bind(&self) -> Result<()> {
        check_alive()?;
        let context = self.context()?;
        // SAFETY: the context is never released.
        check(unsafe { sys::cuCtxSetCurrent(context) }, "selecting the device")
    }

    fn context(&self) -> Result<sys::Context> {
        if let Some(&context) = self.context.get() {
            return Ok(context);
        }
        let (mut context, handle) = (ptr::null_mut(), handle_of(self.ordinal)?);
        // SAFETY: the driver writes one handle, the same for every caller.
        let status = unsafe { sys::cuDevicePrimaryCtxRetain(&mut context, handle) };
        check(status, "creating a context").map_err(unavailable)?;
        Ok(*self.context.get_or_init(|| context))
    }

    /// The calling thread's stream. It is not `CU_STREAM_PER_THREAD`, which the driver takes down as
    /// a thread ends: driver 580 can deadlock there, and then no thread that used CUDA can end.
    pub(super) fn stream(&self) -> Result<sys::Stream> {
        let create = || {
            let mut stream = ptr::null_mut();
            // SAFETY: the driver writes one handle.
            let status = unsafe { sys::cuStreamCreate(&mut stream, sys::STREAM_DEFAULT) };
            check(status, "creating a stream")?;
            Ok(stream.expose_provenance())
        };
        Ok(self.streams.current(create)?.map_or(LEGACY_STREAM, ptr::with_exposed_provenance_mut))
    }

    /// Returns when the calling thread's work is complete.
    pub fn wait(&self) -> Result<()> {
        UNWAITED.set(0);
        // SAFETY: the stream is never destroyed.
        check(unsafe { sys::cuStreamSynchronize(self.stream()?) }, "waiting for the device")
    }

    /// Adds to the bytes that the calling thread has freed since it last waited, and returns them.
    pub(super) fn count_unwaited(bytes: usize) -> usize {
        UNWAITED.set(UNWAITED.get() + bytes);
        UNWAITED.get()
    }

    /// Returns when the work of every thread is complete.
    pub(super) fn wait_for_all(&self) -> Result<()> {
        // SAFETY: this only waits on the current context.
        check(unsafe { sys::cuCtxSynchronize() }, "waiting for the device")
    }

    /// The driver pools that no backend is using.
    pub(super) fn spare_pools(&self) -> MutexGuard<'_, Vec<sys::MemoryPool>> {
        self.spare_pools.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// For destructors, which have no caller to tell.
pub(super) fn attempt(device: &Device, work: impl FnOnce() -> Result<()>) {
    if let Err(error) = device.bind().and_then(|()| work()) {
        log::debug!("{error}");
    }
}

fn start_driver() -> Result<Version> {
    let mut version = 0;
    // SAFETY: the driver writes one integer.
    check(unsafe { sys::cuDriverGetVersion(&mut version) }, "reading the driver's version")?;
    let version = checked_driver_version(version)?;
    // SAFETY: this may be called any number of times.
    check(unsafe { sys::cuInit(0) }, "starting the CUDA driver")?;
    Ok(version)
}

fn unavailable(error: Error) -> Error {
    match error {
        Error::OutOfMemory { .. } => error,
        _ => Error::GpuUnavailable(error.to_string()),
    }
}

fn checked_driver_version(encoded: i32) -> Result<Version> {
    let found = Version { major: encoded / 1000, minor: encoded % 1000 / 10 };
    if found < OLDEST_DRIVER {
        return Err(Error::GpuUnavailable(format!(
            "the NVIDIA driver supports CUDA {found}; CUDA {OLDEST_DRIVER} or later is needed"
        )));
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_driver_is_refused_with_both_versions() {
        let message = checked_driver_version(11_080).unwrap_err().to_string();
        assert!(message.contains("CUDA 11.8") && message.contains("CUDA 12.0"), "{message}");
        assert_eq!(checked_driver_version(12_000), Ok(OLDEST_DRIVER));
        assert_eq!(checked_driver_version(13_010), Ok(Version { major: 13, minor: 1 }));
    }
}
