//! Runs neighbouring stages as one operator.
//!
//! On the CPU the input is cut into morsels, and each thread takes one through all the stages while
//! it is in cache. A device gets large batches instead. Either way the rows keep their order.
//! Over a scan, each thread also reads and decodes the row groups that it works on.
//!
//! The joins among the stages are built first, from the top down, and drained last, from the bottom up.

use std::collections::VecDeque;

use warpfold_core::buffer::Location;
use warpfold_core::{Backend, Result};
use warpfold_ops::streaming::is_shortage;

use super::early_filter::EarlyFilter;
use super::join::{Drained, Joiner};
use super::protocol::{Context, MORSEL_ROWS, Operator, Poll, batch_bytes, rows_within};
use super::scan::{Reader, Unopened};
use super::stage::{FEW_KEPT, Stage};
use super::task::{Stop, Task, Work};
use super::wave::Wave;
use crate::batch::Batch;

/// The threads meet after about this many morsels each.
const MORSELS_A_THREAD: usize = 16;
/// And after this many readers.
const READERS_A_THREAD: usize = 2;
/// Open readers take at most this part of the memory limit, and so do the rows that they have ready.
const READERS_SHARE: usize = 8;
/// Small batches are gathered for a device until they come to this.
const DEVICE_ROWS: usize = 1 << 24;
/// A batch of this part of a morsel is not worth copying into a larger one.
const JOINED_BELOW: usize = 8;
/// A fold whose states are over this part of its input is better given many rows at once.
const LEAST_REDUCTION: usize = 4;

pub struct Pipeline {
    /// `None` once it has ended.
    input: Option<Box<dyn Operator>>,
    /// How it ended. An error comes after the rows before it.
    ending: Result<()>,
    scan: Option<Unopened>,
    stages: Vec<Stage>,
    early_filter: Option<EarlyFilter>,
    gathered: Vec<Batch>,
    /// Their rows and bytes.
    gathered_size: (usize, usize),
    /// The rows to gather, and the tasks to run at once. Both start small and grow, so that a limit
    /// above is met with little work.
    wanted_rows: usize,
    wanted_tasks: usize,
    tasks: VecDeque<Task>,
    has_many_groups: bool,
    /// Set while the first task is tried by itself, after it ran short of memory.
    runs_alone: bool,
}

impl Pipeline {
    /// Of the rows of a scan, or else of an input.
    pub fn new(
        scan: Option<Unopened>,
        early_filter: Option<EarlyFilter>,
        input: Option<Box<dyn Operator>>,
        stages: Vec<Stage>,
    ) -> Self {
        // An aggregate needs all the rows, whatever is above it.
        let reads_all = folds(&stages);
        Self {
            input,
            ending: Ok(()),
            scan,
            stages,
            early_filter,
            gathered: Vec::new(),
            gathered_size: (0, 0),
            wanted_rows: 1,
            wanted_tasks: if reads_all { usize::MAX } else { 1 },
            tasks: VecDeque::new(),
            has_many_groups: false,
            runs_alone: false,
        }
    }

    /// With their places among the stages.
    fn joins(&self) -> impl DoubleEndedIterator<Item = (usize, &Joiner)> {
        self.stages.iter().enumerate().filter_map(|(at, stage)| Some((at, stage.as_join()?)))
    }

    /// `None` once every join has been built.
    fn build_joins(&mut self, context: &mut Context) -> Result<Option<Poll>> {
        let Some((at, join)) = self.joins().rfind(|(_, join)| join.is_building()) else {
            return Ok(None);
        };
        match join.build(context)? {
            Poll::Done => {
                (self.scan, self.input) = (None, None);
                self.stages.drain(..=at);
                Ok(Some(Poll::Pending))
            }
            other => Ok(Some(other)),
        }
    }

    /// Once there is no task.
    fn drain_joins(&mut self, backend: &dyn Backend) -> Result<Poll> {
        let Some((at, join)) = self.joins().find(|(_, join)| !join.has_ended()) else {
            return Ok(Poll::Done);
        };
        match join.drain(backend) {
            Ok(Drained::Probing(probing)) => self.tasks.push_back(Task::probing(at + 1, probing)),
            Ok(Drained::Rows(batch)) => self.tasks.push_back(Task::from_stage(at + 1, batch)),
            Ok(Drained::Pending | Drained::Done) => {}
            Err(error) if is_shortage(&error) => return Ok(Poll::Short(error)),
            Err(error) => return Err(error),
        }
        Ok(Poll::Pending)
    }

    fn gather(&mut self, context: &mut Context) -> Result<Poll> {
        let Some(input) = &mut self.input else {
            return self.ending.clone().and_then(|()| self.drain_joins(context.backend));
        };
        match input.next(context) {
            Ok(Poll::Batch(batch)) => {
                let (rows, bytes) = &mut self.gathered_size;
                (*rows, *bytes) = (*rows + batch.rows, *bytes + batch.bytes());
                self.gathered.push(batch);
                if *rows < self.wanted_rows && 2 * *bytes < batch_bytes(context.backend) {
                    return Ok(Poll::Pending);
                }
            }
            Ok(Poll::Short(_)) if !self.gathered.is_empty() => {}
            Ok(Poll::Done) => self.input = None,
            Ok(other) => return Ok(other),
            Err(error) => (self.input, self.ending) = (None, Err(error)),
        }
        self.make_tasks(context.backend).map(|()| Poll::Pending)
    }

