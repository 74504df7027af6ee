//! A stable sort, or with a limit a top-N. What does not fit is spilled as sorted runs.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use warpfold_core::expr::{Comparison, Expr as Typed, Rules};
use warpfold_core::{Backend, Column, MAX_ROWS, Result};
use warpfold_ops::evaluate::holds;
use warpfold_ops::gather::gather_all;
use warpfold_ops::scalar::scalar;
use warpfold_ops::slice::slice as slice_column;
use warpfold_ops::sort::OrderBy;
use warpfold_ops::streaming::{SpillSpace, SpillWriter, footprint, is_shortage};

use super::merge::{Merge, Run, Sorted};
use super::protocol::{
    Context, Metrics, Operator, Poll, batch_bytes, is_worth_halving, rows_within,
};
use crate::batch::Batch;
use crate::moves::{bytes, concatenate, gather, select, slice};

/// The rows that wait take at most this part of the room. Sorting them takes a copy, and scratch.
const HELD_SHARE: usize = 4;
const SCRATCH_A_ROW: usize = 32;
/// The runs that are merged at once.
const FAN_IN: usize = 16;
/// A run that fills its share has this many chunks, so that a merge of `FAN_IN` fits the share.
const CHUNKS_A_RUN: usize = 2 * FAN_IN;
const CHUNK_BYTES: std::ops::RangeInclusive<usize> = 4 << 10..=64 << 20;
/// A top-N waits for this many rows beyond its own before it sorts again.
const LEAST_SURPLUS: usize = 1 << 12;

pub struct Sort {
    /// `None` once it has ended.
    input: Option<Box<dyn Operator>>,
    sorter: Sorter,
    metrics: Arc<Metrics>,
}

struct Sorter {
    /// The slots that make up a table here.
    filled: Vec<bool>,
    order: Vec<OrderBy>,
    /// The rows that may still be given.
    limit: usize,
    held: Vec<Vec<Column>>,
    held_rows: usize,
    held_bytes: usize,
    /// False only of a row that cannot be among the first `limit`.
    contender: Option<Typed>,
    space: SpillSpace,
    writer: Option<SpillWriter>,
    chunk_bytes: Option<usize>,
    runs: VecDeque<Run>,
    /// What this pass has made of the runs before those. A merge writes to the last.
    merged: Vec<Run>,
    merge: Option<Merge>,
    /// Rows in their final order, which come before any others.
    output: Option<Sorted>,
}

impl Sort {
    pub fn new(
        input: Box<dyn Operator>,
        filled: Vec<bool>,
        order: &[OrderBy],
        limit: Option<usize>,
        space: SpillSpace,
        metrics: Arc<Metrics>,
    ) -> Self {
        let place = |slot: usize| filled[..slot].iter().filter(|&&is_filled| is_filled).count();
        let sorter = Sorter {
            order: order.iter().map(|&by| OrderBy { column: place(by.column), ..by }).collect(),
            filled,
            limit: limit.unwrap_or(usize::MAX),
            held: Vec::new(),
            held_rows: 0,
            held_bytes: 0,
            contender: None,
            space,
            writer: None,
            chunk_bytes: None,
            runs: VecDeque::new(),
            merged: Vec::new(),
            merge: None,
            output: None,
        };
        Self { input: (limit != Some(0)).then_some(input), sorter, metrics }
    }

    fn with_sorter<T>(&mut self, step: impl FnOnce(&mut Sorter) -> Result<T>) -> Result<T> {
        let outcome = self.metrics.time(|| step(&mut self.sorter));
        let spilled = self.sorter.space.spilled();
        self.metrics.spilled_bytes.store(spilled.host + spilled.disk, Relaxed);
        outcome
    }
}

impl Operator for Sort {
    fn next(&mut self, context: &mut Context) -> Result<Poll> {
        let backend = context.backend;
        let Some(input) = &mut self.input else {
            return Ok(match self.with_sorter(|sorter| sorter.next(backend))? {
                Poll::Batch(batch) => self.metrics.give(batch),
                other => other,
            });
        };
        match input.next(context)? {
            Poll::Batch(batch) => self.with_sorter(|sorter| sorter.add(backend, batch))?,
            Poll::Done => {
                self.input = None;
                self.with_sorter(|sorter| sorter.end(backend))?;
            }
            other => return Ok(other),
        }
        Ok(Poll::Pending)
    }

