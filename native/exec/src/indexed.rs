//! Rows with an index of their keys: the build side of a join.

use std::ops::Range;
use std::sync::Arc;

use warpfold_core::expr::Field;
use warpfold_core::{Backend, Column, Result, invalid};
use warpfold_ops::join::{IndexOptions, JoinIndex, NullKeys};
use warpfold_ops::streaming::is_shortage;

use crate::batch::Batch;
use crate::schema::find;
use crate::table::{NamedTable, check_location};

/// A table of fewer rows is read from the nearest cache. More cost as much to arrange as that saves.
const ARRANGED_ROWS: Range<usize> = 1 << 13..1 << 23;

#[derive(Debug)]
pub struct IndexedRows {
    /// It may have no rows, and they may be in another order than they came in.
    pub batch: Batch,
    pub keys: Vec<usize>,
    pub index: JoinIndex,
}

impl IndexedRows {
    pub fn new(
        backend: &dyn Backend,
        mut batch: Batch,
        keys: &[usize],
        nulls: NullKeys,
        lists_rows: bool,
    ) -> Result<Self> {
        let options = IndexOptions { nulls, lists_rows, strategy: None };
        let mut index = JoinIndex::new(backend, &batch.at(keys), options)?;
        if ARRANGED_ROWS.contains(&batch.rows) {
            let arrange = |order: &Column| batch.gather(backend, order).map(|rows| batch = rows);
            match index.arrange_by_key(backend, arrange) {
                Err(error) if is_shortage(&error) => {}
                outcome => outcome?,
            }
        }
        Ok(Self { batch, keys: keys.into(), index })
    }
}

pub fn null_keys(nulls_equal: bool) -> NullKeys {
    if nulls_equal { NullKeys::Equal } else { NullKeys::Unequal }
}

/// A table whose index is built once, for any number of joins on any threads. Clones share it.
#[derive(Clone, Debug)]
pub struct SharedTable {
    pub(crate) schema: Vec<Field>,
    pub(crate) rows: Arc<IndexedRows>,
}

impl SharedTable {
    /// Other threads may use it once the backend has been waited for.
    pub fn new(
        backend: &dyn Backend,
        table: &NamedTable,
        keys: &[&str],
        nulls_equal: bool,
    ) -> Result<Self> {
        if keys.is_empty() {
            return Err(invalid!("a shared table needs at least one key"));
        }
        check_location(backend, table.columns())?;
        let names = table.schema().iter().map(|field| &*field.name);
        let keys = keys.iter().map(|key| find(names.clone(), key)).collect::<Result<Vec<_>>>()?;
        let batch = Batch::of(table.columns().into());
        let rows = IndexedRows::new(backend, batch, &keys, null_keys(nulls_equal), true)?;
        Ok(Self { schema: table.schema().into(), rows: rows.into() })
    }

    /// About what its rows and its index take.
    pub fn bytes(&self) -> usize {
        self.rows.batch.bytes() + self.rows.index.bytes()
    }
}
