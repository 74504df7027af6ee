//! Grouped aggregation.

use warpfold_core::aggregates::Folding;
use warpfold_core::aggregation::{Aggregation, NullPolicy};
use warpfold_core::fold::{Explanation, Folded, KeyedFold, Keys};
use warpfold_core::kind::{Context, Kind};
use warpfold_core::{Backend, Column, Result, invalid};

use crate::copying::gather_all;
use crate::derive::Derive;
use crate::dictionary::{KeyForm, decode, look_up};
use crate::groups::Groups;
use crate::lowering::Lowered;
use crate::masks::masked;
use crate::nested::keys::{canonical, for_grouping};
use crate::rows::{check_mask, true_rows};
use crate::sort::ascending_order;
use crate::streaming::Batches;
use crate::{column_at, table_rows, whole_groups};

/// Stands for the strategy of a table without rows.
const NO_STRATEGY: &str = "none";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GroupByOptions {
    /// Drops the rows in which any key is null.
    pub ignore_null_keys: bool,
    /// The caller says that the rows are sorted by key; groups then come back in input order. If
    /// the rows are not sorted, the call is slower and the groups are the same.
    pub keys_sorted: bool,
    /// Groups come back ascending by key, nulls last. Wins over `keys_sorted`.
    pub sorted_output: bool,
    /// Groups need not ascend just because cuDF sorts them for one of the kinds.
    pub any_order: bool,
    /// Sums and means of floats have the same bits for any order of the rows, on any backend.
    pub reproducible_sums: bool,
    /// The index of a BOOL8 column. Only the rows at which it is valid and true are grouped, and no
    /// column is copied for that. ARGMIN and ARGMAX still count all the rows.
    pub filter: Option<usize>,
    /// For tests and benchmarks: one of [`warpfold_core::backend::Grouping::strategies`].
    pub strategy: Option<String>,
}

impl GroupByOptions {
    fn filter_in<'a>(&self, table: &'a [Column]) -> Result<Option<&'a Column>> {
        let Some(index) = self.filter else { return Ok(None) };
        let (rows, mask) = (table_rows(table)?, column_at(table, index, "the filter")?);
        check_mask(mask, rows).map(|()| Some(mask))
    }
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
    request.refuse_before_stand_ins(backend, table)?;
    match request.batches(backend, table)? {
        Some(batches) => batches.group(backend),
        None => group_by_at_once(backend, table, request),
    }
}

pub(crate) fn group_by_at_once(
    backend: &dyn Backend,
    table: &[Column],
    request: &GroupBy,
) -> Result<Grouped> {
    let mut whole_results = request.empty_whole_results(table)?;
    if whole_results.is_empty() {
        return fold_groups(backend, table, request);
    }
    let (folded, groups) = fold_and_find_rows(backend, table, &request.of_states())?;
    if let Some(groups) = groups {
        let requests: Vec<_> = request.of_whole_groups().collect();
        whole_results = whole_groups::aggregate_groups(backend, table, &groups, &requests)?;
    } else {
        for (result, (index, of)) in whole_results.iter_mut().zip(request.of_whole_groups()) {
            if of.kind() == Kind::HostUdf {
                *result = whole_groups::udf::of_no_groups(backend, &table[*index], of)?;
            }
        }
    }
    let Grouped { mut columns, strategy } = folded;
    let mut folded_results = columns.split_off(request.keys.len()).into_iter();
    let mut whole_results = whole_results.into_iter();
    columns.extend(request.aggregations.iter().filter_map(|(_, aggregation)| {
        match aggregation.kind().needs_whole_groups() {
            true => whole_results.next(),
            false => folded_results.next(),
        }
    }));
    Ok(Grouped { columns, strategy })
}

/// As [`group_by`], but need not sort the groups just because cuDF would.
pub(crate) fn group_by_unsorted(
    backend: &dyn Backend,
    table: &[Column],
    request: &GroupBy,
) -> Result<Grouped> {
    if request.options.keys_sorted || request.of_whole_groups().next().is_some() {
        return group_by_at_once(backend, table, request);
    }
    let mut query = Query::new(backend, table, request)?;
    let (folded, _) = query.run(backend, GroupOrder::Any)?;
    query.finish(backend, folded, None)
}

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

