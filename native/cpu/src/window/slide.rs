//! Folds of `width` neighbouring states, from each place on. There are as many states as they need.

use std::ops::RangeInclusive;

use super::tree::fold_all;
use crate::states::aggregates::Aggregate;

const PIECE: usize = 4;
/// The widths that [`slide_by_pieces`] takes.
pub const NARROW: RangeInclusive<usize> = PIECE..=PIECE * PIECE;

/// Cut into runs of the width, each frame is the end of one run and the start of the next (van
/// Herk's method).
#[inline(always)]
pub fn slide_by_runs<A: Aggregate>(states: &[A::State], width: usize, folds: &mut [A::State]) {
    for (at, folds) in folds.chunks_mut(width).enumerate() {
        let (run, next) = states[at * width..].split_at(width);
        let (starts, shared) = run.split_at(folds.len());
        fold_suffixes::<A>(starts, fold_all::<A>(shared), folds);
        merge_prefixes::<A>(next, &mut folds[1..]);
    }
}

/// Each fold becomes that of the states from its place on, and then `sum`.
#[inline(always)]
pub fn fold_suffixes<A: Aggregate>(states: &[A::State], mut sum: A::State, folds: &mut [A::State]) {
    for (fold, &state) in folds.iter_mut().zip(states).rev() {
        sum = A::merge(state, sum);
        *fold = sum;
    }
}

/// Each fold takes in the states through its place.
#[inline(always)]
pub fn merge_prefixes<A: Aggregate>(states: &[A::State], folds: &mut [A::State]) {
    let mut sum = A::identity();
    for (fold, &state) in folds.iter_mut().zip(states) {
        sum = A::merge(sum, state);
        *fold = A::merge(*fold, sum);
    }
}

/// For an idempotent merge. Four pieces that may overlap cover a frame, and no merge waits for that
/// of another frame, so they run in vectors.
#[inline(always)]
pub fn slide_by_pieces<A: Aggregate>(
    states: &[A::State],
    width: usize,
    pieces: &mut Vec<A::State>,
    folds: &mut [A::State],
) {
    pieces.resize(states.len() + 1 - PIECE, A::identity());
    merge_four::<A>(states, [0, 1, 2, 3], pieces);
    merge_four::<A>(pieces, [0, 1, 2, 3].map(|at| (at * PIECE).min(width - PIECE)), folds);
}

/// Each result merges the states that lie at these offsets from its own place.
#[inline(always)]
fn merge_four<A: Aggregate>(states: &[A::State], offsets: [usize; 4], results: &mut [A::State]) {
    let [a, b, c, d] = offsets.map(|offset| &states[offset..offset + results.len()]);
    for (at, result) in results.iter_mut().enumerate() {
        *result = A::merge(A::merge(a[at], b[at]), A::merge(c[at], d[at]));
    }
}
