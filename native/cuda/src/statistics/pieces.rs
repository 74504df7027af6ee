//! Cutting segments into pieces that a team of threads can hold, round after round.
//!
//! A round reads its large pieces twice, and moves only the buckets that the goal wants. It divides
//! a piece's length by up to a block's threads, so a million rows take one round.

use std::ffi::CStr;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use warpfold_core::map::{Map, Remainder, Rescale};
use warpfold_core::{Buffer, Column, DType, Element, Error, Result, Segments};

use super::StatisticsProgram;
use crate::compiler::Program;
use crate::driver::{Argument, Grid, Module, fields};
use crate::gpu::Gpu;
use crate::keys::Encoding;

/// These four are as in `kernels/pieces`.
const ITEMS: usize = 8;
const CLASSES: usize = 10;
const PIECE_BYTES: usize = 16;
const LARGE_PIECE_BYTES: usize = 32;
/// A table of distinct keys is at most two thirds full, and fits every device's shared memory.
pub(super) const SLOTS_PER_THREAD: usize = 12;

/// What is done with the pieces. Each has a `Goal` in its kernel file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Goal {
    Select,
    CountDistinct,
    Sort,
}

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum KeyWidth {
    Four = 4,
    Eight = 8,
    Sixteen = 16,
}

impl KeyWidth {
    /// A block's keys take at most 32 KB of shared memory.
    pub(super) fn threads(self) -> usize {
        if self == Self::Sixteen { 256 } else { 512 }
    }
}

/// `Source`.
#[derive(Clone)]
struct Source {
    column: Column,
    encoding: Encoding,
    is_first_round: bool,
}

impl Argument for Source {
    fn append(&self, words: &mut Vec<u64>) {
        fields![self.column, self.encoding as u64, self.is_first_round].append(words);
    }
}

/// `Lists`.
struct Lists {
    tally: Buffer,
    large: Buffer,
    small: Vec<Buffer>,
}

impl Argument for Lists {
    fn append(&self, words: &mut Vec<u64>) {
        fields![self.tally, self.large, self.small].append(words);
    }
}

/// `Tally`.
struct Tally {
    small: [usize; CLASSES],
    large: usize,
    tiles: usize,
    buckets: usize,
    keys: usize,
}

impl Tally {
    const WORDS: usize = CLASSES + 4;

    fn read(gpu: &Gpu, lists: &Lists) -> Result<Self> {
        let words = gpu.read::<[u32; Self::WORDS]>(&lists.tally)?.map(|word| word as usize);
        let [small @ .., large, tiles, buckets, keys] = words;
        Ok(Self { small, large, tiles, buckets, keys })
    }
}

pub(super) struct Pieces<'a> {
    gpu: &'a Gpu,
    goal: Goal,
    values: Source,
    pub width: KeyWidth,
    pub module: Arc<Module>,
    /// Of the segments.
    pub offsets: Buffer,
}

impl<'a> Pieces<'a> {
    pub fn new(gpu: &'a Gpu, goal: Goal, values: &Column, segments: &Segments) -> Result<Self> {
        let column = widened(gpu, values)?;
        let encoding = Encoding::of(&column);
        Self::encoded(gpu, goal, column, encoding, offsets_of(gpu, segments, values.rows())?)
    }

    /// For values of at least four bytes, read as `encoding` says whatever their type.
    pub fn encoded(
        gpu: &'a Gpu,
        goal: Goal,
        column: Column,
        encoding: Encoding,
        offsets: Buffer,
    ) -> Result<Self> {
        let width = match column.dtype().element().map(Element::width) {
            Some(4) => KeyWidth::Four,
            Some(8) => KeyWidth::Eight,
            Some(16) => KeyWidth::Sixteen,
            _ => return Err(Error::Internal(format!("{goal:?} of {}", column.dtype()))),
        };
        let module = gpu.module(Program::Statistics(StatisticsProgram::Pieces(goal, width)))?;
        let values = Source { column, encoding, is_first_round: true };
        Ok(Self { gpu, goal, values, width, module, offsets })
    }

    pub fn values(&self) -> &Column {
        &self.values.column
    }

    pub fn encoding(&self) -> Encoding {
        self.values.encoding
    }

    pub fn segments(&self) -> usize {
        self.offsets.len() / size_of::<u32>() - 1
    }

    /// Brings every wanted piece of every segment to the goal.
    ///
    /// # Safety
    /// `goal` must be the `Goal` of this goal's kernels, with buffers as large as it expects.
    pub unsafe fn work_through(&self, goal: &dyn Argument) -> Result<()> {
        let (mut source, segments) = (self.values.clone(), self.segments());
        let mut lists = self.lists(segments, source.column.rows())?;
        let blocks = segments.div_ceil(self.width.threads());
        // SAFETY: the lists have room for any pieces that these segments make.
        unsafe { self.launch(c"enlist_segments", blocks, 0, &[&self.offsets, &segments, &lists])? };
        let mut tally = Tally::read(self.gpu, &lists)?;
        loop {
            // SAFETY: the tally is that of the lists, whose pieces lie in the source, and the
            // caller vouches for the goal.
            unsafe {
                self.finish_small(&source, &lists, &tally, goal)?;
                if tally.large == 0 {
                    return Ok(());
                }
                (source, lists, tally) = self.split_large(&source, &lists, &tally, goal)?;
            }
        }
    }

