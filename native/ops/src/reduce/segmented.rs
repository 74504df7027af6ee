//! Reductions of ranges of rows that a user gives, as offsets or as lists.

use warpfold_core::aggregates::{EmptyGroups, Folding};
use warpfold_core::aggregation::{Aggregation, NullPolicy};
use warpfold_core::column::check_size;
use warpfold_core::fold::{Fold, StatePart};
use warpfold_core::kind::{Context, Kind};
use warpfold_core::segments::OffsetSurvey;
use warpfold_core::{
    Backend, Column, DType, Error, Layout, Result, Segments, Validity, invalid, unsupported,
};

use super::folds::lower;
use super::request::Request;
use crate::derive::Derive;
use crate::dictionary::decode;
use crate::elementwise::is_null;
use crate::gather::gather;
use crate::masks::{masked, valid_prefix};
use crate::nested::list_offsets;
use crate::rows::{ramp, segment_of_rows};
use crate::slice::slice;

/// Row `i` reduces the rows from INT32 `offsets[i]` up to `offsets[i + 1]`. It is null if there are
/// none, or with [`NullPolicy::Include`] if any is null. Types are as for [`super::reduce`].
pub fn segmented_reduce(
    backend: &dyn Backend,
    column: &Column,
    offsets: &Column,
    aggregation: &Aggregation,
    nulls: NullPolicy,
    to: Option<DType>,
) -> Result<Column> {
    reduce_ranges(backend, column, (offsets, None), aggregation, nulls, to)
}

/// A range that is null in the mask beside the offsets gives null.
fn reduce_ranges(
    backend: &dyn Backend,
    column: &Column,
    (offsets, ranges_mask): (&Column, Option<&Validity>),
    aggregation: &Aggregation,
    nulls: NullPolicy,
    to: Option<DType>,
) -> Result<Column> {
    let request = Request::new(backend, column, aggregation, Context::SegmentedReduction, to)?;
    if offsets.dtype() != DType::INT32 {
        return Err(invalid!("the offsets are {}; they must be INT32", offsets.type_name()));
    }
    if offsets.null_count(backend)? > 0 {
        return Err(invalid!(
            "the offsets have nulls; each must be a row from 0 to {}",
            column.rows()
        ));
    }
    if offsets.rows() < 2 {
        return request.no_results(backend, column);
    }
    let offsets = decode(backend, offsets)?.with_validity(None);
    let OffsetSurvey { first, last, fall, any_empty } = backend.survey_offsets(&offsets)?;
    if let Some(index) = fall {
        return Err(invalid!("offset {index} is below the one before it; offsets must not fall"));
    }
    if first < 0 || last as usize > column.rows() {
        let rows = column.rows();
        return Err(invalid!("the offsets run from {first} to {last}; use 0 to {rows}"));
    }
    let span = first as usize..last as usize;
    let values = match span.len() < column.rows() {
        true => slice(backend, column, span.clone())?,
        false => column.clone(),
    };
    let layout = Layout::List {
        offsets: offsets.row_buffer().clone(),
        elements: column.clone().into(),
        span,
    };
    // SAFETY: the offsets were just checked.
    let lists = unsafe { Column::new(DType::LIST, offsets.rows() - 1, layout, None) };
    let segments = Segments::Offsets(list_offsets(backend, &lists)?);

    let mask = if nulls == NullPolicy::Include && values.validity().is_some() {
        without_nulls(backend, &values, &segments, any_empty)?
    } else if any_empty && aggregation.kind() == Kind::HostUdf {
        without_nulls(backend, &values.with_validity(None), &segments, any_empty)?
    } else {
        None
    };
    let of_ranges =
        |results| masked(backend, masked(backend, results, mask.as_ref())?, ranges_mask);
    let reduce = |values: &Column| {
        let results = request.aggregate(backend, values, &segments, any_empty)?;
        request.convert(backend, of_ranges(results)?)
    };
    match reduce(&values) {
        // A total that is to be null is no overflow, so its values are left out.
        Err(Error::Arithmetic(_)) if mask.is_some() || ranges_mask.is_some() => {
            let kept = of_ranges(ramp(backend, 0, 0, segments.count())?)?;
            let kept =
                gather(backend, &kept, &segment_of_rows(backend, &segments, values.rows())?)?;
            reduce(&masked(backend, values, kept.validity())?)
        }
        outcome => outcome,
    }
}

/// As [`segmented_reduce`], of the elements of each list. A null list gives null.
pub fn list_reduce(
    backend: &dyn Backend,
    lists: &Column,
    aggregation: &Aggregation,
    nulls: NullPolicy,
    to: Option<DType>,
) -> Result<Column> {
    let Layout::List { elements, .. } = lists.layout() else {
        return Err(unsupported!("listReduce does not take {}; it takes lists", lists.type_name()));
    };
    check_size(lists.rows() + 1, "list offsets")?;
    let offsets = Column::fixed(DType::INT32, lists.row_buffer().clone(), None);
    reduce_ranges(backend, elements, (&offsets, lists.validity()), aggregation, nulls, to)
}

/// A mask in which the segments that have rows, and no nulls, are valid.
fn without_nulls(
    backend: &dyn Backend,
    values: &Column,
    segments: &Segments,
    any_empty: bool,
) -> Result<Option<Validity>> {
    if values.rows() == 0 {
        return valid_prefix(backend, 0, segments.count()).map(Some);
    }
    let any = Aggregation::state_part(Fold::Any, StatePart::Value, DType::INT32);
    let empty_groups = if any_empty { EmptyGroups::Possible } else { EmptyGroups::None };
    let folding = Folding { empty_groups, ..Folding::default() };
    let plan = lower(backend, &is_null(backend, values)?, &any, folding)?.plan;
    let has_nulls = backend.fold_segments(&plan.folds(), segments, any_empty)?.remove(0);
    let valid_then_null = ramp(backend, 0, 0, 2)?.with_validity(Some(valid_prefix(backend, 1, 2)?));
    Ok(gather(backend, &valid_then_null, &has_nulls)?.validity().cloned())
}
