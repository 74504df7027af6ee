//! Everything that an operation needs: the device, its memory and the compiled kernels.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::available_parallelism;

use bytemuck::Pod;
use warpfold_core::{Buffer, Error, Memory, Result};

use crate::compiler::{Compiler, Fixed, Program};
use crate::driver::{Argument, Device, Module, Pool, Staging};
use crate::modules::Modules;
use crate::options::CudaOptions;

/// Far more than the queries of one application need, so that unloading is rare.
const MOST_MODULES: usize = 1024;
/// While the device works for one, the others read and upload. More would only queue for its link.
const MOST_READERS: usize = 16;

/// A program of any type.
pub(crate) trait Likely: Sync {
    fn load_on(&self, gpu: &Gpu) -> Result<()>;

    fn likely_next(&self) -> &'static [Fixed];
}

impl<P: Program> Likely for P {
    fn load_on(&self, gpu: &Gpu) -> Result<()> {
        gpu.load(self).map(drop)
    }

    fn likely_next(&self) -> &'static [Fixed] {
        self.followers()
    }
}

pub(crate) fn likely(program: impl Program) -> Box<dyn Likely> {
    Box::new(program)
}

#[derive(Clone)]
pub(crate) struct Gpu {
    pub device: Arc<Device>,
    pub pool: Arc<Pool>,
    pub staging: Arc<Staging>,
    pub readers: usize,
    compiler: Arc<Compiler>,
    modules: Arc<Modules<Module>>,
}

impl Gpu {
    pub fn open(options: &CudaOptions) -> Result<Self> {
        let device = Device::open(&options.device)?;
        // The pool makes the context, which a process that has no NVRTC must not hold.
        let compiler = Compiler::new(options, device.driver_version, device.architecture)?;
        let pool = Pool::new(&device, options.memory_limit)?;
        Ok(Self {
            compiler: compiler.into(),
            staging: Staging::new(&device, pool.memory()).into(),
            pool,
            readers: options.threads.clamp(1, MOST_READERS),
            modules: Modules::new(MOST_MODULES).into(),
            device,
        })
    }

    pub fn with_ledger(&self, memory: Arc<Memory>) -> Self {
        Self { pool: self.pool.with_ledger(memory), ..self.clone() }
    }

    pub fn describe(&self) -> String {
        let Device { ordinal, name, architecture, driver_version, .. } = &*self.device;
        format!(
            "GPU {ordinal}: {name} (sm_{architecture}), driver for CUDA {driver_version}, NVRTC {}, \
             memory limit {} MB",
            self.compiler.version(),
            self.pool.memory().limit() / 1_000_000
        )
    }

    pub fn module(&self, program: impl Program) -> Result<Arc<Module>> {
        if !program.followers().is_empty() {
            self.prepare(&program, Vec::new);
        }
        self.load(&program)
    }

    fn load(&self, program: &impl Program) -> Result<Arc<Module>> {
        // SAFETY: the compiler gives only whole cubins: NVRTC's own, or ones whose checksum holds.
        let try_load = |cubin: &[u8]| unsafe { Module::load(&self.device, cubin) };
        let load = |cubin: &[u8]| match try_load(cubin) {
            Err(Error::OutOfMemory { .. }) => self.pool.trim_fully().and_then(|()| try_load(cubin)),
            outcome => outcome,
        };
        self.modules.get(program, || self.compiler.build(program, load))
    }

    /// If the program is new, compiles it side by side with others that its caller is likely to
    /// need, and with the followers of each. A failure is left for whoever needs that one to meet.
    pub fn prepare(&self, program: &impl Program, others: impl FnOnce() -> Vec<Box<dyn Likely>>) {
        if self.modules.knows(program) {
            return;
        }
        let others = others();
        let mut programs: Vec<&dyn Likely> = vec![program];
        programs.extend(others.iter().map(Box::as_ref));
        let followers: Vec<_> = programs.iter().flat_map(|of| of.likely_next()).collect();
        programs.extend(followers.into_iter().map(|follower| follower as &dyn Likely));
        // More would only evict the first.
        programs.truncate(MOST_MODULES);
        let next = AtomicUsize::new(0);
        let load = || {
            self.device.bind()?;
            std::iter::from_fn(|| programs.get(next.fetch_add(1, Relaxed)))
                .try_for_each(|program| program.load_on(self))
        };
        std::thread::scope(|scope| {
            for _ in 0..programs.len().min(available_parallelism().map_or(1, usize::from)) {
                drop(std::thread::Builder::new().spawn_scoped(scope, load));
            }
        });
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
