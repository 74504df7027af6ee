//! The states that a request's aggregations share, and the results that are made from them.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use warpfold_core::aggregates::{
    Definition, EmptyGroups, Folding, ResultField, StateColumn, define,
};
use warpfold_core::aggregation::Aggregation;
use warpfold_core::expr::Evaluated;
use warpfold_core::fold::{Fold, Output, State, Total};
use warpfold_core::segments::Folds;
use warpfold_core::{Backend, Column, DType, Error, Result, Validity};

use crate::derive::Derive;
use crate::nested::make_struct;
use crate::overflow::total_overflow;

/// An aggregation of some of a plan's inputs.
#[derive(Debug)]
pub(crate) struct Aggregate {
    aggregation: Aggregation,
    inputs: Vec<usize>,
    /// The result is also null for a group that has no valid row of this input.
    nulls: Option<usize>,
    pub definition: Arc<Definition>,
    /// For each of the definition's columns, its place among the plan's outputs.
    outputs: Vec<usize>,
}

impl Aggregate {
    /// `None` if the kind does not take the types of these of the `columns`.
    pub fn new(
        aggregation: &Aggregation,
        columns: &[Column],
        (inputs, nulls): (Vec<usize>, Option<usize>),
        folding: Folding,
    ) -> Option<Self> {
        let types: Vec<_> = inputs.iter().map(|&input| columns[input].dtype()).collect();
        let (aggregation, definition) =
            (aggregation.clone(), define(aggregation, &types, folding)?);
        Some(Self { aggregation, inputs, nulls, definition, outputs: Vec::new() })
    }

    /// The input and the accumulator of each sum that it reads.
    fn sums(&self) -> impl Iterator<Item = (usize, Total)> {
        self.definition.columns.iter().filter_map(|column| match column.state {
            State::Of { input, fold: Fold::Sum(total) } => Some((self.inputs[input], total)),
            _ => None,
        })
    }
}

#[derive(Debug)]
pub(crate) struct StatePlan {
    pub inputs: Vec<Column>,
    pub aggregates: Vec<Aggregate>,
    folding: Folding,
    states: Distinct<State>,
    /// The aggregates' columns, and then those of [`Self::add_first_row`].
    outputs: Vec<Output>,
    first_rows: usize,
}

impl StatePlan {
    pub fn new(inputs: Vec<Column>, aggregates: Vec<Aggregate>, folding: Folding) -> Self {
        let (states, outputs) = Default::default();
        let mut plan = Self { inputs, aggregates, folding, states, outputs, first_rows: 0 };
        plan.lay_out();
        plan
    }

    /// Adds a last INT32 output, with each group's lowest row.
    pub fn add_first_row(&mut self) {
        self.outputs.push(Output::value(self.states.place(State::FirstRow), DType::INT32));
        self.first_rows += 1;
    }

    pub fn folds(&self) -> Folds<'_> {
        let Self { inputs, states, outputs, .. } = self;
        Folds { inputs, states: &states.items, outputs, nan_substitute: None }
    }

    /// Has `run` fold the states; twice, if a watched sum raises its alarm.
    pub fn attempt<T>(&mut self, run: impl Fn(Folds) -> Result<T>) -> Result<T> {
        match run(self.folds()) {
            Err(Error::Arithmetic(_)) => {}
            outcome => return outcome,
        }
        self.folding.unwatched = true;
        self.lay_out();
        run(self.folds())
    }

    /// The result of each aggregate, from the outputs of the last attempt.
    pub fn finish(&self, backend: &dyn Backend, outputs: &[Column]) -> Result<Vec<Column>> {
        let result = |aggregate: &Aggregate| {
            let columns: Vec<_> = aggregate.outputs.iter().map(|&at| outputs[at].clone()).collect();
            finish(backend, &aggregate.definition, &columns)
        };
        self.aggregates.iter().map(result).collect()
    }

    fn lay_out(&mut self) {
        let (sums, mut outputs) = (self.share_sums(), Distinct::default());
        self.states = Distinct::default();
        let mut aggregates = std::mem::take(&mut self.aggregates);
        for aggregate in &mut aggregates {
            let place = |&column| outputs.place(self.output(aggregate, column, &sums));
            aggregate.outputs = aggregate.definition.columns.iter().map(place).collect();
        }
        (self.aggregates, self.outputs) = (aggregates, outputs.items);
        (0..std::mem::take(&mut self.first_rows)).for_each(|_| self.add_first_row());
    }

    /// An input has one sum, as wide as its most demanding aggregate needs. An aggregate that
    /// counted on an alarm is defined again if its sum has none.
    fn share_sums(&mut self) -> HashMap<usize, Total> {
        let widest = |aggregates: &[Aggregate]| {
            let mut widest = HashMap::new();
            for (input, total) in aggregates.iter().flat_map(Aggregate::sums) {
                widest.entry(input).and_modify(|kept| *kept = total.max(*kept)).or_insert(total);
            }
            widest
        };
        let (sums, unwatched) = (widest(&self.aggregates), self.folding.unwatched);
        let has_no_alarm = |(input, total)| {
            matches!(total, Total::Watched64 | Total::Watched128)
                && (unwatched || sums[&input] != total)
        };
        for aggregate in self.aggregates.iter_mut().filter(|of| of.sums().any(has_no_alarm)) {
            let inputs = (aggregate.inputs.clone(), aggregate.nulls);
            let folding = Folding { unwatched: true, ..self.folding };
            *aggregate = Aggregate::new(&aggregate.aggregation, &self.inputs, inputs, folding)
                .expect("it took these inputs before");
        }
        widest(&self.aggregates)
    }

    fn output(
        &mut self,
        Aggregate { inputs, nulls, .. }: &Aggregate,
        StateColumn { state, part, dtype }: StateColumn,
        sums: &HashMap<usize, Total>,
    ) -> Output {
        let (state, own_nulls) = match state {
            State::Of { input, fold } => {
                let input = inputs[input];
                let fold = if let Fold::Sum(_) = fold { Fold::Sum(sums[&input]) } else { fold };
                (self.place_of_fold(input, fold), state.needs_values().then_some(input))
            }
            State::MergedMoments { first, width } => {
                (self.states.place(State::MergedMoments { first: inputs[first], width }), None)
            }
            State::CoMoments { first, width } => {
                (self.states.place(State::CoMoments { first: inputs[first], width }), None)
            }
            State::Rows | State::FirstRow => (self.states.place(state), None),
        };
        let valid_count = match (own_nulls.or(*nulls), self.folding.empty_groups) {
            (Some(input), EmptyGroups::None) if self.inputs[input].validity().is_none() => None,
            (Some(input), _) => Some(self.place_of_fold(input, Fold::Count)),
            (None, EmptyGroups::Null) => Some(self.states.place(State::Rows)),
            (None, _) => None,
        };
        Output { state, part, dtype, valid_count }
    }

    /// The inputs without masks share one count.
    fn place_of_fold(&mut self, input: usize, fold: Fold) -> usize {
        let counts_rows = fold == Fold::Count && self.inputs[input].validity().is_none();
        self.states.place(if counts_rows { State::Rows } else { State::Of { input, fold } })
    }
}

