//! Checking that an order column is sorted within its groups.

use std::ops::Range;

use warpfold_core::{Column, Result, Segments};

use super::reader::groups_among;
use crate::CpuBackend;
use crate::lanes::{element_of, with_native};
use crate::mask::{Mask, is_valid};
use crate::processor::vectorized;
use crate::strings::Strings;
use crate::workers::{MORSEL, pieces};

/// Each is one run of a sorted group.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Or a string.
    Number,
    NotANumber,
    Null,
}

pub fn first_out_of_order(
    cpu: &CpuBackend,
    column: &Column,
    groups: &Segments,
    descending: bool,
) -> Result<Option<usize>> {
    let whole = [0, column.rows() as u32];
    let offsets: &[u32] = match groups {
        Segments::Whole => &whole,
        Segments::Offsets(offsets) => offsets.row_buffer().host(),
    };
    let check = Check { cpu, offsets, mask: Mask::of(column), descending };
    match Strings::of(column) {
        Some(strings) => check.run(|row| strings.get(row), |_| false),
        None => with_native!(element_of(column), T => {
            let values: &[T] = column.row_buffer().host();
            check.run(|row| values[row], |rows| check.is_plainly_sorted(&values[rows]))
        }),
    }
}

struct Check<'a> {
    cpu: &'a CpuBackend,
    offsets: &'a [u32],
    mask: Option<Mask<'a>>,
    descending: bool,
}

impl Check<'_> {
    /// `is_plainly_sorted` spares some rows a closer look.
    fn run<T: PartialOrd>(
        &self,
        value: impl Fn(usize) -> T + Sync,
        is_plainly_sorted: impl Fn(Range<usize>) -> bool + Sync,
    ) -> Result<Option<usize>> {
        let rows = self.offsets[self.offsets.len() - 1] as usize;
        let found = self.cpu.workers.try_map(rows, pieces(0..rows, MORSEL), |morsel| {
            Ok(groups_among(self.offsets, morsel).find_map(|(group, own)| {
                let mut rows = own.start.max(group.start + 1)..own.end;
                if is_plainly_sorted(rows.start - 1..rows.end) {
                    return None;
                }
                rows.find(|&row| self.is_out_of_order(&value, group.start, row))
            }))
        })?;
        Ok(found.into_iter().flatten().next())
    }

    fn is_plainly_sorted<T: PartialOrd>(&self, values: &[T]) -> bool {
        let (earlier, later) = (&values[..values.len() - 1], &values[1..]);
        let (low, high) = if self.descending { (later, earlier) } else { (earlier, later) };
        self.mask.is_none()
            && vectorized(
                #[inline(always)]
                || low.iter().zip(high).fold(true, |all, (low, high)| all & (low <= high)),
            )
    }

    /// Right if the rows from the group's `first` up to this one are in order.
    #[inline(always)]
    fn is_out_of_order<T: PartialOrd>(
        &self,
        value: impl Fn(usize) -> T,
        first: usize,
        row: usize,
    ) -> bool {
        let class = |row| match value(row).partial_cmp(&value(row)) {
            _ if !is_valid(self.mask, row) => Class::Null,
            Some(_) => Class::Number,
            None => Class::NotANumber,
        };
        let own = class(row);
        if own == class(row - 1) {
            let (before, value) = (value(row - 1), value(row));
            return own == Class::Number
                && if self.descending { value > before } else { value < before };
        }
        // A third run's class can only have been that of the first or of the second.
        let second = first_failing(first..row, |at| class(at) == class(first));
        own == class(first) || (second < row && own == class(second))
    }
}

/// The first of some rows that fails a test, which only the earlier ones pass. It takes the fewer
/// steps the nearer that row is.
pub(super) fn first_failing(rows: Range<usize>, passes: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high, mut stride) = (rows.start, rows.end, 1);
    while low < high {
        let probe = low + (stride - 1).min((high - low) / 2);
        if passes(probe) {
            (low, stride) = (probe + 1, 2 * stride);
        } else {
            high = probe;
        }
    }
    low
}
