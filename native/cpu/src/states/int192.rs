//! An integer wide enough for the sum of a column of 128-bit values.

use bytemuck::{Pod, Zeroable};

/// Two's complement, the lowest word first.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Int192([u64; 3]);

impl Int192 {
    #[inline(always)]
    fn new(low: u128, high: u64) -> Self {
        Self([low as u64, (low >> 64) as u64, high])
    }

    #[inline(always)]
    pub fn wrap_to_i128(self) -> i128 {
        i128::from(self.0[1]) << 64 | i128::from(self.0[0])
    }

    #[inline(always)]
    pub fn wrapping_add(self, other: Self) -> Self {
        let low = |value: Self| value.wrap_to_i128().cast_unsigned();
        let (low, carry) = low(self).overflowing_add(low(other));
        Self::new(low, self.0[2].wrapping_add(other.0[2]).wrapping_add(carry.into()))
    }

    /// `wrapped + wraps * 2^128`.
    pub fn with_wraps(wrapped: i128, wraps: i64) -> Self {
        Self::from(wrapped).wrapping_add(Self::new(0, wraps.cast_unsigned()))
    }

    pub fn wraps(self) -> i64 {
        self.0[2].cast_signed().wrapping_add((self.wrap_to_i128() < 0).into())
    }

    pub fn times_2_to_64(value: i128) -> Self {
        Self([0, value as u64, (value >> 64) as u64])
    }

    /// Whether it is in the range of a signed integer of up to 128 bits.
    pub fn fits(self, bits: u32) -> bool {
        let unused = i128::BITS - bits;
        Self::from(self.wrap_to_i128() << unused >> unused).0 == self.0
    }

    /// Whether it is negative, and its magnitude.
    fn split(self) -> (bool, Self) {
        let negative = self.0[2].cast_signed() < 0;
        let negated = || Self(self.0.map(|word| !word)).wrapping_add(1.into());
        (negative, if negative { negated() } else { self })
    }

    /// Whether it is negative, at most `bits` leading bits of its magnitude, and how many were cut.
    /// The last bit kept is set if any that was cut is.
    pub fn leading_bits(self, bits: u32) -> (bool, u128, u32) {
        let (negative, magnitude) = self.split();
        let (low, high) = (magnitude.wrap_to_i128().cast_unsigned(), u128::from(magnitude.0[2]));
        let length = if high == 0 { 128 - low.leading_zeros() } else { 256 - high.leading_zeros() };
        let cut = length.saturating_sub(bits);
        let kept = high.unbounded_shl(128 - cut) | low >> cut;
        (negative, kept | u128::from(low.unbounded_shl(128 - cut) != 0), cut)
    }

    /// The quotient, wrapped: the nearest with ties away from zero, or else `cut` toward zero.
    pub fn divide(self, divisor: u64, cut: bool) -> i128 {
        let (negative, Self(magnitude)) = self.split();
        let (mut quotient, mut remainder) = (0_u128, 0);
        for &word in magnitude.iter().rev().skip_while(|&&word| word == 0) {
            let dividend = remainder << 64 | u128::from(word);
            quotient = (quotient << 64) | (dividend / u128::from(divisor));
            remainder = dividend % u128::from(divisor);
        }
        quotient = quotient.wrapping_add((!cut && 2 * remainder >= divisor.into()).into());
        if negative { quotient.wrapping_neg() } else { quotient }.cast_signed()
    }
}

impl From<i128> for Int192 {
    #[inline(always)]
    fn from(value: i128) -> Self {
        Self::new(value.cast_unsigned(), (value >> 127) as u64)
    }
}
