//! Sharing out work that needs all of a segment's values, as unsigned keys that order as they do.
//!
//! Neighbouring segments make a [`Batch`] for one thread. A segment too large for that is [`Split`]
//! into buckets, which any thread may take.

mod keys;
mod split;

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::{Pod, cast_slice_mut};
use warpfold_core::{Buffer, Element, Result, Segments};

pub use self::keys::{Key, Source, Zeros, float_of_key, integer_of_key, key_of_float};
pub use self::split::{Bucket, Split};
use crate::CpuBackend;
use crate::array::{Array, Bytes};
use crate::lanes::{Native, convert, with_native};
use crate::workers::{MORSEL, split_by_lengths};

/// A segment is split if it is more than one thread's share of the rows, and than this many.
const FEWEST_TO_SPLIT: usize = 2 * MORSEL;
/// It is always split with more, which bounds each thread's scratch.
const MOST_UNSPLIT: usize = 1 << 21;

pub fn offsets_of(segments: &Segments, rows: usize) -> Cow<'_, [u32]> {
    match segments {
        Segments::Whole => vec![0, rows as u32].into(),
        Segments::Offsets(offsets) => offsets.row_buffer().host::<u32>().into(),
    }
}

/// Some neighbouring segments, with their keys loaded.
pub struct Batch<'a, K> {
    pub segments: Range<usize>,
    offsets: &'a [u32],
    source: &'a Source<'a, K>,
    keys: Array<K>,
}

impl<K: Key> Batch<'_, K> {
    /// The rows of each segment, valid or not.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        lengths(self.offsets)
    }

    /// The first row of each segment, and its keys, null or not.
    pub fn all_keys(&mut self) -> impl Iterator<Item = (usize, &mut [K])> {
        let starts = self.offsets.iter().map(|&start| start as usize);
        starts.zip(split_by_lengths(&mut self.keys, lengths(self.offsets)))
    }

    /// The valid keys of each segment, and whether it has a null.
    pub fn valid_keys(&mut self) -> impl Iterator<Item = (&mut [K], bool)> {
        let source = self.source;
        self.all_keys().map(move |(start, keys)| {
            let (rows, valid) = (keys.len(), source.drop_nulls(start, keys));
            (&mut keys[..valid], valid < rows)
        })
    }
}

fn lengths(offsets: &[u32]) -> impl Iterator<Item = usize> {
    offsets.windows(2).map(|pair| (pair[1] - pair[0]) as usize)
}

fn most_unsplit(cpu: &CpuBackend, offsets: &[u32]) -> usize {
    let rows = (offsets[offsets.len() - 1] - offsets[0]) as usize;
    (rows / cpu.workers.threads()).clamp(FEWEST_TO_SPLIT, MOST_UNSPLIT)
}

/// Whether [`map_segments`] would split a segment.
pub fn splits_any(cpu: &CpuBackend, offsets: &[u32]) -> bool {
    lengths(offsets).max() > Some(most_unsplit(cpu, offsets))
}

/// Neighbouring segments that come to a morsel of rows, or one that has more.
pub fn batches_of(offsets: &[u32]) -> Vec<Range<usize>> {
    let count = offsets.len() - 1;
    let mut tasks = Vec::new();
    let mut first = 0;
    while first < count {
        let ends = &offsets[first + 1..=count.min(first + MORSEL)];
        let taken = ends.partition_point(|&end| (end - offsets[first]) as usize <= MORSEL).max(1);
        tasks.push(first..first + taken);
        first += taken;
    }
    tasks
}

/// A result for each batch and each split segment, in the order of the segments.
pub fn map_segments<K: Key, T: Send>(
    cpu: &CpuBackend,
    source: &Source<K>,
    offsets: &[u32],
    of_batch: impl Fn(Batch<K>) -> Result<T> + Sync,
    of_split: impl Fn(usize, Split<K>) -> Result<T>,
) -> Result<Vec<T>> {
    let count = offsets.len() - 1;
    let rows_of =
        |segments: &Range<usize>| offsets[segments.start] as usize..offsets[segments.end] as usize;
    let rows = rows_of(&(0..count)).len();
    let most_unsplit = most_unsplit(cpu, offsets);
    let is_split = |segments: &Range<usize>| rows_of(segments).len() > most_unsplit;

    let tasks = batches_of(offsets);
    let batches = cpu.workers.try_map(rows + count, tasks.iter(), |segments| {
        if is_split(segments) {
            return Ok(None);
        }
        let mut keys = Array::for_overwrite(&cpu.memory, rows_of(segments).len())?;
        source.load(rows_of(segments).start, &mut keys);
        let offsets = &offsets[segments.start..=segments.end];
        of_batch(Batch { segments: segments.clone(), offsets, source, keys }).map(Some)
    })?;
    let finish = |(batch, segments): (Option<T>, &Range<usize>)| match batch {
        Some(result) => Ok(result),
        None => of_split(segments.start, Split::new(cpu, source, rows_of(segments))?),
    };
    batches.into_iter().zip(&tasks).map(finish).collect()
}

/// The parts end to end.
pub fn join<'a, T: Pod + Send + Sync>(
    cpu: &CpuBackend,
    parts: impl Iterator<Item = &'a [T]> + Clone + Send,
) -> Result<Array<T>> {
    let total = parts.clone().map(<[T]>::len).sum();
    let mut joined = Array::for_overwrite(&cpu.memory, total)?;
    let targets = split_by_lengths(&mut joined, parts.clone().map(<[T]>::len));
    cpu.workers.each(total, targets.zip(parts), |(target, part)| target.copy_from_slice(part));
    Ok(joined)
}

/// The values that the parts' keys stand for, end to end.
pub fn join_as_values<K: Key>(
    cpu: &CpuBackend,
    parts: &[Array<K>],
    element: Element,
) -> Result<Buffer> {
    let (total, width) = (parts.iter().map(|part| part.len()).sum::<usize>(), element.width());
    let mut values = Bytes::for_overwrite(&cpu.memory, total * width)?;
    let targets = split_by_lengths(&mut values, parts.iter().map(|part| part.len() * width));
    cpu.workers.each(total, targets.zip(parts), |(target, keys)| {
        with_native!(element, T => {
            convert(keys, cast_slice_mut::<u8, T>(target), |key: K| match T::ELEMENT.is_float() {
                true => T::from_native(float_of_key(key.into() as u64)),
                false => T::from_native(integer_of_key(key, T::ELEMENT)),
            });
        });
    });
    Ok(values.into_buffer())
}
