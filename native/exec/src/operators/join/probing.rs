//! One batch of probing rows. It may have any number of matches, so it gives them a batch at a time.

use std::ops::Range;
use std::sync::Arc;

use warpfold_core::{Backend, Result};
use warpfold_ops::evaluate::holds;
use warpfold_ops::join::{Marks, Matches, Pairs, RowSet, Rows};
use warpfold_ops::rows::select;

use super::output::{Leftover, Pace, fill};
use super::table::BuildTable;
use crate::batch::Batch;
use crate::operators::protocol::Metrics;
use crate::plan::{Alone, JoinSpec};

/// Where one match settles a row, and rows have more pairs than this, the pairs are tried in rounds.
/// Each leaves out the rows that are settled, and goes this many times as far.
const ROUND: usize = 8;

/// What all the batches of a join have in common.
pub struct Common {
    pub spec: Arc<JoinSpec>,
    pub metrics: Arc<Metrics>,
    pub threads: usize,
}

/// For rows that meet the build side a part at a time.
pub struct Pass {
    /// Those that have had a match in any part.
    pub marks: Arc<Marks>,
    pub is_last: bool,
}

pub struct Probing {
    sides: Sides,
    /// With the first that has not been given.
    pairs: Option<(Pairs, u64)>,
    rounds: Option<Rounds>,
    /// What tells the rows to give alone, after the pairs.
    matched: Option<Matched>,
    leftover: Option<Leftover>,
    pace: Pace,
}

struct Sides {
    common: Arc<Common>,
    table: Arc<BuildTable>,
    batch: Batch,
    /// Of the probing rows.
    marks: Option<Arc<Marks>>,
}

struct Rounds {
    matches: Matches,
    candidates: RowSet,
    /// The places that have been tried, among each row's pairs.
    tried: usize,
}

enum Matched {
    Known(RowSet),
    Marked,
}

impl Probing {
    pub fn start(
        backend: &dyn Backend,
        common: &Arc<Common>,
        table: &Arc<BuildTable>,
        batch: Batch,
        pass: Option<Pass>,
    ) -> Result<Self> {
        let (spec, index) = (&common.spec, &table.rows.index);
        let found = index.look_up(backend, &batch.at(&spec.probe.keys))?;
        let (candidates, alone) = (RowSet::valid_in(&found), spec.probe.alone);
        let mut matched = (alone != Alone::None && pass.as_ref().is_none_or(|pass| pass.is_last))
            .then_some(Matched::Marked);
        let (mut marks, mut pairs, mut rounds) = (pass.map(|pass| pass.marks), None, None);
        if spec.condition.is_some() {
            if marks.is_none() && alone != Alone::None {
                marks = Some(Marks::new(backend, batch.rows)?.into());
            }
            let matches = index.matches(found);
            let all = pairs.insert(matches.pairs(backend, false)?);
            if !spec.gives_pairs
                && table.marks.is_none()
                && all.count() > (ROUND * batch.rows) as u64
            {
                pairs = Some(matches.pairs_at(backend, 0..ROUND)?);
                rounds = Some(Rounds { matches, candidates, tried: ROUND });
            }
        } else {
            table.marks.iter().try_for_each(|marks| marks.mark(&found))?;
            let keeps_unmatched = spec.gives_pairs && matched.is_some() && marks.is_none();
            match &marks {
                Some(marks) => marks.mark(&candidates.rows(backend)?.listed(backend)?)?,
                None if keeps_unmatched => matched = None,
                None => matched = matched.map(|_| Matched::Known(candidates)),
            }
            if spec.gives_pairs {
                pairs = Some(index.matches(found).pairs(backend, keeps_unmatched)?);
            }
        }
        let pace = Pace::new(backend, common.threads, &[&batch, &table.rows.batch], batch.rows);
        let sides = Sides { common: Arc::clone(common), table: Arc::clone(table), batch, marks };
        Ok(Self { sides, pairs: pairs.map(|of| (of, 0)), rounds, matched, leftover: None, pace })
    }

    pub fn is_done(&self) -> bool {
        self.pairs.is_none()
            && self.rounds.is_none()
            && self.matched.is_none()
            && self.leftover.is_none()
    }

