//! The primitive states, each written once for every context that folds it.

use std::marker::PhantomData;

use bytemuck::Pod;
use warpfold_core::aggregation::BitwiseOp;
use warpfold_core::fold::{LARGE_EXPONENT, LARGE_SHIFT, StatePart};

use crate::lanes::Native;
use crate::processor::Instructions;

/// `merge` is associative and commutative, up to float rounding, and `identity` leaves a state as
/// it is. None of these may panic, as they also run on what lies under null rows.
pub trait Aggregate: 'static {
    type Input: Copy;
    type State: Pod + Send + Sync;

    /// Whether a row may be merged in twice.
    const IS_IDEMPOTENT: bool = false;

    fn identity() -> Self::State;

    fn add(instructions: impl Instructions, state: &mut Self::State, value: Self::Input);

    fn merge(a: Self::State, b: Self::State) -> Self::State;

    /// A state that is one number need not look at `part`.
    fn part(state: Self::State, part: StatePart) -> Number;

    /// Whether a quick look shows that no value would change a state.
    fn ignores(_values: impl Iterator<Item = Self::Input>) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    #[inline(always)]
    pub fn to_integer(self) -> i128 {
        match self {
            Self::Integer(value) => value,
            Self::Float(value) => value as i128,
        }
    }

    /// The nearest double.
    #[inline(always)]
    pub fn to_float(self) -> f64 {
        // Converting 128 bits is a call.
        #[cold]
        #[inline(never)]
        fn of_wide(value: i128) -> f64 {
            value as f64
        }
        match self {
            Self::Integer(value) => {
                i64::try_from(value).map_or_else(|_| of_wide(value), |value| value as f64)
            }
            Self::Float(value) => value,
        }
    }
}

/// A number that sums are kept in. Integers wrap.
pub trait Total: Pod + Default + Send + Sync {
    fn of<L: Native>(value: L) -> Self;

    fn plus(self, other: Self) -> Self;

    fn number(self) -> Number;

    #[inline(always)]
    fn part(self, _: StatePart) -> Number {
        self.number()
    }
}

macro_rules! integer_totals {
    ($($total:ty)*) => {$(
        impl Total for $total {
            #[inline(always)]
            fn of<L: Native>(value: L) -> Self {
                Self::from_native(value)
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn number(self) -> Number {
                Number::Integer(self.to_i128())
            }
        }
    )*};
}

integer_totals!(i64 i128);

impl Total for f64 {
    #[inline(always)]
    fn of<L: Native>(value: L) -> Self {
        value.to_f64()
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn number(self) -> Number {
        Number::Float(self)
    }
}

/// A total that can be multiplied too.
pub trait Factor: Total + Native {
    fn times(self, other: Self) -> Self;
}

impl Factor for i64 {
    #[inline(always)]
    fn times(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }
}

impl Factor for f64 {
    #[inline(always)]
    fn times(self, other: Self) -> Self {
        self * other
    }
}

/// What an aggregate that adds up one term for each row has to say.
pub trait Summand: 'static {
    type Input: Copy;
    type Total: Total;

    fn term(value: Self::Input) -> Self::Total;

    fn all_zero(_values: impl Iterator<Item = Self::Input>) -> bool {
        false
    }
}

impl<S: Summand> Aggregate for S {
    type Input = S::Input;
    type State = S::Total;

    fn identity() -> S::Total {
        S::Total::default()
    }

    #[inline(always)]
    fn add(_: impl Instructions, state: &mut S::Total, value: S::Input) {
        *state = state.plus(S::term(value));
    }

    #[inline(always)]
    fn merge(a: S::Total, b: S::Total) -> S::Total {
        a.plus(b)
    }

    #[inline(always)]
    fn part(state: S::Total, part: StatePart) -> Number {
        state.part(part)
    }

    #[inline(always)]
    fn ignores(values: impl Iterator<Item = S::Input>) -> bool {
        S::all_zero(values)
    }
}

pub struct Count;

impl Summand for Count {
    type Input = ();
    type Total = i64;

    #[inline(always)]
    fn term((): ()) -> i64 {
        1
    }
}

pub struct NonZeros<L>(PhantomData<L>);

impl<L: Native> Summand for NonZeros<L> {
    type Input = L;
    type Total = i64;

    #[inline(always)]
    fn term(value: L) -> i64 {
        (value != L::default()).into()
    }
}

pub struct Sum<L, T>(PhantomData<(L, T)>);

impl<L: Native, T: Total> Summand for Sum<L, T> {
    type Input = L;
    type Total = T;

    #[inline(always)]
    fn term(value: L) -> T {
        T::of(value)
    }
}

/// The exact sum of a column of `i64`s. No carry passes between its halves, so that a row costs one
/// store, as in a wrapping sum.
pub struct SumOfHalves;

impl Aggregate for SumOfHalves {
    type Input = i64;
    type State = [i64; 2];

    fn identity() -> [i64; 2] {
        [0; 2]
    }

    #[inline(always)]
    fn add(instructions: impl Instructions, sums: &mut [i64; 2], value: i64) {
        instructions.add_halves(sums, value);
    }

    #[inline(always)]
    fn merge(a: [i64; 2], b: [i64; 2]) -> [i64; 2] {
        [a[0].wrapping_add(b[0]), a[1].wrapping_add(b[1])]
    }

    #[inline(always)]
    fn part([low, high]: [i64; 2], _: StatePart) -> Number {
        (i128::from(low) + (i128::from(high) << 32)).number()
    }
}

pub struct SumOfSquares<L, T>(PhantomData<(L, T)>);

impl<L: Native, T: Factor> Summand for SumOfSquares<L, T> {
    type Input = L;
    type Total = T;

    #[inline(always)]
    fn term(value: L) -> T {
        T::of(value).times(T::of(value))
    }
}

pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((f64::MAX_EXP - 1 + exponent) as u64) << (f64::MANTISSA_DIGITS - 1))
}

