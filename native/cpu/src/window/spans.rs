//! Folds a batch of frames in a few merges each, however wide they are. States are only ever
//! merged, so a value outside a frame cannot affect it.

use std::ops::Range;

use super::slide::{NARROW, fold_suffixes, merge_prefixes, slide_by_pieces, slide_by_runs};
use super::tree::{Lifter, RowInput, Tree};
use crate::processor::vectorized;
use crate::states::aggregates::Aggregate;

const CHUNK: usize = 8;
/// The most rows worth lifting for each frame. Frames that are further apart are taken in halves.
const ROWS_PER_FRAME: usize = 8;
/// Fewer frames than this are not worth taking apart from the rest of their batch.
const LEAST_SLID: usize = 64;

/// A thread's scratch.
pub struct SpanFolder<'a, A: Aggregate<Input: RowInput>> {
    tree: &'a Tree<A>,
    lifter: Lifter<'a, A>,
    suffixes: Vec<A::State>,
    prefixes: Vec<A::State>,
    table: Vec<A::State>,
}

impl<'a, A: Aggregate<Input: RowInput>> SpanFolder<'a, A> {
    pub fn new(tree: &'a Tree<A>, lifter: Lifter<'a, A>) -> Self {
        Self { tree, lifter, suffixes: Vec::new(), prefixes: Vec::new(), table: Vec::new() }
    }

    /// For the frames of neighbouring rows. Those with `breadth` rows fill their reach, so each is
    /// a row after the last.
    pub fn fold_batch(
        &mut self,
        starts: &[u32],
        ends: &[u32],
        breadth: usize,
        folds: &mut [A::State],
    ) {
        let stretch = |from: usize, is_full: bool| {
            let is_alike = |start: u32, end: u32| (end - start == breadth as u32) == is_full;
            from + count_leading(&starts[from..], &ends[from..], is_alike)
        };
        let mut done = 0;
        while done < folds.len() && breadth > 0 {
            let cut = stretch(done, false);
            let full = stretch(cut, true);
            if cut > 0 && full - cut < LEAST_SLID {
                break;
            }
            self.fold(&starts[done..cut], &ends[done..cut], &mut folds[done..cut]);
            self.slide(starts[cut] as usize..ends[cut] as usize, &mut folds[cut..full]);
            done = full;
        }
        self.fold(&starts[done..], &ends[done..], &mut folds[done..]);
    }

    /// For frames of one width, each a row after the last.
    fn slide(&mut self, first: Range<usize>, folds: &mut [A::State]) {
        let width = first.len();
        if width >= folds.len() {
            return self.slide_within_run(first, folds);
        }
        let states = self.lifter.lift(first.start..first.end + folds.len() - 1);
        let fits_vectors = A::IS_IDEMPOTENT && size_of::<A::State>() <= size_of::<u64>();
        vectorized(
            #[inline(always)]
            || match fits_vectors && NARROW.contains(&width) {
                true => slide_by_pieces::<A>(states, width, &mut self.table, folds),
                false => slide_by_runs::<A>(states, width, folds),
            },
        );
    }

    /// For frames that are no more than they are wide, so that all hold the rows in the middle.
    fn slide_within_run(&mut self, first: Range<usize>, folds: &mut [A::State]) {
        let moves = folds.len() - 1;
        let middle = self.tree.fold(&mut self.lifter, first.start + moves..first.end);
        let leaving = self.lifter.lift(first.start..first.start + moves);
        folds[moves] = middle;
        vectorized(
            #[inline(always)]
            || fold_suffixes::<A>(leaving, middle, folds),
        );
        let entering = self.lifter.lift(first.end..first.end + moves);
        vectorized(
            #[inline(always)]
            || merge_prefixes::<A>(entering, &mut folds[1..]),
        );
    }