    fn spill(&mut self, backend: &dyn Backend) -> Result<()> {
        self.input.as_mut().map_or(Ok(()), |input| input.spill(backend))?;
        self.with_sorter(|sorter| sorter.spill(backend))
    }
}

impl Sorter {
    fn add(&mut self, backend: &dyn Backend, batch: Batch) -> Result<()> {
        let mut table = batch.picked(&self.filled);
        drop(batch);
        if let Some(contender) = &self.contender {
            match holds(backend, &table, contender).and_then(|kept| select(backend, &table, &kept))
            {
                Err(error) if is_shortage(&error) => {}
                kept => table = kept?,
            }
        }
        self.hold(table);
        if self.held_rows > self.limit.saturating_mul(2).saturating_add(LEAST_SURPLUS) {
            match self.keep_the_top(backend) {
                Err(error) if is_shortage(&error) => return self.spill(backend),
                outcome => outcome?,
            }
        }
        let is_full = self.held_bytes + SCRATCH_A_ROW * self.held_rows > self.share(backend);
        if is_full || self.held_rows > MAX_ROWS / 2 { self.spill(backend) } else { Ok(()) }
    }

    fn hold(&mut self, table: Vec<Column>) {
        self.held_rows += table[0].rows();
        self.held_bytes += bytes(&table);
        self.held.extend((table[0].rows() > 0).then_some(table));
    }

    fn take_held(&mut self) -> Vec<Vec<Column>> {
        (self.held_rows, self.held_bytes) = (0, 0);
        std::mem::take(&mut self.held)
    }

    fn share(&self, backend: &dyn Backend) -> usize {
        let memory = backend.memory();
        memory.free_bytes().saturating_add(self.held_bytes).min(memory.limit()) / HELD_SHARE
    }

    /// A failure loses no row.
    fn sort_held(&mut self, backend: &dyn Backend) -> Result<Sorted> {
        self.held = vec![concatenate(backend, &self.held)?];
        Sorted::of(backend, self.held[0].clone(), &self.order, self.limit)
    }

    fn keep_the_top(&mut self, backend: &dyn Backend) -> Result<()> {
        let Sorted { table, rows } = self.sort_held(backend)?;
        let (top, by) = (gather(backend, &table, &rows)?, self.order[0]);
        let last = slice_column(backend, &top[by.column], self.limit - 1..self.limit)?;
        if !last.dtype().is_nested() {
            let (key, last) = (Typed::stored(&top, by.column), scalar(backend, &last)?);
            let comparison =
                if by.descending { Comparison::GreaterEqual } else { Comparison::LessEqual };
            // A null on either side is left to the sort, and so is a type that has no comparison.
            let is_before = key.compare(comparison, &last, &Rules::default());
            self.contender = is_before.and_then(|is| is.or(&is.is_null()?)).ok();
        }
        self.take_held();
        self.hold(top);
        Ok(())
    }

    fn end(&mut self, backend: &dyn Backend) -> Result<()> {
        if self.runs.is_empty() && !self.held.is_empty() {
            match self.sort_held(backend) {
                Err(error) if is_shortage(&error) => {}
                sorted => {
                    self.output = Some(sorted?);
                    self.take_held();
                }
            }
        }
        self.spill_held(backend)?;
        // Each pass has a file of its own, which is freed when the next has read it.
        self.writer = None;
        Ok(())
    }

    fn spill(&mut self, backend: &dyn Backend) -> Result<()> {
        if let Some(output) = self.output.clone().filter(|_| self.merge.is_none()) {
            let run = self.write(backend, &output)?;
            (self.output, self.runs) = (None, [run].into());
        }
        self.spill_held(backend)
    }

