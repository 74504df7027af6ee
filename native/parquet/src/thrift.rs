//! Thrift's compact protocol, for the structs that the `parquet` crate keeps to itself or trusts.

use warpfold_core::Error;

use crate::errors::damaged;

pub(crate) const TRUE: u8 = 1;
pub(crate) const FALSE: u8 = 2;
pub(crate) const BYTE: u8 = 3;
pub(crate) const I16: u8 = 4;
pub(crate) const I64: u8 = 6;
const DOUBLE: u8 = 7;
pub(crate) const BINARY: u8 = 8;
pub(crate) const LIST: u8 = 9;
const SET: u8 = 10;
const MAP: u8 = 11;
pub(crate) const STRUCT: u8 = 12;
const UUID: u8 = 13;
const MOST_DEPTH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// More bytes might complete it.
    Short,
    Malformed,
}

impl Fault {
    pub fn of(self, what: &str) -> Error {
        match self {
            Self::Short => damaged!("{what} is cut short"),
            Self::Malformed => damaged!("{what} is malformed"),
        }
    }
}

pub(crate) type Parse<T> = Result<T, Fault>;

/// Takes an unsigned LEB128 number from the front.
pub(crate) fn varint(bytes: &mut &[u8]) -> Parse<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first().ok_or(Fault::Short)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(Fault::Malformed)
}

pub(crate) fn zigzag(bytes: &mut &[u8]) -> Parse<i64> {
    varint(bytes).map(|value| (value >> 1).cast_signed() ^ -(value & 1).cast_signed())
}

/// Each method takes the type that came with the value, and refuses another than its own.
pub(crate) struct Thrift<'a> {
    pub rest: &'a [u8],
    depth: usize,
}

impl<'a> Thrift<'a> {
    pub fn new(rest: &'a [u8]) -> Self {
        Self { rest, depth: 0 }
    }

    pub fn integer(&mut self, ty: u8) -> Parse<i64> {
        require((I16..=I64).contains(&ty))?;
        zigzag(&mut self.rest)
    }

    /// An `i32` that is not negative.
    pub fn size(&mut self, ty: u8) -> Parse<usize> {
        let size = i32::try_from(self.integer(ty)?).ok().and_then(|size| size.try_into().ok());
        size.ok_or(Fault::Malformed)
    }

    pub fn binary(&mut self, ty: u8) -> Parse<&'a [u8]> {
        require(ty == BINARY)?;
        let len = varint(&mut self.rest)?;
        self.take(len)
    }

    /// Calls `field` with each one's ID and type. A boolean's type is its value.
    pub fn fields(
        &mut self,
        ty: u8,
        mut field: impl FnMut(&mut Self, i64, u8) -> Parse<()>,
    ) -> Parse<()> {
        self.enter(ty == STRUCT)?;
        let mut id = 0_i64;
        while let head @ 1.. = self.take(1)?[0] {
            id = match head >> 4 {
                0 => zigzag(&mut self.rest)?,
                step => id.wrapping_add(step.into()),
            };
            field(self, id, head & 15)?;
        }
        self.depth -= 1;
        Ok(())
    }

    /// Calls `element` with each one's type.
    pub fn list(
        &mut self,
        ty: u8,
        mut element: impl FnMut(&mut Self, u8) -> Parse<()>,
    ) -> Parse<()> {
        self.enter(ty == LIST || ty == SET)?;
        let head = self.take(1)?[0];
        let count = if head >> 4 == 15 { varint(&mut self.rest)? } else { u64::from(head >> 4) };
        for _ in 0..count {
            let ty = self.element_type(head & 15)?;
            element(self, ty)?;
        }
        self.depth -= 1;
        Ok(())
    }

    pub fn collect<T>(
        &mut self,
        ty: u8,
        mut element: impl FnMut(&mut Self, u8) -> Parse<T>,
    ) -> Parse<Vec<T>> {
        let mut all = Vec::new();
        self.list(ty, |thrift, ty| element(thrift, ty).map(|value| all.push(value)))?;
        Ok(all)
    }

    pub fn skip(&mut self, ty: u8) -> Parse<()> {
        match ty {
            TRUE | FALSE => Ok(()),
            BYTE => self.take(1).map(drop),
            I16..=I64 => self.integer(ty).map(drop),
            DOUBLE => self.take(8).map(drop),
            UUID => self.take(16).map(drop),
            BINARY => self.binary(ty).map(drop),
            LIST | SET => self.list(ty, Self::skip),
            MAP => self.skip_map(),
            _ => self.fields(ty, |thrift, _, ty| thrift.skip(ty)),
        }
    }

    fn skip_map(&mut self) -> Parse<()> {
        self.enter(true)?;
        let count = varint(&mut self.rest)?;
        let types = if count > 0 { self.take(1)?[0] } else { 0 };
        for ty in (0..count).flat_map(|_| [types >> 4, types & 15]) {
            let ty = self.element_type(ty)?;
            self.skip(ty)?;
        }
        self.depth -= 1;
        Ok(())
    }

    /// A boolean in a collection takes a byte, which is given as its type, as a field's is.
    fn element_type(&mut self, ty: u8) -> Parse<u8> {
        match ty {
            TRUE | FALSE => Ok(if self.take(1)?[0] == TRUE { TRUE } else { FALSE }),
            _ => Ok(ty),
        }
    }

    fn enter(&mut self, is_expected: bool) -> Parse<()> {
        self.depth += 1;
        require(is_expected && self.depth <= MOST_DEPTH)
    }

    fn take(&mut self, len: u64) -> Parse<&'a [u8]> {
        let len = usize::try_from(len).map_err(|_| Fault::Malformed)?;
        self.rest.split_off(..len).ok_or(Fault::Short)
    }
}

fn require(holds: bool) -> Parse<()> {
    if holds { Ok(()) } else { Err(Fault::Malformed) }
}
