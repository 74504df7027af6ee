//! The machine types of elements, and the few wide types ("lanes") that arithmetic runs in.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use warpfold_core::{Column, Element, Layout};

use crate::processor::vectorized;

/// Evaluates `$body` with `$T` standing for the machine type of an element.
macro_rules! with_native {
    ($element:expr, $T:ident => $body:expr) => {
        with_native!(@arms $element, $T, $body, I8 i8, I16 i16, I32 i32, I64 i64, I128 i128,
            U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64)
    };
    (@arms $element:expr, $T:ident, $body:expr, $($variant:ident $native:ty),*) => {
        match $element {
            $(warpfold_core::Element::$variant => {
                type $T = $native;
                $body
            })*
        }
    };
}

/// Evaluates `$body` with `$T` standing for the unsigned integer of a width in bytes.
macro_rules! with_width {
    ($width:expr, $T:ident => $body:expr) => {
        with_width!(@arms $width, $T, $body, 1 u8, 2 u16, 4 u32, 8 u64, 16 u128)
    };
    (@arms $width:expr, $T:ident, $body:expr, $($bytes:literal $unsigned:ty),*) => {
        match $width {
            $($bytes => {
                type $T = $unsigned;
                $body
            })*
            other => unreachable!("no element has {other} bytes"),
        }
    };
}

pub(crate) use {with_native, with_width};

/// # Panics
/// For a string column.
pub fn element_of(column: &Column) -> Element {
    column.dtype().element().expect("a fixed-width column")
}

pub trait Native: Pod + Default + PartialEq + Send + Sync {
    const ELEMENT: Element;

    fn to_i128(self) -> i128;

    fn to_f64(self) -> f64;

    /// Converts as `as` does.
    fn from_native<T: Native>(value: T) -> Self;

    /// An unsigned number of the same width that is equal and ordered as the value is as a key.
    fn key_bits(self) -> u128;
}

macro_rules! native {
    ($($native:ident $element:ident)*, $through:ident, |$value:ident| $key_bits:expr) => {$(
        impl Native for $native {
            const ELEMENT: Element = Element::$element;

            #[inline(always)]
            fn to_i128(self) -> i128 {
                self as i128
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn from_native<T: Native>(value: T) -> Self {
                value.$through() as Self
            }

            #[inline(always)]
            fn key_bits(self) -> u128 {
                let $value = self;
                $key_bits
            }
        }
    )*};
}

native!(u8 U8 u16 U16 u32 U32 u64 U64, to_i128, |value| value.into());
native!(i8 I8 i16 I16 i32 I32 i64 I64 i128 I128, to_i128, |value| {
    (value ^ Self::MIN).to_i128().cast_unsigned() & u128::MAX >> (128 - Self::BITS)
});
native!(f32 F32 f64 F64, to_f64, |value| {
    let sign = Self::to_bits(-0.0);
    let bits = (value + 0.0).to_bits();
    let ordered = if bits & sign == 0 { bits | sign } else { !bits };
    u128::from(if value.is_nan() { sign | !sign } else { ordered })
});

pub trait Float: Native + std::str::FromStr + ryu::Float {
    const CANONICAL_NAN: Self;

    /// The nearest value; any NaN gives the canonical one.
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        if value.is_nan() { Self::CANONICAL_NAN } else { Self::from_native(value) }
    }
}

impl Float for f32 {
    const CANONICAL_NAN: Self = Self::from_bits(0x7FC0_0000);
}

impl Float for f64 {
    const CANONICAL_NAN: Self = Self::from_bits(0x7FF8_0000_0000_0000);
}

/// Some rows of a fixed-width or dictionary column as `L`s, in place if they already are.
pub fn read<'a, L: Native>(
    column: &'a Column,
    rows: Range<usize>,
    scratch: &'a mut Vec<L>,
) -> &'a [L] {
    widen(column, entries(column, rows), scratch)
}

/// The bytes in each of the [`entries`] of a fixed-width or dictionary column.
pub fn entry_width(column: &Column) -> usize {
    if column.is_dictionary() { size_of::<u32>() } else { element_of(column).width() }
}

/// The values, or a dictionary's indices, of some rows.
pub fn entries(column: &Column, rows: Range<usize>) -> &[u8] {
    let width = entry_width(column);
    &column.row_buffer().host()[rows.start * width..rows.end * width]
}

/// What any [`entries`] of a column stand for as `L`s, in place if they already are.
pub fn widen<'a, L: Native>(
    column: &Column,
    entries: &'a [u8],
    scratch: &'a mut Vec<L>,
) -> &'a [L] {
    let element = element_of(column);
    if element == L::ELEMENT && !column.is_dictionary() {
        return cast_slice(entries);
    }
    scratch.resize(entries.len() / entry_width(column), L::default());
    with_native!(element, T => match column.layout() {
        Layout::Dictionary { values, .. } => {
            look_up::<T, L>(cast_slice(entries), values.row_buffer().host(), scratch)
        }
        _ => convert(cast_slice::<u8, T>(entries), scratch, L::from_native),
    });
    scratch
}

fn look_up<T: Native, L: Native>(indices: &[u32], values: &[T], output: &mut [L]) {
    for (output, &index) in output.iter_mut().zip(indices) {
        // The index of a null row may be out of range.
        *output = L::from_native(values.get(index as usize).copied().unwrap_or_default());
    }
}

/// The element-wise loop.
#[inline]
pub fn convert<I: Copy, O>(input: &[I], output: &mut [O], function: impl Fn(I) -> O) {
    vectorized(
        #[inline(always)]
        || {
            for (output, &input) in output.iter_mut().zip(input) {
                *output = function(input);
            }
        },
    );
}

/// Has `fill` write integers of `width` bytes as `L`s, which are at least as wide, and wraps them.
pub fn write_wrapping<L: Native, R>(
    output: &mut [u8],
    width: usize,
    scratch: &mut Vec<L>,
    fill: impl FnOnce(&mut [L]) -> R,
) -> R {
    if width == size_of::<L>() {
        return fill(cast_slice_mut(output));
    }
    scratch.resize(output.len() / width, L::default());
    let result = fill(scratch);
    with_width!(width, T => convert(scratch, cast_slice_mut(output), |value| value.to_i128() as T));
    result
}
