//! Aggregation over a window around each row.

mod bounds;
mod folding;
mod framing;
mod kinds;

use self::framing::{Framing, Groups};
use super::column_at;
use crate::aggregation::Aggregation;
use crate::{Backend, Column, DType, Result, invalid};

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

/// A column by which each group's rows are already ordered. Its nulls may be at either end.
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
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Windows {
    /// Each run of rows with equal keys is a group, which no frame leaves. There may be no key.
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
    let keys = keys.iter().map(|&key| table.column(key, "the key").cloned());
    let keys = keys.collect::<Result<Vec<_>>>()?;

    let mut results = Vec::new();
    let mut framings: Vec<(&Frame, Framing)> = Vec::new();
    for over in aggregations {
        results.push(kinds::empty_result(backend, table, over)?);
        if framings.iter().all(|(frame, _)| **frame != over.frame) {
            framings.push((&over.frame, Framing::new(backend, table, &over.frame)?));
        }
    }
    if table.rows == 0 {
        return Ok(results);
    }

    let groups = Groups::new(backend, &keys)?;
    for (frame, framing) in framings {
        let found = framing.find(backend, &groups, table.rows)?;
        for (over, result) in aggregations.iter().zip(&mut results) {
            if over.frame == *frame {
                *result = kinds::aggregate(backend, table, &found, over)?;
            }
        }
    }
    Ok(results)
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
