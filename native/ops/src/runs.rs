//! Reductions over runs of equal neighbouring keys, and over prefixes, along the lines of an array.

use warpfold_core::aggregates::{EmptyGroups, Folding};
use warpfold_core::aggregation::Aggregation;
use warpfold_core::column::check_size;
use warpfold_core::dtype::Family::{Bool, Decimal, Float, Integer};
use warpfold_core::expr::Rounding;
use warpfold_core::fold::{Fold, StatePart};
use warpfold_core::kind::Kind;
use warpfold_core::scan::{Running, Scan};
use warpfold_core::segments::{Folds, LineParts, Lines};
use warpfold_core::{
    Backend, Column, DType, Element, Result, Segments, Validity, invalid, unsupported,
};

use crate::cast::cast;
use crate::derive::{Derive, mask_column};
use crate::dictionary::{KeyForm, decode};
use crate::elementwise::apply;
use crate::gather::gather;
use crate::masks::nulls_like;
use crate::nested::keys::{canonical, for_grouping};
use crate::reading::read;
use crate::reduce::{empty_fold, lower, reduce, refusal};
use crate::rows::ramp;

pub const MAX_DIMENSIONS: usize = 4;

/// What is made of each run or prefix.
#[derive(Clone, Debug, PartialEq)]
pub enum RunReduction {
    /// Any group-by aggregation with a state of fixed size, and its result type.
    Of(Aggregation),
    /// INT32: how many valid values are not zero. NaN is not zero.
    NonZeroCount,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RunsRequest {
    pub reduction: RunReduction,
    /// Stands for each NaN among the values.
    pub nan_substitute: Option<f64>,
    /// The values as an array in which dimension 0 varies fastest; empty for one line of them all.
    pub shape: Vec<usize>,
    /// The dimension that is reduced.
    pub dim: usize,
}

impl RunsRequest {
    /// Of one line, with NaN left as it is.
    pub fn new(reduction: RunReduction) -> Self {
        Self { reduction, nan_substitute: None, shape: Vec::new(), dim: 0 }
    }

    fn lines(&self, rows: usize) -> Result<Lines> {
        let (shape, dim) =
            (if self.shape.is_empty() { &[rows] } else { &self.shape[..] }, self.dim);
        if shape.len() > MAX_DIMENSIONS {
            return Err(invalid!("the shape is {shape:?}; use 1 to {MAX_DIMENSIONS} dimensions"));
        }
        if dim >= shape.len() {
            return Err(invalid!("dim is {dim}; use 0 to {}", shape.len() - 1));
        }
        let product = |sizes: &[usize]| sizes.iter().fold(1, |a: usize, &b| a.saturating_mul(b));
        if product(shape) != rows {
            return Err(invalid!("the shape {shape:?} does not match the {rows} values"));
        }
        let (stride, blocks) = (product(&shape[..dim]), product(&shape[dim + 1..]));
        check_size(stride.saturating_mul(blocks), "lines")?;
        Ok(Lines { stride, length: shape[dim], blocks })
    }

    /// No rows of the result, or the refusal. Does no work.
    fn empty_result(&self, backend: &dyn Backend, values: &Column, name: &str) -> Result<Column> {
        let RunReduction::Of(aggregation) = &self.reduction else {
            return match values.dtype().family() {
                Integer | Bool | Float | Decimal => Ok(Column::empty(DType::INT32)),
                _ => Err(unsupported!(
                    "{name} does not support the count of non-zero values of {}",
                    values.type_name()
                )),
            };
        };
        use Kind::*;
        let kind = aggregation.kind();
        if self.nan_substitute.is_some() && !matches!(kind, Sum | Product | Min | Max | Any | All) {
            return Err(refusal(&format!("{name} with a substitute for NaN"), kind, values));
        }
        let result = match kind.needs_whole_groups() {
            true => None,
            false => empty_fold(backend, values, aggregation)?,
        };
        result.ok_or_else(|| refusal(name, kind, values))
    }

