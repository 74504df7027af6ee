//! The table for keys of any kind. A slot holds 32 bits of a hash above one more than a row.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use warpfold_core::fold::Keys;
use warpfold_core::join::JoinTable;
use warpfold_core::{Buffer, Column, Result};

use super::atomics::{wide, zeroed};
use super::probe::{Built, NONE, found_rows};
use crate::cpu::CpuBackend;
use crate::groupby::{hash_rows, have_same_key};
use crate::lanes::{Native, element_of, with_native};
use crate::mask::{Mask, is_valid};
use crate::processor::prefetch;
use crate::strings::Strings;
use crate::workers::{BATCH, pieces};

fn home(slots: usize, hash: u64) -> usize {
    hash.carrying_mul(slots as u64, 0).1 as usize
}

fn path(slots: usize, hash: u64) -> impl Iterator<Item = usize> {
    (home(slots, hash)..slots).chain(0..home(slots, hash))
}

/// The slot's row, if it has this hash.
fn candidate(slot: u64, hash: u64) -> Option<u32> {
    u32::try_from(slot ^ hash).ok().map(|row| row - 1)
}

fn hashes<T>(keys: &[Column], rows: Range<usize>, slots: &[T]) -> [u64; BATCH] {
    let (mut hashes, count) = ([0; BATCH], rows.len());
    hash_rows(keys, rows, &mut hashes[..count]);
    hashes[..count].iter().for_each(|&hash| prefetch(&slots[home(slots.len(), hash)]));
    hashes
}

pub fn build(cpu: &CpuBackend, keys: Keys) -> Result<Built> {
    let (rows, columns) = (keys.rows(), keys.columns);
    let mut table = zeroed::<u64>(cpu, 2 * rows + rows.min(1 << 14))?;
    let slots = wide(&mut table);
    let masks: Vec<_> = keys.dropping_columns().iter().filter_map(Mask::of).collect();
    let is_new = |&(row, hash): &(usize, u64)| {
        let own = hash | (row as u64 + 1);
        let is_same = |other: u32| have_same_key(columns, row, columns, other as usize);
        let settle = |at: usize| match slots[at]
            .fetch_update(Relaxed, Relaxed, |held| (held == 0).then_some(own))
        {
            Ok(_) => Some(true),
            Err(held) => candidate(held, hash).is_some_and(is_same).then_some(false),
        };
        masks.iter().all(|mask| mask.is_valid(row))
            && path(slots.len(), hash).find_map(settle).expect("there are more slots than rows")
    };
    let enter = |rows: Range<usize>| {
        Ok(rows.clone().zip(hashes(columns, rows, slots)).filter(is_new).count())
    };
    let distinct = cpu.workers.try_map(4 * rows, pieces(0..rows, BATCH), enter)?.iter().sum();
    Ok((distinct, [table.into_buffer(), Buffer::default()]))
}

pub fn probe(cpu: &CpuBackend, table: &JoinTable, keys: &[Column]) -> Result<Column> {
    let slots = table.slots.host::<u64>();
    let candidates = |hash| {
        let filled = path(slots.len(), hash).map(|at| slots[at]).take_while(|&slot| slot != 0);
        filled.filter_map(move |slot| candidate(slot, hash))
    };
    found_rows(cpu, keys[0].rows(), None, |rows, found| {
        let hashes = hashes(keys, rows.clone(), slots);
        for (found, hash) in found.iter_mut().zip(hashes) {
            *found = candidates(hash).next().unwrap_or(NONE);
        }
        // The first candidate is nearly always right, so those are confirmed a column at a time.
        let mut differs = [false; BATCH];
        for (ours, theirs) in keys.iter().zip(&table.keys) {
            compare([ours, theirs], rows.start, found, &mut differs);
        }
        for at in (0..rows.len()).filter(|&at| differs[at]) {
            let is_same =
                |&row: &u32| have_same_key(keys, rows.start + at, &table.keys, row as usize);
            found[at] = candidates(hashes[at]).find(is_same).unwrap_or(NONE);
        }
    })
}

/// Sets `differs` where a row from `first` on has found one with another value.
fn compare(columns: [&Column; 2], first: usize, found: &[u32], differs: &mut [bool]) {
    let masks = columns.map(Mask::of);
    match columns.map(Strings::of) {
        [Some(ours), Some(theirs)] => {
            compare_by(masks, first, found, differs, |a, b| ours.get(a) == theirs.get(b));
        }
        _ => with_native!(element_of(columns[0]), T => {
            let [ours, theirs] = columns.map(|column| column.row_buffer().host::<T>());
            compare_by(masks, first, found, differs, |a, b| ours[a].key_bits() == theirs[b].key_bits());
        }),
    }
}

fn compare_by(
    [ours, theirs]: [Option<Mask>; 2],
    first: usize,
    found: &[u32],
    differs: &mut [bool],
    equal: impl Fn(usize, usize) -> bool,
) {
    for ((a, &b), differs) in (first..).zip(found).zip(differs).filter(|((_, b), _)| **b != NONE) {
        let (valid, b) = (is_valid(ours, a), b as usize);
        *differs |= valid != is_valid(theirs, b) || (valid && !equal(a, b));
    }
}
