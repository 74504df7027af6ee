//! Group-by over any number of batches.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use warpfold_ops::streaming::{Holding, SpillSpace, Stream, WaitStopper};

use crate::spilling::Spilling;
use crate::{Column, Engine, GroupBy, Memory, Result, SpilledBytes};

/// Where one streaming group-by differs from its engine's settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SpillOptions {
    /// The bytes of the backend's memory that it aims to stay within, besides the batch in hand.
    pub memory_budget: Option<usize>,
    /// How long a step that can neither spill nor take fewer rows waits for other threads to free
    /// memory, before it fails. One that could not fit even alone fails at once.
    pub memory_wait: Duration,
    /// Host bytes of its own to spill to, in place of a share of [`Settings::host_spill_limit`].
    pub host_limit: Option<usize>,
    /// In place of [`Settings::spill_dir`].
    pub directory: Option<PathBuf>,
}

/// Gives what [`Engine::group_by`] would for all its batches put end to end, in memory that follows
/// the groups. Those that outgrow the memory are spilled.
///
/// A call that is refused for its arguments changes nothing. After any other error everything is
/// freed, and each later call returns that error.
///
/// ```
/// # use warpfold::*;
/// # let engine = Engine::new(&Settings::default())?;
/// let request =
///     GroupBy { keys: vec![0], aggregations: vec![(0, Aggregation::SUM)], ..Default::default() };
/// let mut sums = StreamingGroupBy::new(&engine, request, SpillOptions::default())?;
/// for _ in 0..3 {
///     sums.add(&[engine.upload(&HostColumn::from_values(DType::INT32, &[7, 7]))?])?;
/// }
/// assert_eq!(engine.download(&sums.finish()?[1])?.values::<i64>(), [42]);
/// # Ok::<(), Error>(())
/// ```
pub struct StreamingGroupBy<'a> {
    engine: &'a Engine,
    stream: Stream,
}

impl<'a> StreamingGroupBy<'a> {
    pub fn new(engine: &'a Engine, request: GroupBy, options: SpillOptions) -> Result<Self> {
        let Spilling { host, directory } = &*engine.account().spilling;
        let space = SpillSpace::new(
            options.memory_budget.unwrap_or(usize::MAX),
            options.memory_wait,
            options.host_limit.map_or_else(|| Arc::clone(host), Memory::new),
            options.directory.unwrap_or_else(|| directory.clone()),
        );
        Ok(Self { engine, stream: Stream::new(request, space)? })
    }

    /// Every batch has the types of the first.
    pub fn add(&mut self, batch: &[Column]) -> Result<()> {
        self.engine.run(batch, |backend| self.stream.add(backend, batch))
    }

    /// Ends the input, and gives the whole result, which must fit in memory.
    pub fn finish(&mut self) -> Result<Vec<Column>> {
        self.engine.run([], |backend| self.stream.finish(backend))
    }

    /// Ends the input, and gives the result a part at a time: one or more batches, then `None`.
    pub fn next_batch(&mut self) -> Result<Option<Vec<Column>>> {
        self.engine.run([], |backend| self.stream.next_batch(backend))
    }

    /// Changes [`SpillOptions::memory_budget`]. Until the input ends, a budget too small for what
    /// is held spills it at once.
    pub fn set_memory_budget(&mut self, bytes: usize) -> Result<()> {
        self.engine.run([], |backend| self.stream.set_budget(backend, bytes))
    }

    /// For another thread to end [`SpillOptions::memory_wait`] with.
    pub fn wait_stopper(&self) -> WaitStopper {
        self.stream.wait_stopper()
    }

    /// Nothing once the input has ended.
    pub fn holding(&self) -> Holding {
        self.stream.holding()
    }

    /// The rows that have been added.
    pub fn rows(&self) -> u64 {
        self.stream.rows()
    }

    pub fn spilled(&self) -> SpilledBytes {
        self.stream.spilled()
    }
}
