//! Copying host memory on several threads.
//!
//! An upload is many copies of a fraction of a millisecond each, and waking a thread can take as
//! long. So the caller copies too, waits for no helper to start, and helpers linger between copies.

use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::yield_now;
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};
use warpfold_core::buffer::Location;
use warpfold_cpu::copy_past_cache;

/// These keep a GPU's link full.
const MOST_THREADS: usize = 12;
/// A thread takes this much at a time.
const PIECE: usize = 128 << 10;
/// A shorter copy is not worth sharing.
const LEAST_SHARED: usize = 1 << 20;
/// Spans the kernels between one batch's upload and the next.
const LINGER: Duration = Duration::from_millis(2);

pub(crate) struct Copier {
    helpers: usize,
    linger: Duration,
    /// Started by the first long copy; `None` if its threads would not start.
    pool: OnceLock<Option<ThreadPool>>,
    /// Held by the one caller whose copy is shared.
    turn: Mutex<()>,
    shared: Arc<SharedCopy>,
}

impl Copier {
    pub fn new(threads: usize, backend: Location) -> Self {
        Self {
            helpers: threads.clamp(1, MOST_THREADS) - 1,
            // The CPU backend's own threads need the cores next.
            linger: if backend == Location::Host { Duration::ZERO } else { LINGER },
            pool: OnceLock::new(),
            turn: Mutex::default(),
            shared: Arc::new(SharedCopy {
                is_for_device: backend != Location::Host,
                ..SharedCopy::default()
            }),
        }
    }

    pub fn copy(&self, mut from: &[u8], mut into: &mut [u8]) {
        assert_eq!(from.len(), into.len(), "the lengths of a copy");
        if from.len() < LEAST_SHARED {
            return into.copy_from_slice(from);
        }
        while from.len() >= LEAST_SHARED && self.helpers > 0 {
            if let Ok(_turn) = self.turn.try_lock() {
                return self.share(from, into);
            }
            let (piece, rest) = into.split_at_mut(PIECE);
            self.shared.copy(&from[..PIECE], piece);
            (from, into) = (&from[PIECE..], rest);
        }
        self.shared.copy(from, into);
    }

    /// The caller has the turn.
    fn share(&self, from: &[u8], into: &mut [u8]) {
        let shared = &*self.shared;
        self.call_helpers();
        let pieces = from.len().div_ceil(PIECE);
        shared.from.store(from.as_ptr().cast_mut(), Relaxed);
        shared.into.store(into.as_mut_ptr(), Relaxed);
        shared.len.store(from.len(), Relaxed);
        shared.unfinished.store(pieces, Relaxed);
        // Nothing from here on may panic: helpers use the slices until every piece is finished.
        shared.untaken.store(pieces, Release);
        while shared.copy_piece() {}
        while shared.unfinished.load(Acquire) > 0 {
            yield_now();
        }
    }

    fn call_helpers(&self) {
        let start = || {
            let builder = ThreadPoolBuilder::new().thread_name(|n| format!("warpfold-copier-{n}"));
            builder.num_threads(self.helpers).build().ok()
        };
        let Some(pool) = self.pool.get_or_init(start) else { return };
        for _ in self.shared.helping.load(Relaxed)..self.helpers {
            let (shared, linger) = (Arc::clone(&self.shared), self.linger);
            shared.helping.fetch_add(1, Relaxed);
            pool.spawn(move || shared.help(linger));
        }
    }
}

/// The copy in progress, in pieces.
#[derive(Default)]
struct SharedCopy {
    is_for_device: bool,

    from: AtomicPtr<u8>,
    into: AtomicPtr<u8>,
    len: AtomicUsize,
    untaken: AtomicUsize,
    unfinished: AtomicUsize,
    /// The helpers that have been called and have not left.
    helping: AtomicUsize,
}

impl SharedCopy {
    fn help(&self, linger: Duration) {
        // One that arrives just ahead of its copy must not leave at once.
        let mut leaving = Instant::now() + linger.max(Duration::from_micros(100));
        loop {
            if self.copy_piece() {
                leaving = Instant::now() + linger;
            } else if Instant::now() < leaving {
                yield_now();
            } else {
                self.helping.fetch_sub(1, Relaxed);
                return;
            }
        }
    }

    fn copy(&self, from: &[u8], into: &mut [u8]) {
        // Caching what is on its way to a device would only take more trips to memory.
        if self.is_for_device { copy_past_cache(from, into) } else { into.copy_from_slice(from) }
    }

    /// False if none is left.
    fn copy_piece(&self) -> bool {
        let Ok(left) = self.untaken.fetch_update(AcqRel, Relaxed, |left| left.checked_sub(1))
        else {
            return false;
        };
        let len = self.len.load(Relaxed);
        let start = (len.div_ceil(PIECE) - left) * PIECE;
        let (from, into, len) =
            (self.from.load(Relaxed), self.into.load(Relaxed), PIECE.min(len - start));
        // SAFETY: taking a piece shows the stores of the `share` that offered it, which keeps both
        // slices borrowed until the piece is finished. No other thread has this piece.
        let (from, into) = unsafe {
            (from_raw_parts(from.add(start), len), from_raw_parts_mut(into.add(start), len))
        };
        self.copy(from, into);
        self.unfinished.fetch_sub(1, Release);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn callers_that_compete_for_the_helpers_each_get_their_own_bytes() {
        let copier = &Copier::new(3, Location::Device(0));
        std::thread::scope(|scope| {
            for caller in 0..4 {
                scope.spawn(move || {
                    let mut from = vec![0; 3 * LEAST_SHARED];
                    fastrand::Rng::with_seed(caller).fill(&mut from);
                    for len in [0, 1, LEAST_SHARED, LEAST_SHARED + 1, from.len() - 1].repeat(4) {
                        let mut into = vec![0; len];
                        copier.copy(&from[..len], &mut into);
                        assert!(into == from[..len], "{len} bytes");
                    }
                });
            }
        });
    }
}
