//! Making and merging t-digests, by the rule of [`Digests`].

mod estimate;

use std::ops::Range;

use warpfold_core::statistics::{Digests, share_before, value_cut};
use warpfold_core::{Column, DType, Result, Segments};

pub use self::estimate::digest_quantiles;
use crate::CpuBackend;
use crate::array::Array;
use crate::mask::{self, Mask, is_valid};
use crate::pieces::{
    Batch, Key, Source, Split, Zeros, float_of_key, join, key_of_float, map_segments, offsets_of,
};
use crate::workers::MORSEL;

pub fn digest(
    cpu: &CpuBackend,
    values: &Column,
    segments: &Segments,
    delta: usize,
) -> Result<Digests> {
    let source = Source::<u64>::of(values, Zeros::Signed);
    summarize(cpu, &source, &offsets_of(segments, values.rows()), delta, |_, extremes| extremes)
}

pub fn merge_digests(
    cpu: &CpuBackend,
    digests: &Digests,
    segments: &Segments,
    delta: usize,
) -> Result<Digests> {
    let (view, row_offsets) = (View::of(digests), offsets_of(segments, digests.mins.rows()));
    let mut offsets = Array::for_overwrite(&cpu.memory, row_offsets.len())?;
    for (offset, &row) in offsets.iter_mut().zip(row_offsets.iter()) {
        *offset = view.offsets[row as usize];
    }
    let counting = mask::build(cpu, digests.means.rows(), |at| view.centroid(at).is_some())?;
    let source = Source::new(Some(Mask::new(&counting)), |first, items: &mut [u128]| {
        let centroids = view.means.values[first..].iter().zip(&view.weights.values[first..]);
        for (item, (&mean, weight)) in items.iter_mut().zip(centroids) {
            *item = u128::from(key_of_float(mean)) << 64 | u128::from(weight.to_bits());
        }
    });
    summarize(cpu, &source, &offsets, delta, |segment, [least, greatest]| {
        let rows = row_offsets[segment] as usize..row_offsets[segment + 1] as usize;
        let rows = rows.filter(|&row| !view.centroids(row).is_empty());
        let mins = rows.clone().filter_map(|row| view.mins.get(row)).map(key_of_float);
        let maxes = rows.filter_map(|row| view.maxes.get(row)).map(key_of_float);
        [mins.fold(least, u64::min), maxes.fold(greatest, u64::max)]
    })
}

/// A FLOAT64 column.
struct Doubles<'a> {
    values: &'a [f64],
    mask: Option<Mask<'a>>,
}

impl Doubles<'_> {
    #[inline]
    fn get(&self, row: usize) -> Option<f64> {
        is_valid(self.mask, row).then(|| self.values[row])
    }
}

/// Digests that may be a user's.
struct View<'a> {
    offsets: &'a [u32],
    means: Doubles<'a>,
    weights: Doubles<'a>,
    mins: Doubles<'a>,
    maxes: Doubles<'a>,
}

impl<'a> View<'a> {
    fn of(Digests { offsets, means, weights, mins, maxes }: &'a Digests) -> Self {
        let [means, weights, mins, maxes] = [means, weights, mins, maxes]
            .map(|column| Doubles { values: column.row_buffer().host(), mask: Mask::of(column) });
        Self { offsets: offsets.row_buffer().host(), means, weights, mins, maxes }
    }

    fn centroids(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// Its mean and weight, if it counts.
    #[inline]
    fn centroid(&self, at: usize) -> Option<(f64, f64)> {
        let weight = self.weights.get(at).filter(|weight| *weight > 0.0 && weight.is_finite());
        self.means.get(at).zip(weight)
    }
}

/// What is sorted: a value's key, or the key of a centroid's mean above the bits of its weight.
trait Item: Key {
    fn mean_key(self) -> u64;

    fn weight(self) -> f64;

    /// Calls `run` for each run that is not empty, of more than `delta` sorted items.
    fn cut(items: &[Self], delta: usize, run: impl FnMut(Range<usize>));
}

impl Item for u64 {
    fn mean_key(self) -> u64 {
        self
    }

    fn weight(self) -> f64 {
        1.0
    }

    fn cut(items: &[Self], delta: usize, mut run: impl FnMut(Range<usize>)) {
        let mut start = 0;
        for end in (1..=delta).map(|index| value_cut(index, delta, items.len())) {
            run(std::mem::replace(&mut start, end)..end);
        }
    }
}

impl Item for u128 {
    fn mean_key(self) -> u64 {
        (self >> 64) as u64
    }

    fn weight(self) -> f64 {
        f64::from_bits(self as u64)
    }

