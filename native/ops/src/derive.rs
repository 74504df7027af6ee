//! Columns that are made from others' buffers. Each is sound only as this crate uses it.

use std::ops::Range;
use std::sync::Arc;

use warpfold_core::{Buffer, Column, DType, Layout, Result, Validity};

pub(crate) trait Derive: Sized {
    /// A LIST whose `offsets` run from 0 to the end of the plain `elements`.
    fn of_elements(offsets: Buffer, elements: Self, validity: Option<Validity>) -> Self;

    /// The same values with another mask, which may make valid only rows that hold a value.
    fn with_validity(&self, validity: Option<Validity>) -> Self;

    /// Shares a non-empty range of rows. `span_of` finds the span of the new offsets.
    fn share_rows(
        &self,
        rows: Range<usize>,
        span_of: &dyn Fn(&Buffer) -> Result<Range<usize>>,
    ) -> Result<Self>;
}

impl Derive for Column {
    fn of_elements(offsets: Buffer, elements: Self, validity: Option<Validity>) -> Self {
        let rows = (offsets.len() / 4).saturating_sub(1);
        let offsets = if rows == 0 { Buffer::default() } else { offsets };
        let layout =
            Layout::List { offsets, span: 0..elements.rows(), elements: Arc::new(elements) };
        // SAFETY: only this crate calls it, with offsets that it has made or checked.
        unsafe { Self::new(DType::LIST, rows, layout, validity) }
    }

    fn with_validity(&self, validity: Option<Validity>) -> Self {
        // SAFETY: any offsets are this column's own, and no index becomes valid that was not.
        unsafe { Self::new(self.dtype(), self.rows(), self.layout().clone(), validity) }
            .with_string_bound(self.string_bound())
    }

    fn share_rows(
        &self,
        rows: Range<usize>,
        span_of: &dyn Fn(&Buffer) -> Result<Range<usize>>,
    ) -> Result<Self> {
        let (start, len) = (rows.start, rows.len());
        let layout = match self.layout() {
            Layout::Fixed(values) => {
                let width = values.len() / self.rows();
                Layout::Fixed(values.slice(start * width, len * width))
            }
            Layout::Strings { offsets, bytes, .. } => {
                let offsets = offsets.slice(start * 4, (len + 1) * 4);
                Layout::Strings { span: span_of(&offsets)?, offsets, bytes: bytes.clone() }
            }
            Layout::Dictionary { indices, values } => Layout::Dictionary {
                indices: indices.slice(start * 4, len * 4),
                values: values.clone(),
            },
            Layout::List { offsets, elements, .. } => {
                let offsets = offsets.slice(start * 4, (len + 1) * 4);
                Layout::List { span: span_of(&offsets)?, offsets, elements: elements.clone() }
            }
            Layout::Struct(fields) => {
                let share = |field: &Self| field.share_rows(rows.clone(), span_of);
                Layout::Struct(fields.iter().map(share).collect::<Result<_>>()?)
            }
        };
        // SAFETY: these are some of this column's own offsets or indices.
        Ok(unsafe { Self::new(self.dtype(), len, layout, self.validity().map(|v| v.slice(&rows))) }
            .with_string_bound(self.string_bound()))
    }
}

/// A dictionary's INT32 indices, with its nulls, and its values.
pub(crate) fn parts(column: &Column) -> Option<(Column, &Column)> {
    match column.layout() {
        Layout::Dictionary { indices, values } => {
            Some((column.with_values(DType::INT32, indices.clone()), values))
        }
        _ => None,
    }
}

/// Nothing but a mask.
pub(crate) fn mask_column(rows: usize, mask: Option<Validity>) -> Column {
    Column::of_fields(rows, Vec::new(), mask)
}
