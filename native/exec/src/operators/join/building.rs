//! Reading a join's build side, and holding or spilling it.

use std::sync::Arc;

use warpfold_core::{Backend, Column, Result};
use warpfold_ops::streaming::{SpillSpace, is_shortage};

use super::divided::{Divider, load, partition_bits, size, weight};
use super::table::{BuildTable, fits};
use crate::batch::Batch;
use crate::indexed::IndexedRows;
use crate::moves::{bytes, concatenate, slice};
use crate::operators::protocol::{Operator, batch_bytes, is_worth_halving};
use crate::plan::JoinSpec;

pub struct Building {
    /// `None` once it has ended.
    pub input: Option<Box<dyn Operator>>,
    /// Tables with a column for each slot that is read.
    held: Vec<Vec<Column>>,
    held_size: (usize, usize),
    pub spilled: Divider,
    pub has_rows: bool,
    /// Known only in a null-aware join.
    pub has_null_key: bool,
}

impl Building {
    pub fn new(backend: &dyn Backend, spec: &JoinSpec, input: Box<dyn Operator>) -> Self {
        Self {
            input: spec.shared.is_none().then_some(input),
            held: Vec::new(),
            held_size: (0, 0),
            spilled: Divider::new(&spec.build, 0, partition_bits(backend)),
            has_rows: false,
            has_null_key: false,
        }
    }

    pub fn add(&mut self, backend: &dyn Backend, spec: &JoinSpec, batch: &Batch) -> Result<()> {
        self.hold(batch.picked(&spec.build.reads));
        self.survey(backend, spec, batch)
    }

    pub fn survey(&mut self, backend: &dyn Backend, spec: &JoinSpec, batch: &Batch) -> Result<()> {
        self.has_rows |= batch.rows > 0;
        self.has_null_key |=
            spec.is_null_aware && batch.at(&spec.build.keys)[0].null_count(backend)? > 0;
        Ok(())
    }

    fn hold(&mut self, table: Vec<Column>) {
        self.held_size = (self.held_size.0 + table[0].rows(), self.held_size.1 + bytes(&table));
        self.held.push(table);
    }

    fn release(&mut self, count: usize) {
        for table in self.held.drain(self.held.len() - count..) {
            self.held_size = (self.held_size.0 - table[0].rows(), self.held_size.1 - bytes(&table));
        }
    }

    pub fn is_full(&self, backend: &dyn Backend) -> bool {
        let (rows, bytes) = self.held_size;
        rows > 0 && !fits(backend, rows, bytes, bytes)
    }

    /// A batch at a time. A shortage loses no row.
    pub fn spill(&mut self, backend: &dyn Backend, space: &SpillSpace) -> Result<()> {
        let mut budget = batch_bytes(backend);
        while let Some(last) = self.held.last() {
            let (rows, size, mut total) = (last[0].rows(), bytes(last), 0);
            if weight(rows, size) > budget && is_worth_halving(rows, size) {
                let halves =
                    [slice(backend, last, 0..rows / 2)?, slice(backend, last, rows / 2..rows)?];
                self.release(1);
                halves.into_iter().for_each(|half| self.hold(half));
                continue;
            }
            let within = self.held.iter().rev().take_while(|table| {
                total += weight(table[0].rows(), bytes(table));
                total <= budget
            });
            let count = within.count().max(1);
            let joined = concatenate(backend, &self.held[self.held.len() - count..]);
            match joined.and_then(|table| self.spilled.add(backend, space, &table)) {
                Ok(()) => self.release(count),
                Err(error)
                    if is_shortage(&error) && (count > 1 || is_worth_halving(rows, size)) =>
                {
                    budget /= 2
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// All its rows, if they fit. They may, though it was told to spill while it read them.
    pub fn index(
        &self,
        backend: &dyn Backend,
        spec: &JoinSpec,
    ) -> Result<Option<Arc<IndexedRows>>> {
        let ((rows, bytes), (held_rows, held)) = (size(self.spilled.chunks()), self.held_size);
        if self.has_rows && !fits(backend, rows + held_rows, bytes + held, held) {
            return Ok(None);
        }
        let indexed = load(backend, self.spilled.chunks()).and_then(|mut parts| {
            parts.extend_from_slice(&self.held);
            BuildTable::index(backend, spec, &parts)
        });
        match indexed {
            Err(error) if is_shortage(&error) => Ok(None),
            indexed => Ok(Some(indexed?.into())),
        }
    }
}
