//! Calling a user's aggregation, and checking what it returns.

use warpfold_core::aggregation::{Aggregation, Parameters};
use warpfold_core::udf::GroupedValues;
use warpfold_core::{Backend, Column, Result, Segments, invalid};

use crate::derive::Derive;
use crate::dictionary::decode;
use crate::rows::offsets;

/// Gives a row for each segment of some values.
pub type AggregateSegments = fn(&dyn Backend, &Column, &Segments, &Aggregation) -> Result<Column>;

/// There may be no segment. `aggregate_segments` serves what the function asks for in turn.
pub fn call(
    backend: &dyn Backend,
    values: &Column,
    segments: &Segments,
    aggregation: &Aggregation,
    aggregate_segments: AggregateSegments,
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
