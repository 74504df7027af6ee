//! One thread's pass over rows: each is folded in the thread's front, or buffered.

use std::ops::Range;
use std::sync::Arc;

use warpfold_core::{Memory, Result};

use super::buffer::{PartitionBuffer, PartitionWriter, Record};
use super::grouper::{Found, Grouper, ids_of_rows};
use super::groups::{GroupByOperator, Groups};
use super::keys::{Encoder, Slice};
use super::lists::{LEAST_LISTED_STATES, Lister, MOST_LISTED_GROUPS, mostly_repeat};
use super::plan::{BYPASS_BATCHES, HOT_GROUPS, HOT_SHARE, Plan, USEFUL_SHARE};
use super::runs::RunFinder;
use super::table::{Table, Window};
use super::words::KeyWords;
use crate::BATCH;
use crate::states::{DISCARD, Feeder, Ids};

/// What the threads that scan one slice share.
pub struct Scan<'a> {
    pub operator: &'a GroupByOperator<'a>,
    pub plan: &'a Plan,
    pub record: &'a Record<'a>,
    pub slice: Slice,
    /// The ledger of the buffers.
    pub allowance: Arc<Memory>,
}

struct Scanner<'a> {
    scan: &'a Scan<'a>,
    front: Groups,
    /// The groups that the front may hold for now.
    limit: usize,
    /// While the front is bypassed, the batches until that is reconsidered.
    bypassed: Option<usize>,
    buffer: Option<PartitionWriter<'a>>,
    grouper: Grouper<'a>,
    runs: Option<RunFinder>,
    /// If the request is one that lists may pay for.
    lister: Option<Lister>,
    feeder: Feeder<'a>,
    row_ids: Vec<u32>,
    /// The places of a batch's disguised rows.
    dropped: Vec<u32>,
}

impl Scan<'_> {
    pub fn run(
        &self,
        batches: impl Iterator<Item = Range<usize>>,
    ) -> Result<(Groups, PartitionBuffer)> {
        let Self { operator, plan, slice, .. } = self;
        let (memory, coding, limit) = (operator.memory(), &operator.coding, plan.front_groups().0);
        let runs = plan.run_rows().map(|rows| RunFinder::new(memory, coding.words(), rows));
        let mut scanner = Scanner {
            scan: self,
            front: operator.groups(slice.bits, plan.window)?,
            limit,
            bypassed: (limit == 0).then_some(BYPASS_BATCHES),
            buffer: None,
            grouper: Grouper::new(memory, coding)?,
            runs: runs.transpose()?,
            lister: operator.needs.suit_lists(LEAST_LISTED_STATES).then(Lister::default),
            feeder: Feeder::new(&operator.needs),
            row_ids: Vec::new(),
            dropped: Vec::new(),
        };
        let mut encoder = Encoder::new(memory, coding, *slice)?;
        for rows in batches {
            if scanner.has_few_groups()
                && let Some(keys) = encoder.encode_disguised(rows.clone(), &mut scanner.dropped)
            {
                scanner.take_disguised(rows, keys)?;
                continue;
            }
            let keys = encoder.encode(rows.clone());
            if keys.len() > 0 {
                scanner.take(rows, keys)?;
            }
        }
        scanner.front.table.free_slots();
        let buffer = scanner.buffer.map(PartitionWriter::finish).transpose()?;
        Ok((scanner.front, buffer.unwrap_or_default()))
    }

    /// A thread's buffer, made when it is first needed.
    fn buffer<'a, 's>(
        &'a self,
        buffer: &'s mut Option<PartitionWriter<'a>>,
    ) -> Result<&'s mut PartitionWriter<'a>> {
        if let Some(buffer) = buffer {
            return Ok(buffer);
        }
        let shape = self.plan.buffer_shape(self.slice.bits);
        Ok(buffer.insert(PartitionWriter::new(
            self.operator.memory(),
            &self.allowance,
            self.record,
            shape,
        )?))
    }
}

impl Scanner<'_> {
    /// Whether there have been few groups, and the front would take a whole batch of new ones.
    fn has_few_groups(&self) -> bool {
        let groups = self.front.table.groups();
        groups <= MOST_LISTED_GROUPS && groups + BATCH <= self.limit && self.bypassed.is_none()
    }

    fn take_disguised(&mut self, rows: Range<usize>, keys: KeyWords) -> Result<()> {
        let Groups { table, states } = &mut self.front;
        self.row_ids.clear();
        self.row_ids.extend_from_slice(self.grouper.ids(table, keys)?);
        self.dropped.iter().for_each(|&at| self.row_ids[at as usize] = DISCARD);
        states.set_groups(table.groups())?;
        self.feeder.feed(states, &rows, by_group(&mut self.lister, &self.row_ids, table.groups()));
        Ok(())
    }

    fn take(&mut self, rows: Range<usize>, keys: KeyWords) -> Result<()> {
        if self.bypasses(keys)? {
            return self.scan.buffer(&mut self.buffer)?.push(keys, None);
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
        self.feeder.feed(states, &rows, by_group(&mut self.lister, ids, table.groups()));
        if !refused.is_empty() {
            self.scan.buffer(&mut self.buffer)?.push(keys, Some(refused))?;
            if ((keys.len() - refused.len()) as f64) < USEFUL_SHARE * keys.len() as f64 {
                self.bypassed = Some(BYPASS_BATCHES);
            }
        }
        Ok(())
    }

    /// Whether a batch goes straight to the buffer. Keys that start to repeat would crowd a few
    /// partitions, so then the front is given room for them and tried again.
    fn bypasses(&mut self, keys: KeyWords) -> Result<bool> {
        let Some(left) = self.bypassed else { return Ok(false) };
        self.bypassed = Some(left.checked_sub(1).unwrap_or(BYPASS_BATCHES));
        let (operator, most) = (self.scan.operator, self.scan.plan.front_groups().1);
        if left == 0 && most > 0 {
            let used_bits = self.scan.slice.bits;
            let mut table =
                Table::new(operator.memory(), keys.words, used_bits, Window::default())?;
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

/// The ids of a batch's rows, as lists if that pays.
fn by_group<'a>(lister: &'a mut Option<Lister>, ids: &'a [u32], groups: usize) -> Ids<'a> {
    match lister {
        Some(lister) if groups <= MOST_LISTED_GROUPS && mostly_repeat(ids) => {
            lister.list(ids, groups)
        }
        _ => Ids::OfRows(ids),
    }
}
