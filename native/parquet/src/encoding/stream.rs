//! Taking from the front of a page, and never past its end.

use bytes::{Buf, Bytes};
use warpfold_core::{Error, Result};

use crate::errors::damaged;
use crate::thrift::{Fault, Parse, varint, zigzag};

pub(super) fn cut_short() -> Error {
    damaged!("a page ends before its values do")
}

pub(super) fn take(bytes: &mut Bytes, len: usize) -> Result<Bytes> {
    if len <= bytes.len() { Ok(bytes.split_to(len)) } else { Err(cut_short()) }
}

/// Of at most 32 bits.
pub(super) fn unsigned(bytes: &mut Bytes) -> Result<usize> {
    let narrow = |rest: &mut &[u8]| u32::try_from(varint(rest)?).map_err(|_| Fault::Malformed);
    Ok(number(bytes, narrow)? as usize)
}

pub(super) fn signed(bytes: &mut Bytes) -> Result<i64> {
    number(bytes, zigzag)
}

fn number<T>(bytes: &mut Bytes, parse: impl Fn(&mut &[u8]) -> Parse<T>) -> Result<T> {
    let mut rest = &bytes[..];
    let value = parse(&mut rest).map_err(|fault| fault.of("a page's encoding"))?;
    bytes.advance(bytes.len() - rest.len());
    Ok(value)
}
