//! The states of all groups in global memory, and the result columns made from them.

use warpfold_core::fold::{Formula, LARGE_SHIFT, Output};
use warpfold_core::{Buffer, Column, Element, Result};

use super::passes::StateLayout;
use super::states::DeviceState;
use crate::compiler::Program;
use crate::copy::{mask_bytes, validity};
use crate::driver::{Argument, Grid, fields};
use crate::gpu::Gpu;

/// As many as fit a kernel's parameters with room to spare.
pub(crate) const OUTPUTS_PER_LAUNCH: usize = 16;
const NO_STATE: usize = usize::MAX;

/// `Step` in `aggregates/finish.cu`.
#[derive(Clone, Copy)]
enum Step {
    Integer,
    Float,
    OrderedFloat,
    ValueAtRow,
    IntegerMean,
    FloatMean,
    CutMean,
}

pub(super) struct Totals<'a> {
    words: Buffer,
    groups: usize,
    layout: &'a StateLayout<'a>,
}

impl<'a> Totals<'a> {
    /// Every state starts at its identity.
    pub fn new(gpu: &Gpu, layout: &'a StateLayout<'a>, groups: usize) -> Result<Self> {
        Ok(Self { words: gpu.pool.zeroed(groups * layout.stride * 8)?, groups, layout })
    }

    /// `GlobalStates` in `aggregates/pass.cuh`, for the pass whose states start at this word.
    pub fn starting_at(&self, word: usize) -> Vec<u64> {
        vec![self.words.address() + 8 * word as u64, self.layout.stride as u64]
    }

    pub fn finish(&self, gpu: &Gpu, outputs: &[Output]) -> Result<Vec<Column>> {
        let groups = self.groups;
        if groups == 0 {
            return Ok(outputs.iter().map(|output| Column::empty(output.dtype)).collect());
        }
        let mut columns = Vec::with_capacity(outputs.len());
        for batch in outputs.chunks(OUTPUTS_PER_LAUNCH) {
            let mut described = Vec::new();
            for output in batch {
                let width = output.dtype.element().map_or(0, Element::width);
                let values = gpu.pool.allocate(groups * width)?;
                let mask =
                    gpu.pool.allocate(output.valid_count.map_or(0, |_| mask_bytes(groups)))?;
                fields![values, mask, width].append(&mut described);
                self.describe(output, &mut described);
                columns.push(Column::fixed(output.dtype, values, validity(mask)));
            }
            described.resize(described.len() / batch.len() * OUTPUTS_PER_LAUNCH, 0);
            let (module, outputs) = (gpu.module(Program::Finish)?, fields![batch.len(), described]);
            // SAFETY: each output has room for every group, and names states within the stride.
            unsafe {
                module.launch(
                    c"finish",
                    Grid::over(groups),
                    &[&self.words, &self.layout.stride, &groups, &outputs],
                )?;
            }
        }
        Ok(columns)
    }

    /// The fields of `Output` in `aggregates/finish.cu`, from `step` on.
    fn describe(&self, output: &Output, words: &mut Vec<u64>) {
        let (main, count, large_sum) = match output.formula {
            Formula::State(state) => (state, output.valid_count, None),
            Formula::FloatMean { sum, large_sum, count } => (sum, Some(count), large_sum),
            Formula::CutMean { sum, count } => (sum, Some(count), None),
        };
        let main = self.layout.placed[main];
        let is_float = output.dtype.element().is_some_and(Element::is_float);
        let step = match (output.formula, main.state) {
            (Formula::CutMean { .. }, _) => Step::CutMean,
            (Formula::FloatMean { .. }, DeviceState::SumOfFloats) => Step::FloatMean,
            (Formula::FloatMean { .. }, _) => Step::IntegerMean,
            (_, DeviceState::ExtremeRow { .. }) => Step::ValueAtRow,
            (_, DeviceState::Extreme { .. }) if is_float => Step::OrderedFloat,
            _ if is_float => Step::Float,
            _ => Step::Integer,
        };
        let word =
            |state: Option<usize>| state.map_or(NO_STATE, |state| self.layout.placed[state].word);
        let (limbs, flipped_bits) = (main.state.global_words(), main.state.flipped_bits());
        let large_scale = 2_f64.powi(LARGE_SHIFT);
        fields![
            step as u64,
            main.word,
            limbs,
            flipped_bits,
            word(count),
            word(large_sum),
            large_scale,
            main.input
        ]
        .append(words);
    }
}
