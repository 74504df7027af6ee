//! What the folds over segments and over lines share: feeding rows, and joining the results.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use warpfold_core::segments::Folds;
use warpfold_core::{Column, Element, Result};

use crate::CpuBackend;
use crate::concatenate::concatenate;
use crate::lanes::{Float, convert, element_of, entries};
use crate::mask::Mask;
use crate::states::{Accumulators, Batch, Feeder, Ids, Needs, output_column};
use crate::workers::MORSEL;

/// The rows of a task, whose states stay in cache even if each row has its own.
pub const TASK_ROWS: usize = 2 * MORSEL;

pub struct SegmentFoldOperator<'a> {
    pub cpu: &'a CpuBackend,
    pub folds: &'a Folds<'a>,
    needs: Needs<'a>,
}

impl<'a> SegmentFoldOperator<'a> {
    pub fn new(cpu: &'a CpuBackend, folds: &'a Folds<'a>) -> Self {
        Self { cpu, folds, needs: Needs::new(folds.inputs, folds.states) }
    }

    pub fn states(&self, groups: usize) -> Result<Accumulators> {
        let mut states = Accumulators::new(&self.cpu.memory, self.folds.inputs, self.folds.states);
        states.set_groups(groups)?;
        Ok(states)
    }

    pub fn folder(&self, groups: usize) -> Result<Folder<'_>> {
        let (states, feeder) = (self.states(groups)?, Feeder::new(&self.needs));
        Ok(Folder { folds: self.folds, states, feeder, substituted: Vec::new() })
    }

    /// A column for each output, with a row for each id.
    pub fn piece(&self, states: &Accumulators, ids: Range<usize>) -> Result<Vec<Column>> {
        let column = |output| output_column(&self.cpu.memory, states, ids.clone(), output);
        self.folds.outputs.iter().map(column).collect()
    }

    /// Joins a column at a time, freeing its pieces, so that the result is never held twice.
    pub fn join(&self, pieces: Vec<Vec<Column>>) -> Result<Vec<Column>> {
        let mut pieces: Vec<_> = pieces.into_iter().map(Vec::into_iter).collect();
        let next = |_| match &pieces.iter_mut().flat_map(Iterator::next).collect::<Vec<_>>()[..] {
            [whole] => Ok(whole.clone()),
            columns => concatenate(self.cpu, columns),
        };
        self.folds.outputs.iter().map(next).collect()
    }
}

/// One task's states, and its means of feeding them.
pub struct Folder<'a> {
    pub states: Accumulators,
    folds: &'a Folds<'a>,
    feeder: Feeder<'a>,
    substituted: Vec<f64>,
}

impl Folder<'_> {
    pub fn feed(&mut self, rows: Range<usize>, ids: Ids) {
        let Some(substitute) = self.folds.nan_substitute else {
            return self.feeder.feed(&mut self.states, &rows, ids);
        };
        let input = &self.folds.inputs[0];
        let values = entries(input, rows.clone());
        self.substituted.resize(rows.len(), 0.0);
        let entries = &mut cast_slice_mut(&mut self.substituted)[..values.len()];
        match element_of(input) {
            Element::F32 => replace_nans(values, entries, substitute as f32),
            _ => replace_nans(values, entries, substitute),
        }
        self.feeder.feed(&mut self.states, &Substituted { rows, entries }, ids);
    }
}

fn replace_nans<F: Float>(values: &[u8], output: &mut [u8], substitute: F) {
    let replace = |value: F| if value.to_f64().is_nan() { substitute } else { value };
    convert(bytemuck::cast_slice(values), cast_slice_mut(output), replace);
}

/// Rows of the one input, with other values.
struct Substituted<'a> {
    rows: Range<usize>,
    entries: &'a [u8],
}

impl Batch for Substituted<'_> {
    fn row_numbers<'a>(&'a self, scratch: &'a mut Vec<u32>) -> &'a [u32] {
        self.rows.row_numbers(scratch)
    }

    fn entries<'a>(&'a self, _: usize, _: &'a Column) -> &'a [u8] {
        self.entries
    }

    fn discard_nulls(&self, input: usize, mask: Mask, ids: &mut [u32]) {
        self.rows.discard_nulls(input, mask, ids);
    }
}
