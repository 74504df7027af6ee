//! Turns a request's aggregations into a fold, and the fold's outputs into their results.

use std::collections::HashMap;

use super::cast::cast;
use super::column_at;
use super::dictionary::{KeyForm, encode, look_up};
use super::states::StatePlan;
use crate::aggregation::Aggregation;
use crate::dtype::Family::{self, Decimal, Float, Integer};
use crate::kind::Kind;
use crate::{Backend, Column, DType, Result};

/// What a fold reads in place of a column.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum InputForm {
    Itself,
    /// A dictionary's strings ascend, so the least string is the one with the least index.
    Indices,
    Cast(DType),
}

impl InputForm {
    fn of(kind: Kind, dtype: DType) -> Self {
        match (kind, dtype.family()) {
            (Kind::Min | Kind::Max | Kind::ArgMin | Kind::ArgMax, Family::String) => Self::Indices,
            (Kind::Any | Kind::All, Integer | Float | Decimal) => Self::Cast(DType::BOOL8),
            (Kind::Variance | Kind::Std | Kind::M2, Decimal) => Self::Cast(DType::FLOAT64),
            _ => Self::Itself,
        }
    }

    fn make(self, backend: &dyn Backend, column: &Column) -> Result<KeyForm> {
        match self {
            Self::Itself => Ok(KeyForm { column: column.clone(), values: None }),
            Self::Indices => KeyForm::of(backend, &encode(backend, column)?),
            Self::Cast(to) => Ok(KeyForm { column: cast(backend, column, to)?, values: None }),
        }
    }
}

pub(super) struct Lowered {
    pub plan: StatePlan,
    /// For each output that holds dictionary indices, the dictionary's values.
    output_values: Vec<Option<Column>>,
}

impl Lowered {
    pub fn new(
        backend: &dyn Backend,
        table: &[Column],
        aggregations: &[(usize, Aggregation)],
        reproducible_sums: bool,
    ) -> Result<Self> {
        let mut plan = StatePlan::new(reproducible_sums);
        let mut inputs = HashMap::new();
        let mut output_values = Vec::new();
        for (index, aggregation) in aggregations {
            let column = column_at(table, *index, "the aggregated")?;
            let form = InputForm::of(aggregation.kind(), column.dtype());
            let (input, values) = match inputs.get(&(index, form)) {
                Some(known) => known,
                None => {
                    let KeyForm { column, values } = form.make(backend, column)?;
                    inputs.entry((index, form)).or_insert((plan.add_input(column), values))
                }
            };
            plan.add(*input, aggregation)?;
            let gives_values = matches!(aggregation.kind(), Kind::Min | Kind::Max);
            output_values.push(values.clone().filter(|_| gives_values));
        }
        Ok(Self { plan, output_values })
    }

    /// A column for each aggregation.
    pub fn results(&self, backend: &dyn Backend, outputs: Vec<Column>) -> Result<Vec<Column>> {
        let result = |(output, values): (_, &Option<_>)| look_up(backend, output, values.as_ref());
        outputs.into_iter().zip(&self.output_values).map(result).collect()
    }
}
