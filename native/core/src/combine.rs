//! The row-wise primitive: functions of several columns, which make and finish partial states.
//!
//! An exact total is a wrapped `I128` sum plus 2^128 times its wraps. A reproducible sum is its
//! lowest kept bin, its [`Combination::Infinities`], and the exact sum of the digits in each of the
//! [`crate::fold::KEPT_BINS`] bins from there up.

/// The most columns that a [`Combination`] reads.
pub const MOST_INPUTS: usize = 6;

pub const POSITIVE_INFINITY: u32 = 1;
pub const NEGATIVE_INFINITY: u32 = 2;

/// Each variant lists its inputs. Integers are signed and of any width, floats are widened, and an
/// input left off the end reads as zero. An integer result wraps to the output's width, and a NaN
/// is canonical. Values under nulls are read too, and must do no harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combination {
    /// `a, b`: their sum, plus the constant.
    Add { constant: i64 },
    /// `sum, large sum, count`: as [`crate::fold::Formula::FloatMean`].
    FloatMean,
    /// `count, sum, wraps`: the integer nearest the exact total over the count, with ties away from
    /// zero.
    IntegerMean,
    /// `wrapped, estimate`: an `I64` that has wrapped, plus the multiple of 2^64 that brings it
    /// nearest the estimate, but at most twice that either way. A NaN adds nothing.
    Unwrapped,
    /// `sum, wraps`: 1 if the exact total is outside the range of a signed integer of these bits.
    Overflows { bits: u32 },
    /// `M2, count`: `M2 / (count - ddof)` or its root; null unless the count is above `ddof`.
    Variance { ddof: u32, root: bool },
    /// `value`: the lowest bin that a reproducible sum of it alone keeps.
    LowestBin,
    /// `value`: [`POSITIVE_INFINITY`], [`NEGATIVE_INFINITY`], both for a NaN, or else 0.
    Infinities,
    /// `value, lowest bin`: its bits in this bin above the lowest, with its sign.
    Digit { bin: u32 },
    /// `old lowest bin, new lowest bin, digit sums...`: the sum for this bin above the new lowest,
    /// which is no lower than the old.
    Realigned { bin: u32 },
    /// `lowest bin, infinities, digit sums...`: the total over `2^shift`, rounded once.
    BinTotal { shift: i32 },
    /// `start, end`: two `I32`s, the start and then the offset that parts the first `keep`
    /// elements from the rest, or the last if `keep` is negative.
    Cut { keep: i64 },
}
