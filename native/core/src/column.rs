//! Immutable columns in Arrow's layouts.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::buffer::Location;
use crate::{Buffer, DType, Element, Error, Result};

/// The most rows in a column, and the most bytes in a string column.
pub const MAX_ROWS: usize = i32::MAX as usize;

/// Refuses a count of `what` ("rows" or "string bytes") that no column can hold.
pub fn check_size(count: usize, what: &str) -> Result<()> {
    if count > MAX_ROWS {
        return Err(Error::SizeOverflow(format!(
            "{count} {what} pass a column's limit of {MAX_ROWS}"
        )));
    }
    Ok(())
}

/// Row `i` is valid when bit `offset + i` is set, counting from the lowest bit of the first byte.
#[derive(Clone, Debug)]
pub struct Validity {
    bits: Buffer,
    offset: usize,
    /// Counted from the bits on demand, so that it cannot be out of step with them.
    nulls: Arc<OnceLock<usize>>,
}

impl Validity {
    pub fn new(bits: Buffer) -> Self {
        Self { bits, offset: 0, nulls: Arc::default() }
    }

    /// A mask whose first row is bit `offset` of `bits`.
    pub fn from_bit(bits: Buffer, offset: usize) -> Self {
        Self { offset: offset % 8, ..Self::new(bits.slice(offset / 8, bits.len() - offset / 8)) }
    }

    pub fn bits(&self) -> &Buffer {
        &self.bits
    }

    /// Always below 8.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Counts only the first time.
    pub(crate) fn nulls_or(&self, count: impl FnOnce() -> Result<usize>) -> Result<usize> {
        let nulls = self.nulls.get().copied().map_or_else(count, Ok)?;
        Ok(*self.nulls.get_or_init(|| nulls))
    }

    pub fn slice(&self, rows: &Range<usize>) -> Self {
        let (first, end) = (self.offset + rows.start, self.offset + rows.end);
        let bits = self.bits.slice(first / 8, end.div_ceil(8) - first / 8);
        Self { offset: first % 8, ..Self::new(bits) }
    }
}

/// What lies under a null row is arbitrary, except that offsets always ascend.
#[derive(Clone, Debug)]
pub enum Layout {
    /// Exactly one element a row. A BOOL8 is 0 or 1.
    Fixed(Buffer),
    /// Row `i` is `bytes[offsets[i]..offsets[i + 1]]`, with `i32` offsets. `span` is the first
    /// offset to the last. A column of no rows has no offsets.
    Strings { offsets: Buffer, bytes: Buffer, span: Range<usize> },
    /// One `i32` a row, which indexes `values` if the row is valid. The values are plain, never
    /// null, distinct bit for bit, and in ascending order as keys.
    Dictionary { indices: Buffer, values: Arc<Column> },
    /// As `Strings`, with the rows of `elements` for bytes. No child is a dictionary.
    List { offsets: Buffer, elements: Arc<Column>, span: Range<usize> },
    /// The fields, each as long as the struct. A field may be valid where the struct is null.
    Struct(Arc<[Column]>),
}

/// Cloning a column shares its data.
#[derive(Clone, Debug)]
pub struct Column {
    dtype: DType,
    rows: usize,
    layout: Layout,
    validity: Option<Validity>,
    string_bound: usize,
}

impl Column {
    /// For backends. Data from outside comes through `transfer::import` or Arrow,
    /// which check it.
    ///
    /// # Safety
    /// The buffers must hold what [`Layout`] says. Offsets and indices are followed unchecked.
    ///
    /// # Panics
    /// If the layout does not suit the type, or a buffer's size does not match `rows`.
    pub unsafe fn new(
        dtype: DType,
        rows: usize,
        layout: Layout,
        validity: Option<Validity>,
    ) -> Self {
        let has_offsets = |offsets: &Buffer| rows == 0 || offsets.len() == (rows + 1) * 4;
        let sized = match &layout {
            Layout::Fixed(values) => {
                dtype.element().is_some_and(|e| values.len() == rows * e.width())
            }
            Layout::Strings { offsets, bytes, span } => {
                dtype == DType::STRING && has_offsets(offsets) && span.end <= bytes.len()
            }
            Layout::Dictionary { indices, values } => {
                indices.len() == rows * 4 && values.dtype == dtype
            }
            Layout::List { offsets, elements, span } => {
                dtype == DType::LIST && has_offsets(offsets) && span.end <= elements.rows
            }
            Layout::Struct(fields) => {
                dtype == DType::STRUCT && fields.iter().all(|field| field.rows == rows)
            }
        };
        let masked = validity.as_ref().is_none_or(|v| v.offset + rows <= v.bits.len() * 8);
        assert!(sized && masked && rows <= MAX_ROWS, "buffers do not match {rows} rows of {dtype}");
        let validity = validity.filter(|_| rows > 0);
        Self { dtype, rows, layout, validity, string_bound: MAX_ROWS }
    }

