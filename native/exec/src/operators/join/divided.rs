//! The rows of one side, divided by the hash of their keys and kept outside the backend's memory.

use std::collections::BTreeMap;

use warpfold_core::{Backend, Column, Result};
use warpfold_ops::dictionary::decode;
use warpfold_ops::streaming::{SpillSpace, SpillWriter, Stored, divide_by_hash};

use crate::moves::concatenate;
use crate::operators::protocol::{LEAST_ROW_BYTES, batch_bytes};
use crate::plan::JoinSide;

/// A table with a column for each slot that is read.
pub struct Chunk {
    stored: Stored,
    rows: usize,
}

/// What rows count for against a batch's bytes. Even the narrowest need an index, and row numbers.
pub fn weight(rows: usize, bytes: usize) -> usize {
    bytes.max(LEAST_ROW_BYTES * rows)
}

/// Their rows and bytes.
pub fn size<'a>(chunks: impl IntoIterator<Item = &'a Chunk>) -> (usize, usize) {
    chunks.into_iter().fold((0, 0), |(rows, bytes), of| (rows + of.rows, bytes + of.stored.bytes()))
}

/// How many of the last ones stay within a size; at least one, if there is any.
pub fn last_within(chunks: &[Chunk], fits: impl Fn(usize, usize) -> bool) -> usize {
    let (mut rows, mut bytes) = (0, 0);
    let taken = chunks.iter().rev().take_while(|chunk| {
        (rows, bytes) = (rows + chunk.rows, bytes + chunk.stored.bytes());
        fits(rows, bytes)
    });
    taken.count().max(1).min(chunks.len())
}

/// Where the last ones that make up a batch start.
pub fn last_batch(backend: &dyn Backend, chunks: &[Chunk]) -> usize {
    chunks.len() - last_within(chunks, |rows, bytes| weight(rows, bytes) <= batch_bytes(backend))
}

pub fn load<'a>(
    backend: &dyn Backend,
    chunks: impl IntoIterator<Item = &'a Chunk>,
) -> Result<Vec<Vec<Column>>> {
    chunks.into_iter().map(|chunk| chunk.stored.load(backend)).collect()
}

/// Of one or more.
pub fn load_joined(backend: &dyn Backend, chunks: &[Chunk]) -> Result<Vec<Column>> {
    concatenate(backend, &load(backend, chunks)?)
}

/// A batch is stored as a chunk for each partition, so small batches get fewer partitions.
pub fn partition_bits(backend: &dyn Backend) -> u32 {
    const CHUNK_BYTES: usize = 16 << 10;
    (batch_bytes(backend) / CHUNK_BYTES).clamp(8, 64).ilog2()
}

pub struct Divider {
    /// The keys' places among the columns.
    keys: Vec<usize>,
    /// How often its rows have been divided before. Each level has its own hash.
    pub level: u64,
    pub bits: u32,
    writer: Option<SpillWriter>,
    pub partitions: BTreeMap<usize, Vec<Chunk>>,
}

impl Divider {
    /// Two that are to meet need the same level and `bits`, which are from [`partition_bits`].
    pub fn new(side: &JoinSide, level: u64, bits: u32) -> Self {
        let place = |&slot: &usize| side.reads[..slot].iter().filter(|&&is_read| is_read).count();
        let keys = side.keys.iter().map(place).collect();
        Self { keys, level, bits, writer: None, partitions: BTreeMap::new() }
    }

    /// Of one or more rows. A failure adds none.
    pub fn add(
        &mut self,
        backend: &dyn Backend,
        space: &SpillSpace,
        table: &[Column],
    ) -> Result<()> {
        let keys = self.keys.iter().map(|&key| decode(backend, &table[key]));
        // An aggregate that has spilled gives its rows by its own hash, whose seeds count up.
        let divided =
            divide_by_hash(backend, &keys.collect::<Result<Vec<_>>>()?, !self.level, self.bits)?;
        let writer = self.writer.get_or_insert_with(|| SpillWriter::new(table));
        let store = |(partition, rows): (usize, Column)| {
            let stored = writer.store(backend, space, table, &rows)?;
            Ok((partition, Chunk { stored, rows: rows.rows() }))
        };
        for (partition, chunk) in divided.into_iter().map(store).collect::<Result<Vec<_>>>()? {
            self.partitions.entry(partition).or_default().push(chunk);
        }
        Ok(())
    }

    pub fn chunks(&self) -> impl Iterator<Item = &Chunk> {
        self.partitions.values().flatten()
    }
}