pub struct LargeSum;

impl LargeSum {
    #[inline(always)]
    fn is_small(value: f64) -> bool {
        value.abs() < power_of_two(LARGE_EXPONENT)
    }
}

impl Summand for LargeSum {
    type Input = f64;
    type Total = f64;

    #[inline(always)]
    fn term(value: f64) -> f64 {
        if Self::is_small(value) { 0.0 } else { value * power_of_two(-LARGE_SHIFT) }
    }

    #[inline(always)]
    fn all_zero(values: impl Iterator<Item = f64>) -> bool {
        // Without an early exit the loop is vectorised.
        values.fold(true, |all, value| all & Self::is_small(value))
    }
}

pub struct Product<L, T>(PhantomData<(L, T)>);

impl<L: Native, T: Factor> Aggregate for Product<L, T> {
    type Input = L;
    type State = T;

    fn identity() -> T {
        T::of(1)
    }

    #[inline(always)]
    fn add(_: impl Instructions, state: &mut T, value: L) {
        *state = state.times(T::of(value));
    }

    #[inline(always)]
    fn merge(a: T, b: T) -> T {
        a.times(b)
    }

    #[inline(always)]
    fn part(state: T, _: StatePart) -> Number {
        state.number()
    }
}

/// An and, an or or an exclusive or: `OP` is a [`BitwiseOp`].
pub struct Bits<const OP: u8>;

impl<const OP: u8> Aggregate for Bits<OP> {
    type Input = i64;
    type State = i64;

    fn identity() -> i64 {
        -i64::from(OP == BitwiseOp::And as u8)
    }

    #[inline(always)]
    fn add(_: impl Instructions, state: &mut i64, value: i64) {
        *state = Self::merge(*state, value);
    }

    #[inline(always)]
    fn merge(a: i64, b: i64) -> i64 {
        match OP {
            _ if OP == BitwiseOp::And as u8 => a & b,
            _ if OP == BitwiseOp::Or as u8 => a | b,
            _ => a ^ b,
        }
    }

    #[inline(always)]
    fn part(state: i64, _: StatePart) -> Number {
        state.number()
    }
}

/// Whether any value is not zero, or whether all are.
pub struct Truth<L, const ALL: bool>(PhantomData<L>);

impl<L: Native, const ALL: bool> Aggregate for Truth<L, ALL> {
    type Input = L;
    type State = i64;

    fn identity() -> i64 {
        ALL.into()
    }

    #[inline(always)]
    fn add(_: impl Instructions, state: &mut i64, value: L) {
        *state = Self::merge(*state, (value != L::default()).into());
    }

    #[inline(always)]
    fn merge(a: i64, b: i64) -> i64 {
        if ALL { a & b } else { a | b }
    }

    #[inline(always)]
    fn part(state: i64, _: StatePart) -> Number {
        state.number()
    }
}
