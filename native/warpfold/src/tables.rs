//! Repeating rows, searching sorted ones, and dropping duplicates.

use warpfold_ops::tables::{distinct, leading, repeat, search};

use crate::{
    Column, Engine, Keep, LeadingRows, NullEquality, NullPolicy, OrderBy, Result, SearchSide,
};

impl Engine {
    /// Each row `count` times, and then the next.
    pub fn repeat_rows(&self, table: &[Column], count: usize) -> Result<Vec<Column>> {
        self.run(table, |backend| repeat::repeat(backend, table, count))
    }

    /// Row `i` occurs `counts[i]` times. The counts are integers, neither null nor negative.
    pub fn repeat_rows_by(&self, table: &[Column], counts: &Column) -> Result<Vec<Column>> {
        self.run(table.iter().chain([counts]), |backend| repeat::repeat_by(backend, table, counts))
    }

    /// For each row of `values`, the first or last INT32 place in a sorted table at which it could
    /// be inserted. `order` names the same columns of both, and a table out of order is refused.
    pub fn search_sorted(
        &self,
        table: &[Column],
        values: &[Column],
        order: &[OrderBy],
        side: SearchSide,
    ) -> Result<Column> {
        self.run(table.iter().chain(values), |backend| {
            search::search(backend, table, values, order, side)
        })
    }

    /// The values that differ as keys. Nulls count as one, or not at all.
    pub fn distinct_count(&self, column: &Column, nulls: NullPolicy) -> Result<usize> {
        self.run([column], |backend| distinct::count_values(backend, column, nulls))
    }

    /// With [`NullEquality::Unequal`], a row with a null at any depth differs from every other.
    pub fn distinct_row_count(&self, table: &[Column], nulls: NullEquality) -> Result<usize> {
        self.run(table, |backend| distinct::count_rows(backend, table, nulls))
    }

    /// The ascending INT32 rows whose rank in their group is at most `k`. No group is sorted.
    pub fn leading_rows(&self, table: &[Column], request: &LeadingRows) -> Result<Column> {
        self.run(table, |backend| leading::leading_rows(backend, table, request))
    }

    /// One row, or none, of those with equal keys. The rows that stay keep their order.
    pub fn drop_duplicates(
        &self,
        table: &[Column],
        keys: &[usize],
        keep: Keep,
        nulls: NullEquality,
    ) -> Result<Vec<Column>> {
        self.run(table, |backend| distinct::drop_duplicates(backend, table, keys, keep, nulls))
    }
}
