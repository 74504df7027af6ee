//! The values at some ranks of each segment, without sorting the rest.

use warpfold_core::statistics::Ranks;
use warpfold_core::{Buffer, Column, Element, Result, Segments};

use crate::CpuBackend;
use crate::array::Array;
use crate::lanes::element_of;
use crate::pieces::{
    Batch, Bucket, Key, Source, Split, Zeros, join_as_values, map_segments, offsets_of,
};

/// Up to this many keys are sorted without a branch, which is faster than selecting among them.
pub const MOST_TO_SORT: usize = 32;
/// Sorting is also faster if one key in this many is wanted.
const DENSE: usize = 4;

pub fn values_at_ranks(
    cpu: &CpuBackend,
    values: &Column,
    segments: &Segments,
    ranks: &Ranks,
) -> Result<Buffer> {
    let offsets = offsets_of(segments, values.rows());
    match element_of(values) {
        Element::I128 => pick::<u128>(cpu, values, &offsets, ranks),
        _ => pick::<u64>(cpu, values, &offsets, ranks),
    }
}

fn pick<K: Key>(cpu: &CpuBackend, values: &Column, offsets: &[u32], of: &Ranks) -> Result<Buffer> {
    let [bounds, ranks] = [&of.offsets, &of.ranks].map(|column| column.row_buffer().host::<u32>());
    let ranks_of = |first: usize, end: usize| &ranks[bounds[first] as usize..bounds[end] as usize];
    let of_batch = |mut batch: Batch<K>| {
        let segments = batch.segments.clone();
        let count = ranks_of(segments.start, segments.end).len();
        let mut picks = Array::for_overwrite(&cpu.memory, count)?;
        let mut unfilled = picks.iter_mut();
        for ((_, keys), segment) in batch.all_keys().zip(segments) {
            let own = ranks_of(segment, segment + 1);
            select(keys, 0, own);
            own.iter().zip(&mut unfilled).for_each(|(&rank, pick)| *pick = keys[rank as usize]);
        }
        Ok(picks)
    };
    let of_split = |at, split: Split<K>| select_in_split(cpu, &split, ranks_of(at, at + 1));
    let parts = map_segments(cpu, &Source::of(values, Zeros::Signed), offsets, of_batch, of_split)?;
    join_as_values(cpu, &parts, element_of(values))
}

/// Puts the keys of some ranks, which never fall, where sorting would. The least has rank `first`.
pub fn select<K: Key>(keys: &mut [K], first: usize, ranks: &[u32]) {
    if ranks.is_empty() {
        return;
    }
    if keys.len() <= MOST_TO_SORT.max(DENSE * ranks.len()) {
        return keys.sort_unstable();
    }
    // The rank nearest the middle parts the others from the most keys.
    let middle = (first + keys.len() / 2) as u32;
    let after = ranks.partition_point(|&rank| rank < middle);
    let around = &ranks[after.saturating_sub(1)..ranks.len().min(after + 1)];
    let cut = *around.iter().min_by_key(|rank| rank.abs_diff(middle)).expect("there is a rank");
    let (below, _, above) = keys.select_nth_unstable(cut as usize - first);
    select(below, first, &ranks[..ranks.partition_point(|&rank| rank < cut)]);
    select(above, cut as usize + 1, &ranks[ranks.partition_point(|&rank| rank <= cut)..]);
}

/// The key of each rank. Only the buckets that hold one are gathered.
pub fn select_in_split<K: Key>(
    cpu: &CpuBackend,
    split: &Split<K>,
    ranks: &[u32],
) -> Result<Array<K>> {
    let before = |end: usize| ranks.partition_point(|&rank| (rank as usize) < end);
    let places = |bucket: &Bucket<K>| before(bucket.ranks.start)..before(bucket.ranks.end);
    let is_gathered = |bucket: &Bucket<K>| bucket.only_key.is_none() && !places(bucket).is_empty();
    let wanted: Vec<_> = split.buckets.iter().filter(|&of| is_gathered(of)).cloned().collect();
    let (keys, _) = split.map_buckets(&wanted, |bucket, keys| {
        select(keys, bucket.ranks.start, &ranks[places(bucket)]);
        Ok(())
    })?;
    let (mut picks, mut start) = (Array::for_overwrite(&cpu.memory, ranks.len())?, 0);
    for bucket in &split.buckets {
        for at in places(bucket) {
            let gathered = || keys[start + ranks[at] as usize - bucket.ranks.start];
            picks[at] = bucket.only_key.unwrap_or_else(gathered);
        }
        start += if is_gathered(bucket) { bucket.ranks.len() } else { 0 };
    }
    Ok(picks)
}
