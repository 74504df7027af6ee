//! From a program to its cubin: the disk cache, or else NVRTC.

mod cache;
mod locate;
mod nvrtc;
mod program;
mod signals;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};
use warpfold_core::Result;

use crate::abi;
use crate::driver::Version;
use crate::options::CudaOptions;
use cache::DiskCache;
use nvrtc::Nvrtc;
pub(crate) use program::{Fixed, Program, type_name};

/// The name and text of each file under `kernels/`.
const KERNEL_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/kernels.rs"));

/// The same, each after what `abi` declares for it.
static SOURCES: LazyLock<Vec<(&str, String)>> = LazyLock::new(|| {
    let declared = abi::cuda_texts();
    let complete = |&(name, text): &(&'static str, &str)| {
        let own = declared.iter().find(|(file, _)| *file == name);
        (name, format!("{}#line 1\n{text}", own.map_or("", |(_, own)| own)))
    };
    KERNEL_FILES.iter().map(complete).collect()
});

/// Flags that shorten a compilation, each with the release of NVRTC 12 that brought it. The first
/// optimises a file's kernels side by side, the second leaves built-in functions that we never call
/// unparsed, and the third skips the driver's cache, which would only repeat ours.
const QUICKER: [(i32, &str); 3] = [(2, "--split-compile=0"), (4, "--minimal"), (9, "--no-cache")];

/// Ample for a thread to reach NVRTC's lock, and a small part of the time for which it holds that.
const HEAD_START: Duration = Duration::from_millis(2);

pub(crate) struct Compiler {
    nvrtc: Nvrtc,
    flags: Vec<String>,
    cache: DiskCache,
    /// Has taken in all that a cubin depends on, but for the program.
    fingerprint: Sha256,
}

impl Compiler {
    pub fn new(options: &CudaOptions, driver: Version, architecture: u32) -> Result<Self> {
        let nvrtc = locate::find(options.nvrtc.as_deref(), driver, architecture)?;
        let mut flags = vec![
            format!("--gpu-architecture=sm_{architecture}"),
            "--std=c++17".into(),
            "--device-int128".into(),
            // Fusing would round differently from the CPU backend.
            "--fmad=false".into(),
        ];
        let is_known = |&&(minor, _): &&(i32, &str)| nvrtc.version >= Version { major: 12, minor };
        flags.extend(QUICKER.iter().filter(is_known).map(|(_, flag)| flag.to_string()));
        let mut fingerprint = Sha256::new_with_prefix(format!("{} {flags:?}", nvrtc.version));
        for (name, text) in &*SOURCES {
            fingerprint.update(format!("{name} {} {text}", text.len()));
        }
        Ok(Self { nvrtc, flags, cache: DiskCache::new(options.cache_dir.clone()), fingerprint })
    }

    pub fn version(&self) -> Version {
        self.nvrtc.version
    }

    /// Threads that call this one at a time, and then build, are parsed in that order. Otherwise
    /// the slowest program may be the last to start.
    pub fn line_up(&self, source: &str) {
        if self.cache.read(&self.key(source)).is_none() {
            self.nvrtc.start();
            std::thread::sleep(HEAD_START);
        }
    }

    fn key(&self, source: &str) -> Vec<u8> {
        self.fingerprint.clone().chain_update(source).finalize().to_vec()
    }

    /// Hands the program's cubin to `load`. A cached one that does not load is compiled afresh.
    pub fn build<T>(&self, program: &impl Program, load: impl Fn(&[u8]) -> Result<T>) -> Result<T> {
        let started = Instant::now();
        let source = program.source();
        let key = self.key(&source);
        if let Some(loaded) = self.cache.read(&key).and_then(|cubin| load(&cubin).ok()) {
            log::debug!("took from the disk cache in {:.1?}: {program:?}", started.elapsed());
            return Ok(loaded);
        }
        let cubin = self.nvrtc.compile(&source, &SOURCES, &self.flags)?;
        self.cache.write(&key, &cubin);
        let loaded = load(&cubin)?;
        log::debug!("compiled in {:.1?}: {program:?}", started.elapsed());
        Ok(loaded)
    }
}
