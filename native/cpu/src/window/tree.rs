//! The fold of any rows of a column, from a tree of states.

use std::ops::Range;

use warpfold_core::{Column, Result};

use crate::array::Array;
use crate::lanes::{Native, entries, read};
use crate::mask::Mask;
use crate::processor::{Baseline, prefetch_stream, vectorized};
use crate::states::aggregates::Aggregate;
use crate::workers::{MORSEL, pieces};
use crate::{BATCH, CpuBackend};

const FAN_OUT: usize = 32;

/// What an aggregate takes from a row of a plain column.
pub trait RowInput: Copy {
    type Lane: Native;

    fn new(value: Self::Lane, row: usize) -> Self;
}

impl<L: Native> RowInput for (L, u32) {
    type Lane = L;

    #[inline(always)]
    fn new(value: L, row: usize) -> Self {
        (value, row as u32)
    }
}

impl RowInput for [f64; 2] {
    type Lane = i128;

    #[inline(always)]
    fn new(pair: i128, _: usize) -> Self {
        [pair as u64, (pair >> 64) as u64].map(f64::from_bits)
    }
}

macro_rules! plain_inputs {
    ($($lane:ty)*) => {$(
        impl RowInput for $lane {
            type Lane = Self;

            #[inline(always)]
            fn new(value: Self, _: usize) -> Self {
                value
            }
        }
    )*};
}

plain_inputs!(i64 u64 i128 f64);

/// Makes a state of each row of a column. Each thread has its own.
pub struct Lifter<'a, A: Aggregate<Input: RowInput>> {
    column: &'a Column,
    widened: Vec<<A::Input as RowInput>::Lane>,
    states: Vec<A::State>,
}

impl<'a, A: Aggregate<Input: RowInput>> Lifter<'a, A> {
    pub fn new(column: &'a Column) -> Self {
        Self { column, widened: Vec::new(), states: Vec::new() }
    }

    /// A null row has the identity.
    pub fn lift(&mut self, rows: Range<usize>) -> &[A::State] {
        prefetch_stream(entries(self.column, rows.clone()));
        let values = read(self.column, rows.clone(), &mut self.widened);
        let lift = |(&value, row)| {
            let mut state = A::identity();
            A::add(Baseline, &mut state, RowInput::new(value, row));
            state
        };
        self.states.clear();
        vectorized(
            #[inline(always)]
            || self.states.extend(values.iter().zip(rows.clone()).map(lift)),
        );
        if let Some(mask) = Mask::of(self.column) {
            mask.each_null(rows, |at| self.states[at] = A::identity());
        }
        &self.states
    }
}

#[inline(always)]
pub fn fold_all<A: Aggregate>(states: &[A::State]) -> A::State {
    states.iter().fold(A::identity(), |sum, &state| A::merge(sum, state))
}

/// In lanes, so that no merge waits for the one before.
#[inline(always)]
fn fold_node<A: Aggregate>(below: &[A::State; FAN_OUT]) -> A::State {
    let (rows, _) = below.as_chunks::<4>();
    let merge = |a: [_; 4], b: &[_; 4]| std::array::from_fn(|lane| A::merge(a[lane], b[lane]));
    let [a, b, c, d] = rows[1..].iter().fold(rows[0], merge);
    A::merge(A::merge(a, c), A::merge(b, d))
}

/// A node folds [`FAN_OUT`] nodes of the level below, or rows. Levels have only full nodes.
pub struct Tree<A: Aggregate>(Vec<Array<A::State>>);

impl<A: Aggregate<Input: RowInput>> Tree<A> {
    /// Has no levels if `widest` rows are soon folded one by one.
    pub fn new(cpu: &CpuBackend, column: &Column, widest: usize) -> Result<Self> {
        let mut levels: Vec<Array<A::State>> = Vec::new();
        let mut count = if widest > BATCH { column.rows() / FAN_OUT } else { 0 };
        while count > 0 {
            let mut level = Array::for_overwrite(&cpu.memory, count)?;
            let items = count * FAN_OUT;
            let morsels = pieces(0..items, MORSEL).zip(level.chunks_mut(MORSEL / FAN_OUT));
            cpu.workers.each(items, morsels, |(items, nodes)| {
                let mut lifter = Lifter::<A>::new(column);
                for (items, nodes) in pieces(items, BATCH).zip(nodes.chunks_mut(BATCH / FAN_OUT)) {
                    let below = match levels.last() {
                        Some(below) => &below[items],
                        None => lifter.lift(items),
                    };
                    vectorized(
                        #[inline(always)]
                        || {
                            for (node, below) in
                                nodes.iter_mut().zip(below.as_chunks::<FAN_OUT>().0)
                            {
                                *node = fold_node::<A>(below);
                            }
                        },
                    );
                }
            });
            levels.push(level);
            count /= FAN_OUT;
        }
        Ok(Self(levels))
    }

    pub fn fold(&self, lifter: &mut Lifter<A>, mut span: Range<usize>) -> A::State {
        let mut sum = A::identity();
        for height in 0..=self.0.len() {
            let whole = span.start.div_ceil(FAN_OUT)..span.end / FAN_OUT;
            let is_last = whole.is_empty() || height == self.0.len();
            let ends = match is_last {
                true => [span, 0..0],
                false => [span.start..whole.start * FAN_OUT, whole.end * FAN_OUT..span.end],
            };
            for items in ends.into_iter().filter(|items| !items.is_empty()) {
                let states =
                    if height == 0 { lifter.lift(items) } else { &self.0[height - 1][items] };
                sum = A::merge(sum, fold_all::<A>(states));
            }
            if is_last {
                break;
            }
            span = whole;
        }
        sum
    }
}
