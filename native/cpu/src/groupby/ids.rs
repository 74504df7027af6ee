//! Numbering the group of every row. Each thread numbers a share of the rows in its own table; the
//! tables are merged by partition, and each share is renumbered.

use warpfold_core::fold::{GroupIds, Keys};
use warpfold_core::{Column, DType, Result};

use super::grouper::{Grouper, ids_of_rows};
use super::groups::ROWS_A_GROUP;
use super::keys::{Encoder, KeyCoding, Slice};
use super::partition::{PartitionedIds, Radix};
use super::plan::{merge_radix, window};
use super::sample::sample;
use super::table::{Table, Window};
use super::words::KeyBuffer;
use crate::array::Array;
use crate::states::{DISCARD, FIRST_ID};
use crate::workers::{pieces, split_by_lengths};
use crate::{BATCH, CpuBackend};

/// The groups of one share of the rows.
type Share = (Table, PartitionedIds);

struct Part {
    /// A row of each group.
    rows: Array<u32>,
    /// For each share, this part's ids of the groups that came from it.
    ids: Vec<Array<u32>>,
}

pub fn group_ids(cpu: &CpuBackend, keys: Keys) -> Result<GroupIds> {
    let (memory, coding, rows) = (&cpu.memory, &KeyCoding::new(cpu, keys), keys.rows());
    let share_rows = rows.div_ceil(cpu.workers.threads_for(rows));
    let window = window(&sample(memory, coding)?).filter(|window| window.len <= share_rows);
    let mut ids = Array::<u32>::for_overwrite(memory, rows)?;

    let shares = pieces(0..rows, share_rows).zip(ids.chunks_mut(share_rows));
    let tables = cpu.workers.try_map(rows, shares, |(rows, output)| {
        let mut table = Table::new(memory, coding.words(), 0, window.unwrap_or_default())?;
        let mut encoder = Encoder::new(memory, coding, Slice::default())?;
        let (mut grouper, mut scratch) = (Grouper::new(memory, coding)?, Vec::new());
        for (rows, output) in pieces(rows, BATCH).zip(output.chunks_mut(BATCH)) {
            let keys = encoder.encode(rows.clone());
            let ids = grouper.ids(&mut table, keys)?;
            output.copy_from_slice(ids_of_rows(&rows, keys, ids, &mut scratch));
        }
        table.free_slots();
        Ok(table)
    })?;

    let groups = tables.iter().map(Table::groups).sum();
    let (radix, work) = (merge_radix(groups, 0), groups * ROWS_A_GROUP);
    let shares = cpu.workers.try_map(work, tables.into_iter(), |table| {
        PartitionedIds::of(memory, coding, &table, radix).map(|sorted| (table, sorted))
    })?;
    let merge = |partition| merge(cpu, coding, &shares, radix, partition);
    let parts = cpu.workers.try_map(work, 0..radix.partitions(), merge)?;
    cpu.workers.try_each(rows, ids.chunks_mut(share_rows).enumerate(), |(index, ids)| {
        let final_ids = &*final_ids(cpu, &shares[index], index, &parts)?;
        ids.iter_mut().for_each(|id| *id = final_ids[*id as usize]);
        Ok(())
    })?;
    let ids = Column::fixed(DType::INT32, ids.into_buffer(), None);
    Ok(GroupIds { ids, representatives: representatives(cpu, &parts)? })
}

fn merge(
    cpu: &CpuBackend,
    coding: &KeyCoding,
    shares: &[Share],
    radix: Radix,
    partition: usize,
) -> Result<Part> {
    let memory = &cpu.memory;
    let mut table = Table::new(memory, coding.words(), radix.used_bits(), Window::default())?;
    let mut grouper = Grouper::new(memory, coding)?;
    let mut buffer = KeyBuffer::new(memory, coding.words(), BATCH)?;
    let ids_of = |(share, sorted): &Share| {
        let from = sorted.get(partition);
        let mut ids = Array::for_overwrite(memory, from.len())?;
        for (from, ids) in from.chunks(BATCH).zip(ids.chunks_mut(BATCH)) {
            let keys = share.copy_keys(from, coding.stable_bits(), &mut buffer);
            ids.copy_from_slice(grouper.ids(&mut table, keys)?);
        }
        Ok(ids)
    };
    let ids = shares.iter().map(ids_of).collect::<Result<_>>()?;
    let mut rows = Array::for_overwrite(memory, table.groups())?;
    rows.copy_from_slice(table.rows(table.ids()));
    Ok(Part { rows, ids })
}

/// For each id of a share, the group's number among all parts, or -1.
fn final_ids(cpu: &CpuBackend, share: &Share, index: usize, parts: &[Part]) -> Result<Array<u32>> {
    let (table, sorted) = share;
    let mut final_ids = Array::for_overwrite(&cpu.memory, table.ids().end)?;
    let (by_id, mut before) = (&mut *final_ids, 0);
    by_id[DISCARD as usize] = (-1_i32).cast_unsigned();
    for (partition, part) in parts.iter().enumerate() {
        for (&share_id, &part_id) in sorted.get(partition).iter().zip(part.ids[index].iter()) {
            by_id[share_id as usize] = (before + part_id as usize - FIRST_ID) as u32;
        }
        before += part.rows.len();
    }
    Ok(final_ids)
}

fn representatives(cpu: &CpuBackend, parts: &[Part]) -> Result<Column> {
    let groups = parts.iter().map(|part| part.rows.len());
    let mut rows = Array::for_overwrite(&cpu.memory, groups.clone().sum())?;
    cpu.workers.each(rows.len(), split_by_lengths(&mut rows, groups).zip(parts), |(rows, part)| {
        rows.copy_from_slice(&part.rows);
    });
    Ok(Column::fixed(DType::INT32, rows.into_buffer(), None))
}
