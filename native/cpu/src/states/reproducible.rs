//! The sum of floats whose bits depend on no order: integer bins at fixed exponents.

use bytemuck::{Pod, Zeroable};
use warpfold_core::fold::{BIN_BITS, KEPT_BINS, NEGATIVE_INFINITY, POSITIVE_INFINITY, StatePart};

use super::aggregates::{Aggregate, Number};
use crate::processor::Instructions;

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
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

    fn part(bins: Bins, part: StatePart) -> Number {
        Number::Integer(match part {
            StatePart::Digits(bin) => bins.sums[bin as usize].into(),
            StatePart::Infinities => bins.infinities.into(),
            _ => (bins.lowest_bit.cast_unsigned() / BIN_BITS).into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use arrow_buffer::i256;

    use super::*;
    use crate::expr::decimal::binary_to_float;
    use crate::lanes::Float;
    use crate::processor::Baseline;

    fn bins(values: &[f64]) -> Bins {
        let mut bins = ReproducibleSum::identity();
        values.iter().for_each(|&value| ReproducibleSum::add(Baseline, &mut bins, value));
        bins
    }

    /// As the definition of a sum reads the parts.
    fn total<F: Float>(bins: Bins) -> F {
        let part = |part| ReproducibleSum::part(bins, part).to_integer();
        let bin = |bin| i256::from_i128(part(StatePart::Digits(bin))) << (bin * BIN_BITS) as u8;
        let digits = (0..KEPT_BINS).map(bin).fold(i256::ZERO, |sum, bin| sum + bin);
        let exponent = part(StatePart::LowestBin) as i32 * BIN_BITS as i32 - 1074;
        match part(StatePart::Infinities) as u32 {
            0 => binary_to_float(digits, exponent),
            POSITIVE_INFINITY => F::narrow(f64::INFINITY),
            NEGATIVE_INFINITY => F::narrow(f64::NEG_INFINITY),
            _ => F::CANONICAL_NAN,
        }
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
        for (values, wanted) in cases {
            for split in 0..=values.len() {
                let merged = ReproducibleSum::merge(bins(&values[split..]), bins(&values[..split]));
                assert_eq!(
                    total::<f64>(merged).to_bits(),
                    wanted.to_bits(),
                    "{values:?} at {split}"
                );
            }
        }
    }

    #[test]
    fn a_float_total_is_not_rounded_twice() {
        assert_eq!(total::<f32>(bins(&[16_777_216.0, 1.0, 1e-15])), 16_777_218.0);
    }
}
