//! From an Arrow array to a column: sharing what is laid out as ours, and converting the rest.

use std::ops::Range;
use std::sync::Arc;

use arrow_buffer::BooleanBuffer;
use arrow_data::ffi::FFI_ArrowArray;
use arrow_data::{ByteView, MAX_INLINE_VIEW_LEN};
use arrow_schema::{DataType, Field, Fields, TimeUnit};
use bytemuck::Pod;
use warpfold_core::buffer::Location;
use warpfold_core::column::check_size;
use warpfold_core::{Backend, Buffer, Layout, Validity, invalid};
use warpfold_ops::encoding::encode;
use warpfold_ops::gather::gather;
use warpfold_ops::{cast, dictionary, nested};

use super::rows::Rows;
use super::types::fixed_width;
use crate::copier::Copier;
use crate::{Column, DType, Element, Result};

const VIEW_BYTES: usize = 16;

pub(super) struct Importer<'a> {
    backend: &'a dyn Backend,
    copier: &'a Copier,
    root: Arc<FFI_ArrowArray>,
}

/// The `i32` offsets of some strings or lists.
#[derive(Default)]
struct Offsets {
    buffer: Buffer,
    /// The producer's bytes or elements that they index, with offset 0 at the start.
    items: Range<usize>,
    first: usize,
    /// The most items in a row.
    longest: usize,
}

impl Offsets {
    fn span(&self) -> Range<usize> {
        self.first..self.items.len()
    }
}

impl<'a> Importer<'a> {
    /// # Safety
    /// As for [`crate::Engine::import_arrow`], with the type that is then asked for.
    pub unsafe fn new(backend: &'a dyn Backend, copier: &'a Copier, array: FFI_ArrowArray) -> Self {
        Self { backend, copier, root: Arc::new(array) }
    }

    pub fn column(&self, data_type: &DataType) -> Result<Column> {
        self.import(self.all_rows()?, data_type)
    }

    pub fn batch(&self, data_type: &DataType) -> Result<Vec<Column>> {
        let fields = match data_type {
            DataType::Struct(fields) if !fields.is_empty() => fields,
            _ => {
                return Err(invalid!("a batch is a struct of one or more fields, not {data_type}"));
            }
        };
        let rows = self.all_rows()?;
        rows.check_parts(data_type)?;
        if rows.validity()?.is_some_and(|valid| valid.count_set_bits() < rows.count) {
            return Err(invalid!("a batch cannot have null rows; import it as one STRUCT column"));
        }
        self.fields(rows, fields)
    }

