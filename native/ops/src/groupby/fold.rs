//! The fold that finds the groups, with the kinds whose states have a fixed size.

use warpfold_core::aggregates::Folding;
use warpfold_core::aggregation::Aggregation;
use warpfold_core::fold::{Explanation, Folded, KeyedFold, Keys};
use warpfold_core::{Backend, Column, Result, invalid};

use super::request::{GroupBy, GroupByOptions, GroupOrder, Grouped};
use crate::derive::Derive;
use crate::dictionary::{KeyForm, decode, look_up};
use crate::gather::gather_all;
use crate::groups::Groups;
use crate::lowering::Lowered;
use crate::masks::masked;
use crate::nested::keys::{canonical, for_grouping};
use crate::rows::true_rows;
use crate::sort::ascending_order;
use crate::{column_at, table_rows};

/// Stands for the strategy of a table without rows.
const NO_STRATEGY: &str = "none";

/// The groups' keys, and which rows each has; `None` if there is no group. They ascend by key,
/// unless the keys are said to be sorted.
pub fn find_groups(
    backend: &dyn Backend,
    table: &[Column],
    keys: &[usize],
    options: &GroupByOptions,
) -> Result<(Vec<Column>, Option<Groups>)> {
    let options = GroupByOptions { any_order: false, ..options.clone() };
    let request = GroupBy { keys: keys.into(), aggregations: Vec::new(), options };
    let (folded, groups) = fold_and_find_rows(backend, table, &request.of_states())?;
    Ok((folded.columns, groups))
}

pub(super) fn fold_groups(
    backend: &dyn Backend,
    table: &[Column],
    request: &GroupBy,
    order: GroupOrder,
) -> Result<Grouped> {
    let mut query = Query::new(backend, table, request)?;
    let (folded, order) = query.run(backend, order)?;
    query.finish(backend, folded, order.as_ref())
}

/// `request` is from [`GroupBy::of_states`].
pub(super) fn fold_and_find_rows(
    backend: &dyn Backend,
    table: &[Column],
    request: &GroupBy,
) -> Result<(Grouped, Option<Groups>)> {
    let mut query = Query::new(backend, table, request)?;
    let (folded, order) = query.run(backend, request.group_order())?;
    let distinct = match &order {
        Some(order) => gather_all(backend, &folded.keys, order)?,
        None => folded.keys.clone(),
    };
    let mut grouped = query.finish(backend, folded, order.as_ref())?;
    let sizes = grouped.columns.pop().expect("the sizes were asked for last");
    if sizes.rows() == 0 {
        return Ok((grouped, None));
    }
    let in_order = order.is_none() && request.group_order() != GroupOrder::Any;
    let groups = Groups::new(backend, query.fold().keys, &distinct, &sizes, in_order)?;
    Ok((grouped, Some(groups)))
}

/// Each group's INT32 first row, in any order, and its results. No kind needs whole groups.
pub(crate) fn fold_with_first_rows(
    backend: &dyn Backend,
    table: &[Column],
    keys: Vec<usize>,
    aggregations: impl IntoIterator<Item = (usize, Aggregation)>,
) -> Result<(Column, Vec<Column>)> {
    let aggregations = aggregations.into_iter().collect();
    let request = GroupBy { keys, aggregations, options: GroupByOptions::default() };
    let mut query = Query::new(backend, table, &request)?;
    query.lowered.plan.add_first_row();
    let mut outputs = query.run(backend, GroupOrder::Any)?.0.outputs;
    let first_rows = outputs.pop().expect("the first rows were asked for last");
    Ok((first_rows, query.lowered.results(backend, outputs)?))
}

pub(super) fn explain_at_once(
    backend: &dyn Backend,
    table: &[Column],
    request: &GroupBy,
) -> Result<Explanation> {
    let query = Query::new(backend, table, request)?;
    if query.has_no_rows() {
        let reason = "there are no rows".into();
        return Ok(Explanation { strategy: NO_STRATEGY, estimated_groups: 0, reason });
    }
    let mut explanation = backend.explain(&query.fold())?;
    if query.tries_runs(request.group_order()) {
        explanation.reason += "; the keys are said to be sorted, so combining runs is tried first";
    }
    Ok(explanation)
}

/// A validated request, in the terms of a backend.
struct Query {
    keys: Vec<Column>,
    /// For each key that holds dictionary indices, the dictionary's values.
    key_values: Vec<Option<Column>>,
    /// The request's keys, if any is nested. Each group's first row of them is then its key.
    unflattened: Option<Vec<Column>>,
    /// See [`Keys::dropping`].
    dropping: usize,
    /// Whether the first of `keys` is there only to carry the filter's mask.
    has_filter_key: bool,
    lowered: Lowered,
    strategy: Option<&'static str>,
}