    /// For any frames, none of which ends before it starts.
    fn fold(&mut self, starts: &[u32], ends: &[u32], folds: &mut [A::State]) {
        if folds.is_empty() {
            return;
        }

        let extremes = |edges: &[u32]| {
            let widen = |(low, high): (u32, u32), &edge: &u32| (low.min(edge), high.max(edge));
            let (low, high) = vectorized(
                #[inline(always)]
                || edges.iter().fold((u32::MAX, 0), widen),
            );
            low as usize..high as usize
        };
        let (left, right) = (extremes(starts), extremes(ends));
        let affordable = ROWS_PER_FRAME * folds.len();
        if left.end <= right.start && left.len() + right.len() <= affordable {
            vectorized(
                #[inline(always)]
                || self.around_gap(left, right, starts, ends, folds),
            );
        } else if right.end - left.start <= affordable && ascend(starts) && ascend(ends) {
            vectorized(
                #[inline(always)]
                || self.around_pivots(left.start..right.end, starts, ends, folds),
            );
        } else if right.end - left.start <= affordable {
            vectorized(
                #[inline(always)]
                || self.by_chunks(left.start..right.end, starts, ends, folds),
            );
        } else {
            let half = folds.len() / 2;
            self.fold(&starts[..half], &ends[..half], &mut folds[..half]);
            self.fold(&starts[half..], &ends[half..], &mut folds[half..]);
        }
    }

    /// Every frame starts in `left` and ends in `right`, so all hold the gap between them.
    #[inline(always)]
    fn around_gap(
        &mut self,
        left: Range<usize>,
        right: Range<usize>,
        starts: &[u32],
        ends: &[u32],
        folds: &mut [A::State],
    ) {
        let suffixes = sized::<A>(&mut self.suffixes, left.len() + 1);
        let gap = self.tree.fold(&mut self.lifter, left.end..right.start);
        suffixes[left.len()] = gap;
        fold_suffixes::<A>(self.lifter.lift(left.clone()), gap, suffixes);
        let prefixes = sized::<A>(&mut self.prefixes, right.len() + 1);
        let mut sum = A::identity();
        prefixes[0] = sum;
        for (prefix, &state) in prefixes[1..].iter_mut().zip(self.lifter.lift(right.clone())) {
            sum = A::merge(sum, state);
            *prefix = sum;
        }
        for (fold, (&start, &end)) in folds.iter_mut().zip(starts.iter().zip(ends)) {
            *fold = A::merge(
                suffixes[start as usize - left.start],
                prefixes[end as usize - right.start],
            );
        }
    }

    /// For frames whose edges never fall. The end of one is a pivot for all that start by then: each
    /// is a suffix of the rows before it, and a prefix of those after.
    #[inline(always)]
    fn around_pivots(
        &mut self,
        rows: Range<usize>,
        starts: &[u32],
        ends: &[u32],
        folds: &mut [A::State],
    ) {
        let states = self.lifter.lift(rows.clone());
        let suffixes = sized::<A>(&mut self.suffixes, rows.len() + 1);
        let prefixes = sized::<A>(&mut self.prefixes, rows.len() + 1);
        let place = |edge: u32| edge as usize - rows.start;
        let mut first = 0;
        while first < folds.len() {
            let (start, pivot) = (place(starts[first]), place(ends[first]));
            let served = starts[first..].iter().take_while(|&&start| start <= ends[first]).count();
            let (own, end) = (first..first + served, place(ends[first + served - 1]));
            let mut sum = A::identity();
            (suffixes[pivot], prefixes[pivot]) = (sum, sum);
            fold_suffixes::<A>(&states[start..pivot], sum, &mut suffixes[start..pivot]);
            for (prefix, &state) in prefixes[pivot + 1..end + 1].iter_mut().zip(&states[pivot..end])
            {
                sum = A::merge(sum, state);
                *prefix = sum;
            }
            let frames = starts[own.clone()].iter().zip(&ends[own.clone()]);
            for (fold, (&start, &end)) in folds[own].iter_mut().zip(frames) {
                *fold = A::merge(suffixes[place(start)], prefixes[place(end)]);
            }
            first += served;
        }
    }