    fn all_rows(&self) -> Result<Rows<'_>> {
        // SAFETY: `new` was promised the buffers, and `import` reads them by their type's layout.
        unsafe { Rows::of(&self.root) }
    }

    fn import(&self, rows: Rows, data_type: &DataType) -> Result<Column> {
        use DataType::*;
        let checked = || rows.check_parts(data_type).map(|()| rows);
        let offsets = |read: fn(&Self, Rows, bool) -> Result<Offsets>| {
            read(self, checked()?, !data_type.is_nested())
        };
        match data_type {
            Boolean => {
                let bytes = self.upload(rows.count, checked()?.bits(1)?.iter().map(u8::from))?;
                self.finish(rows, DType::BOOL8, Layout::Fixed(bytes))
            }
            Utf8 | Binary => self.strings(rows, 2, offsets(Self::offsets::<i32>)?),
            LargeUtf8 | LargeBinary => self.strings(rows, 2, offsets(Self::offsets::<i64>)?),
            FixedSizeBinary(size @ 0..) => self.strings(rows, 1, self.even(checked()?, *size)?),
            Utf8View | BinaryView => self.views(checked()?),
            List(field) | Map(field, _) => self.lists(rows, field, offsets(Self::offsets::<i32>)?),
            LargeList(field) => self.lists(rows, field, offsets(Self::offsets::<i64>)?),
            FixedSizeList(field, size @ 0..) => {
                self.lists(rows, field, self.even(checked()?, *size)?)
            }
            Struct(fields) => {
                let fields = self.fields(checked()?, fields)?;
                nested::make_struct(self.backend, rows.count, &fields, self.validity(rows)?)
            }
            Dictionary(index, value) => self.dictionary(rows, index, value),
            Time32(unit @ (TimeUnit::Second | TimeUnit::Millisecond)) => {
                let counts = self.import(rows, &Int32)?;
                cast::cast(self.backend, &counts, fixed_width(&Duration(*unit))?)
            }
            _ => {
                let dtype = fixed_width(data_type)?;
                let width = dtype.element().map_or(1, Element::width);
                let values = self.place(checked()?.entries(width, 0)?, width)?;
                self.finish(rows, dtype, Layout::Fixed(values))
            }
        }
    }

    fn finish(&self, rows: Rows, dtype: DType, layout: Layout) -> Result<Column> {
        // SAFETY: offsets come only from `offsets`, which checks them, or are counted here.
        Ok(unsafe { Column::new(dtype, rows.count, layout, self.validity(rows)?) })
    }

    fn validity(&self, rows: Rows) -> Result<Option<Validity>> {
        let place = |bits: BooleanBuffer| {
            let offset = bits.offset();
            Ok(Validity::from_bit(self.place(bits.into_inner(), 1)?, offset))
        };
        rows.validity()?.map(place).transpose()
    }

    fn fields(&self, rows: Rows, fields: &Fields) -> Result<Vec<Column>> {
        let import = |(at, field): (usize, &Arc<Field>)| {
            self.import(rows.child(at, rows.range())?, field.data_type())
        };
        fields.iter().enumerate().map(import).collect()
    }

    fn strings(&self, rows: Rows, buffer: usize, offsets: Offsets) -> Result<Column> {
        let (span, bytes) = (offsets.span(), self.place(rows.bytes(buffer, offsets.items)?, 1)?);
        let layout = Layout::Strings { offsets: offsets.buffer, bytes, span };
        Ok(self.finish(rows, DType::STRING, layout)?.with_string_bound(offsets.longest))
    }

    fn lists(&self, rows: Rows, field: &Field, offsets: Offsets) -> Result<Column> {
        let span = offsets.span();
        let elements = self.import(rows.child(0, offsets.items)?, field.data_type())?;
        let elements = dictionary::decode(self.backend, &elements)?.into();
        self.finish(rows, DType::LIST, Layout::List { offsets: offsets.buffer, elements, span })
    }

    /// Sliced offsets are kept if `items_are_bytes` and those are shared. Otherwise they restart at
    /// zero, so that items before the slice need no copy or check.
    fn offsets<O: Pod + Into<i64>>(&self, rows: Rows, items_are_bytes: bool) -> Result<Offsets> {
        if rows.count == 0 {
            return Ok(Offsets::default());
        }
        let raw = rows.entries(size_of::<O>(), 1)?;
        let offsets = || unaligned::<O>(&raw).map(Into::<i64>::into);
        let (mut last, mut longest) = (0, 0);
        for (at, offset) in offsets().enumerate() {
            if offset < last {
                return Err(invalid!("Arrow offset {at} is {offset}; it must be at least {last}"));
            }
            if at > 0 {
                longest = longest.max((offset - last) as usize);
            }
            last = offset;
        }
        let (first, last) = (offsets().next().unwrap_or(0) as usize, last as usize);
        check_size(last - first, if items_are_bytes { "string bytes" } else { "list elements" })?;
        if size_of::<O>() == 4 && (first == 0 || items_are_bytes && self.shares()) {
            return Ok(Offsets { buffer: self.place(raw, 4)?, items: 0..last, first, longest });
        }
        let from_zero = offsets().map(|offset| (offset as usize - first) as i32);
        Ok(Offsets {
            buffer: self.upload(rows.count + 1, from_zero)?,
            items: first..last,
            first: 0,
            longest,
        })
    }

    /// The offsets of rows that each have `size` items.
    fn even(&self, rows: Rows, size: i32) -> Result<Offsets> {
        if rows.count == 0 {
            return Ok(Offsets::default());
        }
        let (size, range) = (size as usize, rows.range());
        check_size(rows.count * size, "items")?;
        let end = range.end.checked_mul(size).filter(|&end| isize::try_from(end).is_ok());
        let end =
            end.ok_or_else(|| invalid!("an Arrow array cannot have offset {}", rows.start))?;
        let buffer =
            self.upload(rows.count + 1, (0..=rows.count).map(|row| (row * size) as i32))?;
        Ok(Offsets { buffer, items: range.start * size..end, first: 0, longest: size })
    }

    fn views(&self, rows: Rows) -> Result<Column> {
        if rows.count == 0 {
            return Ok(Column::empty(DType::STRING));
        }
        let last = rows.buffers() - 1;
        let sizes = rows.bytes(last, 0..(last - 2).saturating_mul(size_of::<i64>()))?;
        let share = |(at, size): (usize, i64)| match usize::try_from(size) {
            Ok(size) => rows.bytes(2 + at, 0..size),
            Err(_) => Err(invalid!("Arrow data buffer {at} has size {size}")),
        };
        let data = unaligned(&sizes).enumerate().map(share).collect::<Result<Vec<_>>>()?;
        let (views, valid) = (rows.entries(VIEW_BYTES, 0)?, rows.validity()?);
        let strings = || {
            views.as_chunks().0.iter().enumerate().map(|(row, view)| match &valid {
                Some(valid) if !valid.value(row) => Some(&[][..]),
                _ => viewed(view, &data),
            })
        };
        let mut total = 0;
        for (row, string) in strings().enumerate() {
            let outside = || invalid!("the Arrow view of row {row} lies outside its data buffers");
            total += string.ok_or_else(outside)?.len();
        }
        check_size(total, "string bytes")?;
        let ends = strings().flatten().scan(0, |end, string| {
            *end += string.len() as i32;
            Some(*end)
        });
        let offsets = self.upload(rows.count + 1, [0].into_iter().chain(ends))?;
        let bytes = self.join(total, strings().flatten())?;
        self.finish(rows, DType::STRING, Layout::Strings { offsets, bytes, span: 0..total })
    }

    /// Arrow's values may repeat, be null and come in any order, and ours may not, so they are
    /// encoded afresh. Lists and structs are looked up, since no dictionary of ours holds them.
    fn dictionary(&self, rows: Rows, index: &DataType, value: &DataType) -> Result<Column> {
        let read = match index {
            DataType::Int8 => Self::indices::<i8>,
            DataType::Int16 => Self::indices::<i16>,
            DataType::Int32 => Self::indices::<i32>,
            DataType::Int64 => Self::indices::<i64>,
            DataType::UInt8 => Self::indices::<u8>,
            DataType::UInt16 => Self::indices::<u16>,
            DataType::UInt32 => Self::indices::<u32>,
            DataType::UInt64 => Self::indices::<u64>,
            _ => return Err(invalid!("Arrow dictionary indices are {index}; use an integer type")),
        };
        rows.check_parts(index)?;
        let values = self.import(rows.dictionary()?, value)?;
        let indices = read(self, rows, values.rows())?;
        if values.dtype().is_nested() {
            return gather(self.backend, &values, &indices);
        }
        let encoded = encode(self.backend, &values)?;
        let Layout::Dictionary { indices: ranks, values } = encoded.layout().clone() else {
            unreachable!("encoding gives a dictionary");
        };
        let ranks = Column::fixed(DType::INT32, ranks, encoded.validity().cloned());
        let ranks = gather(self.backend, &ranks, &indices)?;
        let layout = Layout::Dictionary { indices: ranks.row_buffer().clone(), values };
        // SAFETY: the indices and their mask were gathered from those of `encoded`.
        Ok(unsafe { Column::new(encoded.dtype(), rows.count, layout, ranks.validity().cloned()) })
    }

    fn indices<I: Pod + Into<i128>>(&self, rows: Rows, values: usize) -> Result<Column> {
        let (raw, valid) = (rows.entries(size_of::<I>(), 0)?, rows.validity()?);
        let indices = || unaligned::<I>(&raw).map(Into::<i128>::into);
        let strays = |&(row, index): &(usize, i128)| {
            !(0..values as i128).contains(&index) && valid.as_ref().is_none_or(|v| v.value(row))
        };
        if let Some((row, index)) = indices().enumerate().find(strays) {
            return Err(invalid!(
                "the Arrow dictionary index of row {row} is {index}; there are {values} values"
            ));
        }
        let indices = match size_of::<I>() {
            4 => self.place(raw, 4)?,
            _ => self.upload(rows.count, indices().map(|index| index as i32))?,
        };
        self.finish(rows, DType::INT32, Layout::Fixed(indices))
    }

    fn shares(&self) -> bool {
        self.backend.location() == Location::Host
    }

    /// The bytes where the backend can use them, copied only if they must be.
    fn place(&self, bytes: arrow_buffer::Buffer, alignment: usize) -> Result<Buffer> {
        if self.shares() && bytes.as_ptr().addr().is_multiple_of(alignment) {
            return Ok(Buffer::from_host(bytes));
        }
        self.join(bytes.len(), [bytes.as_slice()].into_iter())
    }

    /// Uploads pieces, whose lengths total `len`, end to end.
    fn join<'p>(&self, len: usize, mut pieces: impl Iterator<Item = &'p [u8]>) -> Result<Buffer> {
        let mut piece: &[u8] = &[];
        self.backend.upload(len, &mut |_, mut chunk| {
            while !chunk.is_empty() {
                if piece.is_empty() {
                    piece = pieces.next().expect("the pieces total `len`");
                }
                let count = piece.len().min(chunk.len());
                let (filled, rest) = chunk.split_at_mut(count);
                self.copier.copy(&piece[..count], filled);
                (piece, chunk) = (&piece[count..], rest);
            }
            Ok(())
        })
    }

    fn upload<T: Pod>(&self, count: usize, mut values: impl Iterator<Item = T>) -> Result<Buffer> {
        self.backend.upload(count * size_of::<T>(), &mut |_, chunk| {
            let slots = bytemuck::cast_slice_mut(chunk).iter_mut();
            slots.zip(&mut values).for_each(|(slot, value)| *slot = value);
            Ok(())
        })
    }
}

/// The interface recommends alignment, but does not require it.
fn unaligned<T: Pod>(bytes: &[u8]) -> impl Iterator<Item = T> {
    bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)
}

/// `None` if the view points outside `data`.
fn viewed<'a>(view: &'a [u8; VIEW_BYTES], data: &'a [arrow_buffer::Buffer]) -> Option<&'a [u8]> {
    let ByteView { length, buffer_index, offset, .. } = u128::from_le_bytes(*view).into();
    if length <= MAX_INLINE_VIEW_LEN {
        return Some(&view[4..][..length as usize]);
    }
    data.get(buffer_index as usize)?.get(offset as usize..)?.get(..length as usize)
}
