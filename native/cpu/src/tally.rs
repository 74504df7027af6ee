//! The distinct values of each segment, found by one thread in a table of the segment's own.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use warpfold_core::fold::may_have_wrapped;
use warpfold_core::rows::{Tallied, Tally};
use warpfold_core::{Column, Element, Error, Result, Segments};

use crate::CpuBackend;
use crate::array::Array;
use crate::lanes::element_of;
use crate::mask::{Mask, is_valid};
use crate::pieces::{Batch, Key, Source, Zeros, join, map_segments, offsets_of, splits_any};
use crate::processor::prefetch;

/// A table of this many slots stays in the second-level cache.
const CACHED_SLOTS: usize = 1 << 16;
const PREFETCH_DISTANCE: usize = 16;
const FREE: u32 = u32::MAX;

pub fn tally(
    cpu: &CpuBackend,
    values: &Column,
    segments: &Segments,
    tally: Tally,
) -> Result<Option<Tallied>> {
    let offsets = offsets_of(segments, values.rows());
    if splits_any(cpu, &offsets) {
        return Ok(None);
    }
    let tallied = match element_of(values) {
        Element::I128 => tally_as::<u128>(cpu, values, &offsets, tally),
        _ => tally_as::<u64>(cpu, values, &offsets, tally),
    };
    match tallied {
        // A group-by can work in slices, and judges the exact totals.
        Err(Error::OutOfMemory { .. } | Error::Arithmetic(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn tally_as<K: Key>(
    cpu: &CpuBackend,
    values: &Column,
    offsets: &[u32],
    tally: Tally,
) -> Result<Tallied> {
    let weights = match tally {
        Tally::Weights(weights, _) => Some(weights.row_buffer().host::<i64>()),
        Tally::Nothing | Tally::Rows => None,
    };
    let of_batch = |mut batch: Batch<K>| {
        let mut tallier = Tallier::new(cpu, batch.lengths().sum(), Mask::of(values), weights)?;
        batch.all_keys().try_for_each(|(first_row, keys)| tallier.add(first_row, keys))?;
        let Tallier { first_rows, totals, found, .. } = tallier;
        let kept_totals = if matches!(tally, Tally::Nothing) { 0 } else { found };
        Ok((first_rows.shrunk_to(found)?, totals.shrunk_to(kept_totals)?))
    };
    let source = Source::of(values, Zeros::Equal);
    let parts = map_segments(cpu, &source, offsets, of_batch, |_, _| unreachable!("none is"))?;
    Ok(Tallied {
        first_rows: join(cpu, parts.iter().map(|part| &*part.0))?.into_buffer(),
        totals: join(cpu, parts.iter().map(|part| &*part.1))?.into_buffer(),
    })
}

/// Lists the distinct values of one segment after another.
struct Tallier<'a> {
    mask: Option<Mask<'a>>,
    weights: Option<&'a [i64]>,
    hasher: RandomState,
    /// Each slot has a value's number among its segment's.
    table: Array<u32>,
    first_rows: Array<u32>,
    totals: Array<i64>,
    found: usize,
}

impl<'a> Tallier<'a> {
    fn new(
        cpu: &CpuBackend,
        rows: usize,
        mask: Option<Mask<'a>>,
        weights: Option<&'a [i64]>,
    ) -> Result<Self> {
        Ok(Self {
            mask,
            weights,
            hasher: RandomState::default(),
            table: Array::empty(&cpu.memory),
            first_rows: Array::for_overwrite(&cpu.memory, rows)?,
            totals: Array::for_overwrite(&cpu.memory, rows)?,
            found: 0,
        })
    }

    /// Moves each new key down to the place of its number, where the table looks for it.
    fn add<K: Key>(&mut self, first_row: usize, keys: &mut [K]) -> Result<()> {
        let slots = (8 * keys.len()).min(CACHED_SLOTS).max(2 * keys.len()).next_power_of_two();
        self.table.resize_for_overwrite(0)?;
        self.table.resize(slots, FREE)?;
        let (table, mut null_slot, mut count) = (&mut *self.table, FREE, 0);
        let first_rows = &mut self.first_rows[self.found..];
        let totals = &mut self.totals[self.found..];
        let home = |key: K| self.hasher.hash_one(key) as usize & (slots - 1);
        for (at, row) in (0..keys.len()).zip(first_row..) {
            if let Some(&later) = keys.get(at + PREFETCH_DISTANCE).filter(|_| slots > CACHED_SLOTS)
            {
                prefetch(&table[home(later)]);
            }
            let key = keys[at];
            let number = if is_valid(self.mask, row) {
                let mut slot = home(key);
                while table[slot] != FREE && keys[table[slot] as usize] != key {
                    slot = (slot + 1) & (slots - 1);
                }
                &mut table[slot]
            } else {
                &mut null_slot
            };
            if *number == FREE {
                *number = count as u32;
                (keys[count], first_rows[count], totals[count]) = (key, row as u32, 0);
                count += 1;
            }
            let total = &mut totals[*number as usize];
            let weight = self.weights.map_or(1, |weights| weights[row]);
            *total = total.checked_add(weight).ok_or_else(may_have_wrapped)?;
        }
        self.found += count;
        Ok(())
    }
}
