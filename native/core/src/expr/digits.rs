//! Exact work on integers' digits and ranges.

use super::op::{Lane, Op, Rounding};
use super::term::Term;
use crate::dtype::Element;

/// Past this many places either way, every float is unchanged or zero.
const FLOAT_PLACES: i32 = 400;
/// The greatest power of ten that an `i128` holds.
const MOST_POWER: u32 = 38;

/// The least and the greatest value of an integer element.
pub fn integer_range(element: Element) -> (i128, i128) {
    let most = i128::MAX >> (128 - 8 * element.width());
    if element.is_unsigned() { (0, 2 * most + 1) } else { (!most, most) }
}

/// 10 to the magnitude of `exponent` if a double holds that, or else NaN.
pub fn exact_power_of_ten(exponent: i32) -> f64 {
    const LARGEST_EXACT: u32 = 22;
    match exponent.unsigned_abs() {
        digits @ ..=LARGEST_EXACT => 10_u128.pow(digits) as f64,
        _ => f64::NAN,
    }
}

/// The narrowest lane for integers of this many digits.
pub(super) fn lane_for(digits: i32) -> Lane {
    match digits {
        ..=18 => Lane::I64,
        19..=38 => Lane::I128,
        _ => Lane::I256,
    }
}

/// Of an `I64` or `I128`, by a positive number of warpfold's own.
pub(super) fn floor_over(value: &Term, divisor: i128) -> Term {
    quotient(value, divisor.cast_unsigned(), Rounding::Floor, Term::constant)
}

fn quotient(value: &Term, divisor: u128, rounding: Rounding, make: fn(Lane, i128) -> Term) -> Term {
    let lane = value.lane();
    let reciprocal = (u128::MAX >> (128 - 8 * lane.width())) / divisor;
    let [divisor, reciprocal] = [divisor, reciprocal].map(|bits| make(lane, bits.cast_signed()));
    Term::new(Op::Quotient(rounding), lane, &[value, &divisor, &reciprocal])
}

impl Term {
    /// 10 to this power, wrapped to the lane. In 256 bits the power is at most 76.
    pub fn power_of_ten(lane: Lane, exponent: u32) -> Self {
        // 10^128 is already a multiple of 2^128.
        let power = |exponent: u32| Self::literal(lane, 10_i128.wrapping_pow(exponent.min(128)));
        match lane {
            Lane::I256 => power(exponent / 2) * power(exponent - exponent / 2),
            _ => power(exponent),
        }
    }

    /// An integer with this many zeros after it, wrapped to its lane.
    pub fn with_zeros(&self, count: u32) -> Self {
        if count == 0 { self.clone() } else { self * Self::power_of_ten(self.lane(), count) }
    }

    /// An integer over a divisor from 1 up to what its lane holds without a sign.
    pub fn over(&self, divisor: u128, rounding: Rounding) -> Self {
        let wide = self.to(self.lane().max(Lane::I64));
        quotient(&wide, divisor, rounding, Self::literal).to(self.lane())
    }

    /// An integer without its last digits. One of 256 bits loses at most 76, and rounds half up.
    pub fn without_digits(&self, count: u32, rounding: Rounding) -> Self {
        let most = if self.lane() > Lane::I64 { MOST_POWER } else { 19 };
        match count {
            0 => self.clone(),
            _ if self.lane() == Lane::I256 => {
                self.nearest_over(&Self::power_of_ten(Lane::I256, count))
            }
            _ if count <= most => self.over(10_u128.pow(count), rounding),
            // Every value is below half of such a divisor.
            _ if rounding == Rounding::Floor => {
                self.is_negative().select(&self.like(-1), &self.like(0))
            }
            _ => self.like(0),
        }
    }

    /// The nearest integer to a quotient, with ties away from zero. Neither operand is the least of
    /// its lane, and their magnitudes' sum fits it.
    pub fn nearest_over(&self, divisor: &Self) -> Self {
        let half = divisor.abs() >> Self::constant(Lane::I32, 1);
        self.is_negative().select(&(self - &half), &(self + &half)) / divisor
    }

    /// An integer as `element` would store it, in that element's lane.
    pub fn wrapped_to(&self, element: Element) -> Self {
        let value = self.to(Lane::of_element(element));
        let unused = 8 * (value.lane().width() - element.width());
        match unused {
            0 => value,
            _ if element.is_unsigned() => &value & value.like(integer_range(element).1),
            _ => {
                let unused = Self::constant(Lane::I32, unused as i128);
                value << &unused >> unused
            }
        }
    }

    /// Whether an integer is outside these bounds, which need not fit its lane.
    pub fn is_outside(&self, (least, most): (i128, i128)) -> Self {
        let limit = i128::MAX >> (128 - 8 * self.lane().width().min(16));
        let bound = |value: i128| Self::literal(self.lane(), value.clamp(!limit, limit));
        self.less(&bound(least)) | bound(most).less(self)
    }

    /// A float rounded as it prints.
    pub fn rounded_at(&self, places: i32, half_even: bool) -> Self {
        let (places, power) = scale(places);
        Self::new(Op::RoundFloat { half_even }, self.lane(), &[self, &places, &power])
    }

    /// The float nearest an integer of up to 128 bits times `10^exponent`.
    pub fn scaled_to(&self, float: Lane, exponent: i32) -> Self {
        if exponent == 0 {
            return self.to(float);
        }
        let (exponent, power) = scale(exponent);
        Self::new(
            Op::DecimalToFloat,
            float,
            &[&self.to(self.lane().max(Lane::I64)), &exponent, &power],
        )
    }

    /// See [`Op::FloatToDecimal`]. Past its bounds on `places`, a result is the same as at them.
    pub fn decimal_digits(&self, places: i32, rounds: bool) -> Self {
        let places = Self::literal(Lane::I32, places.clamp(-500, 500).into());
        Self::new(Op::FloatToDecimal { rounds }, Lane::I256, &[self, &places])
    }
}

fn scale(exponent: i32) -> (Term, Term) {
    let exponent = exponent.clamp(-FLOAT_PLACES, FLOAT_PLACES);
    (Term::literal(Lane::I32, exponent.into()), Term::double(exact_power_of_ten(exponent)))
}