    /// A frame is the end of one chunk, two entries of a table, and the start of another chunk.
    #[inline(always)]
    fn by_chunks(
        &mut self,
        rows: Range<usize>,
        starts: &[u32],
        ends: &[u32],
        folds: &mut [A::State],
    ) {
        let states = self.lifter.lift(rows.clone());
        let suffixes = sized::<A>(&mut self.suffixes, rows.len());
        let prefixes = sized::<A>(&mut self.prefixes, rows.len());
        let (whole, rest) = states.as_chunks::<CHUNK>();
        let outputs =
            prefixes.as_chunks_mut::<CHUNK>().0.iter_mut().zip(suffixes.as_chunks_mut::<CHUNK>().0);
        for (states, (prefixes, suffixes)) in whole.iter().zip(outputs) {
            fold_both_ways::<A>(states, prefixes, suffixes);
        }
        if !rest.is_empty() {
            let start = whole.len() * CHUNK;
            fold_both_ways::<A>(rest, &mut prefixes[start..], &mut suffixes[start..]);
        }

        let widest = starts.iter().zip(ends).map(|(start, end)| end - start).fold(0, u32::max);
        let table = Table::<A>::new(&mut self.table, suffixes, widest as usize);
        for (fold, (&start, &end)) in folds.iter_mut().zip(starts.iter().zip(ends)) {
            let (first, end) = (start as usize - rows.start, end as usize - rows.start);
            *fold = if end > (first / CHUNK + 1) * CHUNK {
                let between = table.between(first / CHUNK, (end - 1) / CHUNK);
                A::merge(A::merge(suffixes[first], between), prefixes[end - 1])
            } else {
                super::tree::fold_all::<A>(&states[first..end])
            };
        }
    }
}

fn ascend(edges: &[u32]) -> bool {
    count_leading(&edges[..edges.len() - 1], &edges[1..], |edge, next| edge <= next)
        == edges.len() - 1
}

/// How many pairs of edges pass a test before one fails it.
fn count_leading(starts: &[u32], ends: &[u32], passes: impl Fn(u32, u32) -> bool) -> usize {
    const AT_ONCE: usize = 32;
    vectorized(
        #[inline(always)]
        || {
            let mut passed = 0;
            for (starts, ends) in
                starts.as_chunks::<AT_ONCE>().0.iter().zip(ends.as_chunks::<AT_ONCE>().0)
            {
                if !(0..AT_ONCE).fold(true, |all, at| all & passes(starts[at], ends[at])) {
                    break;
                }
                passed += AT_ONCE;
            }
            (passed..starts.len()).find(|&at| !passes(starts[at], ends[at])).unwrap_or(starts.len())
        },
    )
}

#[inline(always)]
fn sized<A: Aggregate>(scratch: &mut Vec<A::State>, len: usize) -> &mut [A::State] {
    scratch.resize(len.max(scratch.len()), A::identity());
    &mut scratch[..len]
}

#[inline(always)]
fn fold_both_ways<A: Aggregate>(
    states: &[A::State],
    prefixes: &mut [A::State],
    suffixes: &mut [A::State],
) {
    let last = states.len() - 1;
    (prefixes[0], suffixes[last]) = (states[0], states[last]);
    for at in 1..=last {
        prefixes[at] = A::merge(prefixes[at - 1], states[at]);
        suffixes[last - at] = A::merge(states[last - at], suffixes[last - at + 1]);
    }
}

/// Level `k` splits the chunks into runs of `2^k`. For each chunk it has the fold of its run's
/// earlier chunks, and of the later ones.
struct Table<'a, A: Aggregate> {
    entries: &'a [[A::State; 2]],
    chunks: usize,
    /// At this level the first and last chunks of any frame are in one run, or in neighbours.
    top: usize,
}

impl<'a, A: Aggregate> Table<'a, A> {
    #[inline(always)]
    fn new(scratch: &'a mut Vec<A::State>, suffixes: &[A::State], widest: usize) -> Self {
        let chunks = suffixes.len().div_ceil(CHUNK);
        let top = (widest.saturating_sub(2) / CHUNK + 1).next_power_of_two().ilog2() as usize;
        let (entries, _) = sized::<A>(scratch, 2 * (top + 1) * chunks).as_chunks_mut::<2>();
        for (level, entries) in entries.chunks_mut(chunks.max(1)).enumerate() {
            for (run, suffixes) in
                entries.chunks_mut(1 << level).zip(suffixes.chunks(CHUNK << level))
            {
                let (mut earlier, mut later) = (A::identity(), A::identity());
                for (at, back) in (0..run.len()).zip((0..run.len()).rev()) {
                    (run[at][0], run[back][1]) = (earlier, later);
                    earlier = A::merge(earlier, suffixes[at * CHUNK]);
                    later = A::merge(suffixes[back * CHUNK], later);
                }
            }
        }
        Self { entries, chunks, top }
    }

    /// The fold of the chunks that lie between two others.
    #[inline(always)]
    fn between(&self, first: usize, last: usize) -> A::State {
        let level = (((first ^ last) | 1).ilog2() as usize).min(self.top) * self.chunks;
        A::merge(self.entries[level + first][1], self.entries[level + last][0])
    }
}
