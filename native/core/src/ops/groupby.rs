//! Grouped aggregation.

use std::collections::HashMap;

use super::copying::{gather, gather_all};
use super::dictionary::{KeyForm, encode};
use super::elementwise::apply;
use super::sort::ascending_order;
use super::states::StatePlan;
use super::{column_at, table_rows};
use crate::aggregation::Aggregation;
use crate::dtype::Family;
use crate::fold::{Folded, KeyedFold, Keys};
use crate::kind::Kind;
use crate::map::Map;
use crate::{Backend, Column, DType, Result, invalid};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GroupByOptions {
    /// Drops the rows in which any key is null.
    pub ignore_null_keys: bool,
    /// The caller says that the rows are sorted by key; groups then come back in input order.
    pub keys_sorted: bool,
    /// Groups come back ascending by key, nulls last. Wins over `keys_sorted`.
    pub sorted_output: bool,
    /// For tests and benchmarks: one of [`Backend::strategies`].
    pub strategy: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GroupBy {
    /// Indices of the key columns.
    pub keys: Vec<usize>,
    /// Each aggregation with the index of its column.
    pub aggregations: Vec<(usize, Aggregation)>,
    pub options: GroupByOptions,
}

#[derive(Clone, Debug)]
pub struct Grouped {
    /// The keys, then a column for each aggregation.
    pub columns: Vec<Column>,
    /// The strategy that produced the answer; "none" for no rows.
    pub strategy: &'static str,
}

pub fn group_by(backend: &dyn Backend, table: &[Column], request: &GroupBy) -> Result<Grouped> {
    let rows = table_rows(table)?;
    let options = &request.options;
    let strategy =
        options.strategy.as_deref().map(|name| find_strategy(backend, name)).transpose()?;
    if request.keys.is_empty() {
        return Err(invalid!("group-by needs at least one key column"));
    }
    let keys = request.keys.iter().map(|&index| column_at(table, index, "the key"));
    let keys = keys.collect::<Result<Vec<_>>>()?;
    let Lowered { mut plan, output_values } = lower(backend, table, &request.aggregations)?;
    let in_input_order = options.keys_sorted && !options.sorted_output;
    if in_input_order {
        plan.add_first_row();
    }

    let forms = keys.iter().map(|key| KeyForm::of(backend, key)).collect::<Result<Vec<_>>>()?;
    let key_columns: Vec<_> = forms.iter().map(|form| form.column.clone()).collect();
    let keys = Keys { columns: &key_columns, drop_nulls: options.ignore_null_keys };
    let fold = KeyedFold {
        keys,
        inputs: &plan.inputs,
        states: &plan.states,
        outputs: &plan.outputs,
        strategy,
    };
    let mut folded = if rows == 0 { no_groups(&fold) } else { backend.fold_by_key(&fold)? };

    let order = if options.sorted_output {
        Some(ascending_order(backend, &folded.keys)?)
    } else if in_input_order {
        Some(ascending_order(backend, folded.outputs.pop().as_slice())?)
    } else {
        None
    };
    let mut columns = Vec::with_capacity(folded.keys.len() + folded.outputs.len());
    for (key, form) in folded.keys.into_iter().zip(&forms) {
        columns.push(match key.dtype().family() {
            Family::Float => apply(backend, &key, Map::CanonicalFloat, key.dtype())?,
            _ => look_up(backend, key, form.values.as_ref())?,
        });
    }
    for (output, values) in folded.outputs.into_iter().zip(&output_values) {
        columns.push(look_up(backend, output, values.as_ref())?);
    }
    if let Some(order) = order {
        columns = gather_all(backend, &columns, &order)?;
    }
    Ok(Grouped { columns, strategy: folded.strategy })
}

struct Lowered {
    plan: StatePlan,
    /// For each output that holds dictionary indices, the dictionary's values.
    output_values: Vec<Option<Column>>,
}

fn lower(
    backend: &dyn Backend,
    table: &[Column],
    aggregations: &[(usize, Aggregation)],
) -> Result<Lowered> {
    let mut plan = StatePlan::default();
    let mut inputs = HashMap::new();
    let mut output_values = Vec::new();
    for (index, aggregation) in aggregations {
        let column = column_at(table, *index, "the aggregated")?;
        // A dictionary's strings ascend, so the least string is the one with the least index.
        let by_index =
            column.dtype() == DType::STRING && matches!(aggregation.kind(), Kind::Min | Kind::Max);
        let (input, values) = match inputs.get(&(index, by_index)) {
            Some(known) => known,
            None => {
                let form = match by_index {
                    true => KeyForm::of(backend, &encode(backend, column)?)?,
                    false => KeyForm { column: column.clone(), values: None },
                };
                inputs
                    .entry((index, by_index))
                    .or_insert((plan.add_input(form.column), form.values))
            }
        };
        plan.add(*input, aggregation)?;
        output_values.push(values.clone());
    }
    Ok(Lowered { plan, output_values })
}

fn look_up(backend: &dyn Backend, column: Column, values: Option<&Column>) -> Result<Column> {
    match values {
        Some(values) => gather(backend, values, &column),
        None => Ok(column),
    }
}

fn no_groups(fold: &KeyedFold) -> Folded {
    Folded {
        keys: fold.keys.columns.iter().map(|key| Column::empty(key.dtype())).collect(),
        outputs: fold.outputs.iter().map(|output| Column::empty(output.dtype)).collect(),
        strategy: "none",
    }
}

fn find_strategy(backend: &dyn Backend, name: &str) -> Result<&'static str> {
    let known = backend.strategies();
    let found = known.iter().find(|&&strategy| strategy == name);
    found
        .copied()
        .ok_or_else(|| invalid!("strategy {name:?} is unknown; this backend has {known:?}"))
}
