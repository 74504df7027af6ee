//! Turns a request's aggregations into a fold, and the fold's outputs into their results.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use warpfold_core::aggregates::Folding;
use warpfold_core::aggregation::Aggregation;
use warpfold_core::dtype::Family;
use warpfold_core::kind::Kind;
use warpfold_core::{Backend, Column, DType, Error, Result, unsupported};

use crate::cast::cast;
use crate::column_at;
use crate::derive::Derive;
use crate::dictionary::KeyForm;
use crate::elementwise::nulls_of;
use crate::extreme_by::ExtremeBy;
use crate::gather::gather;
use crate::masks::masked;
use crate::nested::keys::{Comparison, grouping_bytes, ranking_bytes, ranks};
use crate::states::{Aggregate, StatePlan};

/// What a fold reads in place of a column.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum InputForm {
    Itself,
    /// A dictionary's strings ascend, so the least string is the one with the least index.
    Indices,
    /// Plain strings, whose extremes are found by their rows.
    Strings,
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
            Self::Nulls => Ok(KeyForm { column: nulls_of(backend, column)?, values: None }),
            Self::Ranks => Ok(KeyForm {
                column: ranks(backend, column, Comparison::EXTREMES)?,
                values: Some(column.clone()),
            }),
        }
    }
}

/// About the most that is allocated to lower one aggregation.
pub(crate) fn stand_in_bytes(aggregation: &Aggregation, column: &Column) -> usize {
    let kind = aggregation.kind();
    match InputForm::of(kind, column) {
        InputForm::Nulls => column.rows(),
        InputForm::Ranks => ranking_bytes(column, column.rows()),
        _ if kind == Kind::MergeM2 => grouping_bytes(column, false),
        _ if kind.takes_pairs() => {
            let is_cast = |field: &&Column| field.dtype() != DType::FLOAT64;
            let casts = column.stored_children().iter().filter(is_cast).count();
            8 * casts * column.rows() + column.validity().map_or(0, |_| column.rows() / 8)
        }
        _ if matches!(kind, Kind::MinBy | Kind::MaxBy) => {
            ExtremeBy::stand_in_bytes(column, aggregation)
        }
        _ => 0,
    }
}

pub(crate) struct Lowered {
    pub plan: StatePlan,
    /// For each aggregation whose result holds indices, the values that they stand for.
    looked_up: Vec<Option<Column>>,
}

impl Lowered {
    pub fn new(
        backend: &dyn Backend,
        table: &[Column],
        aggregations: &[(usize, Aggregation)],
        folding: Folding,
    ) -> Result<Self> {
        let (mut inputs, mut known, mut pairs) = (Vec::new(), HashMap::new(), HashMap::new());
        let (mut aggregates, mut looked_up) = (Vec::new(), Vec::new());
        for (index, aggregation) in aggregations {
            let (column, kind) = (column_at(table, *index, "the aggregated")?, aggregation.kind());
            if kind == Kind::MergeM2 || kind.takes_pairs() {
                aggregates.push(match kind {
                    Kind::MergeM2 => {
                        merge_moments(backend, column, aggregation, &mut inputs, folding)?
                    }
                    _ => {
                        let fields = match pairs.entry(index) {
                            Entry::Occupied(known) => known.into_mut(),
                            Entry::Vacant(new) => {
                                new.insert(add_pairs(backend, column, &mut inputs)?)
                            }
                        };
                        Aggregate::new(aggregation, &inputs, (fields.clone(), None), folding)
                            .ok_or_else(|| {
                                refusal(kind, column, "; it takes a STRUCT of two numbers")
                            })?
                    }
                });
                looked_up.push(None);
                continue;
            }
            if matches!(kind, Kind::MinBy | Kind::MaxBy) {
                let refusal =
                    || refusal(kind, column, "; it takes a STRUCT of a value and an order");
                let ExtremeBy { finder, order, source } =
                    ExtremeBy::new(backend, column, aggregation, folding.in_window)?
                        .ok_or_else(refusal)?;
                inputs.push(order);
                let own = (vec![inputs.len() - 1], None);
                aggregates
                    .push(Aggregate::new(&finder, &inputs, own, folding).ok_or_else(refusal)?);
                looked_up.push(Some(source));
                continue;
            }
            let form = InputForm::of(kind, column);
            let (input, values) = match known.get(&(index, form)) {
                Some(known) => known,
                None => {
                    let KeyForm { column, values } = form.make(backend, column)?;
                    inputs.push(column);
                    known.entry((index, form)).or_insert((inputs.len() - 1, values))
                }
            };
            let by_row = matches!(form, InputForm::Strings | InputForm::Ranks);
            let folded = match kind {
                Kind::Min if by_row => &Aggregation::ARG_MIN,
                Kind::Max if by_row => &Aggregation::ARG_MAX,
                _ => aggregation,
            };
            let aggregate = Aggregate::new(folded, &inputs, (vec![*input], None), folding);
            aggregates.push(aggregate.ok_or_else(|| refusal(kind, column, ""))?);
            looked_up.push(values.clone().filter(|_| matches!(kind, Kind::Min | Kind::Max)));
        }
        Ok(Self { plan: StatePlan::new(inputs, aggregates, folding), looked_up })
    }

