//! Folding states by key: the slices, and the fold of each partition.

use warpfold_core::fold::{Explanation, Folded, KeyedFold};
use warpfold_core::{Error, Memory, Result};

use super::grouper::Grouper;
use super::groups::{Groups, Job, Piece, ROWS_A_GROUP};
use super::keys::Slice;
use super::partition::{PartitionedIds, Radix};
use super::passes::fold_in_passes;
use super::plan::{MOST_SLICE_BITS, Plan, merge_radix};
use super::scan::Scan;
use super::spill::{Record, Spill, SpillReader};
use super::table::Window;
use super::words::KeyBuffer;
use crate::states::{Feeder, Ids};
use crate::workers::{MORSEL, Queue, pieces};
use crate::{BATCH, CpuBackend};

pub fn explain(cpu: &CpuBackend, fold: &KeyedFold) -> Result<Explanation> {
    let job = Job::new(cpu, fold, Plan::coding(cpu, fold));
    Ok(Plan::new(&job)?.explain())
}

pub fn fold_by_key(cpu: &CpuBackend, fold: &KeyedFold) -> Result<Folded> {
    let job = Job::new(cpu, fold, Plan::coding(cpu, fold));
    let plan = Plan::new(&job)?;
    let Some(room) = plan.room_of_a_pass() else { return fold_planned(&job, &plan) };
    fold_in_passes(cpu, fold, room, |pass| {
        let job = Job::new(cpu, pass, job.coding.clone());
        fold_planned(&job, &Plan::from_sample(&job, plan.sample))
    })
}

fn fold_planned(job: &Job, plan: &Plan) -> Result<Folded> {
    let mut bits = plan.slice_bits();
    loop {
        match fold_in_slices(job, plan, bits) {
            Err(Error::OutOfMemory { .. }) if bits < MOST_SLICE_BITS => {
                bits = MOST_SLICE_BITS.min(bits + 1 + bits / 2);
            }
            Err(error) => return Err(error),
            Ok((pieces, spilled)) => return job.join(pieces, plan.strategy(spilled)),
        }
    }
}

/// Also returns whether any row was spilled.
fn fold_in_slices(job: &Job, plan: &Plan, bits: u32) -> Result<(Vec<Piece>, bool)> {
    let (workers, rows) = (&job.cpu.workers, job.fold.keys.rows());
    let record = &Record::new(&job.coding, &job.needs);
    // With no more slices to turn to, only the memory limit may refuse.
    let allowance = if bits < MOST_SLICE_BITS { plan.spill_allowance() } else { usize::MAX };
    let (mut results, mut spilled) = (Vec::new(), false);
    for index in 0..1 << bits {
        let (slice, allowance) = (Slice { bits, index }, Memory::new(allowance));
        let scan = Scan { job, plan, record, slice, allowance };
        let morsels = Queue::new(pieces(0..rows, MORSEL));
        let scanned = workers.try_map(rows, 0..plan.threads(), |_| {
            scan.run(std::iter::from_fn(|| morsels.take()).flat_map(|rows| pieces(rows, BATCH)))
        })?;
        let (mut fronts, mut spills): (Vec<_>, Vec<_>) = scanned.into_iter().unzip();
        fronts.retain(|front| front.table.groups() > 0);
        spills.retain(|spill| spill.rows > 0);
        spilled |= !spills.is_empty();
        match (&fronts[..], &spills[..]) {
            ([front], []) => results.extend(job.piece(front, front.table.ids())?),
            _ => results.extend(fold_partitions(&scan, &fronts, &spills)?),
        }
    }
    Ok((results, spilled))
}

fn fold_partitions(scan: &Scan, fronts: &[Groups], spills: &[Spill]) -> Result<Vec<Piece>> {
    let Scan { job, plan, slice, .. } = scan;
    let groups: usize = fronts.iter().map(|front| front.table.groups()).sum();
    let radix = match spills {
        [] => merge_radix(groups, slice.bits),
        _ => plan.spill_shape(slice.bits).radix,
    };
    let (workers, merging) = (&job.cpu.workers, groups * ROWS_A_GROUP);
    let fronts = workers.try_map(merging, fronts.iter(), |front| {
        Ok((front, PartitionedIds::of(job.memory(), &job.coding, &front.table, radix)?))
    })?;
    let work = merging + spills.iter().map(|spill| spill.rows).sum::<usize>();
    let partitions = Queue::new(0..radix.partitions());
    let threads = workers.threads_for(work).min(radix.partitions());
    let results = workers.try_map(work, 0..threads, |_| {
        fold_each(scan, radix, &fronts, spills, std::iter::from_fn(|| partitions.take()))
    })?;
    Ok(results.into_iter().flatten().collect())
}

/// Folds one partition after another in the same table.
fn fold_each(
    Scan { job, record, .. }: &Scan,
    radix: Radix,
    fronts: &[(&Groups, PartitionedIds)],
    spills: &[Spill],
    partitions: impl Iterator<Item = usize>,
) -> Result<Vec<Piece>> {
    let (memory, coding) = (job.memory(), &job.coding);
    let mut groups = job.groups(radix.used_bits(), Window::default())?;
    let (mut grouper, mut feeder) = (Grouper::new(memory, coding)?, Feeder::new(&job.needs));
    let mut buffer = KeyBuffer::new(memory, coding.words(), BATCH)?;
    let (mut reader, mut results) = (SpillReader::new(memory, record), Vec::new());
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
        reader.read(spills, partition, |batch| {
            let ids = grouper.ids(table, batch.keys())?;
            states.set_groups(table.groups())?;
            feeder.feed(states, batch, Ids::OfRows(ids));
            Ok(())
        })?;
        results.extend(job.piece(&groups, groups.table.ids())?);
    }
    Ok(results)
}
