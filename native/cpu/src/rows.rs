//! Picking rows, and finding them among others.

use std::ops::Range;

use arrow_buffer::bit_chunk_iterator::UnalignedBitChunk;
use arrow_buffer::bit_iterator::BitIndexIterator;
use warpfold_core::rows::{Among, RowTest};
use warpfold_core::{Buffer, Column, DType, Result, Validity};

use crate::array::Array;
use crate::lanes::{element_of, read};
use crate::mask::{self, Mask, is_valid};
use crate::processor::find_zeros;
use crate::workers::{MORSEL, pieces, split_by_lengths};
use crate::{BATCH, CpuBackend};

/// Stands for a null among row numbers.
const NO_ROW: u32 = u32::MAX;

/// Calls `visit` with each batch of `rows`, and a word for each row that is 0 if it passes.
fn test_batches(
    column: &Column,
    test: RowTest,
    rows: Range<usize>,
    mut visit: impl FnMut(Range<usize>, &[u32]),
) {
    let (mut fails, mut floats) = ([0; BATCH], Vec::new());
    for rows in pieces(rows, BATCH) {
        let fails = &mut fails[..rows.len()];
        match test {
            RowTest::Valid | RowTest::Null => fails.fill((test == RowTest::Null).into()),
            RowTest::True => {
                let flags = &column.row_buffer().host::<u8>()[rows.clone()];
                fails.iter_mut().zip(flags).for_each(|(fails, &flag)| *fails = (flag == 0).into());
            }
            RowTest::NaN => {
                let values = read::<f64>(column, rows.clone(), &mut floats).iter();
                fails.iter_mut().zip(values).for_each(|(fails, x)| *fails = (!x.is_nan()).into());
            }
        }
        if let Some(mask) = Mask::of(column) {
            mask.each_null(rows.clone(), |at| fails[at] = (test != RowTest::Null).into());
        }
        visit(rows, fails);
    }
}

pub fn rows_where(cpu: &CpuBackend, column: &Column, test: RowTest) -> Result<Buffer> {
    let rows = column.rows();
    if let (RowTest::Valid, Some(mask)) = (test, column.validity()) {
        return Ok(set_bits(cpu, mask, rows, 0)?.into_buffer());
    }
    let counts = cpu.workers.try_map(rows, pieces(0..rows, MORSEL), |rows| {
        let mut count = 0;
        test_batches(column, test, rows, |_, fails| {
            count += fails.len() - fails.iter().sum::<u32>() as usize;
        });
        Ok(count)
    })?;
    let mut passing = Array::<u32>::for_overwrite(&cpu.memory, counts.iter().sum())?;
    let morsels = pieces(0..rows, MORSEL).zip(split_by_lengths(&mut passing, counts.into_iter()));
    cpu.workers.each(rows, morsels.filter(|(_, rest)| !rest.is_empty()), |(rows, mut rest)| {
        test_batches(column, test, rows, |rows, fails| {
            let count = find_zeros(fails, rest);
            let found = rest.split_off_mut(..count).expect("they were counted");
            found.iter_mut().for_each(|row| *row += rows.start as u32);
        });
    });
    Ok(passing.into_buffer())
}

/// The rows that a mask has, and then room for so many more.
pub fn set_bits(
    cpu: &CpuBackend,
    mask: &Validity,
    rows: usize,
    spare: usize,
) -> Result<Array<u32>> {
    let (bits, offset) = (mask.bits().host::<u8>(), mask.offset());
    let counts = cpu.workers.try_map(rows / 64, pieces(0..rows, MORSEL), |rows| {
        Ok(UnalignedBitChunk::new(bits, offset + rows.start, rows.len()).count_ones())
    })?;
    let count: usize = counts.iter().sum();
    let mut found = Array::<u32>::for_overwrite(&cpu.memory, count + spare)?;
    let morsels = pieces(0..rows, MORSEL).zip(split_by_lengths(&mut found, counts.into_iter()));
    cpu.workers.each(count.max(rows / 64), morsels, |(rows, found)| {
        let places = BitIndexIterator::new(bits, offset + rows.start, rows.len());
        found.iter_mut().zip(places).for_each(|(row, at)| *row = (rows.start + at) as u32);
    });
    Ok(found)
}

pub fn tag_rows(cpu: &CpuBackend, column: &Column, test: RowTest) -> Result<Buffer> {
    let mut tags = Array::<u32>::for_overwrite(&cpu.memory, column.rows())?;
    cpu.workers.fill(&mut tags, |morsel, tags| {
        test_batches(column, test, morsel.clone(), |rows, fails| {
            let tags = tags[rows.start - morsel.start..].iter_mut();
            for ((tag, &fails), row) in tags.zip(fails).zip(rows) {
                *tag = if fails == 0 { row as u32 } else { NO_ROW };
            }
        });
    });
    Ok(tags.into_buffer())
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
