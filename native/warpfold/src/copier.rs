//! Copying host memory on several threads.

use std::sync::OnceLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// These keep a GPU's link full.
const MOST_THREADS: usize = 8;
/// A thread takes this much at a time.
const PIECE: usize = 256 << 10;
/// A shorter copy is over by the time other threads wake.
const LEAST_SHARED: usize = 1 << 20;

pub(crate) struct Copier {
    threads: usize,
    /// Started by the first long copy; `None` if its threads would not start.
    pool: OnceLock<Option<ThreadPool>>,
}

impl Copier {
    pub fn new(threads: usize) -> Self {
        Self { threads: threads.min(MOST_THREADS), pool: OnceLock::new() }
    }

    pub fn copy(&self, from: &[u8], into: &mut [u8]) {
        assert_eq!(from.len(), into.len(), "the lengths of a copy");
        match (from.len() >= LEAST_SHARED && self.threads > 1).then(|| self.pool()).flatten() {
            None => into.copy_from_slice(from),
            Some(pool) => pool.install(|| {
                let pieces = into.par_chunks_mut(PIECE).zip(from.par_chunks(PIECE));
                pieces.for_each(|(into, from)| into.copy_from_slice(from));
            }),
        }
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let builder = ThreadPoolBuilder::new().thread_name(|n| format!("warpfold-copier-{n}"));
        self.pool.get_or_init(|| builder.num_threads(self.threads).build().ok()).as_ref()
    }
}
