//! Folding states by key: the slices, and the fold of each partition.

use warpfold_core::fold::{Explanation, Folded, KeyedFold};
use warpfold_core::{Error, Memory, Result};

use super::buffer::{PartitionBuffer, PartitionReader, Record};
use super::grouper::Grouper;
use super::groups::{GroupByOperator, Groups, Piece, ROWS_A_GROUP};
use super::keys::Slice;
use super::partition::{PartitionedIds, Radix};
use super::passes::fold_in_passes;
use super::plan::{MOST_SLICE_BITS, Plan, merge_radix};
use super::scan::Scan;
use super::table::Window;
use super::words::KeyBuffer;
use crate::states::{Feeder, Ids};
use crate::workers::{MORSEL, Queue, pieces};
use crate::{BATCH, CpuBackend};

pub fn explain(cpu: &CpuBackend, fold: &KeyedFold) -> Result<Explanation> {
    let operator = GroupByOperator::new(cpu, fold, Plan::coding(cpu, fold));
    Ok(Plan::new(&operator)?.explain())
}

pub fn fold_by_key(cpu: &CpuBackend, fold: &KeyedFold) -> Result<Folded> {
    let operator = GroupByOperator::new(cpu, fold, Plan::coding(cpu, fold));
    let plan = Plan::new(&operator)?;
    let Some(room) = plan.room_of_a_pass() else { return fold_planned(&operator, &plan) };
    fold_in_passes(cpu, fold, room, |pass| {
        let operator = GroupByOperator::new(cpu, pass, operator.coding.clone());
        fold_planned(&operator, &Plan::from_sample(&operator, plan.sample))
    })
}

fn fold_planned(operator: &GroupByOperator, plan: &Plan) -> Result<Folded> {
    let mut bits = plan.slice_bits();
    loop {
        match fold_in_slices(operator, plan, bits) {
            Err(Error::OutOfMemory { .. }) if bits < MOST_SLICE_BITS => {
                bits = MOST_SLICE_BITS.min(bits + 1 + bits / 2);
            }
            Err(error) => return Err(error),
            Ok((pieces, buffered)) => return operator.join(pieces, plan.strategy(buffered)),
        }
    }
}

/// Also returns whether any row was buffered.
fn fold_in_slices(
    operator: &GroupByOperator,
    plan: &Plan,
    bits: u32,
) -> Result<(Vec<Piece>, bool)> {
    let (workers, rows) = (&operator.cpu.workers, operator.fold.keys.rows());
    let record = &Record::new(&operator.coding, &operator.needs);
    // With no more slices to turn to, only the memory limit may refuse.
    let allowance = if bits < MOST_SLICE_BITS { plan.buffer_allowance() } else { usize::MAX };
    let (mut results, mut buffered) = (Vec::new(), false);
    for index in 0..1 << bits {
        let (slice, allowance) = (Slice { bits, index }, Memory::new(allowance));
        let scan = Scan { operator, plan, record, slice, allowance };
        let morsels = Queue::new(pieces(0..rows, MORSEL));
        let scanned = workers.try_map(rows, 0..plan.threads(), |_| {
            scan.run(std::iter::from_fn(|| morsels.take()).flat_map(|rows| pieces(rows, BATCH)))
        })?;
        let (mut fronts, mut buffers): (Vec<_>, Vec<_>) = scanned.into_iter().unzip();
        fronts.retain(|front| front.table.groups() > 0);
        buffers.retain(|buffer| buffer.rows > 0);
        buffered |= !buffers.is_empty();
        match (&fronts[..], &buffers[..]) {
            ([front], []) => results.extend(operator.piece(front, front.table.ids())?),
            _ => results.extend(fold_partitions(&scan, &fronts, &buffers)?),
        }
    }
    Ok((results, buffered))
}

fn fold_partitions(
    scan: &Scan,
    fronts: &[Groups],
    buffers: &[PartitionBuffer],
) -> Result<Vec<Piece>> {
    let Scan { operator, plan, slice, .. } = scan;
    let groups: usize = fronts.iter().map(|front| front.table.groups()).sum();
    let radix = match buffers {
        [] => merge_radix(groups, slice.bits),
        _ => plan.buffer_shape(slice.bits).radix,
    };
    let (workers, merging) = (&operator.cpu.workers, groups * ROWS_A_GROUP);
    let fronts = workers.try_map(merging, fronts.iter(), |front| {
        Ok((front, PartitionedIds::of(operator.memory(), &operator.coding, &front.table, radix)?))
    })?;
    let work = merging + buffers.iter().map(|buffer| buffer.rows).sum::<usize>();
    let partitions = Queue::new(0..radix.partitions());
    let threads = workers.threads_for(work).min(radix.partitions());
    let results = workers.try_map(work, 0..threads, |_| {
        fold_each(scan, radix, &fronts, buffers, std::iter::from_fn(|| partitions.take()))
    })?;
    Ok(results.into_iter().flatten().collect())
}

/// Folds one partition after another in the same table.
fn fold_each(
    Scan { operator, record, .. }: &Scan,
    radix: Radix,
    fronts: &[(&Groups, PartitionedIds)],
    buffers: &[PartitionBuffer],
    partitions: impl Iterator<Item = usize>,
) -> Result<Vec<Piece>> {
    let (memory, coding) = (operator.memory(), &operator.coding);
    let mut groups = operator.groups(radix.used_bits(), Window::default())?;
    let (mut grouper, mut feeder) = (Grouper::new(memory, coding)?, Feeder::new(&operator.needs));
    let mut buffer = KeyBuffer::new(memory, coding.words(), BATCH)?;
    let (mut reader, mut results) = (PartitionReader::new(memory, record), Vec::new());
    for partition in partitions {
        let Groups { table, states } = &mut groups;
        table.clear();
        states.set_groups(0)?;
        for (front, sorted) in fronts {
            for from in sorted.get(partition).chunks(BATCH) {
                let keys = front.table.copy_keys(from, coding.stable_bits(), &mut buffer);
                let ids = grouper.ids(table, keys)?;
                states.set_groups(table.groups())?;
                states.merge(ids, &front.states, from);
            }
        }
        reader.read(buffers, partition, |batch| {
            let ids = grouper.ids(table, batch.keys())?;
            states.set_groups(table.groups())?;
            feeder.feed(states, batch, Ids::OfRows(ids));
            Ok(())
        })?;
        results.extend(operator.piece(&groups, groups.table.ids())?);
    }
    Ok(results)
}
