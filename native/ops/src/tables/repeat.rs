//! Repeating each row of a table in place.

use warpfold_core::aggregation::Aggregation;
use warpfold_core::column::check_size;
use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr, Lane, Rounding, Type};
use warpfold_core::{Backend, Column, DType, MAX_ROWS, Result, Segments, invalid};

use super::find::first_row_where;
use crate::evaluate::compute;
use crate::gather::gather_all;
use crate::reading::read;
use crate::reduce::reduce;
use crate::rows::{offsets_of_sizes, ramp, segment_of_rows};
use crate::table_rows;

pub fn repeat(backend: &dyn Backend, table: &[Column], count: usize) -> Result<Vec<Column>> {
    let total = table_rows(table)?.saturating_mul(count);
    check_size(total, "rows")?;
    let sources = compute(backend, &[ramp(backend, 0, 1, total)?], |of| {
        let divisor = count.clamp(1, MAX_ROWS) as u128;
        Ok(of[0].map(Type::INT, of[0].term().over(divisor, Rounding::TowardZero)))
    })?;
    gather_all(backend, table, &sources)
}

/// Row `i` occurs `counts[i]` times.
pub fn repeat_by(backend: &dyn Backend, table: &[Column], counts: &Column) -> Result<Vec<Column>> {
    let rows = table_rows(table)?;
    if counts.dtype().family() != Family::Integer {
        return Err(invalid!("the counts are {}; use integers", counts.type_name()));
    }
    if counts.rows() != rows {
        return Err(invalid!("the counts have {} rows where the table has {rows}", counts.rows()));
    }
    if rows == 0 {
        return Ok(table.iter().map(Column::emptied).collect());
    }
    let counts = std::slice::from_ref(counts);
    let is_wrong = |of: &[Expr]| !of[0].valid() | of[0].term().is_outside((0, MAX_ROWS as i128));
    if let Some(row) = first_row_where(backend, counts, is_wrong)? {
        return Err(invalid!("the count of row {row} is null, or not from 0 to {MAX_ROWS}"));
    }
    let sizes =
        compute(backend, counts, |of| Ok(Expr::of_term(Type::INT, of[0].term().to(Lane::I32))))?;
    let total = reduce(backend, &sizes, &Aggregation::SUM, Some(DType::INT64))?;
    let total = read::<i64>(backend, total.row_buffer(), 0)? as usize;
    check_size(total, "rows")?;
    let segments = Segments::Offsets(offsets_of_sizes(backend, &sizes)?);
    gather_all(backend, table, &segment_of_rows(backend, &segments, total)?)
}
