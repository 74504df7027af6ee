//! Moving columns between the caller's memory and a backend's, with one copy.

use super::dictionary::decode;
use crate::column::check_size;
use crate::{Backend, Buffer, Column, DType, Layout, Result, Validity, invalid};

/// One of a column's buffers, in Arrow's layout and the machine's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Fixed-width values, or the bytes of strings.
    Values,
    /// For strings, `rows + 1` ascending `i32`s from 0 to the number of bytes.
    Offsets,
    /// For a nullable column, a set bit for each valid row.
    Validity,
}

/// What decides the size of each [`Part`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub dtype: DType,
    pub rows: usize,
    pub string_bytes: usize,
    pub nullable: bool,
}

impl Shape {
    /// The shape in which a [`compact`] column is exported.
    pub fn of(column: &Column) -> Self {
        Self {
            dtype: column.dtype(),
            rows: column.rows(),
            string_bytes: column.string_bytes(),
            nullable: column.validity().is_some(),
        }
    }

    /// The size of a part; 0 for one that this column does not have.
    pub fn bytes(&self, part: Part) -> usize {
        match (part, self.dtype.element()) {
            (Part::Values, Some(element)) => self.rows * element.width(),
            (Part::Values, None) => self.string_bytes,
            (Part::Offsets, None) => (self.rows + 1) * 4,
            (Part::Validity, _) if self.nullable => self.rows.div_ceil(8),
            _ => 0,
        }
    }
}

/// Fills a chunk of a part, as [`crate::backend::Source`] does.
pub type PartSource<'a> = dyn FnMut(Part, usize, &mut [u8]) -> Result<()> + 'a;
/// Takes a chunk of a part, as [`crate::backend::Sink`] does.
pub type PartSink<'a> = dyn FnMut(Part, usize, &[u8]) -> Result<()> + 'a;

pub fn import(backend: &dyn Backend, shape: Shape, source: &mut PartSource) -> Result<Column> {
    check_size(shape.rows, "rows")?;
    check_size(shape.string_bytes, "string bytes")?;
    if shape.rows == 0 {
        return Ok(Column::empty(shape.dtype));
    }
    // Each chunk is checked in the backend's copy, which the caller cannot change afterwards.
    let mut upload = |part, check: &mut dyn FnMut(&mut [u8]) -> Result<()>| {
        backend.upload(shape.bytes(part), &mut |at, chunk| {
            source(part, at, chunk)?;
            check(chunk)
        })
    };
    let values = upload(Part::Values, &mut |chunk| {
        if shape.dtype == DType::BOOL8 {
            chunk.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        Ok(())
    })?;
    let layout = if shape.dtype == DType::STRING {
        let mut check = OffsetCheck::default();
        let offsets = upload(Part::Offsets, &mut |chunk| check.add(bytemuck::cast_slice(chunk)))?;
        check.finish(shape.string_bytes)?;
        Layout::Strings { offsets, bytes: values, span: 0..shape.string_bytes }
    } else {
        Layout::Fixed(values)
    };
    let bits = shape.nullable.then(|| upload(Part::Validity, &mut |_| Ok(()))).transpose()?;
    Ok(Column::new(shape.dtype, shape.rows, layout, bits.map(Validity::new)))
}

#[derive(Default)]
struct OffsetCheck {
    seen: usize,
    last: i32,
}

impl OffsetCheck {
    fn add(&mut self, offsets: &[i32]) -> Result<()> {
        for &offset in offsets {
            if offset < self.last || (self.seen == 0 && offset != 0) {
                return Err(invalid!(
                    "string offset {} is {offset}; offsets ascend from 0",
                    self.seen
                ));
            }
            self.last = offset;
            self.seen += 1;
        }
        Ok(())
    }

    fn finish(self, bytes: usize) -> Result<()> {
        if self.last as usize != bytes {
            return Err(invalid!(
                "the last string offset is {}; there are {bytes} bytes",
                self.last
            ));
        }
        Ok(())
    }
}

/// The same values, not dictionary-encoded, with the mask and strings starting at offset zero.
/// Copies only if it must.
pub fn compact(backend: &dyn Backend, column: &Column) -> Result<Column> {
    let column = decode(backend, column)?;
    let shifted_strings =
        matches!(column.layout(), Layout::Strings { span, .. } if span.start != 0);
    if shifted_strings || column.validity().is_some_and(|validity| validity.offset() != 0) {
        return backend.concatenate(&[column]);
    }
    Ok(column)
}

/// Writes out the parts of the [`compact`] form. Mask bits past the last row are arbitrary.
pub fn export(backend: &dyn Backend, column: &Column, sink: &mut PartSink) -> Result<()> {
    let column = compact(backend, column)?;
    let shape = Shape::of(&column);
    if shape.rows == 0 && shape.dtype == DType::STRING {
        return sink(Part::Offsets, 0, bytemuck::bytes_of(&0_i32));
    }
    let mut download = |part, buffer: &Buffer| {
        backend
            .download(&buffer.slice(0, shape.bytes(part)), &mut |at, chunk| sink(part, at, chunk))
    };
    if let Layout::Strings { offsets, bytes, .. } = column.layout() {
        download(Part::Offsets, offsets)?;
        download(Part::Values, bytes)?;
    } else {
        download(Part::Values, column.row_buffer())?;
    }
    column.validity().map_or(Ok(()), |validity| download(Part::Validity, validity.bits()))
}

/// Reads the `index`th `T` of a buffer.
pub fn read<T: bytemuck::Pod>(backend: &dyn Backend, buffer: &Buffer, index: usize) -> Result<T> {
    let mut value = T::zeroed();
    backend.download(&buffer.slice(index * size_of::<T>(), size_of::<T>()), &mut |at, chunk| {
        bytemuck::bytes_of_mut(&mut value)[at..at + chunk.len()].copy_from_slice(chunk);
        Ok(())
    })?;
    Ok(value)
}
