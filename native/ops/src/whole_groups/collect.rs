//! The kinds that pick or list a group's values, and those that join its lists.

use warpfold_core::aggregation::NullPolicy;
use warpfold_core::nesting::check_depth;
use warpfold_core::rows::Among;
use warpfold_core::{Backend, Buffer, Column, DType, Result, Segments};

use crate::derive::Derive;
use crate::dictionary::decode;
use crate::gather::gather;
use crate::nested::{children, list_offsets};
use crate::rows::{Picked, locate, offsets, ramp};
use crate::spans::Spans;

/// Values, and the segments that they lie in.
pub(crate) struct Segmented {
    pub values: Column,
    pub segments: Segments,
}

impl Segmented {
    /// Without the nulls, if the policy excludes them.
    pub fn new(
        backend: &dyn Backend,
        values: &Column,
        segments: &Segments,
        nulls: NullPolicy,
    ) -> Result<Self> {
        Ok(match counted_rows(backend, values, segments, nulls)? {
            Some(Picked { rows, offsets }) => Self {
                values: gather(backend, values, &rows)?.with_validity(None),
                segments: match segments {
                    Segments::Whole => Segments::Whole,
                    Segments::Offsets(_) => Segments::Offsets(offsets),
                },
            },
            None => Self { values: values.clone(), segments: segments.clone() },
        })
    }

    /// The elements of each segment's valid lists.
    pub fn of_elements(backend: &dyn Backend, lists: &Column, segments: &Segments) -> Result<Self> {
        Self::new(backend, lists, segments, NullPolicy::Exclude)?.elements(backend)
    }

    /// Of lists without nulls.
    fn elements(&self, backend: &dyn Backend) -> Result<Self> {
        let segments = match &self.segments {
            Segments::Whole => Segments::Whole,
            Segments::Offsets(bounds) => {
                Segments::Offsets(gather(backend, &list_offsets(backend, &self.values)?, bounds)?)
            }
        };
        Ok(Self { values: children(backend, &self.values)?.remove(0), segments })
    }

    pub fn without_nulls(&self, backend: &dyn Backend) -> Result<Self> {
        Self::new(backend, &self.values, &self.segments, NullPolicy::Exclude)
    }

    pub fn spans(&self, backend: &dyn Backend) -> Result<Spans> {
        Spans::new(backend, &self.segments, self.values.rows())
    }

    /// A list for each segment.
    pub fn into_lists(self, backend: &dyn Backend) -> Result<Column> {
        let offsets = offsets(backend, &self.segments, self.values.rows())?;
        Ok(Column::of_elements(offsets.row_buffer().clone(), decode(backend, &self.values)?, None))
    }
}

/// `None` if every row counts.
fn counted_rows(
    backend: &dyn Backend,
    values: &Column,
    segments: &Segments,
    nulls: NullPolicy,
) -> Result<Option<Picked>> {
    match nulls {
        NullPolicy::Exclude => Picked::valid(backend, values, segments),
        NullPolicy::Include => Ok(None),
    }
}

/// The INT32 row at `index` in each segment; null past either end.
pub(super) fn nth_rows(
    backend: &dyn Backend,
    values: &Column,
    segments: &Segments,
    index: i32,
    nulls: NullPolicy,
) -> Result<Column> {
    let indices = ramp(backend, index, 0, segments.count())?;
    let among = |offsets| locate(backend, &indices, Among::Segments(offsets));
    match counted_rows(backend, values, segments, nulls)? {
        Some(valid) => gather(backend, &valid.rows, &among(&valid.offsets)?),
        None => among(&offsets(backend, segments, values.rows())?),
    }
}

/// Has `merge` make a list of each segment of the valid lists' elements. A group with no valid list
/// gives null, and a reduction an empty list.
pub(super) fn merge_elements(
    backend: &dyn Backend,
    lists: &Column,
    segments: &Segments,
    merge: impl FnOnce(Segmented) -> Result<Column>,
) -> Result<Column> {
    let valid = Segmented::new(backend, lists, segments, NullPolicy::Exclude)?;
    let merged = merge(valid.elements(backend)?)?;
    if let Segments::Whole = segments {
        return Ok(merged);
    }
    let firsts = nth_rows(backend, &valid.values, &valid.segments, 0, NullPolicy::Include)?;
    Ok(merged.with_validity(firsts.validity().cloned()))
}

pub(super) fn no_lists_of(no_elements: Column) -> Result<Column> {
    check_depth(std::slice::from_ref(&no_elements))?;
    Ok(Column::of_elements(Buffer::default(), no_elements, None))
}

/// No rows of a LIST of STRUCT(value, INT64).
pub(super) fn no_lists_of_counted(values: &Column) -> Result<Column> {
    no_lists_of(Column::of_fields(0, vec![values.emptied(), Column::empty(DType::INT64)], None))
}
