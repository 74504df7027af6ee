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

    /// The quotient, cut toward zero and wrapped.
    pub fn divide(self, divisor: u64) -> i128 {
        let negative = self.0[2].cast_signed() < 0;
        let Self(magnitude) =
            if negative { Self(self.0.map(|word| !word)).wrapping_add(1.into()) } else { self };
        let (mut quotient, mut remainder) = (0_u128, 0);
        for &word in magnitude.iter().rev().skip_while(|&&word| word == 0) {
            let dividend = remainder << 64 | u128::from(word);
            quotient = (quotient << 64) | (dividend / u128::from(divisor));
            remainder = dividend % u128::from(divisor);
        }
        if negative { quotient.wrapping_neg() } else { quotient }.cast_signed()
    }
}

impl From<i128> for Int192 {
    #[inline(always)]
    fn from(value: i128) -> Self {
        Self::new(value.cast_unsigned(), (value >> 127) as u64)
    }
}
