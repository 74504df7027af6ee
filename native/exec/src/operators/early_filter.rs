//! A filter right above a scan, tried before the scan decodes the columns that it does not read.
//!
//! The filter's own stage still runs, on the rows that are left, and raises any error.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use warpfold_core::expr::Expr as Typed;
use warpfold_core::{Backend, Column, Validity};
use warpfold_ops::evaluate::holds;

use crate::batch::Batch;
use crate::plan::mark_reads;

/// It pays if it keeps at most this part of a batch.
const KEPT_SHARE: usize = 4;
/// After it has not, this many batches go without it.
const RESTING_BATCHES: usize = 64;

pub struct EarlyFilter {
    condition: Typed,
    /// For each slot, whether the condition reads it.
    slots: Vec<bool>,
    /// The same for each column of the scan.
    pub fields: Vec<bool>,
    resting: AtomicUsize,
}

impl EarlyFilter {
    /// `None` unless it reads some of the slots that are `scanned`, and not all.
    pub fn new(condition: &Typed, scanned: &[bool]) -> Option<Self> {
        let mut slots = vec![false; scanned.len()];
        mark_reads(condition, &mut slots);
        let fields: Vec<_> =
            slots.iter().zip(scanned).filter(|(_, is)| **is).map(|(&is_read, _)| is_read).collect();
        let is_useful = fields.contains(&true) && fields.contains(&false);
        is_useful.then(|| Self { condition: condition.clone(), slots, fields, resting: 0.into() })
    }

    /// Whether to try it on the next batch.
    pub fn is_due(&self) -> bool {
        self.resting.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err()
    }

    /// The rows to keep, by the columns that it reads; `None` for all.
    pub fn test(&self, backend: &dyn Backend, rows: usize, columns: &[Column]) -> Option<Validity> {
        let table = Batch::scattered(rows, &self.slots, columns.into()).table();
        let pays = |kept: &Validity| {
            backend.count_nulls(kept, rows).is_ok_and(|dropped| rows - dropped <= rows / KEPT_SHARE)
        };
        let kept = holds(backend, &table, &self.condition).ok().filter(pays);
        if kept.is_none() {
            self.resting.store(RESTING_BATCHES, Relaxed);
        }
        kept
    }
}
