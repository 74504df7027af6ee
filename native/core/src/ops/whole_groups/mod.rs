//! The kinds that need all of a group's values at once, for group-by and for reductions.

use super::groups::Groups;
use crate::aggregation::Aggregation;
use crate::backend::WithinGroups;
use crate::kind::{Context, Kind};
use crate::{Backend, Column, Error, Result, Segments, unsupported};

/// Whether a kind is computed here, and not from states of a fixed size.
pub const fn supports(kind: Kind) -> bool {
    matches!(kind.id(), 11 | 12 | 15 | 16 | 18..=21 | 24 | 30..=33)
}

/// The order in which a kind needs each group's values.
pub const fn value_order(kind: Kind) -> WithinGroups {
    match kind {
        Kind::Median | Kind::Quantile | Kind::NUnique | Kind::TDigest => WithinGroups::AnyOrder,
        _ => WithinGroups::InputOrder,
    }
}

/// No rows, of the result's full type; or the refusal. Does no work.
pub fn empty_result(
    values: &Column,
    aggregation: &Aggregation,
    context: Context,
) -> Result<Column> {
    let kind = aggregation.kind();
    let result = match kind {
        _ if !kind.is_allowed_in(context) => None,
        _ => None,
    };
    result.ok_or_else(|| refusal(values, kind, context))
}

/// A row for each segment, of a request that [`empty_result`] accepted.
///
/// There is at least one segment. `values` may have no rows, and may be a dictionary or nested.
pub fn aggregate(
    _backend: &dyn Backend,
    _values: &Column,
    _segments: &Segments,
    aggregation: &Aggregation,
) -> Result<Column> {
    match aggregation.kind() {
        kind => Err(Error::Internal(format!("{} does not take whole groups", kind.name()))),
    }
}

/// A result for each request. Each column is arranged once, and one at a time.
pub(super) fn aggregate_groups(
    backend: &dyn Backend,
    table: &[Column],
    groups: &Groups,
    requests: &[&(usize, Aggregation)],
) -> Result<Vec<Column>> {
    let mut places: Vec<_> = (0..requests.len()).collect();
    places.sort_by_key(|&place| requests[place].0);
    let mut results = vec![None; requests.len()];
    for places in places.chunk_by(|&a, &b| requests[a].0 == requests[b].0) {
        let orders = places.iter().map(|&place| value_order(requests[place].1.kind()));
        let within = orders.fold(WithinGroups::AnyOrder, WithinGroups::max);
        let values = groups.arrange(backend, &table[requests[places[0]].0], within)?;
        for &place in places {
            let aggregation = &requests[place].1;
            results[place] = Some(aggregate(backend, &values, &groups.segments(), aggregation)?);
        }
    }
    Ok(results.into_iter().flatten().collect())
}

fn refusal(values: &Column, kind: Kind, context: Context) -> Error {
    let context = match context {
        Context::GroupBy => "group-by",
        Context::SegmentedReduction => "segmented reduction",
        _ => "reduction",
    };
    unsupported!("{context} does not support {} of {}", kind.name(), values.type_name())
}
