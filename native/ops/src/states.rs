//! Lowers aggregations to the states that they share, and decides their result types.

use std::collections::HashMap;

use warpfold_core::aggregation::{Aggregation, NullPolicy, OnOverflow, Parameters};
use warpfold_core::dtype::Family::{self, Bool, Decimal, Duration, Float, Integer};
use warpfold_core::fold::{Fold, Formula, Moment, Output, Portion, State, Total};
use warpfold_core::kind::{Context, Kind};
use warpfold_core::segments::Folds;
use warpfold_core::{Backend, Column, DType, Element, Error, Result, unsupported};

use crate::overflow::checked_total;

#[derive(Debug, Default)]
pub(crate) struct StatePlan {
    pub inputs: Vec<Column>,
    pub states: Vec<State>,
    pub outputs: Vec<Output>,
    /// Where each state is in `states`. A column's one sum is filed under [`ANY_SUM`].
    places: HashMap<State, usize>,
    reproducible_sums: bool,
    checks: Vec<Check>,
}

/// An output that is a total of integers, which must fit the output's type.
#[derive(Debug)]
struct Check {
    output: usize,
    kind: Kind,
    total: usize,
    /// For a product or a sum of squares: the same in doubles, which shows how often it wrapped.
    estimate: Option<usize>,
}

const ANY_SUM: Fold = Fold::Sum(Total::Int64);

impl StatePlan {
    pub fn new(reproducible_sums: bool) -> Self {
        Self { reproducible_sums, ..Self::default() }
    }

    /// Returns the index by which [`Self::add`] names the column.
    pub fn add_input(&mut self, column: Column) -> usize {
        self.inputs.push(column);
        self.inputs.len() - 1
    }

    /// Adds an output for a group-by aggregation, or one for each field of its struct; or refuses it.
    pub fn add(&mut self, input: usize, aggregation: &Aggregation) -> Result<()> {
        let (kind, dtype) = (aggregation.kind(), self.inputs[input].dtype());
        if let Parameters::Portion(portion) = *aggregation.parameters() {
            self.add_portion(input, portion);
            return Ok(());
        }
        let output = match kind {
            _ if !kind.is_allowed_in(Context::GroupBy) => None,
            Kind::Count | Kind::WideCount => Some(self.count(input, aggregation)),
            Kind::Variance | Kind::Std | Kind::M2 => self.moment(input, aggregation),
            _ => self.of_values(input, aggregation),
        };
        let refusal = || {
            let type_name = self.inputs[input].type_name();
            unsupported!("group-by does not support {} of {type_name}", kind.name())
        };
        let output = output.ok_or_else(refusal)?;
        self.outputs.push(output);
        if let (Kind::SumOverflow, Formula::State(sum), Some(element)) =
            (kind, output.formula, dtype.element())
        {
            let formula = Formula::Overflows { sum, element };
            self.outputs.push(Output { dtype: DType::BOOL8, formula, ..output });
        }
        Ok(())
    }

    /// Adds outputs for the count, mean, residual if there is one, and M2 of the inputs that hold
    /// those. They are null where a group has no valid row of the input `nulls`.
    pub fn add_merged_moments(&mut self, fields: &[usize], nulls: Option<usize>) {
        let (counts, means, m2s) = (fields[0], fields[1], fields[fields.len() - 1]);
        let residuals = (fields.len() > 3).then(|| fields[2]);
        let moments = self.state(State::MergedMoments { counts, means, residuals, m2s });
        let valid_count = nulls.map(|input| self.valid_count(input));
        let residual = residuals.map(|_| Moment::Residual);
        for moment in [Moment::Count, Moment::Mean].into_iter().chain(residual).chain([Moment::M2])
        {
            let dtype = if moment == Moment::Count { DType::INT64 } else { DType::FLOAT64 };
            let formula = Formula::Moment { moments, moment };
            self.outputs.push(Output { dtype, formula, valid_count });
        }
    }

