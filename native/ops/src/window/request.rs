//! What a window is asked.

use warpfold_core::aggregation::Aggregation;
use warpfold_core::{Column, DType, Result, invalid};

use crate::column_at;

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

    pub(super) fn columns(&self) -> impl Iterator<Item = usize> {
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

pub(super) const AGGREGATED: &str = "the aggregated";

/// Its columns are checked as they are asked for, so that a refusal can name their role.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    pub columns: &'a [Column],
    pub rows: usize,
}

impl<'a> Table<'a> {
    pub(super) fn column(self, index: usize, role: &str) -> Result<&'a Column> {
        let column = column_at(self.columns, index, role)?;
        if column.rows() != self.rows {
            let (found, rows) = (column.rows(), self.rows);
            return Err(invalid!("{role} column has {found} rows; the window's input has {rows}"));
        }
        Ok(column)
    }
}
