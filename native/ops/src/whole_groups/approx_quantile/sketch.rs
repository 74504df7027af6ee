//! A sketch: some of a group's values, each with a weight, and a slack.
//!
//! The weights add up to the count `n`. The weight up to any value is at most its true rank, and
//! short of it by at most the slack. Sketches are merged by putting their entries together and adding
//! their slacks. Thinning to every `s`th rank adds `s - 1`, and each time spends half of what is left
//! of `2 * n / accuracy`. A rank is then looked for half of the slack lower, so its error is at most
//! `n / accuracy` however the sketches were merged. The least and the greatest value always stay.
//!
//! As a column it is STRUCT(LIST of STRUCT(value, INT64 weight), INT64 slack).

use std::sync::Arc;

use warpfold_core::aggregation::{Aggregation, NullPolicy};
use warpfold_core::expr::{Expr, Lane, Term};
use warpfold_core::rows::Sequence;
use warpfold_core::scan::{Running, Scan};
use warpfold_core::{Backend, Column, DType, Element, Result, Segments, invalid};

use crate::derive::Derive;
use crate::dictionary::decode;
use crate::evaluate::{compute, holds};
use crate::gather::gather;
use crate::nested::masked_fields;
use crate::rows::{Picked, set_rows};
use crate::sequence::sequence;
use crate::sort::ascending_order;
use crate::spans::{Spans, any_row, number};
use crate::whole_groups::collect::Segmented;

/// A sketch for each segment. No column has a mask.
pub(super) struct Sketches {
    pub spans: Spans,
    /// In any order within a segment.
    values: Column,
    /// `None` if all are 1.
    weights: Option<Column>,
    /// This and the next have an INT64 for each segment.
    counts: Arc<Column>,
    slacks: Arc<Column>,
}

impl Sketches {
    pub fn exact(backend: &dyn Backend, values: &Column, segments: &Segments) -> Result<Self> {
        let valid = Segmented::new(backend, values, segments, NullPolicy::Exclude)?;
        let spans = valid.spans(backend)?;
        Ok(Self {
            values: decode(backend, &valid.values)?.with_validity(None),
            weights: None,
            counts: spans.each(backend, |at| number(spans.length(at).to(Lane::I64)))?.into(),
            slacks: longs(backend, 0, spans.count())?.into(),
            spans,
        })
    }

    pub fn merged(backend: &dyn Backend, states: &Column, segments: &Segments) -> Result<Self> {
        let fields = masked_fields(backend, states)?;
        let entries = Segmented::of_elements(backend, &fields[0], segments)?;
        let parts = masked_fields(backend, &entries.values)?;
        let is_foreign = |of: &[Expr]| {
            !(of[0].valid() & of[1].valid()) | of[1].term().at_most(&of[1].term().like(0))
        };
        if any_row(backend, &parts, is_foreign)?
            || any_row(backend, &fields[1..], |of| of[0].valid() & of[0].term().is_negative())?
        {
            return Err(invalid!(
                "a state of APPROX_QUANTILE has a null entry, a weight below 1 or a negative slack"
            ));
        }
        let (spans, weights) = (entries.spans(backend)?, parts[1].with_validity(None));
        let is_weighted =
            any_row(backend, &parts[1..], |of| of[0].term().like(1).less(of[0].term()))?;
        Ok(Self {
            values: parts[0].with_validity(None),
            counts: totals(backend, &spans, &weights)?,
            slacks: totals(backend, &Spans::new(backend, segments, states.rows())?, &fields[1])?,
            weights: is_weighted.then_some(weights),
            spans,
        })
    }

    pub fn into_column(self, backend: &dyn Backend) -> Result<Column> {
        let rows = self.spans.rows;
        let weights = self.weights.map_or_else(|| longs(backend, 1, rows), Ok)?;
        let entries = Column::of_fields(rows, vec![self.values, weights], None);
        let fields = vec![self.spans.lists(entries, None), Column::clone(&self.slacks)];
        Ok(Column::of_fields(self.spans.count(), fields, None))
    }

    /// Thins each sketch that would lose half of its entries by that.
    pub fn thinned(self, backend: &dyn Backend, accuracy: u32) -> Result<Self> {
        let steps = self.spans.each(backend, |segment| {
            let (count, slack) = (segment.row_of(&self.counts), segment.row_of(&self.slacks));
            let [zero, one, two] = [0, 1, 2].map(|value| count.like(value));
            let allowed = &count / Term::literal(Lane::I64, accuracy.into());
            let step = (allowed - (&slack - &slack / &two)).max(&zero) + &one;
            let half = self.spans.length(segment).to(Lane::I64) / two;
            number(half.less(&kept_of(&count, &step)).select(&one, &step))
        })?;
        let table = std::slice::from_ref(&steps);
        if !any_row(backend, table, |of| of[0].term().like(1).less(of[0].term()))? {
            return Ok(self);
        }
        let steps = Arc::new(steps);
        let (spans, values, ranks) = match &self.weights {
            None => self.every_nth_value(backend, &steps)?,
            Some(weights) => self.every_nth_entry(backend, weights, &steps)?,
        };
        let ranks = Arc::new(ranks);
        let weights = spans.each_place(backend, |_, place| {
            let (row, one) = (Term::row(), place.like(1));
            let rank = row.row_of(&ranks);
            place.is_zero().select(&rank, &(&rank - (row - one).row_of(&ranks)))
        })?;
        let slacks = spans.each(backend, |segment| {
            let step = segment.row_of(&steps);
            number(segment.row_of(&self.slacks) + &step - step.like(1))
        })?;
        Ok(Self {
            spans,
            values,
            weights: Some(weights),
            counts: self.counts,
            slacks: slacks.into(),
        })
    }

