//! Holding tables of groups within a budget: merging them as they come, and spilling by partition.

use warpfold_core::{Backend, Column, DType, Error, Result};

use super::partition::Partitioner;
use super::spill::{SpillSpace, SpillWriter, Stored};
use crate::copying::concatenate;
use crate::slice::slice;

/// What is held takes at most this part of the memory. Merging it takes a copy, a result and up to
/// three times as much scratch.
const HELD_SHARE: usize = 6;
/// However little is free, this much is worth trying to hold.
const LEAST_HELD: usize = 256 << 10;
/// When memory runs out with less than this in hand, dividing it will not help.
const LEAST_DIVIDED: usize = 64 << 10;
/// Tables are merged when they come to this many times the first, so each row is merged few times.
const GROWTH: usize = 4;
/// Nor are they merged for their size before they come to this.
const LEAST_MERGED: usize = 4 << 20;
/// This many tables of one generation become one of the next, however small they are.
const MOST_ALIKE: usize = 32;
/// While merging before a spill does not pay, it is tried only before one spill in this many.
const SPILLS_PER_TRIAL: usize = 8;
/// Spilled partitions are read back together up to this size, and this many at a time: never all,
/// which may be what did not fit.
const JOINED_BYTES: usize = 16 << 20;
const MOST_JOINED: usize = 8;
const MOST_LEVELS: u32 = 12;

/// How tables are merged by key, and what becomes of the merged ones.
pub trait Merger {
    fn keys<'a>(&self, table: &'a [Column]) -> &'a [Column];

    /// Whether partitions are ascending ranges of the keys, rather than of their hashes.
    fn is_ordered(&self) -> bool;

    /// One row for each key.
    fn merge(&self, backend: &dyn Backend, table: &[Column]) -> Result<Vec<Column>>;

    /// Takes a merged table.
    fn finish(&self, backend: &dyn Backend, table: &[Column]) -> Result<Vec<Column>>;
}

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub backend: &'a dyn Backend,
    pub merger: &'a dyn Merger,
    pub space: &'a SpillSpace,
}

impl Setting<'_> {
    /// Waits for room for a step that needs `held` bytes of the stream's own to stay.
    pub fn retry<T>(
        self,
        held: usize,
        outcome: Result<T>,
        step: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let held = held + self.space.batch_bytes;
        self.space.wait.retry_holding(self.backend.memory(), held, outcome, step)
    }
}

/// What a streaming group-by has in the backend's memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Holding {
    /// A group counts again for each batch that has it and has not been merged yet.
    pub groups: usize,
    pub bytes: usize,
    /// The least memory budget under which these are kept, and can be merged.
    pub budget_needed: usize,
}

struct Piece {
    table: Vec<Column>,
    bytes: usize,
    is_merged: bool,
    generation: u32,
}

impl Piece {
    fn new(table: Vec<Column>, is_merged: bool, generation: u32) -> Self {
        Self { bytes: footprint(&table), table, is_merged, generation }
    }
}

/// The rows of one key stay in the order in which they came.
#[derive(Default)]
pub struct Holder {
    /// How many times these rows have been spilled before.
    level: u32,
    held: Vec<Piece>,
    spilled: Option<Spilled>,
    /// The spills to go before merging is tried again.
    unmerged_spills: usize,
}

struct Spilled {
    partitioner: Partitioner,
    writer: SpillWriter,
    partitions: Vec<Vec<Stored>>,
}

impl Holder {
    pub fn add(&mut self, setting: Setting, table: Vec<Column>, is_merged: bool) -> Result<()> {
        // One table without rows is kept, for its types.
        if table[0].rows() > 0 || self.held.is_empty() {
            self.held.retain(|piece| piece.table[0].rows() > 0);
            self.held.push(Piece::new(table, is_merged, 0));
        }
        let must_spill = match self.settle(setting) {
            Err(error) if self.may_relieve(&error) => true,
            outcome => setting.retry(self.bytes(), outcome, || self.settle(setting))?,
        };
        if must_spill { self.spill(setting) } else { Ok(()) }
    }

    /// Spills at once if more is held than the budget now allows.
    pub fn fit(&mut self, setting: Setting) -> Result<()> {
        let is_over = self.bytes() > setting.space.budget() / HELD_SHARE && self.can_spill();
        if is_over { self.spill(setting) } else { Ok(()) }
    }

    /// Spills all that is held, if it can be divided.
    pub fn release(&mut self, setting: Setting) -> Result<()> {
        if self.can_spill() { self.spill(setting) } else { Ok(()) }
    }

    pub fn holding(&self) -> Holding {
        let groups = self.held.iter().map(|piece| piece.table[0].rows()).sum();
        Holding { groups, bytes: self.bytes(), budget_needed: self.bytes() * HELD_SHARE }
    }

    /// Spills, if that might cure the error, and says whether it did.
    pub fn relieve(&mut self, setting: Setting, error: &Error) -> Result<bool> {
        if self.may_relieve(error) { self.spill(setting).map(|()| true) } else { Ok(false) }
    }

