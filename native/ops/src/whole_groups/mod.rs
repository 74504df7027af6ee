//! The kinds that need all of a group's values at once, for group-by and for reductions.

mod approx_nunique;
mod approx_quantile;
pub(crate) mod collect;
pub(crate) mod distinct;
mod mode;
mod nunique;
mod top_k;
pub(crate) mod udf;

use warpfold_core::aggregation::{Aggregation, AggregationStage, NullPolicy, Parameters};
use warpfold_core::kind::{Context, Kind};
use warpfold_core::rows::Tally;
use warpfold_core::{Backend, Column, DType, Error, Result, Segments, unsupported};

use self::collect::{Segmented, merge_elements, no_lists_of, no_lists_of_counted, nth_rows};
use self::distinct::{Equality, histogram, merge_histogram};
use super::groups::Groups;
use super::rows::ramp;
use super::{digests, quantiles};
use crate::derive::Derive;
use crate::gather::gather;

/// No rows, of the result's full type; or the refusal. Does no work, so the type of a host UDF
/// is only a stand-in.
pub fn empty_result(
    values: &Column,
    aggregation: &Aggregation,
    context: Context,
) -> Result<Column> {
    let kind = aggregation.kind();
    let result = match kind {
        _ if !kind.is_allowed_in(context) => None,
        Kind::HostUdf if *aggregation.parameters() == Parameters::None => {
            Some(no_lists_of(values.emptied())?)
        }
        Kind::NthElement | Kind::HostUdf => Some(values.emptied()),
        Kind::Median | Kind::Quantile => quantiles::empty_result(values, aggregation),
        Kind::NUnique => Some(Column::empty(DType::INT32)),
        Kind::TDigest | Kind::MergeTDigest => digests::empty_result(values, kind),
        Kind::CollectList | Kind::CollectSet => Some(no_lists_of(values.emptied())?),
        Kind::MergeLists | Kind::MergeSets => {
            (values.dtype() == DType::LIST).then(|| values.emptied())
        }
        Kind::Histogram => no_histograms_of(values)?,
        Kind::MergeHistogram => match histogram_values(values, context) {
            Some(counted) => no_histograms_of(counted)?,
            None => None,
        },
        Kind::Mode => mode::empty_result(values, aggregation)?,
        Kind::TopK | Kind::BottomK => top_k::empty_result(values, aggregation)?,
        Kind::ApproxNUnique => approx_nunique::empty_result(values, aggregation)?,
        _ => match aggregation.parameters() {
            Parameters::ApproxQuantiles { quantiles, .. } => {
                approx_quantile::empty_result(values, aggregation, quantiles)?
            }
            _ => None,
        },
    };
    result.ok_or_else(|| refusal(values, kind, context))
}

/// A row for each segment, of a request that [`empty_result`] accepted and that is no UDF.
///
/// There is at least one segment. `values` may have no rows, and may be a dictionary or nested.
pub fn aggregate(
    backend: &dyn Backend,
    values: &Column,
    segments: &Segments,
    aggregation: &Aggregation,
) -> Result<Column> {
    let segmented = |nulls| Segmented::new(backend, values, segments, nulls);
    match (aggregation.kind(), aggregation.parameters()) {
        (Kind::Median | Kind::Quantile, _) => {
            quantiles::aggregate(backend, values, segments, aggregation)
        }
        (Kind::NUnique, &Parameters::Nulls(nulls)) => {
            nunique::count(backend, values, segments, nulls)
        }
        (kind @ (Kind::TDigest | Kind::MergeTDigest), &Parameters::Delta(delta)) => {
            digests::aggregate(backend, values, segments, kind, delta as usize)
        }
        (Kind::NthElement, &Parameters::Nth { index, nulls }) => {
            gather(backend, values, &nth_rows(backend, values, segments, index, nulls)?)
        }
        (Kind::CollectList, &Parameters::Nulls(nulls)) => segmented(nulls)?.into_lists(backend),
        (Kind::CollectSet, &Parameters::CollectSet { nulls, null_equality, nan_equality }) => {
            segmented(nulls)?
                .into_sets(backend, Equality { nulls: null_equality, nans: nan_equality })
        }
        (Kind::MergeLists, _) => {
            merge_elements(backend, values, segments, |all| all.into_lists(backend))
        }
        (Kind::MergeSets, &Parameters::MergeSets { null_equality, nan_equality }) => {
            let equality = Equality { nulls: null_equality, nans: nan_equality };
            merge_elements(backend, values, segments, |all| all.into_sets(backend, equality))
        }
        (Kind::Histogram, _) => histogram(backend, values, Tally::Rows, segments),
        (Kind::MergeHistogram, _) if values.dtype() == DType::LIST => {
            merge_elements(backend, values, segments, |entries| {
                merge_histogram(backend, entries, aggregation.on_overflow())
            })
        }
        (Kind::MergeHistogram, _) => {
            merge_histogram(backend, segmented(NullPolicy::Include)?, aggregation.on_overflow())
        }
        (Kind::Mode, &Parameters::Ties(ties)) => {
            mode::aggregate(backend, values, segments, aggregation, ties)
        }
        (_, &Parameters::Limit(k)) => top_k::aggregate(backend, values, segments, aggregation, k),
        (_, &Parameters::Precision(precision)) => {
            approx_nunique::aggregate(backend, values, segments, aggregation, precision)
        }
        (_, Parameters::ApproxQuantiles { accuracy, quantiles }) => approx_quantile::aggregate(
            backend,
            values,
            segments,
            aggregation,
            (*accuracy, quantiles),
        ),
        (kind, _) => Err(Error::Internal(format!("{} does not take whole groups", kind.name()))),
    }
}

