//! Groups with their states, and the result columns made from them.

use std::ops::Range;
use std::sync::Arc;

use warpfold_core::fold::{Folded, KeyedFold};
use warpfold_core::{Column, DType, Memory, Result};

use super::keys::KeyCoding;
use super::table::{Table, Window};
use crate::CpuBackend;
use crate::array::Array;
use crate::concatenate::concatenate;
use crate::gather::gather;
use crate::states::{Accumulators, Needs, output_column};

/// A group takes about as long to merge or to write out as this many rows take to fold.
pub const ROWS_A_GROUP: usize = 8;

pub struct Groups {
    pub table: Table,
    pub states: Accumulators,
}

/// The result for some groups: their keys, or on the general path a row of each, then the outputs.
pub struct Piece(Vec<Column>);

/// What every stage of a fold reads.
pub struct GroupByOperator<'a> {
    pub cpu: &'a CpuBackend,
    pub fold: &'a KeyedFold<'a>,
    pub coding: KeyCoding<'a>,
    pub needs: Needs<'a>,
}

impl<'a> GroupByOperator<'a> {
    pub fn new(cpu: &'a CpuBackend, fold: &'a KeyedFold<'a>, coding: KeyCoding<'a>) -> Self {
        Self { cpu, fold, coding, needs: Needs::new(fold.inputs, fold.states) }
    }

    pub fn memory(&self) -> &'a Arc<Memory> {
        &self.cpu.memory
    }

    pub fn groups(&self, used_bits: u32, window: Window) -> Result<Groups> {
        Ok(Groups {
            table: Table::new(self.memory(), self.coding.words(), used_bits, window)?,
            states: Accumulators::new(self.memory(), self.fold.inputs, self.fold.states),
        })
    }

    /// `None` for no ids.
    pub fn piece(&self, groups: &Groups, ids: Range<usize>) -> Result<Option<Piece>> {
        if ids.is_empty() {
            return Ok(None);
        }
        let (memory, Groups { table, states }) = (self.memory(), groups);
        let mut columns = Vec::new();
        if let Some(packing) = &self.coding.packing {
            for packed in &packing.columns {
                columns.push(packed.unpack(memory, table.keys(ids.clone()))?);
            }
        } else {
            let mut rows = Array::for_overwrite(memory, ids.len())?;
            rows.copy_from_slice(table.rows(ids.clone()));
            columns.push(Column::fixed(DType::INT32, rows.into_buffer(), None));
        }
        for output in self.fold.outputs {
            columns.push(output_column(memory, states, ids.clone(), output)?);
        }
        Ok(Some(Piece(columns)))
    }

    /// Joins a column at a time, freeing its pieces, so that the result is never held twice.
    pub fn join(&self, pieces: Vec<Piece>, strategy: &'static str) -> Result<Folded> {
        let (cpu, KeyedFold { keys, outputs, .. }) = (self.cpu, self.fold);
        let is_packed = self.coding.packing.is_some();
        let mut pieces: Vec<_> = pieces.into_iter().map(|piece| piece.0.into_iter()).collect();
        let mut next = |dtype| {
            let mut columns: Vec<_> = pieces.iter_mut().filter_map(Iterator::next).collect();
            match columns.len() {
                0 | 1 => Ok(columns.pop().unwrap_or_else(|| Column::empty(dtype))),
                _ => concatenate(cpu, &columns),
            }
        };
        let rows = (!is_packed).then(|| next(DType::INT32)).transpose()?;
        let key = |key: &Column| match &rows {
            Some(rows) => gather(cpu, key, rows),
            None => next(key.dtype()),
        };
        let keys = keys.columns.iter().map(key).collect::<Result<_>>()?;
        let outputs = outputs.iter().map(|output| next(output.dtype)).collect::<Result<_>>()?;
        Ok(Folded { keys, outputs, strategy })
    }
}
