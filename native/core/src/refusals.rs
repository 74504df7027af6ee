//! The requests for memory that a test has asked to be refused.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Debug, Default)]
pub(crate) struct Refusals {
    requests: AtomicUsize,
    refused: Range<AtomicUsize>,
}

impl Refusals {
    /// Returns how many requests were counted before.
    pub fn start(&self, numbers: Range<usize>) -> usize {
        self.refused.start.store(numbers.start, Relaxed);
        self.refused.end.store(numbers.end, Relaxed);
        self.requests.swap(0, Relaxed)
    }

    pub fn refuses_next(&self) -> bool {
        let refused = self.refused.start.load(Relaxed)..self.refused.end.load(Relaxed);
        !refused.is_empty() && refused.contains(&self.requests.fetch_add(1, Relaxed))
    }
}
