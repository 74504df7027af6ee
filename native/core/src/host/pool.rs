//! Freed blocks, kept for a moment: faulting in fresh pages takes longer than most work on them.
//!
//! A block here is not live, so no ledger counts it. Kept and live bytes together still stay within
//! the limit of the engine at hand, and an idle process soon keeps nothing.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::block::{Block, trim_heap};
use crate::memory::Memory;

/// The system allocator reuses smaller blocks well by itself.
const LEAST_KEPT: usize = 16 << 10;
/// At most the memory limit over this is kept.
const KEPT_SHARE: usize = 4;
/// A block that is not taken for this long goes back to the system, within as long again.
const KEPT_FOR: Duration = Duration::from_secs(2);

/// At least `bytes`, and whether they are known to be zeros. `None` if the system has none.
pub fn take(memory: &Memory, bytes: usize) -> Option<(Block, bool)> {
    if bytes < LEAST_KEPT {
        return Some((Block::small(bytes)?, true));
    }
    // Eight sizes for each power of two.
    let bytes = bytes.checked_next_multiple_of(1 << (bytes.ilog2() - 3))?;
    let mut pool = pool();
    if let Some((block, _)) = pool.by_size.get_mut(&bytes).and_then(Vec::pop) {
        pool.bytes -= bytes;
        return Some((block, false));
    }
    let crowded = pool.bytes > memory.root().free_bytes();
    drop(pool);
    let block = (!crowded).then(|| Block::large(bytes)).flatten().or_else(|| {
        release(Duration::ZERO);
        Block::large(bytes)
    });
    Some((block?, true))
}

pub fn give_back(memory: &Memory, block: Block) {
    if block.len() < LEAST_KEPT {
        return;
    }
    let room = (memory.root().limit() / KEPT_SHARE).min(memory.root().free_bytes());
    let mut pool = pool();
    if pool.bytes + block.len() > room {
        return;
    }
    if !pool.is_swept {
        let sweeper = std::thread::Builder::new().name("warpfold-sweeper".into());
        pool.is_swept = sweeper.spawn(sweep).is_ok();
    }
    if pool.is_swept {
        pool.bytes += block.len();
        pool.by_size.entry(block.len()).or_default().push((block, Instant::now()));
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
            drop(pool);
            return trim_heap();
        }
    }
}

/// Frees the blocks that have been kept for at least `age`.
fn release(age: Duration) {
    let (mut old, mut pool) = (Vec::new(), pool());
    for blocks in pool.by_size.values_mut() {
        old.extend(blocks.drain(..blocks.partition_point(|(_, freed)| freed.elapsed() >= age)));
    }
    pool.bytes -= old.iter().map(|(block, _)| block.len()).sum::<usize>();
    // Unmapping is slow, so it happens after this.
    drop(pool);
}
