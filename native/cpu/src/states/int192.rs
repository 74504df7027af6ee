//! An integer wide enough for the sum of a column of 128-bit values.

use bytemuck::{Pod, Zeroable};
use warpfold_core::fold::StatePart;

use super::aggregates::{Number, Total};
use crate::lanes::Native;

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
    fn low(self) -> u128 {
        u128::from(self.0[1]) << 64 | u128::from(self.0[0])
    }
}

impl Total for Int192 {
    #[inline(always)]
    fn of<L: Native>(value: L) -> Self {
        Self::new(value.to_i128().cast_unsigned(), (value.to_i128() >> 127) as u64)
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let (low, carry) = self.low().overflowing_add(other.low());
        Self::new(low, self.0[2].wrapping_add(other.0[2]).wrapping_add(carry.into()))
    }

    #[inline(always)]
    fn number(self) -> Number {
        self.low().cast_signed().number()
    }

    #[inline(always)]
    fn part(self, part: StatePart) -> Number {
        match part {
            StatePart::Wraps => self.0[2].wrapping_add(self.0[1] >> 63).cast_signed().number(),
            _ => self.number(),
        }
    }
}
