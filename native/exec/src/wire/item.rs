//! The tagged values, and their bytes.

use warpfold_core::expr::MAX_EXPR_DEPTH;
use warpfold_core::{Error, MAX_DEPTH, Result, invalid};

/// Each value starts with one of these. Numbers and lengths are little-endian.
const NULL: u8 = b'n';
/// Then 16 bytes.
const INTEGER: u8 = b'i';
/// Then 8 bytes.
const FLOAT: u8 = b'f';
/// Then a length of 4 bytes, and that many.
const BYTES: u8 = b'b';
/// Then the items, and `END`.
const LIST: u8 = b'(';
const END: u8 = b')';

/// The deepest expression, with the deepest type at its bottom, in a step.
const MOST_DEPTH: usize = MAX_EXPR_DEPTH + 2 * MAX_DEPTH + 8;

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Null,
    Integer(i128),
    Float(f64),
    Bytes(Vec<u8>),
    List(Vec<Self>),
}

impl Item {
    pub fn parse(mut bytes: &[u8]) -> Result<Self> {
        let mut open: Vec<Vec<Self>> = Vec::new();
        loop {
            let item = match take(&mut bytes)? {
                [NULL] => Self::Null,
                [INTEGER] => Self::Integer(i128::from_le_bytes(take(&mut bytes)?)),
                [FLOAT] => Self::Float(f64::from_le_bytes(take(&mut bytes)?)),
                [BYTES] => {
                    let len = u32::from_le_bytes(take(&mut bytes)?) as usize;
                    Self::Bytes(bytes.split_off(..len).ok_or_else(cut_short)?.into())
                }
                [LIST] if open.len() == MOST_DEPTH => {
                    return Err(invalid!("the plan nests deeper than the limit of {MOST_DEPTH}"));
                }
                [LIST] => {
                    open.push(Vec::new());
                    continue;
                }
                [END] if !open.is_empty() => Self::List(open.pop().unwrap_or_default()),
                [tag] => return Err(invalid!("the plan has the unknown tag {tag}")),
            };
            match open.last_mut() {
                Some(list) => list.push(item),
                None if bytes.is_empty() => return Ok(item),
                None => return Err(invalid!("the plan has {} bytes after its end", bytes.len())),
            }
        }
    }

    pub fn write(&self, into: &mut Vec<u8>) {
        match self {
            Self::Null => into.push(NULL),
            Self::Integer(value) => into.extend([INTEGER].into_iter().chain(value.to_le_bytes())),
            Self::Float(value) => into.extend([FLOAT].into_iter().chain(value.to_le_bytes())),
            Self::Bytes(bytes) => {
                into.extend([BYTES].into_iter().chain((bytes.len() as u32).to_le_bytes()));
                into.extend(bytes);
            }
            Self::List(items) => {
                into.push(LIST);
                items.iter().for_each(|item| item.write(into));
                into.push(END);
            }
        }
    }

    pub(super) fn node(name: &str, rest: impl IntoIterator<Item = Self>) -> Self {
        Self::List([Self::Bytes(name.into())].into_iter().chain(rest).collect())
    }

    /// A node's name, and the rest of it.
    pub(super) fn named(&self) -> Result<(&str, &[Self])> {
        match self.list()? {
            [name, rest @ ..] => Ok((name.text()?, rest)),
            [] => Err(lacks("a node's name")),
        }
    }

    pub(super) fn list(&self) -> Result<&[Self]> {
        if let Self::List(items) = self { Ok(items) } else { Err(lacks("a list")) }
    }

    pub(super) fn text(&self) -> Result<&str> {
        let text = if let Self::Bytes(bytes) = self { str::from_utf8(bytes).ok() } else { None };
        text.ok_or_else(|| lacks("UTF-8 text"))
    }

    pub(super) fn number<T: TryFrom<i128>>(&self) -> Result<T> {
        let number = if let &Self::Integer(value) = self { value.try_into().ok() } else { None };
        number.ok_or_else(|| lacks("an integer in range"))
    }

    pub(super) fn flag(&self) -> Result<bool> {
        Ok(self.number::<u8>()? != 0)
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let (taken, rest) = bytes.split_first_chunk().ok_or_else(cut_short)?;
    *bytes = rest;
    Ok(*taken)
}

fn cut_short() -> Error {
    invalid!("the plan is cut short")
}

fn lacks(wanted: &str) -> Error {
    invalid!("the plan has something else where it needs {wanted}")
}

pub(super) fn unknown(what: &str, name: &str, rest: &[Item]) -> Error {
    invalid!("the plan has the unknown {what} {name:?} of {} parts", rest.len())
}
