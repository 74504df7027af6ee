//! The states of all groups in global memory, and the columns of their parts.

use warpfold_core::fold::{Output, StatePart};
use warpfold_core::{Buffer, Column, DType, Element, Result, Validity};

use super::passes::{FoldPass, StateLayout};
use super::states::DeviceState;
use crate::abi::{self, GlobalStates, OUTPUTS_PER_LAUNCH, Plane, Step};
use crate::compiler::Fixed;
use crate::copy::{mask_bytes, validity};
use crate::driver::Grid;
use crate::gpu::Gpu;

/// Up to this many groups, one allocation holds every state. Past it each has its own, which a
/// result can take over.
const FEW_GROUPS: usize = 1 << 16;

impl Step {
    /// `state` is the first of those that make up the output's.
    fn of(output: &Output, state: DeviceState) -> Self {
        use DeviceState::*;
        let is_float = output.dtype.element().is_some_and(Element::is_float);
        match (output.part.of_first().unwrap_or(output.part), state) {
            (StatePart::Wraps, _) => Self::Wraps,
            (StatePart::Mean, _) => Self::Mean,
            (StatePart::M2, _) => Self::M2,
            (StatePart::M3, _) => Self::M3,
            (StatePart::M4, _) => Self::M4,
            (StatePart::Cross, _) => Self::Cross,
            (StatePart::Residual, _) => Self::Residual,
            (StatePart::LowestBin, _) => Self::LowestBin,
            (StatePart::Infinities, _) => Self::Infinities,
            (StatePart::Digits(_), _) => Self::Digits,
            // Moments stand in for these two sums.
            (StatePart::Dividend, Weight) => Self::Dividend,
            (StatePart::Value, Weight) => Self::LargeDividend,
            (_, ExtremeRow { as_value: true, .. }) => Self::ValueAtRow,
            (_, ExtremeRow { .. }) => Self::Row,
            _ if !is_float => Self::Integer,
            (_, Extreme { .. }) => Self::OrderedFloat,
            (_, SumOfIntegers { .. }) => Self::FloatOfInteger,
            _ => Self::Float,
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

    /// Those of the pass's [`GlobalStates`].
    pub fn planes_of(&self, pass: &FoldPass) -> Vec<Plane<'_>> {
        let plane = |&index: &usize| {
            let state = self.layout.states[index].0;
            let anchors = &self.planes[index - state.anchor_distance()];
            Plane { cells: &self.planes[index], words: state.global_words(), anchors }
        };
        match pass.indices.is_empty() {
            true => vec![Plane::NONE],
            false => pass.indices.iter().map(plane).collect(),
        }
    }

    /// Has `launch` fold each pass of each round, given its states.
    pub fn each_pass(
        &self,
        gpu: &Gpu,
        shared_bytes: usize,
        mut launch: impl FnMut(FoldPass<'a>, GlobalStates) -> Result<()>,
    ) -> Result<()> {
        for round in self.layout.rounds() {
            if round == 2 {
                self.settle(gpu)?;
            }
            for pass in self.layout.passes(Some(round), shared_bytes) {
                let planes = self.planes_of(&pass);
                launch(pass, GlobalStates { planes: &planes })?;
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
            let [lowest, highest] = [true, false].map(|least| {
                let limit = DeviceState::CentreLimit { least };
                let at = index + limit.anchor_distance();
                match self.layout.states.get(at) {
                    Some(&(state, _)) if state == limit => &self.planes[at],
                    _ => Buffer::EMPTY,
                }
            });
            let module = gpu.module(Fixed::Finish)?;
            // SAFETY: each array has a word for each group, but for limits that there are not.
            unsafe {
                module.launch(
                    Grid::over(self.groups),
                    abi::settle_centres { centres, weights, lowest, highest, groups: self.groups },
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
        let groups = rows.len() / 4;
        let allocate = |key: &Column| {
            Ok(Column::fixed(key.dtype(), gpu.pool.allocate(groups * width_of(key.dtype()))?, None))
        };
        let results = keys.iter().map(allocate).collect::<Result<Vec<_>>>()?;
        let described = keys.iter().zip(&results).map(|(key, result)| abi::Output {
            values: result.row_buffer(),
            mask: Buffer::EMPTY,
            width: width_of(key.dtype()),
            step: Step::Key,
            planes: std::array::from_fn(|_| rows),
            brought: Buffer::EMPTY,
            limbs: 0,
            flipped_bits: 0,
            counts: Buffer::EMPTY,
            bin: 0,
            input: key,
        });
        let outputs =
            self.finish_after(gpu, described.collect(), outputs, Wanted::First(groups))?;
        Ok((results, outputs))
    }

    /// Also writes the columns that are already `described`.
    fn finish_after(
        &self,
        gpu: &Gpu,
        described: Vec<abi::Output>,
        outputs: &[Output],
        wanted: Wanted,
    ) -> Result<Vec<Column>> {
        let (rows, groups) = match wanted {
            Wanted::First(rows) => (rows, Buffer::EMPTY),
            Wanted::Listed(groups) => (groups.len() / 4, groups),
        };
        if rows == 0 {
            return Ok(outputs.iter().map(|output| Column::empty(output.dtype)).collect());
        }
        let ready = |output| self.plane_as_result(output).filter(|_| groups.is_empty());
        let allocate = |output| {
            let &Output { dtype, valid_count, .. } = output;
            let mask = gpu.pool.allocate(valid_count.map_or(0, |_| mask_bytes(rows)))?;
            let values = match ready(output) {
                Some(plane) => plane.slice(0, rows * width_of(dtype)),
                None => gpu.pool.allocate(rows * width_of(dtype))?,
            };
            Ok(Column::fixed(dtype, values, validity(mask)))
        };
        let columns = outputs.iter().map(allocate).collect::<Result<Vec<_>>>()?;
        let mut described = described;
        for (output, column) in outputs.iter().zip(&columns) {
            let values = if ready(output).is_some() { Buffer::EMPTY } else { column.row_buffer() };
            let mask = column.validity().map_or(Buffer::EMPTY, Validity::bits);
            if !values.is_empty() || !mask.is_empty() {
                described.push(self.describe(output, values, mask));
            }
        }
        for batch in described.chunks(OUTPUTS_PER_LAUNCH) {
            // The items past the count are never read.
            let items = std::array::from_fn(|at| batch[at.min(batch.len() - 1)]);
            let outputs = abi::Outputs { count: batch.len(), items };
            let module = gpu.module(Fixed::Finish)?;
            // SAFETY: each output has room for every row, and the planes for every wanted group.
            unsafe { module.launch(Grid::over(rows), abi::finish { groups, rows, outputs })? };
        }
        Ok(columns)
    }

    /// The state's own array, if it already is the result's values.
    fn plane_as_result(&self, output: &Output) -> Option<&Buffer> {
        let index = self.layout.first_parts[output.state];
        let state = self.layout.states[index].0;
        let is_stored_as_it_is = matches!(Step::of(output, state), Step::Integer | Step::Float)
            && state.flipped_bits() == 0
            && width_of(output.dtype) == 8 * state.global_words();
        (is_stored_as_it_is && self.groups > FEW_GROUPS).then(|| &self.planes[index])
    }

    fn describe<'b>(
        &'b self,
        output: &Output,
        values: &'b Buffer,
        mask: &'b Buffer,
    ) -> abi::Output<'b> {
        let StateLayout { states, first_parts, .. } = self.layout;
        let start = first_parts[output.state];
        let next = |wanted| (start + 1..states.len()).find(|&at| states[at].0 == wanted);
        // The second values of pairs have moments of their own.
        let is_of_second = output.part.of_first().is_some() || output.part == StatePart::Cross;
        let first = next(DeviceState::Weight).filter(|_| is_of_second).unwrap_or(start);
        let (state, input) = states[first];
        let plane =
            |at: Option<usize>| at.and_then(|at| self.planes.get(at)).unwrap_or(Buffer::EMPTY);
        // The M2s of merged moments follow the states that depend on their centre.
        let after =
            (first + 2..states.len()).find(|&at| at - states[at].0.anchor_distance() != first + 1);
        let m2s = after.filter(|&at| states[at].0 == DeviceState::SumOfM2s);
        let (planes, brought) = match output.part {
            StatePart::Cross => (
                [first, start + 1, start + 2, first + 1, first + 2, first + 4],
                m2s.map(|at| at + 1),
            ),
            _ => (std::array::from_fn(|at| first + at), m2s),
        };
        abi::Output {
            values,
            mask,
            width: width_of(output.dtype),
            step: Step::of(output, state),
            planes: planes.map(|at| plane(Some(at))),
            brought: plane(brought),
            limbs: state.global_words(),
            flipped_bits: state.flipped_bits(),
            counts: plane(output.valid_count.map(|count| first_parts[count])),
            bin: if let StatePart::Digits(bin) = output.part { bin as usize } else { 0 },
            input,
        }
    }
}

fn width_of(dtype: DType) -> usize {
    dtype.element().map_or(0, Element::width)
}
