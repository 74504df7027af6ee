//! One table's group-by, a batch of rows at a time.
//!
//! Lists, nullable structs and the like are grouped through plain columns that stand for them. Made
//! for a whole table, those would take scratch in step with its rows.

use warpfold_core::buffer::Location;
use warpfold_core::{Backend, Column, Error, Memory, Result};

use super::at_once::group_by_at_once;
use super::request::{GroupBy, Grouped};
use crate::nested::keys::grouping_bytes;
use crate::slice::slice;
use crate::streaming::{SpillSpace, Stream, footprint};
use crate::{dictionary, lowering};

/// The name, among strategies, of working in batches.
const BATCHED: &str = "batched";
/// What the stand-ins of one batch may take.
const BATCH_BYTES: usize = 24 << 20;
/// Past this many groups, scratch may follow the size of the input.
const FEW_GROUPS: usize = 5000;
/// The rows in which to look for more groups than that.
const PROBED_ROWS: usize = 1 << 15;

/// A valid request whose lowering makes stand-ins, and which has only states of fixed size.
pub struct Batches<'a> {
    table: &'a [Column],
    request: &'a GroupBy,
    /// For the whole table.
    stand_in_bytes: usize,
}

impl<'a> Batches<'a> {
    /// `None` if the request makes no stand-ins, or names a column that there is not.
    pub fn of(
        backend: &dyn Backend,
        table: &'a [Column],
        request: &'a GroupBy,
    ) -> Result<Option<Self>> {
        let mut stand_in_bytes = 0;
        for key in request.keys.iter().filter_map(|&key| table.get(key)) {
            stand_in_bytes += grouping_bytes(key, request.options.ignore_null_keys);
            stand_in_bytes += dictionary::key_form_bytes(backend, key)?;
        }
        for (index, aggregation) in &request.aggregations {
            let bytes = |values| lowering::stand_in_bytes(aggregation, values);
            stand_in_bytes += table.get(*index).map_or(0, bytes);
        }
        Ok((stand_in_bytes > 0).then_some(Self { table, request, stand_in_bytes }))
    }

    /// Works at once where that keeps within the bounds on scratch and the memory is there.
    pub fn group(&self, backend: &dyn Backend) -> Result<Grouped> {
        if self.are_needed(backend)? {
            return self.stream(backend);
        }
        match group_by_at_once(backend, self.table, self.request) {
            Err(Error::OutOfMemory { .. }) if self.rows() > PROBED_ROWS => self.stream(backend),
            outcome => outcome,
        }
    }

    pub fn are_needed(&self, backend: &dyn Backend) -> Result<bool> {
        if self.batch_rows() >= self.rows() {
            return Ok(false);
        }
        if self.stand_in_bytes > footprint(self.table) {
            return Ok(true);
        }
        let probe = self.batch(backend, 0, PROBED_ROWS.min(self.batch_rows()))?;
        let keys = GroupBy { keys: self.request.keys.clone(), ..GroupBy::default() };
        Ok(group_by_at_once(backend, &probe, &keys)?.columns[0].rows() <= FEW_GROUPS)
    }

    pub fn first(&self, backend: &dyn Backend) -> Result<Vec<Column>> {
        self.batch(backend, 0, self.batch_rows())
    }

    fn rows(&self) -> usize {
        self.table[0].rows()
    }

    fn batch_rows(&self) -> usize {
        self.rows().div_ceil(self.stand_in_bytes.div_ceil(BATCH_BYTES))
    }

    fn batch(&self, backend: &dyn Backend, start: usize, rows: usize) -> Result<Vec<Column>> {
        let rows = start..self.rows().min(start + rows);
        self.table.iter().map(|column| slice(backend, column, rows.clone())).collect()
    }

    fn stream(&self, backend: &dyn Backend) -> Result<Grouped> {
        // Many groups are set aside by partition, on the host and never on disk.
        let host = match backend.location() {
            Location::Host => backend.memory().clone(),
            _ => Memory::new(usize::MAX),
        };
        let space = SpillSpace::without_disk(footprint(self.table) + BATCH_BYTES, host);
        let mut stream = Stream::new(self.request.clone(), space)?;
        for start in (0..self.rows()).step_by(self.batch_rows()) {
            stream.add(backend, &self.batch(backend, start, self.batch_rows())?)?;
        }
        Ok(Grouped { columns: stream.finish(backend)?, strategy: BATCHED })
    }
}
