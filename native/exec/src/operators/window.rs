//! Window functions of sorted rows, a few whole partitions at a time.

use std::sync::Arc;

use warpfold_core::aggregation::{Aggregation, NullPolicy, ScanType};
use warpfold_core::{Backend, Column, Result};
use warpfold_ops::groupby::GroupByOptions;
use warpfold_ops::nested::make_struct;
use warpfold_ops::reading::read;
use warpfold_ops::scan::{GroupScan, scan, scan_groups};
use warpfold_ops::streaming::is_shortage;
use warpfold_ops::window::{self, Bound, Frame, OverWindow};

use super::protocol::{Context, Metrics, Operator, Poll};
use crate::batch::Batch;
use crate::plan::{WindowFunction, Windows};

pub struct Window {
    /// `None` once it has ended.
    input: Option<Box<dyn Operator>>,
    request: Windows,
    needed: Vec<bool>,
    /// Their last partition may go on.
    open: Vec<Batch>,
    /// A batch that has not been looked at.
    arrived: Option<Batch>,
    /// Whole partitions.
    complete: Vec<Batch>,
    metrics: Arc<Metrics>,
}

impl Window {
    pub fn new(
        input: Box<dyn Operator>,
        request: Windows,
        needed: Vec<bool>,
        metrics: Arc<Metrics>,
    ) -> Self {
        let (open, complete) = (Vec::new(), Vec::new());
        Self { input: Some(input), request, needed, open, arrived: None, complete, metrics }
    }

    /// A failure loses no row.
    fn work(&mut self, backend: &dyn Backend) -> Result<Option<Batch>> {
        if let Some(batch) = self.arrived.clone() {
            // The first batch is often the only one, and then needs no search.
            let is_searched = !self.open.is_empty() && !self.request.keys.is_empty();
            let start = if is_searched { self.last_partition(backend, &batch)? } else { 0 };
            if start > 0 {
                self.open.push(batch.slice(backend, 0..start)?);
                self.complete = std::mem::take(&mut self.open);
            }
            self.open.push(batch.slice(backend, start..batch.rows)?);
            self.arrived = None;
        }
        if self.complete.is_empty() {
            return Ok(None);
        }
        self.complete = vec![Batch::concatenate(backend, &self.complete)?];
        let (mut batch, table) = (self.complete[0].clone(), self.complete[0].table());
        batch.slots.resize(self.needed.len() - self.request.functions.len(), None);
        for function in &self.request.functions {
            batch.slots.push(Some(self.compute(backend, &table, function)?));
        }
        self.complete.clear();
        Ok(Some(Batch::scattered(batch.rows, &self.needed, batch.picked(&self.needed))))
    }

    fn last_partition(&self, backend: &dyn Backend, batch: &Batch) -> Result<usize> {
        let frame =
            Frame { order: Vec::new(), preceding: Bound::Unbounded, following: Bound::CurrentRow };
        let number = OverWindow::new(self.request.keys[0], Aggregation::ROW_NUMBER, frame);
        let numbers = self.compute(backend, &batch.table(), &WindowFunction::Framed(number))?;
        Ok(batch.rows - read::<u32>(backend, numbers.row_buffer(), batch.rows - 1)? as usize)
    }

    fn compute(
        &self,
        backend: &dyn Backend,
        table: &[Column],
        function: &WindowFunction,
    ) -> Result<Column> {
        let Windows { keys, order, .. } = &self.request;
        let rank = match function {
            WindowFunction::Rank(rank) => rank,
            WindowFunction::Framed(over) => {
                let request =
                    window::Windows { keys: keys.clone(), aggregations: vec![over.clone()] };
                return Ok(window::windows(backend, table, &request)?.remove(0));
            }
        };
        let order: Vec<_> = order.iter().map(|&slot| table[slot].clone()).collect();
        let order = make_struct(backend, table[0].rows(), &order, None)?;
        if keys.is_empty() {
            return scan(backend, &order, rank, ScanType::Inclusive, NullPolicy::Exclude);
        }
        let options = GroupByOptions { keys_sorted: true, ..GroupByOptions::default() };
        let request = [(table.len(), GroupScan::Running(rank.clone()))];
        let table = [table, &[order]].concat();
        Ok(scan_groups(backend, &table, keys, &options, &request)?.remove(keys.len()))
    }
}

impl Operator for Window {
    fn next(&mut self, context: &mut Context) -> Result<Poll> {
        if self.arrived.is_none() && self.complete.is_empty() {
            let Some(input) = &mut self.input else { return Ok(Poll::Done) };
            match input.next(context)? {
                Poll::Batch(batch) => self.arrived = Some(batch),
                Poll::Done => (self.input, self.complete) = (None, std::mem::take(&mut self.open)),
                other => return Ok(other),
            }
        }
        let metrics = Arc::clone(&self.metrics);
        match metrics.time(|| self.work(context.backend)) {
            Err(error) if is_shortage(&error) => Ok(Poll::Short(error)),
            outcome => Ok(outcome?.map_or(Poll::Pending, |batch| metrics.give(batch))),
        }
    }

    fn spill(&mut self, backend: &dyn Backend) -> Result<()> {
        self.input.as_mut().map_or(Ok(()), |input| input.spill(backend))
    }
}
