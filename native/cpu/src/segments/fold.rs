//! Folding segments of neighbouring rows, balanced by rows.

use std::ops::Range;

use warpfold_core::segments::Folds;
use warpfold_core::{Column, Result};

use super::Bounds;
use super::folder::{SegmentFoldOperator, TASK_ROWS};
use crate::states::{Accumulators, FIRST_ID, Ids};
use crate::workers::pieces;
use crate::{BATCH, CpuBackend};

/// The id of a task's rows of the segment that an earlier task started.
const LEADING: u32 = FIRST_ID as u32;
/// Among a task's edges, the id of the last segment that it started.
const TRAILING: u32 = LEADING + 1;

/// What a task makes of its rows.
struct Share {
    /// The results of the segments that it started, but for the last.
    closed: Option<Vec<Column>>,
    starts_any: bool,
    edges: Accumulators,
}

pub fn fold_segments(cpu: &CpuBackend, folds: &Folds, bounds: &Bounds) -> Result<Vec<Column>> {
    let (operator, rows) = (SegmentFoldOperator::new(cpu, folds), folds.rows());
    let tasks = pieces(0..rows, TASK_ROWS);
    let shares = cpu.workers.try_map(rows, tasks, |rows| fold_share(&operator, bounds, rows))?;

    let finish =
        |edges: Accumulators| operator.piece(&edges, TRAILING as usize..TRAILING as usize + 1);
    let (mut results, mut open) = (Vec::new(), None::<Accumulators>);
    for Share { closed, starts_any, edges } in shares {
        if let Some(open) = &mut open {
            open.merge(&[TRAILING], &edges, &[LEADING]);
        }
        if starts_any {
            results.extend(open.replace(edges).map(finish).transpose()?);
            results.extend(closed);
        }
    }
    results.extend(open.map(finish).transpose()?);
    operator.join(results)
}

fn fold_share(
    operator: &SegmentFoldOperator,
    bounds: &Bounds,
    rows: Range<usize>,
) -> Result<Share> {
    let starts = &bounds.0[..bounds.0.len() - 1];
    // The empty segments after the last row start in the last task.
    let started_before = |row: usize| match row == operator.folds.rows() {
        true => starts.len(),
        false => starts.partition_point(|&start| (start as usize) < row),
    };
    let starts = &starts[started_before(rows.start)..started_before(rows.end)];
    let mut folder = operator.folder(1 + starts.len())?;

    let (mut started, mut ids, mut cuts) = (0, Vec::new(), Vec::new());
    for batch in pieces(rows, BATCH) {
        let inside = starts[started..].iter().take_while(|&&start| (start as usize) < batch.end);
        cuts.clear();
        cuts.push(0);
        cuts.extend(inside.map(|&start| start - batch.start as u32));
        ids.clear();
        ids.extend((LEADING + started as u32..).take(cuts.len()));
        started += cuts.len() - 1;
        cuts.push(batch.len() as u32);
        folder.feed(batch, Ids::OfRuns { ids: &ids, bounds: &cuts });
    }

    let (first, last) = (TRAILING as usize, FIRST_ID + starts.len());
    let closed = (first < last).then(|| operator.piece(&folder.states, first..last)).transpose()?;
    let mut edges = operator.states(2)?;
    edges.merge(&[LEADING, TRAILING], &folder.states, &[LEADING, last as u32]);
    Ok(Share { closed, starts_any: !starts.is_empty(), edges })
}
