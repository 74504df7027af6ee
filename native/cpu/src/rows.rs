//! Picking rows, and finding them among others.

use arrow_buffer::bit_chunk_iterator::{BitChunks, UnalignedBitChunk};
use bytemuck::Pod;
use warpfold_core::rows::Among;
use warpfold_core::{Buffer, Column, DType, Result, Validity};

use crate::CpuBackend;
use crate::array::Array;
use crate::lanes::{element_of, read, with_width};
use crate::mask::{self, Mask, is_valid};
use crate::processor::vectorized;
use crate::workers::{MORSEL, pieces, split_by_lengths};

/// Stands for a null among row numbers.
const NO_ROW: u32 = u32::MAX;

pub fn select(
    cpu: &CpuBackend,
    kept: &Validity,
    rows: usize,
    sources: &[Option<&Column>],
) -> Result<Vec<Buffer>> {
    let kept = Kept::count(cpu, kept, rows)?;
    let select = |source: &Option<&Column>| match source {
        Some(source) => with_width!(element_of(source).width(), T => {
            let values: &[T] = source.row_buffer().host();
            Ok(kept.collect(cpu, 0, |row| values[row])?.into_buffer())
        }),
        None => Ok(kept.collect(cpu, 0, |row| row as u32)?.into_buffer()),
    };
    sources.iter().map(select).collect()
}

/// The rows that a mask has, and then room for so many more.
pub fn set_bits(
    cpu: &CpuBackend,
    mask: &Validity,
    rows: usize,
    spare: usize,
) -> Result<Array<u32>> {
    Kept::count(cpu, mask, rows)?.collect(cpu, spare, |row| row as u32)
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

    /// The value of each, and then room for so many more.
    fn collect<T: Pod + Send + Sync>(
        &self,
        cpu: &CpuBackend,
        spare: usize,
        value: impl Fn(usize) -> T + Sync,
    ) -> Result<Array<T>> {
        let Self { mask, rows, counts } = self;
        let count: usize = counts.iter().sum();
        let mut found = Array::for_overwrite(&cpu.memory, count + spare)?;
        let morsels =
            pieces(0..*rows, MORSEL).zip(split_by_lengths(&mut found, counts.iter().copied()));
        cpu.workers.each(count.max(rows / 64), morsels, |(rows, mut rest)| {
            let words = BitChunks::new(mask.bits().host(), mask.offset() + rows.start, rows.len());
            vectorized(
                #[inline(always)]
                || {
                    for (first, mut word) in rows.step_by(64).zip(words.iter_padded()) {
                        for found in rest
                            .split_off_mut(..word.count_ones() as usize)
                            .expect("they were counted")
                        {
                            *found = value(first + word.trailing_zeros() as usize);
                            word &= word - 1;
                        }
                    }
                },
            );
        });
        Ok(found)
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