    /// A bounded amount of work, which may give no rows. A failure loses none.
    pub fn next(&mut self, backend: &dyn Backend) -> Result<Option<Batch>> {
        let metrics = Arc::clone(&self.sides.common.metrics);
        let batch = metrics.time(|| self.advance(backend))?.filter(|batch| batch.rows > 0);
        Ok(batch.inspect(|batch| metrics.count(batch.rows)))
    }

    fn advance(&mut self, backend: &dyn Backend) -> Result<Option<Batch>> {
        let Self { sides, pace, .. } = self;
        if let Some((pairs, first)) = &mut self.pairs {
            let (batch, end) = pace.run(pairs.count() - *first, |count| {
                let end = *first + count as u64;
                Ok((sides.give_pairs(backend, pairs, *first..end)?, end))
            })?;
            *first = end;
            self.pairs.take_if(|(pairs, first)| *first == pairs.count());
            return Ok(batch);
        }
        if let Some(Rounds { matches, candidates, tried }) = &mut self.rounds {
            let open = candidates.without(backend, &sides.marked()?)?;
            let open = matches.among(open.bits().expect("a difference has bits").clone());
            let pairs = open.pairs_at(backend, *tried..*tried * ROUND)?;
            *tried *= ROUND;
            self.pairs = (pairs.count() > 0).then_some((pairs, 0));
            self.rounds.take_if(|_| self.pairs.is_none());
            return Ok(None);
        }
        if let Some(matched) = &self.matched {
            (self.leftover, self.matched) = (Some(sides.leftover(backend, matched)?), None);
        }
        let (Some(leftover), spec) = (&mut self.leftover, &sides.common.spec) else {
            return Ok(None);
        };
        let batch = pace.run(leftover.count() as u64, |count| {
            leftover.next(backend, &spec.needed, [&spec.probe, &spec.build], &sides.batch, count)
        })?;
        self.leftover.take_if(|leftover| leftover.count() == 0);
        Ok(Some(batch))
    }
}

impl Sides {
    fn marked(&self) -> Result<RowSet> {
        self.marks.as_ref().expect("the probing rows have marks").marked()
    }

    fn leftover(&self, backend: &dyn Backend, matched: &Matched) -> Result<Leftover> {
        let probe = &self.common.spec.probe;
        let matched = match matched {
            Matched::Known(rows) => rows.clone(),
            Matched::Marked => self.marked()?,
        };
        if self.table.drops_null_keys {
            let kept =
                RowSet::valid_in(&self.batch.at(&probe.keys)[0]).without(backend, &matched)?;
            return Leftover::new(backend, Alone::Matched, &kept);
        }
        Leftover::new(backend, probe.alone, &matched)
    }

    fn give_pairs(
        &self,
        backend: &dyn Backend,
        of: &Pairs,
        pairs: Range<u64>,
    ) -> Result<Option<Batch>> {
        let spec = &self.common.spec;
        if pairs.is_empty() {
            return Ok(None);
        }
        if spec.condition.is_none() && !spec.needed.contains(&true) {
            return Ok(Some(Batch::blank((pairs.end - pairs.start) as usize, spec.needed.len())));
        }
        let mut rows = of.list(backend, pairs)?;
        if let Some((condition, reads)) = &spec.condition {
            let kept = holds(backend, &self.gather(backend, &rows, reads)?.table(), condition)?;
            let kept =
                select(backend, &[rows[0].listed(backend)?, rows[1].listed(backend)?], &kept)?;
            self.marks.iter().try_for_each(|marks| marks.mark(&kept[0]))?;
            self.table.marks.iter().try_for_each(|marks| marks.mark(&kept[1]))?;
            rows = [0, 1].map(|side| Rows::Listed(kept[side].clone()));
        }
        spec.gives_pairs.then(|| self.gather(backend, &rows, &spec.needed)).transpose()
    }

    fn gather(&self, backend: &dyn Backend, rows: &[Rows; 2], wanted: &[bool]) -> Result<Batch> {
        let (spec, mut output) = (&self.common.spec, Batch::blank(rows[0].count(), wanted.len()));
        fill(backend, &mut output, wanted, &spec.probe, (&self.batch, &rows[0]))?;
        fill(backend, &mut output, wanted, &spec.build, (&self.table.rows.batch, &rows[1]))?;
        Ok(output)
    }
}
