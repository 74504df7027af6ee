//! Choosing and starting a backend.

use std::path::Path;

use warpfold_core::{Backend, Memory, Result};
use warpfold_cpu::CpuBackend;
use warpfold_cuda::{CudaBackend, CudaOptions, DeviceChoice};

use crate::{BackendChoice, Settings, cgroup};

/// The backend, and why it was chosen.
pub(crate) fn start(settings: &Settings) -> Result<(Box<dyn Backend>, String)> {
    Ok(match settings.backend {
        BackendChoice::Cpu => (cpu(settings)?, "warpfold.backend is cpu".into()),
        BackendChoice::Gpu => (gpu(settings)?, "warpfold.backend is gpu".into()),
        BackendChoice::Auto => match gpu(settings) {
            Ok(backend) => (backend, "a usable GPU was found".into()),
            Err(why) => {
                log::warn!("using the CPU backend: {why}");
                (cpu(settings)?, why.to_string())
            }
        },
    })
}

impl Settings {
    /// This library's version and each thing that the GPU backend needs, by name, with what these
    /// settings find or why they find nothing.
    pub fn survey(&self) -> Vec<(&'static str, String)> {
        let version = ("native version", env!("CARGO_PKG_VERSION").to_owned());
        [version].into_iter().chain(cuda_options(self).survey()).collect()
    }
}

fn gpu(settings: &Settings) -> Result<Box<dyn Backend>> {
    let cpu = CpuBackend::new(1, Memory::new(0))?;
    Ok(Box::new(CudaBackend::new(&cuda_options(settings), Box::new(cpu))?))
}

fn cuda_options(settings: &Settings) -> CudaOptions {
    let by_name = settings.device_name.clone().map(DeviceChoice::Name);
    CudaOptions {
        device: by_name.unwrap_or(DeviceChoice::Ordinal(settings.device)),
        memory_limit: settings.memory_limit,
        nvrtc: settings.nvrtc.clone(),
        cache_dir: settings.cache_dir.clone(),
        threads: threads(settings),
    }
}

fn cpu(settings: &Settings) -> Result<Box<dyn Backend>> {
    let limit = settings.memory_limit.unwrap_or_else(|| default_host_limit(settings));
    Ok(Box::new(CpuBackend::new(threads(settings), Memory::new(limit))?))
}

pub(crate) fn threads(settings: &Settings) -> usize {
    settings.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
}

pub(crate) fn default_host_limit(settings: &Settings) -> usize {
    settings.cpu_memory_limit.unwrap_or_else(|| host_limit(machine_bytes(), settings.heap_bytes))
}

fn machine_bytes() -> usize {
    // Zero means that the system would not say.
    let limits = [Some(reported_bytes()), cgroup::memory_limit(Path::new("/"))];
    let least = limits.into_iter().flatten().filter(|&bytes| bytes > 0).min();
    least.and_then(|bytes| bytes.try_into().ok()).unwrap_or(usize::MAX)
}

#[cfg(target_os = "macos")]
fn reported_bytes() -> u64 {
    // SAFETY: `sysconf` only reads a number.
    let read = |name| u64::try_from(unsafe { libc::sysconf(name) }).unwrap_or(0);
    read(libc::_SC_PHYS_PAGES) * read(libc::_SC_PAGESIZE)
}

#[cfg(not(target_os = "macos"))]
fn reported_bytes() -> u64 {
    use sysinfo::{MemoryRefreshKind, RefreshKind, System};

    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    System::new_with_specifics(ram).total_memory()
}

/// A heap that may grow to fill the machine seldom does, so it never takes the last sixteenth.
fn host_limit(machine_bytes: usize, heap_bytes: usize) -> usize {
    (machine_bytes / 4 * 3).saturating_sub(heap_bytes).max(machine_bytes / 16)
}

#[cfg(test)]
mod tests {
    use super::host_limit;

    #[test]
    fn the_default_host_limit_leaves_room_for_the_heap() {
        assert_eq!(host_limit(1600, 0), 1200);
        assert_eq!(host_limit(1600, 400), 800);
        assert_eq!(host_limit(1600, 1600), 100);
    }
}
