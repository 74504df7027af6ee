//! Feeding batches of rows to accumulators.

use std::collections::BTreeMap;
use std::ops::Range;

use warpfold_core::fold::{Fold, State};
use warpfold_core::{Column, Element};

use super::accumulator::{DISCARD, Ids};
use super::accumulators::Accumulators;
use super::inputs::{Values, lane_for};
use crate::lanes::{Native, entries, widen};
use crate::mask::Mask;

/// A batch of rows, wherever it is kept. Only what [`Needs`] names is asked for.
pub trait Batch {
    fn row_numbers<'a>(&'a self, scratch: &'a mut Vec<u32>) -> &'a [u32];

    /// An input's values, or a dictionary's indices.
    fn entries<'a>(&'a self, input: usize, column: &'a Column) -> &'a [u8];

    /// Gives [`DISCARD`] to the rows in which an input is null.
    fn discard_nulls(&self, input: usize, mask: Mask, ids: &mut [u32]);
}

/// Rows where they lie in the inputs.
impl Batch for Range<usize> {
    fn row_numbers<'a>(&'a self, scratch: &'a mut Vec<u32>) -> &'a [u32] {
        scratch.clear();
        scratch.extend(self.start as u32..self.end as u32);
        scratch
    }

    fn entries<'a>(&'a self, _: usize, column: &'a Column) -> &'a [u8] {
        entries(column, self.clone())
    }

    fn discard_nulls(&self, _: usize, mask: Mask, ids: &mut [u32]) {
        mask.each_null(self.clone(), |at| ids[at] = DISCARD);
    }
}

/// What the states of a request read from a row.
pub struct Needs<'a> {
    pub inputs: &'a [Column],
    pub row_numbers: bool,
    /// States that read the same inputs, which are then prepared once.
    readers: Vec<Reader>,
}

struct Reader {
    inputs: Vec<usize>,
    /// For one input, the lanes that it is read in.
    lanes: Vec<Element>,
    states: Vec<usize>,
    is_of_pairs: bool,
}

impl<'a> Needs<'a> {
    pub fn new(inputs: &'a [Column], states: &[State]) -> Self {
        let (mut readers, mut row_numbers) = (BTreeMap::new(), false);
        for (index, &state) in states.iter().enumerate() {
            let (read, lane) = match state {
                State::Rows | State::FirstRow => (vec![], None),
                State::Of { input, fold } => {
                    (vec![input], lane_for(fold, inputs[input].dtype().element()))
                }
                State::MergedMoments { first, width } | State::CoMoments { first, width } => {
                    ((first..first + width).collect(), None)
                }
            };
            row_numbers |= matches!(
                state,
                State::FirstRow
                    | State::Of {
                        fold: Fold::ArgMin | Fold::ArgMax | Fold::LastArgMin | Fold::LastArgMax,
                        ..
                    }
            );
            let is_of_pairs = matches!(state, State::CoMoments { .. });
            let new =
                Reader { inputs: read.clone(), lanes: Vec::new(), states: Vec::new(), is_of_pairs };
            let reader = readers.entry(read).or_insert(new);
            reader.states.push(index);
            reader.lanes.extend(lane.filter(|lane| !reader.lanes.contains(lane)));
        }
        Self { inputs, row_numbers, readers: readers.into_values().collect() }
    }

    /// Whether this many states could be folded from lists of rows. One that skips nulls cannot.
    pub fn suit_lists(&self, states: usize) -> bool {
        let is_whole = |&input: &usize| self.inputs[input].validity().is_none();
        let readers = self.readers.iter().filter(|reader| reader.inputs.iter().all(is_whole));
        readers.map(|reader| reader.states.len()).sum::<usize>() >= states
    }

    /// Each input that is read, once, and whether its entries are read as well as its nulls.
    pub fn inputs_read(&self) -> impl Iterator<Item = (usize, bool)> {
        let mut read = BTreeMap::new();
        for Reader { inputs, lanes, .. } in &self.readers {
            for &input in inputs {
                *read.entry(input).or_default() |= inputs.len() > 1 || !lanes.is_empty();
            }
        }
        read.into_iter()
    }
}

/// One thread's means of folding batches.
pub struct Feeder<'a> {
    needs: &'a Needs<'a>,
    valid_ids: Vec<u32>,
    rows: Vec<u32>,
    lanes: (Vec<i64>, Vec<u64>, Vec<i128>, Vec<f64>),
}

impl<'a> Feeder<'a> {
    pub fn new(needs: &'a Needs<'a>) -> Self {
        Self { needs, valid_ids: Vec::new(), rows: Vec::new(), lanes: Default::default() }
    }

    /// Folds a batch of rows into the states of their `ids`.
    pub fn feed(&mut self, accumulators: &mut Accumulators, batch: &impl Batch, ids: Ids) {
        let Needs { inputs, row_numbers, readers } = self.needs;
        let rows = if *row_numbers { batch.row_numbers(&mut self.rows) } else { &[] };
        for reader in readers {
            let mut masked = false;
            for &input in &reader.inputs {
                if let Some(mask) = Mask::of(&inputs[input]) {
                    if !std::mem::replace(&mut masked, true) {
                        ids.expand(&mut self.valid_ids);
                    }
                    batch.discard_nulls(input, mask, &mut self.valid_ids);
                }
            }
            let ids = if masked { Ids::OfRows(&self.valid_ids) } else { ids };

            let entries = |input: usize| batch.entries(input, &inputs[input]);
            let (mut values, mut paired) = (Values { rows, ..Values::default() }, [&[][..]; 8]);
            match reader.inputs[..] {
                [first, ..] if reader.is_of_pairs => {
                    let doubles = reader.inputs.iter().map(|&at| bytemuck::cast_slice(entries(at)));
                    paired.iter_mut().zip(doubles).for_each(|(place, doubles)| *place = doubles);
                    (values.signed, values.paired) =
                        (bytemuck::cast_slice(entries(first)), &paired);
                }
                [counts, means, m2s, ref rest @ ..] => {
                    let floats =
                        |at| rest.get(at).map_or(&[][..], |&at| bytemuck::cast_slice(entries(at)));
                    (values.residuals, values.higher) = (floats(0), [floats(1), floats(2)]);
                    values.signed = bytemuck::cast_slice(entries(counts));
                    values.floats = bytemuck::cast_slice(entries(means));
                    values.m2s = bytemuck::cast_slice(entries(m2s));
                }
                [input] if !reader.lanes.is_empty() => {
                    let (signed, unsigned, wide, floats) = &mut self.lanes;
                    let (column, entries) = (&inputs[input], entries(input));
                    values.signed = reader.read(column, entries, signed);
                    values.unsigned = reader.read(column, entries, unsigned);
                    values.wide = reader.read(column, entries, wide);
                    values.floats = reader.read(column, entries, floats);
                }
                _ => {}
            }
            for &state in &reader.states {
                accumulators.0[state].update(ids, values);
            }
        }
    }
}

impl Reader {
    fn read<'a, L: Native>(
        &self,
        column: &Column,
        entries: &'a [u8],
        scratch: &'a mut Vec<L>,
    ) -> &'a [L] {
        if self.lanes.contains(&L::ELEMENT) { widen(column, entries, scratch) } else { &[] }
    }
}