    /// A fixed-width column of as many rows as `values` holds.
    pub fn fixed(dtype: DType, values: Buffer, validity: Option<Validity>) -> Self {
        let rows = values.len() / dtype.element().map_or(1, Element::width);
        // SAFETY: fixed-width values are never followed as offsets or indices before a check.
        unsafe { Self::new(dtype, rows, Layout::Fixed(values), validity) }
    }

    /// # Panics
    /// For a nested type, which needs [`Self::emptied`].
    pub fn empty(dtype: DType) -> Self {
        assert!(!dtype.is_nested(), "an empty {dtype} needs the types of its children");
        let layout = match dtype.element() {
            Some(_) => Layout::Fixed(Buffer::default()),
            None => {
                Layout::Strings { offsets: Buffer::default(), bytes: Buffer::default(), span: 0..0 }
            }
        };
        // SAFETY: there is no row.
        unsafe { Self::new(dtype, 0, layout, None) }
    }

    /// The type of the values, for a dictionary too.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// `None` means no nulls. A mask may still have none.
    pub fn validity(&self) -> Option<&Validity> {
        self.validity.as_ref()
    }

    pub fn is_dictionary(&self) -> bool {
        matches!(self.layout, Layout::Dictionary { .. })
    }

    /// The buffer with an entry for each row: values, offsets or indices. A struct has none.
    pub fn row_buffer(&self) -> &Buffer {
        match &self.layout {
            Layout::Fixed(buffer)
            | Layout::Strings { offsets: buffer, .. }
            | Layout::List { offsets: buffer, .. }
            | Layout::Dictionary { indices: buffer, .. } => buffer,
            Layout::Struct(_) => Buffer::EMPTY,
        }
    }

    /// From the first offset of strings or lists to the last; empty for other layouts.
    pub fn span(&self) -> Range<usize> {
        match &self.layout {
            Layout::Strings { span, .. } | Layout::List { span, .. } => span.clone(),
            _ => 0..0,
        }
    }

    /// The bytes of this column's own strings; 0 for other layouts.
    pub fn string_bytes(&self) -> usize {
        match &self.layout {
            Layout::Strings { span, .. } => span.len(),
            _ => 0,
        }
    }

    /// No string, null or not, is longer than this; 0 for other layouts. It spares a backend the
    /// search for long strings, and never decides an answer.
    pub fn string_bound(&self) -> usize {
        self.string_bound.min(self.string_bytes())
    }

    /// A guess at the longest string: the bound if someone has noted one near the mean, or else the mean.
    pub fn likely_string_bound(&self) -> usize {
        let mean = self.string_bytes().div_ceil(self.rows.max(1));
        if self.string_bound <= 4 * mean { self.string_bound() } else { mean }
    }

    /// For whoever knows a closer [`Self::string_bound`] than the total of the bytes.
    pub fn with_string_bound(self, string_bound: usize) -> Self {
        Self { string_bound, ..self }
    }

    /// `None` for a column that holds no data.
    pub fn location(&self) -> Option<Location> {
        let own = self.row_buffer().location().or_else(|| self.validity()?.bits.location());
        own.or_else(|| self.stored_children().iter().find_map(Self::location))
    }

    /// The same rows and nulls with other fixed-width values.
    pub fn with_values(&self, dtype: DType, values: Buffer) -> Self {
        // SAFETY: as in `fixed`.
        unsafe { Self::new(dtype, self.rows, Layout::Fixed(values), self.validity.clone()) }
    }

    /// The same data as another type of the same element.
    pub fn with_dtype(&self, dtype: DType) -> Self {
        let mut layout = self.layout.clone();
        if let Layout::Dictionary { values, .. } = &mut layout {
            *values = values.with_dtype(dtype).into();
        }
        // SAFETY: any offsets or indices are this column's own.
        unsafe { Self::new(dtype, self.rows, layout, self.validity.clone()) }
            .with_string_bound(self.string_bound)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "buffers do not match 1 rows of INT64")]
    fn a_layout_must_suit_its_type() {
        let offsets = Buffer::from_host(vec![0_i32, 0].into());
        let layout = Layout::Strings { offsets, bytes: Buffer::default(), span: 0..0 };
        // SAFETY: the offsets are those of one empty string.
        unsafe { Column::new(DType::INT64, 1, layout, None) };
    }
}
