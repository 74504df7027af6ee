//! Rows set aside by radix partition, with all that the states read of them.
//!
//! Rows are collected until they make a block. Each of its planes is sorted by partition in a
//! buffer that stays in cache, and goes to memory in one sequential copy. No partition has a
//! capacity, so none can overflow.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use warpfold_core::memory::Reservation;
use warpfold_core::{Column, Memory, Result};

use super::keys::KeyCoding;
use super::partition::{Radix, sort_places};
use super::words::{KeyBuffer, KeyWords};
use crate::BATCH;
use crate::array::{Array, Bytes};
use crate::lanes::{entry_width, with_width};
use crate::mask::Mask;
use crate::processor::{CACHE_LINE, copy_past_cache, each_indexed, prefetch};
use crate::states::{Batch, DISCARD, Needs};

/// How many blocks ahead a partition's rows are prefetched.
const PREFETCH_BLOCKS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Word(usize),
    RowNumbers,
    Entries(usize),
    /// A byte of 0 or 1.
    IsValid(usize),
}

#[derive(Clone, Copy)]
struct Plane {
    content: Content,
    width: usize,
    /// The widths of the planes before it.
    before: usize,
}

impl Plane {
    /// Where some rows lie among planes that have room for `stride` rows each.
    fn bytes(self, stride: usize, rows: Range<usize>) -> Range<usize> {
        let start = self.before * stride;
        start + rows.start * self.width..start + rows.end * self.width
    }
}

/// What is kept of a row.
pub struct Record<'a> {
    inputs: &'a [Column],
    words: usize,
    /// In order of content.
    planes: Vec<Plane>,
    pub bytes: usize,
}

impl<'a> Record<'a> {
    pub fn new(coding: &KeyCoding, needs: &Needs<'a>) -> Self {
        let (inputs, words) = (needs.inputs, coding.words());
        let mut contents: Vec<_> = (0..words).map(|word| (Content::Word(word), 8)).collect();
        if needs.row_numbers || coding.packing.is_none() {
            contents.push((Content::RowNumbers, 4));
        }
        for (input, reads_entries) in needs.inputs_read() {
            let column = &inputs[input];
            contents.extend(reads_entries.then(|| (Content::Entries(input), entry_width(column))));
            contents.extend(column.validity().map(|_| (Content::IsValid(input), 1)));
        }
        contents.sort_unstable();
        let mut bytes = 0;
        let place = |(content, width)| {
            bytes += width;
            Plane { content, width, before: bytes - width }
        };
        Self { inputs, words, planes: contents.into_iter().map(place).collect(), bytes }
    }
}

/// The sizes of a thread's buffer.
#[derive(Clone, Copy)]
pub struct BufferShape {
    pub radix: Radix,
    /// A multiple of [`BATCH`].
    pub block_rows: usize,
    /// Blocks are allocated this many at a time, which lets them have huge pages.
    pub slab_blocks: usize,
}

/// Where each partition starts, then the planes.
struct Block {
    slab: usize,
    starts: Range<usize>,
    stride: usize,
}

/// The rows that one thread set aside.
#[derive(Default)]
pub struct PartitionBuffer {
    slabs: Vec<(Bytes, Reservation)>,
    blocks: Vec<Block>,
    pub rows: usize,
}

pub struct PartitionWriter<'a> {
    memory: &'a Arc<Memory>,
    /// A second ledger, which bounds the buffers of all threads together.
    allowance: &'a Arc<Memory>,
    record: &'a Record<'a>,
    shape: BufferShape,
    pending: KeyBuffer,
    places: Array<u32>,
    sorted: Bytes,
    buffer: PartitionBuffer,
    /// The bytes in use in the last slab.
    used: usize,
}

impl<'a> PartitionWriter<'a> {
    pub fn new(
        memory: &'a Arc<Memory>,
        allowance: &'a Arc<Memory>,
        record: &'a Record<'a>,
        shape: BufferShape,
    ) -> Result<Self> {
        let widest = record.planes.iter().map(|plane| plane.width).max().unwrap_or_default();
        Ok(Self {
            memory,
            allowance,
            record,
            shape,
            pending: KeyBuffer::new(memory, record.words, shape.block_rows)?,
            places: Array::for_overwrite(memory, shape.block_rows)?,
            sorted: Bytes::for_overwrite(memory, shape.block_rows * widest)?,
            buffer: PartitionBuffer::default(),
            used: 0,
        })
    }

