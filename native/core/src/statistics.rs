//! What the primitives for quantiles, t-digests and distinct counts take and give.

use crate::{Buffer, Column, Validity};

/// Some quantiles of each of some segments or digests.
#[derive(Debug)]
pub struct Quantiles {
    /// An `f64` for each quantile of the first segment, then for each of the next.
    pub values: Buffer,
    /// A bit for each segment, clear if it has no value. Its quantiles are then 0.
    pub validity: Validity,
}

/// Some places in the sorted order of each segment. Both columns are INT32 without a mask.
#[derive(Clone, Debug)]
pub struct Ranks {
    /// Where each segment's ranks start, from 0, and their number.
    pub offsets: Column,
    /// One or more. A segment's own never fall, and are from 0 and below its length.
    pub ranks: Column,
}

/// An update of a HyperLogLog register has the register's index above this many bits of its rank.
pub const RANK_BITS: u32 = 6;

/// The greatest rank among two to the `precision` registers.
pub const fn greatest_rank(precision: u32) -> u32 {
    u64::BITS + 1 - precision
}

/// What a register adds to [`Registers::sums`]. The 1 that it lacks keeps them within 64 bits.
#[inline(always)]
pub const fn register_term(rank: u32, precision: u32) -> u64 {
    if rank == 0 { 0 } else { (1 << (greatest_rank(precision) - rank)) - 1 }
}

/// The HyperLogLog registers of some segments. Each holds the greatest rank among its updates.
#[derive(Debug)]
pub struct Registers {
    /// For each segment, an `i32`: how many are not 0.
    pub filled: Buffer,
    /// For each segment, a `u64`: the sum of their [`register_term`]s.
    pub sums: Buffer,
    /// If asked for, an `i32` for each row. A segment's first rows hold an update for each filled
    /// register, ascending, and the rest are arbitrary.
    pub listed: Buffer,
}

/// A column of t-digests, taken apart. Every part but `offsets` is FLOAT64.
///
/// A digest is made by sorting values, or the centroids of other digests, in the order of
/// [`crate::fold::Fold::Min`] (equal means by weight), and cutting them into runs. Up to `delta` of
/// them are each a run. More are cut at [`value_cut`], or, if they are centroids, before the first
/// whose middle lies at or past [`share_before`] of their total weight. A run that is not empty
/// becomes a centroid. Its mean is kept within the run's ends, and is the run's middle item if
/// it would not be finite. An empty digest has 0 for its extremes.
///
/// Digests given to a primitive may be a user's. A centroid then counts only if neither part of it
/// is null and its weight is positive and finite, and an extreme only if it is not null and its
/// digest has some centroid.
#[derive(Clone, Debug)]
pub struct Digests {
    /// INT32 without a mask: where each digest's centroids start, from 0, and their number.
    pub offsets: Column,
    pub means: Column,
    pub weights: Column,
    pub mins: Column,
    pub maxes: Column,
}

/// The share of a digest's weight that lies before centroid `index` of `delta`. The curve is flat
/// at both ends, so the tails get the smallest centroids, and its slope is at most 1.5.
#[inline]
pub fn share_before(index: usize, delta: usize) -> f64 {
    let x = index.min(delta - index) as f64 / delta as f64;
    let nearer_end = x * x * (3.0 - 2.0 * x);
    if 2 * index <= delta { nearer_end } else { 1.0 - nearer_end }
}

/// How many of `count` values lie before centroid `index` of `delta`, where `count` is at least
/// `delta`. Each centroid gets one value, and its share of the rest.
#[inline]
pub fn value_cut(index: usize, delta: usize, count: usize) -> usize {
    index + (share_before(index, delta) * (count - delta) as f64) as usize
}

#[cfg(test)]
mod tests {
    use super::value_cut;
    use crate::MAX_ROWS;

    #[test]
    fn every_centroid_gets_a_value_and_at_most_its_share() {
        for delta in [1, 2, 3, 100, 1001, 1 << 30, MAX_ROWS] {
            for count in [delta, MAX_ROWS.min(delta + 1), MAX_ROWS.min(7 * delta), MAX_ROWS] {
                assert_eq!([0, delta].map(|index| value_cut(index, delta, count)), [0, count]);
                let near =
                    [0, delta / 2, delta].map(|at| at.saturating_sub(600)..delta.min(at + 600));
                for index in near.into_iter().flatten() {
                    let [start, end] = [index, index + 1].map(|at| value_cut(at, delta, count));
                    assert!(start < end && end - start <= 1 + count * 3 / 2 / delta);
                }
            }
        }
    }
}
