//! Lowers aggregations to the states that they share, and decides their result types.

use crate::aggregation::{Aggregation, NullPolicy, Parameters};
use crate::dtype::Family::{Bool, Decimal, Duration, Float, Integer};
use crate::fold::{Fold, Formula, Output, State, Total};
use crate::kind::{Context, Kind};
use crate::{Column, DType, Element, Result, unsupported};

#[derive(Debug, Default)]
pub(super) struct StatePlan {
    pub inputs: Vec<Column>,
    pub states: Vec<State>,
    pub outputs: Vec<Output>,
}

impl StatePlan {
    /// Returns the index by which [`Self::add`] names the column.
    pub fn add_input(&mut self, column: Column) -> usize {
        self.inputs.push(column);
        self.inputs.len() - 1
    }

    /// Adds an output for a group-by aggregation, or refuses it.
    pub fn add(&mut self, input: usize, aggregation: &Aggregation) -> Result<()> {
        let (kind, dtype) = (aggregation.kind(), self.inputs[input].dtype());
        let refusal = || unsupported!("group-by does not support {} of {dtype}", kind.name());
        if !kind.is_allowed_in(Context::GroupBy) {
            return Err(unsupported!("{} is not a group-by aggregation", kind.name()));
        }
        if let Kind::Count | Kind::WideCount = kind {
            let count = match aggregation.parameters() {
                Parameters::Nulls(NullPolicy::Include) => self.state(State::Rows),
                _ => self.valid_count(input),
            };
            self.add_plain(count, if kind == Kind::Count { DType::INT32 } else { DType::INT64 });
            return Ok(());
        }

        let element = dtype.element().ok_or_else(refusal)?;
        let family = dtype.family();
        let promoted = if matches!(family, Integer | Bool) { DType::INT64 } else { dtype };
        let (dtype, formula) = match (kind, family) {
            (Kind::Min, _) => (dtype, Formula::State(self.fold(input, Fold::Min))),
            (Kind::Max, _) => (dtype, Formula::State(self.fold(input, Fold::Max))),
            (Kind::Product, Integer | Bool | Float) => {
                (promoted, Formula::State(self.fold(input, Fold::Product)))
            }
            (Kind::SumOfSquares, Integer | Bool | Float) => {
                (promoted, Formula::State(self.fold(input, Fold::SumOfSquares)))
            }
            (Kind::Sum, Integer | Bool | Float | Decimal | Duration) => {
                (promoted, Formula::State(self.sum(input, wrapping_total(element))))
            }
            (Kind::WideSum, Integer | Decimal) if element != Element::I128 => (
                DType::decimal128(dtype.scale()),
                Formula::State(self.sum(input, exact_total(element))),
            ),
            (Kind::Mean, Integer | Bool | Float) => {
                let sum = self.sum(input, exact_total(element));
                let large_sum = (element == Element::F64).then(|| self.fold(input, Fold::LargeSum));
                (
                    DType::FLOAT64,
                    Formula::FloatMean { sum, large_sum, count: self.valid_count(input) },
                )
            }
            (Kind::Mean, Decimal | Duration) => {
                let sum = self.sum(input, exact_total(element));
                (dtype, Formula::CutMean { sum, count: self.valid_count(input) })
            }
            _ => return Err(refusal()),
        };
        let nullable = self.inputs[input].validity().is_some();
        let valid_count = nullable.then(|| self.valid_count(input));
        self.outputs.push(Output { dtype, formula, valid_count });
        Ok(())
    }

    /// Adds an INT32 output with each group's lowest row.
    pub fn add_first_row(&mut self) {
        let first_row = self.state(State::FirstRow);
        self.add_plain(first_row, DType::INT32);
    }

    fn add_plain(&mut self, state: usize, dtype: DType) {
        self.outputs.push(Output { dtype, formula: Formula::State(state), valid_count: None });
    }

    fn valid_count(&mut self, input: usize) -> usize {
        match self.inputs[input].validity() {
            Some(_) => self.fold(input, Fold::Count),
            None => self.state(State::Rows),
        }
    }

    /// A column has one sum, as wide as its most demanding output needs.
    fn sum(&mut self, input: usize, total: Total) -> usize {
        for (index, state) in self.states.iter_mut().enumerate() {
            if let State::Of { input: summed, fold: Fold::Sum(kept) } = state
                && *summed == input
            {
                *kept = total.max(*kept);
                return index;
            }
        }
        self.fold(input, Fold::Sum(total))
    }

    fn fold(&mut self, input: usize, fold: Fold) -> usize {
        self.state(State::Of { input, fold })
    }

    fn state(&mut self, state: State) -> usize {
        self.states.iter().position(|&kept| kept == state).unwrap_or_else(|| {
            self.states.push(state);
            self.states.len() - 1
        })
    }
}

fn wrapping_total(element: Element) -> Total {
    match element {
        Element::F32 | Element::F64 => Total::Float64,
        Element::I128 => Total::Int128,
        _ => Total::Int64,
    }
}

/// Wide enough for the sum of a full column: 31 bits more than the element.
fn exact_total(element: Element) -> Total {
    match element {
        Element::I64 | Element::U64 => Total::Int128,
        Element::I128 => Total::Int192,
        _ => wrapping_total(element),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Buffer, Validity};

    fn states(nullable: bool, aggregations: &[Aggregation]) -> Vec<State> {
        let bytes = || Buffer::from_host(vec![0_i64].into());
        let mut plan = StatePlan::default();
        let mask = nullable.then(|| Validity::new(bytes()));
        let input = plan.add_input(Column::fixed(DType::INT64, bytes(), mask));
        aggregations.iter().for_each(|aggregation| plan.add(input, aggregation).unwrap());
        assert_eq!(plan.outputs.len(), aggregations.len());
        plan.states
    }

    #[test]
    fn a_column_has_one_count_and_one_sum_as_wide_as_any_output_needs() {
        let of = |fold| State::Of { input: 0, fold };
        let count = Aggregation::count(NullPolicy::Exclude);
        let all = [Aggregation::SUM, Aggregation::MEAN, count, Aggregation::SUM];
        assert_eq!(states(false, &all[..1]), [of(Fold::Sum(Total::Int64))]);
        assert_eq!(states(false, &all), [of(Fold::Sum(Total::Int128)), State::Rows]);
        assert_eq!(states(true, &all), [of(Fold::Sum(Total::Int128)), of(Fold::Count)]);
    }
}
