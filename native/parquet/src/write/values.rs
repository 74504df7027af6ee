//! Handing a leaf's values to the `parquet` crate, which encodes them.

use parquet::column::writer::{ColumnWriter, ColumnWriterImpl};
use parquet::data_type::{ByteArray, DataType};
use warpfold_core::dtype::Family;
use warpfold_core::expr::Type;
use warpfold_core::{Backend, Element, Error, Layout, Result, TypeId, invalid};

use super::levels::{Shredded, download};
use crate::errors::file_error;

pub(super) fn write(
    backend: &dyn Backend,
    shredded: &Shredded,
    ty: &Type,
    writer: &mut ColumnWriter,
) -> Result<()> {
    let own = download(backend, shredded.leaf.row_buffer())?;
    let integer = |row: usize| {
        let value: i128 = match ty.dtype().element() {
            Some(Element::I8) => own.typed::<i8>()[row].into(),
            Some(Element::U8) => own.typed::<u8>()[row].into(),
            Some(Element::I16) => own.typed::<i16>()[row].into(),
            Some(Element::U16) => own.typed::<u16>()[row].into(),
            // The widest unsigned integers are stored as their bits.
            Some(Element::I32 | Element::U32) => own.typed::<i32>()[row].into(),
            Some(Element::I64 | Element::U64) => own.typed::<i64>()[row].into(),
            _ => own.typed::<i128>()[row],
        };
        stored(value, ty)
            .ok_or_else(|| Error::Arithmetic(format!("{value} does not fit Parquet's {ty}")))
    };
    match writer {
        ColumnWriter::BoolColumnWriter(to) => {
            put(to, shredded, |row| Ok(own.typed::<u8>()[row] != 0))
        }
        ColumnWriter::Int32ColumnWriter(to) => put(to, shredded, |row| Ok(integer(row)? as i32)),
        ColumnWriter::Int64ColumnWriter(to) => put(to, shredded, |row| Ok(integer(row)? as i64)),
        ColumnWriter::FloatColumnWriter(to) => put(to, shredded, |row| Ok(own.typed()[row])),
        ColumnWriter::DoubleColumnWriter(to) => put(to, shredded, |row| Ok(own.typed()[row])),
        ColumnWriter::FixedLenByteArrayColumnWriter(to) => {
            put(to, shredded, |row| Ok(integer(row)?.to_be_bytes().to_vec().into()))
        }
        ColumnWriter::ByteArrayColumnWriter(to) => {
            let Layout::Strings { bytes, span, .. } = shredded.leaf.layout() else {
                unreachable!("a compact STRING is no dictionary");
            };
            let bytes = download(backend, &bytes.slice(0, span.end))?;
            let (offsets, is_text) = (own.typed::<u32>(), *ty != Type::BINARY);
            put(to, shredded, |row| {
                let string = &bytes.typed()[offsets[row] as usize..offsets[row + 1] as usize];
                if is_text && str::from_utf8(string).is_err() {
                    return Err(invalid!("a string is not UTF-8; write the column as BINARY"));
                }
                // The crate keeps some values, which must not keep their whole batch.
                Ok(ByteArray::from(string.to_vec()))
            })
        }
        ColumnWriter::Int96ColumnWriter(_) => unreachable!("no type is stored as INT96"),
    }
}

/// `None` if it does not fit.
fn stored(value: i128, ty: &Type) -> Option<i128> {
    match (ty.family(), ty.dtype().id()) {
        (Family::Decimal, _) => Some(value).filter(|_| {
            ty.digits().is_some_and(|(p, _)| value.unsigned_abs() < 10_u128.pow(p as u32))
        }),
        (_, TypeId::TimestampSeconds) => i64::try_from(value * 1_000).ok().map(Into::into),
        _ => Some(value),
    }
}

fn put<T: DataType>(
    writer: &mut ColumnWriterImpl<T>,
    shredded: &Shredded,
    value: impl Fn(usize) -> Result<T::T>,
) -> Result<()> {
    let values = shredded.rows().map(value).collect::<Result<Vec<_>>>()?;
    let levels = shredded.entries().iter().map(|entry| (entry.definition, entry.repetition));
    let (definitions, repetitions): (Vec<_>, Vec<_>) = levels.unzip();
    writer
        .write_batch(&values, Some(&definitions), Some(&repetitions))
        .map(drop)
        .map_err(file_error)
}
