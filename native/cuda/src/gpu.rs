//! Everything that an operation needs: the device, its memory and the compiled kernels.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytemuck::Pod;
use warpfold_core::dry_run::DryRun;
use warpfold_core::{Backend, Buffer, Error, Memory, Result};

use crate::compiler::{Compiler, Program};
use crate::driver::{Argument, Device, Module, Pool, Staging};
use crate::forecast::{Forecast, Odds, record};
use crate::modules::{Modules, hash_of};
use crate::options::CudaOptions;

/// Far more than the queries of one application need, so that unloading is rare.
const MOST_MODULES: usize = 1024;
/// While the device works for one, the others read and upload. More would only queue for its link.
const MOST_READERS: usize = 16;

/// Requests whose hashes share a place push each other out, which costs only a look at their programs.
const RECENT_REQUESTS: usize = 256;

#[derive(Clone)]
pub(crate) struct Gpu {
    pub device: Arc<Device>,
    pub pool: Arc<Pool>,
    pub staging: Arc<Staging>,
    pub readers: usize,
    /// Gives the answers in dry runs.
    pub cpu: Arc<dyn Backend>,
    programs: Arc<Programs>,
    /// Of the work in hand.
    dry_run: Option<Arc<PendingDryRun>>,
}

/// Until a thread takes it.
type PendingDryRun = Mutex<Option<Weak<dyn DryRun>>>;

struct Programs {
    compiler: Compiler,
    modules: Modules<Module>,
    /// The most that compile at once for one call.
    threads: usize,
    recent_requests: [AtomicU64; RECENT_REQUESTS],
}

impl Gpu {
    pub fn open(options: &CudaOptions, cpu: Box<dyn Backend>) -> Result<Self> {
        let device = Device::open(&options.device)?;
        // The pool makes the context, which a process that has no NVRTC must not hold.
        let compiler = Compiler::new(options, device.driver_version, device.architecture)?;
        let pool = Pool::new(&device, options.memory_limit)?;
        let programs = Programs {
            compiler,
            modules: Modules::new(MOST_MODULES),
            threads: options.threads,
            recent_requests: [const { AtomicU64::new(0) }; _],
        };
        Ok(Self {
            cpu: cpu.into(),
            programs: programs.into(),
            dry_run: None,
            staging: Staging::new(&device, pool.memory()).into(),
            pool,
            readers: options.threads.clamp(1, MOST_READERS),
            device,
        })
    }

    pub fn with_ledger(&self, memory: Arc<Memory>) -> Self {
        Self { pool: self.pool.with_ledger(memory), ..self.clone() }
    }

    pub fn expecting(&self, dry_run: Weak<dyn DryRun>) -> Self {
        Self { dry_run: Some(Mutex::new(Some(dry_run)).into()), ..self.clone() }
    }

    pub fn has_dry_run_to_make(&self) -> bool {
        self.dry_run.as_ref().is_some_and(|of| of.lock().is_ok_and(|of| of.is_some()))
    }

    pub fn describe(&self) -> String {
        let Device { ordinal, name, architecture, driver_version, .. } = &*self.device;
        format!(
            "GPU {ordinal}: {name} (sm_{architecture}), driver for CUDA {driver_version}, NVRTC {}, \
             memory limit {} MB",
            self.programs.compiler.version(),
            self.pool.memory().limit() / 1_000_000
        )
    }

    pub fn module(&self, program: impl Program) -> Result<Arc<Module>> {
        if let Some(module) = self.programs.modules.find(&program) {
            return Ok(module);
        }
        self.prepare(&program, |_| {});
        self.load(&program)
    }

    /// This program alone.
    pub fn load(&self, program: &impl Program) -> Result<Arc<Module>> {
        // SAFETY: the compiler gives only whole cubins: NVRTC's own, or ones whose checksum holds.
        let try_load = |cubin: &[u8]| unsafe { Module::load(&self.device, cubin) };
        let load = |cubin: &[u8]| match try_load(cubin) {
            Err(Error::OutOfMemory { .. }) => self.pool.trim_fully().and_then(|()| try_load(cubin)),
            outcome => outcome,
        };
        self.programs.modules.get(program, || self.programs.compiler.build(program, load))
    }

