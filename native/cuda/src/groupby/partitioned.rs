//! Folding any selection of rows, such as those that another strategy left. Many rows are
//! partitioned: by key, by group number, or slice by slice.

use warpfold_core::fold::{Folded, Keys};
use warpfold_core::{Buffer, Column, DType, Result};

use super::ids::{self, find_groups};
use super::operator::GroupByOperator;
use super::packing::Packing;
use super::partition::{Heavy, Partitioned};
use super::passes::FoldPass;
use super::planner::{Choice, Plan, Planner};
use super::records::RecordShape;
use super::sample::{Sample, seem_narrow};
use super::selection::{Misses, Selection};
use super::sizing::{PartitionPlan, Sizing};
use super::strategy::Strategy;
use super::thresholds::*;
use super::totals::{Totals, Wanted};
use crate::abi::MOST_CHILDREN;

/// A pass's states leave a table room for at least this many groups.
const FEWEST_ENTRIES: usize = 2048;

/// The passes of a request, each with its record.
type Passes<'a> = Vec<(FoldPass<'a>, RecordShape)>;

impl<'a> GroupByOperator<'a> {
    /// Adds the groups of the rows that a strategy left. `None` if it gave up instead.
    pub fn with_rest(&self, folded: Folded, rest: Option<Selection>) -> Result<Option<Folded>> {
        match rest {
            None => Ok(None),
            Some(rest) if rest.count() == 0 => Ok(Some(folded)),
            Some(rest) => self.joined(vec![folded, self.listed(&rest)?]).map(Some),
        }
    }

    pub fn listed(&self, selection: &Selection) -> Result<Folded> {
        if selection.count() <= FEW_ROWS {
            return self.general(selection);
        }
        let planner =
            self.planner(&Sample::take(self.gpu, &self.keys, selection, SAMPLE_ROWS, 0)?)?;
        self.any_selection(selection, &planner.choose_for_rest())
    }

