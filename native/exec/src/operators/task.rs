//! Some consecutive rows on their way through a pipeline's stages, on one thread at a time.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use warpfold_core::{Backend, Error, Result};
use warpfold_ops::streaming::is_shortage;

use super::early_filter::EarlyFilter;
use super::join::Probing;
use super::protocol::is_worth_halving;
use super::scan::{Read, Reader};
use super::stage::{Counts, Stage};
use crate::batch::Batch;

/// A task pauses after it has come back this often to rows that have yet more matches.
const MOST_PROBES: usize = 32;

/// With the stage that its rows go to next.
enum Piece {
    Rows(usize, Batch),
    Probing(usize, Box<Probing>),
}

/// Why a task went no further.
pub enum Stop {
    /// It can be tried again.
    Short(Error),
    Failed(Error),
}

#[derive(Default)]
pub struct Task {
    /// The next is the last.
    waiting: Vec<Piece>,
    /// Of the rows after those.
    pub reader: Option<Reader>,
    pub ready: VecDeque<Batch>,
    /// What comes after `ready`.
    pub stop: Option<Stop>,
    /// The bytes that have gone into the stages, and come out.
    pub traffic: (usize, usize),
}

pub struct Work<'a> {
    pub stages: &'a [Stage],
    pub early_filter: Option<&'a EarlyFilter>,
    pub cancelled: &'a AtomicBool,
    /// A task pauses when it has this many bytes ready.
    pub budget: usize,
}

impl Task {
    pub fn of(batch: Batch) -> Self {
        Self::from_stage(0, batch)
    }

    pub fn from_stage(stage: usize, batch: Batch) -> Self {
        Self { waiting: vec![Piece::Rows(stage, batch)], ..Self::default() }
    }

    /// Of rows that are in the join before this stage.
    pub fn probing(stage: usize, probing: Box<Probing>) -> Self {
        Self { waiting: vec![Piece::Probing(stage, probing)], ..Self::default() }
    }

    pub fn reading(reader: Reader) -> Self {
        Self { reader: Some(reader), ..Self::default() }
    }

    pub fn is_finished(&self) -> bool {
        self.waiting.is_empty() && self.reader.is_none() && self.stop.is_none()
    }

    pub fn advance(&mut self, backend: &dyn Backend, work: &Work) {
        self.stop.take_if(|stop| matches!(stop, Stop::Short(_)));
        let mut held: usize = self.ready.iter().map(Batch::bytes).sum();
        let mut probes = 0;
        while self.stop.is_none()
            && held <= work.budget
            && probes < MOST_PROBES
            && !work.cancelled.load(Relaxed)
        {
            match self.waiting.pop().or_else(|| Some(Piece::Rows(0, self.read(backend, work)?))) {
                Some(Piece::Rows(stage, batch)) => held += self.pass(backend, work, stage, batch),
                Some(Piece::Probing(stage, probing)) => {
                    probes += usize::from(self.probe(backend, stage, probing))
                }
                None => return,
            }
        }
    }

    /// Takes rows as far as the end or the next join, and gives the bytes that have become ready.
    fn pass(&mut self, backend: &dyn Backend, work: &Work, stage: usize, batch: Batch) -> usize {
        match through(backend, work.stages, stage, batch.clone()) {
            Ok(Some(Piece::Rows(_, output))) => {
                let bytes = output.bytes();
                self.traffic = (self.traffic.0 + batch.bytes(), self.traffic.1 + bytes);
                self.ready.extend((output.rows > 0).then_some(output));
                return bytes;
            }
            Ok(probing) => self.waiting.extend(probing),
            Err(error) => {
                self.stop = self
                    .recover(backend, work, stage, batch, error)
                    .unwrap_or_else(|error| Some(Stop::Failed(error)));
            }
        }
        0
    }

    /// Says whether there is more.
    fn probe(&mut self, backend: &dyn Backend, stage: usize, mut probing: Box<Probing>) -> bool {
        let (outcome, has_more) = (probing.next(backend), !probing.is_done());
        self.waiting.extend(has_more.then_some(Piece::Probing(stage, probing)));
        match outcome {
            Ok(batch) => self.waiting.extend(batch.map(|batch| Piece::Rows(stage, batch))),
            Err(error) if is_shortage(&error) => self.stop = Some(Stop::Short(error)),
            Err(error) => self.stop = Some(Stop::Failed(error)),
        }
        has_more
    }

    fn read(&mut self, backend: &dyn Backend, work: &Work) -> Option<Batch> {
        match self.reader.as_mut()?.next(backend, work.early_filter) {
            Ok(Read::Batch(batch)) => return Some(batch),
            Ok(Read::Waiting) => {}
            Ok(Read::Done) => self.reader = None,
            Err(error) if is_shortage(&error) => self.stop = Some(Stop::Short(error)),
            Err(error) => self.stop = Some(Stop::Failed(error)),
        }
        None
    }

    /// Takes the rows in halves if they need less memory so, or to give those before an error: a
    /// limit above may never ask for the row that has it.
    fn recover(
        &mut self,
        backend: &dyn Backend,
        work: &Work,
        stage: usize,
        batch: Batch,
        error: Error,
    ) -> Result<Option<Stop>> {
        let keeps_rows = !matches!(work.stages.last(), Some(Stage::Fold(_)));
        let halves = match error {
            Error::Arithmetic(_) => keeps_rows && batch.rows > 1,
            _ => is_shortage(&error) && is_worth_halving(batch.rows, batch.bytes()),
        };
        if halves {
            let middle = batch.rows / 2;
            self.waiting.extend([
                Piece::Rows(stage, batch.slice(backend, middle..batch.rows)?),
                Piece::Rows(stage, batch.slice(backend, 0..middle)?),
            ]);
            return Ok(None);
        }
        self.waiting.push(Piece::Rows(stage, batch));
        if is_shortage(&error) { Ok(Some(Stop::Short(error))) } else { Err(error) }
    }
}

/// From the `first` stage on. `None` if a join has spilled the rows.
fn through(
    backend: &dyn Backend,
    stages: &[Stage],
    first: usize,
    mut batch: Batch,
) -> Result<Option<Piece>> {
    let (mut counts, mut at) = (Counts::new(), first);
    let piece = loop {
        match stages.get(at).filter(|_| batch.rows > 0) {
            Some(Stage::Join(join)) => {
                break join.probe(backend, batch)?.map(|of| Piece::Probing(at + 1, of));
            }
            Some(stage) => batch = stage.apply(backend, batch, &mut counts)?,
            None => break Some(Piece::Rows(at, batch)),
        }
        at += 1;
    };
    counts.into_iter().for_each(|(metrics, rows)| metrics.count(rows));
    Ok(piece)
}
