//! Columns, keys, and what else several families of kernels use.

use warpfold_core::expr::exact_power_of_ten;
use warpfold_core::rows::SortKey;
use warpfold_core::{Buffer, Column, Element, Layout, Validity};

use crate::driver::Argument;

declarations! {
    "common/types.cuh" {
        struct Halves { low: u64, high: u64 }
    }

    "common/column.cuh" {
        // What a program knows of a column's null mask. With `Either` it tests the pointer.
        enum Mask: u32 { Absent, Present, Either }
        struct ColumnView<'a> {
            per_row: *const void,  // Values, string offsets or dictionary indices.
            indirect: *const void, // String bytes or dictionary values.
            validity: *const u8,   // Null when every row is valid.
            first_bit: usize,
        }
    }

    "common/decimal_form.cuh" {
        struct ExactScale {
            exponent: i64,
            factor: f64, // 10^|exponent|, or NaN if no double is that.
        }
    }

    "common/keys.cuh" {
        enum Encoding: u64 { Unsigned, Signed, Float, String }
        struct KeyColumn<'a> {
            column: &Column,
            encoding: Encoding,
            width: usize,
            direction: i64, // 1 ascending, -1 descending.
            null_side: i64, // 1 nulls last, -1 nulls first.
        }
        struct KeyTable<'a> { columns: *const KeyColumn, count: usize }
    }

    "common/overflow.cuh" {
        // The complement of the lowest row, and 0 at the start. Null when nothing is checked.
        struct FirstRow<'a> { complement: *mut u32 }
    }

    "scan/block.cuh" {
        // Zeroed: a word for counting tiles, then one for each 32 bits of each tile's report.
        struct Reports<'a> { words: *mut u64 }
    }
}

impl Argument for u128 {
    fn append(&self, words: &mut Vec<u64>) {
        Halves { low: *self as u64, high: (*self >> 64) as u64 }.append(words);
    }
}

impl Argument for Column {
    fn append(&self, words: &mut Vec<u64>) {
        let indirect = match self.layout() {
            Layout::Fixed(_) | Layout::List { .. } | Layout::Struct(_) => Buffer::EMPTY,
            Layout::Strings { bytes, .. } => bytes,
            Layout::Dictionary { values, .. } => values.row_buffer(),
        };
        let validity = self.validity().map_or(Buffer::EMPTY, Validity::bits);
        let first_bit = self.validity().map_or(0, Validity::offset);
        ColumnView { per_row: self.row_buffer(), indirect, validity, first_bit }.append(words);
    }
}

impl ExactScale {
    pub fn new(exponent: i32) -> Self {
        Self { exponent: exponent.into(), factor: exact_power_of_ten(exponent) }
    }
}

impl Mask {
    pub fn of(column: &Column) -> Self {
        if column.validity().is_some() { Self::Present } else { Self::Absent }
    }

    /// What holds for all of these. One answer for them all keeps the programs of a query few.
    pub fn of_all<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Self {
        let common = |a, b| if a == b { a } else { Self::Either };
        columns.into_iter().map(Self::of).reduce(common).unwrap_or(Self::Absent)
    }

    pub fn is_nullable(self) -> bool {
        self != Self::Absent
    }
}

impl Encoding {
    pub fn of(column: &Column) -> Self {
        match column.dtype().element() {
            None => Self::String,
            Some(element) if element.is_float() => Self::Float,
            Some(element) if element.is_unsigned() => Self::Unsigned,
            Some(_) => Self::Signed,
        }
    }
}

impl<'a> KeyColumn<'a> {
    /// With nulls last.
    pub fn ascending(column: &'a Column) -> Self {
        let width = column.dtype().element().map_or(0, Element::width);
        Self { column, encoding: Encoding::of(column), width, direction: 1, null_side: 1 }
    }

    pub fn of(key: &'a SortKey) -> Self {
        let sign = |negative: bool| if negative { -1 } else { 1 };
        let (direction, null_side) = (sign(key.descending), sign(key.nulls_first));
        Self { direction, null_side, ..Self::ascending(&key.column) }
    }
}
