//! What a scan keeps, as [`warpfold_core::scan::Running`] defines it.

use std::marker::PhantomData;
use std::ops::Range;

use warpfold_core::Element;
use warpfold_core::scan::Weights;

use crate::lanes::Native;
use crate::processor::vectorized;
use crate::states::aggregates::{Factor, Number, Total};
use crate::states::extremes::Ranked;

/// A merge takes the earlier rows' state first. Only a forward scan may count on that.
pub trait Scanned: Sync {
    /// The lane that values are read in, if they are read.
    type Value: Native;
    type State: Copy + Send + Sync;
    /// Is narrowed to the output's element.
    type Result: Native;
    /// Whether a segment's first row counts as valid.
    const COUNTS_HEADS: bool = false;

    fn identity(&self) -> Self::State;

    fn lift(&self, value: Self::Value, row: usize) -> Self::State;

    fn merge(&self, a: Self::State, b: Self::State) -> Self::State;

    fn finish(&self, state: Self::State, row: usize, segment: &Range<usize>) -> Self::Result;

    /// False if no row of a batch [`Self::overflows`], wherever its segments start.
    #[inline(always)]
    fn may_overflow(&self, _before: Self::State, _rows: &[Self::State]) -> bool {
        false
    }

    /// Whether merging a row into the exact result before it gives one that does not fit.
    #[inline(always)]
    fn overflows(&self, _before: Self::State, _row: Self::State) -> bool {
        false
    }
}

#[derive(Default)]
pub struct Sum<T>(PhantomData<T>);

impl<T: Total + Native> Scanned for Sum<T> {
    type Value = T;
    type State = T;
    type Result = T;

    fn identity(&self) -> T {
        T::default()
    }

    #[inline(always)]
    fn lift(&self, value: T, _: usize) -> T {
        value
    }

    #[inline(always)]
    fn merge(&self, a: T, b: T) -> T {
        a.plus(b)
    }

    #[inline(always)]
    fn finish(&self, sum: T, _: usize, _: &Range<usize>) -> T {
        sum
    }
}

#[derive(Default)]
pub struct Product<T>(PhantomData<T>);

impl<T: Factor> Scanned for Product<T> {
    type Value = T;
    type State = T;
    type Result = T;

    fn identity(&self) -> T {
        T::of(1)
    }

    #[inline(always)]
    fn lift(&self, value: T, _: usize) -> T {
        value
    }

    #[inline(always)]
    fn merge(&self, a: T, b: T) -> T {
        a.times(b)
    }

    #[inline(always)]
    fn finish(&self, product: T, _: usize, _: &Range<usize>) -> T {
        product
    }
}

/// A sum or a product of integers in the lane `L`, whose results must fit an element.
pub struct CheckedTotal<L, const MULTIPLIES: bool> {
    least: L,
    greatest: L,
}

impl<L: Native, const MULTIPLIES: bool> CheckedTotal<L, MULTIPLIES> {
    pub fn new(element: Element) -> Self {
        let value_bits = 8 * element.width() as u32 - u32::from(!element.is_unsigned());
        let greatest = (u128::MAX >> (128 - value_bits)).cast_signed();
        let least = if element.is_unsigned() || L::ELEMENT.is_unsigned() { 0 } else { !greatest };
        Self { least: L::from_native(least), greatest: L::from_native(greatest) }
    }
}

macro_rules! checked_totals {
    ($($lane:ty),*) => {$(
        impl<const MULTIPLIES: bool> Scanned for CheckedTotal<$lane, MULTIPLIES> {
            type Value = $lane;
            type State = $lane;
            type Result = $lane;

            fn identity(&self) -> $lane {
                MULTIPLIES.into()
            }

            #[inline(always)]
            fn lift(&self, value: $lane, _: usize) -> $lane {
                value
            }

            #[inline(always)]
            fn merge(&self, a: $lane, b: $lane) -> $lane {
                if MULTIPLIES { a.wrapping_mul(b) } else { a.wrapping_add(b) }
            }

            #[inline(always)]
            fn finish(&self, total: $lane, _: usize, _: &Range<usize>) -> $lane {
                total
            }

            #[inline(always)]
            fn may_overflow(&self, before: $lane, rows: &[$lane]) -> bool {
                // Half of the range is for the total so far, and half for the batch's terms.
                let bound: $lane = 1 << (self.greatest / 4 / rows.len() as $lane).max(1).ilog2();
                let shift = if self.least == 0 { 0 } else { bound };
                let bits = vectorized(
                    #[inline(always)]
                    || rows.iter().fold(0, |bits, row| bits | row.wrapping_add(shift)),
                );
                MULTIPLIES
                    || self.greatest / 4 < rows.len() as $lane
                    || !(0..2 * bound).contains(&bits)
                    || !(self.least / 2..=self.greatest / 2).contains(&before)
            }

            #[inline(always)]
            fn overflows(&self, before: $lane, row: $lane) -> bool {
                let total = if MULTIPLIES { before.checked_mul(row) } else { before.checked_add(row) };
                total.is_none_or(|total| total < self.least || total > self.greatest)
            }
        }
    )*};
}

