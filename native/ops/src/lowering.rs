//! Turns a request's aggregations into a fold, and the fold's outputs into their results.

use std::collections::HashMap;

use warpfold_core::aggregation::Aggregation;
use warpfold_core::dtype::Family;
use warpfold_core::kind::Kind;
use warpfold_core::{Backend, Column, DType, Result, unsupported};

use crate::column_at;
use crate::copying::gather;
use crate::derive::Derive;
use crate::dictionary::KeyForm;
use crate::elementwise::DecimalScale;
use crate::nested::keys::{Comparison, grouping_bytes, ranking_bytes, ranks};
use crate::nested::{make_struct, masked_fields, nulls_of};
use crate::states::StatePlan;

/// What a fold reads in place of a column.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum InputForm {
    Itself,
    /// A dictionary's strings ascend, so the least string is the one with the least index.
    Indices,
    /// Plain strings, whose extremes are found by their rows.
    Strings,
    /// A decimal's digits. The result is scaled afterwards.
    Unscaled,
    /// All that a count needs of a nested column.
    Nulls,
    /// A struct's. Its extremes are found by their rows.
    Ranks,
}

impl InputForm {
    fn of(kind: Kind, column: &Column) -> Self {
        let is_extreme = kind.only_compares();
        match (kind, column.dtype().family()) {
            (_, Family::String) if is_extreme && column.is_dictionary() => Self::Indices,
            (_, Family::String) if is_extreme => Self::Strings,
            (Kind::Variance | Kind::Std | Kind::M2, Family::Decimal) => Self::Unscaled,
            (Kind::Count | Kind::WideCount, Family::Nested) => Self::Nulls,
            _ if is_extreme && column.dtype() == DType::STRUCT => Self::Ranks,
            _ => Self::Itself,
        }
    }

    fn make(self, backend: &dyn Backend, column: &Column) -> Result<KeyForm> {
        match self {
            Self::Itself => Ok(KeyForm { column: column.clone(), values: None }),
            Self::Indices => KeyForm::of(backend, column),
            Self::Strings => Ok(KeyForm { column: column.clone(), values: Some(column.clone()) }),
            Self::Unscaled => {
                let dtype = DType::new(column.dtype().id(), 0)?;
                Ok(KeyForm { column: column.with_dtype(dtype), values: None })
            }
            Self::Nulls => Ok(KeyForm { column: nulls_of(backend, column)?, values: None }),
            Self::Ranks => Ok(KeyForm {
                column: ranks(backend, column, Comparison::EXTREMES)?,
                values: Some(column.clone()),
            }),
        }
    }
}

/// About the most that is allocated to lower one aggregation.
pub(crate) fn stand_in_bytes(kind: Kind, column: &Column) -> usize {
    match InputForm::of(kind, column) {
        InputForm::Nulls => column.rows(),
        InputForm::Ranks => ranking_bytes(column, column.rows()),
        _ if kind == Kind::MergeM2 => grouping_bytes(column, false),
        _ => 0,
    }
}

/// How the fold's next outputs become the result of an aggregation.
enum Finish {
    Itself,
    /// The output holds indices into these values.
    LookUp(Column),
    Scaled(DecimalScale),
    /// A struct of this many outputs, null where the first is.
    Struct(usize),
}

pub(crate) struct Lowered {
    pub plan: StatePlan,
    finishes: Vec<Finish>,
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
        let mut finishes = Vec::new();
        for (index, aggregation) in aggregations {
            let (column, kind) = (column_at(table, *index, "the aggregated")?, aggregation.kind());
            if kind == Kind::MergeM2 {
                finishes.push(merge_moments(backend, column, aggregation, &mut plan)?);
                continue;
            }
            let form = InputForm::of(kind, column);
            let (input, values) = match inputs.get(&(index, form)) {
                Some(known) => known,
                None => {
                    let KeyForm { column, values } = form.make(backend, column)?;
                    inputs.entry((index, form)).or_insert((plan.add_input(column), values))
                }
            };
            let by_row = matches!(form, InputForm::Strings | InputForm::Ranks);
            match kind {
                Kind::Min if by_row => plan.add(*input, &Aggregation::ARG_MIN)?,
                Kind::Max if by_row => plan.add(*input, &Aggregation::ARG_MAX)?,
                _ => plan.add(*input, aggregation)?,
            }
            finishes.push(match (kind, values) {
                (Kind::Min | Kind::Max, Some(values)) => Finish::LookUp(values.clone()),
                (Kind::SumOverflow, _) => Finish::Struct(2),
                _ if form == InputForm::Unscaled => {
                    let power = if kind == Kind::Std { 1 } else { 2 };
                    Finish::Scaled(DecimalScale(power * i64::from(column.dtype().scale())))
                }
                _ => Finish::Itself,
            });
        }
        Ok(Self { plan, finishes })
    }

    /// The count of a numeric column's non-zero values, which is no kind.
    pub fn non_zero_count(column: &Column) -> Self {
        let mut plan = StatePlan::default();
        let input = plan.add_input(column.clone());
        plan.add_non_zero_count(input);
        Self { plan, finishes: vec![Finish::Itself] }
    }

    /// A column for each aggregation.
    pub fn results(&self, backend: &dyn Backend, outputs: Vec<Column>) -> Result<Vec<Column>> {
        let mut outputs = outputs.into_iter();
        let mut next = || outputs.next().expect("the fold has the outputs that were planned");
        let result = |finish: &Finish| match finish {
            Finish::Itself => Ok(next()),
            Finish::LookUp(values) => gather(backend, values, &next()),
            Finish::Scaled(scale) => scale.apply(backend, &next()),
            Finish::Struct(width) => {
                let fields: Vec<_> = (0..*width).map(|_| next()).collect();
                make_struct(backend, fields[0].rows(), &fields, fields[0].validity().cloned())
            }
        };
        self.finishes.iter().map(result).collect()
    }
}

fn merge_moments(
    backend: &dyn Backend,
    column: &Column,
    aggregation: &Aggregation,
    plan: &mut StatePlan,
) -> Result<Finish> {
    const FIELDS: [DType; 3] = [DType::INT64, DType::FLOAT64, DType::FLOAT64];
    let children = column.stored_children();
    if *aggregation != Aggregation::MERGE_WITH_RESIDUALS
        && !children.iter().map(Column::dtype).eq(FIELDS)
    {
        return Err(unsupported!(
            "group-by does not support MERGE_M2 of {}; it takes STRUCT<INT64, FLOAT64, FLOAT64>",
            column.type_name()
        ));
    }
    // One null field leaves a row out, so the struct's own nulls need only reach the counts.
    let counts = Column::of_fields(column.rows(), children[..1].into(), column.validity().cloned());
    let counts = masked_fields(backend, &counts)?.remove(0);
    let fields = [counts].into_iter().chain(children[1..].iter().cloned());
    let fields: Vec<_> = fields.map(|field| plan.add_input(field)).collect();
    let nulls = column.validity().map(|mask| children[0].with_validity(Some(mask.clone())));
    let nulls = nulls.map(|nulls| plan.add_input(nulls));
    plan.add_merged_moments(&fields, nulls);
    Ok(Finish::Struct(fields.len()))
}
