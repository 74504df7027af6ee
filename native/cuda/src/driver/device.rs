//! Finding a usable device, its context and its streams.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, ptr};

use cudarc::driver::sys::{self, CUdevice_attribute::*};
use warpfold_core::{Error, Result};

use super::leases::Leases;
use super::{check, check_alive};

const OLDEST_DRIVER: Version = Version { major: 12, minor: 0 };
const OLDEST_ARCHITECTURE: u32 = 75;
/// No kernel declares more shared memory of its own than this.
const STATIC_SHARED_BYTES: usize = 512;
/// `CU_STREAM_LEGACY`, whose work comes after all that is queued on our streams.
const LEGACY_STREAM: sys::CUstream = ptr::without_provenance_mut(1);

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
    context: sys::CUcontext,
    streams: Leases,
    spare_pools: Mutex<Vec<sys::CUmemoryPool>>,
}

// SAFETY: a context, like a pool, is a handle that the driver lets any number of threads use.
unsafe impl Send for Device {}
// SAFETY: as above.
unsafe impl Sync for Device {}

impl Device {
    /// The device is current on the calling thread afterwards.
    pub fn open(ordinal: usize) -> Result<Arc<Self>> {
        check_alive()?;
        // SAFETY: this only tries to open NVIDIA's driver library.
        if !unsafe { sys::is_culib_present() } {
            let missing = "no CUDA driver was found (libcuda.so.1); install the NVIDIA driver";
            return Err(Error::GpuUnavailable(format!(
                "{missing} for CUDA {OLDEST_DRIVER} or later"
            )));
        }
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        let device = match open.get(&ordinal).cloned() {
            Some(device) => device,
            None => Arc::new(
                Self::start(ordinal).map_err(|error| Error::GpuUnavailable(error.to_string()))?,
            ),
        };
        open.insert(ordinal, Arc::clone(&device));
        device.bind()?;
        Ok(device)
    }

    fn start(ordinal: usize) -> Result<Self> {
        let (mut version, mut count, mut handle) = (0, 0, 0);
        // SAFETY: the driver library is present, and writes one integer.
        check(unsafe { sys::cuDriverGetVersion(&mut version) }, "reading the driver's version")?;
        let driver_version = checked_driver_version(version)?;
        // SAFETY: the driver writes one integer through each pointer.
        unsafe {
            check(sys::cuInit(0), "starting the CUDA driver")?;
            check(sys::cuDeviceGetCount(&mut count), "counting devices")?;
        }
        let index =
            i32::try_from(ordinal).ok().filter(|&index| index < count).ok_or_else(|| {
                Error::GpuUnavailable(format!(
                    "warpfold.device is {ordinal}; there are {count} CUDA devices"
                ))
            })?;
        let mut name = [0_u8; 256];
        // SAFETY: the driver writes one handle, and at most the given number of bytes.
        unsafe {
            check(sys::cuDeviceGet(&mut handle, index), "opening the device")?;
            check(
                sys::cuDeviceGetName(name.as_mut_ptr().cast(), 255, handle),
                "naming the device",
            )?;
        }
        let name =
            CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: the handle is the driver's own, and it writes one integer.
            let status = unsafe { sys::cuDeviceGetAttribute(&mut value, which, handle) };
            check(status, "reading the device's properties").map(|()| value as u32)
        };
        let architecture = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? * 10
            + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        if architecture < OLDEST_ARCHITECTURE {
            let needed = format!("sm_{OLDEST_ARCHITECTURE} or later is needed");
            return Err(Error::GpuUnavailable(format!("{name} is sm_{architecture}; {needed}")));
        }
        let multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize;
        let shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
            as usize
            - STATIC_SHARED_BYTES;
        let mut context = ptr::null_mut();
        // SAFETY: the driver writes one handle.
        let status = unsafe { sys::cuDevicePrimaryCtxRetain(&mut context, handle) };
        check(status, "creating a context")?;
        Ok(Self {
            ordinal,
            name,
            architecture,
            driver_version,
            multiprocessors,
            shared_bytes,
            context,
            streams: Leases::default(),
            spare_pools: Mutex::default(),
        })
    }

    /// Makes the device current on the calling thread. Every call starts here, so after a fatal
    /// error each fails at once.
    pub fn bind(&self) -> Result<()> {
        check_alive()?;
        // SAFETY: the context is never released.
        check(unsafe { sys::cuCtxSetCurrent(self.context) }, "selecting the device")
    }

    /// The calling thread's stream. It is not `CU_STREAM_PER_THREAD`, which the driver takes down as
    /// a thread ends: driver 580 can deadlock there, and then no thread that used CUDA can end.
    pub(super) fn stream(&self) -> Result<sys::CUstream> {
        let create = || {
            let (mut stream, flags) = (ptr::null_mut(), sys::CUstream_flags::CU_STREAM_DEFAULT);
            // SAFETY: the driver writes one handle.
            check(unsafe { sys::cuStreamCreate(&mut stream, flags as u32) }, "creating a stream")?;
            Ok(stream.expose_provenance())
        };
        Ok(self.streams.current(create)?.map_or(LEGACY_STREAM, ptr::with_exposed_provenance_mut))
    }

    /// Returns when the calling thread's work is complete.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the stream is never destroyed.
        check(unsafe { sys::cuStreamSynchronize(self.stream()?) }, "waiting for the device")
    }

    /// Returns when the work of every thread is complete.
    pub(super) fn wait_for_all(&self) -> Result<()> {
        // SAFETY: this only waits on the current context.
        check(unsafe { sys::cuCtxSynchronize() }, "waiting for the device")
    }

    /// The driver pools that no backend is using.
    pub(super) fn spare_pools(&self) -> MutexGuard<'_, Vec<sys::CUmemoryPool>> {
        self.spare_pools.lock().unwrap_or_else(PoisonError::into_inner)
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
