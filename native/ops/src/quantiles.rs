//! Exact quantiles: MEDIAN, QUANTILE, and those of a whole column.

use warpfold_core::aggregation::{Aggregation, Parameters, QuantileMethod};
use warpfold_core::column::check_size;
use warpfold_core::dtype::Family;
use warpfold_core::statistics::Quantiles;
use warpfold_core::{Backend, Column, DType, Result, Segments, invalid, unsupported};

use crate::copying::repeat;
use crate::derive::Derive;
use crate::dictionary::decode;
use crate::gather::gather;
use crate::rows::ramp;

/// A FLOAT64 row for each quantile of the column's valid values; all null if it has none.
pub fn of_column(
    backend: &dyn Backend,
    column: &Column,
    method: QuantileMethod,
    quantiles: &[f64],
) -> Result<Column> {
    if !is_numeric(column) {
        return Err(unsupported!(
            "quantile does not take {}; it takes numbers",
            column.type_name()
        ));
    }
    check_shares(quantiles, "quantile")?;
    if quantiles.is_empty() {
        return Ok(Column::empty(DType::FLOAT64));
    }
    let found = find(backend, column, &Segments::Whole, method, quantiles)?;
    let presence = Column::fixed(DType::FLOAT64, found.values.slice(0, 8), Some(found.validity));
    let presence = repeat(backend, &presence, quantiles.len())?;
    Ok(presence.with_values(DType::FLOAT64, found.values))
}

pub(crate) fn is_numeric(column: &Column) -> bool {
    use Family::*;
    matches!(column.dtype().family(), Integer | Bool | Float | Decimal)
}

pub(crate) fn check_shares(shares: &[f64], name: &str) -> Result<()> {
    match shares.iter().position(|share| !(0.0..=1.0).contains(share)) {
        Some(at) => Err(invalid!("{name} {at} is {}; use 0 to 1", shares[at])),
        None => Ok(()),
    }
}

pub(crate) fn request(aggregation: &Aggregation) -> (QuantileMethod, &[f64]) {
    match aggregation.parameters() {
        Parameters::Quantiles { method, quantiles } => (*method, quantiles),
        _ => (QuantileMethod::Linear, &[0.5]),
    }
}

/// No rows of the result of MEDIAN or QUANTILE, if they take these values.
pub(crate) fn empty_result(values: &Column, aggregation: &Aggregation) -> Option<Column> {
    let empty = Column::empty(DType::FLOAT64);
    is_numeric(values).then(|| match request(aggregation).1 {
        [_] => empty,
        _ => Column::of_elements(Default::default(), empty, None),
    })
}

pub(crate) fn aggregate(
    backend: &dyn Backend,
    values: &Column,
    segments: &Segments,
    aggregation: &Aggregation,
) -> Result<Column> {
    let (method, quantiles) = request(aggregation);
    into_column(backend, find(backend, values, segments, method, quantiles)?, quantiles.len())
}

/// FLOAT64, or a LIST of it if each row has several quantiles.
pub(crate) fn into_column(backend: &dyn Backend, found: Quantiles, each: usize) -> Result<Column> {
    let Quantiles { values, validity } = found;
    if each == 1 {
        return Ok(Column::fixed(DType::FLOAT64, values, Some(validity)));
    }
    let elements = Column::fixed(DType::FLOAT64, values, None);
    let rows = elements.rows() / each;
    let lists = equal_lists(backend, elements, rows)?;
    without_hidden_elements(backend, &lists.with_validity(Some(validity)))
}

fn find(
    backend: &dyn Backend,
    values: &Column,
    segments: &Segments,
    method: QuantileMethod,
    quantiles: &[f64],
) -> Result<Quantiles> {
    check_size(segments.count().saturating_mul(quantiles.len()), "quantiles")?;
    backend.quantiles(&decode(backend, values)?, segments, method, quantiles)
}

/// The elements, cut into one or more lists of the same length.
pub(crate) fn equal_lists(backend: &dyn Backend, elements: Column, rows: usize) -> Result<Column> {
    let offsets = ramp(backend, 0, (elements.rows() / rows) as i32, rows + 1)?;
    Ok(Column::of_elements(offsets.row_buffer().clone(), elements, None))
}

/// The same lists, with no elements under the null ones.
pub(crate) fn without_hidden_elements(backend: &dyn Backend, lists: &Column) -> Result<Column> {
    if lists.null_count(backend)? == 0 {
        return Ok(lists.with_validity(None));
    }
    gather(backend, lists, &ramp(backend, 0, 1, lists.rows())?)
}
