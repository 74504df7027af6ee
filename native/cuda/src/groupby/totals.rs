//! The states of all groups in global memory, and the result columns made from them.

use warpfold_core::fold::{Formula, Moment, Output};
use warpfold_core::{Buffer, Column, Element, Result};

use super::passes::{Pass, StateLayout};
use super::program::GroupByProgram;
use super::states::DeviceState;
use crate::copy::{mask_bytes, validity};
use crate::driver::{Argument, Grid, fields};
use crate::gpu::Gpu;

/// As many as fit a kernel's parameters with room to spare.
pub(super) const OUTPUTS_PER_LAUNCH: usize = 8;
/// Up to this many groups, one allocation holds every state. Past it each has its own, which a
/// result can take over.
const FEW_GROUPS: usize = 1 << 16;

/// `Step` in `aggregates/finish.cu`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Integer,
    Float,
    OrderedFloat,
    Row,
    ValueAtRow,
    Overflows,
    Wraps,
    IntegerMean,
    FloatMean,
    NearestMean,
    CutMean,
    ReproducibleSum,
    ReproducibleMean,
    Centre,
    MomentMean,
    Residual,
    M2,
    Variance,
    Deviation,
    Key,
}

impl Step {
    /// `state` is the first part of the formula's main state.
    fn of(output: &Output, state: DeviceState) -> Self {
        let is_float = output.dtype.element().is_some_and(Element::is_float);
        match (output.formula, state) {
            (Formula::Moment { moment, .. }, _) => match moment {
                Moment::Count => Self::Integer,
                Moment::Mean => Self::MomentMean,
                Moment::Residual => Self::Residual,
                Moment::M2 => Self::M2,
                Moment::Variance { .. } => Self::Variance,
                Moment::Deviation { .. } => Self::Deviation,
            },
            (Formula::Overflows { .. }, _) => Self::Overflows,
            (Formula::Wraps { .. }, _) => Self::Wraps,
            (Formula::IntegerMean { cut: false, .. }, _) => Self::NearestMean,
            (Formula::IntegerMean { cut: true, .. }, _) => Self::CutMean,
            (Formula::FloatMean { .. }, DeviceState::SumOfFloats) => Self::FloatMean,
            (Formula::FloatMean { .. }, DeviceState::Peak) => Self::ReproducibleMean,
            (Formula::FloatMean { .. }, DeviceState::Weight) => Self::Centre,
            (Formula::FloatMean { .. }, _) => Self::IntegerMean,
            (_, DeviceState::Peak) => Self::ReproducibleSum,
            (_, DeviceState::ExtremeRow { as_value: true, .. }) => Self::ValueAtRow,
            (_, DeviceState::ExtremeRow { .. }) => Self::Row,
            (_, DeviceState::Extreme { .. }) if is_float => Self::OrderedFloat,
            _ if is_float => Self::Float,
            _ => Self::Integer,
        }
    }
}

/// The groups that a result has.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    First(usize),
    Listed(&'a Buffer),
}

pub(crate) struct Totals<'a> {
    /// An array for each of the layout's states.
    planes: Vec<Buffer>,
    groups: usize,
    layout: &'a StateLayout<'a>,
}

impl<'a> Totals<'a> {
    /// Every state starts at its identity.
    pub fn zeroed(gpu: &Gpu, layout: &'a StateLayout<'a>, groups: usize) -> Result<Self> {
        Self::new(layout, groups, |bytes| gpu.pool.zeroed(bytes))
    }

    /// The same for few groups, in [`Self::bytes`] that are already zero.
    pub fn within(zeroed: &Buffer, layout: &'a StateLayout<'a>, groups: usize) -> Result<Self> {
        assert!(groups <= FEW_GROUPS, "one allocation holds the states");
        Self::new(layout, groups, |bytes| Ok(zeroed.slice(0, bytes)))
    }

    pub fn bytes(layout: &StateLayout, groups: usize) -> usize {
        8 * groups * layout.states.iter().map(|(state, _)| state.global_words()).sum::<usize>()
    }

