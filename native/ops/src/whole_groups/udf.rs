//! Calling a user's aggregation, and checking what it returns.

use warpfold_core::aggregation::{Aggregation, Parameters};
use warpfold_core::udf::GroupedValues;
use warpfold_core::{Backend, Column, Result, Segments, invalid};

use crate::derive::Derive;
use crate::dictionary::decode;
use crate::reduce::aggregate_segments;
use crate::rows::{offsets, ramp};

/// There may be no segment.
pub(super) fn call(
    backend: &dyn Backend,
    values: &Column,
    segments: &Segments,
    aggregation: &Aggregation,
) -> Result<Column> {
    let (offsets, values) = (offsets(backend, segments, values.rows())?, decode(backend, values)?);
    let Parameters::Udf(udf) = aggregation.parameters() else {
        return Ok(Column::of_elements(offsets.row_buffer().clone(), values, None));
    };
    // The user may hand the columns to other threads.
    backend.wait()?;
    let groups = Segments::Offsets(offsets.clone());
    let aggregate = |aggregation: &Aggregation| {
        let result = aggregate_segments(backend, &values, &groups, aggregation);
        backend.wait().and(result)
    };
    let result = udf.aggregate(&GroupedValues::new(values.clone(), offsets, &aggregate))?;
    if let Some(other) = result.location().filter(|&at| at != backend.location()) {
        return Err(invalid!("HOST_UDF returned a column in {other:?} memory, of another engine"));
    }
    match (result.rows(), segments.count()) {
        (rows, groups) if rows == groups => decode(backend, &result),
        (rows, groups) => Err(invalid!("HOST_UDF returned {rows} rows for {groups} groups")),
    }
}

/// No rows of the result. Only the user's code knows their type.
pub fn of_no_groups(backend: &dyn Backend, values: &Column, udf: &Aggregation) -> Result<Column> {
    call(backend, &values.emptied(), &Segments::Offsets(ramp(backend, 0, 0, 1)?), udf)
}
