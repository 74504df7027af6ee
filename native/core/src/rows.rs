//! The primitives that make rows, pick them, and put them in order.

use crate::aggregation::OnOverflow;
use crate::{Buffer, Column, DType};

/// A ramp whose row `i` is `first + i * step`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sequence {
    /// Wraps to the element's width.
    Integer { first: i128, step: i128 },
    /// One fused multiply-add in `f64`, then narrowed to the element.
    Float { first: f64, step: f64 },
}

/// Floats order as keys do: the zeros are equal, and all NaNs are equal and above +Inf. Strings
/// order by their bytes.
#[derive(Clone, Debug)]
pub struct SortKey {
    pub column: Column,
    pub descending: bool,
    /// Where nulls go in the result, whatever the direction.
    pub nulls_first: bool,
}

/// Lists picked by [`crate::backend::Copying::gather_lists`].
#[derive(Debug)]
pub struct GatheredLists {
    /// One `i32` more than there are lists, from 0.
    pub offsets: Buffer,
    /// For each of their elements, its `i32` row among the source's elements.
    pub element_rows: Buffer,
}

/// The rows that an index counts through.
#[derive(Clone, Copy, Debug)]
pub enum Among<'a> {
    /// This many from 0, which may be none.
    Rows(usize),
    /// Index `i` has those from `offsets[i]` up to `offsets[i + 1]`: INT32 without a mask.
    Segments(&'a Column),
}

/// What to add up for each distinct value.
#[derive(Clone, Copy, Debug)]
pub enum Tally<'a> {
    Nothing,
    Rows,
    /// Plain INT64 without a mask.
    Weights(&'a Column, OnOverflow),
}

/// The distinct values of all the segments.
#[derive(Clone, Debug)]
pub struct Tallied {
    /// The `i32` row at which each first occurs in its segment, ascending.
    pub first_rows: Buffer,
    /// An `i64` for each, unless nothing was added up.
    pub totals: Buffer,
}

/// A stable ordering of rows by the numbers of their groups.
#[derive(Clone, Debug)]
pub struct Partition {
    /// Of [`Self::number_type`], without a mask, and not a slice.
    pub numbers: Column,
    /// At least one. A row with this for its number is left out.
    pub groups: usize,
    /// The rows that are not left out.
    pub kept_rows: usize,
}

pub struct Parted {
    pub columns: Vec<Column>,
    /// The `u32` first row of each group, and perhaps more, if they were found on the way.
    pub starts: Option<Buffer>,
}

impl Partition {
    /// The narrowest type for the numbers from 0 to `groups`.
    pub const fn number_type(groups: usize) -> DType {
        match groups {
            ..=0xFF => DType::UINT8,
            0x100..=0xFFFF => DType::UINT16,
            _ => DType::UINT32,
        }
    }

    /// The bits in which the numbers may differ; at least one.
    pub fn number_bits(&self) -> u32 {
        let leaves_out = self.kept_rows < self.numbers.rows();
        ((self.groups - usize::from(!leaves_out)) | 1).ilog2() + 1
    }
}