/// The result of each of the states that a kind with stages has made.
pub(crate) fn finish_states(
    backend: &dyn Backend,
    states: &Column,
    aggregation: &Aggregation,
) -> Result<Column> {
    let last = aggregation.in_stage(AggregationStage::Final)?;
    match *last.parameters() {
        _ if states.rows() == 0 => empty_result(states, &last, Context::GroupBy),
        Parameters::Limit(_) => Ok(states.clone()),
        Parameters::Ties(ties) => mode::of_histograms(backend, states, ties),
        _ => {
            let alone = Segments::Offsets(ramp(backend, 0, 1, states.rows() + 1)?);
            aggregate(backend, states, &alone, &last)
        }
    }
}

/// A result for each request. Each column is arranged once, and one at a time.
pub(super) fn aggregate_groups(
    backend: &dyn Backend,
    table: &[Column],
    groups: &Groups,
    requests: &[&(usize, Aggregation)],
    aggregate: udf::AggregateSegments,
) -> Result<Vec<Column>> {
    let (mut places, mut results) = (Vec::new(), vec![None; requests.len()]);
    for (place, (index, of)) in requests.iter().enumerate() {
        // These may do without arranging the column.
        let column = &table[*index];
        results[place] = match *of.parameters() {
            _ if of.stage().takes_states() => None,
            Parameters::Precision(bits) => {
                Some(approx_nunique::of_groups(backend, column, groups, of, bits)?)
            }
            Parameters::Limit(k) => top_k::of_large_groups(backend, column, groups, of, k)?,
            _ => None,
        };
        places.extend(results[place].is_none().then_some(place));
    }
    places.sort_by_key(|&place| requests[place].0);
    for places in places.chunk_by(|&a, &b| requests[a].0 == requests[b].0) {
        let column = &table[requests[places[0]].0];
        // To pick one string or nested value of each group, it is enough to arrange row numbers.
        let is_nth = |&place: &usize| requests[place].1.kind() == Kind::NthElement;
        let by_rows = column.dtype().element().is_none() && places.iter().all(is_nth);
        let values = match by_rows {
            true => {
                let rows = ramp(backend, 0, 1, column.rows())?;
                groups.arrange(backend, &rows.with_validity(column.validity().cloned()))?
            }
            false => groups.arrange(backend, column)?,
        };
        for &place in places {
            let result = aggregate(backend, &values, &groups.segments(), &requests[place].1)?;
            results[place] = Some(if by_rows { gather(backend, column, &result)? } else { result });
        }
    }
    Ok(results.into_iter().flatten().collect())
}

fn no_histograms_of(values: &Column) -> Result<Option<Column>> {
    (!values.dtype().is_nested()).then(|| no_lists_of_counted(values)).transpose()
}

/// The values of histograms, if that is what these are: lists of entries in a group-by, and the
/// entries themselves in a reduction.
fn histogram_values(histograms: &Column, context: Context) -> Option<&Column> {
    let entries = match (context, histograms.dtype()) {
        (Context::GroupBy, DType::LIST) => &histograms.stored_children()[0],
        (Context::GroupBy, _) => return None,
        _ => histograms,
    };
    match entries.stored_children() {
        [values, counts] if counts.dtype() == DType::INT64 => Some(values),
        _ => None,
    }
}

fn refusal(values: &Column, kind: Kind, context: Context) -> Error {
    unsupported!("{} does not support {} of {}", name_of(context), kind.name(), values.type_name())
}

/// Of a context that has groups, for messages.
pub(super) fn name_of(context: Context) -> &'static str {
    match context {
        Context::GroupBy => "group-by",
        Context::SegmentedReduction => "segmented reduction",
        _ => "reduction",
    }
}