    /// For a kernel that writes each state whole.
    pub fn unwritten(gpu: &Gpu, layout: &'a StateLayout<'a>, groups: usize) -> Result<Self> {
        Self::new(layout, groups, |bytes| gpu.pool.allocate(bytes))
    }

    fn new(
        layout: &'a StateLayout<'a>,
        groups: usize,
        allocate: impl Fn(usize) -> Result<Buffer>,
    ) -> Result<Self> {
        let sizes = layout.states.iter().map(|(state, _)| groups * state.global_words() * 8);
        let planes = if groups > FEW_GROUPS {
            sizes.map(allocate).collect::<Result<_>>()?
        } else {
            let (whole, mut end) = (allocate(sizes.clone().sum())?, 0);
            let next = |size| {
                end += size;
                whole.slice(end - size, size)
            };
            sizes.map(next).collect()
        };
        Ok(Self { planes, groups, layout })
    }

    /// `GlobalStates` in `aggregates/pass.cuh`.
    pub fn planes_of(&self, pass: &Pass) -> Vec<u64> {
        let mut words = Vec::new();
        for &index in &pass.indices {
            let state = self.layout.states[index].0;
            let anchors = &self.planes[index - state.anchor_distance()];
            fields![self.planes[index], state.global_words(), anchors].append(&mut words);
        }
        words.resize(words.len().max(3), 0);
        words
    }