    /// As one run, or as several if sorting them together takes too much memory.
    fn spill_held(&mut self, backend: &dyn Backend) -> Result<()> {
        if self.held.is_empty() {
            return Ok(());
        }
        self.chunk_bytes(backend);
        let mut stack = vec![self.take_held()];
        while let Some(mut tables) = stack.pop() {
            let sorted = concatenate(backend, &tables).and_then(|table| {
                tables = vec![table.clone()];
                Sorted::of(backend, table, &self.order, self.limit)
            });
            let (rows, size) = (tables[0][0].rows(), bytes(&tables[0]));
            match sorted.and_then(|sorted| self.write(backend, &sorted)) {
                Err(error) if is_shortage(&error) && tables.len() > 1 => {
                    stack.extend([tables.split_off(tables.len() / 2), tables]);
                }
                Err(error) if is_shortage(&error) && is_worth_halving(rows, size) => {
                    for half in [rows / 2..rows, 0..rows / 2] {
                        stack.push(vec![slice(backend, &tables[0], half)?]);
                    }
                }
                run => self.runs.push_back(run?),
            }
        }
        Ok(())
    }

    /// Settled at the first spill, when the room is known.
    fn chunk_bytes(&mut self, backend: &dyn Backend) -> usize {
        let bytes =
            (self.share(backend) / CHUNKS_A_RUN).clamp(*CHUNK_BYTES.start(), *CHUNK_BYTES.end());
        *self.chunk_bytes.get_or_insert(bytes)
    }

    fn write(&mut self, backend: &dyn Backend, Sorted { table, rows }: &Sorted) -> Result<Run> {
        let (all, budget) = (table[0].rows(), self.chunk_bytes(backend));
        let usual = rows_within(budget, all, bytes(table) + SCRATCH_A_ROW * all);
        let writer = self.writer.get_or_insert_with(|| SpillWriter::new(table));
        let (mut run, mut start, mut step) = (Run::new(), 0, usual);
        while start < rows.rows() {
            let count = step.min(rows.rows() - start);
            // The order may bring the widest rows together.
            match gather_all(backend, table, &slice_column(backend, rows, start..start + count)?) {
                Err(error) if is_shortage(&error) && count > 1 => step = count / 2,
                Ok(chunk) if footprint(&chunk) > 2 * budget && count > 1 => step = count / 2,
                chunk => {
                    run.push_back(writer.store_all(backend, &self.space, &chunk?)?);
                    (start, step) = (start + count, usual.min(2 * step));
                }
            }
        }
        Ok(run)
    }

    fn next(&mut self, backend: &dyn Backend) -> Result<Poll> {
        if self.limit == 0 {
            return Ok(Poll::Done);
        }
        if let Some(output) = self.output.clone() {
            return self.give(backend, output);
        }
        if self.merge.is_none() {
            if self.runs.is_empty() {
                (self.runs, self.writer) = (std::mem::take(&mut self.merged).into(), None);
            }
            if self.runs.len() > FAN_IN || !self.merged.is_empty() {
                self.merged.push(Run::new());
            }
            self.merge = Some(Merge::new(self.runs.drain(..FAN_IN.min(self.runs.len()))));
        }
        match self.merge.as_mut().expect("just made").next(backend, &self.order) {
            Err(error) if is_shortage(&error) => return Ok(Poll::Short(error)),
            Err(error) => return Err(error),
            Ok(None) if self.merged.is_empty() => return Ok(Poll::Done),
            Ok(None) => self.merge = None,
            Ok(sorted) if self.merged.is_empty() => self.output = sorted,
            Ok(Some(sorted)) => {
                let chunks = self.write(backend, &sorted)?;
                self.merged.last_mut().expect("it is not the last pass").extend(chunks);
            }
        }
        Ok(Poll::Pending)
    }

    fn give(&mut self, backend: &dyn Backend, Sorted { table, rows }: Sorted) -> Result<Poll> {
        let (all, size) = (table[0].rows(), bytes(&table));
        let mut count =
            rows_within(batch_bytes(backend), all, size).min(rows.rows()).min(self.limit);
        let columns = loop {
            match gather(backend, &table, &slice_column(backend, &rows, 0..count)?) {
                Err(error) if is_shortage(&error) && count > 1 => count /= 2,
                Err(error) if is_shortage(&error) => return Ok(Poll::Short(error)),
                columns => break columns?,
            }
        };
        let rest = slice_column(backend, &rows, count..rows.rows())?;
        self.output = (rest.rows() > 0).then_some(Sorted { table, rows: rest });
        self.limit -= count;
        Ok(Poll::Batch(Batch::scattered(count, &self.filled, columns)))
    }
}
