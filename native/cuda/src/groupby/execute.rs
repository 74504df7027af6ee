//! Carries out a plan, and recovers when its sample turns out to have misled it.

use warpfold_core::fold::{Folded, may_have_wrapped};
use warpfold_core::{Buffer, Error, Result};

use super::direct::DirectPlan;
use super::ids::{Groups, find_groups, fold_by_id};
use super::operator::GroupByOperator;
use super::planner::{Choice, Plan, Planner};
use super::runs::{Runs, are_ordered};
use super::sample::Sample;
use super::selection::{Misses, Selection};
use super::shared::{KnownPlan, fold_known, table_capacity};
use super::strategy::Strategy;
use super::thresholds::*;
use super::totals::{Totals, Wanted};
use crate::abi::{Census, Known, Numbering};
use crate::copy::truncated;

#[cfg(feature = "testing")]
const MISLED_SAMPLE_ROWS: usize = 4;
/// When memory runs out, the rows are cut into this many slices, and those again, this many times.
const SLICES_PER_RETRY: usize = 4;
const MOST_RETRIES: usize = 3;

impl GroupByOperator<'_> {
    pub fn run(&self) -> Result<Folded> {
        self.prepare();
        let rows = self.all_rows();
        self.sliced_if_short_of_memory(&rows, MOST_RETRIES, &|| {
            let sample = self.first_sample()?;
            if let Some(folded) = self.hoping_for_few_groups(&sample)? {
                return Ok(folded);
            }
            let (sample, planner, choice) = self.plan(sample)?;
            let folded = match &choice.plan {
                Plan::Known(plan) => {
                    self.known(&sample, planner.estimate.seen(), plan, choice.strategy)?
                }
                Plan::Direct(plan) => self.direct(plan, choice.strategy)?,
                Plan::Skimmed { heavy, rest } => self.skimmed(&sample, *heavy, *rest)?,
                Plan::Runs => Some(self.runs()?),
                Plan::Partitioned(_) | Plan::General => return self.any_selection(&rows, &choice),
            };
            folded.map_or_else(|| self.any_selection(&rows, &planner.choose_for_rest()), Ok)
        })
    }

    pub fn first_sample(&self) -> Result<Sample> {
        let count = match self.forced {
            #[cfg(feature = "testing")]
            Some(Strategy::SharedMisled) => MISLED_SAMPLE_ROWS,
            _ => (self.fold.keys.rows() / 64).clamp(SAMPLE_ROWS / 4, SAMPLE_ROWS),
        };
        let hoped_totals = Totals::bytes(&self.states, HOPED_GROUPS);
        Sample::take(self.gpu, &self.keys, &self.all_rows(), count, hoped_totals)
    }

    /// Plans for all the rows, from this sample or a larger one.
    pub fn plan(&self, mut sample: Sample) -> Result<(Sample, Planner<'_>, Choice)> {
        let mut planner = self.planner(&sample)?;
        let larger = match self.forced {
            #[cfg(feature = "testing")]
            Some(Strategy::SharedMisled) => None,
            _ => planner.larger_sample(),
        };
        if let Some(count) = larger {
            sample = Sample::take(self.gpu, &self.keys, &self.all_rows(), count, 0)?;
            planner = self.planner(&sample)?;
        }
        let choice =
            self.forced.map_or_else(|| planner.choose(), |strategy| planner.force(strategy));
        log::trace!("{choice:?} from {:?}", planner.estimate);
        Ok((sample, planner, choice))
    }

    /// Queues a whole fold without waiting for the sample, which saves a third of a small
    /// call. `None` if there turn out to be too many groups.
    fn hoping_for_few_groups(&self, sample: &Sample) -> Result<Option<Folded>> {
        let Self { gpu, fold, states, .. } = self;
        let rows = fold.keys.rows();
        let groups = HOPED_GROUPS.min(rows);
        let packing = self.foreseen_packing();
        let fits = || groups <= table_capacity(packing.as_ref(), states, gpu.device.shared_bytes);
        let needs_skew = rows > FEW_ROWS && states.states.iter().any(|(state, _)| state.retries());
        if needs_skew || self.forced.is_some() || packing.is_none() || !fits() {
            return Ok(None);
        }
        let (top_share, clustering, miss_capacity) = (0.0, 0.0, (rows / 32).min(FEW_ROWS));
        let plan = KnownPlan {
            packing,
            groups,
            hot: if rows > FEW_ROWS { groups } else { 0 },
            classes: 1,
            top_share,
            clustering,
            combine: None,
            miss_capacity: Some(miss_capacity),
        };
        let representatives = &sample.representatives.slice(0, groups * 4);
        let known = Known { representatives, count: groups, counted: &sample.census };
        let misses = Misses::with_tally(gpu, miss_capacity, sample.miss_tally())?;
        let totals = Totals::within(&sample.spare, states, groups)?;
        // The alarm comes back with the census, since another copy would slow a small call.
        states.alarm.redirected(sample.alarm(), || {
            fold_known(gpu, (fold.keys, &self.keys), &totals, &plan, known, &misses)
        })?;
        let mut folded = self.finish(representatives, &totals, Strategy::Shared)?;
        // With many rows the hope often fails, and then the planner should not have to wait again.
        let Census { groups: found, misses: tally, alarm, .. } = match rows {
            ..=FEW_ROWS => gpu.read(&sample.census)?,
            _ => sample.estimate(gpu, &self.keys)?.census,
        };
        if found as usize > groups {
            return Ok(None);
        }
        if alarm != 0 {
            return Err(may_have_wrapped());
        }
        for column in folded.keys.iter_mut().chain(&mut folded.outputs) {
            *column = truncated(column, found as usize);
        }
        self.with_rest(folded, misses.listed(tally))
    }

    fn known(
        &self,
        sample: &Sample,
        seen: usize,
        plan: &KnownPlan,
        strategy: Strategy,
    ) -> Result<Option<Folded>> {
        let Self { gpu, fold, states, .. } = self;
        let is_one_tier = plan.groups == seen && [0, seen].contains(&plan.hot);
        let representatives =
            if is_one_tier { sample.representatives.clone() } else { sample.ranked(gpu, seen)? };
        let representatives = &representatives.slice(0, plan.groups * 4);
        let known = Known { representatives, count: plan.groups, counted: Buffer::EMPTY };
        let misses = match plan.miss_capacity {
            Some(capacity) => Misses::new(gpu, capacity)?,
            None => Misses::marked(gpu, fold.keys.rows())?,
        };
        let totals = Totals::zeroed(gpu, states, plan.groups)?;
        let combined = fold_known(gpu, (fold.keys, &self.keys), &totals, plan, known, &misses)?;
        let strategy = match strategy {
            Strategy::Shared if combined => Strategy::SharedCombining,
            Strategy::Shared if plan.packing.is_none() => Strategy::SharedHashed,
            _ => strategy,
        };
        // Queued before the misses are read, since there seldom are any.
        let folded = self.finish(representatives, &totals, strategy)?;
        self.with_rest(folded, misses.read(gpu)?)
    }

    fn direct(&self, plan: &DirectPlan, strategy: Strategy) -> Result<Option<Folded>> {
        let Self { gpu, fold, states, .. } = self;
        let misses = Misses::new(gpu, plan.miss_capacity)?;
        let (totals, indices) = plan.fold(gpu, fold.keys, states, &misses)?;
        let keys = vec![plan.keys(gpu, &fold.keys.columns[0], &indices)?];
        let outputs = totals.finish(gpu, fold.outputs, Wanted::Listed(&indices))?;
        self.with_rest(Folded { keys, outputs, strategy: strategy.name() }, misses.read(gpu)?)
    }

    fn runs(&self) -> Result<Folded> {
        let marks = Runs::mark(self.gpu, self.fold.keys, &self.keys)?;
        let runs = Runs::list(self.gpu, marks, self.fold.keys.rows())?;
        let Groups { representatives, ids } = find_groups(self.gpu, &self.keys, &runs.selection())?;
        self.by_id(
            &self.all_rows(),
            Numbering { ids: &ids, ..runs.numbering() },
            &representatives,
            Strategy::Runs,
        )
    }

    /// The groups in input order, if each is one run.
    pub fn distinct_runs(&self) -> Result<Option<Folded>> {
        let Self { gpu, keys, .. } = self;
        if self.fold.keys.dropping_columns().iter().any(|key| key.validity().is_some()) {
            return Ok(None);
        }
        // Few groups can be folded and put in order with no scratch that follows the rows.
        let rows = self.fold.keys.rows();
        let costs_too_much = |runs| -> Result<bool> {
            Ok(Runs::scratch_bytes(rows, runs) > SPARE_SCRATCH
                && self.planner(&self.first_sample()?)?.has_few_groups())
        };
        if costs_too_much(0)? {
            return Ok(None);
        }
        let marks = Runs::mark(gpu, self.fold.keys, keys)?;
        if costs_too_much(marks.count)? {
            return Ok(None);
        }
        let runs = Runs::list(gpu, marks, rows)?;
        let (starts, run_keys) = (runs.selection(), self.keys_at(&runs.starts)?);
        if !are_ordered(gpu, &run_keys)?
            && find_groups(gpu, keys, &starts)?.count() < starts.count()
        {
            return Ok(None);
        }
        let totals =
            fold_by_id(gpu, &self.states, &self.all_rows(), runs.numbering(), starts.count())?;
        let outputs = totals.finish(gpu, self.fold.outputs, Wanted::First(starts.count()))?;
        Ok(Some(Folded { keys: run_keys, outputs, strategy: Strategy::Runs.name() }))
    }

    fn sliced_if_short_of_memory(
        &self,
        selection: &Selection,
        retries: usize,
        attempt: &dyn Fn() -> Result<Folded>,
    ) -> Result<Folded> {
        match attempt() {
            Err(Error::OutOfMemory { .. }) if retries > 0 && selection.count() > SAMPLE_ROWS => {
                log::debug!("memory ran out for {} rows; working in slices", selection.count());
                self.in_slices(selection, SLICES_PER_RETRY, |slice| {
                    self.sliced_if_short_of_memory(slice, retries - 1, &|| self.listed(slice))
                })
            }
            // Few rows may still have a wide range of keys to index.
            Err(Error::OutOfMemory { .. }) if retries == MOST_RETRIES => self.general(selection),
            result => result,
        }
    }
}
