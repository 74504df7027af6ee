//! Exact division and multiplication of integers, without a division instruction or a branch.

use std::ops::{Add, BitAnd, Div, Mul, Sub};

use warpfold_core::Element;
use warpfold_core::map::{Remainder, Rescale};

use super::Morsel;
use crate::lanes::{Native, element_of, write_wrapping};
use crate::mask::{Mask, is_valid};
use crate::processor::vectorized;

/// Returns the first valid row whose quotient passes the limits.
pub fn run(rescale: Rescale, morsel: Morsel) -> Option<usize> {
    match (element_of(morsel.input), morsel.element) {
        (Element::I128, _) | (_, Element::I128) => run_in::<i128>(rescale, morsel),
        (Element::U64, _) => run_in::<u64>(rescale, morsel),
        _ => run_in::<i64>(rescale, morsel),
    }
}

fn run_in<L: Lane>(rescale: Rescale, morsel: Morsel) -> Option<usize> {
    let divisor = Divisor::<L::Magnitude>::new(rescale.divisor, rescale.remainder);
    let multiplier = rescale.multiplier.cast_signed();
    let scaled = move |value: L| {
        let (negative, magnitude) = value.split();
        let quotient = divisor.divide(negative, magnitude).into().cast_signed();
        let product = quotient.wrapping_mul(multiplier);
        L::from_native(if negative { product.wrapping_neg() } else { product })
    };
    let (mask, width) = (Mask::of(morsel.input), morsel.element.width());
    let (mut scratch, mut first_overflow) = (Vec::new(), None);
    morsel.batches(|start, values: &[L], output| {
        // Not `convert`: AVX2 has no wide product, and moving lanes in and out is slower than this.
        write_wrapping(output, width, &mut scratch, |wide: &mut [L]| {
            wide.iter_mut().zip(values).for_each(|(wide, &value)| *wide = scaled(value));
        });
        if let (Some(limits), None) = (rescale.limits, first_overflow) {
            let [positive, negative] = [limits.positive, limits.negative].map(L::Magnitude::wrap);
            let limit = |is_negative| if is_negative { negative } else { positive };
            let is_large = |value: L| value.split().1 > limit(value.split().0);
            let overflows = |value: L| {
                let (negative, magnitude) = value.split();
                divisor.divide(negative, magnitude) > limit(negative)
            };
            // No quotient is above its dividend, which spares most batches a second division.
            if vectorized(
                #[inline(always)]
                || values.iter().fold(false, |any, &value| any | is_large(value)),
            ) {
                first_overflow = (start..start + values.len())
                    .find(|&row| overflows(values[row - start]) && is_valid(mask, row));
            }
        }
    });
    first_overflow
}

#[derive(Clone, Copy)]
struct Divisor<M> {
    divisor: M,
    /// The largest magnitude over the divisor. It gives a quotient that is right or one too small.
    reciprocal: M,
    /// The largest remainders that leave the magnitude of a quotient as it is.
    kept_if_positive: M,
    kept_if_negative: M,
    /// 1 if an odd quotient keeps one remainder fewer: the tie.
    tie_to_even: M,
}

impl<M: Magnitude> Divisor<M> {
    fn new(divisor: u128, remainder: Remainder) -> Self {
        let (positive, negative) = match remainder {
            Remainder::HalfUp => ((divisor - 1) / 2, (divisor - 1) / 2),
            Remainder::HalfEven => (divisor / 2, divisor / 2),
            Remainder::TowardZero => (divisor, divisor),
            Remainder::Floor => (divisor, 0),
        };
        Self {
            divisor: M::wrap(divisor),
            reciprocal: M::wrap(u128::MAX) / M::wrap(divisor),
            kept_if_positive: M::wrap(positive),
            kept_if_negative: M::wrap(negative),
            tie_to_even: M::from(remainder == Remainder::HalfEven && divisor.is_multiple_of(2)),
        }
    }

    #[inline(always)]
    fn divide(self, negative: bool, magnitude: M) -> M {
        use std::hint::select_unpredictable as select;
        let estimate = magnitude.high_product(self.reciprocal);
        let excess = magnitude - estimate * self.divisor;
        let short = excess >= self.divisor;
        let quotient = estimate + M::from(short);
        let remainder = excess - select(short, self.divisor, M::from(false));
        let kept = select(negative, self.kept_if_negative, self.kept_if_positive);
        quotient + M::from(remainder > kept - (quotient & self.tie_to_even))
    }
}

trait Magnitude:
    Copy
    + Ord
    + From<bool>
    + Into<u128>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + BitAnd<Output = Self>
{
    fn wrap(value: u128) -> Self;

    /// The upper half of the full product.
    fn high_product(self, other: Self) -> Self;
}

impl Magnitude for u64 {
    fn wrap(value: u128) -> Self {
        value as u64
    }

    #[inline(always)]
    fn high_product(self, other: Self) -> Self {
        self.carrying_mul(other, 0).1
    }
}

impl Magnitude for u128 {
    fn wrap(value: u128) -> Self {
        value
    }

    #[inline(always)]
    fn high_product(self, other: Self) -> Self {
        self.carrying_mul(other, 0).1
    }
}

trait Lane: Native {
    type Magnitude: Magnitude;

    /// Whether the value is negative, and its magnitude.
    fn split(self) -> (bool, Self::Magnitude);
}

macro_rules! lanes {
    ($($lane:ty => $magnitude:ty),*) => {$(
        impl Lane for $lane {
            type Magnitude = $magnitude;

            #[inline(always)]
            fn split(self) -> (bool, $magnitude) {
                (self.to_i128() < 0, self.abs_diff(0))
            }
        }
    )*};
}

lanes!(i64 => u64, u64 => u64, i128 => u128);
