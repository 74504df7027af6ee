//! A request's accumulators, and the one that serves each state.

use std::any::Any;
use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use warpfold_core::aggregation::BitwiseOp::{And, Or, Xor};
use warpfold_core::fold::{Fold, State, StatePart, Total};
use warpfold_core::{Column, DType, Element, Memory, Result};

use super::accumulator::{Accumulator, FIRST_ID, Ids, lists};
use super::aggregates::{
    Aggregate, Bits, Count, Factor, LargeSum, NonZeros, Product, Sum, SumOfHalves, SumOfSquares,
    Truth,
};
use super::co_moments::CoMoments;
use super::extremes::{ArgMax, ArgMin, LastArgMax, LastArgMin, Max, Min, Ranked};
use super::inputs::{Input, PairSummary, Summary, Values, lane_for};
use super::int192::Int192;
use super::moments::{HigherMoments, MergedMoments, Moments};
use super::reproducible::ReproducibleSum;
use super::string_extremes::StringExtreme;
use super::watched::WatchedSums;
use crate::array::Array;
use crate::processor::{Baseline, Instructions, Vectors, each_indexed, vectorized};

/// The states of a request, for every group of one table.
pub struct Accumulators(pub(super) Vec<Box<dyn Accumulator>>);

impl Accumulators {
    pub fn new(memory: &Arc<Memory>, inputs: &[Column], states: &[State]) -> Self {
        Self(states.iter().map(|&state| accumulator(memory, state, inputs)).collect())
    }

    pub fn bytes_a_group(&self) -> usize {
        self.0.iter().map(|states| states.state_bytes()).sum()
    }

    pub fn set_groups(&mut self, groups: usize) -> Result<()> {
        self.0.iter_mut().try_for_each(|states| states.resize(FIRST_ID + groups))
    }

    /// Merges the states of `from[i]` in `other` into those of `ids[i]`.
    pub fn merge(&mut self, ids: &[u32], other: &Self, from: &[u32]) {
        for (states, other) in self.0.iter_mut().zip(&other.0) {
            states.merge(ids, other.as_ref(), from);
        }
    }
}

struct States<A: Aggregate>(Array<A::State>);

impl<A: Aggregate<Input: Input>> Accumulator for States<A> {
    fn state_bytes(&self) -> usize {
        size_of::<A::State>()
    }

    fn resize(&mut self, len: usize) -> Result<()> {
        self.0.resize(len, A::identity())
    }

    fn update(&mut self, ids: Ids, values: Values) {
        let states = &mut *self.0;
        match Vectors::detect() {
            Some(vectors) => vectorized(
                #[inline(always)]
                move || update::<A>(vectors, states, ids, values),
            ),
            None => update::<A>(Baseline, states, ids, values),
        }
    }

    fn merge(&mut self, ids: &[u32], other: &dyn Accumulator, from: &[u32]) {
        let (states, others) = (&mut *self.0, other.states().expect("the same aggregate"));
        let incoming = |at: Range<usize>| from[at].iter().map(|&from| others[from as usize]);
        each_indexed(ids, incoming, |id, other| states[id] = A::merge(states[id], other));
    }

    fn array(&self) -> &dyn Any {
        &self.0
    }

    fn integers(&self, ids: Range<usize>, part: StatePart) -> Vec<i128> {
        self.0[ids].iter().map(|&state| A::part(state, part).to_integer()).collect()
    }

    fn write_wrapped(&self, ids: Range<usize>, part: StatePart, output: &mut [i64]) {
        for (output, &state) in output.iter_mut().zip(&self.0[ids]) {
            *output = A::part(state, part).to_integer() as i64;
        }
    }

    fn floats(&self, ids: Range<usize>, part: StatePart) -> Vec<f64> {
        self.0[ids].iter().map(|&state| A::part(state, part).to_float()).collect()
    }
}

#[inline(always)]
fn update<A: Aggregate<Input: Input>>(
    instructions: impl Instructions,
    states: &mut [A::State],
    ids: Ids,
    values: Values,
) {
    if A::ignores(A::Input::read(values, 0..ids.rows())) {
        return;
    }
    match ids {
        Ids::OfRows(ids) => each_indexed(
            ids,
            #[inline(always)]
            |at| {
                A::Input::prefetch(values, at.clone());
                A::Input::read(values, at)
            },
            #[inline(always)]
            |id, value| A::add(instructions, &mut states[id], value),
        ),
        Ids::OfRuns { ids, bounds } => {
            for (&id, &[start, end]) in ids.iter().zip(bounds.array_windows()) {
                let (state, run) = (states[id as usize], start as usize..end as usize);
                states[id as usize] = fold_run::<A>(instructions, state, values, run);
            }
        }
        Ids::Listed { bounds, places } => {
            A::Input::prefetch(values, 0..places.len());
            for (id, list) in lists(bounds, places) {
                let mut state = states[id];
                list.iter()
                    .for_each(|&at| A::add(instructions, &mut state, A::Input::at(values, at)));
                states[id] = state;
            }
        }
    }
}