    fn cut(items: &[Self], delta: usize, mut run: impl FnMut(Range<usize>)) {
        let total: f64 = items.iter().map(|item| item.weight()).sum();
        let (mut end, mut before) = (0, 0.0);
        for index in 1..=delta {
            let (start, limit) = (end, share_before(index, delta) * total);
            while end < items.len()
                && (index == delta || before + items[end].weight() / 2.0 < limit)
            {
                before += items[end].weight();
                end += 1;
            }
            if start < end {
                run(start..end);
            }
        }
    }
}

fn each_run<I: Item>(items: &[I], delta: usize, mut run: impl FnMut(Range<usize>)) {
    if items.len() <= delta {
        (0..items.len()).for_each(|at| run(at..at + 1));
    } else {
        I::cut(items, delta, run);
    }
}

/// The mean and the weight.
#[inline]
fn centroid_of<I: Item>(run: &[I]) -> (f64, f64) {
    let mean_of = |item: I| float_of_key(item.mean_key());
    let add = |(total, weight), &item: &I| {
        (total + item.weight() * mean_of(item), weight + item.weight())
    };
    let (total, weight): (f64, f64) = run.iter().fold((0.0, 0.0), add);
    let (first, last) = (mean_of(run[0]), mean_of(run[run.len() - 1]));
    let mean = match total / weight {
        mean if !mean.is_finite() => mean_of(run[run.len() / 2]),
        mean if mean <= first => first,
        mean if mean >= last => last,
        mean => mean,
    };
    (mean, weight)
}

/// The digests of some segments. Only the first `centroids` means and weights are theirs.
struct Part {
    sizes: Array<u32>,
    mins: Array<f64>,
    maxes: Array<f64>,
    means: Array<f64>,
    weights: Array<f64>,
    centroids: usize,
}

impl Part {
    fn new(cpu: &CpuBackend, segments: usize, most_centroids: usize) -> Result<Self> {
        Ok(Self {
            sizes: Array::zeroed(&cpu.memory, segments)?,
            mins: Array::zeroed(&cpu.memory, segments)?,
            maxes: Array::zeroed(&cpu.memory, segments)?,
            means: Array::for_overwrite(&cpu.memory, most_centroids)?,
            weights: Array::for_overwrite(&cpu.memory, most_centroids)?,
            centroids: 0,
        })
    }
}

/// `widen` takes a segment and the keys of its least and greatest mean, and gives its extremes'.
fn summarize<I: Item>(
    cpu: &CpuBackend,
    source: &Source<I>,
    offsets: &[u32],
    delta: usize,
    widen: impl Fn(usize, [u64; 2]) -> [u64; 2] + Sync,
) -> Result<Digests> {
    let close = |part: &mut Part, at: usize, segment: usize, sorted: &[I], end: usize| {
        if let (Some(first), Some(last)) = (sorted.first(), sorted.last()) {
            let extremes = widen(segment, [first.mean_key(), last.mean_key()]);
            [part.mins[at], part.maxes[at]] = extremes.map(float_of_key);
            part.sizes[at] = (end - std::mem::replace(&mut part.centroids, end)) as u32;
        }
    };
    let of_batch = |mut batch: Batch<I>| {
        let (segments, most) =
            (batch.segments.clone(), batch.lengths().map(|rows| rows.min(delta)));
        let mut part = Part::new(cpu, segments.len(), most.sum())?;
        for (at, (items, _)) in batch.valid_keys().enumerate() {
            items.sort_unstable();
            let (means, weights, mut end) = (&mut *part.means, &mut *part.weights, part.centroids);
            each_run(items, delta, |run| {
                (means[end], weights[end]) = centroid_of(&items[run]);
                end += 1;
            });
            close(&mut part, at, segments.start + at, items, end);
        }
        Ok(part)
    };
    let of_split = |segment, split: Split<I>| {
        let (items, _) = split.map_buckets(&split.buckets, |_, items| {
            items.sort_unstable();
            Ok(())
        })?;
        let mut part = Part::new(cpu, 1, items.len().min(delta))?;
        let centroids = write_centroids(cpu, &items, delta, &mut part)?;
        close(&mut part, 0, segment, &items, centroids);
        Ok(part)
    };
    put_together(cpu, &map_segments(cpu, source, offsets, of_batch, of_split)?)
}

/// Of one large segment, on all threads. Gives their number.
fn write_centroids<I: Item>(
    cpu: &CpuBackend,
    sorted: &[I],
    delta: usize,
    part: &mut Part,
) -> Result<usize> {
    let (mut runs, mut count) =
        (Array::<[u32; 2]>::for_overwrite(&cpu.memory, part.means.len())?, 0);
    each_run(sorted, delta, |run| {
        runs[count] = [run.start as u32, run.end as u32];
        count += 1;
    });
    let together = (count / sorted.len().div_ceil(MORSEL).max(1)).max(1);
    let outputs = part.means.chunks_mut(together).zip(part.weights.chunks_mut(together));
    let tasks = runs[..count].chunks(together).zip(outputs);
    cpu.workers.each(sorted.len(), tasks, |(runs, (means, weights))| {
        for (at, &[start, end]) in runs.iter().enumerate() {
            (means[at], weights[at]) = centroid_of(&sorted[start as usize..end as usize]);
        }
    });
    Ok(count)
}

fn put_together(cpu: &CpuBackend, parts: &[Part]) -> Result<Digests> {
    let sizes = parts.iter().map(|part| &*part.sizes);
    let mut offsets = join(cpu, std::iter::once(&[0][..]).chain(sizes))?;
    let mut total = 0;
    for offset in offsets.iter_mut() {
        total += *offset;
        *offset = total;
    }
    let doubles = |values_of: fn(&Part) -> &[f64]| -> Result<Column> {
        let values = join(cpu, parts.iter().map(values_of))?;
        Ok(Column::fixed(DType::FLOAT64, values.into_buffer(), None))
    };
    Ok(Digests {
        offsets: Column::fixed(DType::INT32, offsets.into_buffer(), None),
        means: doubles(|part| &part.means[..part.centroids])?,
        weights: doubles(|part| &part.weights[..part.centroids])?,
        mins: doubles(|part| &part.mins)?,
        maxes: doubles(|part| &part.maxes)?,
    })
}