    /// A column for each aggregation, from the outputs of the plan's fold.
    pub fn results(&self, backend: &dyn Backend, outputs: Vec<Column>) -> Result<Vec<Column>> {
        let results = self.plan.finish(backend, &outputs)?;
        drop(outputs);
        self.look_up(backend, results)
    }

    /// The same for no groups. Does no work.
    pub fn no_results(&self, backend: &dyn Backend) -> Result<Vec<Column>> {
        let outputs = self.plan.folds().outputs.iter().map(|output| Column::empty(output.dtype));
        self.results(backend, outputs.collect())
    }

    /// The same from what the plan's definitions give.
    pub fn look_up(&self, backend: &dyn Backend, results: Vec<Column>) -> Result<Vec<Column>> {
        let result = |(result, values): (Column, &Option<Column>)| match values {
            Some(values) => gather(backend, values, &result),
            None => Ok(result),
        };
        results.into_iter().zip(&self.looked_up).map(result).collect()
    }
}

fn refusal(kind: Kind, column: &Column, advice: &str) -> Error {
    unsupported!("group-by does not support {} of {}{advice}", kind.name(), column.type_name())
}

/// Adds the struct's fields to the inputs.
fn merge_moments(
    backend: &dyn Backend,
    column: &Column,
    aggregation: &Aggregation,
    inputs: &mut Vec<Column>,
    folding: Folding,
) -> Result<Aggregate> {
    let wanted = "; it takes STRUCT<INT64, FLOAT64, FLOAT64>, or that with three more FLOAT64s";
    let refusal = || refusal(Kind::MergeM2, column, wanted);
    let (children, first) = (column.stored_children(), inputs.len());
    if *aggregation != Aggregation::MERGE_MOMENTS && !matches!(children.len(), 3 | 6) {
        return Err(refusal());
    }
    inputs.extend_from_slice(children);
    let fields = ((first..inputs.len()).collect(), column.validity().map(|_| inputs.len()));
    let aggregate = Aggregate::new(aggregation, inputs, fields, folding).ok_or_else(refusal)?;
    if let Some(mask) = column.validity() {
        // One null field leaves a row out, so the struct's own nulls need only reach the counts.
        inputs[first] = masked(backend, children[0].clone(), Some(mask))?;
        inputs.push(children[0].with_validity(Some(mask.clone())));
    }
    Ok(aggregate)
}

/// Adds a struct's fields to the inputs, as doubles if they are two numbers. Returns their places.
fn add_pairs(
    backend: &dyn Backend,
    column: &Column,
    inputs: &mut Vec<Column>,
) -> Result<Vec<usize>> {
    use Family::{Bool, Decimal, Float, Integer};
    let is_number = |of: &Column| matches!(of.dtype().family(), Integer | Bool | Float | Decimal);
    let (fields, first) = (column.stored_children(), inputs.len());
    if column.dtype() != DType::STRUCT || fields.is_empty() || !fields.iter().all(is_number) {
        return Ok(Vec::new());
    }
    for field in fields {
        inputs.push(match fields.len() {
            2 => cast(backend, field, DType::FLOAT64)?,
            _ => field.clone(),
        });
    }
    // One null field leaves a row out, so the struct's own nulls need only reach the first.
    inputs[first] = masked(backend, inputs[first].clone(), column.validity())?;
    Ok((first..inputs.len()).collect())
}
