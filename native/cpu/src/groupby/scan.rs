//! One thread's pass over rows: each is folded in the thread's front, or spilled.

use std::ops::Range;
use std::sync::Arc;

use warpfold_core::{Memory, Result};

use super::grouper::{Found, Grouper, ids_of_rows};
use super::groups::{Groups, Job};
use super::keys::{Encoder, Slice};
use super::plan::{BYPASS_BATCHES, HOT_GROUPS, HOT_SHARE, Plan, USEFUL_SHARE};
use super::runs::RunFinder;
use super::spill::{Record, Spill, SpillWriter};
use super::table::{Table, Window};
use super::words::KeyWords;
use crate::states::{Feeder, Ids};

/// What the threads that scan one slice share.
pub struct Scan<'a> {
    pub job: &'a Job<'a>,
    pub plan: &'a Plan,
    pub record: &'a Record<'a>,
    pub slice: Slice,
    /// The ledger of the spills.
    pub allowance: Arc<Memory>,
}

struct Scanner<'a> {
    scan: &'a Scan<'a>,
    front: Groups,
    /// The groups that the front may hold for now.
    limit: usize,
    /// While the front is bypassed, the batches until that is reconsidered.
    bypassed: Option<usize>,
    spill: Option<SpillWriter<'a>>,
    grouper: Grouper<'a>,
    runs: Option<RunFinder>,
    feeder: Feeder<'a>,
    row_ids: Vec<u32>,
}

impl Scan<'_> {
    pub fn run(&self, batches: impl Iterator<Item = Range<usize>>) -> Result<(Groups, Spill)> {
        let Self { job, plan, slice, .. } = self;
        let (memory, coding, limit) = (job.memory(), &job.coding, plan.front_groups().0);
        let runs = plan.run_rows().map(|rows| RunFinder::new(memory, coding.words(), rows));
        let mut scanner = Scanner {
            scan: self,
            front: job.groups(slice.bits, plan.window)?,
            limit,
            bypassed: (limit == 0).then_some(BYPASS_BATCHES),
            spill: None,
            grouper: Grouper::new(memory, coding)?,
            runs: runs.transpose()?,
            feeder: Feeder::new(&job.needs),
            row_ids: Vec::new(),
        };
        let mut encoder = Encoder::new(memory, coding, *slice)?;
        for rows in batches {
            let keys = encoder.encode(rows.clone());
            if keys.len() > 0 {
                scanner.take(rows, keys)?;
            }
        }
        scanner.front.table.free_slots();
        let spill = scanner.spill.map(SpillWriter::finish).transpose()?;
        Ok((scanner.front, spill.unwrap_or_default()))
    }

    /// A thread's spill, made when it is first needed.
    fn spill<'a, 's>(
        &'a self,
        spill: &'s mut Option<SpillWriter<'a>>,
    ) -> Result<&'s mut SpillWriter<'a>> {
        if let Some(spill) = spill {
            return Ok(spill);
        }
        let shape = self.plan.spill_shape(self.slice.bits);
        Ok(spill.insert(SpillWriter::new(self.job.memory(), &self.allowance, self.record, shape)?))
    }
}

impl Scanner<'_> {
    fn take(&mut self, rows: Range<usize>, keys: KeyWords) -> Result<()> {
        if self.bypasses(keys)? {
            return self.scan.spill(&mut self.spill)?.push(keys, None);
        }
        let Groups { table, states } = &mut self.front;
        if let Some(finder) = self.runs.as_mut().filter(|_| keys.len() == rows.len())
            && let Some((heads, bounds)) = finder.find(keys)
            && table.groups() + heads.len() <= self.limit
        {
            let ids = self.grouper.ids(table, heads)?;
            states.set_groups(table.groups())?;
            self.feeder.feed(states, &rows, Ids::OfRuns { ids, bounds });
            return Ok(());
        }

        let Found { ids, refused } = self.grouper.ids_within(table, keys, self.limit)?;
        states.set_groups(table.groups())?;
        let ids = ids_of_rows(&rows, keys, ids, &mut self.row_ids);
        self.feeder.feed(states, &rows, Ids::OfRows(ids));
        if !refused.is_empty() {
            self.scan.spill(&mut self.spill)?.push(keys, Some(refused))?;
            if ((keys.len() - refused.len()) as f64) < USEFUL_SHARE * keys.len() as f64 {
                self.bypassed = Some(BYPASS_BATCHES);
            }
        }
        Ok(())
    }

    /// Whether a batch goes straight to the spill. Keys that start to repeat would crowd a few
    /// partitions, so then the front is given room for them and tried again.
    fn bypasses(&mut self, keys: KeyWords) -> Result<bool> {
        let Some(left) = self.bypassed else { return Ok(false) };
        self.bypassed = Some(left.checked_sub(1).unwrap_or(BYPASS_BATCHES));
        let (job, most) = (self.scan.job, self.scan.plan.front_groups().1);
        if left == 0 && most > 0 {
            let used_bits = self.scan.slice.bits;
            let mut table = Table::new(job.memory(), keys.words, used_bits, Window::default())?;
            self.grouper.ids(&mut table, keys)?;
            if (keys.len() - table.groups()) as f64 >= HOT_SHARE * keys.len() as f64 {
                // The limit may pass `most` by a little, as a full front would never take them.
                self.limit = (self.limit + HOT_GROUPS).min(most + HOT_GROUPS.min(most));
                self.bypassed = None;
            }
        }
        Ok(self.bypassed.is_some())
    }
}
