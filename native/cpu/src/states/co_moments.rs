//! The moments of two columns, and the sum of the products of their distances from the means.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use warpfold_core::fold::StatePart;

use super::aggregates::{Aggregate, Number};
use super::inputs::PairSummary;
use super::moments::{MergedMoments, Moments, Spread};
use crate::processor::{Baseline, Instructions};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PairSpread {
    x: Spread,
    y: Spread,
    cross: f64,
}

impl PairSpread {
    #[inline(always)]
    fn merged(self, other: Self) -> Self {
        if self.x.count == 0 || other.x.count == 0 {
            return if other.x.count == 0 { self } else { other };
        }
        let (own, others) = (self.x.count as f64, other.x.count as f64);
        let step = self.x.distance_to(other.x) * (others / (own + others));
        Self {
            x: Moments::merge(self.x, other.x),
            y: Moments::merge(self.y, other.y),
            cross: self.cross + other.cross + step * self.y.distance_to(other.y) * own,
        }
    }
}

/// A pair, or the co-moments of some.
pub trait Pairs: Copy + 'static {
    fn add_to(self, state: &mut PairSpread);
}

impl Pairs for [f64; 2] {
    #[inline(always)]
    fn add_to(self, state: &mut PairSpread) {
        let before = if state.x.count == 0 { 0.0 } else { state.x.distance_of(self[0]) };
        Moments::add(Baseline, &mut state.x, self[0]);
        Moments::add(Baseline, &mut state.y, self[1]);
        state.cross += before * state.y.distance_of(self[1]);
    }
}

impl Pairs for PairSummary {
    #[inline(always)]
    fn add_to(self, state: &mut PairSpread) {
        let (([x, y], cross), mut row) = (self, PairSpread::zeroed());
        MergedMoments::add(Baseline, &mut row.x, x);
        MergedMoments::add(Baseline, &mut row.y, y);
        *state = state.merged(PairSpread { cross, ..row });
    }
}

pub struct CoMoments<I>(PhantomData<I>);

impl<I: Pairs> Aggregate for CoMoments<I> {
    type Input = I;
    type State = PairSpread;

    fn identity() -> PairSpread {
        PairSpread::zeroed()
    }

    #[inline(always)]
    fn add(_: impl Instructions, state: &mut PairSpread, row: I) {
        row.add_to(state);
    }

    #[inline(always)]
    fn merge(a: PairSpread, b: PairSpread) -> PairSpread {
        a.merged(b)
    }

    fn part(PairSpread { x, y, cross }: PairSpread, part: StatePart) -> Number {
        match part.of_first() {
            Some(part) => Moments::part(y, part),
            None if part != StatePart::Cross => Moments::part(x, part),
            None if x.mean().is_finite() && y.mean().is_finite() => Number::Float(cross),
            None => Number::Float(f64::NAN),
        }
    }
}
