//! The thread pool, and how work is shared out.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};
use warpfold_core::{Error, Result, invalid};

/// The rows that one pass of a loop handles.
pub const BATCH: usize = 2048;

/// The rows that a thread takes at a time. Less work than this does not pay for waking one.
pub const MORSEL: usize = 16 * BATCH;

/// Cuts `range` into pieces of `size`; the last may be shorter.
pub fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}

/// Cuts `values` into consecutive parts of the given lengths.
pub fn split_by_lengths<T>(
    mut values: &mut [T],
    lengths: impl Iterator<Item = usize>,
) -> impl Iterator<Item = &mut [T]> {
    lengths.map(move |len| values.split_off_mut(..len).expect("the lengths fit the values"))
}

/// Hands each item to the first thread that asks.
pub struct Queue<I>(Mutex<I>);

impl<I: Iterator> Queue<I> {
    pub fn new(items: I) -> Self {
        Self(Mutex::new(items))
    }

    pub fn take(&self) -> Option<I::Item> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).next()
    }
}

#[derive(Clone, Default)]
pub struct Workers {
    /// `None` for one thread.
    pool: Option<Arc<ThreadPool>>,
}

impl Workers {
    pub fn new(threads: usize) -> Result<Self> {
        if threads == 0 {
            return Err(invalid!("threads is 0; use at least 1"));
        }
        let builder =
            ThreadPoolBuilder::new().num_threads(threads).thread_name(|n| format!("warpfold-{n}"));
        let pool = (threads > 1).then(|| builder.build()).transpose();
        let failed = |why| Error::Internal(format!("could not start {threads} threads: {why}"));
        Ok(Self { pool: pool.map_err(failed)?.map(Arc::new) })
    }

    pub fn threads(&self) -> usize {
        self.pool.as_deref().map_or(1, ThreadPool::current_num_threads)
    }

    /// The threads worth using on this many rows.
    pub fn threads_for(&self, rows: usize) -> usize {
        (rows / MORSEL).clamp(1, self.threads())
    }

    /// The pool, if this many rows are worth more than one thread.
    pub fn pool_for(&self, rows: usize) -> Option<&ThreadPool> {
        self.pool.as_deref().filter(|_| self.threads_for(rows) > 1)
    }

    /// Runs `work` on each item; `rows` measures them all together. After an error, items may be
    /// left out.
    pub fn try_each<I: Iterator + Send>(
        &self,
        rows: usize,
        items: I,
        work: impl Fn(I::Item) -> Result<()> + Sync,
    ) -> Result<()> {
        let (queue, failure) = (Queue::new(items), OnceLock::new());
        self.on_threads(rows, &|| {
            while let (None, Some(item)) = (failure.get(), queue.take()) {
                if let Err(error) = work(item) {
                    failure.get_or_init(|| error);
                }
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// [`Self::try_each`], keeping the results in the order of the items.
    pub fn try_map<I: Iterator<Item: Send>, T: Send>(
        &self,
        rows: usize,
        items: I,
        work: impl Fn(I::Item) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let items: Vec<_> = items.collect();
        let mut results: Vec<_> = items.iter().map(|_| None).collect();
        self.try_each(rows, items.into_iter().zip(&mut results), |(item, result)| {
            work(item).map(|value| *result = Some(value))
        })?;
        Ok(results.into_iter().flatten().collect())
    }

    /// Runs `work` on each item; `rows` measures them all together.
    pub fn each<I: Iterator + Send>(&self, rows: usize, items: I, work: impl Fn(I::Item) + Sync) {
        let queue = Queue::new(items);
        self.on_threads(rows, &|| std::iter::from_fn(|| queue.take()).for_each(&work));
    }

    /// Calls `work` with the rows of each morsel and its part of `output`, one value a row.
    pub fn fill<T: Send>(&self, output: &mut [T], work: impl Fn(Range<usize>, &mut [T]) + Sync) {
        let rows = output.len();
        let morsels = pieces(0..rows, MORSEL).zip(output.chunks_mut(MORSEL));
        self.each(rows, morsels, |(rows, output)| work(rows, output));
    }

    /// Runs `work` once on each thread that this many rows are worth.
    pub fn on_threads(&self, rows: usize, work: &(dyn Fn() + Sync)) {
        let Some(pool) = self.pool_for(rows) else { return work() };
        pool.in_place_scope(|scope| {
            for _ in 1..self.threads_for(rows) {
                scope.spawn(|_| work());
            }
            work();
        });
    }
}
