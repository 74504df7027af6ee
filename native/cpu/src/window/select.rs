//! Quantiles of frames. The values that a tile of frames covers are ranked, and a wavelet tree of
//! the ranks finds the value at any index of any frame, in steps that follow the tile's size.

use std::ops::Range;

use rayon::prelude::*;
use warpfold_core::frames::{FrameQuantiles, Frames};
use warpfold_core::statistics::Quantiles;
use warpfold_core::{Buffer, Element, Result};

use super::marks::{MarkWord, ValidRows, WORD, marks_before};
use super::reader::{FrameIndex, FrameReader};
use crate::array::Array;
use crate::lanes::{Native, element_of, read};
use crate::mask::{self, Mask, is_valid};
use crate::processor::vectorized;
use crate::quantile::position::Position;
use crate::states::aggregates::Number;
use crate::states::extremes::Ranked;
use crate::workers::{MORSEL, pieces};
use crate::{BATCH, CpuBackend};

const FEWEST_PLACES: usize = 256;
/// A leaf has as many ranks as a word has bits.
const LEAF_BITS: usize = WORD.ilog2() as usize;

pub fn frame_quantiles(
    cpu: &CpuBackend,
    frames: &Frames,
    request: &FrameQuantiles,
) -> Result<Quantiles> {
    let valid = ValidRows::new(cpu, request.input.validity(), frames.rows)?;
    let index = FrameIndex::new(cpu, frames)?;
    let operator = FrameQuantileOperator { cpu, reader: index.reader(), request, valid };
    let values = match element_of(request.input) {
        Element::F32 | Element::F64 => operator.run::<f64>(),
        Element::U64 | Element::I128 => operator.run::<i128>(),
        _ => operator.run::<i64>(),
    }?;
    let has_enough = |row| operator.valid.among(operator.reader.at(row)).len() >= request.minimum;
    Ok(Quantiles { values, validity: mask::build(cpu, frames.rows, has_enough)? })
}

struct FrameQuantileOperator<'a> {
    cpu: &'a CpuBackend,
    reader: FrameReader<'a>,
    request: &'a FrameQuantiles<'a>,
    valid: ValidRows,
}

impl FrameQuantileOperator<'_> {
    fn run<L: Ranked>(&self) -> Result<Buffer> {
        let (cpu, rows, each) = (self.cpu, self.reader.frames.rows, self.request.quantiles.len());
        let tile = self.reader.frames.rows_ranked_together(FEWEST_PLACES);
        let share = MORSEL.next_multiple_of(tile);
        let mut results = Array::<f64>::for_overwrite(&cpu.memory, rows * each)?;
        let shares = pieces(0..rows, share).zip(results.chunks_mut(share * each));
        cpu.workers.try_each(rows, shares, |(rows, results)| {
            let (mut sorted, mut wavelet) = (Array::empty(&cpu.memory), Wavelet::new(cpu));
            for (rows, results) in pieces(rows, tile).zip(results.chunks_mut(tile * each)) {
                let covered = self.reader.reach_of(rows.clone());
                let first = self.valid.among(covered.clone()).start;
                self.sort::<L>(covered, &mut sorted)?;
                wavelet.build(sorted.iter().map(|[_, place]| place.to_i128() as usize))?;
                let morsels = pieces(rows.clone(), MORSEL).zip(results.chunks_mut(MORSEL * each));
                cpu.workers.each(rows.len(), morsels, |(rows, results)| {
                    vectorized(
                        #[inline(always)]
                        || self.answer::<L>(&sorted, &wavelet, first, rows, results),
                    );
                });
            }
            Ok(())
        })?;
        Ok(results.into_buffer())
    }

    /// The valid values of some rows in order, each with its place among them.
    fn sort<L: Ranked>(&self, rows: Range<usize>, sorted: &mut Array<[L::Rank; 2]>) -> Result<()> {
        let (input, mut widened) = (self.request.input, Vec::<L>::new());
        sorted.resize_for_overwrite(self.valid.among(rows.clone()).len())?;
        let (entries, mask, mut place) = (&mut **sorted, Mask::of(input), 0);
        for rows in pieces(rows, BATCH) {
            for (value, row) in read(input, rows.clone(), &mut widened).iter().zip(rows) {
                if is_valid(mask, row) {
                    entries[place] = [value.rank(), L::Rank::from_native(place as u32)];
                    place += 1;
                }
            }
        }
        // Tiles already keep the threads busy, unless they are few.
        let is_large = entries.len() > self.reader.frames.rows / self.cpu.workers.threads();
        match self.cpu.workers.pool_for(entries.len()).filter(|_| is_large) {
            Some(pool) => pool.install(|| entries.par_sort_unstable_by_key(|entry| entry[0])),
            None => entries.sort_unstable_by_key(|entry| entry[0]),
        }
        Ok(())
    }

    /// `first` is the number of the valid row at place 0.
    #[inline(always)]
    fn answer<L: Ranked>(
        &self,
        sorted: &[[L::Rank; 2]],
        wavelet: &Wavelet,
        first: usize,
        rows: Range<usize>,
        results: &mut [f64],
    ) {
        let &FrameQuantiles { method, quantiles, minimum, .. } = self.request;
        let (exponent, levels) = (self.request.exponent(), wavelet.levels());
        for (row, results) in rows.zip(results.chunks_mut(quantiles.len())) {
            let frame = self.valid.among(self.reader.at(row));
            if frame.len() < minimum {
                results.fill(0.0);
                continue;
            }
            let places = frame.start - first..frame.end - first;
            for (result, &quantile) in results.iter_mut().zip(quantiles) {
                let position = Position::new(method, quantile, places.len());
                let (low, later) = levels.select(places.clone(), position.lower);
                let high = match later {
                    _ if position.fraction == 0.0 => low,
                    0 => levels.select(places.clone(), position.upper()).0,
                    _ => low / WORD * WORD + later.trailing_zeros() as usize,
                };
                *result = match [low, high].map(|rank| L::number_at(sorted[rank][0])) {
                    [Number::Float(low), Number::Float(high)] => position.between_floats(low, high),
                    integers => {
                        let [low, high] = integers.map(|number| number.to_integer());
                        position.between_integers(low, high, exponent)
                    }
                };
            }
        }
    }
}

