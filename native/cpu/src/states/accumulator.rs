//! One aggregate's state for every group, behind calls that take a batch at a time.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use warpfold_core::fold::{Fold, Total};
use warpfold_core::{Element, Memory, Result};

use super::aggregates::{
    Aggregate, Count, Factor, LargeSum, Max, Min, Product, Ranked, Sum, SumOfSquares,
};
use super::int192::Int192;
use crate::BATCH;
use crate::array::Array;
use crate::processor::vectorized;

/// A batch of one input, in the lane for its element.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    Unread,
    I64(&'a [i64]),
    U64(&'a [u64]),
    I128(&'a [i128]),
    F64(&'a [f64]),
}

trait Lane: Sized {
    fn unpack(values: Values<'_>) -> &[Self];
}

impl Lane for () {
    fn unpack(_: Values<'_>) -> &[()] {
        &[(); BATCH]
    }
}

macro_rules! lanes {
    ($($variant:ident $lane:ty),*) => {$(
        impl Lane for $lane {
            fn unpack(values: Values<'_>) -> &[Self] {
                match values {
                    Values::$variant(values) => values,
                    _ => unreachable!("an input and its states have the same lane"),
                }
            }
        }
    )*};
}

lanes!(I64 i64, U64 u64, I128 i128, F64 f64);

/// The element that values are widened to before they are folded.
pub fn lane_for(element: Element) -> Element {
    match element {
        Element::F32 | Element::F64 => Element::F64,
        Element::U64 | Element::I128 => element,
        _ => Element::I64,
    }
}

pub trait Accumulator: Any + Send + Sync {
    /// Keeps the states of the ids below `len`; those that are new start from the identity.
    fn resize(&mut self, len: usize) -> Result<()>;

    fn update(&mut self, ids: &[u32], values: Values);

    /// Merges state `start + i` of `other`, which has the same aggregate, into state `ids[i]`.
    fn merge(&mut self, ids: &[u32], other: &dyn Accumulator, start: usize);

    /// A copy of the states of `ids`, in that order.
    fn select(&self, ids: &[u32]) -> Result<Box<dyn Accumulator>>;

    fn integers(&self, ids: Range<usize>) -> Vec<Int192>;

    fn floats(&self, ids: Range<usize>) -> Vec<f64>;
}

struct States<A: Aggregate>(Array<A::State>);

impl<A: Aggregate<Input: Lane>> Accumulator for States<A> {
    fn resize(&mut self, len: usize) -> Result<()> {
        self.0.resize(len, A::identity())
    }

    fn update(&mut self, ids: &[u32], values: Values) {
        let (states, values) = (&mut *self.0, A::Input::unpack(values));
        let ignored = vectorized(
            #[inline(always)]
            || A::ignores(values),
        );
        if !ignored {
            merge_by_id::<A>(states, ids, values.iter().map(|&value| A::lift(value)));
        }
    }

    fn merge(&mut self, ids: &[u32], other: &dyn Accumulator, start: usize) {
        let other: &Self = (other as &dyn Any).downcast_ref().expect("the same aggregate");
        merge_by_id::<A>(&mut self.0, ids, other.0[start..].iter().copied());
    }

    fn select(&self, ids: &[u32]) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(Self(self.0.select(ids)?)))
    }

    fn integers(&self, ids: Range<usize>) -> Vec<Int192> {
        self.0[ids].iter().map(|&state| A::finish(state).to_integer()).collect()
    }

    fn floats(&self, ids: Range<usize>) -> Vec<f64> {
        self.0[ids].iter().map(|&state| A::finish(state).to_float()).collect()
    }
}

#[inline(always)]
fn merge_by_id<A: Aggregate>(
    states: &mut [A::State],
    ids: &[u32],
    incoming: impl Iterator<Item = A::State>,
) {
    for (&id, incoming) in ids.iter().zip(incoming) {
        let state = &mut states[id as usize];
        *state = A::merge(*state, incoming);
    }
}

/// An accumulator with no groups yet. A count takes any `element`, or none.
pub fn accumulator(
    memory: &Arc<Memory>,
    fold: Fold,
    element: Option<Element>,
) -> Box<dyn Accumulator> {
    match element.map(lane_for) {
        Some(Element::F64) => in_lane::<f64, f64>(memory, fold),
        Some(Element::I128) => in_lane::<i128, i64>(memory, fold),
        Some(Element::U64) => in_lane::<u64, i64>(memory, fold),
        _ => in_lane::<i64, i64>(memory, fold),
    }
}

fn in_lane<L: Lane + Ranked, F: Factor>(memory: &Arc<Memory>, fold: Fold) -> Box<dyn Accumulator> {
    fn boxed<A: Aggregate<Input: Lane>>(memory: &Arc<Memory>) -> Box<dyn Accumulator> {
        Box::new(States::<A>(Array::empty(memory)))
    }
    match fold {
        Fold::Count => boxed::<Count>(memory),
        Fold::Sum(Total::Int64 | Total::Float64) => boxed::<Sum<L, F>>(memory),
        Fold::Sum(Total::Int128) => boxed::<Sum<L, i128>>(memory),
        Fold::Sum(Total::Int192) => boxed::<Sum<L, Int192>>(memory),
        Fold::LargeSum => boxed::<LargeSum>(memory),
        Fold::Product => boxed::<Product<L, F>>(memory),
        Fold::SumOfSquares => boxed::<SumOfSquares<L, F>>(memory),
        Fold::Min => boxed::<Min<L>>(memory),
        Fold::Max => boxed::<Max<L>>(memory),
    }
}
