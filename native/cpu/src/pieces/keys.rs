//! Values as unsigned keys that order as they do.

use std::hash::Hash;

use warpfold_core::{Column, Element};

use crate::lanes::{Float, Native, convert, element_of, with_native};
use crate::mask::Mask;

pub trait Key: bytemuck::Pod + Ord + Hash + Send + Sync + From<u64> + Into<u128> {
    const SIGN: u128;

    fn wrapping_from(bits: u128) -> Self;
}

impl Key for u64 {
    const SIGN: u128 = 1 << 63;

    #[inline(always)]
    fn wrapping_from(bits: u128) -> Self {
        bits as Self
    }
}

impl Key for u128 {
    const SIGN: u128 = 1 << 127;

    #[inline(always)]
    fn wrapping_from(bits: u128) -> Self {
        bits
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zeros {
    Equal,
    /// -0.0 is below +0.0.
    Signed,
}

/// -Inf < -0.0 < +0.0 < +Inf < NaN, and all NaNs are one.
#[inline(always)]
pub fn key_of_float(value: f64) -> u64 {
    let bits = f64::narrow(value).to_bits();
    bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | 1 << 63)
}

#[inline(always)]
pub fn float_of_key(key: u64) -> f64 {
    f64::from_bits(key ^ ((!key.cast_signed() >> 63).cast_unsigned() | 1 << 63))
}

/// The key of an integer zero.
#[inline(always)]
fn zero_key<K: Key>(element: Element) -> u128 {
    if element.is_unsigned() { 0 } else { K::SIGN }
}

#[inline(always)]
pub fn integer_of_key<K: Key>(key: K, element: Element) -> i128 {
    key.into().wrapping_sub(zero_key::<K>(element)).cast_signed()
}

/// Writes the keys of the rows from this one on, null or not.
type Load<'a, K> = dyn Fn(usize, &mut [K]) + Sync + 'a;

pub struct Source<'a, K> {
    pub mask: Option<Mask<'a>>,
    load: Box<Load<'a, K>>,
}

impl<'a, K: Key> Source<'a, K> {
    pub fn new(mask: Option<Mask<'a>>, load: impl Fn(usize, &mut [K]) + Sync + 'a) -> Self {
        Self { mask, load: Box::new(load) }
    }

    /// Of a plain column whose values are no wider than the keys. A FLOAT32 is widened.
    pub fn of(column: &'a Column, zeros: Zeros) -> Self {
        // Adding -0.0 changes nothing, and adding +0.0 only turns -0.0 into it.
        let zero = if zeros == Zeros::Equal { 0.0 } else { -0.0 };
        with_native!(element_of(column), T => {
            let values: &[T] = column.row_buffer().host();
            let flip = zero_key::<K>(T::ELEMENT);
            let key = move |value: T| match T::ELEMENT.is_float() {
                true => K::from(key_of_float(value.to_f64() + zero)),
                false => K::wrapping_from(value.to_i128().cast_unsigned() ^ flip),
            };
            Self::new(Mask::of(column), move |first, keys| convert(&values[first..], keys, key))
        })
    }

    pub fn load(&self, first_row: usize, keys: &mut [K]) {
        (self.load)(first_row, keys);
    }

    /// Moves the valid ones of these loaded keys to the front, and counts them.
    #[inline]
    pub fn drop_nulls(&self, first_row: usize, keys: &mut [K]) -> usize {
        let Some(mask) = self.mask else { return keys.len() };
        let mut valid = 0;
        for at in 0..keys.len() {
            keys[valid] = keys[at];
            valid += usize::from(mask.is_valid(first_row + at));
        }
        valid
    }
}
