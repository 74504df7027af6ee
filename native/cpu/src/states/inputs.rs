//! A batch of rows as the aggregates read it.

use std::ops::Range;

use warpfold_core::Element;
use warpfold_core::fold::Fold;

use crate::processor::prefetch_stream;

/// Only what the aggregate at hand reads is filled in.
#[derive(Clone, Copy, Default)]
pub struct Values<'a> {
    pub signed: &'a [i64],
    pub unsigned: &'a [u64],
    pub wide: &'a [i128],
    pub floats: &'a [f64],
    /// The M2s that go with counts in `signed` and means in `floats`.
    pub m2s: &'a [f64],
    /// Those means' residuals; empty if they have none.
    pub residuals: &'a [f64],
    /// Their M3s and M4s.
    pub higher: [&'a [f64]; 2],
    /// The columns of co-moments, whose counts are in `signed`; or the two of some pairs.
    pub paired: &'a [&'a [f64]],
    pub rows: &'a [u32],
}

/// What an aggregate takes from each row.
pub trait Input: Copy {
    fn read(values: Values, at: Range<usize>) -> impl Iterator<Item = Self>;

    #[inline(always)]
    fn at(values: Values, at: u32) -> Self {
        Self::read(values, at as usize..at as usize + 1).next().expect("the row has a value")
    }

    /// Asks for what follows `at` in memory.
    #[inline(always)]
    fn prefetch(_: Values, _at: Range<usize>) {}
}

impl Input for () {
    #[inline(always)]
    fn read(_: Values, at: Range<usize>) -> impl Iterator<Item = ()> {
        at.map(|_| ())
    }
}

macro_rules! lanes {
    ($($field:ident $lane:ty),*) => {$(
        impl Input for $lane {
            #[inline(always)]
            fn read(values: Values, at: Range<usize>) -> impl Iterator<Item = Self> {
                values.$field[at].iter().copied()
            }

            #[inline(always)]
            fn prefetch(values: Values, at: Range<usize>) {
                prefetch_stream(&values.$field[at]);
            }
        }
    )*};
}

lanes!(signed i64, unsigned u64, wide i128, floats f64, rows u32);

impl<L: Input> Input for (L, u32) {
    #[inline(always)]
    fn read(values: Values, at: Range<usize>) -> impl Iterator<Item = Self> {
        L::read(values, at.clone()).zip(u32::read(values, at))
    }

    #[inline(always)]
    fn prefetch(values: Values, at: Range<usize>) {
        L::prefetch(values, at);
    }
}

/// A count, a mean, its residual and an M2.
pub type Summary = (i64, f64, f64, f64);

impl Input for Summary {
    #[inline(always)]
    fn read(values: Values, at: Range<usize>) -> impl Iterator<Item = Self> {
        let residual = move |at| values.residuals.get(at).copied().unwrap_or_default();
        at.map(move |at| (values.signed[at], values.floats[at], residual(at), values.m2s[at]))
    }
}

impl Input for (Summary, [f64; 2]) {
    #[inline(always)]
    fn read(values: Values, at: Range<usize>) -> impl Iterator<Item = Self> {
        Summary::read(values, at.clone()).zip(at.map(move |at| values.higher.map(|of| of[at])))
    }
}

impl Input for [f64; 2] {
    #[inline(always)]
    fn read(values: Values, at: Range<usize>) -> impl Iterator<Item = Self> {
        values.paired[0][at.clone()].iter().zip(&values.paired[1][at]).map(|(&x, &y)| [x, y])
    }
}

/// The summaries of the two sides of some pairs, and the sum of the products of their distances.
pub type PairSummary = ([Summary; 2], f64);

impl Input for PairSummary {
    #[inline(always)]
    fn read(values: Values, at: Range<usize>) -> impl Iterator<Item = Self> {
        at.map(move |at| {
            let [_, x_mean, y_mean, x_m2, y_m2, cross, x_lost, y_lost] =
                std::array::from_fn(|field| values.paired[field][at]);
            let count = values.signed[at];
            ([(count, x_mean, x_lost, x_m2), (count, y_mean, y_lost, y_m2)], cross)
        })
    }
}

/// The element that values are widened to for a fold; `None` if it reads no value.
pub fn lane_for(fold: Fold, element: Option<Element>) -> Option<Element> {
    Some(match (fold, element?) {
        (Fold::Count, _) => return None,
        (Fold::Moments | Fold::HigherMoments | Fold::FloatProduct | Fold::FloatSquares, _)
        | (_, Element::F32 | Element::F64) => Element::F64,
        (Fold::Bits(_), _) => Element::I64,
        (_, element @ (Element::U64 | Element::I128)) => element,
        _ => Element::I64,
    })
}