    pub fn planner(&self, sample: &Sample) -> Result<Planner<'_>> {
        let estimate = sample.estimate(self.gpu, &self.keys)?;
        let (keys, shared_bytes) = (self.fold.keys, self.gpu.device.shared_bytes);
        let planner =
            Planner { keys, states: &self.states, shared_bytes, estimate, may_skim: true };
        let may_skim =
            planner.heavy_keys().is_some_and(|(_, rest)| self.skimming_pass(rest).is_some());
        Ok(Planner { may_skim, ..planner })
    }

    /// The two strategies that take any selection.
    pub fn any_selection(&self, selection: &Selection, choice: &Choice) -> Result<Folded> {
        if let Plan::Partitioned(plan) = choice.plan
            && let Some(folded) = self.partitioned(selection, plan, choice.strategy)?
        {
            return Ok(folded);
        }
        self.general(selection)
    }

    /// `None` if partitioning cannot take this request after all.
    fn partitioned(
        &self,
        selection: &Selection,
        plan: PartitionPlan,
        strategy: Strategy,
    ) -> Result<Option<Folded>> {
        let Some(passes) = self.passes(plan.longest_string, strategy) else { return Ok(None) };
        let slices = match strategy {
            Strategy::Sliced => 3,
            _ => self.slices_within_budget(selection, plan, &passes),
        };
        if slices == 1 {
            return self.partition_whole(selection, plan, &passes, strategy);
        }
        let plan = PartitionPlan {
            groups: plan.groups / slices,
            collision: plan.collision * slices as f64,
            ..plan
        };
        let solve = |slice: &Selection| {
            self.partition_whole(slice, plan, &passes, strategy)?
                .map_or_else(|| self.general(slice), Ok)
        };
        self.in_slices(selection, slices, solve).map(Some)
    }

    /// The pass that can skim heavy keys from all the rows, if the request suits one.
    fn skimming_pass(&self, plan: PartitionPlan) -> Option<(FoldPass<'a>, RecordShape)> {
        let mut passes = self.passes(plan.longest_string, Strategy::Skimmed)?;
        let suits = self.states.rounds().count() == 1
            && !passes[0].1.by_id
            && self.slices_within_budget(&self.all_rows(), plan, &passes) == 1;
        let (pass, shape) = passes.pop().filter(|_| suits)?;
        let shape = RecordShape { skims: true, ..shape };
        (shape.scatter_bytes(MOST_CHILDREN) <= self.gpu.device.shared_bytes)
            .then_some((pass, shape))
    }

    /// Folds the commonest `heavy` groups of the sample while it partitions the rest.
    pub fn skimmed(
        &self,
        sample: &Sample,
        heavy: usize,
        plan: PartitionPlan,
    ) -> Result<Option<Folded>> {
        let Self { gpu, keys, states, .. } = self;
        let Some((pass, shape)) = self.skimming_pass(plan) else { return Ok(None) };
        let ranked = sample.ranked(gpu, sample.estimate(gpu, keys)?.seen())?;
        let totals = Totals::zeroed(gpu, states, heavy)?;
        let heavy =
            Heavy { representatives: ranked.slice(0, heavy * 4), planes: totals.planes_of(&pass) };
        let (rows, strategy) = (self.all_rows(), Strategy::Skimmed);
        let Some(rest) = self.partition_by_key(&rows, plan, (&pass, &shape), &heavy, strategy)?
        else {
            return Ok(None);
        };
        self.joined(vec![self.finish(&heavy.representatives, &totals, strategy)?, rest]).map(Some)
    }

    /// One pass by packed key if that will do. Otherwise the keys are replaced by group numbers,
    /// which also line up the results of several passes.
    pub fn passes(&self, longest_string: usize, strategy: Strategy) -> Option<Passes<'a>> {
        let shared_bytes = self.gpu.device.shared_bytes;
        let passes = self.states.passes(None, shared_bytes / FEWEST_ENTRIES);
        let packing = Packing::new(self.fold.keys.columns, longest_string);
        let packing =
            packing.filter(|_| passes.len() == 1 && strategy != Strategy::PartitionedById);
        let by_id = packing.is_none();
        let packing = packing.or_else(|| Packing::new(&[Column::empty(DType::INT32)], 0))?;
        let with_record = |pass: FoldPass<'a>| {
            RecordShape::new(packing.clone(), pass.shape.clone(), by_id, shared_bytes)
                .map(|shape| (pass, shape))
        };
        passes.into_iter().map(with_record).collect()
    }

    fn sizing<'s>(&self, shape: &'s RecordShape, plan: PartitionPlan, rows: usize) -> Sizing<'s> {
        let device = &self.gpu.device;
        Sizing {
            shape,
            plan,
            rows,
            shared_bytes: device.shared_bytes,
            multiprocessors: device.multiprocessors,
        }
    }

    fn slices_within_budget(
        &self,
        selection: &Selection,
        plan: PartitionPlan,
        passes: &Passes,
    ) -> usize {
        let rows = selection.count();
        let scratch = |(_, shape): &(FoldPass, RecordShape)| {
            let numbering = if shape.by_id { ids::BYTES_PER_ROW * rows } else { 0 };
            numbering.max(numbering / 2 + self.sizing(shape, plan, rows).scratch_bytes())
        };
        let bytes = |column: &Column| column.row_buffer().len() + column.string_bytes();
        let input: usize = self.fold.keys.columns.iter().chain(self.fold.inputs).map(bytes).sum();
        let budget = SCRATCH_PER_INPUT_BYTE * input + SPARE_SCRATCH;
        match passes.iter().map(scratch).max().unwrap_or(0) {
            needed if needed <= budget => 1,
            // A slice has a list of its rows too.
            needed => (needed + 4 * rows).div_ceil(budget),
        }
    }

    fn partition_whole(
        &self,
        selection: &Selection,
        plan: PartitionPlan,
        passes: &Passes,
        strategy: Strategy,
    ) -> Result<Option<Folded>> {
        match &passes[..] {
            [(pass, shape)] if !shape.by_id => {
                let attempt = |shape: &RecordShape| {
                    self.partition_by_key(
                        selection,
                        plan,
                        (pass, shape),
                        &Heavy::default(),
                        strategy,
                    )
                };
                if let Some(halved) = &shape.halved(self.gpu.device.shared_bytes)
                    && (plan.is_misled()
                        || seem_narrow(self.gpu, &pass.wide_integers(), selection)?)
                    && let Some(folded) = attempt(halved)?
                {
                    return Ok(Some(folded));
                }
                attempt(shape)
            }
            _ => self.partition_by_id(selection, plan, passes),
        }
    }

    fn partition_by_key(
        &self,
        selection: &Selection,
        plan: PartitionPlan,
        (pass, shape): (&FoldPass, &RecordShape),
        heavy: &Heavy,
        strategy: Strategy,
    ) -> Result<Option<Folded>> {
        let Self { gpu, fold, states, .. } = self;
        let sizing = self.sizing(shape, plan, selection.count());
        // Only a string longer than any that was sampled can miss, and few are.
        let misses = Misses::new(gpu, selection.count() / 512 + SAMPLE_ROWS)?;
        let Some(partitioned) =
            Partitioned::new(gpu, &sizing, fold.keys, pass, selection, (&misses, heavy))?
        else {
            return Ok(None);
        };
        let key_bytes = 4 * shape.packing.words();
        let mut capacity = sizing.result_capacity(partitioned.groups);
        let (totals, keys, groups) = loop {
            let (totals, keys) = (
                Totals::unwritten(gpu, states, capacity)?,
                gpu.pool.allocate(capacity * key_bytes)?,
            );
            match partitioned.fold(pass, &totals, &keys, capacity)? {
                None => return Ok(None),
                Some(groups) if groups <= capacity => {
                    break (totals, keys.slice(0, groups * key_bytes), groups);
                }
                Some(groups) => capacity = groups,
            }
        };
        drop(partitioned);
        let folded = Folded {
            keys: shape.packing.unpack(gpu, fold.keys.columns, keys)?,
            outputs: totals.finish(gpu, fold.outputs, Wanted::First(groups))?,
            strategy: strategy.name(),
        };
        match shape.packing.has_strings() {
            true => self.with_rest(folded, misses.read(gpu)?),
            false => Ok(Some(folded)),
        }
    }

    fn partition_by_id(
        &self,
        selection: &Selection,
        plan: PartitionPlan,
        passes: &Passes,
    ) -> Result<Option<Folded>> {
        let Self { gpu, states, .. } = self;
        let groups = find_groups(gpu, &self.keys, selection)?;
        let plan = PartitionPlan { groups: groups.count(), ..plan };
        let totals = Totals::unwritten(gpu, states, groups.count())?;
        let ids =
            Keys { columns: &[Column::fixed(DType::INT32, groups.ids.clone(), None)], dropping: 0 };
        let misses = Misses::new(gpu, 0)?;
        for (pass, shape) in passes.iter().filter(|(pass, _)| !pass.indices.is_empty()) {
            let sizing = self.sizing(shape, plan, selection.count());
            let Some(partitioned) =
                Partitioned::new(gpu, &sizing, ids, pass, selection, (&misses, &Heavy::default()))?
            else {
                return Ok(None);
            };
            if partitioned.fold(pass, &totals, &Buffer::default(), groups.count())?.is_none() {
                return Ok(None);
            }
        }
        self.finish(&groups.representatives, &totals, Strategy::PartitionedById).map(Some)
    }
}
