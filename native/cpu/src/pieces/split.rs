//! One level of a sample sort, on all threads. A key that equals a splitter is a tie, and ties have
//! buckets of their own, so no value is too common.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use warpfold_core::Result;

use super::{Key, Source};
use crate::array::Array;
use crate::mask::is_valid;
use crate::workers::{MORSEL, pieces, split_by_lengths};
use crate::{BATCH, CpuBackend};

const DEPTH: u32 = 7;
const SPLITTERS: usize = (1 << DEPTH) - 1;
const SAMPLES: usize = 16 << DEPTH;
/// Bucket `2 * i` has the keys just below splitter `i`, and the next its ties. This one, which
/// follows them all, has the nulls.
const NULLS: usize = 2 * SPLITTERS + 1;
/// The rows that a thread takes at a time.
const STRETCH: usize = 2 * MORSEL;
/// Keys that go down the tree side by side, so that no load waits for the one before.
const ABREAST: usize = 8;

type Counts = [u32; NULLS + 1];

#[derive(Clone, Debug)]
pub struct Bucket<K> {
    index: usize,
    /// Of its keys among all the valid ones.
    pub ranks: Range<usize>,
    /// Set if it holds ties: their key.
    pub only_key: Option<K>,
}

/// A large segment whose rows have been assigned to buckets.
pub struct Split<'a, K> {
    cpu: &'a CpuBackend,
    source: &'a Source<'a, K>,
    rows: Range<usize>,
    row_buckets: Array<u8>,
    /// For each stretch of the rows.
    counts: Array<Counts>,
    /// Those that are not empty, in order.
    pub buckets: Vec<Bucket<K>>,
}

impl<'a, K: Key> Split<'a, K> {
    pub(super) fn new(
        cpu: &'a CpuBackend,
        source: &'a Source<'a, K>,
        rows: Range<usize>,
    ) -> Result<Self> {
        let tree = Tree::sampled(source, &rows);
        let mut row_buckets = Array::<u8>::for_overwrite(&cpu.memory, rows.len())?;
        let mut counts = Array::<Counts>::zeroed(&cpu.memory, rows.len().div_ceil(STRETCH))?;
        let outputs = row_buckets.chunks_mut(STRETCH).zip(counts.iter_mut());
        let stretches = pieces(rows.clone(), STRETCH).zip(outputs);
        cpu.workers.each(rows.len(), stretches, |(rows, (buckets, counts))| {
            let mut keys = [K::zeroed(); BATCH];
            for (rows, buckets) in pieces(rows, BATCH).zip(buckets.chunks_mut(BATCH)) {
                source.load(rows.start, &mut keys[..rows.len()]);
                for (keys, buckets) in keys.as_chunks().0.iter().zip(buckets.chunks_mut(ABREAST)) {
                    buckets.iter_mut().zip(tree.buckets(keys)).for_each(|(to, from)| *to = from);
                }
                if let Some(mask) = source.mask {
                    mask.each_null(rows, |at| buckets[at] = NULLS as u8);
                }
                buckets.iter().for_each(|&bucket| counts[usize::from(bucket)] += 1);
            }
        });
        let mut end = 0;
        let bucket = |index: usize| {
            let start = end;
            end += counts.iter().map(|counts| counts[index] as usize).sum::<usize>();
            let only_key = (index % 2 == 1).then(|| tree.splitter(index / 2));
            (start < end).then_some(Bucket { index, ranks: start..end, only_key })
        };
        let buckets = (0..NULLS).filter_map(bucket).collect();
        Ok(Self { cpu, source, rows, row_buckets, counts, buckets })
    }

    pub fn valid_rows(&self) -> usize {
        self.buckets.last().map_or(0, |bucket| bucket.ranks.end)
    }

    pub fn has_nulls(&self) -> bool {
        self.valid_rows() < self.rows.len()
    }

