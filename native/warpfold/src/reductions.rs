//! Reductions, scans and reduce-by-key.

use warpfold_ops::{reduce, runs, scan};

use crate::{
    Aggregation, Column, DType, Engine, GroupByOptions, GroupScan, NullPolicy, ReplacePolicy,
    Result, RunsRequest, ScanType,
};

impl Engine {
    /// One row, of the type `to`. By default that is the column's own for a sum, a product, a sum
    /// of squares and any statistic of floats, and otherwise the type that group-by gives.
    pub fn reduce(
        &self,
        column: &Column,
        aggregation: &Aggregation,
        to: Option<DType>,
    ) -> Result<Column> {
        self.run([column], |backend| reduce::reduce(backend, column, aggregation, to))
    }

    /// As [`Self::reduce`], of the rows at which the BOOL8 `mask` is valid and true. Only a kind that
    /// needs all the values at once copies them. ARGMIN and ARGMAX still count all the rows.
    pub fn reduce_where(
        &self,
        column: &Column,
        mask: &Column,
        aggregation: &Aggregation,
        to: Option<DType>,
    ) -> Result<Column> {
        self.run([column, mask], |backend| {
            reduce::reduce_where(backend, column, mask, aggregation, to)
        })
    }

    /// Row `i` reduces the rows from INT32 `offsets[i]` up to `offsets[i + 1]`. It is null if there
    /// are none, or with [`NullPolicy::Include`] if any is null.
    pub fn segmented_reduce(
        &self,
        column: &Column,
        offsets: &Column,
        aggregation: &Aggregation,
        nulls: NullPolicy,
        to: Option<DType>,
    ) -> Result<Column> {
        self.run([column, offsets], |backend| {
            reduce::segmented_reduce(backend, column, offsets, aggregation, nulls, to)
        })
    }

    /// As [`Self::segmented_reduce`], of the elements of each list. A null list gives null.
    pub fn list_reduce(
        &self,
        lists: &Column,
        aggregation: &Aggregation,
        nulls: NullPolicy,
        to: Option<DType>,
    ) -> Result<Column> {
        self.run([lists], |backend| reduce::list_reduce(backend, lists, aggregation, nulls, to))
    }

    /// What group-by gives for the elements of each list. An empty list is like a group with no
    /// valid value, and a null list is whatever its offsets enclose.
    pub fn aggregate_lists(&self, lists: &Column, aggregation: &Aggregation) -> Result<Column> {
        self.run([lists], |backend| reduce::aggregate_lists(backend, lists, aggregation))
    }

    /// A running result for each row, in the column's own type unless it is a rank.
    pub fn scan(
        &self,
        column: &Column,
        aggregation: &Aggregation,
        scan_type: ScanType,
        nulls: NullPolicy,
    ) -> Result<Column> {
        self.run([column], |backend| scan::scan(backend, column, aggregation, scan_type, nulls))
    }

    /// Puts the nearest valid value on one side in place of each null that has one.
    pub fn fill_nulls(&self, column: &Column, policy: ReplacePolicy) -> Result<Column> {
        self.run([column], |backend| scan::fill_nulls(backend, column, policy))
    }

    /// The keys of every row, then a column for each request, stably sorted by key.
    pub fn scan_groups(
        &self,
        table: &[Column],
        keys: &[usize],
        options: &GroupByOptions,
        requests: &[(usize, GroupScan)],
    ) -> Result<Vec<Column>> {
        self.run(table, |backend| scan::scan_groups(backend, table, keys, options, requests))
    }

    /// The key and the result of each run of equal neighbouring keys, in run order.
    pub fn reduce_by_key(
        &self,
        keys: &Column,
        values: &Column,
        request: &RunsRequest,
    ) -> Result<[Column; 2]> {
        self.run([keys, values], |backend| runs::reduce_by_key(backend, keys, values, request))
    }

    /// For each line of an array, the result of its first `lengths[line]` values.
    pub fn ragged_reduce(
        &self,
        values: &Column,
        lengths: &Column,
        request: &RunsRequest,
    ) -> Result<Column> {
        self.run([values, lengths], |backend| {
            runs::ragged_reduce(backend, values, lengths, request)
        })
    }
}
