//! The rows of a table, arranged group by group.

use std::cell::OnceCell;

use warpfold_core::fold::Keys;
use warpfold_core::rows::{Parted, Partition};
use warpfold_core::{Backend, Column, DType, Result, Segments};

use crate::cast::cast;
use crate::derive::parts;
use crate::gather::{gather, with_indices};
use crate::reading::read;
use crate::rows::{Picked, offsets_of_sizes, ramp, segment_of_rows};
use crate::slice::slice;
use crate::sort::ascending_order;

/// Which rows make up each group, with the groups in the order of the result. Arranging is stable,
/// and leaves out the rows that were dropped for a null key.
pub struct Groups {
    offsets: Column,
    rows: usize,
    /// `None` if the rows are in order already.
    arrangement: Option<Arrangement>,
}

impl Groups {
    /// `distinct` has the key and `sizes` the INT32 size of each of one or more groups, which are
    /// `in_order` if they are known to be the runs of the rows.
    pub(crate) fn new(
        backend: &dyn Backend,
        keys: Keys,
        distinct: &[Column],
        sizes: &Column,
        in_order: bool,
    ) -> Result<Self> {
        let (offsets, groups, rows) =
            (offsets_of_sizes(backend, sizes)?, sizes.rows(), keys.rows());
        let kept_rows = match keys.dropping {
            0 => rows,
            _ => read::<u32>(backend, offsets.row_buffer(), groups)? as usize,
        };
        let mut arrangement = None;
        if kept_rows < rows || !(in_order || groups == 1) {
            let numbers = backend.number_rows(keys, distinct)?;
            let numbers = Column::fixed(Partition::number_type(groups), numbers, None);
            arrangement = Some(Arrangement::new(Partition { numbers, groups, kept_rows }));
        }
        Ok(Self { offsets, rows, arrangement })
    }

    /// The bounds of the groups among arranged rows. No group is empty.
    pub fn segments(&self) -> Segments {
        Segments::Offsets(self.offsets.clone())
    }

    /// The INT32 input row of each arranged row.
    pub fn row_order(&self, backend: &dyn Backend) -> Result<Column> {
        match &self.arrangement {
            Some(arrangement) => arrangement.row_order(backend),
            None => ramp(backend, 0, 1, self.rows),
        }
    }

    /// Whether [`Self::arrange`] has to move the rows.
    pub(crate) fn are_scattered(&self) -> bool {
        self.arrangement.is_some()
    }

    /// Some INT32 rows of the table, group after group, and their segments, which may be empty.
    pub(crate) fn arrange_few(
        &self,
        backend: &dyn Backend,
        rows: &Column,
    ) -> Result<(Column, Segments)> {
        let numbers = gather(backend, &self.numbers(backend)?, rows)?;
        let order = ascending_order(backend, std::slice::from_ref(&numbers))?;
        let sorted = cast(backend, &gather(backend, &numbers, &order)?, DType::INT32)?;
        let each_group = Segments::Offsets(ramp(backend, 0, 1, self.offsets.rows())?);
        let offsets = Picked::new(backend, sorted, &each_group)?.offsets;
        let kept = read::<u32>(backend, offsets.row_buffer(), each_group.count())? as usize;
        Ok((gather(backend, rows, &slice(backend, &order, 0..kept)?)?, Segments::Offsets(offsets)))
    }

    /// The group of each of the table's rows, or the number of groups for one that was dropped.
    pub(crate) fn numbers(&self, backend: &dyn Backend) -> Result<Column> {
        match &self.arrangement {
            Some(arrangement) => Ok(arrangement.partition.numbers.clone()),
            None => segment_of_rows(backend, &self.segments(), self.rows),
        }
    }

    /// One of the table's columns, group after group. A dictionary stays one.
    pub fn arrange(&self, backend: &dyn Backend, column: &Column) -> Result<Column> {
        self.arrangement.as_ref().map_or(Ok(column.clone()), |by| by.arrange(backend, column))
    }
}

/// A [`Partition`] of columns of any type.
pub struct Arrangement {
    partition: Partition,
    row_order: OnceCell<Column>,
}

impl Arrangement {
    pub fn new(partition: Partition) -> Self {
        Self { partition, row_order: OnceCell::new() }
    }

    fn row_order(&self, backend: &dyn Backend) -> Result<Column> {
        if let Some(order) = self.row_order.get() {
            return Ok(order.clone());
        }
        let order = backend.partition(&self.partition, None)?;
        Ok(self.row_order.get_or_init(|| order).clone())
    }

    /// Values of a fixed width are carried along, which reads memory in order as no gather does.
    pub fn arrange_all(&self, backend: &dyn Backend, table: &[Column]) -> Result<Parted> {
        let carried = |column: &Column| match parts(column) {
            Some((indices, _)) => Some(indices),
            None => column.dtype().element().map(|_| column.clone()),
        };
        let sources: Vec<_> = table.iter().filter_map(carried).collect();
        let Parted { columns, starts } = backend.partition_all(&self.partition, &sources)?;
        let mut moved = columns.into_iter();
        let arranged = |column: &Column| match carried(column).and_then(|_| moved.next()) {
            Some(indices) if column.is_dictionary() => Ok(with_indices(column, indices)),
            Some(values) => Ok(values),
            None => gather(backend, column, &self.row_order(backend)?),
        };
        Ok(Parted { columns: table.iter().map(arranged).collect::<Result<_>>()?, starts })
    }

    /// A dictionary stays one.
    pub fn arrange(&self, backend: &dyn Backend, column: &Column) -> Result<Column> {
        Ok(self.arrange_all(backend, std::slice::from_ref(column))?.columns.remove(0))
    }
}
