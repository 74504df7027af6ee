//! How kernels report overflows.

use std::cell::RefCell;
use std::rc::Rc;

use warpfold_core::fold::may_have_wrapped;
use warpfold_core::{Buffer, Result};

use crate::gpu::Gpu;

/// Reads a `FirstRow` in `common/overflow.cuh`: a zeroed word, or nothing if there is no check.
pub(crate) fn first_row(gpu: &Gpu, word: &Buffer) -> Result<Option<usize>> {
    let complement = if word.is_empty() { 0 } else { gpu.read::<u32>(word)? };
    Ok((complement != 0).then_some(!complement as usize))
}

/// The word that a fold's watched sums set when they may have wrapped. Clones share it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Alarm(Rc<RefCell<Buffer>>);

impl Alarm {
    /// Made at first need, so that a fold which watches nothing pays nothing.
    pub fn word(&self, gpu: &Gpu) -> Result<Buffer> {
        if self.0.borrow().is_empty() {
            self.0.replace(gpu.pool.zeroed(size_of::<u32>())?);
        }
        Ok(self.0.borrow().clone())
    }

    /// The folds that `work` queues get this zeroed word instead, which the caller must read.
    pub fn redirected<T>(&self, word: Buffer, work: impl FnOnce() -> T) -> T {
        let own = self.0.replace(word);
        let result = work();
        self.0.replace(own);
        result
    }

    /// Waits for the folds, if any has watched a sum.
    pub fn check(&self, gpu: &Gpu) -> Result<()> {
        let word = self.0.take();
        if !word.is_empty() && gpu.read::<u32>(&word)? != 0 {
            return Err(may_have_wrapped());
        }
        Ok(())
    }
}
