//! A validated reduction, and the conversions that give its result the type asked for.

use warpfold_core::aggregates::{EmptyGroups, Folding};
use warpfold_core::aggregation::{Aggregation, OnOverflow, RoundMode};
use warpfold_core::dtype::Family::{Bool, Decimal, Float, Integer};
use warpfold_core::expr::integer_range;
use warpfold_core::kind::{Context, Kind};
use warpfold_core::{Backend, Column, DType, Element, Result, Segments, unsupported};

use super::folds::{empty_fold, for_no_rows, lower, refusal};
use crate::cast::{cast_with, convert};
use crate::copying::repeat;
use crate::masks::{boolean, nulls_like};
use crate::overflow::{of_total, total_overflow};
use crate::reading::read;
use crate::round::round;
use crate::rows::ramp;
use crate::scalar::replace_nulls;
use crate::whole_groups;

/// One row, of the type `to`. By default that is the column's own for a sum, a product, a sum of
/// squares and any statistic of floats, and otherwise the type that group-by gives.
pub fn reduce(
    backend: &dyn Backend,
    column: &Column,
    aggregation: &Aggregation,
    to: Option<DType>,
) -> Result<Column> {
    let request = Request::new(backend, column, aggregation, Context::Reduction, to)?;
    let result = request.aggregate(backend, column, &Segments::Whole, false)?;
    request.convert(backend, fill_in(backend, aggregation.kind(), result)?)
}

/// Some kinds have an answer where there is no valid value.
fn fill_in(backend: &dyn Backend, kind: Kind, result: Column) -> Result<Column> {
    let or = |flag: &Column, value| replace_nulls(backend, flag, &boolean(backend, value)?);
    match (kind, result.stored_children()) {
        _ if result.validity().is_none() => Ok(result),
        (Kind::Any | Kind::All, _) => or(&result, kind == Kind::All),
        (Kind::SumOverflow, [sum, overflows]) => {
            Ok(Column::of_fields(1, vec![sum.clone(), or(overflows, false)?], None))
        }
        _ => Ok(result),
    }
}

/// A row for each segment, of the type that group-by gives. There may be no segment, and an empty
/// one is like a group that has no valid value.
pub(super) fn aggregate_segments(
    backend: &dyn Backend,
    values: &Column,
    segments: &Segments,
    aggregation: &Aggregation,
) -> Result<Column> {
    let request = Request::new(backend, values, aggregation, Context::GroupBy, None)?;
    match segments.count() {
        0 => request.no_results(backend, values),
        groups if values.rows() == 0 && !aggregation.kind().needs_whole_groups() => {
            repeat(backend, &request.aggregate(backend, values, &Segments::Whole, true)?, groups)
        }
        _ => request.aggregate(backend, values, segments, true),
    }
}

/// As [`whole_groups::aggregate`], of a UDF too.
pub(crate) fn of_whole_groups(
    backend: &dyn Backend,
    values: &Column,
    segments: &Segments,
    aggregation: &Aggregation,
) -> Result<Column> {
    match aggregation.kind() {
        Kind::HostUdf => {
            whole_groups::udf::call(backend, values, segments, aggregation, aggregate_segments)
        }
        _ => whole_groups::aggregate(backend, values, segments, aggregation),
    }
}

/// No rows of a UDF's result. Only the user's code knows their type.
pub(crate) fn of_no_groups(
    backend: &dyn Backend,
    values: &Column,
    udf: &Aggregation,
) -> Result<Column> {
    of_whole_groups(backend, &values.emptied(), &Segments::Offsets(ramp(backend, 0, 0, 1)?), udf)
}

pub(super) struct Request {
    aggregation: Aggregation,
    /// As it was asked for, which a wider one may stand in for.
    kind: Kind,
    /// For messages.
    subject: String,
    /// The type that the values take first.
    input: Option<DType>,
    output: Option<DType>,
}

