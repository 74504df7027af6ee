//! Sums in their values' own width, with one alarm for all the groups.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use warpfold_core::fold::StatePart;
use warpfold_core::{Memory, Result};

use super::accumulator::{Accumulator, DISCARD, Ids, lists};
use super::inputs::{Input, Values};
use crate::array::Array;
use crate::lanes::Native;
use crate::processor::{each_indexed, vectorized};

pub trait Term: Input + Native {
    fn overflowing_add(self, other: Self) -> (Self, bool);

    /// The sum of a run, if a look at its magnitudes shows that it fits.
    #[inline(always)]
    fn bounded_sum(_: Values, _run: Range<usize>) -> Option<Self> {
        None
    }
}

impl Term for i64 {
    #[inline(always)]
    fn overflowing_add(self, other: Self) -> (Self, bool) {
        self.overflowing_add(other)
    }

    /// With no branch for each value, this runs in vectors.
    #[inline(always)]
    fn bounded_sum(values: Values, mut run: Range<usize>) -> Option<Self> {
        const WAYS: usize = 16;
        if run.len() < 4 * WAYS {
            return None;
        }
        let bound = 1_i64 << (61 - run.len().ilog2());
        let (mut sums, mut bits) = ([0_i64; WAYS], [0; WAYS]);
        let mut add = |at: Range<usize>| {
            Self::prefetch(values, at.clone());
            for ((sum, bits), value) in sums.iter_mut().zip(&mut bits).zip(Self::read(values, at)) {
                (*sum, *bits) = (sum.wrapping_add(value), *bits | value.wrapping_add(bound));
            }
        };
        while run.len() >= WAYS {
            add(run.start..run.start + WAYS);
            run.start += WAYS;
        }
        add(run);
        let is_bounded = bits.iter().all(|bits| (0..2 * bound).contains(bits));
        is_bounded.then(|| sums.into_iter().sum())
    }
}

impl Term for i128 {
    #[inline(always)]
    fn overflowing_add(self, other: Self) -> (Self, bool) {
        self.overflowing_add(other)
    }
}

pub struct WatchedSums<T: Term> {
    sums: Array<T>,
    alarm: bool,
}

impl<T: Term> WatchedSums<T> {
    pub fn new(memory: &Arc<Memory>) -> Self {
        Self { sums: Array::empty(memory), alarm: false }
    }

    fn totals(&self, ids: Range<usize>) -> impl Iterator<Item = i128> {
        self.sums[ids].iter().map(|sum| sum.to_i128())
    }
}

#[inline(always)]
fn add<T: Term>(sum: &mut T, term: T, id: usize, alarm: &mut bool) {
    #[cold]
    fn raise(id: usize, alarm: &mut bool) {
        *alarm |= id != DISCARD as usize;
    }
    let overflowed;
    (*sum, overflowed) = sum.overflowing_add(term);
    if overflowed {
        raise(id, alarm);
    }
}

impl<T: Term> Accumulator for WatchedSums<T> {
    fn state_bytes(&self) -> usize {
        size_of::<T>()
    }

    fn resize(&mut self, len: usize) -> Result<()> {
        self.sums.resize(len, T::default())
    }

    fn update(&mut self, ids: Ids, values: Values) {
        let (sums, alarm) = (&mut *self.sums, &mut self.alarm);
        vectorized(
            #[inline(always)]
            move || match ids {
                Ids::OfRows(ids) => each_indexed(
                    ids,
                    #[inline(always)]
                    |at| {
                        T::prefetch(values, at.clone());
                        T::read(values, at)
                    },
                    #[inline(always)]
                    |id, term| add(&mut sums[id], term, id, alarm),
                ),
                Ids::OfRuns { ids, bounds } => {
                    for (&id, &[start, end]) in ids.iter().zip(bounds.array_windows()) {
                        let (id, run) = (id as usize, start as usize..end as usize);
                        let mut sum = sums[id];
                        match T::bounded_sum(values, run.clone()) {
                            Some(of_run) => add(&mut sum, of_run, id, alarm),
                            None => {
                                T::prefetch(values, run.clone());
                                for term in T::read(values, run) {
                                    add(&mut sum, term, id, alarm);
                                }
                            }
                        }
                        sums[id] = sum;
                    }
                }
                Ids::Listed { bounds, places } => {
                    T::prefetch(values, 0..places.len());
                    for (id, list) in lists(bounds, places) {
                        let mut sum = sums[id];
                        list.iter().for_each(|&at| add(&mut sum, T::at(values, at), id, alarm));
                        sums[id] = sum;
                    }
                }
            },
        );
    }

    fn merge(&mut self, ids: &[u32], other: &dyn Accumulator, from: &[u32]) {
        self.alarm |= other.may_have_wrapped();
        let (sums, others) = (&mut *self.sums, other.states::<T>().expect("the same aggregate"));
        let incoming = |at: Range<usize>| from[at].iter().map(|&from| others[from as usize]);
        each_indexed(ids, incoming, |id, other| add(&mut sums[id], other, id, &mut self.alarm));
    }

    fn array(&self) -> &dyn Any {
        &self.sums
    }

    fn integers(&self, ids: Range<usize>, _: StatePart) -> Vec<i128> {
        self.totals(ids).collect()
    }

    fn write_wrapped(&self, ids: Range<usize>, _: StatePart, output: &mut [i64]) {
        output.iter_mut().zip(self.totals(ids)).for_each(|(output, sum)| *output = sum as i64);
    }

    fn may_have_wrapped(&self) -> bool {
        self.alarm
    }
}
