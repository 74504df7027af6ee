//! The HyperLogLog registers of each segment.

use std::ops::Range;

use warpfold_core::statistics::{RANK_BITS, Registers, greatest_rank, register_term};
use warpfold_core::{Column, Element, Result, Segments};

use crate::CpuBackend;
use crate::array::Array;
use crate::lanes::element_of;
use crate::pieces::{batches_of, offsets_of};
use crate::workers::{MORSEL, pieces, split_by_lengths};

/// A longer segment is shared among threads, in pieces of this many rows.
const MOST_ROWS_ALONE: usize = 16 * MORSEL;

pub fn fold_registers(
    cpu: &CpuBackend,
    updates: &Column,
    segments: &Segments,
    precision: u32,
    lists: bool,
) -> Result<Registers> {
    let (offsets, values) = (offsets_of(segments, updates.rows()), updates.row_buffer());
    match element_of(updates) {
        Element::U16 => fold(cpu, values.host::<u16>(), &offsets, precision, lists),
        _ => fold(cpu, values.host::<u32>(), &offsets, precision, lists),
    }
}

fn fold<T: Copy + Into<u32> + Sync>(
    cpu: &CpuBackend,
    updates: &[T],
    offsets: &[u32],
    precision: u32,
    lists: bool,
) -> Result<Registers> {
    let count = offsets.len() - 1;
    let rows_of = |first: usize, end: usize| offsets[first] as usize..offsets[end] as usize;
    let is_long = |&segment: &usize| rows_of(segment, segment + 1).len() > MOST_ROWS_ALONE;
    let shared = (0..count).filter(is_long).flat_map(|segment| {
        pieces(rows_of(segment, segment + 1), MOST_ROWS_ALONE).map(move |rows| (segment, rows))
    });
    let of_pieces = cpu.workers.try_map(updates.len(), shared, |(segment, rows)| {
        let mut table = Table::new(cpu, precision)?;
        table.raise(&updates[rows]);
        Ok((segment, table))
    })?;

    let mut filled = Array::<u32>::for_overwrite(&cpu.memory, count)?;
    let mut sums = Array::<u64>::for_overwrite(&cpu.memory, count)?;
    let mut listed =
        Array::<u32>::for_overwrite(&cpu.memory, if lists { updates.len() } else { 0 })?;
    let batches = batches_of(offsets);
    let sizes = || batches.iter().map(Range::len);
    let room = |first, end| if lists { rows_of(first, end).len() } else { 0 };
    let outputs = split_by_lengths(&mut filled, sizes())
        .zip(split_by_lengths(&mut sums, sizes()))
        .zip(split_by_lengths(&mut listed, batches.iter().map(|of| room(of.start, of.end))));
    let tasks = batches.iter().cloned().zip(outputs);
    cpu.workers.try_each(
        updates.len() + count,
        tasks,
        |(segments, ((filled, sums), listed))| {
            let mut table = Table::new(cpu, precision)?;
            let lists = split_by_lengths(listed, segments.clone().map(|at| room(at, at + 1)));
            for (at, (segment, list)) in segments.zip(lists).enumerate() {
                let own = &updates[rows_of(segment, segment + 1)];
                if is_long(&segment) {
                    of_pieces.iter().filter(|of| of.0 == segment).for_each(|of| table.merge(&of.1));
                } else {
                    table.raise(own);
                }
                // Few updates name their registers sooner than a look at them all.
                (filled[at], sums[at]) = match own.len() < table.ranks.len() {
                    true => table.take(own.iter().map(|&update| update.into() >> RANK_BITS), list),
                    false => table.take(0..1 << precision, list),
                };
            }
            Ok(())
        },
    )?;
    let (filled, sums, listed) = (filled.into_buffer(), sums.into_buffer(), listed.into_buffer());
    Ok(Registers { filled, sums, listed })
}

struct Table {
    ranks: Array<u8>,
    /// By rank.
    terms: [u64; 1 << RANK_BITS],
}

impl Table {
    fn new(cpu: &CpuBackend, precision: u32) -> Result<Self> {
        let most = greatest_rank(precision);
        let terms = std::array::from_fn(|rank| register_term(most.min(rank as u32), precision));
        Ok(Self { ranks: Array::zeroed(&cpu.memory, 1 << precision)?, terms })
    }

    fn raise<T: Copy + Into<u32>>(&mut self, updates: &[T]) {
        let ranks = &mut *self.ranks;
        for update in updates.iter().map(|&update| update.into()) {
            let rank = &mut ranks[(update >> RANK_BITS) as usize];
            *rank = (*rank).max((update % (1 << RANK_BITS)) as u8);
        }
    }

    fn merge(&mut self, other: &Self) {
        self.ranks.iter_mut().zip(&*other.ranks).for_each(|(own, &rank)| *own = rank.max(*own));
    }

    /// Clears these registers, and counts and adds those that were filled. Lists them, if there is
    /// room.
    fn take(&mut self, indices: impl Iterator<Item = u32>, list: &mut [u32]) -> (u32, u64) {
        let (ranks, mut filled, mut sum) = (&mut *self.ranks, 0, 0);
        for index in indices {
            let rank = std::mem::take(&mut ranks[index as usize]);
            if let Some(entry) = list.get_mut(filled) {
                *entry = index << RANK_BITS | u32::from(rank);
            }
            filled += usize::from(rank > 0);
            sum += self.terms[usize::from(rank) % self.terms.len()];
        }
        if let Some(entries) = list.get_mut(..filled) {
            entries.sort_unstable();
        }
        (filled as u32, sum)
    }
}
