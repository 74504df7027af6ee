//! Waiting for memory that other threads hold, since a stream that fails has lost its groups.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::{Error, Result};

const FIRST_PAUSE: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// How long one step may go on being tried.
#[derive(Clone, Copy, Default)]
pub struct MemoryWait(pub Duration);

impl MemoryWait {
    /// The step must lose nothing when it fails.
    pub(super) fn run<T>(self, mut step: impl FnMut() -> Result<T>) -> Result<T> {
        self.retry(step(), step)
    }

    /// As [`Self::run`], after a first try for whose failure there was no other cure.
    pub(super) fn retry<T>(
        self,
        mut outcome: Result<T>,
        mut step: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let (start, mut pause) = (Instant::now(), FIRST_PAUSE);
        while let Err(Error::OutOfMemory { requested, limit, .. }) = outcome
            && requested <= limit
            && start.elapsed() < self.0
        {
            sleep(pause);
            pause = LONGEST_PAUSE.min(2 * pause);
            outcome = step();
        }
        outcome
    }
}