    /// The values of rank 1, 1 + step and so on, and the last; and those INT64 ranks.
    fn every_nth_value(
        &self,
        backend: &dyn Backend,
        steps: &Arc<Column>,
    ) -> Result<(Spans, Column, Column)> {
        let kept = self.spans.resized(backend, |segment| {
            kept_of(&segment.row_of(&self.counts), &segment.row_of(steps)).to(Lane::I32)
        })?;
        let places = kept.each_place(backend, |segment, place| {
            let last = (self.spans.length(segment) - place.like(1)).to(Lane::I64);
            (place.to(Lane::I64) * segment.row_of(steps)).min(&last).to(Lane::I32)
        })?;
        let ranks = compute(backend, std::slice::from_ref(&places), |of| {
            Ok(number((of[0].term() + of[0].term().like(1)).to(Lane::I64)))
        })?;
        let values = self.spans.values_at(backend, &self.values, &kept, places)?;
        Ok((kept, values, ranks))
    }

    /// The entries that hold those ranks, and the weight through each.
    fn every_nth_entry(
        &self,
        backend: &dyn Backend,
        weights: &Column,
        steps: &Arc<Column>,
    ) -> Result<(Spans, Column, Column)> {
        let Sorted { order, owners, weights, through } = self.sorted(backend, weights)?;
        let table = [owners, weights, through];
        let [segment, weight, rank] = [0, 1, 2].map(|at| Expr::stored(&table, at).term().clone());
        let (step, before) = (segment.row_of(steps), &rank - weight);
        let steps_in = |rank: &Term| (rank - rank.like(1)) / &step;
        let is_end = before.is_zero() | rank.equals(&segment.row_of(&self.counts));
        let is_kept = number(is_end | steps_in(&before).less(&steps_in(&rank)));
        let rows = set_rows(backend, &holds(backend, &table, &is_kept)?, self.spans.rows)?;
        let Picked { rows, offsets } = Picked::new(backend, rows, &self.spans.segments())?;
        Ok((
            Spans::new(backend, &Segments::Offsets(offsets), rows.rows())?,
            gather(backend, &self.values, &gather(backend, &order, &rows)?)?,
            gather(backend, &table[2], &rows)?,
        ))
    }

    /// For each row of `asked`, a value near the `I64` rank that `rank_of` makes of its place and its
    /// segment's count. Ranks count from 1, and never fall within a segment. An empty one is not asked.
    pub fn values_near(
        &self,
        backend: &dyn Backend,
        asked: &Spans,
        rank_of: impl Fn(&Term, &Term) -> Term,
    ) -> Result<Column> {
        let target = |segment: &Term, place: &Term| {
            let count = segment.row_of(&self.counts);
            let rank = rank_of(place, &count);
            let lowered = &rank - segment.row_of(&self.slacks) / count.like(2);
            rank.equals(&count).select(&rank, &lowered.max(&count.like(1)))
        };
        let Some(weights) = &self.weights else {
            let places = asked.each_place(backend, |segment, place| {
                target(segment, place).to(Lane::I32) - place.like(1)
            })?;
            return self.spans.values_at(backend, &self.values, asked, places);
        };
        let Sorted { order, through, .. } = self.sorted(backend, weights)?;
        let through = Arc::new(through);
        let rows = asked.each_place(backend, |segment, place| {
            let (start, length) = (self.spans.start(segment), self.spans.length(segment));
            let (target, before) = (target(segment, place), &start - start.like(1));
            // Each step settles a bit of the number of entries that end below the target.
            let passed = (0..i32::BITS - 1).rev().fold(start.like(0), |passed, bit| {
                let more = &passed + start.like(1 << bit);
                let is_below = (&before + &more).row_of(&through).less(&target);
                (more.less(&length) & is_below).select(&more, &passed)
            });
            start + passed
        })?;
        gather(backend, &self.values, &gather(backend, &order, &rows)?)
    }

    fn sorted(&self, backend: &dyn Backend, weights: &Column) -> Result<Sorted> {
        let (owners, segments) = (self.spans.owners(backend)?, self.spans.segments());
        let order = ascending_order(backend, &[owners.clone(), self.values.clone()])?;
        let weights = gather(backend, weights, &order)?;
        let sums = backend.scan(&Scan::new(&weights, &segments, Running::Sum, Element::I64))?;
        Ok(Sorted {
            order,
            owners,
            weights,
            through: Column::fixed(DType::INT64, sums.values, None),
        })
    }
}

/// The entries, ascending within their segments.
struct Sorted {
    order: Column,
    owners: Column,
    weights: Column,
    /// The running total of the weights.
    through: Column,
}

/// How many ranks of `count` a thinning by `step` keeps.
fn kept_of(count: &Term, step: &Term) -> Term {
    let two = count.like(2);
    count.less(&two).select(count, &((count - &two) / step + &two))
}

fn longs(backend: &dyn Backend, value: i128, rows: usize) -> Result<Column> {
    sequence(backend, DType::INT64, Sequence::Integer { first: value, step: 0 }, rows)
}

/// With 0 for a segment that has no valid term.
fn totals(backend: &dyn Backend, spans: &Spans, terms: &Column) -> Result<Arc<Column>> {
    if spans.rows == 0 {
        return longs(backend, 0, spans.count()).map(Arc::new);
    }
    let or_zero =
        |of: &[Expr]| Ok(number(of[0].valid().select(of[0].term(), &of[0].term().like(0))));
    compute(backend, &[spans.fold(backend, terms, Aggregation::SUM)?], or_zero).map(Arc::new)
}
