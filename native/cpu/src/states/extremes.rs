//! Minima and maxima, and the rows that hold them.

use std::hint::select_unpredictable;
use std::marker::PhantomData;

use warpfold_core::fold::StatePart;

use super::aggregates::{Aggregate, Number, Total};
use crate::lanes::Native;
use crate::processor::Instructions;

/// A lane whose values map to integers in the order of minima and maxima.
pub trait Ranked: Native {
    type Rank: Native + Ord;
    const LEAST: Self::Rank;
    const GREATEST: Self::Rank;

    fn rank(self) -> Self::Rank;

    fn number_at(rank: Self::Rank) -> Number;
}

macro_rules! ranked_integers {
    ($($lane:ty)*) => {$(
        impl Ranked for $lane {
            type Rank = Self;
            const LEAST: Self = Self::MIN;
            const GREATEST: Self = Self::MAX;

            #[inline(always)]
            fn rank(self) -> Self {
                self
            }

            #[inline(always)]
            fn number_at(rank: Self) -> Number {
                rank.to_i128().number()
            }
        }
    )*};
}

ranked_integers!(u32 i64 u64 i128);

/// Turns a double's bits into an integer of the same order, and back.
#[inline(always)]
fn mirror_negatives(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

impl Ranked for f64 {
    type Rank = i64;
    const LEAST: i64 = i64::MIN;
    const GREATEST: i64 = i64::MAX;

    #[inline(always)]
    fn rank(self) -> i64 {
        if self.is_nan() { i64::MAX } else { mirror_negatives(self.to_bits().cast_signed()) }
    }

    #[inline(always)]
    fn number_at(rank: i64) -> Number {
        Number::Float(f64::from_bits(mirror_negatives(rank).cast_unsigned()))
    }
}

pub struct Extreme<L, const IS_MAX: bool>(PhantomData<L>);
pub type Min<L> = Extreme<L, false>;
pub type Max<L> = Extreme<L, true>;

impl<L: Ranked, const IS_MAX: bool> Aggregate for Extreme<L, IS_MAX> {
    type Input = L;
    type State = L::Rank;

    const IS_IDEMPOTENT: bool = true;

    fn identity() -> L::Rank {
        if IS_MAX { L::LEAST } else { L::GREATEST }
    }

    #[inline(always)]
    fn add(_: impl Instructions, state: &mut L::Rank, value: L) {
        *state = Self::merge(*state, value.rank());
    }

    #[inline(always)]
    fn merge(a: L::Rank, b: L::Rank) -> L::Rank {
        if IS_MAX { a.max(b) } else { a.min(b) }
    }

    #[inline(always)]
    fn part(state: L::Rank, _: StatePart) -> Number {
        L::number_at(state)
    }
}

pub struct ArgExtreme<L, const IS_MAX: bool, const IS_LAST: bool>(PhantomData<L>);
pub type ArgMin<L> = ArgExtreme<L, false, false>;
pub type ArgMax<L> = ArgExtreme<L, true, false>;
pub type LastArgMin<L> = ArgExtreme<L, false, true>;
pub type LastArgMax<L> = ArgExtreme<L, true, true>;

impl<L: Ranked, const IS_MAX: bool, const IS_LAST: bool> ArgExtreme<L, IS_MAX, IS_LAST> {
    /// A row is stored with these bits flipped, and the lowest wins a tie.
    const FLIPPED: u32 = if IS_LAST { u32::MAX >> 1 } else { 0 };
}

impl<L: Ranked, const IS_MAX: bool, const IS_LAST: bool> Aggregate
    for ArgExtreme<L, IS_MAX, IS_LAST>
{
    /// A value and its row.
    type Input = (L, u32);
    /// A rank, and its row in the same type, which leaves no padding.
    type State = [L::Rank; 2];

    fn identity() -> Self::State {
        [Extreme::<L, IS_MAX>::identity(), L::GREATEST]
    }

    #[inline(always)]
    fn add(_: impl Instructions, state: &mut Self::State, (value, row): (L, u32)) {
        let is_key = IS_LAST && L::ELEMENT.is_float();
        let value = if is_key { L::from_native(value.to_f64() + 0.0) } else { value };
        // Few rows of a large group are its best so far.
        let rank = value.rank();
        let may_win = if IS_MAX { rank >= state[0] } else { rank <= state[0] };
        if may_win {
            *state = Self::merge(*state, [rank, L::Rank::from_native(row ^ Self::FLIPPED)]);
        }
    }

    #[inline(always)]
    fn merge(a: Self::State, b: Self::State) -> Self::State {
        let beats = if IS_MAX { b[0] > a[0] } else { b[0] < a[0] };
        let wins = beats | (b[0] == a[0]) & (b[1] < a[1]);
        // One by one: a choice between arrays goes through memory, and stalls.
        [select_unpredictable(wins, b[0], a[0]), select_unpredictable(wins, b[1], a[1])]
    }

    #[inline(always)]
    fn part([_, row]: Self::State, _: StatePart) -> Number {
        (row.to_i128() ^ i128::from(Self::FLIPPED)).number()
    }
}