impl Query {
    fn new(backend: &dyn Backend, table: &[Column], request: &GroupBy) -> Result<Self> {
        table_rows(table)?;
        let GroupBy { keys, aggregations, options } = request;
        let strategy =
            options.strategy.as_deref().map(|name| find_strategy(backend, name)).transpose()?;
        if keys.is_empty() {
            return Err(invalid!("group-by needs at least one key column"));
        }
        let keys = keys.iter().map(|&index| column_at(table, index, "the key").cloned());
        let (keys, filter) = (keys.collect::<Result<Vec<_>>>()?, options.filter_in(table)?);
        let folding =
            Folding { reproducible_sums: options.reproducible_sums, ..Folding::default() };
        let mut lowered = Lowered::new(backend, table, aggregations, folding)?;
        let drop_nulls = options.ignore_null_keys;
        let (mut flat, mut key_values) = (Vec::new(), Vec::new());
        for key in &keys {
            let KeyForm { column, values } = KeyForm::of(backend, key)?;
            flat.extend(for_grouping(backend, &column, drop_nulls)?);
            key_values.push(values);
        }
        let (mut dropping, mut has_filter_key) = (if drop_nulls { flat.len() } else { 0 }, false);
        // A filter is a mask on the first key, whose nulls then drop their rows. If that key's own
        // nulls are a group, the filter goes before it, as a key that is true in every kept row.
        if let Some(filter) = filter.filter(|filter| filter.rows() > 0) {
            has_filter_key = !drop_nulls && flat[0].validity().is_some();
            if has_filter_key {
                flat.insert(0, decode(backend, filter)?.with_validity(None));
            }
            flat[0] = masked(backend, flat[0].clone(), Some(&true_rows(backend, filter)?))?;
            dropping = dropping.max(1);
        }
        let unflattened = keys.iter().any(|key| key.dtype().is_nested()).then_some(keys);
        if unflattened.is_some() {
            lowered.plan.add_first_row();
        }
        Ok(Self {
            keys: flat,
            key_values,
            unflattened,
            dropping,
            has_filter_key,
            lowered,
            strategy,
        })
    }

    /// The keys and the results, with their rows gathered by `order`.
    fn finish(
        &self,
        backend: &dyn Backend,
        mut folded: Folded,
        order: Option<&Column>,
    ) -> Result<Grouped> {
        let mut columns = self.take_keys(backend, &mut folded)?;
        columns.extend(self.lowered.results(backend, folded.outputs)?);
        if let Some(order) = order {
            columns = gather_all(backend, &columns, order)?;
        }
        Ok(Grouped { columns, strategy: folded.strategy })
    }

    /// The groups' keys, in the types of the request's. Leaves only the aggregations' outputs.
    fn take_keys(&self, backend: &dyn Backend, folded: &mut Folded) -> Result<Vec<Column>> {
        let keys = match &self.unflattened {
            Some(keys) => {
                let first_rows = folded.outputs.pop().expect("the first rows were asked for last");
                gather_all(backend, keys, &first_rows)?
            }
            None => {
                let key = |(key, values): (_, &Option<_>)| look_up(backend, key, values.as_ref());
                let own = folded.keys.drain(..).skip(self.has_filter_key.into());
                own.zip(&self.key_values).map(key).collect::<Result<_>>()?
            }
        };
        keys.iter().map(|key| canonical(backend, key)).collect()
    }

    fn has_no_rows(&self) -> bool {
        self.keys[0].rows() == 0
    }

    fn tries_runs(&self, order: GroupOrder) -> bool {
        order == GroupOrder::Input && self.strategy.is_none()
    }

    fn fold(&self) -> KeyedFold<'_> {
        let keys = Keys { columns: &self.keys, dropping: self.dropping };
        KeyedFold { strategy: self.strategy, ..self.lowered.plan.folds().keyed_by(keys) }
    }

    /// The groups, and the rows to gather from them if they are not yet in order.
    fn run(
        &mut self,
        backend: &dyn Backend,
        order: GroupOrder,
    ) -> Result<(Folded, Option<Column>)> {
        if self.has_no_rows() {
            return Ok((no_groups(&self.fold()), None));
        }
        let (tries_runs, strategy) = (self.tries_runs(order), self.strategy);
        let keys = Keys { columns: &self.keys, dropping: self.dropping };
        let plan = &mut self.lowered.plan;
        if tries_runs
            && let Some(folded) = plan.attempt(|of| backend.fold_runs(&of.keyed_by(keys)))?
        {
            return Ok((folded, None));
        }
        if order == GroupOrder::Input {
            plan.add_first_row();
        }
        let mut folded =
            plan.attempt(|of| backend.fold_by_key(&KeyedFold { strategy, ..of.keyed_by(keys) }))?;
        let rows = match order {
            GroupOrder::Any => None,
            GroupOrder::Ascending => Some(ascending_order(backend, &folded.keys)?),
            GroupOrder::Input => Some(ascending_order(backend, folded.outputs.pop().as_slice())?),
        };
        Ok((folded, rows))
    }
}

fn no_groups(fold: &KeyedFold) -> Folded {
    Folded {
        keys: fold.keys.columns.iter().map(|key| Column::empty(key.dtype())).collect(),
        outputs: fold.outputs.iter().map(|output| Column::empty(output.dtype)).collect(),
        strategy: NO_STRATEGY,
    }
}

fn find_strategy(backend: &dyn Backend, name: &str) -> Result<&'static str> {
    let known = backend.strategies();
    let found = known.iter().find(|&&strategy| strategy == name);
    found
        .copied()
        .ok_or_else(|| invalid!("strategy {name:?} is unknown; this backend has {known:?}"))
}