    fn make_tasks(&mut self, backend: &dyn Backend) -> Result<()> {
        let (rows, bytes) = std::mem::take(&mut self.gathered_size);
        let (morsel, most_gathered) = match backend.location() {
            Location::Host => {
                let share = rows_within(batch_bytes(backend) / backend.threads(), rows, bytes);
                let wave = MORSEL_ROWS * MORSELS_A_THREAD * backend.threads();
                // What a filter drops is read just once, so it need not stay in cache.
                let few = self.stages.first().is_some_and(Stage::keeps_few);
                let cached = if few { FEW_KEPT * MORSEL_ROWS } else { MORSEL_ROWS };
                (if self.has_many_groups { wave } else { cached.min(share) }, wave)
            }
            Location::Device(_) => (DEVICE_ROWS, DEVICE_ROWS),
        };
        self.wanted_rows = most_gathered.min(2 * rows.max(self.wanted_rows));
        let is_cut = backend.location() == Location::Host && !self.has_many_groups;
        let mut gathered = std::mem::take(&mut self.gathered).into_iter().peekable();
        while let Some(first) = gathered.next() {
            let (mut rows, mut parts) = (first.rows, vec![first]);
            let is_small = |batch: &Batch| batch.rows < morsel / JOINED_BELOW;
            while let Some(next) =
                gathered.next_if(|next| is_small(&parts[0]) && is_small(next) && rows < morsel)
            {
                rows += next.rows;
                parts.push(next);
            }
            match Batch::concatenate(backend, &parts) {
                Err(error) if is_shortage(&error) => {
                    self.tasks.extend(parts.into_iter().map(Task::of))
                }
                joined => {
                    let (joined, mut pieces) =
                        (joined?, if is_cut { rows.div_ceil(morsel) } else { 1 });
                    if pieces > 1 && rows >= MORSEL_ROWS * backend.threads() {
                        // So that the threads end together.
                        pieces = pieces.next_multiple_of(backend.threads());
                    }
                    for piece in 0..pieces {
                        let [start, end] = [piece, piece + 1].map(|at| rows * at / pieces);
                        self.tasks.push_back(Task::of(joined.slice(backend, start..end)?));
                    }
                }
            }
        }
        Ok(())
    }

    /// Advances the first tasks, side by side.
    fn run(&mut self, context: &Context) -> Result<()> {
        let backend = context.backend;
        let (most, budget) = match &self.tasks[0].reader {
            // A task that pauses leaves its thread idle, so it may keep all of a row group.
            Some(reader) => {
                let room = backend.memory().limit() / READERS_SHARE;
                let fitting = room / reader.open_bytes(backend).max(1);
                let most = fitting.clamp(1, READERS_A_THREAD * backend.readers());
                (most, room.min(most.saturating_mul(batch_bytes(backend))))
            }
            None => (backend.threads() * MORSELS_A_THREAD, batch_bytes(backend)),
        };
        let count =
            if self.runs_alone { 1 } else { self.wanted_tasks.min(most).min(self.tasks.len()) };
        // The very first batch may be all that a limit above needs.
        let budget = if self.wanted_tasks == 1 { 0 } else { budget / count };
        self.wanted_tasks = self.wanted_tasks.saturating_mul(4);
        let work = Work {
            stages: &self.stages,
            early_filter: self.early_filter.as_ref(),
            cancelled: context.cancelled,
            budget,
        };
        let goes_on = count == most && count > 1 && folds(&self.stages);
        Wave { work, count, goes_on }.run(backend, &mut self.tasks)
    }

    fn readers(&mut self) -> impl Iterator<Item = &mut Reader> {
        self.tasks.iter_mut().filter_map(|task| task.reader.as_mut())
    }
}

fn folds(stages: &[Stage]) -> bool {
    matches!(stages.last(), Some(Stage::Fold(_)))
}

impl Operator for Pipeline {
    fn next(&mut self, context: &mut Context) -> Result<Poll> {
        if let Some(poll) = self.build_joins(context)? {
            return Ok(poll);
        }
        if let Some(scan) = self.scan.take() {
            self.tasks.extend(scan.open(context.backend)?.into_iter().map(Task::reading));
        }
        if !context.inbox.parts.is_empty() && self.tasks.iter().any(|task| task.reader.is_some()) {
            let mut parts = context.inbox.parts.drain(..);
            self.readers().try_for_each(|reader| reader.supply(&mut parts))?;
        }
        while let Some(first) = self.tasks.front_mut() {
            if let Some(batch) = first.ready.pop_front() {
                self.runs_alone = false;
                return Ok(Poll::Batch(batch));
            }
            if first.is_finished() {
                let (taken, given) = first.traffic;
                self.has_many_groups =
                    folds(&self.stages) && taken >= MORSEL_ROWS && given > taken / LEAST_REDUCTION;
                self.runs_alone = false;
                self.tasks.pop_front();
                continue;
            }
            match first.stop.take() {
                Some(Stop::Failed(error)) => return Err(error),
                Some(Stop::Short(error)) if self.runs_alone => return Ok(Poll::Short(error)),
                Some(Stop::Short(_)) => {
                    (self.runs_alone, self.wanted_tasks) = (true, 1);
                    self.tasks
                        .iter_mut()
                        .skip(1)
                        .filter_map(|task| task.reader.as_mut())
                        .for_each(Reader::suspend);
                }
                None if first.reader.as_ref().is_some_and(|of| of.needs().next().is_some()) => {
                    return Ok(Poll::Ranges(
                        self.readers().flat_map(|reader| Reader::needs(reader)).collect(),
                    ));
                }
                None => {}
            }
            return self.run(context).map(|()| Poll::Pending);
        }
        self.gather(context)
    }

    fn spill(&mut self, backend: &dyn Backend) -> Result<()> {
        self.joins().try_for_each(|(_, join)| join.spill(backend))?;
        self.input.as_mut().map_or(Ok(()), |input| input.spill(backend))
    }
}