/// A long run is dealt out among several small states, so that no row waits for the one before.
#[inline(always)]
fn fold_run<A: Aggregate<Input: Input>>(
    instructions: impl Instructions,
    mut state: A::State,
    values: Values,
    mut run: Range<usize>,
) -> A::State {
    const WAYS: usize = 16;
    if size_of::<A::State>() <= 8 && run.len() >= 4 * WAYS {
        let mut ways = [A::identity(); WAYS];
        while run.len() >= WAYS {
            let at = run.start..run.start + WAYS;
            A::Input::prefetch(values, at.clone());
            for (way, value) in ways.iter_mut().zip(A::Input::read(values, at)) {
                A::add(instructions, way, value);
            }
            run.start += WAYS;
        }
        state = ways.into_iter().fold(state, A::merge);
    }
    A::Input::prefetch(values, run.clone());
    for value in A::Input::read(values, run) {
        A::add(instructions, &mut state, value);
    }
    state
}

/// An accumulator with no groups yet.
fn accumulator(memory: &Arc<Memory>, state: State, inputs: &[Column]) -> Box<dyn Accumulator> {
    match state {
        State::Rows => boxed::<Count>(memory),
        State::FirstRow => boxed::<Min<u32>>(memory),
        State::MergedMoments { width: ..=4, .. } => boxed::<MergedMoments>(memory),
        State::MergedMoments { .. } => boxed::<HigherMoments<(Summary, [f64; 2])>>(memory),
        State::CoMoments { width: 2, .. } => boxed::<CoMoments<[f64; 2]>>(memory),
        State::CoMoments { .. } => boxed::<CoMoments<PairSummary>>(memory),
        State::Of { fold: Fold::Sum(Total::Watched64), .. } => {
            Box::new(WatchedSums::<i64>::new(memory))
        }
        State::Of { fold: Fold::Sum(Total::Watched128), .. } => {
            Box::new(WatchedSums::<i128>::new(memory))
        }
        State::Of { input, fold }
            if fold != Fold::Count && inputs[input].dtype() == DType::STRING =>
        {
            let better = if fold == Fold::ArgMin { Ordering::Less } else { Ordering::Greater };
            Box::new(StringExtreme::new(memory, &inputs[input], better))
        }
        State::Of { input, fold } => match lane_for(fold, inputs[input].dtype().element()) {
            Some(Element::F64) => in_lane::<f64, f64>(memory, fold),
            Some(Element::I128) => in_lane::<i128, i64>(memory, fold),
            Some(Element::U64) => in_lane::<u64, i64>(memory, fold),
            _ => in_lane::<i64, i64>(memory, fold),
        },
    }
}

fn boxed<A: Aggregate<Input: Input>>(memory: &Arc<Memory>) -> Box<dyn Accumulator> {
    Box::new(States::<A>(Array::empty(memory)))
}

fn in_lane<L: Input + Ranked, F: Factor>(memory: &Arc<Memory>, fold: Fold) -> Box<dyn Accumulator> {
    match fold {
        Fold::Count => boxed::<Count>(memory),
        Fold::Sum(Total::Int64 | Total::Float64) => boxed::<Sum<L, F>>(memory),
        Fold::Sum(Total::Int128) if L::ELEMENT == Element::I64 => boxed::<SumOfHalves>(memory),
        Fold::Sum(Total::Int128) => boxed::<Sum<L, i128>>(memory),
        Fold::Sum(Total::Int192) => boxed::<Sum<L, Int192>>(memory),
        Fold::Sum(Total::Reproducible) => boxed::<ReproducibleSum>(memory),
        Fold::Sum(Total::Watched64 | Total::Watched128) => unreachable!("these need no lane"),
        Fold::LargeSum => boxed::<LargeSum>(memory),
        Fold::Product | Fold::FloatProduct => boxed::<Product<L, F>>(memory),
        Fold::SumOfSquares | Fold::FloatSquares => boxed::<SumOfSquares<L, F>>(memory),
        Fold::Min => boxed::<Min<L>>(memory),
        Fold::Max => boxed::<Max<L>>(memory),
        Fold::ArgMin => boxed::<ArgMin<L>>(memory),
        Fold::ArgMax => boxed::<ArgMax<L>>(memory),
        Fold::LastArgMin => boxed::<LastArgMin<L>>(memory),
        Fold::LastArgMax => boxed::<LastArgMax<L>>(memory),
        Fold::NonZeros => boxed::<NonZeros<L>>(memory),
        Fold::Any => boxed::<Truth<L, false>>(memory),
        Fold::All => boxed::<Truth<L, true>>(memory),
        Fold::Bits(And) => boxed::<Bits<{ And as u8 }>>(memory),
        Fold::Bits(Or) => boxed::<Bits<{ Or as u8 }>>(memory),
        Fold::Bits(Xor) => boxed::<Bits<{ Xor as u8 }>>(memory),
        Fold::Moments => boxed::<Moments>(memory),
        Fold::HigherMoments => boxed::<HigherMoments<f64>>(memory),
    }
}
