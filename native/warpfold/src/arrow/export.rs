//! From a column to an Arrow array in host memory.

use std::cell::LazyCell;
use std::collections::HashMap;

use arrow_buffer::bit_mask::set_bits;
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_data::ffi::FFI_ArrowArray;
use arrow_data::{ArrayData, ArrayDataBuilder};
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{DataType, Field};
use warpfold_core::buffer::Location;
use warpfold_core::{Backend, Buffer, Layout, Validity, invalid};
use warpfold_ops::{cast, table_rows, transfer};

use super::host::{filled, on_host};
use super::types::{StringFormat, bad_schema};
use super::utf8::Shown;
use super::{types, utf8};
use crate::{Column, DType, Result};

pub(super) fn structs(name: &str, data: &ArrayData) -> Result<(FFI_ArrowSchema, FFI_ArrowArray)> {
    let schema = FFI_ArrowSchema::try_from(field(name, data)).map_err(bad_schema)?;
    Ok((schema, FFI_ArrowArray::new(data)))
}

pub(super) fn batch(
    backend: &dyn Backend,
    table: &[Column],
    names: &[&str],
    formats: &[StringFormat],
) -> Result<ArrayData> {
    let rows = table_rows(table)?;
    for (count, what) in [(names.len(), "names"), (formats.len(), "string formats")] {
        if count != table.len() {
            return Err(invalid!("there are {count} {what} for {} columns", table.len()));
        }
    }
    let columns = (0..table.len()).map(|at| column(backend, &table[at], names[at], formats[at]));
    Ok(build(of_fields(names, columns.collect::<Result<_>>()?).len(rows)))
}

pub(super) fn column(
    backend: &dyn Backend,
    column: &Column,
    name: &str,
    format: StringFormat,
) -> Result<ArrayData> {
    Exporter { backend, name, format }.array(column, &Some)
}

struct Exporter<'a> {
    backend: &'a dyn Backend,
    name: &'a str,
    format: StringFormat,
}

impl Exporter<'_> {
    fn array(&self, column: &Column, shown: Shown) -> Result<ArrayData> {
        let Self { backend, name, format } = *self;
        // A slice refers to all of its parent's bytes or elements, which is free only if they are
        // shared.
        let must_trim = match column.layout() {
            Layout::Strings { .. } => backend.location() != Location::Host,
            layout => matches!(layout, Layout::List { .. }),
        };
        let column = &if must_trim { transfer::compact(backend, column)? } else { column.clone() };
        let offsets = || match column.rows() {
            0 => Ok(vec![0_i32].into()),
            _ => on_host(backend, column.row_buffer()),
        };
        let nulls =
            column.validity().map(|mask| nulls(backend, mask, column.rows())).transpose()?;
        let shown_if_valid =
            |row| shown(row).filter(|_| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)));
        let builder = match column.layout() {
            Layout::Fixed(bytes) if column.dtype() == DType::BOOL8 => {
                ArrayData::builder(DataType::Boolean).add_buffer(packed(backend, bytes)?)
            }
            Layout::Fixed(_) => {
                let (dtype, data_type) = types::exported(column.dtype())?;
                let values = cast::cast(backend, column, dtype)?;
                ArrayData::builder(data_type).add_buffer(on_host(backend, values.row_buffer())?)
            }
            Layout::Strings { bytes, span, .. } => {
                let parts = [offsets()?, on_host(backend, &bytes.slice(0, span.end))?];
                match format {
                    StringFormat::Binary => ArrayData::builder(DataType::Binary).add_buffers(parts),
                    StringFormat::Utf8 => ArrayData::builder(DataType::Utf8)
                        .add_buffers(utf8::checked(backend, parts, &shown_if_valid, name)?),
                }
            }
            Layout::Dictionary { indices, values } => {
                let indices = on_host(backend, indices)?;
                let first_uses = LazyCell::new(|| {
                    let mut uses = HashMap::new();
                    for (row, &index) in indices.typed_data::<u32>().iter().enumerate().rev() {
                        uses.extend(shown_if_valid(row).map(|row| (index as usize, row)));
                    }
                    uses
                });
                let values = self.array(values, &|value| first_uses.get(&value).copied())?;
                let types = (DataType::Int32.into(), values.data_type().clone().into());
                ArrayData::builder(DataType::Dictionary(types.0, types.1))
                    .add_buffer(indices.clone())
                    .add_child_data(values)
            }
            Layout::List { elements, .. } => {
                let offsets = offsets()?;
                let ends = &offsets.typed_data::<u32>()[1..];
                let list_of = |element| ends.partition_point(|&end| end as usize <= element);
                let elements = self.array(elements, &|element| shown_if_valid(list_of(element)))?;
                ArrayData::builder(DataType::List(field("item", &elements).into()))
                    .add_buffer(offsets)
                    .add_child_data(elements)
            }
            Layout::Struct(fields) => {
                let names: Vec<_> = (0..fields.len()).map(|at| format!("f{at}")).collect();
                let fields = fields.iter().map(|field| self.array(field, &shown_if_valid));
                of_fields(&names, fields.collect::<Result<_>>()?)
            }
        };
        Ok(build(builder.len(column.rows()).nulls(nulls)))
    }
}

fn of_fields(names: &[impl AsRef<str>], children: Vec<ArrayData>) -> ArrayDataBuilder {
    let fields = names.iter().zip(&children).map(|(name, child)| field(name.as_ref(), child));
    ArrayData::builder(DataType::Struct(fields.collect())).child_data(children)
}

fn field(name: &str, data: &ArrayData) -> Field {
    Field::new(name, data.data_type().clone(), true)
}

fn build(builder: ArrayDataBuilder) -> ArrayData {
    // SAFETY: a column keeps Arrow's invariants, and strings that go as Utf8 were checked.
    unsafe { builder.build_unchecked() }
}

/// Arrow's mask starts where the values do.
fn nulls(backend: &dyn Backend, mask: &Validity, rows: usize) -> Result<NullBuffer> {
    let mut bits = on_host(backend, mask.bits())?;
    if mask.offset() != 0 {
        bits = filled(backend, rows.div_ceil(8), |shifted| {
            set_bits(shifted, &bits, 0, mask.offset(), rows);
            Ok(())
        })?;
    }
    Ok(NullBuffer::new(BooleanBuffer::new(bits, 0, rows)))
}

/// A bit for each byte. Under a null, that may be any.
fn packed(backend: &dyn Backend, bytes: &Buffer) -> Result<arrow_buffer::Buffer> {
    filled(backend, bytes.len().div_ceil(8), |bits| {
        backend.download(bytes, &mut |at, chunk| {
            (at..)
                .zip(chunk)
                .for_each(|(row, &flag)| bits[row / 8] |= u8::from(flag != 0) << (row % 8));
            Ok(())
        })
    })
}
