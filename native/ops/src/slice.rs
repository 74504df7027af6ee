//! Sharing a range of rows.

use std::ops::Range;

use warpfold_core::{Backend, Column, Result, invalid};

use crate::derive::Derive;
use crate::reading::read;

/// Shares the column's data.
pub fn slice(backend: &dyn Backend, column: &Column, rows: Range<usize>) -> Result<Column> {
    if rows.start > rows.end || rows.end > column.rows() {
        let Range { start, end } = rows;
        return Err(invalid!(
            "rows {start} to {end} are not a range within 0 to {}",
            column.rows()
        ));
    }
    if rows.is_empty() {
        return Ok(column.emptied());
    }
    let len = rows.len();
    column.share_rows(rows, &|offsets| {
        Ok(read::<u32>(backend, offsets, 0)? as usize..read::<u32>(backend, offsets, len)? as usize)
    })
}
