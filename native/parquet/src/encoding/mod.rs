//! Decoding the values of a page on the host, any number at a time.
//!
//! No decoder allocates for a count that the page claims, only for the values that are asked of it.

mod alp;
mod bits;
mod delta;
mod hybrid;
mod levels;
mod stream;

use bytes::{Buf, Bytes};
use parquet::basic::Type as Physical;
use parquet::data_type::{DoubleType, FloatType};
use warpfold_core::{Backend, Result};

use self::delta::{Delta, DeltaArrays};
pub(crate) use self::hybrid::Hybrid;
pub(crate) use self::levels::LevelDecoder;
use self::stream::{cut_short, take};
use crate::errors::damaged;
use crate::page::Encoding;
use crate::values::Values;

pub(crate) enum Decoder {
    Plain(Bytes),
    Booleans(Hybrid),
    Delta(Box<Delta>),
    DeltaArrays(Box<DeltaArrays>),
    /// With the values read.
    StreamSplit(Bytes, usize),
    Alp(alp::Alp),
}

impl Decoder {
    /// For any encoding but a dictionary's indices. The page has at `most` this many values.
    pub fn new(encoding: Encoding, ty: Physical, mut bytes: Bytes, most: usize) -> Result<Self> {
        use Physical::*;
        Ok(match (encoding, ty) {
            (Encoding::Plain, BOOLEAN) => Self::Booleans(Hybrid::packed(bytes, 1)),
            (Encoding::Plain, _) => Self::Plain(bytes),
            (Encoding::Hybrid, BOOLEAN) => Self::Booleans(Hybrid::prefixed(&mut bytes, 1)?),
            (Encoding::Delta, INT32 | INT64) => Self::Delta(Delta::new(bytes)?.into()),
            (Encoding::DeltaLength, BYTE_ARRAY)
            | (Encoding::DeltaPrefix, BYTE_ARRAY | FIXED_LEN_BYTE_ARRAY) => Self::DeltaArrays(
                DeltaArrays::new(bytes, encoding == Encoding::DeltaPrefix)?.into(),
            ),
            (Encoding::StreamSplit, INT32 | INT64 | FLOAT | DOUBLE | FIXED_LEN_BYTE_ARRAY) => {
                Self::StreamSplit(bytes, 0)
            }
            (Encoding::Alp, FLOAT) => Self::Alp(alp::open::<FloatType>(bytes, most)?),
            (Encoding::Alp, DOUBLE) => Self::Alp(alp::open::<DoubleType>(bytes, most)?),
            _ => return Err(damaged!("{ty} cannot have the encoding {encoding:?}")),
        })
    }

    pub fn read(&mut self, backend: &dyn Backend, count: usize, into: &mut Values) -> Result<()> {
        match (self, into.width) {
            (Self::DeltaArrays(arrays), _) => arrays.read(backend, count, into)?,
            (Self::Plain(bytes), None) => plain_arrays(backend, bytes, count, into)?,
            (Self::Plain(bytes), Some(width)) => {
                let bytes = take(bytes, count.saturating_mul(width))?;
                into.grow(backend, count)?.copy_from_slice(&bytes);
            }
            (Self::Booleans(bits), _) => bits.read(into.grow(backend, count)?)?,
            (Self::Delta(delta), Some(4)) => {
                for slot in bytemuck::cast_slice_mut(into.grow(backend, count)?) {
                    *slot = delta.next()? as i32;
                }
            }
            (Self::Delta(delta), _) => {
                for slot in bytemuck::cast_slice_mut(into.grow(backend, count)?) {
                    *slot = delta.next()?;
                }
            }
            (Self::StreamSplit(bytes, first), width) => {
                let (width, end) = (width.unwrap_or(0), *first + count);
                let stride = bytes.len().checked_div(width).unwrap_or(0);
                if end > stride || stride * width != bytes.len() {
                    return Err(cut_short());
                }
                let values = into.grow(backend, count)?;
                for (byte, stream) in bytes.chunks(stride).enumerate() {
                    let slots = values.iter_mut().skip(byte).step_by(width);
                    slots.zip(&stream[*first..end]).for_each(|(slot, &byte)| *slot = byte);
                }
                *first = end;
            }
            (Self::Alp(fill), _) => fill(into.grow(backend, count)?)?,
        }
        Ok(())
    }
}

/// Each has its length before it. They are measured first, so that room is made once.
fn plain_arrays(
    backend: &dyn Backend,
    bytes: &mut Bytes,
    count: usize,
    into: &mut Values,
) -> Result<()> {
    fn next<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
        let len = rest.try_get_u32_le().ok()?;
        rest.split_off(..len as usize)
    }
    let (mut measured, mut rest) = (&bytes[..], &bytes[..]);
    (0..count).try_for_each(|_| next(&mut measured).map(drop)).ok_or_else(cut_short)?;
    let len = bytes.len() - measured.len();
    into.extend(backend, len - 4 * count, (0..count).map(|_| next(&mut rest).unwrap_or_default()))?;
    bytes.advance(len);
    Ok(())
}
