//! The CUDA driver API, behind owners that free what they hold.
//!
//! All work goes to the calling thread's own stream, in order: allocating, launching and freeing.
//! So scratch may be dropped as soon as its kernels are queued, and threads never wait for each
//! other. A buffer passes to another thread only after [`Device::wait`].

mod choice;
mod device;
mod launch;
mod leases;
mod peaks;
mod pool;
mod staging;
mod status;
mod sys;

pub use choice::DeviceChoice;
pub(crate) use device::{Device, Version};
pub(crate) use launch::{Argument, BLOCK, Grid, Kernel, Module};
pub(crate) use pool::{Pool, rounded_up};
pub(crate) use staging::Staging;
