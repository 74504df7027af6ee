//! Cutting segments into pieces that a team of threads can hold, round after round.
//!
//! A round reads its large pieces twice, and moves only the buckets that the goal wants. It divides
//! a piece's length by up to a block's threads, so a million rows take one round.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use warpfold_core::expr::Form;
use warpfold_core::{Buffer, Column, DType, Element, Error, Result, Segments};

use crate::abi::{
    self, Encoding, HELD_KEYS, LARGE_PIECE_BYTES, PIECE_BYTES, SIZE_CLASSES, SLOTS_PER_THREAD,
    Tally,
};
use crate::compiler::Program;
use crate::driver::{Argument, Grid, Kernel, Module};
use crate::forecast::{Forecast, Odds};
use crate::gpu::Gpu;
use crate::powers_of_ten::powers_of_ten;

/// What is done with the pieces. Each has a `Goal` in its kernel file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Goal {
    Select,
    CountDistinct,
    Sort,
    Pick,
    Mode,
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

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct PiecesShape(pub Goal, pub KeyWidth);

impl Program for PiecesShape {
    fn file(&self) -> &'static str {
        match self.0 {
            Goal::Select => "quantile/select.cu",
            Goal::CountDistinct => "pieces/distinct.cu",
            Goal::Sort => "digest/build.cu",
            Goal::Pick => "pieces/pick.cu",
            Goal::Mode => "pieces/mode.cu",
        }
    }

    fn definitions(&self) -> String {
        let Self(goal, width) = *self;
        let table = if goal == Goal::Select { powers_of_ten() } else { String::new() };
        let (bits, threads) = (8 * width as usize, width.threads());
        format!(
            "{table}using Key = u{bits};\nconstexpr u32 THREADS = {threads};\n\
             constexpr bool ZEROS_ARE_EQUAL = {};\n",
            matches!(goal, Goal::CountDistinct | Goal::Mode)
        )
    }
}

pub(crate) fn forecast(goal: Goal, values: &Column, forecast: &mut Forecast) {
    let width = match values.dtype().element().map(Element::width) {
        Some(16) => KeyWidth::Sixteen,
        Some(8) => KeyWidth::Eight,
        _ => KeyWidth::Four,
    };
    forecast.add(Odds::Sure, [PiecesShape(goal, width)]);
}

#[derive(Clone)]
struct Source {
    column: Column,
    encoding: Encoding,
    is_first_round: bool,
}

impl Source {
    fn view(&self) -> abi::Source<'_> {
        let &Self { ref column, encoding, is_first_round } = self;
        abi::Source { column, encoding, is_first_round }
    }
}

struct Lists {
    tally: Buffer,
    large: Buffer,
    small: [Buffer; SIZE_CLASSES],
}

impl Lists {
    fn view(&self) -> abi::Lists<'_> {
        abi::Lists { tally: &self.tally, large: &self.large, small: self.small.each_ref() }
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
        let module = gpu.module(PiecesShape(goal, width))?;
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
        unsafe {
            self.launch(
                blocks,
                0,
                abi::enlist_segments { offsets: &self.offsets, segments, lists: lists.view() },
            )?
        };
        let mut tally = self.gpu.read(&lists.tally)?;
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
        let in_class = |class| longer_than(if class == 0 { 0 } else { HELD_KEYS << (class - 1) });
        let sizes = std::array::from_fn(|class| in_class(class) * PIECE_BYTES);
        let large_bytes = longer_than(self.tile()) * LARGE_PIECE_BYTES;
        let whole = self.gpu.pool.allocate(large_bytes + sizes.iter().sum::<usize>())?;
        let mut end = large_bytes;
        let next = |size| {
            end += size;
            whole.slice(end - size, size)
        };
        Ok(Lists {
            tally: self.gpu.pool.zeroed(size_of::<Tally>())?,
            small: sizes.map(next),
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
            Goal::CountDistinct | Goal::Mode => {
                self.key_bytes(self.tile()) + 4 * SLOTS_PER_THREAD * threads
            }
            _ => self.sorting_bytes(),
        };
        for (class, &count) in tally.small.iter().enumerate().filter(|(_, count)| **count > 0) {
            let (pieces, count, team_size) = (&lists.small[class], count as usize, 1 << class);
            let blocks = (count * team_size).div_ceil(threads);
            // SAFETY: such a team holds a piece of this class; the caller vouches for the rest.
            unsafe {
                self.launch(
                    blocks,
                    shared_bytes,
                    abi::finish_pieces { source: source.view(), pieces, count, team_size, goal },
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
        let [large, tiles, buckets] = [tally.large, tally.tiles, tally.buckets].map(|n| n as usize);
        let [tile_owners, splitters, sizes, ties, tie_ranks] = &gpu.zeroed_together([
            4 * tiles,
            self.key_bytes(buckets),
            4 * buckets,
            4 * buckets,
            4 * buckets,
        ])?;
        let (source, pieces) = (source.view(), &lists.large);
        let round = abi::Round { source, pieces, tile_owners, splitters, sizes, ties, tie_ranks };
        let next_lists = self.lists(buckets, tiles * self.tile())?;
        // The samples change from call to call, so that no input is always unlucky.
        let seed = RandomState::new().hash_one(large);
        let counting_bytes = self.key_bytes(2 * threads) + 8 * threads;
        // SAFETY: the round's buffers have the sizes that the tally asks for, the next lists have
        // room for all the buckets, and shared memory is as each kernel lays it out.
        unsafe {
            self.launch(large, self.sorting_bytes(), abi::choose_splitters { round, seed })?;
            self.launch(tiles, counting_bytes, abi::count_buckets { round })?;
            self.launch(large, 0, abi::plan_buckets { round, goal, next: next_lists.view() })?;
            if self.goal == Goal::Sort {
                self.launch(tiles, 0, abi::write_ties { round, goal })?;
            }
        }
        let next_tally: Tally = gpu.read(&next_lists.tally)?;
        let moved = gpu.pool.allocate(self.key_bytes(next_tally.keys as usize))?;
        if !moved.is_empty() {
            let shared_bytes = counting_bytes + self.key_bytes(self.tile()) + 2 * self.tile();
            // SAFETY: the plan gave each wanted key a place of its own in `moved`.
            unsafe {
                self.launch(tiles, shared_bytes, abi::move_buckets { round, moved: &moved })?
            };
        }
        let column = Column::fixed(source.column.dtype(), moved, None);
        let next = Source { column, encoding: Encoding::Unsigned, is_first_round: false };
        Ok((next, next_lists, next_tally))
    }

    /// The keys that a block holds, which is the most in a small piece.
    fn tile(&self) -> usize {
        HELD_KEYS * self.width.threads()
    }

    pub fn key_bytes(&self, keys: usize) -> usize {
        keys * self.width as usize
    }

    /// The shared memory of teams that sort: a padded row for each item.
    fn sorting_bytes(&self) -> usize {
        self.key_bytes(self.tile()) + 16 * HELD_KEYS
    }

    /// # Safety
    /// As [`Module::launch`].
    unsafe fn launch(&self, blocks: usize, shared_bytes: usize, kernel: impl Kernel) -> Result<()> {
        let grid = Grid { blocks, threads: self.width.threads(), shared_bytes };
        // SAFETY: the caller vouches for the arguments.
        unsafe { self.module.launch(grid, kernel) }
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
    let wide = crate::expr::restated(gpu, values, Form::Values(DType::INT32))?;
    Ok(Column::fixed(DType::INT32, wide, values.validity().cloned()))
}
