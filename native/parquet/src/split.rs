//! The row groups of a local file, with a reader that fetches its own bytes.

use warpfold_core::{Backend, Result};

use crate::reader::RowGroupReader;
use crate::row_group::{Batch, RowGroup, Sieve, Step};
use crate::source::{Opened, Source};

/// A row group of a [`crate::Dataset`], which any thread can read.
#[derive(Clone, Debug)]
pub struct Split {
    source: Source,
    group: RowGroup,
}

impl Split {
    pub(crate) fn new(source: Source, group: RowGroup) -> Self {
        Self { source, group }
    }

    pub fn row_group(&self) -> &RowGroup {
        &self.group
    }

    pub fn reader(&self) -> Result<SplitReader> {
        self.reader_of(vec![self.group.clone()])
    }

    /// Of one of [`RowGroup::runs`], which is in this split's file.
    pub fn reader_of(&self, run: Vec<RowGroup>) -> Result<SplitReader> {
        Ok(SplitReader { reader: RowGroupReader::new(run)?, file: self.source.open()? })
    }
}

pub struct SplitReader {
    file: Opened,
    reader: RowGroupReader,
}

impl SplitReader {
    /// As [`RowGroupReader::next`], reading the bytes itself. `None` at the end.
    pub fn next(&mut self, backend: &dyn Backend, most_rows: usize) -> Result<Option<Batch>> {
        self.next_through(backend, most_rows, None)
    }

    /// As [`RowGroupReader::next_through`].
    pub fn next_through(
        &mut self,
        backend: &dyn Backend,
        most_rows: usize,
        sieve: Option<Sieve>,
    ) -> Result<Option<Batch>> {
        loop {
            match self.reader.next_through(backend, most_rows, sieve)? {
                Step::Batch(batch) => return Ok(Some(batch)),
                Step::Done => return Ok(None),
                Step::Needs(ranges) => self.reader.supply(self.file.read(backend, &ranges)?)?,
            }
        }
    }

    /// As [`RowGroupReader::rows_read`].
    pub fn rows_read(&self) -> u64 {
        self.reader.rows_read()
    }
}
