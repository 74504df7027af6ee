//! Picking rows, and finding them among others.

use std::ops::Range;

use arrow_buffer::bit_chunk_iterator::{BitChunks, UnalignedBitChunk};
use bytemuck::{cast_slice, cast_slice_mut};
use warpfold_core::rows::Among;
use warpfold_core::{Buffer, Column, DType, Result, Validity};

use crate::CpuBackend;
use crate::array::{Array, Bytes};
use crate::lanes::{element_of, read, with_width};
use crate::mask::{self, Mask, is_valid};
use crate::processor::{CACHE_LINE, prefetch_stream, vectorized};
use crate::workers::{BATCH, MORSEL, pieces, split_by_lengths};

/// Stands for a null among row numbers.
const NO_ROW: u32 = u32::MAX;

pub fn select(
    cpu: &CpuBackend,
    kept: &Validity,
    rows: usize,
    sources: &[Option<&Column>],
) -> Result<Vec<Buffer>> {
    let kept = Kept::count(cpu, kept, rows)?;
    let width =
        |source: &Option<&Column>| source.map_or(size_of::<u32>(), |of| element_of(of).width());
    let allocate = |source| Bytes::for_overwrite(&cpu.memory, kept.total() * width(source));
    let mut selected = sources.iter().map(allocate).collect::<Result<Vec<_>>>()?;
    let mut parts: Vec<_> = (selected.iter_mut().zip(sources.iter().map(width)))
        .map(|(bytes, width)| {
            split_by_lengths(bytes, kept.counts.iter().map(move |count| count * width))
        })
        .collect();
    let morsels = pieces(0..rows, MORSEL)
        .map(|rows| (rows, parts.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>()));
    cpu.workers.each(kept.work() * sources.len(), morsels, |(rows, mut rests)| {
        kept.each_batch(rows, |batch| {
            for (source, rest) in sources.iter().zip(&mut rests) {
                let target =
                    rest.split_off_mut(..batch.len() * width(source)).expect("they were counted");
                match source {
                    Some(source) => with_width!(element_of(source).width(), T => {
                        copy_rows::<T>(source.row_buffer().host(), batch, cast_slice_mut(target))
                    }),
                    None => target.copy_from_slice(cast_slice(batch)),
                }
            }
        });
    });
    drop(parts);
    Ok(selected.into_iter().map(Bytes::into_buffer).collect())
}

/// `rows` ascend.
fn copy_rows<T: Copy>(values: &[T], rows: &[u32], target: &mut [T]) {
    const AT_ONCE: usize = 32;
    for (rows, target) in rows.chunks(AT_ONCE).zip(target.chunks_mut(AT_ONCE)) {
        let span = &values[rows[0] as usize..=rows[rows.len() - 1] as usize];
        // Where few rows are kept, most of the lines ahead will not be read.
        if size_of_val(span) <= AT_ONCE * CACHE_LINE {
            prefetch_stream(span);
        }
        prefetch_stream(target);
        target.iter_mut().zip(rows).for_each(|(target, &row)| *target = values[row as usize]);
    }
}

/// The rows that a mask has, and then room for so many more.
pub fn set_bits(
    cpu: &CpuBackend,
    mask: &Validity,
    rows: usize,
    spare: usize,
) -> Result<Array<u32>> {
    let kept = Kept::count(cpu, mask, rows)?;
    let mut found = Array::for_overwrite(&cpu.memory, kept.total() + spare)?;
    let parts = split_by_lengths(&mut found, kept.counts.iter().copied());
    cpu.workers.each(kept.work(), pieces(0..rows, MORSEL).zip(parts), |(rows, mut rest)| {
        kept.each_batch(rows, |batch| {
            rest.split_off_mut(..batch.len()).expect("they were counted").copy_from_slice(batch)
        });
    });
    Ok(found)
}

/// The rows whose bits are set.
struct Kept<'a> {
    mask: &'a Validity,
    rows: usize,
    /// For each morsel.
    counts: Vec<usize>,
}

impl<'a> Kept<'a> {
    fn count(cpu: &CpuBackend, mask: &'a Validity, rows: usize) -> Result<Self> {
        let counts = cpu.workers.try_map(rows / 64, pieces(0..rows, MORSEL), |rows| {
            Ok(UnalignedBitChunk::new(mask.bits().host(), mask.offset() + rows.start, rows.len())
                .count_ones())
        })?;
        Ok(Self { mask, rows, counts })
    }