    /// Gathers the keys of some buckets, in order, and has `work` do each bucket. Gives the keys as
    /// it left them, and its results.
    pub fn map_buckets<T: Send>(
        &self,
        wanted: &[Bucket<K>],
        work: impl Fn(&Bucket<K>, &mut [K]) -> Result<T> + Sync,
    ) -> Result<(Array<K>, Vec<T>)> {
        let lengths = wanted.iter().map(|bucket| bucket.ranks.len());
        let total = lengths.clone().sum();
        let mut keys = Array::for_overwrite(&self.cpu.memory, total)?;
        if total > 0 {
            self.gather(wanted, &mut keys);
        }
        let buckets = wanted.iter().zip(split_by_lengths(&mut keys, lengths));
        let results =
            self.cpu.workers.try_map(total, buckets, |(bucket, keys)| work(bucket, keys))?;
        Ok((keys, results))
    }

    fn gather(&self, wanted: &[Bucket<K>], gathered: &mut [K]) {
        let lengths = wanted.iter().map(|bucket| bucket.ranks.len());
        let mut unfilled: Vec<_> = split_by_lengths(gathered, lengths).collect();
        // A bucket that is not wanted has no room, so its keys are dropped.
        let targets = self.counts.iter().map(|counts| {
            let mut targets: [std::slice::IterMut<K>; NULLS + 1] =
                std::array::from_fn(|_| Default::default());
            for (bucket, unfilled) in wanted.iter().zip(&mut unfilled) {
                let own = unfilled.split_off_mut(..counts[bucket.index] as usize);
                targets[bucket.index] = own.expect("the counts add up to the ranks").iter_mut();
            }
            targets
        });
        let stretches = pieces(self.rows.clone(), STRETCH).zip(self.row_buckets.chunks(STRETCH));
        self.cpu.workers.each(self.rows.len(), stretches.zip(targets), |(stretch, mut targets)| {
            let mut keys = [K::zeroed(); BATCH];
            for (rows, buckets) in pieces(stretch.0, BATCH).zip(stretch.1.chunks(BATCH)) {
                self.source.load(rows.start, &mut keys[..rows.len()]);
                for (&key, &bucket) in keys.iter().zip(buckets) {
                    if let Some(place) = targets[usize::from(bucket)].next() {
                        *place = key;
                    }
                }
            }
        });
    }
}

/// The splitters level by level from node 1, as in a heap, and then in order as its leaves.
struct Tree<K>([K; 2 << DEPTH]);

impl<K: Key> Tree<K> {
    fn sampled(source: &Source<K>, rows: &Range<usize>) -> Self {
        // The sample changes from call to call, so that no input is always unlucky.
        let (random, step) = (RandomState::new(), rows.len() / SAMPLES);
        let row = |at: usize| rows.start + at * step + random.hash_one(at) as usize % step;
        let key = |row| {
            let mut key = [K::zeroed()];
            source.load(row, &mut key);
            key[0]
        };
        let sampled = (0..SAMPLES).map(row).filter(|&row| is_valid(source.mask, row));
        let mut samples: Vec<_> = sampled.map(key).collect();
        samples.sort_unstable();
        // The last leaf stays zero. Its keys are above a splitter, so they never tie with that.
        let mut nodes = [K::zeroed(); 2 << DEPTH];
        for index in (0..SPLITTERS).filter(|_| !samples.is_empty()) {
            let (splitter, leaf) =
                (samples[((index + 1) * samples.len()) >> DEPTH], index + (1 << DEPTH));
            nodes[leaf] = splitter;
            nodes[(leaf + 1) >> (leaf.trailing_ones() + 1)] = splitter;
        }
        Self(nodes)
    }

    fn splitter(&self, index: usize) -> K {
        self.0[(1 << DEPTH) + index]
    }

    #[inline(always)]
    fn buckets(&self, keys: &[K; ABREAST]) -> [u8; ABREAST] {
        // The remainder changes nothing, but saves a check of the bounds.
        let splitter = |node: usize| self.0[node % (2 << DEPTH)];
        let mut nodes = [1; ABREAST];
        for _ in 0..DEPTH {
            for (node, &key) in nodes.iter_mut().zip(keys) {
                *node = 2 * *node + usize::from(splitter(*node) < key);
            }
        }
        // The cast drops the bit that marks a leaf.
        std::array::from_fn(|at| {
            (2 * nodes[at] + usize::from(splitter(nodes[at]) == keys[at])) as u8
        })
    }
}
