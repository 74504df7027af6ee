//! Time zones, as the offsets between their transitions.

use std::sync::Arc;

use super::digits::floor_over;
use super::op::Lane;
use super::term::{Table, Term};
use crate::dtype::DType;
use crate::error::Result;
use crate::invalid;

pub(super) const SECOND: i128 = 1_000_000;
pub(super) const DAY: i128 = 86_400 * SECOND;
/// The days after which the calendar, its weekdays too, repeats: 400 years.
pub(super) const ERA_DAYS: i128 = 146_097;
const MOST_OFFSET: i32 = 18 * 3600;

/// UTC by default. Inside, every time and offset is in microseconds.
#[derive(Clone, Debug, Default)]
pub struct Zone {
    first_offset: i128,
    changes: Option<Arc<Changes>>,
}

#[derive(Debug)]
struct Changes {
    instants: Arc<Table>,
    /// For each, the first local time that is read with the offset after it.
    local_times: Arc<Table>,
    /// Before each, and after the last.
    offsets: Arc<Table>,
    /// A time from this on is like the one some eras before.
    repeats_from: Option<i128>,
}

impl Zone {
    /// `transitions` has the ascending seconds since the epoch at which the offset changes, each
    /// with the new one, in seconds too. If the zone `repeats`, they end with 400 years or more of
    /// the rules that go on for ever.
    pub fn new(first_offset: i32, transitions: &[(i64, i32)], repeats: bool) -> Result<Self> {
        let offsets: Vec<_> =
            [first_offset].into_iter().chain(transitions.iter().map(|of| of.1)).collect();
        let shifts = offsets.windows(2).map(|pair| pair[0].max(pair[1]));
        let micros = |seconds: i128| i64::try_from(seconds * SECOND).ok();
        let instants = transitions.iter().map(|&(at, _)| micros(at.into()));
        let local_times = transitions
            .iter()
            .zip(shifts)
            .map(|(&(at, _), by)| micros(i128::from(at) + i128::from(by)));
        let ascending =
            |times: Option<Vec<i64>>| times.filter(|times| times.is_sorted_by(|a, b| a < b));
        let is_offset = |offset: &i32| (-MOST_OFFSET..=MOST_OFFSET).contains(offset);
        let (Some(instants), Some(local_times), true) = (
            ascending(instants.collect()),
            ascending(local_times.collect()),
            offsets.iter().all(is_offset),
        ) else {
            return Err(invalid!(
                "a time zone's transitions must ascend, and its offsets be within 18 hours"
            ));
        };
        let table = |values: &[i64]| {
            let values = bytemuck::cast_slice(values).into();
            Arc::new(Table { dtype: DType::INT64, values, offsets: Vec::new() })
        };
        let offsets: Vec<_> =
            offsets.iter().map(|&seconds| i64::from(seconds) * SECOND as i64).collect();
        let changes = instants.last().map(|&last| Changes {
            instants: table(&instants),
            local_times: table(&local_times),
            offsets: table(&offsets),
            repeats_from: repeats.then_some(i128::from(last) - DAY),
        });
        Ok(Self { first_offset: offsets[0].into(), changes: changes.map(Arc::new) })
    }

    /// This and the others take and give `I128`s, which no offset can make wrap.
    pub(super) fn local(&self, instant: &Term) -> Term {
        instant + self.offset(instant, |changes| &changes.instants)
    }

    /// As Java's `ZonedDateTime`: a time that comes twice is the earlier, and one that is skipped
    /// moves on by the gap.
    pub(super) fn instant(&self, local: &Term) -> Term {
        local - self.offset(local, |changes| &changes.local_times)
    }

    /// The instant at which the clock shows `local` with the offset of `near`, if there is one.
    pub(super) fn instant_near(&self, local: &Term, near: &Term, otherwise: &Term) -> Term {
        if self.changes.is_none() {
            return otherwise.clone();
        }
        let kept = local - (self.local(near) - near);
        self.local(&kept).equals(local).branch(&kept, otherwise)
    }

    /// The first instant of a day, whose midnight may be skipped.
    pub(super) fn start_of_day(&self, days: &Term) -> Term {
        let midnight = days.to(Lane::I128) * Term::constant(Lane::I128, DAY);
        let moved = self.instant(&midnight);
        let Some(changes) = &self.changes else { return moved };
        let within = changes.within_table(&moved);
        let latest = within.search(&changes.instants) - Term::constant(Lane::I32, 1);
        let since_gap = (&within - latest.index_into(&changes.instants)).to(Lane::I128);
        self.local(&moved).equals(&midnight).select(&moved, &(&moved - since_gap))
    }

    fn offset(&self, time: &Term, bounds: fn(&Changes) -> &Arc<Table>) -> Term {
        let Some(changes) = &self.changes else {
            return Term::literal(Lane::I128, self.first_offset);
        };
        changes
            .within_table(time)
            .search(bounds(changes))
            .index_into(&changes.offsets)
            .to(Lane::I128)
    }
}

impl Changes {
    /// An `I64` with the same offset.
    fn within_table(&self, time: &Term) -> Term {
        let time = time.max(&time.like(i64::MIN.into())).min(&time.like(i64::MAX.into()));
        let Some(end) = self.repeats_from else { return time.to(Lane::I64) };
        let past = &time - Term::literal(Lane::I128, end);
        let era = ERA_DAYS * DAY;
        let eras = (floor_over(&past, era) + time.like(1)).max(&time.like(0));
        (&time - eras * time.like(era)).to(Lane::I64)
    }
}