    /// Sets aside the rows of a batch of keys: those at `positions`, or else all.
    pub fn push(&mut self, keys: KeyWords, positions: Option<&[u32]>) -> Result<()> {
        if self.pending.room() < positions.map_or(keys.len(), <[u32]>::len) {
            self.write_block()?;
        }
        match positions {
            Some(positions) => self.pending.push_some(keys, positions),
            None => self.pending.push_all(keys),
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<PartitionBuffer> {
        self.write_block()?;
        Ok(self.buffer)
    }

    fn allocate_block(&mut self, rows: usize) -> Result<Block> {
        let starts = size_of::<u32>() * (self.shape.radix.partitions() + 1);
        let stride = rows.next_multiple_of(CACHE_LINE);
        let size = |stride| starts.next_multiple_of(CACHE_LINE) + stride * self.record.bytes;
        if self.buffer.slabs.last().is_none_or(|(slab, _)| self.used + size(stride) > slab.len()) {
            // Only a thread's last block is less than nearly full.
            let bytes = match self.pending.room() < BATCH {
                true => self.shape.slab_blocks * size(self.shape.block_rows),
                false => size(stride),
            };
            let allowed = self.allowance.reserve(bytes)?;
            self.buffer.slabs.push((Bytes::for_overwrite(self.memory, bytes)?, allowed));
            self.used = 0;
        }
        let starts = self.used..self.used + starts;
        self.used += size(stride);
        Ok(Block { slab: self.buffer.slabs.len() - 1, starts, stride })
    }

    fn write_block(&mut self) -> Result<()> {
        let block = self.allocate_block(self.pending.len())?;
        let keys = self.pending.view();
        let (slab, places) =
            (&mut *self.buffer.slabs[block.slab].0, &mut self.places[..keys.len()]);
        let partitions = &mut cast_slice_mut(&mut self.sorted)[..keys.len()];
        self.shape.radix.assign(keys, partitions);
        sort_places(partitions, places, cast_slice_mut(&mut slab[block.starts.clone()]));
        let planes = &mut slab[block.planes_start()..];
        let rows = |at: Range<usize>| keys.rows[at].iter().map(|&row| row as usize);
        for plane in &self.record.planes {
            let sorted = &mut self.sorted[..keys.len() * plane.width];
            match plane.content {
                Content::Word(word) => scatter_slice(keys.plane(word), places, sorted),
                Content::RowNumbers => scatter_slice(keys.rows, places, sorted),
                Content::Entries(input) => with_width!(plane.width, T => {
                    let entries: &[T] = self.record.inputs[input].row_buffer().host();
                    scatter(|at| rows(at).map(|row| entries[row]), places, sorted);
                }),
                Content::IsValid(input) => {
                    let mask = Mask::of(&self.record.inputs[input]).expect("a nullable input");
                    scatter(|at| rows(at).map(|row| u8::from(mask.is_valid(row))), places, sorted);
                }
            }
            copy_past_cache(sorted, &mut planes[plane.bytes(block.stride, 0..keys.len())]);
        }
        self.buffer.rows += keys.len();
        self.buffer.blocks.push(block);
        self.pending.clear();
        Ok(())
    }
}

impl Block {
    fn planes_start(&self) -> usize {
        self.starts.end.next_multiple_of(CACHE_LINE)
    }
}

#[inline(never)]
fn scatter<V: Iterator<Item: Pod>>(
    values: impl Fn(Range<usize>) -> V,
    places: &[u32],
    sorted: &mut [u8],
) {
    let sorted = cast_slice_mut(sorted);
    each_indexed(places, values, |place, value| sorted[place] = value);
}

fn scatter_slice<T: Pod>(values: &[T], places: &[u32], sorted: &mut [u8]) {
    scatter(|at| values[at].iter().copied(), places, sorted);
}

/// The rows of one partition in one block.
struct Segment<'a> {
    planes: &'a [u8],
    stride: usize,
    rows: Range<usize>,
}

/// A batch of buffered rows, and one thread's means of reading them.
pub struct PartitionReader<'a> {
    record: &'a Record<'a>,
    planes: Bytes,
    len: usize,
}

