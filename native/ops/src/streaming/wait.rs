//! Waiting for memory that other threads hold, since a stream that fails has lost its groups.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::sleep;
use std::time::{Duration, Instant};

use warpfold_core::{Error, Memory, Result};

const FIRST_PAUSE: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);
/// Another thread may free memory between a failure and the look at what is live, which makes the
/// step seem larger than it is. It does not do so by the same amount this many times running.
const CONFIRMATIONS: usize = 4;

/// Ends a stream's waiting for memory, from any thread.
#[derive(Clone, Debug, Default)]
pub struct WaitStopper(Arc<AtomicBool>);

impl WaitStopper {
    /// From now on a step that is short of memory fails at once, the one that is waiting too.
    pub fn stop(&self) {
        self.0.store(true, Relaxed);
    }
}

#[derive(Clone, Default)]
pub struct MemoryWait {
    /// How long one step may go on being tried.
    pub longest: Duration,
    pub stopper: WaitStopper,
}

impl MemoryWait {
    /// The step must lose nothing when it fails.
    pub(super) fn run<T>(&self, mut step: impl FnMut() -> Result<T>) -> Result<T> {
        self.retry(step(), step)
    }

    /// As [`Self::run`], after a first try for whose failure there was no other cure.
    pub(super) fn retry<T>(
        &self,
        outcome: Result<T>,
        step: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        self.retry_unless(outcome, step, |_, _| false)
    }

    /// As [`Self::retry`], for a step whose input takes `held` bytes. It is given up at once if
    /// that, its scratch and the request are more than the limit, as nobody can make room then.
    pub(super) fn retry_holding<T>(
        &self,
        memory: &Memory,
        held: usize,
        outcome: Result<T>,
        step: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let (mut last_need, mut repeats) = (0, 0);
        self.retry_unless(outcome, step, |requested, in_use| {
            let need = held + in_use.saturating_sub(memory.live_bytes()) + requested;
            repeats = if need == last_need { repeats + 1 } else { 1 };
            last_need = need;
            need > memory.limit() && repeats >= CONFIRMATIONS
        })
    }

    fn retry_unless<T>(
        &self,
        mut outcome: Result<T>,
        mut step: impl FnMut() -> Result<T>,
        mut never_fits: impl FnMut(usize, usize) -> bool,
    ) -> Result<T> {
        let (start, mut pause) = (Instant::now(), FIRST_PAUSE);
        while let Err(Error::OutOfMemory { requested, in_use, limit }) = outcome
            // The driver reports its own shortage with no limit, and no other thread can cure it.
            && requested <= limit
            && limit > 0
            && !never_fits(requested, in_use)
            && start.elapsed() < self.longest
            && !self.stopper.0.load(Relaxed)
        {
            sleep(pause);
            pause = LONGEST_PAUSE.min(2 * pause);
            outcome = step();
        }
        outcome
    }
}
