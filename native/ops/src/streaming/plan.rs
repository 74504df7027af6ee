//! A request as three steps on tables of keys and states: partial, merge and finish.

use warpfold_core::aggregation::Aggregation;
use warpfold_core::rows::Sequence;
use warpfold_core::{Backend, Column, DType, Result, invalid};

use super::holder::Merger;
use super::results::{Finish, Input};
use super::states::{GroupByBuilder, PartialState, Stage};
use crate::copying::concatenate;
use crate::gather::gather_all;
use crate::groupby::at_once::group_by_at_once;
use crate::groupby::request::{GroupBy, GroupByOptions, GroupOrder};
use crate::sequence::sequence;
use crate::sort::ascending_order;
use crate::table_rows;

/// A table of states has the keys, each state's columns and, if the groups are to come back in
/// input order, a last column that ascends with their first rows.
pub struct Plan {
    request: GroupBy,
    /// The first batch, without its rows.
    types: Vec<Column>,
    /// Each with the index of its input column.
    states: Vec<(usize, PartialState)>,
    finishes: Vec<Finish>,
}

impl Plan {
    /// Refuses what one call on the batch would.
    pub fn new(backend: &dyn Backend, request: &GroupBy, batch: &[Column]) -> Result<Self> {
        table_rows(batch)?;
        let types: Vec<_> = batch.iter().map(Column::emptied).collect();
        group_by_at_once(backend, &types, request)?;
        let (mut states, mut finishes) = (Vec::new(), Vec::new());
        for &(index, ref aggregation) in &request.aggregations {
            let (dtype, reproducible_sums) =
                (types[index].dtype(), request.options.reproducible_sums);
            let input = Input { states: &mut states, index, dtype, reproducible_sums };
            finishes.push(input.lower(aggregation)?);
        }
        Ok(Self { request: request.clone(), types, states, finishes })
    }

    pub fn check(&self, batch: &[Column]) -> Result<()> {
        table_rows(batch)?;
        let (found, expected) = (batch.len(), self.types.len());
        if found != expected {
            return Err(invalid!("this batch has {found} columns where the first had {expected}"));
        }
        match batch.iter().zip(&self.types).position(|(column, first)| !column.has_type_of(first)) {
            None => Ok(()),
            Some(at) => Err(invalid!(
                "column {at} is {} in this batch and {} in the first",
                batch[at].type_name(),
                self.types[at].type_name()
            )),
        }
    }

    /// The states of a batch's groups. `before` counts the rows of the earlier batches.
    pub fn partial(
        &self,
        backend: &dyn Backend,
        batch: &[Column],
        before: u64,
    ) -> Result<Vec<Column>> {
        let options = GroupByOptions {
            keys_sorted: self.keeps_input_order(),
            sorted_output: false,
            any_order: true,
            reproducible_sums: false,
            ..self.request.options.clone()
        };
        let pass = GroupByBuilder::new(backend, batch, self.request.keys.clone(), options);
        let inputs = self.states.iter().map(|&(index, _)| index).collect();
        let mut table = self.run(backend, pass, batch, inputs, Stage::Rows { before })?;
        // A list of values that were already in order shares the batch, which its owner may refill.
        for state in &mut table[self.key_count()..] {
            let is_list = |column: &Column| column.dtype() == DType::LIST;
            if (is_list(state) || state.stored_children().iter().any(is_list)) && state.rows() > 0 {
                *state = concatenate(backend, std::slice::from_ref(state))?;
            }
        }
        if self.keeps_input_order() {
            let places = Sequence::Integer { first: before.into(), step: 1 };
            table.push(sequence(backend, DType::INT64, places, table[0].rows())?);
        }
        Ok(table)
    }

    /// What puts finished groups in the order that was asked for, if any was.
    pub fn ordering(&self) -> Option<Ordering> {
        let (keys, width) = (self.key_count(), self.key_count() + self.finishes.len());
        match self.request.group_order() {
            GroupOrder::Any => None,
            GroupOrder::Ascending => Some(Ordering { by: 0..keys, width }),
            GroupOrder::Input => Some(Ordering { by: width..width + 1, width }),
        }
    }

    fn key_count(&self) -> usize {
        self.request.keys.len()
    }

    fn keeps_input_order(&self) -> bool {
        self.request.group_order() == GroupOrder::Input
    }

    /// `inputs` says where in `table` each state finds its own.
    fn run(
        &self,
        backend: &dyn Backend,
        mut pass: GroupByBuilder,
        table: &[Column],
        inputs: Vec<usize>,
        stage: Stage,
    ) -> Result<Vec<Column>> {
        let states = || self.states.iter().map(|(_, state)| state).zip(&inputs);
        states().try_for_each(|(state, &at)| state.request(&mut pass, at, stage))?;
        if matches!(stage, Stage::States) && self.keeps_input_order() {
            pass.ask(table.len() - 1, Aggregation::MIN);
        }
        let mut outputs = pass.run()?.into_iter();
        let mut columns: Vec<_> = outputs.by_ref().take(self.key_count()).collect();
        for (state, &at) in states() {
            columns.extend(state.collect(backend, &mut outputs, &table[at..], stage)?);
        }
        columns.extend(outputs);
        Ok(columns)
    }
}

impl Merger for Plan {
    fn keys<'a>(&self, table: &'a [Column]) -> &'a [Column] {
        &table[..self.key_count()]
    }

    fn is_ordered(&self) -> bool {
        false
    }

    fn merge(&self, backend: &dyn Backend, table: &[Column]) -> Result<Vec<Column>> {
        let strategy = self.request.options.strategy.clone();
        let options = GroupByOptions { strategy, any_order: true, ..GroupByOptions::default() };
        let pass = GroupByBuilder::new(backend, table, (0..self.key_count()).collect(), options);
        let mut end = self.key_count();
        let start = |(_, state): &(_, PartialState)| {
            end += state.width();
            end - state.width()
        };
        self.run(backend, pass, table, self.states.iter().map(start).collect(), Stage::States)
    }

    /// The keys, the results, and the column for input order.
    fn finish(&self, backend: &dyn Backend, table: &[Column]) -> Result<Vec<Column>> {
        let (keys, states) = table.split_at(self.key_count());
        let mut columns = keys.to_vec();
        for finish in &self.finishes {
            columns.push(finish(backend, states)?);
        }
        columns.extend(states.last().filter(|_| self.keeps_input_order()).cloned());
        Ok(columns)
    }
}

/// Sorts finished groups by some of their columns, and keeps the first `width`.
pub struct Ordering {
    by: std::ops::Range<usize>,
    width: usize,
}

impl Merger for Ordering {
    fn keys<'a>(&self, table: &'a [Column]) -> &'a [Column] {
        &table[self.by.clone()]
    }

    fn is_ordered(&self) -> bool {
        true
    }

    /// No group comes twice.
    fn merge(&self, _: &dyn Backend, table: &[Column]) -> Result<Vec<Column>> {
        Ok(table.to_vec())
    }

    fn finish(&self, backend: &dyn Backend, table: &[Column]) -> Result<Vec<Column>> {
        gather_all(backend, &table[..self.width], &ascending_order(backend, self.keys(table))?)
    }
}
