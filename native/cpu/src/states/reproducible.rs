//! The sum of floats whose bits depend on no order: integer bins at fixed exponents.

use bytemuck::{Pod, Zeroable};
use warpfold_core::combine::{NEGATIVE_INFINITY, POSITIVE_INFINITY};
use warpfold_core::fold::{BIN_BITS, KEPT_BINS};

use super::aggregates::{Aggregate, Number, power_of_two};
use super::int192::Int192;
use crate::processor::Instructions;

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// The exponent of bit 0 of a double's fixed-point form.
const LEAST_EXPONENT: i32 = f64::MIN_EXP - f64::MANTISSA_DIGITS as i32;
/// A mantissa lies within the bins while its lowest bit is at most this far above theirs.
const HEADROOM: i32 = (KEPT_BINS * BIN_BITS - f64::MANTISSA_DIGITS) as i32;

/// No carry passes between bins, so dropping the lowest cuts each value as if it came last. A bin
/// has room for the digits of a full column.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Bins {
    /// The lowest first.
    sums: [i64; KEPT_BINS as usize],
    lowest_bit: i32,
    /// A NaN counts as both.
    infinities: u32,
}

impl Bins {
    fn raise_to(&mut self, lowest_bit: i32) {
        let dropped = (lowest_bit - self.lowest_bit) as usize / BIN_BITS as usize;
        self.sums = std::array::from_fn(|bin| self.sums.get(bin + dropped).copied().unwrap_or(0));
        self.lowest_bit = lowest_bit;
    }

    pub fn total(self) -> BinTotal {
        let Self { sums, lowest_bit, infinities } = self;
        BinTotal { sums: sums.map(i128::from), lowest_bit, infinities }
    }
}

/// [`Bins`] with room for the digits of any number of columns.
#[derive(Clone, Copy)]
pub struct BinTotal {
    pub sums: [i128; KEPT_BINS as usize],
    pub lowest_bit: i32,
    pub infinities: u32,
}

impl BinTotal {
    /// The total times `2^scale`, rounded to the nearest double.
    pub fn to_f64(self, scale: i32) -> f64 {
        self.shortened(u128::BITS, scale)
    }

    /// A double that narrows to the `f32` nearest the total.
    pub fn for_f32(self) -> f64 {
        self.shortened(f64::MANTISSA_DIGITS, 0)
    }

    /// Cuts the total to `bits`, the last of which is set if anything was cut, so that a later
    /// rounding sees no false tie.
    fn shortened(self, bits: u32, scale: i32) -> f64 {
        match self.infinities {
            0 => {}
            POSITIVE_INFINITY => return f64::INFINITY,
            NEGATIVE_INFINITY => return f64::NEG_INFINITY,
            _ => return f64::NAN,
        }
        let [low, high] =
            [0, 2].map(|bin| self.sums[bin].wrapping_add(self.sums[bin + 1] << BIN_BITS));
        let (negative, digits, cut) =
            Int192::times_2_to_64(high).wrapping_add(low.into()).leading_bits(bits);
        let exponent = self.lowest_bit + LEAST_EXPONENT + cut as i32 + scale;
        // The whole power may be out of a double's range.
        let magnitude =
            digits as f64 * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
        if negative { -magnitude } else { magnitude }
    }
}

pub struct ReproducibleSum;

impl Aggregate for ReproducibleSum {
    type Input = f64;
    type State = Bins;

    fn identity() -> Bins {
        Bins::zeroed()
    }

    #[inline(always)]
    fn add(instructions: impl Instructions, bins: &mut Bins, value: f64) {
        let bits = value.to_bits();
        let biased = (bits << 1 >> (FRACTION_BITS + 1)) as i32;
        let mut mantissa = bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
        let mut position = biased - 1;
        let is_normal = position.cast_unsigned() < 2 * (f64::MAX_EXP as u32 - 1);
        if !is_normal || position - bins.lowest_bit > HEADROOM {
            if !value.is_finite() {
                bins.infinities |= (u32::from(value != f64::NEG_INFINITY) * POSITIVE_INFINITY)
                    | (u32::from(value != f64::INFINITY) * NEGATIVE_INFINITY);
                return;
            } else if is_normal {
                let top_bin = (position.cast_unsigned() + FRACTION_BITS) / BIN_BITS;
                bins.raise_to(((top_bin + 1 - KEPT_BINS) * BIN_BITS).cast_signed());
            } else {
                (mantissa, position) = (mantissa ^ 1 << FRACTION_BITS, 0);
            }
        }
        let sign = bits.cast_signed() >> 63;
        instructions.add_digits(&mut bins.sums, mantissa, position - bins.lowest_bit, sign);
    }

    fn merge(mut a: Bins, mut b: Bins) -> Bins {
        let lowest_bit = a.lowest_bit.max(b.lowest_bit);
        a.raise_to(lowest_bit);
        b.raise_to(lowest_bit);
        let sums = std::array::from_fn(|bin| a.sums[bin].wrapping_add(b.sums[bin]));
        Bins { sums, lowest_bit, infinities: a.infinities | b.infinities }
    }

    fn finish(bins: Bins) -> Number {
        Number::Float(bins.total().to_f64(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::processor::Baseline;

    fn bins(values: &[f64]) -> Bins {
        let mut bins = ReproducibleSum::identity();
        values.iter().for_each(|&value| ReproducibleSum::add(Baseline, &mut bins, value));
        bins
    }

    #[test]
    fn every_split_gives_the_total_rounded_once() {
        let (tiny, half_ulp) = (f64::from_bits(1), f64::EPSILON / 2.0);
        let cases: [(&[f64], f64); 7] = [
            (&[1e17, 3.0, -1e17, 0.5], 3.5),
            (&[1.0, half_ulp], 1.0),
            (&[-1.0, -half_ulp, -1e-25], -1.0 - f64::EPSILON),
            (&[tiny, -0.0, tiny, f64::MIN_POSITIVE], f64::MIN_POSITIVE + 2.0 * tiny),
            (&[f64::MAX, f64::MAX, -f64::MAX], f64::MAX),
            (&[1.0, 1e300, -1e300], 0.0),
            (&[f64::MAX, f64::NEG_INFINITY], f64::NEG_INFINITY),
        ];
        for (values, total) in cases {
            for split in 0..=values.len() {
                let merged = ReproducibleSum::merge(bins(&values[split..]), bins(&values[..split]));
                assert_eq!(
                    merged.total().to_f64(0).to_bits(),
                    total.to_bits(),
                    "{values:?} at {split}"
                );
            }
        }
    }

    #[test]
    fn a_float_total_is_not_rounded_twice() {
        assert_eq!(bins(&[16_777_216.0, 1.0, 1e-15]).total().for_f32() as f32, 16_777_218.0);
    }
}