checked_totals!(i64, u64, i128);

pub struct Extreme<L, const IS_MAX: bool> {
    /// The result of no values.
    far_end: L,
}

impl<L: Ranked, const IS_MAX: bool> Extreme<L, IS_MAX> {
    pub fn new(element: Element) -> Self {
        let spare_bits = 128 - 8 * element.width() as u32;
        let far_end = match element {
            _ if element.is_float() => {
                L::from_native(if IS_MAX { f64::NEG_INFINITY } else { f64::INFINITY })
            }
            // The output keeps as many of these bits as it has.
            _ if element.is_unsigned() => L::from_native(if IS_MAX { 0 } else { u64::MAX }),
            _ => L::from_native(if IS_MAX { i128::MIN } else { i128::MAX } >> spare_bits),
        };
        Self { far_end }
    }
}

impl<L: Ranked, const IS_MAX: bool> Scanned for Extreme<L, IS_MAX> {
    type Value = L;
    /// The far end is no identity, since NaN lies past it.
    type State = Option<L::Rank>;
    type Result = L;

    fn identity(&self) -> Self::State {
        None
    }

    #[inline(always)]
    fn lift(&self, value: L, _: usize) -> Self::State {
        Some(value.rank())
    }

    #[inline(always)]
    fn merge(&self, a: Self::State, b: Self::State) -> Self::State {
        match (a, b) {
            (Some(a), Some(b)) => Some(if IS_MAX { a.max(b) } else { a.min(b) }),
            _ => a.or(b),
        }
    }

    #[inline(always)]
    fn finish(&self, best: Self::State, _: usize, _: &Range<usize>) -> L {
        best.map_or(self.far_end, |rank| match L::number_at(rank) {
            Number::Integer(value) => L::from_native(value),
            Number::Float(value) => L::from_native(value),
        })
    }
}

pub struct WeightedMean(pub Weights);

#[derive(Clone, Copy)]
pub struct Weighted {
    sum: f64,
    weight: f64,
    /// What these values multiply the weights of earlier ones by.
    decay: f64,
}

impl Scanned for WeightedMean {
    type Value = f64;
    type State = Weighted;
    type Result = f64;

    fn identity(&self) -> Weighted {
        Weighted { sum: 0.0, weight: 0.0, decay: 1.0 }
    }

    #[inline(always)]
    fn lift(&self, value: f64, _: usize) -> Weighted {
        let Weights { latest, decay } = self.0;
        Weighted { sum: value * latest, weight: latest, decay }
    }

    #[inline(always)]
    fn merge(&self, a: Weighted, b: Weighted) -> Weighted {
        let carried = if b.decay == 0.0 && !a.sum.is_finite() { a.sum } else { a.sum * b.decay };
        let decay = a.decay * b.decay;
        // It would stay at the least subnormal for ever, and those are slow.
        let decay = if decay < f64::MIN_POSITIVE { 0.0 } else { decay };
        Weighted { sum: carried + b.sum, weight: a.weight * b.decay + b.weight, decay }
    }

    #[inline(always)]
    fn finish(&self, state: Weighted, _: usize, _: &Range<usize>) -> f64 {
        let mean = state.sum / state.weight;
        // Rounding may carry the mean of the largest doubles past them.
        if state.sum.is_finite() { mean.clamp(f64::MIN, f64::MAX) } else { mean }
    }
}

pub struct Count<const COUNTS_HEADS: bool>;

impl<const COUNTS_HEADS: bool> Scanned for Count<COUNTS_HEADS> {
    type Value = u8;
    type State = u32;
    type Result = u32;
    const COUNTS_HEADS: bool = COUNTS_HEADS;

    fn identity(&self) -> u32 {
        0
    }

    #[inline(always)]
    fn lift(&self, _: u8, _: usize) -> u32 {
        1
    }

    #[inline(always)]
    fn merge(&self, a: u32, b: u32) -> u32 {
        a + b
    }

    #[inline(always)]
    fn finish(&self, count: u32, _: usize, _: &Range<usize>) -> u32 {
        count
    }
}

/// Keeps the last valid row. `result` is given that, the row itself and its segment.
pub struct LastValid<F> {
    pub backward: bool,
    pub result: F,
}

impl<R: Native, F: Fn(Option<usize>, usize, &Range<usize>) -> R + Sync> Scanned for LastValid<F> {
    type Value = u8;
    /// Grows along the scan; 0 for none.
    type State = u32;
    type Result = R;

    fn identity(&self) -> u32 {
        0
    }

    #[inline(always)]
    fn lift(&self, _: u8, row: usize) -> u32 {
        if self.backward { !(row as u32) } else { row as u32 + 1 }
    }

    #[inline(always)]
    fn merge(&self, a: u32, b: u32) -> u32 {
        a.max(b)
    }

    #[inline(always)]
    fn finish(&self, last: u32, row: usize, segment: &Range<usize>) -> R {
        let last = (last != 0).then(|| if self.backward { !last } else { last - 1 } as usize);
        (self.result)(last, row, segment)
    }
}
