//! The rows of a table, arranged group by group.

use std::cell::OnceCell;

use super::copying::{gather, slice};
use super::sort::ascending_order;
use crate::backend::WithinGroups;
use crate::fold::Keys;
use crate::{Backend, Column, DType, Result, Segments};

/// Which rows make up each group, with the groups in the order of the result.
pub struct Groups {
    offsets: Column,
    /// The rows that are in a group; the others had a null key.
    kept_rows: usize,
    /// Each row's group, or the number of groups if it has none.
    numbers: Column,
    row_order: OnceCell<Column>,
}

impl Groups {
    /// `first_rows` and `sizes` are INT32, with a row for each of one or more groups.
    pub(super) fn new(
        backend: &dyn Backend,
        keys: Keys,
        first_rows: &Column,
        sizes: &Column,
    ) -> Result<Self> {
        let ids = backend.group_ids(Keys { drop_nulls: false, ..keys })?;
        let mut ranks = vec![sizes.rows() as i32; ids.representatives.rows()];
        for (rank, id) in (0..).zip(download(backend, &gather(backend, &ids.ids, first_rows)?)?) {
            ranks[id as usize] = rank;
        }
        let mut offsets = vec![0];
        for size in download(backend, sizes)? {
            offsets.push(offsets[offsets.len() - 1] + size);
        }
        Ok(Self {
            kept_rows: offsets[sizes.rows()] as usize,
            offsets: upload(backend, &offsets)?,
            numbers: gather(backend, &upload(backend, &ranks)?, &ids.ids)?,
            row_order: OnceCell::new(),
        })
    }

    /// The bounds of the groups among arranged rows. No group is empty.
    pub fn segments(&self) -> Segments {
        Segments::Offsets(self.offsets.clone())
    }

    /// The INT32 input row of each arranged row, ascending within each group.
    pub fn row_order(&self, backend: &dyn Backend) -> Result<Column> {
        if let Some(order) = self.row_order.get() {
            return Ok(order.clone());
        }
        let order = ascending_order(backend, std::slice::from_ref(&self.numbers))?;
        let order = slice(backend, &order, 0..self.kept_rows)?;
        Ok(self.row_order.get_or_init(|| order).clone())
    }

    /// The values of one of the table's columns, group after group.
    pub fn arrange(
        &self,
        backend: &dyn Backend,
        column: &Column,
        _within: WithinGroups,
    ) -> Result<Column> {
        gather(backend, column, &self.row_order(backend)?)
    }
}

fn download(backend: &dyn Backend, column: &Column) -> Result<Vec<i32>> {
    let mut values = Vec::new();
    backend.download(column.row_buffer(), &mut |_, chunk| {
        values.extend_from_slice(bytemuck::cast_slice(chunk));
        Ok(())
    })?;
    Ok(values)
}

fn upload(backend: &dyn Backend, values: &[i32]) -> Result<Column> {
    let bytes: &[u8] = bytemuck::cast_slice(values);
    let buffer = backend.upload(bytes.len(), &mut |at, chunk| {
        chunk.copy_from_slice(&bytes[at..at + chunk.len()]);
        Ok(())
    })?;
    Ok(Column::fixed(DType::INT32, buffer, None))
}
