//! The ledger through which a backend's allocator counts bytes against the limit.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::{Error, Result};

#[derive(Debug)]
pub struct Memory {
    limit: usize,
    live: AtomicUsize,
    peak: AtomicUsize,
    parent: Option<Arc<Memory>>,
    /// Of a prepaid ledger: what it has reserved from its parent, and may use.
    allowance: Option<AtomicUsize>,
    #[cfg(feature = "testing")]
    refusals: crate::refusals::Refusals,
}

impl Memory {
    pub fn new(limit: usize) -> Arc<Self> {
        Self::below(None, limit, None)
    }

    fn below(parent: Option<&Arc<Self>>, limit: usize, allowance: Option<usize>) -> Arc<Self> {
        Arc::new(Self {
            limit: parent.map_or(limit, |parent| limit.min(parent.limit)),
            live: AtomicUsize::new(0),
            peak: AtomicUsize::new(0),
            parent: parent.cloned(),
            allowance: allowance.map(AtomicUsize::new),
            #[cfg(feature = "testing")]
            refusals: Default::default(),
        })
    }

    /// A ledger with a limit of its own, whose bytes count in this one too.
    pub fn child(self: &Arc<Self>, limit: usize) -> Arc<Self> {
        Self::below(Some(self), limit, None)
    }

    /// A child that may use only what it has been [allowed](Self::allow), which is nothing at first.
    /// All of that counts as in use here, so no other user can take it.
    pub fn prepaid_child(self: &Arc<Self>, limit: usize) -> Arc<Self> {
        Self::below(Some(self), limit, Some(0))
    }

    pub fn is_prepaid(&self) -> bool {
        self.allowance.is_some()
    }

    /// Brings a prepaid ledger's allowance as near to `bytes` as its limit, its parent's room and
    /// the bytes in use let it, and returns it. Calls must take turns.
    pub fn allow(&self, bytes: usize) -> usize {
        let (Some(allowance), Some(parent)) = (&self.allowance, &self.parent) else {
            return self.limit;
        };
        let (before, wanted) =
            (allowance.load(Relaxed), bytes.min(self.limit).max(self.live_bytes()));
        if wanted <= before {
            allowance.store(wanted, Relaxed);
            parent.release(before - wanted);
            return wanted;
        }
        // Another user may take some of the room first.
        let mut more = (wanted - before).min(parent.free_bytes());
        while more > 0 && parent.add(more).is_err() {
            more = (more / 2).min(parent.free_bytes());
        }
        allowance.store(before + more, Relaxed);
        before + more
    }

    /// The most that may be in use now.
    fn bound(&self) -> usize {
        self.allowance.as_ref().map_or(self.limit, |allowance| allowance.load(Relaxed))
    }

    /// The ledger in which each of its bytes counts too.
    fn charged(&self) -> Option<&Self> {
        self.parent.as_deref().filter(|_| !self.is_prepaid())
    }

    fn release(&self, bytes: usize) {
        for memory in std::iter::successors(Some(self), |of| of.charged()) {
            memory.live.fetch_sub(bytes, Relaxed);
        }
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
        let within_limit = |live: usize| live.checked_add(bytes).filter(|&sum| sum <= self.bound());
        let before = self
            .live
            .fetch_update(Relaxed, Relaxed, within_limit)
            .map_err(|_| self.exhausted(bytes))?;
        if let Some(Err(refusal)) = self.charged().map(|parent| parent.add(bytes)) {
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
        Error::OutOfMemory { requested, in_use: self.live_bytes(), limit: self.bound() }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn live_bytes(&self) -> usize {
        self.live.load(Relaxed)
    }

    /// The most that could be reserved now.
    pub fn free_bytes(&self) -> usize {
        let above = self.charged().map_or(usize::MAX, Self::free_bytes);
        above.min(self.bound().saturating_sub(self.live_bytes()))
    }

    /// The most bytes in use at once since the last call.
    pub fn take_peak(&self) -> usize {
        self.peak.swap(self.live_bytes(), Relaxed)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.allow(0);
    }
}

#[derive(Debug)]
pub struct Reservation {
    memory: Arc<Memory>,
    bytes: usize,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.memory.release(self.bytes);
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
    fn a_prepaid_child_keeps_its_allowance_from_others() {
        let parent = Memory::new(100);
        let child = parent.prepaid_child(70);
        assert!(child.reserve(1).is_err());
        assert_eq!((child.allow(40), parent.free_bytes()), (40, 60));
        let (other, own) = (parent.reserve(50).unwrap(), child.child(99).reserve(30).unwrap());
        assert_eq!((child.free_bytes(), parent.free_bytes()), (10, 10));
        assert_eq!(child.allow(60), 50);
        drop(other);
        assert_eq!((child.allow(99), child.allow(0), parent.live_bytes()), (70, 30, 30));
        drop((child, own));
        assert_eq!(parent.live_bytes(), 0);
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
