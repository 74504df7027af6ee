//! The commonest value of each segment: the longest run among its sorted keys.

use warpfold_core::aggregation::TieBreak;
use warpfold_core::{Buffer, Column, Element, Result, Segments};

use crate::CpuBackend;
use crate::array::Array;
use crate::lanes::element_of;
use crate::pieces::{Batch, Key, Source, Split, Zeros, join_as_values, map_segments, offsets_of};

pub fn modes(
    cpu: &CpuBackend,
    values: &Column,
    segments: &Segments,
    ties: TieBreak,
) -> Result<Buffer> {
    let offsets = offsets_of(segments, values.rows());
    match element_of(values) {
        Element::I128 => find::<u128>(cpu, values, &offsets, ties),
        _ => find::<u64>(cpu, values, &offsets, ties),
    }
}

fn find<K: Key>(
    cpu: &CpuBackend,
    values: &Column,
    offsets: &[u32],
    ties: TieBreak,
) -> Result<Buffer> {
    let of_batch = |mut batch: Batch<K>| {
        let mut modes = Array::for_overwrite(&cpu.memory, batch.segments.len())?;
        for (mode, (_, keys)) in modes.iter_mut().zip(batch.all_keys()) {
            *mode = commonest(keys, ties).0;
        }
        Ok(modes)
    };
    let of_split = |_, split: Split<K>| {
        let mut mixed = split.buckets.clone();
        mixed.retain(|bucket| bucket.only_key.is_none());
        let (_, mut runs) = split.map_buckets(&mixed, |_, keys| Ok(commonest(keys, ties)))?;
        runs.extend(split.buckets.iter().filter_map(|of| Some((of.only_key?, of.ranks.len()))));
        runs.sort_unstable();
        let mut modes = Array::for_overwrite(&cpu.memory, 1)?;
        modes[0] = longest(runs.into_iter(), ties).0;
        Ok(modes)
    };
    let parts = map_segments(cpu, &Source::of(values, Zeros::Equal), offsets, of_batch, of_split)?;
    join_as_values(cpu, &parts, element_of(values))
}

/// The key, and how often it occurs.
fn commonest<K: Key>(keys: &mut [K], ties: TieBreak) -> (K, usize) {
    keys.sort_unstable();
    // A run is offered at each of its rows, which needs no branch.
    let so_far = keys.iter().scan((K::zeroed(), 0), |run, &key| {
        *run = (key, if run.0 == key { run.1 + 1 } else { 1 });
        Some(*run)
    });
    longest(so_far, ties)
}

/// Of runs whose keys never fall.
#[inline(always)]
fn longest<K: Key>(runs: impl Iterator<Item = (K, usize)>, ties: TieBreak) -> (K, usize) {
    let margin = usize::from(ties == TieBreak::First);
    runs.fold((K::zeroed(), 0), |best, run| if run.1 >= best.1 + margin { run } else { best })
}
