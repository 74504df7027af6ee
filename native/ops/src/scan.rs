//! Running results and filled nulls, of a column and of each group.

use warpfold_core::aggregation::{
    Aggregation, NullPolicy, OnOverflow, Parameters, ReplacePolicy, ScanType,
};
use warpfold_core::dtype::Family::{self, Bool, Decimal, Duration, Float, Integer};
use warpfold_core::expr::Term;
use warpfold_core::kind::{Context, Kind};
use warpfold_core::scan::{Running, Scan, Weights};
use warpfold_core::{Backend, Column, DType, Element, Result, Segments};

use crate::cast::cast;
use crate::derive::{Derive, mask_column, parts};
use crate::dictionary::decode;
use crate::elementwise::{apply, is_null};
use crate::encoding::encode;
use crate::gather::{gather, gather_all};
use crate::groupby::{GroupByOptions, find_groups};
use crate::masks::valid_prefix;
use crate::nested::keys::{Comparison, flatten};
use crate::overflow::{sum_may_overflow, total_overflow};
use crate::reading::read;
use crate::reduce::{reduce, refusal};
use crate::rows::segment_of_rows;
use crate::runs::mark_runs;
use crate::slice::slice;
use crate::sort::{OrderBy, ascending_order, sort_order};
use crate::{column_at, table_rows};

/// A running result for each row, in the column's own type unless it is a rank or a mean. A null row gives
/// null; with [`NullPolicy::Include`] so does each result that has taken a null in.
pub fn scan(
    backend: &dyn Backend,
    column: &Column,
    aggregation: &Aggregation,
    scan_type: ScanType,
    nulls: NullPolicy,
) -> Result<Column> {
    let exclusive = scan_type == ScanType::Exclusive;
    let plan = Plan::new(column, aggregation, Context::Scan, exclusive)?;
    let (mut result, first_overflow) = plan.unchecked(backend, column, &Segments::Whole)?;
    if nulls == NullPolicy::Include && result.null_count(backend)? > 0 {
        let first_null = reduce(backend, &is_null(backend, column)?, &Aggregation::ARG_MAX, None)?;
        let valid =
            read::<u32>(backend, first_null.row_buffer(), 0)? as usize + usize::from(exclusive);
        result = result.with_validity(Some(valid_prefix(backend, valid, column.rows())?));
    }
    plan.check(backend, result, first_overflow)
}

/// Puts the nearest valid value on one side in place of each null that has one.
pub fn fill_nulls(backend: &dyn Backend, column: &Column, policy: ReplacePolicy) -> Result<Column> {
    fill_segments(backend, column, &Segments::Whole, policy)
}

/// What a grouped scan makes of one column.
#[derive(Clone, Debug, PartialEq)]
pub enum GroupScan {
    Running(Aggregation),
    FillNulls(ReplacePolicy),
}

/// The keys of every row, then a column for each request. Rows are stably sorted by key, unless the
/// keys are said to be sorted.
pub fn scan_groups(
    backend: &dyn Backend,
    table: &[Column],
    keys: &[usize],
    options: &GroupByOptions,
    requests: &[(usize, GroupScan)],
) -> Result<Vec<Column>> {
    table_rows(table)?;
    let plan = |(index, request): &(usize, GroupScan)| {
        let column = column_at(table, *index, "the scanned")?;
        Ok(match request {
            GroupScan::Running(of) => {
                Step::Run(Plan::new(column, of, Context::GroupByScan, false)?)
            }
            GroupScan::FillNulls(policy) => Step::Fill(*policy),
        })
    };
    let steps = requests.iter().map(plan).collect::<Result<Vec<_>>>()?;
    let (mut keys, groups) = find_groups(backend, table, keys, options)?;
    let segments = groups.as_ref().map_or(Segments::Whole, |groups| groups.segments());
    if let Segments::Offsets(offsets) = &segments {
        let rows = read::<u32>(backend, offsets.row_buffer(), segments.count())? as usize;
        keys = gather_all(backend, &keys, &segment_of_rows(backend, &segments, rows)?)?;
    }
    // Each column is arranged once, and one at a time.
    let mut places: Vec<_> = (0..requests.len()).collect();
    places.sort_by_key(|&place| requests[place].0);
    let mut results = vec![None; requests.len()];
    for places in places.chunk_by(|&a, &b| requests[a].0 == requests[b].0) {
        let column = &table[requests[places[0]].0];
        let values =
            groups.as_ref().map_or(Ok(column.emptied()), |of| of.arrange(backend, column))?;
        for &place in places {
            results[place] = Some(match &steps[place] {
                Step::Run(plan) => plan.run(backend, &values, &segments)?,
                Step::Fill(policy) => fill_segments(backend, &values, &segments, *policy)?,
            });
        }
    }
    Ok(keys.into_iter().chain(results.into_iter().flatten()).collect())
}

