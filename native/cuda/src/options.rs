//! The settings of the GPU backend.

use std::path::PathBuf;

use crate::driver::DeviceChoice;

#[derive(Clone, Debug, Default)]
pub struct CudaOptions {
    pub device: DeviceChoice,
    /// By default 90% of the device's free memory.
    pub memory_limit: Option<usize>,
    /// The NVRTC library or its folder. When given, nowhere else is searched.
    pub nvrtc: Option<PathBuf>,
    pub cache_dir: Option<PathBuf>,
    /// The most that may read files for it, or compile.
    pub threads: usize,
}
