//! What every primitive works with.

use std::sync::Arc;

use warpfold_core::{Memory, Result};

use crate::workers::Workers;

pub struct CpuBackend {
    pub(crate) workers: Workers,
    pub(crate) memory: Arc<Memory>,
}

impl CpuBackend {
    /// A call uses up to `threads` threads, the caller's among them.
    pub fn new(threads: usize, memory: Arc<Memory>) -> Result<Self> {
        Ok(Self { workers: Workers::new(threads)?, memory })
    }
}
