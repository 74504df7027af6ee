//! Folds of `width` neighbouring states, from each place on. There are as many states as they need.

use super::tree::fold_all;
use crate::states::aggregates::Aggregate;

pub const LANES: usize = 4;
/// Up to this many pieces of a frame are merged one by one.
const FEW_PIECES: usize = 4;

/// Cut into runs of the width, each frame is the end of one run and the start of the next (van
/// Herk's method).
#[inline(always)]
pub fn slide_by_runs<S: Copy>(
    states: &[S],
    width: usize,
    identity: S,
    merge: impl Fn(S, S) -> S,
    folds: &mut [S],
) {
    for (at, folds) in folds.chunks_mut(width).enumerate() {
        let (run, next) = states[at * width..].split_at(width);
        let (starts, shared) = run.split_at(folds.len());
        let mut sum = shared.iter().fold(identity, |sum, &state| merge(sum, state));
        for (fold, &state) in folds.iter_mut().zip(starts).rev() {
            sum = merge(state, sum);
            *fold = sum;
        }
        sum = identity;
        for (fold, &state) in folds[1..].iter_mut().zip(next) {
            sum = merge(sum, state);
            *fold = merge(*fold, sum);
        }
    }
}

/// For an idempotent merge. A frame is covered by pieces of [`LANES`] rows, of which the last may
/// overlap, so neighbouring frames are folded side by side in vectors.
#[inline(always)]
pub fn slide_in_lanes<A: Aggregate>(
    states: &[A::State],
    width: usize,
    pieces: &mut Vec<A::State>,
    folds: &mut [A::State],
) {
    pieces.resize(states.len() + 1 - LANES, A::identity());
    let pairs = |from: usize| states[from..].iter().zip(&states[from + 1..]);
    for (piece, ((&a, &b), (&c, &d))) in pieces.iter_mut().zip(pairs(0).zip(pairs(2))) {
        *piece = A::merge(A::merge(a, b), A::merge(c, d));
    }
    let merge_in = |folds: &mut [A::State], from: usize| {
        for (fold, &piece) in folds.iter_mut().zip(&pieces[from..]) {
            *fold = A::merge(*fold, piece);
        }
    };
    let whole = width / LANES;
    if whole <= FEW_PIECES {
        folds.copy_from_slice(&pieces[width - LANES..]);
        for from in (0..width - LANES).step_by(LANES) {
            merge_in(folds, from);
        }
        return;
    }
    let merge =
        |a: [_; LANES], b: [_; LANES]| std::array::from_fn(|lane| A::merge(a[lane], b[lane]));
    let (vectors, rest) = folds.as_chunks_mut::<LANES>();
    slide_by_runs(pieces.as_chunks().0, whole, [A::identity(); LANES], merge, vectors);
    for (fold, frame) in rest.iter_mut().zip(states[vectors.len() * LANES..].windows(width)) {
        *fold = fold_all::<A>(frame);
    }
    if !width.is_multiple_of(LANES) {
        merge_in(folds, width - LANES);
    }
}