    fn total(&self) -> usize {
        self.counts.iter().sum()
    }

    /// In rows of other work.
    fn work(&self) -> usize {
        self.total().max(self.rows / 64)
    }

    /// Hands out those among `rows` in order, up to a batch at a time.
    fn each_batch(&self, rows: Range<usize>, mut visit: impl FnMut(&[u32])) {
        let words =
            BitChunks::new(self.mask.bits().host(), self.mask.offset() + rows.start, rows.len());
        let (mut batch, mut count) = ([0; BATCH], 0);
        vectorized(
            #[inline(always)]
            || {
                for (first, mut word) in rows.step_by(64).zip(words.iter_padded()) {
                    let ones = word.count_ones() as usize;
                    // Eight at a time, and past the last, so that the count seldom decides a branch.
                    for eight in
                        &mut batch[count..][..64].as_chunks_mut::<8>().0[..ones.div_ceil(8)]
                    {
                        for row in eight {
                            *row = first as u32 + word.trailing_zeros();
                            word &= word.wrapping_sub(1);
                        }
                    }
                    count += ones;
                    if count > BATCH - 64 {
                        visit(&batch[..std::mem::take(&mut count)]);
                    }
                }
            },
        );
        visit(&batch[..count]);
    }
}

pub fn count_below(cpu: &CpuBackend, values: &Column, bounds: &Column) -> Result<Buffer> {
    let (values, bounds): (&[i32], &[i32]) =
        (values.row_buffer().host(), bounds.row_buffer().host());
    let mut counts = Array::<u32>::for_overwrite(&cpu.memory, bounds.len())?;
    cpu.workers.fill(&mut counts, |rows, counts| {
        let mut below = 0;
        for (count, &bound) in counts.iter_mut().zip(&bounds[rows]) {
            // Gallops on from the last answer, which is seldom far.
            let (rest, mut reach) = (&values[below..], 0);
            while rest.get(reach).is_some_and(|&value| value < bound) {
                reach = 2 * reach + 1;
            }
            below += rest[..reach.min(rest.len())].partition_point(|&value| value < bound);
            *count = below as u32;
        }
    });
    Ok(counts.into_buffer())
}

pub fn locate_rows(cpu: &CpuBackend, indices: &Column, among: Among) -> Result<Column> {
    let (mask, is_signed) = (Mask::of(indices), !element_of(indices).is_unsigned());
    let bounds = |at: usize| match among {
        Among::Rows(count) => (0, count as i64),
        Among::Segments(offsets) => {
            let offsets: &[u32] = offsets.row_buffer().host();
            (offsets[at].into(), offsets[at + 1].into())
        }
    };
    let mut rows = Array::<u32>::for_overwrite(&cpu.memory, indices.rows())?;
    cpu.workers.fill(&mut rows, |morsel, rows| {
        let mut widened = Vec::new();
        let indices = read::<i64>(indices, morsel.clone(), &mut widened);
        for ((row, &index), at) in rows.iter_mut().zip(indices).zip(morsel) {
            let (start, end) = bounds(at);
            let found = index.wrapping_add(if index < 0 && is_signed { end } else { start });
            let exists =
                is_valid(mask, at) && (is_signed || index >= 0) && (start..end).contains(&found);
            *row = if exists { found as u32 } else { NO_ROW };
        }
    });
    let located = &*rows;
    let validity = mask::build(cpu, located.len(), |at| located[at] != NO_ROW)?;
    Ok(Column::fixed(DType::INT32, rows.into_buffer(), Some(validity)))
}

pub fn offsets_of_sizes(cpu: &CpuBackend, sizes: &Column) -> Result<Buffer> {
    let sizes: &[u32] = sizes.row_buffer().host();
    let rows = sizes.len();
    let totals = cpu.workers.try_map(rows, sizes.chunks(MORSEL), |sizes| Ok(sizes.iter().sum()))?;
    let starts =
        totals.iter().scan(0, |next, total: &u32| Some(std::mem::replace(next, *next + total)));
    let mut offsets = Array::<u32>::for_overwrite(&cpu.memory, rows + 1)?;
    offsets[0] = 0;
    let morsels = sizes.chunks(MORSEL).zip(offsets[1..].chunks_mut(MORSEL)).zip(starts);
    cpu.workers.each(rows, morsels, |((sizes, ends), mut reached)| {
        for (end, size) in ends.iter_mut().zip(sizes) {
            reached += size;
            *end = reached;
        }
    });
    Ok(offsets.into_buffer())
}
