//! The settings of an engine, and how they are read from text.

use std::path::PathBuf;

use warpfold_core::{Result, invalid};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BackendChoice {
    /// The GPU if it can be used, else the CPU.
    #[default]
    Auto,
    Gpu,
    Cpu,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub backend: BackendChoice,
    /// The CUDA device's ordinal.
    pub device: usize,
    /// Chooses the device instead: `GPU-<uuid>` or `MIG-<uuid>`, or a unique start of one; or
    /// `MIG-GPU-<uuid>/<gi>/<ci>`.
    pub device_name: Option<String>,
    /// The CPU backend's threads; by default one for each available core.
    pub threads: Option<usize>,
    /// In bytes; by default 90% of the device's free memory, or `cpu_memory_limit`.
    pub memory_limit: Option<usize>,
    /// The default of `memory_limit` on the CPU backend, for a program that may get either. By
    /// default 75% of the machine's or container's memory less `heap_bytes`.
    pub cpu_memory_limit: Option<usize>,
    /// The NVRTC library, or its folder.
    pub nvrtc: Option<PathBuf>,
    /// Where compiled kernels are kept; by default `warpfold` in the user's cache folder.
    pub cache_dir: Option<PathBuf>,
    /// Where queries and streaming group-bys spill; by default the system's temporary folder.
    pub spill_dir: Option<PathBuf>,
    /// The host bytes that they may spill to, together, before they use the disk. By default a
    /// quarter of the CPU backend's default limit on a GPU, and none on the CPU.
    pub host_spill_limit: Option<usize>,
    /// The most that the host program's own heap can take.
    pub heap_bytes: usize,
}

impl Settings {
    /// Reads `WARPFOLD_BACKEND`, `WARPFOLD_MEMORY_LIMIT` and so on.
    pub fn from_env() -> Result<Self> {
        Self::from_properties(|_| None)
    }

    /// Asks `property` for `warpfold.backend`, `warpfold.memoryLimit` and so on, and falls back on
    /// the environment. An empty value counts as none.
    pub fn from_properties(mut property: impl FnMut(&str) -> Option<String>) -> Result<Self> {
        let mut text = |name: &str, variable: &str| {
            let given =
                |value: String| Some(value.trim().to_owned()).filter(|value| !value.is_empty());
            property(name).and_then(given).or_else(|| std::env::var(variable).ok().and_then(given))
        };
        let backend = match text("warpfold.backend", "WARPFOLD_BACKEND") {
            None => BackendChoice::Auto,
            Some(value) => match value.to_ascii_lowercase().as_str() {
                "auto" => BackendChoice::Auto,
                "gpu" => BackendChoice::Gpu,
                "cpu" => BackendChoice::Cpu,
                _ => return Err(invalid!("warpfold.backend is {value:?}; use auto, gpu or cpu")),
            },
        };
        let (device, device_name) = match text("warpfold.device", "WARPFOLD_DEVICE") {
            None => (0, None),
            Some(value) if is_device_name(&value) => (0, Some(value)),
            Some(value) => {
                let allowed = "a whole number from 0, GPU-<uuid> or MIG-<uuid>";
                let refusal = |_| invalid!("warpfold.device is {value:?}; use {allowed}");
                (value.parse().map_err(refusal)?, None)
            }
        };
        let nvrtc = text("warpfold.nvrtc", "WARPFOLD_NVRTC").map(PathBuf::from);
        let cache_dir = text("warpfold.cacheDir", "WARPFOLD_CACHE_DIR").map(PathBuf::from);
        let spill_dir = text("warpfold.spillDir", "WARPFOLD_SPILL_DIR").map(PathBuf::from);
        let mut number = |name: &str, variable: &str, least: usize| {
            let parse = |value: String| {
                let number = value.parse().ok().filter(|&number| number >= least);
                number
                    .ok_or_else(|| invalid!("{name} is {value:?}; use a whole number from {least}"))
            };
            text(name, variable).map(parse).transpose()
        };
        Ok(Self {
            backend,
            device,
            device_name,
            threads: number("warpfold.threads", "WARPFOLD_THREADS", 1)?,
            memory_limit: number("warpfold.memoryLimit", "WARPFOLD_MEMORY_LIMIT", 1)?,
            cpu_memory_limit: number("warpfold.cpuMemoryLimit", "WARPFOLD_CPU_MEMORY_LIMIT", 1)?,
            nvrtc,
            cache_dir,
            spill_dir,
            host_spill_limit: number("warpfold.hostSpillLimit", "WARPFOLD_HOST_SPILL_LIMIT", 0)?,
            heap_bytes: 0,
        })
    }
}

fn is_device_name(value: &str) -> bool {
    matches!(value.to_ascii_uppercase().split_once('-'), Some(("GPU" | "MIG", id)) if !id.is_empty())
}
