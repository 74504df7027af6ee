//! What each kind makes of the frames.

use warpfold_core::aggregation::{NullPolicy, Parameters};
use warpfold_core::column::check_size;
use warpfold_core::frames::{FrameQuantiles, Members, Place};
use warpfold_core::kind::{Context, Kind};
use warpfold_core::nesting::check_depth;
use warpfold_core::{
    Backend, Buffer, Column, DType, Error, Result, Segments, invalid, unsupported,
};

use super::folding;
use super::framing::Found;
use super::request::{AGGREGATED, OverWindow, Table};
use crate::copying::concatenate;
use crate::derive::Derive;
use crate::dictionary::decode;
use crate::gather::gather;
use crate::nested::list_offsets;
use crate::rows::segment_of_rows;
use crate::{quantiles, whole_groups};

/// No rows, of the result's full type; or the refusal. Does no work.
pub(super) fn empty_result(
    backend: &dyn Backend,
    table: Table,
    over: &OverWindow,
) -> Result<Column> {
    let (values, kind) = (table.column(over.column, AGGREGATED)?, over.aggregation.kind());
    let refusal =
        || unsupported!("a window does not support {} of {}", kind.name(), values.type_name());
    if !kind.is_allowed_in(Context::Window) {
        return Err(refusal());
    }
    check_defaults(table, over, values)?;
    match kind {
        Kind::Count | Kind::RowNumber => Ok(Column::empty(DType::INT32)),
        Kind::NthElement | Kind::Lead | Kind::Lag => Ok(values.emptied()),
        Kind::CollectList | Kind::CollectSet => {
            check_depth(std::slice::from_ref(values))?;
            Ok(Column::of_elements(Buffer::default(), values.emptied(), None))
        }
        Kind::Median | Kind::Quantile => {
            let each = quantiles::request(&over.aggregation).1.len();
            check_size(table.rows.saturating_mul(each), "quantiles")?;
            quantiles::empty_result(values, &over.aggregation).ok_or_else(refusal)
        }
        _ => folding::empty_result(backend, values, &over.aggregation).map_err(|error| {
            if matches!(error, Error::Unsupported(_)) { refusal() } else { error }
        }),
    }
}

fn check_defaults(table: Table, over: &OverWindow, values: &Column) -> Result<()> {
    let Some(index) = over.defaults else { return Ok(()) };
    let kind = over.aggregation.kind();
    if !matches!(kind, Kind::Lead | Kind::Lag) {
        return Err(invalid!("{} was given defaults; only LEAD and LAG take them", kind.name()));
    }
    let defaults = table.column(index, "the defaults")?;
    if !defaults.has_type_of(values) {
        let (found, expected) = (defaults.type_name(), values.type_name());
        return Err(invalid!("the defaults column is {found}; the aggregated one is {expected}"));
    }
    check_size(2 * table.rows, "rows of values and defaults")
}

/// Of a request that [`empty_result`] accepted.
pub(super) fn aggregate(
    backend: &dyn Backend,
    table: Table,
    found: &Found,
    over: &OverWindow,
) -> Result<Column> {
    let (values, kind) = (&table.columns[over.column], over.aggregation.kind());
    // No frame has this many rows, so a larger minimum means the same.
    let min_periods = over.min_periods.min(table.rows + 1);
    let members = |nulls| Members {
        mask: values.validity().filter(|_| nulls == NullPolicy::Exclude),
        minimum: if min_periods == 1 && found.holds_own_row { 0 } else { min_periods },
    };
    let locate = |members, place| backend.locate_in_frames(&found.frames, members, place);
    match (kind, over.aggregation.parameters()) {
        (Kind::Count, &Parameters::Nulls(nulls)) => locate(members(nulls), Place::Count),
        (Kind::RowNumber, _) => locate(members(NullPolicy::Include), Place::RowNumber),
        (_, &Parameters::Nth { index, nulls }) => {
            gather(backend, values, &locate(members(nulls), Place::Nth(index))?)
        }
        (_, &Parameters::Offset(offset)) => {
            let offset = if kind == Kind::Lag { -i64::from(offset) } else { offset.into() };
            let place = Place::Shifted { offset, defaults: over.defaults.is_some() };
            let source = match over.defaults {
                Some(index) => {
                    concatenate(backend, &[values.clone(), table.columns[index].clone()])?
                }
                None => values.clone(),
            };
            gather(backend, &source, &locate(Members { mask: None, minimum: 0 }, place)?)
        }
        (Kind::CollectList, &Parameters::Nulls(nulls)) => {
            collect(backend, values, found, members(nulls))
        }
        (_, &Parameters::CollectSet { nulls, .. }) => {
            // One set then serves all of a group's rows, however many repeats it has.
            if let Some(groups) = &found.whole_groups {
                let sets = whole_groups::aggregate(backend, values, groups, &over.aggregation)?;
                let counts = locate(members(NullPolicy::Include), Place::Count)?;
                let owners = segment_of_rows(backend, groups, table.rows)?;
                return gather(backend, &sets, &owners.with_validity(counts.validity().cloned()));
            }
            let lists = collect(backend, values, found, members(nulls))?;
            let segments = Segments::Offsets(list_offsets(backend, &lists)?);
            let elements = &lists.stored_children()[0];
            let sets = whole_groups::aggregate(backend, elements, &segments, &over.aggregation)?;
            Ok(sets.with_validity(lists.validity().cloned()))
        }
        (Kind::Median | Kind::Quantile, _) => {
            let (input, (method, quantiles)) =
                (&decode(backend, values)?, quantiles::request(&over.aggregation));
            let request = FrameQuantiles { input, method, quantiles, minimum: min_periods.max(1) };
            let selected = backend.frame_quantiles(&found.frames, &request)?;
            quantiles::into_column(backend, selected, quantiles.len())
        }
        _ => folding::aggregate(backend, values, &over.aggregation, found, min_periods),
    }
}

fn collect(
    backend: &dyn Backend,
    values: &Column,
    found: &Found,
    members: Members,
) -> Result<Column> {
    let listed = backend.list_frames(&found.frames, members)?;
    let rows = Column::fixed(DType::INT32, listed.lists.element_rows, None);
    Ok(Column::of_elements(listed.lists.offsets, gather(backend, values, &rows)?, listed.validity))
}
