//! Freed blocks, kept for a moment: faulting in fresh pages takes longer than most work on them.
//!
//! A block here is not live, so no ledger counts it. Kept and live bytes together still stay within
//! the limit of the ledger at hand, and an idle process soon keeps nothing.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use warpfold_core::Memory;

use crate::processor::CACHE_LINE;

/// The system allocator reuses smaller blocks well by itself.
const LEAST_KEPT: usize = 16 << 10;
/// At most the memory limit over this is kept.
const KEPT_SHARE: usize = 4;
/// A block that is not taken for this long goes back to the system, within as long again.
const KEPT_FOR: Duration = Duration::from_secs(2);

const HUGE_PAGE: usize = 2 << 20;

/// Initialised bytes, aligned for any element.
#[derive(Default)]
pub struct Block {
    words: Vec<u128>,
    /// The words before the aligned start.
    skipped: usize,
    bytes: usize,
}

impl Block {
    /// At least `bytes`, and whether they are known to be zeros. `None` if the system has none.
    pub fn take(memory: &Memory, bytes: usize) -> Option<(Self, bool)> {
        if bytes < LEAST_KEPT {
            return Some((Self::fresh(bytes, align_of::<u128>())?, true));
        }
        // Eight sizes for each power of two.
        let bytes = bytes.checked_next_multiple_of(1 << (bytes.ilog2() - 3))?;
        let mut pool = pool();
        if let Some((block, _)) = pool.by_size.get_mut(&bytes).and_then(Vec::pop) {
            pool.bytes -= bytes;
            return Some((block, false));
        }
        let crowded = pool.bytes > memory.limit().saturating_sub(memory.live_bytes());
        drop(pool);
        let alignment = if bytes >= HUGE_PAGE { HUGE_PAGE } else { CACHE_LINE };
        let fresh = || Self::fresh(bytes, alignment);
        let block = (!crowded).then(fresh).flatten().or_else(|| {
            release(Duration::ZERO);
            fresh()
        });
        Some((block?, true))
    }

    pub fn give_back(self, memory: &Memory) {
        if self.bytes < LEAST_KEPT {
            return;
        }
        let room = (memory.limit() / KEPT_SHARE).min(memory.limit() - memory.live_bytes());
        let mut pool = pool();
        if pool.bytes + self.bytes > room {
            return;
        }
        if !pool.is_swept {
            let sweeper = std::thread::Builder::new().name("warpfold-sweeper".into());
            pool.is_swept = sweeper.spawn(sweep).is_ok();
        }
        if pool.is_swept {
            pool.bytes += self.bytes;
            pool.by_size.entry(self.bytes).or_default().push((self, Instant::now()));
        }
    }

    /// Its pages are first touched by the threads that fill it.
    fn fresh(bytes: usize, alignment: usize) -> Option<Self> {
        const WORD: usize = size_of::<u128>();
        let padded = bytes.checked_add(alignment.saturating_sub(WORD))?;
        let mut words = bytemuck::try_zeroed_vec::<u128>(padded.div_ceil(WORD)).ok()?;
        let skipped = words.as_ptr().addr().wrapping_neg() % alignment / WORD;
        prefer_huge_pages(&mut bytemuck::cast_slice_mut(&mut words[skipped..])[..bytes]);
        Some(Self { words, skipped, bytes })
    }

    #[inline]
    pub fn words(&self) -> &[u128] {
        &self.words[self.skipped..]
    }

    #[inline]
    pub fn words_mut(&mut self) -> &mut [u128] {
        &mut self.words[self.skipped..]
    }
}

struct Pool {
    /// Each block with the time it was freed, the latest last.
    by_size: BTreeMap<usize, Vec<(Block, Instant)>>,
    bytes: usize,
    /// Whether a thread is running [`sweep`].
    is_swept: bool,
}

fn pool() -> MutexGuard<'static, Pool> {
    static POOL: Mutex<Pool> =
        Mutex::new(Pool { by_size: BTreeMap::new(), bytes: 0, is_swept: false });
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

fn sweep() {
    loop {
        std::thread::sleep(KEPT_FOR);
        release(KEPT_FOR);
        let mut pool = pool();
        if pool.bytes == 0 {
            pool.is_swept = false;
            return;
        }
    }
}

/// Frees the blocks that have been kept for at least `age`.
fn release(age: Duration) {
    let (mut old, mut pool) = (Vec::new(), pool());
    for blocks in pool.by_size.values_mut() {
        old.extend(blocks.drain(..blocks.partition_point(|(_, freed)| freed.elapsed() >= age)));
    }
    pool.bytes -= old.iter().map(|(block, _)| block.bytes).sum::<usize>();
    // Unmapping is slow, so it happens after this.
    drop(pool);
}

/// With small pages, faulting a result in takes longer than computing it.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(bytes: &mut [u8]) {
    let len = bytes.len() / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the range lies within `bytes`, and this advice changes no contents. A refusal
        // only leaves the pages small.
        unsafe { libc::madvise(bytes.as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: &mut [u8]) {}
