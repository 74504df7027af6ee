//! The first rows.

use std::sync::Arc;

use warpfold_core::{Backend, Result};

use super::protocol::{Context, Metrics, Operator, Poll};

pub struct Limit {
    /// Dropped with all that it holds once there are enough rows.
    input: Option<Box<dyn Operator>>,
    wanted: usize,
    metrics: Arc<Metrics>,
}

impl Limit {
    pub fn new(input: Box<dyn Operator>, wanted: usize, metrics: Arc<Metrics>) -> Self {
        Self { input: (wanted > 0).then_some(input), wanted, metrics }
    }
}

impl Operator for Limit {
    fn next(&mut self, context: &mut Context) -> Result<Poll> {
        let Some(input) = &mut self.input else { return Ok(Poll::Done) };
        let batch = match input.next(context)? {
            Poll::Batch(batch) => batch,
            other => return Ok(other),
        };
        let rows = 0..batch.rows.min(self.wanted);
        self.wanted -= rows.len();
        self.input.take_if(|_| self.wanted == 0);
        Ok(self.metrics.give(self.metrics.time(|| batch.slice(context.backend, rows))?))
    }

    fn spill(&mut self, backend: &dyn Backend) -> Result<()> {
        self.input.as_mut().map_or(Ok(()), |input| input.spill(backend))
    }
}
