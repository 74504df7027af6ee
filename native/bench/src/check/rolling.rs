//! Expected results of windows, from exact totals and sorted lists that follow the window along.

use std::collections::VecDeque;
use std::ops::Range;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use warpfold::{DType, HostColumn};

use super::column::ExpectedColumn;
use crate::data::Values;
use crate::rolling::{Framing, Rolling, Statistic};

/// The rows that a thread takes at a time.
const SLICE_ROWS: usize = 1 << 20;
/// For sums of doubles, relative to the result.
const TOLERANCE: f64 = 1e-9;

/// Checks a result that has been cut to some rows.
pub fn check_rows(
    rolling: Rolling,
    rows: usize,
    cut: Range<usize>,
    got: &HostColumn,
) -> Result<()> {
    expected(rolling, rows, cut.clone()).check(got, cut.len(), |row| row)
}

pub(super) fn expected(rolling: Rolling, rows: usize, cut: Range<usize>) -> ExpectedColumn {
    let mut wanted = vec![0.0; cut.len()];
    wanted.par_chunks_mut(SLICE_ROWS).enumerate().for_each(|(slice, wanted)| {
        let first = cut.start + slice * SLICE_ROWS;
        if rolling.framing == Framing::Whole {
            return wanted.fill(Window::of_all(rolling.statistic, rows).result());
        }
        let mut window = Window::new(rolling.statistic, rolling.window(first, rows).start);
        for (row, wanted) in (first..).zip(wanted) {
            window.move_to(rolling.window(row, rows));
            *wanted = window.result();
        }
    });
    match rolling.statistic {
        Statistic::Sum => ExpectedColumn::integers(DType::INT64, move |row| wanted[row] as i64),
        Statistic::Mean | Statistic::Std => {
            ExpectedColumn::judged_by(DType::FLOAT64, move |row, got: Option<f64>| {
                let is_near = |got: f64| (got - wanted[row]).abs() <= TOLERANCE * wanted[row];
                ensure!(got.is_some_and(is_near), "got {got:?}, not {}", wanted[row]);
                Ok(())
            })
        }
        _ => ExpectedColumn::exactly(DType::FLOAT64, move |row| Some(wanted[row])),
    }
}

struct Window {
    statistic: Statistic,
    values: Values,
    rows: Range<usize>,
    sum: i128,
    squares: i128,
    /// For a median, all values in order. For an extreme, those that no later one beats.
    kept: VecDeque<i32>,
}

impl Window {
    fn new(statistic: Statistic, row: usize) -> Self {
        let (values, kept) = (statistic.values(), VecDeque::new());
        Self { statistic, values, rows: row..row, sum: 0, squares: 0, kept }
    }

    /// Not for a median.
    fn of_all(statistic: Statistic, rows: usize) -> Self {
        let of_slice = |first| {
            let mut window = Self::new(statistic, first);
            window.move_to(first..rows.min(first + SLICE_ROWS));
            window
        };
        let mut all = Self { rows: 0..rows, ..Self::new(statistic, 0) };
        for part in (0..rows).into_par_iter().step_by(SLICE_ROWS).map(of_slice).collect::<Vec<_>>()
        {
            (all.sum, all.squares) = (all.sum + part.sum, all.squares + part.squares);
            part.kept.into_iter().for_each(|value| all.keep(value));
        }
        all
    }

    fn move_to(&mut self, rows: Range<usize>) {
        for row in self.rows.end..rows.end {
            let value = self.count(row, 1);
            self.keep(value);
        }
        for row in self.rows.start..rows.start {
            let value = self.count(row, -1);
            if self.statistic == Statistic::Median {
                self.kept.remove(self.kept.partition_point(|&kept| kept < value));
            } else if self.kept.front() == Some(&value) {
                self.kept.pop_front();
            }
        }
        self.rows = rows;
    }

    fn count(&mut self, row: usize, times: i64) -> i32 {
        let value = self.values.unscaled(row);
        self.sum += i128::from(times * value);
        self.squares += i128::from(times * value * value);
        value as i32
    }

    fn keep(&mut self, value: i32) {
        let beats = if self.statistic == Statistic::Min { i32::lt } else { i32::gt };
        match self.statistic {
            Statistic::Median => {
                self.kept.insert(self.kept.partition_point(|&kept| kept < value), value)
            }
            Statistic::Min | Statistic::Max => {
                while self.kept.back().is_some_and(|kept| beats(&value, kept)) {
                    self.kept.pop_back();
                }
                self.kept.push_back(value);
            }
            _ => {}
        }
    }

    fn result(&self) -> f64 {
        let (count, unit) = (self.rows.len(), 10_i64.pow(self.values.places() as u32) as f64);
        let kept = |at: usize| f64::from(self.kept[at]) / unit;
        match self.statistic {
            Statistic::Sum => self.sum as f64,
            Statistic::Mean => self.sum as f64 / count as f64 / unit,
            Statistic::Std => {
                let spread = count as i128 * self.squares - self.sum * self.sum;
                (spread as f64).sqrt() / count as f64 / unit
            }
            Statistic::Min | Statistic::Max => kept(0),
            Statistic::Median => (kept((count - 1) / 2) + kept(count / 2)) / 2.0,
        }
    }
}
