//! The tables in which a key is an index. Each has an empty place after its last, to which any key
//! outside its span goes, so that a probe has no branch.

use std::sync::atomic::Ordering::Relaxed;

use warpfold_core::join::{JoinPlan, JoinTable};
use warpfold_core::{Buffer, Column, Result};

use super::atomics::{narrow, wide, zeroed};
use super::probe::{Built, NONE, Word, found_rows, valid_keys};
use crate::array::Array;
use crate::cpu::CpuBackend;
use crate::mask::Mask;
use crate::processor::vectorized;
use crate::workers::{MORSEL, pieces};

pub fn range<T: Word>(cpu: &CpuBackend, key: &Column) -> Result<Option<(i64, i64)>> {
    const EMPTY: (i64, i64) = (i64::MAX, i64::MIN);
    let widen = |(least, most): (i64, i64), (a, b): (i64, i64)| (least.min(a), most.max(b));
    let parts = cpu.workers.try_map(key.rows(), pieces(0..key.rows(), MORSEL), |rows| {
        Ok(valid_keys::<T>(key, rows).map(|(_, key)| (key, key)).fold(EMPTY, widen))
    })?;
    Ok(Some(parts.into_iter().fold(EMPTY, widen)).filter(|(least, most)| least <= most))
}

#[inline(always)]
fn place(plan: JoinPlan, key: i64) -> usize {
    (key.wrapping_sub(plan.least) as usize).min(plan.span)
}

fn each_key<T: Word>(cpu: &CpuBackend, key: &Column, visit: impl Fn(u32, i64) + Sync) {
    cpu.workers.each(key.rows(), pieces(0..key.rows(), MORSEL), |rows| {
        valid_keys::<T>(key, rows).for_each(|(row, key)| visit(row, key));
    });
}

/// Writes `find` of each key.
fn probe<T: Word>(
    cpu: &CpuBackend,
    key: &Column,
    find: impl Fn(i64) -> u32 + Copy + Sync,
) -> Result<Column> {
    let keys: &[T] = key.row_buffer().host();
    found_rows(cpu, keys.len(), Mask::of(key), |rows, found| {
        vectorized(
            #[inline(always)]
            move || found.iter_mut().zip(&keys[rows]).for_each(|(to, &key)| *to = find(key.into())),
        );
    })
}

/// A slot holds its row with [`NONE`] flipped, so that zeros are empty.
pub fn build_direct<T: Word>(cpu: &CpuBackend, key: &Column, plan: JoinPlan) -> Result<Built> {
    let mut slots = zeroed::<u32>(cpu, plan.span + 1)?;
    let shared = narrow(&mut slots);
    each_key::<T>(cpu, key, |row, key| shared[place(plan, key)].store(row ^ NONE, Relaxed));
    let filled = |slots: &[u32]| Ok(slots.iter().map(|slot| slot >> 31).sum::<u32>() as usize);
    let distinct = cpu.workers.try_map(plan.span / 8, slots.chunks(MORSEL), filled)?.iter().sum();
    Ok((distinct, [slots.into_buffer(), Buffer::default()]))
}

pub fn probe_direct<T: Word>(cpu: &CpuBackend, table: &JoinTable, key: &Column) -> Result<Column> {
    let (plan, slots) = (table.plan, table.slots.host::<u32>());
    if table.is_arranged {
        return probe::<T>(
            cpu,
            key,
            #[inline(always)]
            move |key| match place(plan, key) {
                row if row < plan.span => row as u32,
                _ => NONE,
            },
        );
    }
    probe::<T>(
        cpu,
        key,
        #[inline(always)]
        move |key| slots[place(plan, key)] ^ NONE,
    )
}

/// An entry has the bits of 32 keys, under the count of all the keys before them. This gives one
/// more than a key's rank, or 0 if its bit is not set.
#[inline(always)]
fn rank(entries: &[u64], place: usize) -> usize {
    let entry = entries[place / 32];
    let through = (entry as u32) << (31 - place % 32);
    (((entry >> 32) as u32 + through.count_ones()) * (through >> 31)) as usize
}

pub fn build_bitmap<T: Word>(cpu: &CpuBackend, key: &Column, plan: JoinPlan) -> Result<Built> {
    let mut entries = zeroed::<u64>(cpu, plan.span / 32 + 1)?;
    let shared = wide(&mut entries);
    each_key::<T>(cpu, key, |_, key| {
        let place = place(plan, key);
        let (entry, bit) = (&shared[place / 32], 1 << (place % 32));
        if entry.load(Relaxed) & bit == 0 {
            entry.fetch_or(bit, Relaxed);
        }
    });
    let distinct = vectorized(
        #[inline(always)]
        || {
            entries.iter_mut().fold(0, |before, entry| {
                let own = u64::from(entry.count_ones());
                *entry |= before << 32;
                before + own
            })
        },
    ) as usize;
    let mut rows = Array::<u32>::for_overwrite(&cpu.memory, distinct + 1)?;
    rows[0] = NONE;
    let (shared, ranked) = (narrow(&mut rows), &*entries);
    each_key::<T>(cpu, key, |row, key| shared[rank(ranked, place(plan, key))].store(row, Relaxed));
    Ok((distinct, [entries.into_buffer(), rows.into_buffer()]))
}

pub fn probe_bitmap<T: Word>(cpu: &CpuBackend, table: &JoinTable, key: &Column) -> Result<Column> {
    let (plan, entries, rows) = (table.plan, table.slots.host::<u64>(), table.extra.host::<u32>());
    probe::<T>(
        cpu,
        key,
        #[inline(always)]
        move |key| rows[rank(entries, place(plan, key))],
    )
}
