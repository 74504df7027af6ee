//! Reductions, scans and reduce-by-key against the reference.

pub mod cases;
mod nested;
mod overflow;
mod reduce;
mod runs;
mod scan;

use std::ops::Range;

use fastrand::Rng;
use warpfold::{Column, DType, Engine, Family};

pub use self::nested::{lists, structs};
pub use self::overflow::{
    checked_products, checked_scans, checked_sums, overflow_under_null_lists,
};
pub use self::reduce::{bad_offsets, conversions, long_column, long_segments, whole_groups};
pub use self::runs::{arrays, bad_shapes, keys_of_runs, long_runs, ragged};
pub use self::scan::{grouped_scans, long_scans, running, scans};
use crate::support::Nulls::{NoMask, Percent};
use crate::support::{Data, Nulls, Target, Value, random_data, sized, succeed, upload_slice};

/// A column as values and on the backend.
struct Sample {
    data: Data,
    column: Column,
}

impl Sample {
    /// A slice, unless it has few rows.
    fn of(engine: &Engine, data: Data) -> Self {
        Self { column: upload_slice(engine, &data, data.rows() % 11 / 2, false), data }
    }

    fn random(engine: &Engine, rng: &mut Rng, dtype: DType, rows: usize, nulls: Nulls) -> Self {
        Self::of(
            engine,
            if rows > 40 {
                tame(rng, dtype, rows, nulls)
            } else {
                random_data(rng, dtype, rows, nulls)
            },
        )
    }

    fn encoded(self, engine: &Engine) -> Self {
        Self { column: upload_slice(engine, &self.data, 3, true), ..self }
    }
}

/// Values that many rows do not drown: no NaN, and products that seldom reach zero. Floats add and
/// multiply exactly, in any order.
pub fn tame(rng: &mut Rng, dtype: DType, rows: usize, nulls: Nulls) -> Data {
    random_data(rng, dtype, rows, nulls).map(dtype, |value| match dtype.family() {
        Family::String | Family::Bool => value.clone(),
        Family::Float => {
            let exponent = if rng.usize(..rows) < 8 { rng.i32(-3..4) } else { 0 };
            Value::from_float(dtype, 2_f64.powi(exponent) * if rng.bool() { 1.0 } else { -1.0 })
        }
        _ => Value::from_bits(dtype, if rng.usize(..2 * rows) == 0 { 0 } else { value.bits() | 1 }),
    })
}

/// No rows, one, none valid, and counts on each side of a warp and of a tile. They all have a mask,
/// since a column without one costs the GPU a kernel of its own.
fn samples(engine: &Engine, rng: &mut Rng, dtype: DType) -> Vec<Sample> {
    let shapes = [(0, 0), (1, 0), (1, 100), (7, 20), (33, 10), (70, 100), (1025, 50), (8200, 1)];
    let sample = |&(rows, nulls)| Sample::random(engine, rng, dtype, rows, Percent(nulls));
    shapes[..sized(8, 7)].iter().map(sample).collect()
}

/// A struct's fields, or the column itself.
fn fields_of(engine: &Engine, column: Column) -> Vec<Column> {
    match column.dtype() {
        DType::STRUCT => succeed(engine.children(&column), "taking a struct apart"),
        _ => vec![column],
    }
}

/// Consecutive ranges that cover the rows, with lengths drawn from those given.
pub fn cut(rng: &mut Rng, rows: usize, lengths: &[usize]) -> Vec<Range<usize>> {
    let first = 0..rows.min(lengths[0]);
    let mut ranges = vec![first];
    while let Some(start) = ranges.last().map(|range| range.end).filter(|&end| end < rows) {
        ranges.push(start..rows.min(start + rng.choice(lengths).unwrap()));
    }
    ranges
}

fn rows_of(ranges: &[Range<usize>]) -> Vec<Vec<usize>> {
    ranges.iter().map(|range| range.clone().collect()).collect()
}

/// Together, since they share their kernels.
pub fn reductions_and_runs(target: &Target, dtype: DType) {
    reduce::reductions(target, dtype);
    runs::runs(target, dtype);
}

/// Small calls that between them launch every kernel of these operations.
pub fn sanitized(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(1));
    let sample = Sample::random(engine, rng, DType::INT64, 17_000, NoMask);
    let ranges = cut(rng, 17_000, &[0, 1, 5, 3000]);
    reduce::check_segments(engine, &sample, &ranges, &warpfold::Aggregation::WRAPPING_SUM);
    scan::check_scans(engine, &sample, &warpfold::Aggregation::WRAPPING_SUM);
    for (shape, dim) in [([17_000, 1], 0), ([170, 100], 0), ([170, 100], 1)] {
        runs::check_sums(engine, rng, &sample, &shape, dim);
    }
    scan::check_groups(engine, rng, &sample, 9, &[warpfold::Aggregation::PERCENT_RANK]);
}
