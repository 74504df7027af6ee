//! The sources whose rows are already in the backend's memory.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use warpfold_core::buffer::Location;
use warpfold_core::{Backend, Column, Result};

use super::protocol::{Context, MORSEL_ROWS, Metrics, Operator, Poll, batch_bytes, rows_within};
use crate::batch::Batch;

/// Gives slices of a table, or of each batch that is pushed.
pub struct Slicer {
    needed: Vec<bool>,
    /// Its number, if it takes batches.
    input: Option<usize>,
    /// With its first row that has not been given.
    current: Option<(Batch, usize)>,
    metrics: Arc<Metrics>,
}

impl Slicer {
    pub fn of_table(table: &[Column], needed: Vec<bool>, metrics: Arc<Metrics>) -> Self {
        let mut slicer = Self { needed, input: None, current: None, metrics };
        slicer.start(table);
        slicer
    }

    pub fn of_input(input: usize, needed: Vec<bool>, metrics: Arc<Metrics>) -> Self {
        Self { needed, input: Some(input), current: None, metrics }
    }

    fn start(&mut self, table: &[Column]) {
        let slot = |(column, is_needed): (&Column, &bool)| is_needed.then(|| column.clone());
        let batch = Batch {
            rows: table[0].rows(),
            slots: table.iter().zip(&self.needed).map(slot).collect(),
        };
        self.current = (batch.rows > 0).then_some((batch, 0));
    }
}

impl Operator for Slicer {
    fn next(&mut self, context: &mut Context) -> Result<Poll> {
        let (batch, start) = loop {
            if let Some(current) = self.current.take() {
                break current;
            }
            let Some(input) = self.input else { return Ok(Poll::Done) };
            let pushed = &mut context.inbox.inputs[input];
            match pushed.batches.pop_front() {
                Some(table) => self.start(&table),
                None if pushed.has_ended => return Ok(Poll::Done),
                None => {
                    context.inbox.wanted = input;
                    return Ok(Poll::Input);
                }
            }
        };
        let backend = context.backend;
        let most = rows_within(batch_bytes(backend), batch.rows, batch.bytes());
        // What the operators learn from a short first slice settles how they cut the others.
        let is_first = self.metrics.rows.load(Relaxed) == 0 && backend.location() == Location::Host;
        let most = if is_first { most.min(MORSEL_ROWS * backend.threads()) } else { most };
        let end = batch.rows.min(start + most);
        let slice = self.metrics.time(|| batch.slice(backend, start..end))?;
        self.current = (end < batch.rows).then_some((batch, end));
        Ok(self.metrics.give(slice))
    }

    fn spill(&mut self, _: &dyn Backend) -> Result<()> {
        Ok(())
    }
}