enum Step {
    Run(Plan),
    Fill(ReplacePolicy),
}

fn fill_segments(
    backend: &dyn Backend,
    column: &Column,
    segments: &Segments,
    policy: ReplacePolicy,
) -> Result<Column> {
    if column.validity().is_none() {
        return decode(backend, column);
    }
    let scan = Scan::new(column, segments, Running::LastValid, Element::I32);
    let rows = backend.scan(&Scan { backward: policy == ReplacePolicy::Following, ..scan })?;
    gather(backend, column, &Column::fixed(DType::INT32, rows.values, None))
}

/// A validated scan.
struct Plan {
    running: Running,
    result: DType,
    exclusive: bool,
    counts_nulls: bool,
    /// The kind, if it is a total that may not fit and must.
    checked: Option<Kind>,
    weights: Weights,
}

impl Plan {
    fn new(
        column: &Column,
        aggregation: &Aggregation,
        context: Context,
        exclusive: bool,
    ) -> Result<Self> {
        let (kind, own, grouped) = (aggregation.kind(), column.dtype(), context != Context::Scan);
        let widens = grouped && matches!(own.family(), Integer | Bool);
        let total = if widens { DType::INT64 } else { own };
        let is_ordered = own.element().is_some() || (own != DType::LIST && !exclusive);
        let planned = match (kind, own.family()) {
            _ if !kind.is_allowed_in(context) => None,
            // These keep a BOOL8 at 0 or 1, where nothing has been seen too.
            (Kind::Sum, Bool) if !grouped => Some((Running::Max, own)),
            (Kind::Min, Bool) => Some((Running::Product, own)),
            (Kind::Sum, Integer | Bool | Float | Decimal | Duration) => Some((Running::Sum, total)),
            (Kind::Product, Integer | Bool | Float) => Some((Running::Product, total)),
            (Kind::Min, _) if is_ordered => Some((Running::Min, own)),
            (Kind::Max, _) if is_ordered => Some((Running::Max, own)),
            _ if exclusive => None,
            (Kind::Ewma, Integer | Bool | Float | Decimal) => {
                Some((Running::WeightedMean, DType::FLOAT64))
            }
            (Kind::Count, _) => Some((Running::Count, DType::INT32)),
            (Kind::Rank, _) => Some((Running::Rank, DType::INT32)),
            (Kind::DenseRank, _) => Some((Running::DenseRank, DType::INT32)),
            (Kind::PercentRank, _) => Some((Running::PercentRank, DType::FLOAT64)),
            _ => None,
        };
        let name = match (grouped, exclusive) {
            (true, _) => "group-by scan",
            (_, true) => "exclusive scan",
            _ => "scan",
        };
        let (running, result) = planned.ok_or_else(|| refusal(name, kind, column))?;
        let counts_nulls = *aggregation.parameters() == Parameters::Nulls(NullPolicy::Include);
        let may_overflow = match (kind, own.element().zip(result.element())) {
            _ if matches!(own.family(), Bool | Float) => false,
            (Kind::Sum, Some((input, output))) => sum_may_overflow(input, output),
            _ => kind == Kind::Product,
        };
        let checked =
            (may_overflow && aggregation.on_overflow() == OnOverflow::Fail).then_some(kind);
        let weights = match *aggregation.parameters() {
            Parameters::Alpha(alpha) => Weights::exponential(alpha),
            _ => Weights::default(),
        };
        Ok(Self { running, result, exclusive, counts_nulls, checked, weights })
    }

