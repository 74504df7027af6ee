//! Aggregation over a window around each row.

mod bounds;
mod folding;
mod framing;
mod groups;
mod kinds;

use warpfold_core::aggregation::Aggregation;
use warpfold_core::kind::Kind;
use warpfold_core::{Backend, Column, DType, Error, Result, invalid};

use self::framing::Framing;
use self::groups::Runs;
use super::column_at;
use super::copying::{gather, gather_all};
use super::groupby::{GroupByOptions, find_groups};
use super::sort::ascending_order;
use super::transfer::read;

/// How far a frame reaches on one side of its row. A distance may be negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// To the end of the group.
    Unbounded,
    /// In a range frame, this takes in all rows with equal order values.
    CurrentRow,
    /// A number of rows (INT32), or a distance between order values; a decimal's is unscaled.
    Integer { dtype: DType, value: i128 },
    /// A distance between order values that are floats of this type.
    Float { dtype: DType, value: f64 },
    /// The index of an INT32 column without nulls, which holds a number of rows for each row.
    PerRow(usize),
}

impl Bound {
    pub const fn rows(count: i32) -> Self {
        Self::Integer { dtype: DType::INT32, value: count as i128 }
    }
}

/// A column by which each group's rows are already ordered, or else the call is refused. Its nulls
/// may be at either end, and so may its NaNs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowOrder {
    pub column: usize,
    pub descending: bool,
}

/// Which rows each row sees.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// Empty for a row frame, whose `preceding` counts the current row. Otherwise the bounds are
    /// distances between order values, both ends included.
    pub order: Vec<WindowOrder>,
    pub preceding: Bound,
    pub following: Bound,
}

impl Frame {
    /// Row `i` sees the rows from `i - preceding + 1` through `i + following`.
    pub const fn rows(preceding: i32, following: i32) -> Self {
        Self {
            order: Vec::new(),
            preceding: Bound::rows(preceding),
            following: Bound::rows(following),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct OverWindow {
    pub column: usize,
    pub aggregation: Aggregation,
    /// For LEAD and LAG, a column with each row's result when its target is outside the frame.
    pub defaults: Option<usize>,
    pub frame: Frame,
    /// The result is null when the frame has fewer valid values; or fewer rows, for the kinds that
    /// count, number, pick or collect. LEAD and LAG ignore it.
    pub min_periods: usize,
}

impl OverWindow {
    /// With no defaults, and a minimum of one period.
    pub fn new(column: usize, aggregation: Aggregation, frame: Frame) -> Self {
        Self { column, aggregation, defaults: None, frame, min_periods: 1 }
    }

    fn columns(&self) -> impl Iterator<Item = usize> {
        let Frame { order, preceding, following } = &self.frame;
        let per_row = [preceding, following].into_iter().filter_map(|bound| match bound {
            Bound::PerRow(column) => Some(*column),
            _ => None,
        });
        order.iter().map(|by| by.column).chain(per_row).chain(self.defaults).chain([self.column])
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Windows {
    /// The rows with equal keys are a group, in their input order, which no frame leaves. They
    /// need not be adjacent, but the call is faster if they are. There may be no key.
    pub keys: Vec<usize>,
    pub aggregations: Vec<OverWindow>,
}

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

const AGGREGATED: &str = "the aggregated";

/// Its columns are checked as they are asked for, so that a refusal can name their role.
#[derive(Clone, Copy)]
struct Table<'a> {
    columns: &'a [Column],
    rows: usize,
}

impl<'a> Table<'a> {
    fn column(self, index: usize, role: &str) -> Result<&'a Column> {
        let column = column_at(self.columns, index, role)?;
        if column.rows() != self.rows {
            let (found, rows) = (column.rows(), self.rows);
            return Err(invalid!("{role} column has {found} rows; the window's input has {rows}"));
        }
        Ok(column)
    }
}
