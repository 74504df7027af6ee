//! The whole result as one batch.

use warpfold_core::expr::Field;
use warpfold_core::{Backend, Column, Result};

use super::protocol::{Context, Operator, Poll};
use crate::batch::Batch;
use crate::moves::join;
use crate::schema::empty_column;

/// It is the last operator, and alone may give a batch of no rows.
pub struct Collect {
    input: Option<Box<dyn Operator>>,
    schema: Vec<Field>,
    /// For each column.
    parts: Vec<Vec<Column>>,
}

impl Collect {
    pub fn new(input: Box<dyn Operator>, schema: Vec<Field>) -> Self {
        Self { input: Some(input), parts: vec![Vec::new(); schema.len()], schema }
    }
}

impl Operator for Collect {
    fn next(&mut self, context: &mut Context) -> Result<Poll> {
        let Some(input) = &mut self.input else { return Ok(Poll::Done) };
        match input.next(context)? {
            Poll::Batch(batch) => {
                self.parts.iter_mut().zip(batch.columns()).for_each(|(parts, of)| parts.push(of));
                return Ok(Poll::Pending);
            }
            Poll::Done => self.input = None,
            other => return Ok(other),
        }
        // Each column's parts are freed before the next is joined.
        let column = |(parts, field): (Vec<Column>, &Field)| match parts.is_empty() {
            true => empty_column(&field.ty),
            false => join(context.backend, &parts),
        };
        let columns = self.parts.drain(..).zip(&self.schema).map(column);
        Ok(Poll::Batch(Batch::of(columns.collect::<Result<_>>()?)))
    }

    fn spill(&mut self, backend: &dyn Backend) -> Result<()> {
        self.input.as_mut().map_or(Ok(()), |input| input.spill(backend))
    }
}
