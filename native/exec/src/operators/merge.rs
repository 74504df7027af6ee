//! Sorted runs outside the backend's memory, and how they are merged.
//!
//! A merge loads the front of each run, and sorts those rows together. All up to the first that
//! ends a run's front are in their final order, since the rest of every run comes after that one.

use std::collections::VecDeque;

use warpfold_core::{Backend, Column, Result};
use warpfold_ops::slice::slice as slice_column;
use warpfold_ops::sort::{OrderBy, sort_order};
use warpfold_ops::streaming::{Stored, footprint};

use crate::moves::{concatenate, slice};

/// Sorted rows, in chunks.
pub type Run = VecDeque<Stored>;

/// A table, and its INT32 rows in order.
#[derive(Clone)]
pub struct Sorted {
    pub table: Vec<Column>,
    pub rows: Column,
}

impl Sorted {
    /// The first `limit` rows of one or more tables. Those that tie keep their order.
    pub fn of(
        backend: &dyn Backend,
        table: Vec<Column>,
        order: &[OrderBy],
        limit: usize,
    ) -> Result<Self> {
        let rows = sort_order(backend, &table, order)?;
        Ok(Self { rows: slice_column(backend, &rows, 0..limit.min(rows.rows()))?, table })
    }
}

struct Cursor {
    /// The rows that are loaded, and have not been given.
    front: Vec<Vec<Column>>,
    rest: Run,
}

/// Of runs in the order in which their rows came.
pub struct Merge(Vec<Cursor>);

impl Merge {
    pub fn new(runs: impl Iterator<Item = Run>) -> Self {
        Self(runs.map(|rest| Cursor { front: Vec::new(), rest }).collect())
    }

    /// One or more rows. A shortage of memory loses none.
    pub fn next(&mut self, backend: &dyn Backend, order: &[OrderBy]) -> Result<Option<Sorted>> {
        self.0.retain(|cursor| !cursor.front.is_empty() || !cursor.rest.is_empty());
        for Cursor { front, rest } in &mut self.0 {
            // A short front would end the step early for all the runs.
            let held: usize = front.iter().map(|table| footprint(table)).sum();
            if let Some(chunk) =
                rest.front().filter(|chunk| front.is_empty() || 2 * held < chunk.bytes())
            {
                front.push(chunk.load(backend)?);
                rest.pop_front();
            }
        }
        let fronts: Vec<_> = self.0.iter().flat_map(|cursor| cursor.front.clone()).collect();
        if fronts.is_empty() {
            return Ok(None);
        }
        let table = concatenate(backend, &fronts)?;
        drop(fronts);
        let (mut ranges, mut end) = (Vec::new(), 0);
        for cursor in &mut self.0 {
            let start = end;
            end += cursor.front.iter().map(|table| table[0].rows()).sum::<usize>();
            cursor.front = vec![slice(backend, &table, start..end)?];
            ranges.push(start..end);
        }
        let rows = sort_order(backend, &table, order)?;
        let (mut given, mut is_safe) = (0, true);
        backend.download(rows.row_buffer(), &mut |_, chunk| {
            for &row in bytemuck::cast_slice::<_, u32>(chunk) {
                if !is_safe {
                    break;
                }
                let run = ranges.partition_point(|range| range.end <= row as usize);
                (ranges[run].start, given) = (ranges[run].start + 1, given + 1);
                is_safe = !ranges[run].is_empty() || self.0[run].rest.is_empty();
            }
            Ok(())
        })?;
        for (cursor, range) in self.0.iter_mut().zip(ranges) {
            cursor.front.clear();
            cursor
                .front
                .extend((!range.is_empty()).then(|| slice(backend, &table, range)).transpose()?);
        }
        Ok(Some(Sorted { rows: slice_column(backend, &rows, 0..given)?, table }))
    }
}