    /// Has `launch` fold each pass of each round, given its [`Self::planes_of`].
    pub fn each_pass(
        &self,
        gpu: &Gpu,
        shared_bytes: usize,
        mut launch: impl FnMut(Pass<'a>, Vec<u64>) -> Result<()>,
    ) -> Result<()> {
        for round in self.layout.rounds() {
            if round == 2 {
                self.settle(gpu)?;
            }
            for pass in self.layout.passes(Some(round), shared_bytes) {
                let planes = self.planes_of(&pass);
                launch(pass, planes)?;
            }
        }
        Ok(())
    }

    fn settle(&self, gpu: &Gpu) -> Result<()> {
        for (index, _) in self
            .layout
            .states
            .iter()
            .enumerate()
            .filter(|(_, (state, _))| *state == DeviceState::Centre)
        {
            let (centres, weights) = (&self.planes[index], &self.planes[index - 1]);
            let module = GroupByProgram::Finish.load(gpu)?;
            // SAFETY: both arrays have a word for each group.
            unsafe {
                module.launch(
                    c"settle_centres",
                    Grid::over(self.groups),
                    &[centres, weights, &self.groups],
                )?
            };
        }
        Ok(())
    }

    pub fn finish(&self, gpu: &Gpu, outputs: &[Output], wanted: Wanted) -> Result<Vec<Column>> {
        self.finish_after(gpu, Vec::new(), outputs, wanted)
    }

    /// The keys and the outputs of the first groups in one launch, given a row of each. The keys
    /// are of fixed width and have no masks.
    pub fn finish_with_keys(
        &self,
        gpu: &Gpu,
        (keys, rows): (&[Column], &Buffer),
        outputs: &[Output],
    ) -> Result<(Vec<Column>, Vec<Column>)> {
        let (groups, mut described) = (rows.len() / 4, Vec::new());
        let mut allocate = |key: &Column| {
            let width = key.dtype().element().map_or(0, Element::width);
            let (values, mut words) = (gpu.pool.allocate(groups * width)?, Vec::new());
            fields![values, 0_u64, width, Step::Key as u64, rows, vec![0_u64; 9], key]
                .append(&mut words);
            described.push(words);
            Ok(Column::fixed(key.dtype(), values, None))
        };
        let keys = keys.iter().map(&mut allocate).collect::<Result<_>>()?;
        Ok((keys, self.finish_after(gpu, described, outputs, Wanted::First(groups))?))
    }

    /// Also writes the columns that are already `described`.
    fn finish_after(
        &self,
        gpu: &Gpu,
        mut described: Vec<Vec<u64>>,
        outputs: &[Output],
        wanted: Wanted,
    ) -> Result<Vec<Column>> {
        let (rows, listed) = match wanted {
            Wanted::First(rows) => (rows, Buffer::default()),
            Wanted::Listed(groups) => (groups.len() / 4, groups.clone()),
        };
        if rows == 0 {
            return Ok(outputs.iter().map(|output| Column::empty(output.dtype)).collect());
        }
        let mut columns = Vec::with_capacity(outputs.len());
        for output in outputs {
            let width = output.dtype.element().map_or(0, Element::width);
            let mask = gpu.pool.allocate(output.valid_count.map_or(0, |_| mask_bytes(rows)))?;
            let ready = self.plane_as_result(output, width).filter(|_| listed.is_empty());
            let written = gpu.pool.allocate(if ready.is_some() { 0 } else { rows * width })?;
            if ready.is_none() || !mask.is_empty() {
                described.push(self.describe(output, &written, &mask, width));
            }
            let values = ready.map_or(written, |plane| plane.slice(0, rows * width));
            columns.push(Column::fixed(output.dtype, values, validity(mask)));
        }
        for batch in described.chunks(OUTPUTS_PER_LAUNCH) {
            let mut items = batch.concat();
            items.resize(batch[0].len() * OUTPUTS_PER_LAUNCH, 0);
            let (module, outputs) =
                (GroupByProgram::Finish.load(gpu)?, fields![batch.len(), items]);
            // SAFETY: each output has room for every row, and the planes for every wanted group.
            unsafe { module.launch(c"finish", Grid::over(rows), &[&listed, &rows, &outputs])? };
        }
        Ok(columns)
    }

    /// The state's own array, if it already is the result's values.
    fn plane_as_result(&self, output: &Output, width: usize) -> Option<&Buffer> {
        let Formula::State(state) = output.formula else { return None };
        let index = self.layout.first_parts[state];
        let state = self.layout.states[index].0;
        let is_stored_as_it_is = matches!(Step::of(output, state), Step::Integer | Step::Float)
            && state.flipped_bits() == 0
            && width == 8 * state.global_words();
        (is_stored_as_it_is && self.groups > FEW_GROUPS).then(|| &self.planes[index])
    }

    /// `Output` in `aggregates/finish.cu`.
    fn describe(&self, output: &Output, values: &Buffer, mask: &Buffer, width: usize) -> Vec<u64> {
        let (main, count, checked_bits) = match output.formula {
            Formula::State(main)
            | Formula::Wraps { sum: main }
            | Formula::Moment { moments: main, .. } => (main, output.valid_count, 0),
            Formula::FloatMean { sum, count, .. } | Formula::IntegerMean { sum, count, .. } => {
                (sum, Some(count), 0)
            }
            Formula::Overflows { sum, element } => (sum, output.valid_count, 8 * element.width()),
        };
        let plane = |state: Option<usize>| {
            state.map_or(0, |state| self.planes[self.layout.first_parts[state]].address())
        };
        let first = self.layout.first_parts[main];
        let (state, input) = self.layout.states[first];
        let step = Step::of(output, state);
        let mut parts: Vec<_> = (first..first + 4)
            .map(|part| self.planes.get(part).map_or(0, Buffer::address))
            .collect();
        let m2s =
            self.layout.states.get(first + 4).filter(|(state, _)| *state == DeviceState::SumOfM2s);
        parts.push(m2s.map_or(0, |_| self.planes[first + 4].address()));
        if let (Step::FloatMean, Formula::FloatMean { large_sum, .. }) = (step, output.formula) {
            parts[1] = plane(large_sum);
        }
        let mut words = Vec::new();
        fields![
            values,
            mask,
            width,
            step as u64,
            parts,
            state.global_words(),
            state.flipped_bits()
        ]
        .append(&mut words);
        fields![plane(count), output.null_up_to(), checked_bits, input].append(&mut words);
        words
    }
}
