//! The functions and constants of `cuda.h` that we use, as of CUDA 12.0. Statuses are integers,
//! because a newer driver has more of them.
#![expect(non_snake_case, reason = "the names are the driver's")]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

use libloading::Library;

pub type Status = c_int;
pub type Context = *mut c_void;
pub type Stream = *mut c_void;
pub type MemoryPool = *mut c_void;
pub type Module = *mut c_void;
pub type Function = *mut c_void;

pub const SUCCESS: Status = 0;
pub const ERROR_OUT_OF_MEMORY: Status = 2;
const ERROR_NOT_FOUND: Status = 500;

/// After any of these, CUDA is of no use to the process.
pub const FATAL_ERRORS: [Status; 16] = [
    214, // ECC_UNCORRECTABLE
    220, // NVLINK_UNCORRECTABLE
    226, // CONTAINED
    700, // ILLEGAL_ADDRESS
    702, // LAUNCH_TIMEOUT
    710, // ASSERT
    714, // HARDWARE_STACK_ERROR
    715, // ILLEGAL_INSTRUCTION
    716, // MISALIGNED_ADDRESS
    717, // INVALID_ADDRESS_SPACE
    718, // INVALID_PC
    719, // LAUNCH_FAILED
    721, // TENSOR_MEMORY_LEAK
    810, // MPS_CLIENT_TERMINATED
    911, // EXTERNAL_DEVICE
    999, // UNKNOWN
];

pub const DEVICE_MULTIPROCESSOR_COUNT: c_int = 16;
pub const DEVICE_COMPUTE_CAPABILITY_MAJOR: c_int = 75;
pub const DEVICE_COMPUTE_CAPABILITY_MINOR: c_int = 76;
pub const DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: c_int = 97;
pub const FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;
pub const POOL_REUSE_FOLLOWS_EVENTS: c_int = 1;
pub const POOL_REUSE_IS_OPPORTUNISTIC: c_int = 2;
pub const POOL_RELEASE_THRESHOLD: c_int = 4;
#[cfg(test)]
pub const POOL_RESERVED_MEM_CURRENT: c_int = 5;
pub const STREAM_DEFAULT: c_uint = 0;

/// `CUmemPoolProps`.
#[repr(C)]
pub struct PoolProperties {
    allocation_type: c_int,
    handle_types: c_int,
    location_type: c_int,
    location_id: c_int,
    security_attributes: usize,
    reserved: [u8; 64],
}

impl PoolProperties {
    /// Memory of one device, which no other process can open.
    pub fn of_device(ordinal: usize) -> Self {
        const ALLOCATION_TYPE_PINNED: c_int = 1;
        const LOCATION_TYPE_DEVICE: c_int = 1;
        Self {
            allocation_type: ALLOCATION_TYPE_PINNED,
            handle_types: 0,
            location_type: LOCATION_TYPE_DEVICE,
            location_id: ordinal as c_int,
            security_attributes: 0,
            reserved: [0; 64],
        }
    }
}

static DRIVER: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: these are the names of NVIDIA's driver library.
    let open = |name: &str| unsafe { Library::new(name) }.ok();
    ["libcuda.so.1", "libcuda.so"].into_iter().find_map(open)
});

pub fn is_present() -> bool {
    DRIVER.is_some()
}

/// Each is looked up at its first call. One that the driver lacks gives `ERROR_NOT_FOUND`.
macro_rules! functions {
    ($($(#[$attribute:meta])* fn $name:ident($($parameter:ident: $type:ty),* $(,)?);)*) => {$(
        $(#[$attribute])*
        pub unsafe fn $name($($parameter: $type),*) -> Status {
            type Signature = unsafe extern "C" fn($($type),*) -> Status;
            static FUNCTION: LazyLock<Option<Signature>> = LazyLock::new(|| {
                // SAFETY: the signature is that of `cuda.h`, and the library is never unloaded.
                unsafe { DRIVER.as_ref()?.get(stringify!($name)) }.ok().map(|symbol| *symbol)
            });
            // SAFETY: the caller owes what the driver asks of this function.
            FUNCTION.map_or(ERROR_NOT_FOUND, |function| unsafe { function($($parameter),*) })
        }
    )*};
}

functions! {
    fn cuGetErrorName(status: Status, name: *mut *const c_char);
    fn cuGetErrorString(status: Status, text: *mut *const c_char);
    fn cuDriverGetVersion(version: *mut c_int);
    fn cuInit(flags: c_uint);

    fn cuDeviceGetCount(count: *mut c_int);
    fn cuDeviceGet(device: *mut c_int, ordinal: c_int);
    fn cuDeviceGetName(name: *mut c_char, len: c_int, device: c_int);
    fn cuDeviceGetUuid(uuid: *mut [u8; 16], device: c_int);
    fn cuDeviceGetUuid_v2(uuid: *mut [u8; 16], device: c_int);
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: c_int, device: c_int);
    fn cuDevicePrimaryCtxRetain(context: *mut Context, device: c_int);
    fn cuCtxSetCurrent(context: Context);
    fn cuCtxSynchronize();
    fn cuStreamCreate(stream: *mut Stream, flags: c_uint);
    fn cuStreamSynchronize(stream: Stream);

    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    fn cuMemPoolCreate(pool: *mut MemoryPool, properties: *const PoolProperties);
    fn cuMemPoolSetAttribute(pool: MemoryPool, attribute: c_int, value: *mut c_void);
    #[cfg(test)]
    fn cuMemPoolGetAttribute(pool: MemoryPool, attribute: c_int, value: *mut c_void);
    fn cuMemPoolTrimTo(pool: MemoryPool, kept_bytes: usize);
    fn cuMemAllocFromPoolAsync(address: *mut u64, bytes: usize, pool: MemoryPool, stream: Stream);
    fn cuMemFreeAsync(address: u64, stream: Stream);
    fn cuMemHostAlloc(pointer: *mut *mut c_void, bytes: usize, flags: c_uint);
    fn cuMemFreeHost(pointer: *mut c_void);
    fn cuMemsetD8Async(target: u64, byte: u8, bytes: usize, stream: Stream);
    fn cuMemcpyHtoDAsync_v2(target: u64, source: *const c_void, bytes: usize, stream: Stream);
    fn cuMemcpyDtoHAsync_v2(target: *mut c_void, source: u64, bytes: usize, stream: Stream);
    fn cuMemcpyDtoDAsync_v2(target: u64, source: u64, bytes: usize, stream: Stream);

    fn cuModuleLoadData(module: *mut Module, image: *const c_void);
    fn cuModuleUnload(module: Module);
    fn cuModuleGetFunction(function: *mut Function, module: Module, name: *const c_char);
    fn cuFuncSetAttribute(function: Function, attribute: c_int, value: c_int);
    #[expect(clippy::too_many_arguments, reason = "the signature is the driver's")]
    fn cuLaunchKernel(
        function: Function,
        blocks_x: c_uint,
        blocks_y: c_uint,
        blocks_z: c_uint,
        threads_x: c_uint,
        threads_y: c_uint,
        threads_z: c_uint,
        shared_bytes: c_uint,
        stream: Stream,
        parameters: *mut *mut c_void,
        extra: *mut *mut c_void,
    );
}