    fn may_relieve(&self, error: &Error) -> bool {
        is_shortage(error) && self.can_spill() && self.bytes() >= LEAST_DIVIDED
    }

    /// The finished table, unless it had to be spilled.
    fn close(
        mut self,
        setting: Setting,
        waiting: &mut Vec<Partition>,
    ) -> Result<Option<Vec<Column>>> {
        if self.spilled.is_none() {
            match self.finish(setting) {
                Err(error) if self.relieve(setting, &error)? => {}
                outcome => {
                    return setting.retry(self.bytes(), outcome, || self.finish(setting)).map(Some);
                }
            }
        }
        self.spill(setting)?;
        let partitions = self.spilled.into_iter().flat_map(|spilled| spilled.partitions);
        let filled = partitions.rev().filter(|pieces| !pieces.is_empty());
        waiting.extend(filled.map(|pieces| Partition { level: self.level + 1, pieces }));
        Ok(None)
    }

    fn finish(&mut self, setting: Setting) -> Result<Vec<Column>> {
        self.merge_from(setting, 0)?;
        setting.merger.finish(setting.backend, &self.held[0].table)
    }

    fn bytes(&self) -> usize {
        self.held.iter().map(|piece| piece.bytes).sum()
    }

    /// The bytes that may be held, given what others have taken.
    fn capacity(&self, setting: Setting) -> usize {
        let free = setting.backend.memory().free_bytes().saturating_add(self.bytes());
        (free / HELD_SHARE).max(LEAST_HELD).min(setting.space.budget() / HELD_SHARE)
    }

    /// One group cannot be divided, however large it is.
    fn can_spill(&self) -> bool {
        let rows: usize = self.held.iter().map(|piece| piece.table[0].rows()).sum();
        rows > usize::from(self.spilled.is_none()) && self.level < MOST_LEVELS
    }

    /// Merges what is due, and says whether the rest must be spilled. A failure loses no row.
    fn settle(&mut self, setting: Setting) -> Result<bool> {
        let (bytes, capacity) = (self.bytes(), self.capacity(setting));
        // A lone group stays, so merging it whenever it is too large would copy it for each batch.
        let is_lone = self.spilled.is_none() && self.held[0].table[0].rows() == 1;
        let tolerated = if is_lone { capacity.max(2 * self.held[0].bytes) } else { capacity };
        if bytes > tolerated && self.can_spill() {
            if self.unmerged_spills > 0 {
                self.unmerged_spills -= 1;
                return Ok(true);
            }
            let was_several = self.held.len() > 1;
            self.merge_from(setting, 0)?;
            let must_spill = self.bytes() > capacity / 2 && self.can_spill();
            if must_spill && was_several && self.bytes() > bytes / 4 * 3 {
                self.unmerged_spills = SPILLS_PER_TRIAL - 1;
            }
            return Ok(must_spill);
        }
        let merges_early =
            self.level == 0 && self.unmerged_spills == 0 && !setting.merger.is_ordered();
        if merges_early && bytes >= LEAST_MERGED.max(GROWTH * self.held[0].bytes) {
            return self.merge_from(setting, 0).map(|()| false);
        }
        while let Some(first) = self.held.len().checked_sub(MOST_ALIKE)
            && self.held[first].generation == self.held[self.held.len() - 1].generation
        {
            match self.level {
                0 => self.merge_from(setting, first)?,
                _ => self.join_from(setting, first)?,
            }
        }
        Ok(false)
    }

    /// Puts the tables from `first` on end to end.
    fn join_from(&mut self, setting: Setting, first: usize) -> Result<()> {
        let pieces = &self.held[first..];
        if pieces.len() > 1 {
            let join = |at: usize| {
                let parts: Vec<_> = pieces.iter().map(|piece| piece.table[at].clone()).collect();
                concatenate(setting.backend, &parts)
            };
            let table = (0..pieces[0].table.len()).map(join).collect::<Result<_>>()?;
            let joined = Piece::new(table, false, pieces[0].generation + 1);
            self.held.splice(first.., [joined]);
        }
        Ok(())
    }

    fn merge_from(&mut self, setting: Setting, first: usize) -> Result<()> {
        self.join_from(setting, first)?;
        let piece = &mut self.held[first];
        if !piece.is_merged {
            let merged = setting.merger.merge(setting.backend, &piece.table)?;
            *piece = Piece::new(merged, true, piece.generation);
        }
        Ok(())
    }

    fn spill(&mut self, setting: Setting) -> Result<()> {
        // Joined, they make fewer and larger writes, but apart they will do.
        self.join_from(setting, 0)
            .or_else(|error| is_shortage(&error).then_some(()).ok_or(error))?;
        let mut pieces = std::mem::take(&mut self.held);
        pieces.retain(|piece| piece.table[0].rows() > 0);
        let mut held = pieces.iter().map(|piece| piece.bytes).sum();
        for piece in pieces {
            let mut parts = vec![piece.table];
            while let Some(part) = parts.pop() {
                match self.put_away(setting, &part) {
                    Err(error) if push_halves(setting, &part, &error, &mut parts)? => {}
                    outcome => setting.retry(held, outcome, || self.put_away(setting, &part))?,
                }
            }
            held -= piece.bytes;
        }
        Ok(())
    }

