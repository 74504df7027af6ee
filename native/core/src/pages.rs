//! The primitive that decodes the pages of flat Parquet columns where they lie.
//!
//! The caller has read the pages' headers. What is in a page may be anything.

use std::ops::RangeInclusive;

use crate::{Buffer, Column, DType, Result};

/// The most bytes of a page, before or after it is decompressed.
pub const MOST_PAGE_BYTES: usize = (1 << 30) - 1;

pub trait PageDecoder {
    /// Every [`Body::piece`] is a place in `pieces`. A column has a mask only if it has nulls.
    ///
    /// `None` if any page is damaged, has a value out of range, or is in a form too rare to be
    /// worth a kernel. Decoding the pages on the host then tells which.
    fn decode(&self, pieces: &[Buffer], columns: &[PagedColumn]) -> Result<Option<Vec<Column>>>;
}

/// One or more rows, and no more than a column can hold.
#[derive(Clone, Debug)]
pub struct PagedColumn {
    pub form: ValueForm,
    pub dictionaries: Vec<DictionaryPage>,
    pub pages: Vec<DataPage>,
}

/// How a stored value becomes a column's.
#[derive(Clone, Debug)]
pub struct ValueForm {
    pub storage: Storage,
    /// The bytes of a stored value, from 1 to 16; 0 for a bit or text.
    pub width: usize,
    /// If not 0, only this many of the lowest bits count, and they have no sign.
    pub unsigned_bits: u32,
    /// What a stored integer may be.
    pub range: RangeInclusive<i128>,
    /// It is then multiplied by the first, or divided by the second and rounded down.
    pub scaling: [i128; 2],
    /// STRING just if the storage is text.
    pub dtype: DType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Bit,
    /// A signed integer of up to 8 bytes, or the bits of a float.
    LittleEndian,
    /// A signed integer.
    BigEndian,
    /// The nanoseconds of a day, and its Julian number. They stand for nanoseconds since 1970.
    Int96,
    /// Bytes, after their number.
    Text,
}

#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub piece: usize,
    /// Set if the piece holds Snappy's elements, without the size that goes before them.
    pub decompressed_size: Option<usize>,
}

/// Of plain values.
#[derive(Clone, Copy, Debug)]
pub struct DictionaryPage {
    pub body: Body,
    pub values: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct DataPage {
    pub body: Body,
    pub rows: usize,
    pub levels: PageLevels,
    pub coding: PageCoding,
}

/// Where the runs are that have a 1 for each row with a value, and a 0 for each null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageLevels {
    Absent,
    /// At the start of the body, after their size.
    Prefixed,
    /// In this piece.
    Apart(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageCoding {
    Plain,
    /// Runs of indices into the column's dictionary that has this place.
    Indices(usize),
    /// Runs of bits, after their size.
    BitRuns,
}

impl PagedColumn {
    pub fn rows(&self) -> usize {
        self.pages.iter().map(|page| page.rows).sum()
    }
}
