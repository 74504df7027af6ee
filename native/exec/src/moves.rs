//! Moving the rows of tables, while dictionaries stay dictionaries.

use std::ops::Range;
use std::sync::Arc;

use warpfold_core::{Backend, Column, DType, Layout, Result, Validity};
use warpfold_ops::streaming::footprint;
use warpfold_ops::{copying, encoding, gather, rows, slice};

pub fn slice(backend: &dyn Backend, table: &[Column], rows: Range<usize>) -> Result<Vec<Column>> {
    let part = |column: &Column| match rows.len() == column.rows() {
        true => Ok(column.clone()),
        false => slice::slice(backend, column, rows.clone()),
    };
    table.iter().map(part).collect()
}

/// `rows` are INT32, and in range.
pub fn gather(backend: &dyn Backend, table: &[Column], rows: &Column) -> Result<Vec<Column>> {
    table.iter().map(|column| gather::gather_encoded(backend, column, rows)).collect()
}

/// The rows whose bits are set.
pub fn select(backend: &dyn Backend, table: &[Column], kept: &Validity) -> Result<Vec<Column>> {
    let moved = rows::select(backend, &table.iter().map(indices).collect::<Vec<_>>(), kept)?;
    Ok(table.iter().zip(moved).map(|(column, moved)| like(column, moved)).collect())
}

/// One or more parts end to end. They are decoded unless they share one dictionary.
pub fn join(backend: &dyn Backend, parts: &[Column]) -> Result<Column> {
    let shares = |first| parts.iter().all(|of| values(of).is_some_and(|of| Arc::ptr_eq(first, of)));
    match parts {
        [only] => Ok(only.clone()),
        _ if values(&parts[0]).is_some_and(shares) => {
            let all: Vec<_> = parts.iter().map(indices).collect();
            Ok(like(&parts[0], copying::concatenate(backend, &all)?))
        }
        _ => copying::concatenate(backend, parts),
    }
}

/// If the parts are all dictionaries with far fewer values than rows, the same over just one.
pub fn with_one_dictionary(backend: &dyn Backend, parts: Vec<Column>) -> Result<Vec<Column>> {
    let Some(mut own) = parts.iter().map(values).collect::<Option<Vec<_>>>() else {
        return Ok(parts);
    };
    own.dedup_by(|a, b| Arc::ptr_eq(a, b));
    let all: Vec<_> = own.iter().map(|&values| Column::clone(values)).collect();
    let rows = |columns: &[Column]| columns.iter().map(Column::rows).sum::<usize>();
    if own.len() == 1 || 2 * rows(&all) > rows(&parts) || all.iter().any(|of| of.rows() == 0) {
        return Ok(parts);
    }
    let merged = encoding::encode(backend, &copying::concatenate(backend, &all)?)?;
    let (mut at, mut start) = (0, 0);
    let recode = |part: &Column| {
        if values(part).is_some_and(|values| !Arc::ptr_eq(values, own[at])) {
            (at, start) = (at + 1, start + own[at].rows());
        }
        let codes = slice::slice(backend, &merged, start..start + own[at].rows())?;
        gather::gather_encoded(backend, &codes, &indices(part))
    };
    parts.iter().map(recode).collect()
}

/// [`join`] of each column of one or more tables.
pub fn concatenate(backend: &dyn Backend, tables: &[Vec<Column>]) -> Result<Vec<Column>> {
    let parts = |at: usize| tables.iter().map(|table| table[at].clone()).collect::<Vec<_>>();
    (0..tables[0].len()).map(|at| join(backend, &parts(at))).collect()
}

/// About the bytes of a table's rows, once any dictionary has been decoded.
pub fn bytes(table: &[Column]) -> usize {
    let decoded = |column: &Column| {
        let values = values(column)?;
        Some(footprint(std::slice::from_ref(values)).div_ceil(values.rows().max(1)) * column.rows())
    };
    footprint(table) + table.iter().filter_map(decoded).sum::<usize>()
}

fn values(column: &Column) -> Option<&Arc<Column>> {
    if let Layout::Dictionary { values, .. } = column.layout() { Some(values) } else { None }
}

fn indices(column: &Column) -> Column {
    match column.layout() {
        Layout::Dictionary { indices, .. } => column.with_values(DType::INT32, indices.clone()),
        _ => column.clone(),
    }
}

/// Undoes [`indices`] for rows that were taken from it.
fn like(column: &Column, moved: Column) -> Column {
    let Some(values) = values(column).cloned() else { return moved };
    let layout = Layout::Dictionary { indices: moved.row_buffer().clone(), values };
    // SAFETY: each valid row holds an index that was valid for these values before it was moved.
    unsafe { Column::new(column.dtype(), moved.rows(), layout, moved.validity().cloned()) }
}
