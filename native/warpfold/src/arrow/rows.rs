//! Reading a range of a foreign array. All raw pointers end here.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_buffer::{BooleanBuffer, Buffer};
use arrow_data::ffi::FFI_ArrowArray;
use arrow_schema::DataType;
use warpfold_core::column::check_size;
use warpfold_core::invalid;

use crate::Result;

/// With rows of up to 16 bytes, no size computed from this many can overflow.
const MOST_ROWS: usize = isize::MAX as usize / 32;

/// Some rows of `root`, or of an array within it.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    root: &'a Arc<FFI_ArrowArray>,
    array: &'a FFI_ArrowArray,
    /// Where the rows start in the buffers: the array's own offset is included.
    pub start: usize,
    pub count: usize,
}

impl<'a> Rows<'a> {
    /// # Safety
    /// As for [`crate::Engine::import_arrow`], and [`Self::bytes`] must be asked only for what the
    /// array's type says is there.
    pub unsafe fn of(root: &'a Arc<FFI_ArrowArray>) -> Result<Self> {
        Self::new(root, root, 0..root.len())
    }

    fn new(
        root: &'a Arc<FFI_ArrowArray>,
        array: &'a FFI_ArrowArray,
        rows: Range<usize>,
    ) -> Result<Self> {
        if array.is_released() {
            return Err(invalid!("the Arrow array has been released"));
        }
        let (offset, length) = (array.offset(), array.len());
        if offset.saturating_add(length) > MOST_ROWS {
            let (offset, length) = (offset as i64, length as i64);
            return Err(invalid!("an Arrow array cannot have offset {offset} and length {length}"));
        }
        if rows.end > length {
            let needed = rows.end;
            return Err(invalid!("an Arrow child has {length} rows; its parent needs {needed}"));
        }
        check_size(rows.len(), "rows")?;
        Ok(Self { root, array, start: offset + rows.start, count: rows.len() })
    }

    /// Refuses an array that lacks the buffers or children of its type.
    pub fn check_parts(self, data_type: &DataType) -> Result<()> {
        let layout = arrow_data::layout(data_type);
        // A view array ends with any number of data buffers, and a buffer of their sizes.
        let buffers = 1 + layout.buffers.len() + usize::from(layout.variadic);
        let children = match data_type {
            DataType::Struct(fields) => fields.len(),
            _ => {
                usize::from(data_type.is_nested() && !matches!(data_type, DataType::Dictionary(..)))
            }
        };
        let found = (self.array.num_buffers() as i64, self.array.num_children() as i64);
        let buffers_fit = found.0 == buffers as i64 || layout.variadic && found.0 > buffers as i64;
        if !buffers_fit || found.1 != children as i64 {
            return Err(invalid!(
                "an Arrow array has {} buffers and {} children; {data_type} has {buffers} and \
                 {children}",
                found.0,
                found.1
            ));
        }
        Ok(())
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.count
    }

    pub fn child(self, index: usize, rows: Range<usize>) -> Result<Self> {
        Self::new(self.root, self.array.child(index), rows)
    }

    pub fn dictionary(self) -> Result<Self> {
        let values = self.array.dictionary();
        let values = values.ok_or_else(|| invalid!("an Arrow array lacks its dictionary"))?;
        Self::new(self.root, values, 0..values.len())
    }

    pub fn buffers(self) -> usize {
        self.array.num_buffers()
    }

    /// Shares some bytes of a buffer, which keep the whole array from being released.
    pub fn bytes(self, buffer: usize, bytes: Range<usize>) -> Result<Buffer> {
        if bytes.is_empty() {
            return Ok(Buffer::default());
        }
        let start = NonNull::new(self.array.buffer(buffer).cast_mut())
            .ok_or_else(|| invalid!("buffer {buffer} of an Arrow array with rows is null"))?;
        // SAFETY: by the contract of `of`, the buffer has these bytes, unchanged while `root` lives.
        let whole = unsafe { Buffer::from_custom_allocation(start, bytes.end, self.root.clone()) };
        Ok(whole.slice(bytes.start))
    }

    /// The second buffer's entries for these rows, and for `extra` more.
    pub fn entries(self, width: usize, extra: usize) -> Result<Buffer> {
        self.bytes(1, self.start * width..(self.start + self.count + extra) * width)
    }

    /// One bit a row, starting within the first byte.
    pub fn bits(self, buffer: usize) -> Result<BooleanBuffer> {
        if self.count == 0 {
            return Ok(BooleanBuffer::new_unset(0));
        }
        let bytes = self.bytes(buffer, self.start / 8..self.range().end.div_ceil(8))?;
        Ok(BooleanBuffer::new(bytes, self.start % 8, self.count))
    }

    /// `None` if the producer says that there are no nulls.
    pub fn validity(self) -> Result<Option<BooleanBuffer>> {
        match self.array.null_count_opt() {
            Some(0) => Ok(None),
            None if self.array.buffer(0).is_null() => Ok(None),
            _ => self.bits(0).map(Some),
        }
    }
}