    /// If the program is new, compiles it side by side with the others that its caller names, and
    /// with those of the dry run. A failure is left for whoever needs that program to meet.
    pub fn prepare(&self, program: &impl Program, others: impl FnOnce(&mut Forecast)) {
        let Programs { compiler, modules, threads, .. } = &*self.programs;
        if *threads <= 1 || modules.knows(hash_of(program)) {
            return;
        }
        let mut forecast = Forecast::default();
        forecast.add(Odds::Sure, [program.clone()]);
        others(&mut forecast);
        let take = |of: &Arc<PendingDryRun>| of.lock().ok()?.take()?.upgrade();
        if let Some(dry_run) = self.dry_run.as_ref().and_then(take) {
            record(self, &*dry_run, &mut forecast);
        }
        let mut programs = forecast.chosen(*threads, |id| modules.knows(id));
        // More would only evict the first.
        programs.truncate(MOST_MODULES);
        if programs.len() <= 1 {
            return;
        }
        // Another call may have set out to load one since.
        let queue = Mutex::new(programs.iter().filter(|program| !modules.knows(program.id())));
        let next = || {
            let mut queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
            queue.next().inspect(|program| compiler.line_up(&program.text()))
        };
        let load = || {
            self.device.bind()?;
            std::iter::from_fn(next).try_for_each(|program| program.load_on(self))
        };
        std::thread::scope(|scope| {
            for _ in 0..programs.len().min(*threads) {
                drop(std::thread::Builder::new().spawn_scoped(scope, load));
            }
        });
    }

    /// Whether no request with this hash has come lately. It spares a warm call the work of
    /// finding its programs for [`Self::prepare`].
    pub fn is_new_request(&self, hash: u64) -> bool {
        self.programs.recent_requests[hash as usize % RECENT_REQUESTS].swap(hash, Relaxed) != hash
    }

    /// Waits for this thread's work, and reads the `T` at the start of the buffer.
    pub fn read<T: Pod>(&self, buffer: &Buffer) -> Result<T> {
        Ok(self.read_all(&buffer.slice(0, size_of::<T>()))?[0])
    }

    pub fn read_all<T: Pod>(&self, buffer: &Buffer) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); buffer.len() / size_of::<T>()];
        self.staging.download(buffer, &mut |at, chunk| {
            bytemuck::cast_slice_mut(&mut values)[at..at + chunk.len()].copy_from_slice(chunk);
            Ok(())
        })?;
        Ok(values)
    }

    pub fn write_all<T: Pod>(&self, values: &[T]) -> Result<Buffer> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        self.staging.upload(&self.pool, bytes.len(), &mut |at, chunk| {
            chunk.copy_from_slice(&bytes[at..at + chunk.len()]);
            Ok(())
        })
    }

    /// An array that may be too long to be a kernel's argument. The buffers that it points to must
    /// be kept until its kernels are queued.
    pub fn write_structs(&self, items: impl IntoIterator<Item: Argument>) -> Result<Buffer> {
        let mut words = Vec::new();
        items.into_iter().for_each(|item| item.append(&mut words));
        self.write_all(&words)
    }

    /// Zeroed buffers of these sizes, for the price of one. They are freed together.
    pub fn zeroed_together<const N: usize>(&self, sizes: [usize; N]) -> Result<[Buffer; N]> {
        let padded = |size: usize| size.next_multiple_of(16);
        let whole = self.pool.zeroed(sizes.into_iter().map(padded).sum())?;
        let mut start = 0;
        Ok(sizes.map(|size| {
            start += padded(size);
            whole.slice(start - padded(size), size)
        }))
    }
}
