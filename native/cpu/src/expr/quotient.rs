//! Exact division of integers, without a division instruction or a branch.

use std::hint::select_unpredictable as select;
use std::ops::{Add, BitAnd, Mul, Sub};

use warpfold_core::expr::{Lane, Rounding};

use super::registers::{Call, with_lane};
use crate::processor::vectorized;

/// Doubles divide numbers below this to within one, and hold every product on the way.
const SMALL: u64 = 1 << 51;

pub fn run(rounding: Rounding, call: Call) {
    if call.step.lane == Lane::I64 && are_small(call.operand(0), call.operand(1)[0]) {
        return divide_in_doubles(rounding, call);
    }
    with_lane!(call.step.lane, [I64 I128], T => {
        let [divisor, reciprocal] = [1, 2].map(|at| call.operand::<T>(at)[0].cast_unsigned());
        let (divisor, values) = (Divisor::new(divisor, reciprocal, rounding), call.operand::<T>(0));
        // Not `unary`: AVX2 has no wide product, and moving lanes in and out is slower than this.
        for (output, &value) in call.output::<T>().iter_mut().zip(values) {
            let (quotient, sign) = (divisor.divide(value < 0, value.unsigned_abs()), value >> (T::BITS - 1));
            *output = (quotient.cast_signed() ^ sign).wrapping_sub(sign);
        }
    });
}

fn are_small(values: &[i64], divisor: i64) -> bool {
    vectorized(
        #[inline(always)]
        || values.iter().fold(divisor as u64, |all, value| all | value.unsigned_abs()) < SMALL,
    )
}

/// Unlike wide products, doubles have vector instructions.
fn divide_in_doubles(rounding: Rounding, call: Call) {
    // Added to a smaller number, it rounds that to a whole one, and leaves it in the lowest bits.
    const SHIFT: f64 = (1_u64 << 52) as f64;
    let whole = |shifted: f64| shifted.to_bits() ^ SHIFT.to_bits();
    let [divisor, reciprocal] = [1, 2].map(|at| call.operand::<i64>(at)[0] as u64);
    let (by, inverse) = (divisor as f64, 1.0 / divisor as f64);
    let divisor = Divisor::new(divisor, reciprocal, rounding);
    call.unary(move |value: i64| {
        let magnitude = f64::from_bits(value.unsigned_abs() | SHIFT.to_bits()) - SHIFT;
        let nearest = magnitude * inverse + SHIFT;
        let excess = magnitude - (nearest - SHIFT) * by;
        let remainder = whole(excess + if excess < 0.0 { by + SHIFT } else { SHIFT });
        let quotient =
            divisor.round(value < 0, whole(nearest) - u64::from(excess < 0.0), remainder);
        (quotient.cast_signed() ^ value >> 63) - (value >> 63)
    });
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
    fn new(divisor: M, reciprocal: M, rounding: Rounding) -> Self {
        let divisor: u128 = divisor.into();
        let (positive, negative) = match rounding {
            Rounding::HalfUp => ((divisor - 1) / 2, (divisor - 1) / 2),
            Rounding::HalfEven => (divisor / 2, divisor / 2),
            Rounding::TowardZero => (divisor, divisor),
            Rounding::Floor => (divisor, 0),
        };
        Self {
            divisor: M::wrap(divisor),
            reciprocal,
            kept_if_positive: M::wrap(positive),
            kept_if_negative: M::wrap(negative),
            tie_to_even: M::from(rounding == Rounding::HalfEven && divisor.is_multiple_of(2)),
        }
    }

    #[inline(always)]
    fn divide(self, negative: bool, magnitude: M) -> M {
        let estimate = magnitude.high_product(self.reciprocal);
        let excess = magnitude - estimate * self.divisor;
        let short = excess >= self.divisor;
        let quotient = estimate + M::from(short);
        let remainder = excess - select(short, self.divisor, M::from(false));
        self.round(negative, quotient, remainder)
    }

    #[inline(always)]
    fn round(self, negative: bool, quotient: M, remainder: M) -> M {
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