    /// With room for any way of cutting `rows` rows into up to `pieces` pieces.
    fn lists(&self, pieces: usize, rows: usize) -> Result<Lists> {
        let longer_than = |length: usize| pieces.min(rows / (length + 1));
        let in_class = |class| longer_than(if class == 0 { 0 } else { ITEMS << (class - 1) });
        let sizes = (0..CLASSES).map(|class| in_class(class) * PIECE_BYTES);
        let large_bytes = longer_than(self.tile()) * LARGE_PIECE_BYTES;
        let whole = self.gpu.pool.allocate(large_bytes + sizes.clone().sum::<usize>())?;
        let mut end = large_bytes;
        let next = |size| {
            end += size;
            whole.slice(end - size, size)
        };
        Ok(Lists {
            tally: self.gpu.pool.zeroed(Tally::WORDS * size_of::<u32>())?,
            small: sizes.map(next).collect(),
            large: whole.slice(0, large_bytes),
        })
    }

    /// # Safety
    /// As [`Self::work_through`], and the tally must be that of lists of pieces of the source.
    unsafe fn finish_small(
        &self,
        source: &Source,
        lists: &Lists,
        tally: &Tally,
        goal: &dyn Argument,
    ) -> Result<()> {
        let threads = self.width.threads();
        let shared_bytes = match self.goal {
            Goal::CountDistinct => self.key_bytes(self.tile()) + 4 * SLOTS_PER_THREAD * threads,
            _ => self.sorting_bytes(),
        };
        for (class, &count) in tally.small.iter().enumerate().filter(|(_, count)| **count > 0) {
            let (pieces, team) = (&lists.small[class], 1_usize << class);
            let blocks = (count * team).div_ceil(threads);
            // SAFETY: such a team holds a piece of this class; the caller vouches for the rest.
            unsafe {
                self.launch(
                    c"finish_pieces",
                    blocks,
                    shared_bytes,
                    &[source, pieces, &count, &team, goal],
                )?;
            }
        }
        Ok(())
    }

    /// Gives the next round's pieces.
    ///
    /// # Safety
    /// As [`Self::finish_small`].
    unsafe fn split_large(
        &self,
        source: &Source,
        lists: &Lists,
        tally: &Tally,
        goal: &dyn Argument,
    ) -> Result<(Source, Lists, Tally)> {
        let (gpu, threads) = (self.gpu, self.width.threads());
        let &Tally { large, tiles, buckets, .. } = tally;
        let [owners, splitters, sizes, ties, tie_ranks] = gpu.zeroed_together([
            4 * tiles,
            self.key_bytes(buckets),
            4 * buckets,
            4 * buckets,
            4 * buckets,
        ])?;
        let round = fields![*source, lists.large, owners, splitters, sizes, ties, tie_ranks];
        let next_lists = self.lists(buckets, tiles * self.tile())?;
        // The samples change from call to call, so that no input is always unlucky.
        let seed = RandomState::new().hash_one(large);
        let counting_bytes = self.key_bytes(2 * threads) + 8 * threads;
        // SAFETY: the round's buffers have the sizes that the tally asks for, the next lists have
        // room for all the buckets, and shared memory is as each kernel lays it out.
        unsafe {
            self.launch(c"choose_splitters", large, self.sorting_bytes(), &[&round, &seed])?;
            self.launch(c"count_buckets", tiles, counting_bytes, &[&round])?;
            self.launch(c"plan_buckets", large, 0, &[&round, goal, &next_lists])?;
            if self.goal == Goal::Sort {
                self.launch(c"write_ties", tiles, 0, &[&round, goal])?;
            }
        }
        let next_tally = Tally::read(gpu, &next_lists)?;
        let moved = gpu.pool.allocate(self.key_bytes(next_tally.keys))?;
        if !moved.is_empty() {
            let shared_bytes = counting_bytes + self.key_bytes(self.tile()) + 2 * self.tile();
            // SAFETY: the plan gave each wanted key a place of its own in `moved`.
            unsafe { self.launch(c"move_buckets", tiles, shared_bytes, &[&round, &moved])? };
        }
        let column = Column::fixed(source.column.dtype(), moved, None);
        let next = Source { column, encoding: Encoding::Unsigned, is_first_round: false };
        Ok((next, next_lists, next_tally))
    }

    /// The keys that a block holds, which is the most in a small piece.
    fn tile(&self) -> usize {
        ITEMS * self.width.threads()
    }

    pub fn key_bytes(&self, keys: usize) -> usize {
        keys * self.width as usize
    }

    /// The shared memory of teams that sort: a padded row for each item.
    fn sorting_bytes(&self) -> usize {
        self.key_bytes(self.tile()) + 16 * ITEMS
    }

    /// # Safety
    /// As [`Module::launch`].
    unsafe fn launch(
        &self,
        name: &CStr,
        blocks: usize,
        shared_bytes: usize,
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        let grid = Grid { blocks, threads: self.width.threads(), shared_bytes };
        // SAFETY: the caller vouches for the arguments.
        unsafe { self.module.launch(name, grid, arguments) }
    }
}

pub(super) fn offsets_of(gpu: &Gpu, segments: &Segments, rows: usize) -> Result<Buffer> {
    match segments {
        Segments::Whole => gpu.write_all(&[0, rows as u32]),
        Segments::Offsets(offsets) => Ok(offsets.row_buffer().clone()),
    }
}

/// Integers of one or two bytes become INT32, so that no kernel is compiled for them.
fn widened(gpu: &Gpu, values: &Column) -> Result<Column> {
    if values.dtype().element().is_none_or(|element| element.width() >= 4) {
        return Ok(values.clone());
    }
    if values.rows() == 0 {
        return Ok(Column::empty(DType::INT32));
    }
    let same = Rescale { divisor: 1, remainder: Remainder::Floor, multiplier: 1, limits: None };
    let wide = crate::map::map(gpu, values, Map::Rescale(same), Element::I32)?.values;
    Ok(Column::fixed(DType::INT32, wide, values.validity().cloned()))
}
