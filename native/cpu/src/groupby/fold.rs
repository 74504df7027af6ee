//! Folding states by key.

use std::ops::Range;

use warpfold_core::Result;
use warpfold_core::fold::{Explanation, Folded, KeyedFold};

use super::keys::Grouper;
use super::plan::{Plan, parts_for};
use super::representatives;
use super::run::{PARTITIONS, Run};
use super::table::{Table, Window};
use crate::array::Array;
use crate::gather::gather;
use crate::states::{Accumulators, Feeder, Ids, Needs, output_column};
use crate::workers::{MORSEL, Queue, pieces};
use crate::{BATCH, CpuBackend};

/// Runs are merged after about this many rows for each thread, so that their memory does not grow
/// with the input.
const WAVE_ROWS: usize = 64 * MORSEL;

/// A table with the states of its groups.
struct Groups {
    table: Table,
    states: Accumulators,
}

/// A run with the states of its groups.
struct Partial {
    run: Run,
    ids: Array<u32>,
    states: Accumulators,
}

/// What one thread has folded.
struct Local {
    groups: Groups,
    partials: Vec<Partial>,
}

struct Job<'a> {
    cpu: &'a CpuBackend,
    fold: &'a KeyedFold<'a>,
    plan: Plan<'a>,
}

pub fn fold_by_key(cpu: &CpuBackend, fold: &KeyedFold) -> Result<Folded> {
    let job = Job { cpu, fold, plan: Plan::new(cpu, fold.keys, fold.strategy) };
    let (mut parts, overflowed) = job.fold_rows()?;
    parts.iter_mut().for_each(|part| part.table.forget_keys());

    let rows = representatives(cpu, &parts.iter().map(|part| &part.table).collect::<Vec<_>>())?;
    let states: Vec<_> = parts.iter().map(|part| (&part.states, part.table.groups())).collect();
    let outputs = fold.outputs.iter().map(|output| output_column(cpu, &states, output));
    let outputs = outputs.collect::<Result<_>>()?;
    drop(parts);
    let keys =
        fold.keys.columns.iter().map(|key| gather(cpu, key, &rows)).collect::<Result<_>>()?;
    Ok(Folded { keys, outputs, strategy: job.plan.strategy(overflowed) })
}

pub fn explain(cpu: &CpuBackend, fold: &KeyedFold) -> Result<Explanation> {
    const SAMPLE_BATCHES: usize = 8;
    let (plan, rows) = (Plan::new(cpu, fold.keys, fold.strategy), fold.keys.rows());
    let mut table = Table::new(&cpu.memory, plan.coding.words(), Window::default())?;
    let (mut grouper, mut ids) = (Grouper::new(&plan.coding), Vec::new());
    for stretch in pieces(0..rows, rows.div_ceil(SAMPLE_BATCHES)) {
        let sampled = stretch.start..stretch.end.min(stretch.start + BATCH);
        ids.extend_from_slice(grouper.ids_of_rows(&mut table, sampled)?);
    }
    let mut counts = vec![0; table.groups() + 1];
    ids.iter().for_each(|&id| counts[id as usize] += 1);
    let [once, twice] = [1, 2].map(|n| counts[1..].iter().filter(|&&count| count == n).count());
    let unseen = (once * once.saturating_sub(1) / (2 * twice + 2)).min(rows - ids.len());
    let estimated_groups = table.groups() + unseen;
    Ok(Explanation {
        strategy: plan.strategy(estimated_groups > plan.local_groups && plan.window.len == 0),
        estimated_groups,
        reason: format!("{} sampled rows hold {} keys", ids.len(), table.groups()),
    })
}

impl Job<'_> {
    /// Returns tables that share no key, and whether any thread's own table overflowed.
    fn fold_rows(&self) -> Result<(Vec<Groups>, bool)> {
        let (workers, rows) = (&self.cpu.workers, self.fold.keys.rows());
        let local = |_| Ok(Local { groups: self.groups(self.plan.window)?, partials: Vec::new() });
        let mut locals = (0..workers.threads_for(rows)).map(local).collect::<Result<Vec<_>>>()?;
        let mut parts = Vec::new();
        for wave in pieces(0..rows, locals.len() * WAVE_ROWS) {
            let morsels = Queue::new(pieces(wave.clone(), MORSEL));
            workers.try_each(wave.len(), locals.iter_mut(), |local| {
                self.scan(local, std::iter::from_fn(|| morsels.take()))
            })?;
            if locals.iter().any(|local| !local.partials.is_empty()) {
                self.merge(&mut locals, &mut parts, PARTITIONS)?;
            }
        }

        let overflowed = !parts.is_empty();
        if !overflowed && locals.len() == 1 {
            return Ok((locals.into_iter().map(|local| local.groups).collect(), false));
        }
        let left = locals.iter().map(|local| local.groups.table.groups()).sum();
        workers.try_each(left, locals.iter_mut(), |local| self.set_aside(local))?;
        self.merge(&mut locals, &mut parts, parts_for(left))?;
        Ok((parts, overflowed))
    }

    fn groups(&self, window: Window) -> Result<Groups> {
        let memory = &self.cpu.memory;
        Ok(Groups {
            table: Table::new(memory, self.plan.coding.words(), window)?,
            states: Accumulators::new(memory, self.fold.inputs, self.fold.states),
        })
    }

    fn scan(&self, local: &mut Local, morsels: impl Iterator<Item = Range<usize>>) -> Result<()> {
        let mut grouper = Grouper::new(&self.plan.coding);
        let needs = Needs::new(self.fold.inputs, self.fold.states);
        let mut feeder = Feeder::new(&needs);
        for rows in morsels.flat_map(|morsel| pieces(morsel, BATCH)) {
            let Groups { table, states } = &mut local.groups;
            let ids = grouper.ids_of_rows(table, rows.clone())?;
            states.set_groups(table.groups())?;
            feeder.feed(states, &rows, Ids::OfRows(ids));
            if table.hashed_groups() > self.plan.local_groups {
                self.set_aside(local)?;
                local.groups.table.clear();
                local.groups.states.set_groups(0)?;
            }
        }
        Ok(())
    }

    /// Moves a thread's groups into a partial.
    fn set_aside(&self, local: &mut Local) -> Result<()> {
        let (run, ids) = Run::of(&self.cpu.memory, &self.plan.coding, &local.groups.table)?;
        let fresh = Accumulators::new(&self.cpu.memory, self.fold.inputs, self.fold.states);
        let states = std::mem::replace(&mut local.groups.states, fresh);
        local.partials.push(Partial { run, ids, states });
        Ok(())
    }

    /// Moves every partial into `parts`, first making `count` of those if there are none.
    fn merge(&self, locals: &mut [Local], parts: &mut Vec<Groups>, count: usize) -> Result<()> {
        if parts.is_empty() {
            *parts = (0..count).map(|_| self.groups(Window::default())).collect::<Result<_>>()?;
        }
        let partials: Vec<_> =
            locals.iter_mut().flat_map(|local| local.partials.drain(..)).collect();
        let (groups, count) = (partials.iter().map(|p| p.run.groups()).sum(), parts.len());
        self.cpu.workers.try_each(groups, parts.iter_mut().enumerate(), |(index, part)| {
            let mut grouper = Grouper::new(&self.plan.coding);
            for Partial { run, ids: from, states } in &partials {
                for positions in pieces(run.positions(index, count), BATCH) {
                    let ids = run.ids_in(&mut part.table, &mut grouper, positions.clone())?;
                    part.states.set_groups(part.table.groups())?;
                    part.states.merge(ids, states, &from[positions]);
                }
            }
            Ok(())
        })
    }
}
