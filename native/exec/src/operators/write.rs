//! The result as a Parquet file.

use warpfold_core::{Backend, Result};
use warpfold_parquet::Writer;

use super::protocol::{Context, Operator, Poll};

/// It is the last operator, and gives no batch.
pub struct Write {
    input: Box<dyn Operator>,
    writer: Option<Writer>,
}

impl Write {
    pub fn new(input: Box<dyn Operator>, writer: Writer) -> Self {
        Self { input, writer: Some(writer) }
    }
}

impl Operator for Write {
    fn next(&mut self, context: &mut Context) -> Result<Poll> {
        let backend = context.backend;
        match (self.input.next(context)?, &mut self.writer) {
            (Poll::Batch(batch), Some(writer)) => {
                writer.write(backend, &batch.columns()).map(|()| Poll::Pending)
            }
            (Poll::Done, writer) => {
                writer.take().map_or(Ok(()), |writer| writer.finish(backend)).map(|()| Poll::Done)
            }
            (other, _) => Ok(other),
        }
    }

    fn spill(&mut self, backend: &dyn Backend) -> Result<()> {
        self.input.spill(backend)
    }
}
