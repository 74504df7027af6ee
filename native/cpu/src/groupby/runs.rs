//! Runs of neighbouring rows with one key.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use warpfold_core::fold::{Folded, KeyedFold, Keys};
use warpfold_core::{Error, Memory, Result};

use super::grouper::Grouper;
use super::groups::{GroupByOperator, Groups, ROWS_A_GROUP};
use super::ids::group_ids;
use super::keys::{Encoder, KeyCoding, Slice};
use super::plan::{RUN_ROWS, RUNS};
use super::table::Window;
use super::words::{KeyBuffer, KeyWords};
use crate::processor::{find_zeros, vectorized};
use crate::states::{FIRST_ID, Feeder, Ids};
use crate::workers::pieces;
use crate::{BATCH, CpuBackend};

/// A share's first runs are looked up, so that keys that are not sorted are soon found out.
const CHECKED_RUNS: usize = 8192;

/// One thread's means of finding the runs in batches of packed keys.
pub struct RunFinder {
    least_mean_rows: usize,
    heads: KeyBuffer,
    /// For each row, 1 if it has the key of the one before.
    continues: Vec<u32>,
    bounds: Vec<u32>,
}

impl RunFinder {
    pub fn new(memory: &Arc<Memory>, words: usize, least_mean_rows: usize) -> Result<Self> {
        let heads = KeyBuffer::new(memory, words, BATCH)?;
        Ok(Self { least_mean_rows, heads, continues: Vec::new(), bounds: vec![0; BATCH + 1] })
    }

    /// The key of each run, and where each starts and the last ends. `None` if they are too short.
    pub fn find(&mut self, keys: KeyWords) -> Option<(KeyWords<'_>, &[u32])> {
        self.continues.clear();
        self.continues.resize(keys.len(), 1);
        self.continues[0] = 0;
        for plane in (0..keys.words).map(|word| keys.plane(word)) {
            let rows = self.continues[1..].iter_mut().zip(&plane[1..]).zip(plane);
            vectorized(
                #[inline(always)]
                || {
                    rows.for_each(|((continues, key), before)| {
                        *continues &= u32::from(key == before)
                    })
                },
            );
        }
        let runs = find_zeros(&self.continues, &mut self.bounds);
        if runs * self.least_mean_rows > keys.len() {
            return None;
        }
        let heads = self.heads.hold(keys, &self.bounds[..runs]);
        self.bounds[runs] = keys.len() as u32;
        Some((heads, &self.bounds[..=runs]))
    }
}

/// Each run is a group, so nothing is merged but the runs that cross from one share to the next.
pub fn fold_runs(cpu: &CpuBackend, fold: &KeyedFold) -> Result<Option<Folded>> {
    let operator = GroupByOperator::new(cpu, fold, KeyCoding::new(cpu, fold.keys));
    match operator.coding.packing.as_ref().map(|_| fold_shares(&operator)) {
        // Folding by key can work in slices.
        None | Some(Err(Error::OutOfMemory { .. })) => Ok(None),
        Some(result) => result,
    }
}

fn fold_shares(operator: &GroupByOperator) -> Result<Option<Folded>> {
    let (workers, rows) = (&operator.cpu.workers, operator.fold.keys.rows());
    let shares = pieces(0..rows, rows.div_ceil(workers.threads_for(rows)));
    let shares = workers.try_map(rows, shares, |rows| fold_share(operator, rows))?;
    let Some(shares) = shares.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };

    let mut kept: Vec<(Groups, Range<usize>)> = Vec::new();
    for share in shares {
        let mut ids = share.table.ids();
        if let Some((before, before_ids)) = kept.last_mut()
            && before.table.keys(before_ids.clone()).next_back()
                == share.table.keys(ids.clone()).next()
        {
            before.states.merge(&[before_ids.end as u32 - 1], &share.states, &[FIRST_ID as u32]);
            ids.start += 1;
        }
        kept.extend((!ids.is_empty()).then_some((share, ids)));
    }
    let runs: usize = kept.iter().map(|(_, ids)| ids.len()).sum();
    let is_ordered = is_strictly(operator, &kept, Ordering::Less)
        || is_strictly(operator, &kept, Ordering::Greater);
    let pieces = workers.try_map(runs * ROWS_A_GROUP, kept.into_iter(), |(share, ids)| {
        operator.piece(&share, ids)
    })?;
    let folded = operator.join(pieces.into_iter().flatten().collect(), RUNS)?;
    let keys = Keys { columns: &folded.keys, dropping: 0 };
    let are_distinct = is_ordered || group_ids(operator.cpu, keys)?.representatives.rows() == runs;
    Ok(are_distinct.then_some(folded))
}

/// One group for each run. `None` if a row is dropped, or a key is seen to have two runs.
fn fold_share(operator: &GroupByOperator, rows: Range<usize>) -> Result<Option<Groups>> {
    let (memory, coding) = (operator.memory(), &operator.coding);
    let mut groups = operator.groups(0, Window::default())?;
    let mut encoder = Encoder::new(memory, coding, Slice::default())?;
    let mut finder = RunFinder::new(memory, coding.words(), 1)?;
    let (mut grouper, mut feeder) = (Grouper::new(memory, coding)?, Feeder::new(&operator.needs));
    let (Groups { table, states }, mut ids, mut row_ids) = (&mut groups, Vec::new(), Vec::new());
    for rows in pieces(rows, BATCH) {
        let keys = Some(encoder.encode(rows.clone())).filter(|keys| keys.len() == rows.len());
        let Some((heads, bounds)) = keys.and_then(|keys| finder.find(keys)) else {
            return Ok(None);
        };
        let is_first = |key: &[u64]| (0..key.len()).all(|word| key[word] == heads.plane(word)[0]);
        let continued = usize::from(table.keys(table.ids()).next_back().is_some_and(is_first));
        let new = KeyWords {
            planes: &heads.planes[continued..],
            rows: &heads.rows[continued..],
            ..heads
        };
        let (first, end) = (table.ids().end - continued, table.ids().end + new.len());
        if table.groups() < CHECKED_RUNS {
            grouper.ids(table, new)?;
        } else {
            table.append(new)?;
        }
        if table.ids().end != end {
            return Ok(None);
        }
        ids.clear();
        ids.extend(first as u32..end as u32);
        states.set_groups(table.groups())?;
        let runs = Ids::OfRuns { ids: &ids, bounds };
        if ids.len() * RUN_ROWS <= rows.len() {
            feeder.feed(states, &rows, runs);
        } else {
            runs.expand(&mut row_ids);
            feeder.feed(states, &rows, Ids::OfRows(&row_ids));
        }
    }
    Ok(Some(groups))
}

/// Whether each key's words are in this order with the next key's, which shows that none repeats.
fn is_strictly(
    operator: &GroupByOperator,
    shares: &[(Groups, Range<usize>)],
    order: Ordering,
) -> bool {
    let in_order = |a: &[u64], b: &[u64]| {
        bytemuck::cast_slice::<_, i64>(a).cmp(bytemuck::cast_slice(b)) == order
    };
    let keys = |share: usize| shares[share].0.table.keys(shares[share].1.clone());
    let runs: usize = shares.iter().map(|(_, ids)| ids.len()).sum();
    let holds = AtomicBool::new(true);
    operator.cpu.workers.each(runs, 0..shares.len(), |share| {
        let last_before = share.checked_sub(1).and_then(|before| keys(before).next_back());
        if !last_before.into_iter().chain(keys(share)).is_sorted_by(|a, b| in_order(a, b)) {
            holds.store(false, Relaxed);
        }
    });
    holds.into_inner()
}
