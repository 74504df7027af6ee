//! The rows of the build side that are in memory.

use std::sync::Arc;

use warpfold_core::{Backend, Column, MAX_ROWS, Result};
use warpfold_ops::join::{Marks, RowSet};

use crate::batch::Batch;
use crate::indexed::IndexedRows;
use crate::moves::{join, with_one_dictionary};
use crate::plan::{Alone, JoinSpec};
use crate::schema::empty_column;

/// A table takes at most this part of the room. Making it takes a copy, and the rest is for what
/// comes of it.
const TABLE_SHARE: usize = 3;
/// About the most that an index takes, with the scratch of building it.
const INDEX_BYTES_A_ROW: usize = 48;

/// Whether so many rows are few enough for a table. `held` of their bytes are in memory already.
pub fn fits(backend: &dyn Backend, rows: usize, bytes: usize, held: usize) -> bool {
    let memory = backend.memory();
    let room = memory.free_bytes().saturating_add(held).min(memory.limit());
    rows <= MAX_ROWS / 2 && bytes + INDEX_BYTES_A_ROW * rows <= room / TABLE_SHARE
}

pub struct BuildTable {
    pub rows: Arc<IndexedRows>,
    /// If any of its rows are given alone. Without a condition, one row is marked for its whole key.
    pub marks: Option<Marks>,
    /// Set in a null-aware join whose whole build side has a row.
    pub drops_null_keys: bool,
}

impl BuildTable {
    /// Of tables that have a column for each slot that is read. There may be none.
    pub fn index(
        backend: &dyn Backend,
        spec: &JoinSpec,
        parts: &[Vec<Column>],
    ) -> Result<IndexedRows> {
        let side = &spec.build;
        let fields = side.slots.iter().zip(&side.reads).filter(|&(_, &is_read)| is_read);
        let mut columns = Vec::new();
        for (at, (field, _)) in fields.enumerate() {
            let parts: Vec<_> = parts.iter().map(|table| table[at].clone()).collect();
            columns.push(match parts.is_empty() {
                true => empty_column(&field.ty)?,
                false => join(backend, &with_one_dictionary(backend, parts)?)?,
            });
        }
        let batch = Batch::scattered(columns[0].rows(), &side.reads, columns);
        IndexedRows::new(backend, batch, &side.keys, spec.nulls, spec.lists_rows())
    }

    pub fn new(
        backend: &dyn Backend,
        spec: &JoinSpec,
        rows: Arc<IndexedRows>,
        drops_null_keys: bool,
    ) -> Result<Self> {
        let marks = (spec.build.alone != Alone::None).then(|| Marks::new(backend, rows.batch.rows));
        Ok(Self { marks: marks.transpose()?, rows, drops_null_keys })
    }

    /// Once every probing row has been seen. `None` if no marks are kept.
    pub fn matched(&self, backend: &dyn Backend, spec: &JoinSpec) -> Result<Option<RowSet>> {
        let (Some(marks), index) = (&self.marks, &self.rows.index) else { return Ok(None) };
        Ok(Some(match spec.condition.is_some() || index.is_unique() {
            true => marks.marked()?,
            false => marks.marked()?.found_by(backend, &index.look_up_own(backend)?)?,
        }))
    }
}
