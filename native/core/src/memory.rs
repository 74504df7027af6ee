//! The ledger through which a backend's allocator counts bytes against the limit.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::{Error, Result};

#[derive(Debug, Default)]
pub struct Memory {
    limit: usize,
    live: AtomicUsize,
    peak: AtomicUsize,
    parent: Option<Arc<Memory>>,
    #[cfg(feature = "testing")]
    refusals: crate::refusals::Refusals,
}

impl Memory {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, ..Self::default() })
    }

    /// A ledger with a limit of its own, whose bytes count in this one too.
    pub fn child(self: &Arc<Self>, limit: usize) -> Arc<Self> {
        let (limit, parent) = (limit.min(self.limit), Some(Arc::clone(self)));
        Arc::new(Self { limit, parent, ..Self::default() })
    }

    /// The ledger that has no parent.
    pub fn root(&self) -> &Self {
        self.parent.as_ref().map_or(self, |parent| parent.root())
    }

    /// Counts `bytes` as in use until the reservation is dropped.
    pub fn reserve(self: &Arc<Self>, bytes: usize) -> Result<Reservation> {
        self.add(bytes).map(|()| Reservation { memory: Arc::clone(self), bytes })
    }

    fn add(&self, bytes: usize) -> Result<()> {
        #[cfg(feature = "testing")]
        if self.refusals.refuses_next() {
            return Err(self.exhausted(bytes));
        }
        let within_limit = |live: usize| live.checked_add(bytes).filter(|&sum| sum <= self.limit);
        let before = self
            .live
            .fetch_update(Relaxed, Relaxed, within_limit)
            .map_err(|_| self.exhausted(bytes))?;
        if let Some(Err(refusal)) = self.parent.as_ref().map(|parent| parent.add(bytes)) {
            self.live.fetch_sub(bytes, Relaxed);
            return Err(refusal);
        }
        self.peak.fetch_max(before + bytes, Relaxed);
        Ok(())
    }

    /// For tests of failure: refuses the requests to come whose numbers, from 0, are in this range.
    /// Returns how many were made under the range before, unless that was empty.
    #[cfg(feature = "testing")]
    pub fn refuse_requests(&self, numbers: std::ops::Range<usize>) -> usize {
        self.refusals.start(numbers)
    }

    /// The error for a request that the limit, or the system below it, refused.
    pub fn exhausted(&self, requested: usize) -> Error {
        Error::OutOfMemory { requested, in_use: self.live_bytes(), limit: self.limit }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn live_bytes(&self) -> usize {
        self.live.load(Relaxed)
    }

    /// The most that could be reserved now.
    pub fn free_bytes(&self) -> usize {
        let above = self.parent.as_ref().map_or(usize::MAX, |parent| parent.free_bytes());
        above.min(self.limit - self.live_bytes())
    }

    /// The most bytes in use at once since the last call.
    pub fn take_peak(&self) -> usize {
        self.peak.swap(self.live_bytes(), Relaxed)
    }
}

#[derive(Debug)]
pub struct Reservation {
    memory: Arc<Memory>,
    bytes: usize,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        for memory in std::iter::successors(Some(&self.memory), |of| of.parent.as_ref()) {
            memory.live.fetch_sub(self.bytes, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_can_be_reached_but_not_passed() {
        let memory = Memory::new(100);
        let _held = memory.reserve(60).unwrap();
        for requested in [41, usize::MAX] {
            let refusal = Error::OutOfMemory { requested, in_use: 60, limit: 100 };
            assert_eq!(memory.reserve(requested).unwrap_err(), refusal);
        }
        drop(memory.reserve(40).unwrap());
        assert_eq!((memory.live_bytes(), memory.take_peak(), memory.take_peak()), (60, 100, 60));
    }

    #[test]
    fn a_child_keeps_within_both_limits() {
        let parent = Memory::new(100);
        let child = parent.child(50);
        let held = (child.reserve(30).unwrap(), parent.reserve(60).unwrap());
        assert_eq!((child.live_bytes(), child.free_bytes(), parent.live_bytes()), (30, 10, 90));
        let by_child = Error::OutOfMemory { requested: 21, in_use: 30, limit: 50 };
        assert_eq!(child.reserve(21).unwrap_err(), by_child);
        let by_parent = Error::OutOfMemory { requested: 11, in_use: 90, limit: 100 };
        assert_eq!(child.reserve(11).unwrap_err(), by_parent);
        drop(held);
        assert_eq!((child.live_bytes(), child.take_peak(), parent.live_bytes()), (0, 30, 0));
    }
}
