//! How operators speak to each other.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use warpfold_core::buffer::Location;
use warpfold_core::{Backend, Column, Error, Result};
use warpfold_parquet::Bytes;

use crate::batch::Batch;

/// The rows that a CPU thread takes at a time. Fewer would not repay the planning that each
/// primitive does for a call.
pub const MORSEL_ROWS: usize = 1 << 17;
/// A batch takes at most this part of the plan's memory limit.
const BATCH_SHARE: usize = 32;
/// However much room there is. A caller looks for an interrupt between batches.
const MOST_BYTES_A_THREAD: usize = 64 << 20;
const MOST_DEVICE_BYTES: usize = 4 << 30;
/// What is computed from a row takes room too, even if no column is read.
pub const LEAST_ROW_BYTES: usize = 16;
/// When memory runs out for fewer bytes than this, halving them will not help.
const LEAST_DIVIDED: usize = 32 << 10;

pub enum Poll {
    Batch(Batch),
    /// Some work was done, and there is more.
    Pending,
    /// The caller must push a batch.
    Input,
    /// The caller must supply these bytes.
    Ranges(Vec<FileRange>),
    /// Memory ran out, and nothing was lost. Room that others make may cure it.
    Short(Error),
    Done,
}

pub trait Operator: Send {
    /// After [`Poll::Done`] or an error, it is not called again.
    fn next(&mut self, context: &mut Context) -> Result<Poll>;

    /// Moves what it can out of the backend's memory, and has its input do so.
    fn spill(&mut self, backend: &dyn Backend) -> Result<()>;
}

pub struct Context<'a> {
    pub backend: &'a dyn Backend,
    pub cancelled: &'a AtomicBool,
    pub inbox: &'a mut Inbox,
}

/// Some bytes of the file that has this place among those of a query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileRange {
    pub file: usize,
    pub bytes: Range<u64>,
}

/// What the caller has pushed or supplied.
#[derive(Default)]
pub struct Inbox {
    pub inputs: Vec<Pushed>,
    /// The input of the last [`Poll::Input`].
    pub wanted: usize,
    /// One for each of the last [`Poll::Ranges`].
    pub parts: Vec<Bytes>,
}

#[derive(Default)]
pub struct Pushed {
    pub batches: VecDeque<Vec<Column>>,
    pub has_ended: bool,
}

impl Inbox {
    pub fn clear(&mut self) {
        self.inputs.iter_mut().for_each(|input| input.batches.clear());
        self.parts.clear();
    }
}

/// How much of its sources a running plan has read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub rows: u64,
    /// `None` for batches that are pushed.
    pub total_rows: Option<u64>,
}

#[derive(Debug, Default)]
pub struct Metrics {
    pub rows: AtomicU64,
    pub nanos: AtomicU64,
    pub spilled_bytes: AtomicU64,
    /// The rows that a scan was planned to read, and then did not.
    pub skipped_rows: AtomicU64,
    /// What it chose to do as it ran.
    pub choice: OnceLock<String>,
}

impl Metrics {
    pub fn time<T>(&self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = work();
        self.nanos.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        outcome
    }

    pub fn count(&self, rows: usize) {
        self.rows.fetch_add(rows as u64, Relaxed);
    }

    pub fn note(&self, choice: String) {
        self.choice.get_or_init(|| choice);
    }

    pub fn give(&self, batch: Batch) -> Poll {
        self.count(batch.rows);
        Poll::Batch(batch)
    }
}

/// The most bytes that should pass between operators at once.
pub fn batch_bytes(backend: &dyn Backend) -> usize {
    let most = match backend.location() {
        Location::Host => MOST_BYTES_A_THREAD * backend.threads().max(4),
        Location::Device(_) => MOST_DEVICE_BYTES,
    };
    most.min(backend.memory().limit() / BATCH_SHARE)
}

/// How many of these rows fit the budget; at least one.
pub fn rows_within(budget: usize, rows: usize, bytes: usize) -> usize {
    (budget / bytes.div_ceil(rows.max(1)).max(LEAST_ROW_BYTES)).max(1)
}

/// Whether half of these rows might fit where all did not.
pub fn is_worth_halving(rows: usize, bytes: usize) -> bool {
    rows > 1 && bytes.max(rows * LEAST_ROW_BYTES) >= LEAST_DIVIDED
}
