//! Moving columns between the caller's memory and a backend's, with one copy.

use std::sync::{Arc, LazyLock};

use warpfold_core::buffer::Location;
use warpfold_core::column::check_size;
use warpfold_core::host::array::Array;
use warpfold_core::nesting::check_depth;
use warpfold_core::{Backend, Buffer, Column, DType, Layout, Memory, Result, Validity, invalid};

use crate::copying::compact_nested;
use crate::derive::Derive;
use crate::dictionary::decode;
use crate::nested;
use crate::reading::OffsetCheck;

/// One of a column's buffers, in Arrow's layout and the machine's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Fixed-width values, or the bytes of strings.
    Values,
    /// For strings and lists, `rows + 1` ascending `i32`s from 0 to the number of bytes or elements.
    Offsets,
    /// For a nullable column, a set bit for each valid row.
    Validity,
}

/// What decides the size of each [`Part`]. The children of a list or struct have their own.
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
            (Part::Values, None) if self.dtype == DType::STRING => self.string_bytes,
            (Part::Offsets, None) if self.dtype != DType::STRUCT => (self.rows + 1) * 4,
            (Part::Validity, _) if self.nullable => self.rows.div_ceil(8),
            _ => 0,
        }
    }
}

/// Fills a chunk of a part, as [`warpfold_core::backend::Source`] does.
pub type PartSource<'a> = dyn FnMut(Part, usize, &mut [u8]) -> Result<()> + 'a;
/// Takes a chunk of a part, as [`warpfold_core::backend::Sink`] does.
pub type PartSink<'a> = dyn FnMut(Part, usize, &[u8]) -> Result<()> + 'a;

/// `children` are a struct's fields or a list's elements, imported before it.
pub fn import(
    backend: &dyn Backend,
    shape: Shape,
    children: &[Column],
    source: &mut PartSource,
) -> Result<Column> {
    check_size(shape.rows, "rows")?;
    check_size(shape.string_bytes, "string bytes")?;
    check_depth(children)?;
    let expected = usize::from(shape.dtype == DType::LIST);
    if shape.dtype != DType::STRUCT && children.len() != expected {
        return Err(invalid!("{} takes {expected} children, not {}", shape.dtype, children.len()));
    }
    if shape.rows == 0 && !shape.dtype.is_nested() {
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
    let bits = shape.nullable.then(|| upload(Part::Validity, &mut |_| Ok(()))).transpose()?;
    let validity = bits.map(Validity::new);
    let mut upload_offsets = |of, end, items| {
        let mut check = OffsetCheck::starting_at(of, 0);
        let offsets = upload(Part::Offsets, &mut |chunk| check.add(bytemuck::cast_slice(chunk)))?;
        match check.last() {
            last if last == end => Ok((offsets, check.longest())),
            last => Err(invalid!("the last {of} offset is {last}; there are {end} {items}")),
        }
    };
    let (layout, longest) = match shape.dtype {
        DType::STRUCT => return nested::make_struct(backend, shape.rows, children, validity),
        DType::LIST => {
            let (offsets, _) = upload_offsets("list", children[0].rows(), "elements")?;
            return Ok(Column::of_elements(offsets, decode(backend, &children[0])?, validity));
        }
        DType::STRING => {
            let (offsets, longest) = upload_offsets("string", shape.string_bytes, "bytes")?;
            (Layout::Strings { offsets, bytes: values, span: 0..shape.string_bytes }, longest)
        }
        _ => (Layout::Fixed(values), 0),
    };
    // SAFETY: the offsets were checked as they were uploaded.
    Ok(unsafe { Column::new(shape.dtype, shape.rows, layout, validity) }.with_string_bound(longest))
}

/// The same values, not dictionary-encoded, with the mask and offsets starting at zero. Copies
/// only if it must, and never a child.
pub fn compact(backend: &dyn Backend, column: &Column) -> Result<Column> {
    if column.dtype().is_nested() {
        return compact_nested(backend, column);
    }
    let column = decode(backend, column)?;
    let shifted_strings =
        matches!(column.layout(), Layout::Strings { span, .. } if span.start != 0);
    if shifted_strings || column.validity().is_some_and(|validity| validity.offset() != 0) {
        return backend.concatenate(&[column]);
    }
    Ok(column)
}

/// Writes out the parts of the [`compact`] form, without its children. Mask bits past the last row
/// are arbitrary.
pub fn export(backend: &dyn Backend, column: &Column, sink: &mut PartSink) -> Result<()> {
    let column = compact(backend, column)?;
    let shape = Shape::of(&column);
    if shape.rows == 0 && shape.bytes(Part::Offsets) > 0 {
        return sink(Part::Offsets, 0, bytemuck::bytes_of(&0_i32));
    }
    let mut download = |part, buffer: &Buffer| {
        backend
            .download(&buffer.slice(0, shape.bytes(part)), &mut |at, chunk| sink(part, at, chunk))
    };
    match column.layout() {
        Layout::Strings { offsets, bytes, .. } => {
            download(Part::Offsets, offsets)?;
            download(Part::Values, bytes)?;
        }
        Layout::List { offsets, .. } => download(Part::Offsets, offsets)?,
        _ => download(Part::Values, column.row_buffer())?,
    }
    column.validity().map_or(Ok(()), |validity| download(Part::Validity, validity.bits()))
}

/// The GPU's limit is on device memory, so only the CPU backend counts host memory.
pub fn host_ledger(backend: &dyn Backend) -> &Arc<Memory> {
    static UNCOUNTED: LazyLock<Arc<Memory>> = LazyLock::new(|| Memory::new(usize::MAX));
    if backend.location() == Location::Host { backend.memory() } else { &UNCOUNTED }
}

/// A buffer that the host can read: this one, or else a copy.
pub fn on_host(backend: &dyn Backend, buffer: &Buffer) -> Result<Buffer> {
    if buffer.location().is_none_or(|at| at == Location::Host) {
        return Ok(buffer.clone());
    }
    let mut copy = Array::<u8>::for_overwrite(host_ledger(backend), buffer.len())?;
    backend.download(buffer, &mut |at, chunk| {
        copy[at..at + chunk.len()].copy_from_slice(chunk);
        Ok(())
    })?;
    Ok(copy.into_buffer())
}