fn fold_groups(backend: &dyn Backend, table: &[Column], request: &GroupBy) -> Result<Grouped> {
    let mut query = Query::new(backend, table, request)?;
    let (folded, order) = query.run(backend, request.group_order())?;
    query.finish(backend, folded, order.as_ref())
}

/// `request` is from [`GroupBy::of_states`].
fn fold_and_find_rows(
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

/// What [`group_by`] would do. Refuses what that refuses.
pub fn explain(backend: &dyn Backend, table: &[Column], request: &GroupBy) -> Result<Explanation> {
    request.refuse_before_stand_ins(backend, table)?;
    if !request.empty_whole_results(table)?.is_empty() {
        let mut explanation = explain(backend, table, &request.of_states())?;
        explanation.reason += "; the values are then arranged group by group";
        return Ok(explanation);
    }
    if let Some(batches) = request.batches(backend, table)?
        && batches.are_needed(backend)?
    {
        let mut explanation = explain_at_once(backend, &batches.first(backend)?, request)?;
        explanation.reason += "; that is for the first of several batches, whose groups are merged";
        return Ok(explanation);
    }
    explain_at_once(backend, table, request)
}

fn explain_at_once(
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GroupOrder {
    Any,
    Ascending,
    Input,
}

impl GroupBy {
    /// Lowering checks each aggregation as it comes to it, and on the way makes stand-ins for
    /// nested and encoded columns. That is work, so such a table is first lowered without its rows.
    fn refuse_before_stand_ins(&self, backend: &dyn Backend, table: &[Column]) -> Result<()> {
        self.options.filter_in(table)?;
        if table.iter().any(|column| column.dtype().is_nested() || column.is_dictionary()) {
            self.keys.iter().try_for_each(|&key| column_at(table, key, "the key").map(drop))?;
            let no_rows: Vec<_> = table.iter().map(Column::emptied).collect();
            let mut aggregations = self.aggregations.clone();
            aggregations.retain(|(_, of)| !of.kind().needs_whole_groups());
            Lowered::new(backend, &no_rows, &aggregations, Folding::default())?;
        }
        Ok(())
    }

    /// Kinds that need whole groups take memory for every row in any case.
    fn batches<'a>(
        &'a self,
        backend: &dyn Backend,
        table: &'a [Column],
    ) -> Result<Option<Batches<'a>>> {
        table_rows(table)?;
        match self.of_whole_groups().next() {
            Some(_) => Ok(None),
            None => Batches::of(backend, table, self),
        }
    }

    fn of_whole_groups(&self) -> impl Iterator<Item = &(usize, Aggregation)> {
        self.aggregations.iter().filter(|(_, of)| of.kind().needs_whole_groups())
    }

    /// No rows of the result of each kind that needs whole groups, or the first refusal.
    fn empty_whole_results(&self, table: &[Column]) -> Result<Vec<Column>> {
        table_rows(table)?;
        let empty = |(index, aggregation): &(usize, Aggregation)| {
            let values = column_at(table, *index, "the aggregated")?;
            whole_groups::empty_result(values, aggregation, Context::GroupBy)
        };
        self.of_whole_groups().map(empty).collect()
    }

    /// The fold that finds the groups: the other kinds, and then each group's size.
    fn of_states(&self) -> Self {
        let mut states = self.clone();
        states.aggregations.retain(|(_, of)| !of.kind().needs_whole_groups());
        let size = self.keys.first().map(|&key| (key, Aggregation::count(NullPolicy::Include)));
        states.aggregations.extend(size);
        states.options.sorted_output |= !self.options.keys_sorted && !self.options.any_order;
        states
    }

    pub(crate) fn group_order(&self) -> GroupOrder {
        let implies_sort = |(_, aggregation): &(_, Aggregation)| aggregation.kind().sorts_groups();
        match (self.options.sorted_output, self.options.keys_sorted) {
            (true, _) => GroupOrder::Ascending,
            (_, true) => GroupOrder::Input,
            _ if self.options.any_order => GroupOrder::Any,
            _ if self.aggregations.iter().any(implies_sort) => GroupOrder::Ascending,
            _ => GroupOrder::Any,
        }
    }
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
