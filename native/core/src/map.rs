//! The element-wise primitives.

use crate::Buffer;
use crate::aggregation::RoundMode;

/// What a division does with its remainder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Remainder {
    /// To the nearest; ties away from zero.
    HalfUp,
    HalfEven,
    TowardZero,
    Floor,
}

impl From<RoundMode> for Remainder {
    fn from(mode: RoundMode) -> Self {
        match mode {
            RoundMode::HalfUp => Self::HalfUp,
            RoundMode::HalfEven => Self::HalfEven,
        }
    }
}

/// Integer to integer: divides exactly, multiplies, and wraps to the output's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rescale {
    /// At least 1, and below 2^64 unless the input has 128 bits.
    pub divisor: u128,
    pub remainder: Remainder,
    /// Modulo 2^128.
    pub multiplier: u128,
    /// When set, a valid row overflows if its quotient's magnitude is above the limit for its sign.
    /// They are bounded as the divisor is.
    pub limits: Option<QuotientLimits>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QuotientLimits {
    pub positive: u128,
    pub negative: u128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitCount {
    Ones,
    LeadingZeros,
    TrailingZeros,
}

/// Ten to this power, as two factors so that neither overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecimalScale(pub i64);

impl DecimalScale {
    /// Whether a value is divided by each factor in turn, rather than multiplied. A negative power
    /// of ten is never exact, so dividing rounds less.
    pub fn divides(self) -> bool {
        self.0 < 0
    }

    pub fn factors(self) -> [f64; 2] {
        const MOST: u64 = f64::MAX_10_EXP as u64;
        let first = self.0.unsigned_abs().min(MOST);
        let power = |digits| format!("1e{digits}").parse().expect("a number");
        [first, (self.0.unsigned_abs() - first).min(MOST)].map(power)
    }
}

/// A function of one fixed-width value. What it writes for a null row is arbitrary, unless noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Map {
    Rescale(Rescale),
    /// Float to the same type: rounds the shortest decimal that identifies the value as a double,
    /// and gives the nearest value of the type. A zero is +0.0; NaN and the infinities keep their
    /// bits. `places` is within ±400.
    RoundFloat {
        places: i32,
        mode: RoundMode,
    },
    /// Integer of up to 64 bits to `I32`, at the input's own width. Zero has that many zeros.
    CountBits(BitCount),
    /// Integer to the float nearest `value * 10^exponent`, ties to even; `exponent` is within ±400.
    IntegerToFloat {
        exponent: i32,
    },
    /// Float to integer of up to 64 bits: cuts toward zero and saturates. NaN gives 0.
    FloatToInteger,
    /// Float to signed integer: the shortest decimal that identifies the value in its own type,
    /// times `10^places`, cut toward zero and wrapped. NaN and the infinities give 0. `places` is
    /// within ±500. If `checked`, a valid row overflows where it wraps or is not finite.
    FloatToDecimal {
        places: i32,
        checked: bool,
    },
    /// One float type to the other, to the nearest. A NaN gives the canonical NaN.
    FloatToFloat,
    /// Float to the same type: -0.0 becomes +0.0 and any NaN the canonical one (only the exponent
    /// and the top fraction bit set).
    CanonicalFloat,
    /// `F64` to `F64`: applies a [`DecimalScale`].
    ScaleFloat(DecimalScale),
    /// Any element to `U8`: 1 unless the value is zero. NaN is not zero.
    NonZero,
}

/// A function of whether a row is null, for a column of any layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NullMap {
    /// `U8`: 1 for a null row, else 0.
    IsNull,
    /// `I32`: the row's own index, or this one for a null row.
    RowOr(i32),
}

#[derive(Debug)]
pub struct Mapped {
    pub values: Buffer,
    /// The lowest row that overflows, if the work was checked.
    pub first_overflow: Option<usize>,
}

/// A ramp whose row `i` is `first + i * step`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sequence {
    /// Wraps to the element's width.
    Integer { first: i128, step: i128 },
    /// One fused multiply-add in `f64`, then narrowed to the element.
    Float { first: f64, step: f64 },
}