    /// Adds an INT32 output with each group's lowest row.
    pub fn add_first_row(&mut self) {
        let formula = Formula::State(self.state(State::FirstRow));
        self.outputs.push(Output { dtype: DType::INT32, formula, valid_count: None });
    }

    fn add_portion(&mut self, input: usize, portion: Portion) {
        let dtype = self.inputs[input].dtype();
        let total = exact_total(dtype.element().expect("only numbers are summed"));
        let mut float = |fold| (DType::FLOAT64, Formula::State(self.fold(input, fold)));
        let (dtype, formula) = match portion {
            Portion::FloatProduct => float(Fold::FloatProduct),
            Portion::FloatSquares => float(Fold::FloatSquares),
            Portion::LargeSum => float(Fold::LargeSum),
            Portion::FloatSum => (DType::FLOAT64, Formula::State(self.sum(input, total))),
            Portion::ExactSum => {
                (DType::decimal128(dtype.scale()), Formula::State(self.sum(input, total)))
            }
            Portion::Wraps => (DType::INT64, Formula::Wraps { sum: self.sum(input, total) }),
            Portion::Moment(moment) => (
                if moment == Moment::Count { DType::INT64 } else { DType::FLOAT64 },
                Formula::Moment { moments: self.fold(input, Fold::Moments), moment },
            ),
        };
        let nullable = self.inputs[input].validity().is_some();
        let valid_count =
            (nullable && !matches!(portion, Portion::Moment(_))).then(|| self.valid_count(input));
        self.outputs.push(Output { dtype, formula, valid_count });
    }

    /// Adds an INT32 output with the number of values that are not zero.
    pub fn add_non_zero_count(&mut self, input: usize) {
        let formula = Formula::State(self.fold(input, Fold::NonZeros));
        self.outputs.push(Output { dtype: DType::INT32, formula, valid_count: None });
    }

    /// Makes every output null for a group of no rows.
    pub fn allow_empty_groups(&mut self) {
        for at in 0..self.outputs.len() {
            let count = self.outputs[at].valid_count.unwrap_or_else(|| self.state(State::Rows));
            self.outputs[at].valid_count = Some(count);
        }
    }