fn is_numeric(dtype: DType) -> bool {
    matches!(dtype.family(), Integer | Bool | Float | Decimal)
}

impl Request {
    /// Refuses what cannot be done, and does no work.
    pub fn new(
        backend: &dyn Backend,
        column: &Column,
        aggregation: &Aggregation,
        context: Context,
        to: Option<DType>,
    ) -> Result<Self> {
        let (kind, own) = (aggregation.kind(), column.dtype());
        let name = whole_groups::name_of(context);
        let natural = match kind.needs_whole_groups() {
            _ if !kind.is_allowed_in(context) => None,
            true => Some(whole_groups::empty_result(column, aggregation, context)?),
            false => empty_fold(backend, column, aggregation)?,
        };
        let natural = natural.ok_or_else(|| refusal(name, kind, column))?.dtype();
        let is_float_statistic =
            own.family() == Float && natural == DType::FLOAT64 && kind != Kind::HostUdf;
        let keeps_type = context != Context::GroupBy && (kind.is_total() || is_float_statistic);
        let mut request = Self {
            aggregation: aggregation.clone(),
            kind,
            subject: format!("{name} by {} of {}", kind.name(), column.type_name()),
            input: None,
            output: to.or(keeps_type.then_some(own)),
        };
        // Only its result tells the type of a host UDF.
        if kind != Kind::HostUdf {
            request.check(natural)?;
        }
        if let Some(to) = to.filter(|&to| to != own) {
            request.prepare(own, to);
        }
        Ok(request)
    }

    fn check(&self, natural: DType) -> Result<()> {
        match self.output {
            Some(to) if to != natural && !(is_numeric(to) && is_numeric(natural)) => Err(
                unsupported!("{} gives {natural}, which does not convert to {to}", self.subject),
            ),
            _ => Ok(()),
        }
    }

    /// Totals are taken of converted values, unless converting the total is as good or better. A mean
    /// is rounded only once on its way to a decimal.
    fn prepare(&mut self, own: DType, to: DType) {
        let (kind, on_overflow) = (self.kind, self.aggregation.on_overflow());
        self.input = match (own.family(), to.family()) {
            (Decimal, Float) if kind == Kind::Mean => Some(DType::FLOAT64),
            (Integer | Bool | Decimal, Decimal) if kind == Kind::Mean => {
                let finer = to.scale() < own.scale() || own.family() != Decimal;
                finer.then_some(DType::decimal128(to.scale().min(own.scale())))
            }
            _ if !kind.is_total() => None,
            (Integer | Bool, Integer) | (Float, Float) => None,
            (Integer | Decimal, Float | Decimal)
                if kind == Kind::Sum && own.element() != Some(Element::I128) =>
            {
                self.aggregation = Aggregation::WIDE_SUM.with_overflow(on_overflow);
                None
            }
            (_, Float) => Some(DType::FLOAT64),
            (Decimal, Decimal) => None,
            // Decimals are not multiplied.
            (_, Decimal) if kind != Kind::Sum => None,
            // Only the total has to fit `to`, so the values are kept as wide as they can be.
            (Float, Decimal) | (Decimal, Integer) if kind == Kind::Sum && self.is_checked() => {
                Some(DType::decimal128(to.scale()))
            }
            (Float, Integer) if self.is_checked() && to != DType::UINT64 => Some(DType::INT64),
            _ => Some(to),
        };
    }

    /// Whether the result is a total, a mean or a count, which must fit its type.
    fn is_checked(&self) -> bool {
        self.kind.must_fit() && self.aggregation.on_overflow() == OnOverflow::Fail
    }

