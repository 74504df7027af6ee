//! Some consecutive rows on their way through a pipeline's stages, on one thread at a time.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use warpfold_core::{Backend, Error, Result};
use warpfold_ops::streaming::is_shortage;

use super::early_filter::EarlyFilter;
use super::protocol::is_worth_halving;
use super::scan::{Read, Reader};
use super::stage::{Counts, Stage};
use crate::batch::Batch;

/// Why a task went no further.
pub enum Stop {
    /// It can be tried again.
    Short(Error),
    Failed(Error),
}

#[derive(Default)]
pub struct Task {
    /// The next is the last.
    waiting: Vec<Batch>,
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
        Self { waiting: vec![batch], ..Self::default() }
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
        while self.stop.is_none() && held <= work.budget && !work.cancelled.load(Relaxed) {
            let Some(batch) = self.waiting.pop().or_else(|| self.read(backend, work)) else {
                return;
            };
            match through(backend, work.stages, batch.clone()) {
                Ok(output) => {
                    let bytes = output.bytes();
                    held += bytes;
                    self.traffic = (self.traffic.0 + batch.bytes(), self.traffic.1 + bytes);
                    self.ready.extend((output.rows > 0).then_some(output));
                }
                Err(error) => {
                    self.stop = self
                        .recover(backend, work, batch, error)
                        .unwrap_or_else(|error| Some(Stop::Failed(error)));
                }
            }
        }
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
                batch.slice(backend, middle..batch.rows)?,
                batch.slice(backend, 0..middle)?,
            ]);
            return Ok(None);
        }
        self.waiting.push(batch);
        if is_shortage(&error) { Ok(Some(Stop::Short(error))) } else { Err(error) }
    }
}

fn through(backend: &dyn Backend, stages: &[Stage], mut batch: Batch) -> Result<Batch> {
    let mut counts = Counts::new();
    for stage in stages {
        if batch.rows > 0 {
            batch = stage.apply(backend, batch, &mut counts)?;
        }
    }
    counts.into_iter().for_each(|(metrics, rows)| metrics.count(rows));
    Ok(batch)
}