    /// For a plan that is explained, or has nothing to check.
    pub fn folds(&self) -> Folds<'_> {
        let Self { inputs, states, outputs, .. } = self;
        Folds { inputs, states, outputs, nan_substitute: None }
    }

    /// Has `run` fold the states; twice, if a watched sum raises its alarm. Its output columns
    /// must then go through [`Self::check`].
    pub fn attempt<T>(&mut self, run: impl Fn(Folds) -> Result<T>) -> Result<T> {
        let once = |plan: &Self| run(Folds { outputs: &plan.unchecked_outputs(), ..plan.folds() });
        match once(self) {
            Err(Error::Arithmetic(_)) => {}
            outcome => return outcome,
        }
        for state in &mut self.states {
            if let State::Of { fold: Fold::Sum(total), .. } = state {
                *total = match *total {
                    Total::Watched64 => Total::Int128,
                    Total::Watched128 => Total::Int192,
                    other => other,
                };
            }
        }
        once(self)
    }

    /// The columns of [`Self::outputs`], from those of an attempt.
    pub fn check(&self, backend: &dyn Backend, mut columns: Vec<Column>) -> Result<Vec<Column>> {
        let mut second_parts = columns.split_off(self.outputs.len()).into_iter();
        for check in &self.checks {
            let mut parts = vec![columns[check.output].clone()];
            parts.extend(self.parts(check).1.and_then(|_| second_parts.next()));
            let dtype = self.outputs[check.output].dtype;
            columns[check.output] = checked_total(backend, check.kind, &parts, dtype)?;
        }
        Ok(columns)
    }

    /// Each checked total is as wide as its state, and any second parts come last.
    fn unchecked_outputs(&self) -> Vec<Output> {
        let mut outputs = self.outputs.clone();
        for check in &self.checks {
            let (dtype, second) = self.parts(check);
            outputs[check.output].dtype = dtype;
            outputs.extend(second);
        }
        outputs
    }

    /// What [`checked_total`] takes: the type of the first part, and any second.
    fn parts(&self, check: &Check) -> (DType, Option<Output>) {
        let output = |dtype, formula| Output { dtype, formula, valid_count: None };
        match self.states[check.total] {
            State::Of { fold: Fold::Sum(Total::Int192), .. } => {
                let wraps = output(DType::INT64, Formula::Wraps { sum: check.total });
                (DType::decimal128(0), Some(wraps))
            }
            State::Of { fold: Fold::Sum(Total::Int128 | Total::Watched128), .. } => {
                (DType::decimal128(0), None)
            }
            _ => {
                (DType::INT64, check.estimate.map(|at| output(DType::FLOAT64, Formula::State(at))))
            }
        }
    }

    /// The formula of the next output, which is a sum, a product or a sum of squares.
    fn total(&mut self, input: usize, element: Element, aggregation: &Aggregation) -> Formula {
        let (kind, checked) = (aggregation.kind(), aggregation.on_overflow() == OnOverflow::Fail);
        let folds = match kind {
            Kind::Product => Some([Fold::Product, Fold::FloatProduct]),
            Kind::SumOfSquares => Some([Fold::SumOfSquares, Fold::FloatSquares]),
            _ => None,
        };
        let (total, estimate) = match folds {
            Some([_, of_floats]) if element.is_float() => (self.fold(input, of_floats), None),
            Some([wrapping, of_floats]) => {
                (self.fold(input, wrapping), checked.then(|| self.fold(input, of_floats)))
            }
            None if checked => (self.sum(input, watched_total(element)), None),
            None => (self.sum(input, wrapping_total(element)), None),
        };
        if checked && !element.is_float() {
            self.checks.push(Check { output: self.outputs.len(), kind, total, estimate });
        }
        Formula::State(total)
    }

    fn count(&mut self, input: usize, aggregation: &Aggregation) -> Output {
        let count = match aggregation.parameters() {
            Parameters::Nulls(NullPolicy::Include) => self.state(State::Rows),
            _ => self.valid_count(input),
        };
        let dtype = if aggregation.kind() == Kind::Count { DType::INT32 } else { DType::INT64 };
        Output { dtype, formula: Formula::State(count), valid_count: None }
    }

    fn moment(&mut self, input: usize, aggregation: &Aggregation) -> Option<Output> {
        let dtype = self.inputs[input].dtype();
        // The state knows no scale.
        if !matches!(dtype.family(), Integer | Bool | Float | Decimal) || dtype.scale() != 0 {
            return None;
        }
        let moment = match (aggregation.kind(), aggregation.parameters()) {
            (Kind::Variance, &Parameters::Ddof(ddof)) => Moment::Variance { ddof },
            (Kind::Std, &Parameters::Ddof(ddof)) => Moment::Deviation { ddof },
            _ => Moment::M2,
        };
        let formula = Formula::Moment { moments: self.fold(input, Fold::Moments), moment };
        let valid_count = (moment != Moment::M2).then(|| self.valid_count(input));
        Some(Output { dtype: DType::FLOAT64, formula, valid_count })
    }

    /// The kinds that are null just where a group has no valid value.
    fn of_values(&mut self, input: usize, aggregation: &Aggregation) -> Option<Output> {
        let dtype = self.inputs[input].dtype();
        let family = dtype.family();
        let element = match (aggregation.kind(), family) {
            (Kind::ArgMin | Kind::ArgMax, Family::String) => Element::U8,
            _ => dtype.element()?,
        };
        let promoted = if matches!(family, Integer | Bool) { DType::INT64 } else { dtype };
        let mut folded = |dtype, fold| (dtype, Formula::State(self.fold(input, fold)));
        let (dtype, formula) = match (aggregation.kind(), family) {
            (Kind::Min, _) => folded(dtype, Fold::Min),
            (Kind::Max, _) => folded(dtype, Fold::Max),
            (Kind::Any, Integer | Bool | Float | Decimal) => folded(DType::BOOL8, Fold::Any),
            (Kind::All, Integer | Bool | Float | Decimal) => folded(DType::BOOL8, Fold::All),
            (Kind::ArgMin, _) => folded(DType::INT32, Fold::ArgMin),
            (Kind::ArgMax, _) => folded(DType::INT32, Fold::ArgMax),
            (Kind::BitwiseAgg, Integer | Bool) => match *aggregation.parameters() {
                Parameters::Bitwise(op) => folded(dtype, Fold::Bits(op)),
                _ => return None,
            },
            (Kind::Sum, Integer | Bool | Float | Decimal | Duration)
            | (Kind::Product | Kind::SumOfSquares, Integer | Bool | Float) => {
                (promoted, self.total(input, element, aggregation))
            }
            (Kind::SumOverflow, Integer | Decimal) if !element.is_unsigned() => {
                (dtype, Formula::State(self.sum(input, watched_total(element))))
            }
            (Kind::WideSum, Integer | Decimal) if element != Element::I128 => (
                DType::decimal128(dtype.scale()),
                Formula::State(self.sum(input, exact_total(element))),
            ),
            (Kind::Mean, Integer | Bool | Float) => {
                let sum = self.sum(input, exact_total(element));
                let may_overflow = element == Element::F64 && !self.reproducible_sums;
                let large_sum = may_overflow.then(|| self.fold(input, Fold::LargeSum));
                let count = self.valid_count(input);
                (DType::FLOAT64, Formula::FloatMean { sum, large_sum, count })
            }
            (Kind::Mean, Decimal | Duration) => {
                let sum = self.sum(input, exact_total(element));
                (dtype, Formula::IntegerMean { sum, count: self.valid_count(input), cut: false })
            }
            _ => return None,
        };
        let nullable = self.inputs[input].validity().is_some();
        Some(Output { dtype, formula, valid_count: nullable.then(|| self.valid_count(input)) })
    }

    fn valid_count(&mut self, input: usize) -> usize {
        match self.inputs[input].validity() {
            Some(_) => self.fold(input, Fold::Count),
            None => self.state(State::Rows),
        }
    }

    /// A column has one sum, as wide as its most demanding output needs.
    fn sum(&mut self, input: usize, total: Total) -> usize {
        let reproducible = total == Total::Float64 && self.reproducible_sums;
        let place = self.fold(input, ANY_SUM);
        if let State::Of { fold: Fold::Sum(kept), .. } = &mut self.states[place] {
            *kept = if reproducible { Total::Reproducible } else { total.max(*kept) };
        }
        place
    }

    fn fold(&mut self, input: usize, fold: Fold) -> usize {
        self.state(State::Of { input, fold })
    }

    fn state(&mut self, state: State) -> usize {
        *self.places.entry(state).or_insert_with(|| {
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

/// Exact unless it raises an alarm.
fn watched_total(element: Element) -> Total {
    match element {
        Element::I64 => Total::Watched64,
        Element::I128 => Total::Watched128,
        _ => exact_total(element),
    }
}

/// Wide enough for the sum of a full column: 31 bits more than the element.
pub(crate) fn exact_total(element: Element) -> Total {
    match element {
        Element::I64 | Element::U64 => Total::Int128,
        Element::I128 => Total::Int192,
        _ => wrapping_total(element),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use warpfold_core::{Buffer, Validity};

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
        let both_modes = [Aggregation::WRAPPING_SUM, Aggregation::SUM];
        assert_eq!(states(false, &both_modes[..1]), [of(Fold::Sum(Total::Int64))]);
        assert_eq!(states(false, &both_modes), [of(Fold::Sum(Total::Watched64))]);
        assert_eq!(states(false, &all), [of(Fold::Sum(Total::Int128)), State::Rows]);
        assert_eq!(states(true, &all), [of(Fold::Sum(Total::Int128)), of(Fold::Count)]);
    }
}
