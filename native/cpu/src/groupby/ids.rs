//! Numbering the group of every row. Each thread numbers a share of the rows in its own table; the
//! tables are merged by partition, and each share is renumbered.

use warpfold_core::fold::{GroupIds, Keys};
use warpfold_core::{Column, DType, Result};

use super::keys::Grouper;
use super::plan::{Plan, parts_for};
use super::representatives;
use super::run::Run;
use super::table::{Table, Window};
use crate::array::Array;
use crate::states::{DISCARD, FIRST_ID};
use crate::workers::pieces;
use crate::{BATCH, CpuBackend};

/// The groups of one share of the rows, with the share's id for each position of the run.
type Share = (Run, Array<u32>);

struct Part {
    table: Table,
    /// For each share, this table's ids of the groups that came from it.
    ids: Vec<Array<u32>>,
}

pub fn group_ids(cpu: &CpuBackend, keys: Keys) -> Result<GroupIds> {
    let (plan, rows) = (Plan::new(cpu, keys, None), keys.rows());
    let share_rows = rows.div_ceil(cpu.workers.threads_for(rows));
    let mut ids = Array::<u32>::zeroed(&cpu.memory, rows)?;

    let shares = pieces(0..rows, share_rows).zip(ids.chunks_mut(share_rows));
    let shares = cpu.workers.try_map(rows, shares, |(rows, ids)| {
        let mut table = Table::new(&cpu.memory, plan.coding.words(), plan.window)?;
        let mut grouper = Grouper::new(&plan.coding);
        for (rows, ids) in pieces(rows, BATCH).zip(ids.chunks_mut(BATCH)) {
            ids.copy_from_slice(grouper.ids_of_rows(&mut table, rows)?);
        }
        Run::of(&cpu.memory, &plan.coding, &table)
    })?;

    let groups = shares.iter().map(|(run, _)| run.groups()).sum();
    let count = parts_for(groups);
    let parts =
        cpu.workers.try_map(groups, 0..count, |at| merge(cpu, &plan, &shares, at, count))?;
    cpu.workers.try_each(rows, ids.chunks_mut(share_rows).enumerate(), |(index, ids)| {
        let final_ids = final_ids(cpu, &shares[index], index, &parts)?;
        ids.iter_mut().for_each(|id| *id = final_ids[*id as usize]);
        Ok(())
    })?;

    let tables: Vec<_> = parts.iter().map(|part| &part.table).collect();
    let ids = Column::fixed(DType::INT32, ids.into_buffer(), None);
    Ok(GroupIds { ids, representatives: representatives(cpu, &tables)? })
}

fn merge(
    cpu: &CpuBackend,
    plan: &Plan,
    shares: &[Share],
    part: usize,
    parts: usize,
) -> Result<Part> {
    let mut table = Table::new(&cpu.memory, plan.coding.words(), Window::default())?;
    let mut grouper = Grouper::new(&plan.coding);
    let ids_of = |(run, _): &Share| {
        let positions = run.positions(part, parts);
        let mut ids = Array::zeroed(&cpu.memory, positions.len())?;
        for (positions, ids) in pieces(positions, BATCH).zip(ids.chunks_mut(BATCH)) {
            ids.copy_from_slice(run.ids_in(&mut table, &mut grouper, positions)?);
        }
        Ok(ids)
    };
    let ids = shares.iter().map(ids_of).collect::<Result<_>>()?;
    table.forget_keys();
    Ok(Part { table, ids })
}

/// For each id of a share, the group's number among all parts, or -1.
fn final_ids(cpu: &CpuBackend, share: &Share, index: usize, parts: &[Part]) -> Result<Array<u32>> {
    let (run, share_ids) = share;
    let mut final_ids = Array::zeroed(&cpu.memory, FIRST_ID + run.groups())?;
    final_ids[DISCARD as usize] = (-1_i32).cast_unsigned();
    let mut before = 0;
    for (at, part) in parts.iter().enumerate() {
        let share_ids = &share_ids[run.positions(at, parts.len())];
        for (&share_id, &part_id) in share_ids.iter().zip(part.ids[index].iter()) {
            final_ids[share_id as usize] = (before + part_id as usize - FIRST_ID) as u32;
        }
        before += part.table.groups();
    }
    Ok(final_ids)
}
