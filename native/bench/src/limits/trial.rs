//! What the check of one limit works with, and what it finds.

use warpfold::{Engine, MAX_ROWS, Settings};

use crate::data::{Key, UNIFORM};
use crate::measure::{Clock, Measurement};

pub(super) struct Finding {
    pub what: String,
    pub figure: f64,
    pub allowed: f64,
}

pub(super) struct Trial<'a> {
    pub engine: &'a Engine,
    pub settings: &'a Settings,
    pub rows: usize,
    pub clock: Clock,
    pub findings: Vec<Finding>,
}

impl Trial<'_> {
    pub fn percent_of_rows(&self, percent: usize) -> usize {
        (self.rows * percent / 100).clamp(1, MAX_ROWS)
    }

    /// A shortened run draws from no more keys than it has rows.
    pub fn uniform(&self, ids: u64) -> Key {
        Key::sparse(UNIFORM, ids.min(self.rows as u64))
    }

    pub fn record(&mut self, what: String, figure: f64, allowed: f64) {
        self.findings.push(Finding { what, figure, allowed });
    }

    /// Records the ratio of two times.
    pub fn compare(
        &mut self,
        what: &str,
        measured: &Measurement,
        base: &Measurement,
        allowed: f64,
    ) {
        let describe = |one: &Measurement| match one.strategy {
            "" => format!("{:.3} ms", one.median_ms()),
            strategy => format!("{:.3} ms by {strategy}", one.median_ms()),
        };
        let what = format!("{what}: {} against {}", describe(measured), describe(base));
        self.record(what, measured.median_ms() / base.median_ms(), allowed);
    }
}