    fn run(&self, backend: &dyn Backend, values: &Column, segments: &Segments) -> Result<Column> {
        let (result, first_overflow) = self.unchecked(backend, values, segments)?;
        self.check(backend, result, first_overflow)
    }

    /// A total that no valid row of the result shows is no overflow.
    fn check(
        &self,
        backend: &dyn Backend,
        result: Column,
        first_overflow: Option<usize>,
    ) -> Result<Column> {
        if let (Some(kind), Some(row)) = (self.checked, first_overflow) {
            let later = slice(backend, &result, row + usize::from(self.exclusive)..result.rows())?;
            if later.null_count(backend)? < later.rows() {
                return Err(total_overflow(kind, self.result));
            }
        }
        Ok(result)
    }

    /// Also gives the first row through which the total does not fit.
    fn unchecked(
        &self,
        backend: &dyn Backend,
        values: &Column,
        segments: &Segments,
    ) -> Result<(Column, Option<usize>)> {
        let (Self { running, result, exclusive, .. }, rows) = (self, values.rows());
        let Some(element) = result.element() else {
            return Ok((self.of_unsized_values(backend, values, segments)?, None));
        };
        if rows == 0 {
            return Ok((Column::empty(*result), None));
        }
        let input = match running {
            // No earlier value has any weight.
            Running::WeightedMean if self.weights.decay == 0.0 => {
                let doubles = cast(backend, values, *result)?;
                return Ok((apply(backend, &doubles, *result, Term::with_one_nan)?, None));
            }
            Running::WeightedMean => decode(backend, &cast(backend, values, *result)?)?,
            _ if running.reads_values() => decode(backend, values)?,
            Running::Count if self.counts_nulls => mask_column(rows, None),
            Running::Count => mask_column(rows, values.validity().cloned()),
            _ => mask_column(rows, Some(mark_runs(backend, values)?)),
        };
        let scan = Scan::new(&input, segments, *running, element);
        let (checked, weights) = (self.checked.is_some(), self.weights);
        let scan = Scan { exclusive: *exclusive, checked, weights, ..scan };
        let nulls = values.validity().filter(|_| running.reads_values()).cloned();
        let scanned = backend.scan(&scan)?;
        Ok((Column::fixed(*result, scanned.values, nulls), scanned.first_overflow))
    }

    /// The extremes of strings and structs are those of numbers that stand for them.
    fn of_unsized_values(
        &self,
        backend: &dyn Backend,
        values: &Column,
        segments: &Segments,
    ) -> Result<Column> {
        if values.rows() == 0 {
            return Ok(values.emptied());
        }
        let of_numbers = |running, numbers: &Column| {
            Self { running, result: DType::INT32, ..*self }.run(backend, numbers, segments)
        };
        if values.dtype().family() == Family::String {
            let encoded = encode(backend, values)?;
            let (indices, strings) = parts(&encoded).expect("a dictionary");
            return gather(backend, strings, &of_numbers(self.running, &indices)?);
        }
        // In a stable order with the best first, the lowest of equal rows wins.
        let fields = flatten(backend, values, Comparison::EXTREMES)?;
        let descending = self.running == Running::Max;
        let by =
            (0..fields.len()).map(|column| OrderBy { column, descending, null_smallest: true });
        let order = sort_order(backend, &fields, &by.collect::<Vec<_>>())?;
        let places = ascending_order(backend, std::slice::from_ref(&order))?;
        let best = of_numbers(Running::Min, &places.with_validity(values.validity().cloned()))?;
        gather(backend, values, &gather(backend, &order, &best)?)
    }
}
