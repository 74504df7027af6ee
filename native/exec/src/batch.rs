//! What passes between operators.

use std::ops::Range;

use warpfold_core::{Backend, Column, Result};

use crate::moves;

/// One or more rows. A column keeps its slot from operator to operator, so no expression is ever
/// renumbered. A slot that nothing above reads is empty, or missing if it is among the last.
#[derive(Clone, Debug)]
pub struct Batch {
    pub rows: usize,
    pub slots: Vec<Option<Column>>,
}

impl Batch {
    /// Of one or more columns.
    pub fn of(columns: Vec<Column>) -> Self {
        Self { rows: columns[0].rows(), slots: columns.into_iter().map(Some).collect() }
    }

    /// With these columns, in order, in the slots that are `filled`.
    pub fn scattered(rows: usize, filled: &[bool], columns: Vec<Column>) -> Self {
        let mut columns = columns.into_iter();
        let slot = |&is_filled: &bool| if is_filled { columns.next() } else { None };
        Self { rows, slots: filled.iter().map(slot).collect() }
    }

    /// With every slot empty.
    pub fn blank(rows: usize, slots: usize) -> Self {
        Self { rows, slots: vec![None; slots] }
    }

    pub fn at(&self, slots: &[usize]) -> Vec<Column> {
        let column = |&slot: &usize| self.slots[slot].clone().expect("the plan keeps what is read");
        slots.iter().map(column).collect()
    }

    /// The columns of the slots that are `wanted`.
    pub fn picked(&self, wanted: &[bool]) -> Vec<Column> {
        let slots = self.slots.iter().zip(wanted).filter(|&(_, &is_wanted)| is_wanted);
        slots.map(|(slot, _)| slot.clone().expect("the plan keeps what is read")).collect()
    }

    /// A column for each slot. An empty one has a struct of no fields, which takes no memory.
    pub fn table(&self) -> Vec<Column> {
        let nothing = Column::of_fields(self.rows, Vec::new(), None);
        self.slots.iter().map(|slot| slot.as_ref().unwrap_or(&nothing).clone()).collect()
    }

    pub fn columns(&self) -> Vec<Column> {
        self.slots.iter().flatten().cloned().collect()
    }

    pub fn bytes(&self) -> usize {
        moves::bytes(&self.columns())
    }

    pub fn slice(&self, backend: &dyn Backend, rows: Range<usize>) -> Result<Self> {
        Ok(self.with(rows.len(), moves::slice(backend, &self.columns(), rows)?))
    }

    /// `rows` are INT32, and in range.
    pub fn gather(&self, backend: &dyn Backend, rows: &Column) -> Result<Self> {
        Ok(self.with(rows.rows(), moves::gather(backend, &self.columns(), rows)?))
    }

    /// Of one or more batches from one operator.
    pub fn concatenate(backend: &dyn Backend, parts: &[Self]) -> Result<Self> {
        let tables: Vec<_> = parts.iter().map(Self::columns).collect();
        let rows = parts.iter().map(|part| part.rows).sum();
        Ok(parts[0].with(rows, moves::concatenate(backend, &tables)?))
    }

    fn with(&self, rows: usize, columns: Vec<Column>) -> Self {
        Self::scattered(rows, &self.slots.iter().map(Option::is_some).collect::<Vec<_>>(), columns)
    }
}