    /// As `castTo`, except that a checked total and its values neither wrap nor saturate.
    fn converted(&self, backend: &dyn Backend, column: &Column, to: DType) -> Result<Column> {
        if !self.is_checked() {
            return cast_with(backend, column, to, self.aggregation.on_overflow());
        }
        let result = self.output.unwrap_or(to);
        if column.dtype().family() == Float
            && to.family() == Integer
            && saturates(backend, column, to)?
        {
            return Err(total_overflow(self.kind, result));
        }
        of_total(convert(backend, column, to, true), self.kind, result)
    }

    /// A row for each of one or more segments, not yet converted.
    pub fn aggregate(
        &self,
        backend: &dyn Backend,
        column: &Column,
        segments: &Segments,
        any_empty: bool,
    ) -> Result<Column> {
        let column =
            &self.input.map_or(Ok(column.clone()), |to| self.converted(backend, column, to))?;
        let aggregation = &self.aggregation;
        if aggregation.kind().needs_whole_groups() {
            return of_whole_groups(backend, column, segments, aggregation);
        }
        match (column.rows(), segments) {
            (0, Segments::Whole) => {
                let (null, aggregation) = for_no_rows(backend, column, aggregation)?;
                self.fold(backend, &null, &aggregation, segments, false)
            }
            (0, _) => nulls_like(backend, &self.no_results(backend, column)?, segments.count()),
            _ => self.fold(backend, column, aggregation, segments, any_empty),
        }
    }

    /// No rows of the result, not yet converted.
    pub fn no_results(&self, backend: &dyn Backend, column: &Column) -> Result<Column> {
        let (aggregation, kind) = (&self.aggregation, self.aggregation.kind());
        match self.output {
            Some(to) if !to.is_nested() => Ok(Column::empty(to)),
            _ if kind == Kind::HostUdf => of_no_groups(backend, column, aggregation),
            _ if kind.needs_whole_groups() => {
                whole_groups::empty_result(column, aggregation, Context::GroupBy)
            }
            _ => Ok(empty_fold(backend, column, aggregation)?.unwrap_or(column.emptied())),
        }
    }

    fn fold(
        &self,
        backend: &dyn Backend,
        column: &Column,
        aggregation: &Aggregation,
        segments: &Segments,
        any_empty: bool,
    ) -> Result<Column> {
        let empty_groups = if any_empty { EmptyGroups::Possible } else { EmptyGroups::None };
        let folding = Folding { empty_groups, converted_to: self.output, ..Folding::default() };
        let mut lowered = lower(backend, column, aggregation, folding)?;
        let outputs =
            lowered.plan.attempt(|folds| backend.fold_segments(&folds, segments, any_empty))?;
        Ok(lowered.results(backend, outputs)?.remove(0))
    }

    pub fn convert(&self, backend: &dyn Backend, result: Column) -> Result<Column> {
        self.check(result.dtype())?;
        match self.output {
            Some(to) if to == result.dtype() => Ok(result),
            Some(to)
                if (self.kind, to.family()) == (Kind::Mean, Decimal)
                    && (result.dtype().family() == Float
                        || to.scale() > result.dtype().scale()) =>
            {
                let places = to.scale().saturating_neg();
                let rounded = round(backend, &result, places, RoundMode::HalfUp, OnOverflow::Wrap)?;
                self.converted(backend, &rounded, to)
            }
            Some(to) => self.converted(backend, &result, to),
            None => Ok(result),
        }
    }
}

/// Whether a valid float, cut toward zero, is NaN or outside the range of an integer type.
fn saturates(backend: &dyn Backend, floats: &Column, to: DType) -> Result<bool> {
    let (least, greatest) = integer_range(to.element().expect("an integer"));
    let range = least as f64..(greatest.unsigned_abs() + 1) as f64;
    for extreme in [Aggregation::MIN, Aggregation::MAX] {
        let value = reduce(backend, floats, &extreme, Some(DType::FLOAT64))?;
        if value.null_count(backend)? == 0
            && !range.contains(&read::<f64>(backend, value.row_buffer(), 0)?.trunc())
        {
            return Ok(true);
        }
    }
    Ok(false)
}
