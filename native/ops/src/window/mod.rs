//! Aggregation over a window around each row.

mod bounds;
mod folding;
mod framing;
mod groups;
mod kinds;
mod request;

use warpfold_core::kind::Kind;
use warpfold_core::{Backend, Column, Error, Result, invalid};

use self::framing::Framing;
use self::groups::Runs;
use self::request::{AGGREGATED, Table};
pub use self::request::{Bound, Frame, OverWindow, WindowOrder, Windows};
use super::column_at;
use super::groupby::{GroupByOptions, find_groups};
use super::sort::ascending_order;
use crate::gather::{gather, gather_all};
use crate::reading::read;

/// A column for each aggregation, with a row for each of the input's.
pub fn windows(backend: &dyn Backend, table: &[Column], request: &Windows) -> Result<Vec<Column>> {
    let Windows { keys, aggregations } = request;
    let (Some(first), false) = (aggregations.first(), table.is_empty()) else {
        return Err(invalid!("a window needs at least one column and one aggregation"));
    };
    let table = Table { columns: table, rows: column_at(table, first.column, AGGREGATED)?.rows() };
    let key_columns = keys.iter().map(|&key| table.column(key, "the key").cloned());
    let key_columns = key_columns.collect::<Result<Vec<_>>>()?;
    let mut no_rows = Vec::new();
    for over in aggregations {
        no_rows.push(kinds::empty_result(backend, table, over)?);
        Framing::new(backend, table, &over.frame)?;
    }
    if table.rows == 0 {
        return Ok(no_rows);
    }

    let runs = Runs::WHOLE.split_by(backend, &key_columns)?;
    match runs.are_distinct(backend)? {
        true => over_runs(backend, table, &runs, aggregations, None),
        false => {
            drop(runs);
            over_scattered_groups(backend, table, request)
        }
    }
}

/// Brings each group's rows together, and takes the results back to the input's order.
fn over_scattered_groups(
    backend: &dyn Backend,
    table: Table,
    Windows { keys, aggregations }: &Windows,
) -> Result<Vec<Column>> {
    let key_columns: Vec<_> = keys.iter().map(|&key| table.columns[key].clone()).collect();
    let every_key: Vec<_> = (0..keys.len()).collect();
    let (_, groups) = find_groups(backend, &key_columns, &every_key, &GroupByOptions::default())?;
    let groups = groups.expect("there are rows, and none is dropped");

    let mut columns = table.columns.to_vec();
    for (index, column) in columns.iter_mut().enumerate() {
        if keys.contains(&index) || aggregations.iter().any(|of| of.columns().any(|c| c == index)) {
            *column = groups.arrange(backend, column)?;
        }
    }
    let key_columns: Vec<_> = keys.iter().map(|&key| columns[key].clone()).collect();
    let runs = Runs::WHOLE.split_by(backend, &key_columns)?;
    let (arranged, input_rows) = (Table { columns: &columns, ..table }, groups.row_order(backend)?);
    let mut results = over_runs(backend, arranged, &runs, aggregations, Some(&input_rows))?;
    for (over, result) in aggregations.iter().zip(&mut results) {
        if matches!(over.aggregation.kind(), Kind::ArgMin | Kind::ArgMax) {
            *result = gather(backend, &input_rows, result)?;
        }
    }
    gather_all(backend, &results, &ascending_order(backend, &[input_rows])?)
}

/// Of a valid request. If the table was rearranged, `input_rows` has where each row came from.
fn over_runs(
    backend: &dyn Backend,
    table: Table,
    runs: &Runs,
    aggregations: &[OverWindow],
    input_rows: Option<&Column>,
) -> Result<Vec<Column>> {
    let mut results = vec![None; aggregations.len()];
    for (at, OverWindow { frame, .. }) in aggregations.iter().enumerate() {
        if results[at].is_some() {
            continue;
        }
        if aggregations[..at].iter().all(|earlier| earlier.frame.order != frame.order)
            && let Some(row) = runs.first_unsorted(backend, table.columns, &frame.order)?
        {
            let row = match input_rows {
                Some(rows) => read::<u32>(backend, rows.row_buffer(), row)? as usize,
                None => row,
            };
            return Err(unsorted(&frame.order, row));
        }
        let found = Framing::new(backend, table, frame)?.find(backend, runs, table.rows)?;
        for (over, result) in aggregations.iter().zip(&mut results) {
            if over.frame == *frame {
                *result = Some(kinds::aggregate(backend, table, &found, over)?);
            }
        }
    }
    Ok(results.into_iter().flatten().collect())
}

fn unsorted(order: &[WindowOrder], row: usize) -> Error {
    let direction = |by: &WindowOrder| if by.descending { "descending" } else { "ascending" };
    let directions = order.iter().map(direction).collect::<Vec<_>>().join(", then ");
    invalid!(
        "row {row} is out of order in its group; a range window needs each group sorted by the \
         order columns ({directions}), with nulls at one end"
    )
}
