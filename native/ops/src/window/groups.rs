//! The groups of a window, and the check that each is in order.

use warpfold_core::column::check_size;
use warpfold_core::fold::Keys;
use warpfold_core::rows::Sequence;
use warpfold_core::{Backend, Column, DType, Result, Segments};

use super::request::WindowOrder;
use crate::dictionary::{KeyForm, decode};
use crate::gather::gather_all;
use crate::nested::keys::{Comparison, flatten};
use crate::rows::set_rows;
use crate::sequence::sequence;
use crate::slice::slice;

/// Groups whose rows are adjacent.
pub struct Runs {
    /// As plain columns.
    keys: Vec<Column>,
    pub segments: Segments,
}

impl Runs {
    pub const WHOLE: Self = Self { keys: Vec::new(), segments: Segments::Whole };

    /// These runs, cut wherever more keys change.
    pub fn split_by(&self, backend: &dyn Backend, more: &[Column]) -> Result<Self> {
        let mut keys = self.keys.clone();
        for key in more {
            let key = KeyForm::of(backend, key)?.column;
            keys.extend(flatten(backend, &key, Comparison::of_keys(false))?);
        }
        let Some(first) = keys.first() else { return Ok(Self::WHOLE) };
        let rows = first.rows();
        let starts = set_rows(backend, &backend.mark_runs(&keys)?, rows)?;
        check_size(starts.rows() + 1, "offsets of groups")?;
        let end = Sequence::Integer { first: rows as i128, step: 0 };
        let offsets = backend.concatenate(&[starts, sequence(backend, DType::INT32, end, 1)?])?;
        Ok(Self { keys, segments: Segments::Offsets(offsets) })
    }

    /// Whether no key comes back after another.
    pub fn are_distinct(&self, backend: &dyn Backend) -> Result<bool> {
        let (Segments::Offsets(offsets), count @ 2..) = (&self.segments, self.segments.count())
        else {
            return Ok(true);
        };
        let keys = gather_all(backend, &self.keys, &slice(backend, offsets, 0..count)?)?;
        // Sorted keys are the usual case, and need no hash table.
        let ascending: Vec<_> = keys.iter().map(|key| (key.clone(), false)).collect();
        if Self::WHOLE.first_out_of_order(backend, &ascending)?.is_none() {
            return Ok(true);
        }
        let groups = backend.group_ids(Keys { columns: &keys, dropping: 0 })?;
        Ok(groups.representatives.rows() == count)
    }

    /// The first row that is out of order within its run. Nulls may be at either end.
    pub fn first_unsorted(
        &self,
        backend: &dyn Backend,
        table: &[Column],
        order: &[WindowOrder],
    ) -> Result<Option<usize>> {
        let with_inner_nulls = |smallest| {
            let mut flat = Vec::new();
            for by in order {
                // A dictionary's indices would hide its NaNs.
                let column = match &table[by.column] {
                    column if column.dtype().element().is_some() => decode(backend, column)?,
                    column => KeyForm::of(backend, column)?.column,
                };
                let parts = flatten(backend, &column, Comparison::of_keys(smallest))?;
                flat.extend(parts.into_iter().map(|part| (part, by.descending)));
            }
            self.first_out_of_order(backend, &flat)
        };
        match with_inner_nulls(true)? {
            Some(row) if order.iter().any(|by| table[by.column].dtype().is_nested()) => {
                Ok(with_inner_nulls(false)?.map(|other| other.max(row)))
            }
            found => Ok(found),
        }
    }

    /// Of plain columns, each with whether it descends. Each orders the ties of those before it.
    fn first_out_of_order(
        &self,
        backend: &dyn Backend,
        order: &[(Column, bool)],
    ) -> Result<Option<usize>> {
        let columns: Vec<_> = order.iter().map(|(column, _)| column.clone()).collect();
        let mut found = Vec::new();
        for (at, (column, descending)) in order.iter().enumerate() {
            let ties = match at {
                0 => self.segments.clone(),
                _ => self.split_by(backend, &columns[..at])?.segments,
            };
            found.extend(backend.first_out_of_order(column, &ties, *descending)?);
        }
        Ok(found.into_iter().min())
    }
}