/// A level marks one bit of each rank, from the highest, and moves the marked ranks to the upper
/// half of their node. Ranks are a permutation, so nodes are aligned powers of two, and half of the
/// ranks in any earlier node are marked.
struct Wavelet {
    ranks: Array<u32>,
    split: Array<u32>,
    marks: Array<MarkWord>,
    /// For each place of the last level and one more, the exclusive or of a bit for each earlier
    /// rank. Two of these give the set of ranks between them.
    leaves: Array<u64>,
}

impl Wavelet {
    fn new(cpu: &CpuBackend) -> Self {
        let (ranks, split) = (Array::empty(&cpu.memory), Array::empty(&cpu.memory));
        Self { ranks, split, marks: Array::empty(&cpu.memory), leaves: Array::empty(&cpu.memory) }
    }

    /// From the place of each rank.
    fn build(&mut self, order: impl ExactSizeIterator<Item = usize>) -> Result<()> {
        let places = order.len();
        let (bits, words) = (places.next_power_of_two().ilog2() as usize, places / WORD + 1);
        self.ranks.resize_for_overwrite(places)?;
        self.split.resize_for_overwrite(places)?;
        self.leaves.resize_for_overwrite(places + 1)?;
        self.marks.resize_for_overwrite(bits.saturating_sub(LEAF_BITS) * words)?;
        let (mut ranks, mut split) = (&mut *self.ranks, &mut *self.split);
        order.enumerate().for_each(|(rank, place)| ranks[place] = rank as u32);
        for (level, marks) in self.marks.chunks_mut(words).enumerate().rev() {
            vectorized(
                #[inline(always)]
                || split_level(ranks, LEAF_BITS + level, marks, split),
            );
            std::mem::swap(&mut ranks, &mut split);
        }
        let mut earlier = 0;
        self.leaves[0] = earlier;
        for (leaf, &rank) in self.leaves[1..].iter_mut().zip(&*ranks) {
            earlier ^= 1 << (rank as usize % WORD);
            *leaf = earlier;
        }
        Ok(())
    }

    fn levels(&self) -> Levels<'_> {
        let words = self.ranks.len() / WORD + 1;
        Levels { marks: &self.marks, leaves: &self.leaves, words, count: self.marks.len() / words }
    }
}

#[inline(always)]
fn split_level(ranks: &[u32], bit: usize, marks: &mut [MarkWord], split: &mut [u32]) {
    let mut before = 0;
    for (word, ranks) in marks.iter_mut().zip(ranks.chunks(WORD).chain([&[][..]])) {
        let flags = ranks.iter().enumerate().map(|(at, rank)| u64::from(rank >> bit & 1) << at);
        *word = MarkWord { bits: flags.fold(0, |bits, flag| bits | flag), before };
        before += u64::from(word.bits.count_ones());
    }
    for (ranks, split) in ranks.chunks(2 << bit).zip(split.chunks_mut(2 << bit)) {
        let (mut lower, mut upper) = (0, 1 << bit);
        for &rank in ranks {
            let marked = (rank >> bit & 1) as usize;
            split[std::hint::select_unpredictable(marked == 1, upper, lower)] = rank;
            (lower, upper) = (lower + 1 - marked, upper + marked);
        }
    }
}

#[derive(Clone, Copy)]
struct Levels<'a> {
    marks: &'a [MarkWord],
    leaves: &'a [u64],
    words: usize,
    count: usize,
}

impl Levels<'_> {
    /// The rank that `index` others at these places are below, and the later ones in its leaf.
    #[inline(always)]
    fn select(self, places: Range<usize>, mut index: usize) -> (usize, u64) {
        let (mut start, mut end, mut node) = (places.start, places.end, 0);
        for level in (0..self.count).rev() {
            let marks = &self.marks[level * self.words..];
            let [from, to] = [start, end].map(|place| marks_before(marks, place) - node / 2);
            let (unmarked, upper) = ((end - start) - (to - from), node + (WORD << level));
            (start, end, node, index) = std::hint::select_unpredictable(
                index < unmarked,
                (start - from, end - to, node, index),
                (upper + from, upper + to, upper, index.wrapping_sub(unmarked)),
            );
        }
        let ranks = self.leaves[start] ^ self.leaves[end];
        let bit = nth_set_bit(ranks, index as u32);
        (node + bit as usize, ranks & (!1 << bit))
    }
}

#[inline(always)]
fn nth_set_bit(bits: u64, index: u32) -> u32 {
    [32, 16, 8, 4, 2, 1].into_iter().fold(0, |bit, step| {
        let below = (bits & ((1 << (bit + step)) - 1)).count_ones();
        std::hint::select_unpredictable(below <= index, bit + step, bit)
    })
}