/// An aggregate's result, from the columns of its definition. Each takes a pass of its own, so that
/// a GPU compiles a program for each kind and not for each request.
pub(crate) fn finish(
    backend: &dyn Backend,
    definition: &Definition,
    columns: &[Column],
) -> Result<Column> {
    let rows = columns[0].rows();
    let field = |&ResultField { dtype, column, ref program }: &ResultField| {
        let own = &columns[column];
        let evaluated = match program {
            None if own.dtype() == dtype => return Ok(own.clone()),
            None => return Ok(own.with_dtype(dtype)),
            Some(_) if rows == 0 => return Ok(Column::empty(dtype)),
            Some(program) => backend.evaluate(&program.reading(columns), rows)?,
        };
        let Evaluated::Columns(outputs) = evaluated else {
            return Err(total_overflow(definition.kind, dtype));
        };
        let valid = outputs.get(1).map(|bits| Validity::new(bits.row_buffer().clone()));
        Ok(outputs[0].with_validity(valid.or_else(|| own.validity().cloned())))
    };
    match &definition.fields.iter().map(field).collect::<Result<Vec<_>>>()?[..] {
        [result] => Ok(result.clone()),
        fields => make_struct(backend, rows, fields, fields[0].validity().cloned()),
    }
}

/// Items in the order in which each first came.
#[derive(Debug)]
struct Distinct<T> {
    items: Vec<T>,
    places: HashMap<T, usize>,
}

impl<T> Default for Distinct<T> {
    fn default() -> Self {
        Self { items: Vec::new(), places: HashMap::new() }
    }
}

impl<T: Copy + Eq + Hash> Distinct<T> {
    fn place(&mut self, item: T) -> usize {
        *self.places.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() - 1
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use warpfold_core::aggregation::NullPolicy;
    use warpfold_core::{Buffer, Validity};

    fn states(nullable: bool, aggregations: &[Aggregation]) -> Vec<State> {
        let bytes = || Buffer::from_host(vec![0_i64].into());
        let mask = nullable.then(|| Validity::new(bytes()));
        let (inputs, folding) =
            (vec![Column::fixed(DType::INT64, bytes(), mask)], Folding::default());
        let aggregate = |of| Aggregate::new(of, &inputs, (vec![0], None), folding).unwrap();
        let aggregates = aggregations.iter().map(aggregate).collect();
        StatePlan::new(inputs, aggregates, folding).states.items
    }

    #[test]
    fn a_column_has_one_count_and_one_sum_as_wide_as_any_output_needs() {
        let of = |fold| State::Of { input: 0, fold };
        let count = Aggregation::count(NullPolicy::Exclude);
        let all = [Aggregation::SUM, Aggregation::MEAN, count, Aggregation::SUM];
        let both_modes = [Aggregation::WRAPPING_SUM, Aggregation::SUM];
        assert_eq!(states(false, &both_modes[..1]), [of(Fold::Sum(Total::Int64))]);
        assert_eq!(states(false, &both_modes), [of(Fold::Sum(Total::Watched64))]);
        assert_eq!(states(false, &all), [of(Fold::Sum(Total::Int128)), State::Rows]);
        assert_eq!(states(true, &all), [of(Fold::Sum(Total::Int128)), of(Fold::Count)]);
    }
}
