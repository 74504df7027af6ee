//! Looking for all that the backend needs, where starting it stops at the first thing missing.

use crate::compiler::Compiler;
use crate::driver::{Device, Version};
use crate::options::CudaOptions;

/// With no device to suit, an NVRTC is judged against the newest driver and a common card.
const ASSUMED: (Version, u32) = (Version { major: 13, minor: 0 }, 80);

impl CudaOptions {
    /// The name of each requirement, with what was found or why nothing was.
    pub fn survey(&self) -> [(&'static str, String); 2] {
        let device = Device::open(&self.device);
        let (driver, architecture) =
            device.as_ref().map_or(ASSUMED, |device| (device.driver_version, device.architecture));
        let device = device
            .map(|device| format!("{} (sm_{architecture}), driver for CUDA {driver}", device.name));
        let nvrtc = Compiler::new(self, driver, architecture).map(|it| it.version().to_string());
        [("GPU", device), ("NVRTC", nvrtc)]
            .map(|(name, found)| (name, found.unwrap_or_else(|why| format!("missing: {why}"))))
    }
}