    /// Stores all of the table's rows, or on failure none.
    fn put_away(&mut self, setting: Setting, table: &[Column]) -> Result<()> {
        let Setting { backend, merger, space } = setting;
        let keys = merger.keys(table);
        let spilled = match &mut self.spilled {
            Some(spilled) => spilled,
            none => {
                let partitioner = match merger.is_ordered() {
                    true => Partitioner::by_ranges_of(backend, keys)?,
                    false => Partitioner::Hash { seed: self.level.into() },
                };
                none.insert(Spilled {
                    partitioner,
                    writer: SpillWriter::new(table),
                    partitions: Vec::new(),
                })
            }
        };
        let mut stored = Vec::new();
        for (partition, rows) in spilled.partitioner.divide(backend, keys)? {
            stored.push((partition, spilled.writer.store(backend, space, table, &rows)?));
        }
        for (partition, piece) in stored {
            let count = spilled.partitions.len().max(partition + 1);
            spilled.partitions.resize_with(count, Vec::new);
            spilled.partitions[partition].push(piece);
        }
        Ok(())
    }
}

struct Partition {
    level: u32,
    pieces: Vec<Stored>,
}

impl Partition {
    fn bytes(&self) -> usize {
        self.pieces.iter().map(Stored::bytes).sum()
    }
}

/// Gives a holder's groups, finished, a few partitions at a time. One that is too large for memory
/// is spilled again, by another hash or by narrower ranges.
pub struct Drain {
    first: Option<Holder>,
    /// The next is the last.
    waiting: Vec<Partition>,
}

impl Drain {
    pub fn new(holder: Holder) -> Self {
        Self { first: Some(holder), waiting: Vec::new() }
    }

    pub fn next(&mut self, setting: Setting) -> Result<Option<Vec<Column>>> {
        while let Some(holder) = self.next_holder(setting)? {
            if let Some(table) = holder.close(setting, &mut self.waiting)? {
                return Ok(Some(table));
            }
        }
        Ok(None)
    }

    fn next_holder(&mut self, setting: Setting) -> Result<Option<Holder>> {
        if self.first.is_some() {
            return Ok(self.first.take());
        }
        let Some(mut partition) = self.waiting.pop() else { return Ok(None) };
        let mut holder = Holder { level: partition.level, ..Holder::default() };
        let room = (holder.capacity(setting) / 2).min(JOINED_BYTES);
        let others = self.waiting.iter().rev().take_while(|next| next.level == partition.level);
        for _ in 0..(others.count() / 2).min(MOST_JOINED - 1) {
            match self.waiting.pop_if(|next| partition.bytes() + next.bytes() <= room) {
                Some(next) => partition.pieces.extend(next.pieces),
                None => break,
            }
        }
        for piece in partition.pieces {
            let load = || piece.load(setting.backend);
            let table = match load() {
                Err(error) if holder.relieve(setting, &error)? => setting.retry(0, load(), load)?,
                outcome => setting.retry(holder.bytes(), outcome, load)?,
            };
            holder.add(setting, table, false)?;
        }
        Ok(Some(holder))
    }
}

/// Puts the second half of a table on the stack and then the first, if fewer rows at a time might
/// cure the error, and says whether it did.
pub fn push_halves(
    setting: Setting,
    table: &[Column],
    error: &Error,
    stack: &mut Vec<Vec<Column>>,
) -> Result<bool> {
    let rows = table[0].rows();
    // Written out, a dictionary's values may be of any size.
    let is_small = footprint(table) < LEAST_DIVIDED && !table.iter().any(Column::is_dictionary);
    if !is_shortage(error) || rows < 2 || is_small {
        return Ok(false);
    }
    for rows in [rows / 2..rows, 0..rows / 2] {
        let half = |column| slice(setting.backend, column, rows.clone());
        stack.push(setting.space.wait.run(|| table.iter().map(half).collect())?);
    }
    Ok(true)
}

/// Whether fewer rows, or more room, might cure it.
pub fn is_shortage(error: &Error) -> bool {
    matches!(error, Error::OutOfMemory { .. } | Error::SizeOverflow(_))
}

/// About the bytes of the columns' own rows.
pub fn footprint(columns: &[Column]) -> usize {
    let bytes = |column: &Column| {
        let children = column.stored_children();
        let below = match column.dtype() {
            DType::LIST => {
                footprint(children).div_ceil(children[0].rows().max(1)) * column.span().len()
            }
            _ => footprint(children),
        };
        let mask = column.validity().map_or(0, |mask| mask.bits().len());
        column.row_buffer().len() + column.string_bytes() + mask + below
    };
    columns.iter().map(bytes).sum()
}