    /// The labels, if the parts are runs, and the result.
    fn fold(
        &self,
        backend: &dyn Backend,
        values: &Column,
        lines: Lines,
        parts: LineParts,
        any_empty: bool,
    ) -> Result<(Vec<Column>, Column)> {
        let nan_substitute = self.nan_substitute.filter(|_| values.dtype().family() == Float);
        let values = &nan_substitute.map_or(Ok(values.clone()), |_| decode(backend, values))?;
        let aggregation = match &self.reduction {
            RunReduction::Of(aggregation) => aggregation,
            RunReduction::NonZeroCount => {
                &Aggregation::state_part(Fold::NonZeros, StatePart::Value, DType::INT32)
            }
        };
        let empty_groups = if any_empty { EmptyGroups::Null } else { EmptyGroups::None };
        let folding = Folding { empty_groups, ..Folding::default() };
        let mut lowered = lower(backend, values, aggregation, folding)?;
        let (labels, outputs) = lowered.plan.attempt(|folds| {
            let mut labels =
                backend.fold_lines(&Folds { nan_substitute, ..folds }, lines, parts)?;
            let outputs = labels.split_off(labels.len() - folds.outputs.len());
            Ok((labels, outputs))
        })?;
        Ok((labels, lowered.results(backend, outputs)?.remove(0)))
    }
}

/// A key and a result for each run of each line, in an array of the values' shape with `dim` cut to
/// the number of runs. `keys` is as long as that dimension.
pub fn reduce_by_key(
    backend: &dyn Backend,
    keys: &Column,
    values: &Column,
    request: &RunsRequest,
) -> Result<[Column; 2]> {
    let empty = request.empty_result(backend, values, "reduce-by-key")?;
    let lines = request.lines(values.rows())?;
    if keys.rows() != lines.length {
        return Err(invalid!(
            "there are {} keys for lines of {} values",
            keys.rows(),
            lines.length
        ));
    }
    if values.rows() == 0 {
        return Ok([keys.emptied(), empty]);
    }
    let is_own_label =
        keys.dtype().element().is_some() && !keys.is_dictionary() && keys.validity().is_none();
    let labels = &if is_own_label { keys.clone() } else { ramp(backend, 0, 1, keys.rows())? };
    let parts = LineParts::Runs { starts: &mark_runs(backend, keys)?, labels };
    let (mut labels, result) = request.fold(backend, values, lines, parts, false)?;
    let keys = if is_own_label { labels.remove(0) } else { gather(backend, keys, &labels[0])? };
    Ok([for_each_line(backend, canonical(backend, &keys)?, lines)?, result])
}

/// For each line, the result of its first `lengths[line]` values; null for a length of 0.
pub fn ragged_reduce(
    backend: &dyn Backend,
    values: &Column,
    lengths: &Column,
    request: &RunsRequest,
) -> Result<Column> {
    let empty = request.empty_result(backend, values, "ragged reduction")?;
    let lines = request.lines(values.rows())?;
    if lengths.dtype().family() != Integer {
        return Err(invalid!("the lengths are {}; use integers", lengths.type_name()));
    }
    if lengths.rows() != lines.count() {
        return Err(invalid!("there are {} lengths for {} lines", lengths.rows(), lines.count()));
    }
    if lengths.null_count(backend)? > 0 {
        return Err(invalid!("the lengths have nulls; use 0 to {}", lines.length));
    }
    if lines.count() == 0 {
        return Ok(empty);
    }
    let extreme = |of| {
        let value = reduce(backend, lengths, of, Some(DType::decimal128(0)))?;
        match read::<i128>(backend, value.row_buffer(), 0)? {
            length if (0..=lines.length as i128).contains(&length) => Ok(length),
            length => Err(invalid!("a length is {length}; use 0 to {}", lines.length)),
        }
    };
    let (shortest, longest) = (extreme(&Aggregation::MIN)?, extreme(&Aggregation::MAX)?);
    if longest == 0 {
        return nulls_like(backend, &empty, lines.count());
    }
    let lengths = cast(backend, lengths, DType::INT32)?.with_validity(None);
    Ok(request.fold(backend, values, lines, LineParts::Prefixes(&lengths), shortest == 0)?.1)
}

/// A set bit for the first row of each run of equal values, of any type. There is at least one row.
pub(crate) fn mark_runs(backend: &dyn Backend, keys: &Column) -> Result<Validity> {
    backend.mark_runs(&for_grouping(backend, &KeyForm::of(backend, keys)?.column, false)?)
}

/// Repeats the keys of one line's runs, so that each result has its key beside it.
fn for_each_line(backend: &dyn Backend, keys: Column, lines: Lines) -> Result<Column> {
    if lines.count() == 1 {
        return Ok(keys);
    }
    let block = lines.stride * keys.rows();
    let blocks = Segments::Offsets(ramp(backend, 0, block as i32, lines.blocks + 1)?);
    let results = mask_column(block * lines.blocks, None);
    let count =
        Scan { exclusive: true, ..Scan::new(&results, &blocks, Running::Count, Element::I32) };
    let places = Column::fixed(DType::INT32, backend.scan(&count)?.values, None);
    let runs = apply(backend, &places, DType::INT32, |place| {
        place.over(lines.stride as u128, Rounding::Floor)
    })?;
    gather(backend, &keys, &runs)
}