impl<'a> PartitionReader<'a> {
    pub fn new(memory: &Arc<Memory>, record: &'a Record<'a>) -> Self {
        Self { record, planes: Bytes::empty(memory), len: 0 }
    }

    /// Calls `fold` with each batch of a partition's rows.
    pub fn read(
        &mut self,
        buffers: &[PartitionBuffer],
        partition: usize,
        mut fold: impl FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        let segments: Vec<_> =
            buffers.iter().flat_map(|buffer| buffer.segments(partition)).collect();
        if !segments.is_empty() {
            self.planes.resize_for_overwrite(BATCH * self.record.bytes)?;
        }
        self.len = 0;
        for (index, &Segment { planes, stride, ref rows }) in segments.iter().enumerate() {
            if let Some(ahead) = segments.get(index + PREFETCH_BLOCKS) {
                ahead.prefetch(self.record);
            }
            let mut next = rows.start;
            while next < rows.end {
                let count = (rows.end - next).min(BATCH - self.len);
                for plane in &self.record.planes {
                    self.planes[plane.bytes(BATCH, self.len..self.len + count)]
                        .copy_from_slice(&planes[plane.bytes(stride, next..next + count)]);
                }
                (next, self.len) = (next + count, self.len + count);
                if self.len == BATCH {
                    fold(self)?;
                    self.len = 0;
                }
            }
        }
        if self.len > 0 { fold(self) } else { Ok(()) }
    }

    pub fn keys(&self) -> KeyWords<'_> {
        let words = self.record.words;
        let planes = cast_slice(&self.planes[..words * BATCH * size_of::<u64>()]);
        let rows = self.plane(Content::RowNumbers).map_or(&[0; BATCH][..self.len], cast_slice);
        KeyWords { planes, stride: BATCH, words, rows }
    }

    fn plane(&self, content: Content) -> Option<&[u8]> {
        let planes = &self.record.planes;
        let index = planes.binary_search_by_key(&content, |plane| plane.content).ok()?;
        Some(&self.planes[planes[index].bytes(BATCH, 0..self.len)])
    }
}

impl PartitionBuffer {
    fn segments(&self, partition: usize) -> impl Iterator<Item = Segment<'_>> {
        self.blocks.iter().map(move |block| {
            let slab = &*self.slabs[block.slab].0;
            let starts: &[u32] = cast_slice(&slab[block.starts.clone()]);
            let rows = starts[partition] as usize..starts[partition + 1] as usize;
            Segment { planes: &slab[block.planes_start()..], stride: block.stride, rows }
        })
    }
}

impl Segment<'_> {
    /// Segments are too short for the processor to see them coming.
    fn prefetch(&self, record: &Record) {
        const MOST_LINES: usize = 32;
        for plane in &record.planes {
            let bytes = &self.planes[plane.bytes(self.stride, self.rows.clone())];
            bytes
                .iter()
                .step_by(CACHE_LINE)
                .take(MOST_LINES)
                .chain(bytes.last())
                .for_each(prefetch);
        }
    }
}

impl Batch for PartitionReader<'_> {
    fn row_numbers<'a>(&'a self, _: &'a mut Vec<u32>) -> &'a [u32] {
        self.keys().rows
    }

    fn entries<'a>(&'a self, input: usize, _: &'a Column) -> &'a [u8] {
        self.plane(Content::Entries(input)).expect("an input that is read")
    }

    fn discard_nulls(&self, input: usize, _: Mask, ids: &mut [u32]) {
        let flags = self.plane(Content::IsValid(input)).expect("a nullable input");
        for (id, &is_valid) in ids.iter_mut().zip(flags) {
            *id = if is_valid == 0 { DISCARD } else { *id };
        }
    }
}
