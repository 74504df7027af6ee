//! Counts, means and sums of powers of distances, by Welford's update and Chan's merge.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use warpfold_core::fold::StatePart;

use super::aggregates::{Aggregate, Number};
use super::inputs::Summary;
use crate::processor::{Baseline, Instructions};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Spread {
    pub(super) count: i64,
    /// One of the values. Measured from it, a mean far from zero keeps its low digits.
    origin: f64,
    mean_offset: f64,
    m2: f64,
}

impl Spread {
    /// Merges two whose means are not finite, or further apart than the largest double.
    /// A call would keep a running state in memory, which makes a loop of merges four times slower.
    #[inline(always)]
    fn merged_afar(self, other: Self) -> Self {
        let (a, b) = (self.mean(), other.mean());
        let total = self.count as f64 + other.count as f64;
        let share =
            |mean: f64, count: i64| if count == 0 { 0.0 } else { mean * (count as f64 / total) };
        let between = if a.is_finite() && b.is_finite() { f64::INFINITY } else { f64::NAN };
        Self {
            count: self.count.wrapping_add(other.count),
            origin: share(a, self.count) + share(b, other.count),
            mean_offset: 0.0,
            m2: self.m2 + other.m2 + between,
        }
    }

    /// [`Self::merged_afar`], kept out of the loop over rows.
    #[cold]
    fn added_afar(self, one: Self) -> Self {
        self.merged_afar(one)
    }

    #[inline(always)]
    pub(super) fn distance_to(self, other: Self) -> f64 {
        (other.origin - self.origin) + (other.mean_offset - self.mean_offset)
    }

    #[inline(always)]
    pub(super) fn distance_of(self, value: f64) -> f64 {
        (value - self.origin) - self.mean_offset
    }

    #[inline(always)]
    pub(super) fn mean(self) -> f64 {
        self.origin + self.mean_offset
    }
}

pub struct Moments;

impl Aggregate for Moments {
    type Input = f64;
    type State = Spread;

    fn identity() -> Spread {
        Spread::zeroed()
    }

    #[inline(always)]
    fn add(_: impl Instructions, spread: &mut Spread, value: f64) {
        // As integers, so that the choice is no branch.
        let (first, kept) = (value.to_bits(), spread.origin.to_bits());
        spread.origin =
            f64::from_bits(std::hint::select_unpredictable(spread.count == 0, first, kept));
        spread.count += 1;
        let offset = value - spread.origin;
        let distance = offset - spread.mean_offset;
        if !distance.is_finite() {
            let one = Spread { count: 1, origin: value, mean_offset: 0.0, m2: 0.0 };
            return *spread = Spread { count: spread.count - 1, ..*spread }.added_afar(one);
        }
        // The reciprocal does not wait for the mean before it.
        spread.mean_offset += distance * (1.0 / spread.count as f64);
        spread.m2 += distance * (offset - spread.mean_offset);
    }

    #[inline(always)]
    fn merge(a: Spread, b: Spread) -> Spread {
        if a.count == 0 || b.count == 0 {
            return if a.count == 0 { b } else { a };
        }
        let distance = a.distance_to(b);
        if !distance.is_finite() {
            return a.merged_afar(b);
        }
        let step = distance * (b.count as f64 / (a.count as f64 + b.count as f64));
        Spread {
            count: a.count.wrapping_add(b.count),
            origin: a.origin,
            mean_offset: a.mean_offset + step,
            m2: a.m2 + b.m2 + distance * step * a.count as f64,
        }
    }

    #[inline(always)]
    fn part(spread: Spread, part: StatePart) -> Number {
        Number::Float(match part {
            StatePart::Count => return Number::Integer(spread.count.into()),
            StatePart::Mean => spread.mean(),
            StatePart::Residual => {
                let lost = spread.origin - spread.mean() + spread.mean_offset;
                if lost.is_finite() { lost } else { 0.0 }
            }
            _ => spread.m2,
        })
    }
}

pub struct MergedMoments;

impl Aggregate for MergedMoments {
    type Input = Summary;
    type State = Spread;

    fn identity() -> Spread {
        Moments::identity()
    }

    #[inline(always)]
    fn add(
        _: impl Instructions,
        spread: &mut Spread,
        (count, origin, mean_offset, m2): Self::Input,
    ) {
        if count > 0 {
            // NaN if the mean is not finite, and otherwise unchanged.
            let m2 = m2 + origin * 0.0;
            *spread = Self::merge(*spread, Spread { count, origin, mean_offset, m2 });
        }
    }

    #[inline(always)]
    fn merge(a: Spread, b: Spread) -> Spread {
        Moments::merge(a, b)
    }

    fn part(spread: Spread, part: StatePart) -> Number {
        Moments::part(spread, part)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct HigherSpread {
    spread: Spread,
    m3: f64,
    m4: f64,
}

impl HigherSpread {
    /// M3 and M4 about a point that lies `distance` below the mean.
    #[inline(always)]
    fn about(self, distance: f64) -> [f64; 2] {
        let (Self { spread: Spread { count, m2, .. }, m3, m4 }, d) = (self, distance);
        let squares = count as f64 * d * d;
        [m3 + d * (3.0 * m2 + squares), m4 + d * (4.0 * m3 + d * (6.0 * m2 + squares))]
    }
}

/// Of values, or of the columns of their moments.
pub struct HigherMoments<I>(PhantomData<I>);

/// The moments of one row.
pub trait HasMoments: Copy + 'static {
    fn moments(self) -> HigherSpread;
}

impl HasMoments for f64 {
    #[inline(always)]
    fn moments(self) -> HigherSpread {
        ((1, self, 0.0, 0.0), [0.0; 2]).moments()
    }
}

impl HasMoments for (Summary, [f64; 2]) {
    #[inline(always)]
    fn moments(self) -> HigherSpread {
        let (mut spread, (summary, [m3, m4])) = (Spread::zeroed(), self);
        MergedMoments::add(Baseline, &mut spread, summary);
        HigherSpread { spread, m3, m4 }
    }
}

impl<I: HasMoments> Aggregate for HigherMoments<I> {
    type Input = I;
    type State = HigherSpread;

    fn identity() -> HigherSpread {
        HigherSpread::zeroed()
    }

    #[inline(always)]
    fn add(_: impl Instructions, state: &mut HigherSpread, row: I) {
        *state = Self::merge(*state, row.moments());
    }

    /// Moves each side's sums to the common mean, and adds them.
    #[inline(always)]
    fn merge(a: HigherSpread, b: HigherSpread) -> HigherSpread {
        if a.spread.count == 0 || b.spread.count == 0 {
            return if b.spread.count == 0 { a } else { b };
        }
        let (a_count, b_count) = (a.spread.count as f64, b.spread.count as f64);
        let step = a.spread.distance_to(b.spread) / (a_count + b_count);
        let ([a3, a4], [b3, b4]) = (a.about(-step * b_count), b.about(step * a_count));
        HigherSpread { spread: Moments::merge(a.spread, b.spread), m3: a3 + b3, m4: a4 + b4 }
    }

    #[inline(always)]
    fn part(state: HigherSpread, part: StatePart) -> Number {
        match part {
            StatePart::M3 => Number::Float(state.m3),
            StatePart::M4 => Number::Float(state.m4),
            _ => Moments::part(state.spread, part),
        }
    }
}
