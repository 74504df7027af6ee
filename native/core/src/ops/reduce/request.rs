//! A validated reduction, and the conversions that give its result the type asked for.

use super::{empty_fold, for_no_rows, lower, refusal};
use crate::aggregation::Aggregation;
use crate::dtype::Family::{Bool, Decimal, Float, Integer};
use crate::kind::{Context, Kind};
use crate::ops::cast::cast;
use crate::ops::masks::nulls_like;
use crate::ops::whole_groups;
use crate::{Backend, Column, DType, Element, Result, Segments, unsupported};

pub(super) struct Request {
    aggregation: Aggregation,
    /// For messages.
    subject: String,
    /// The type that the values take first.
    input: Option<DType>,
    output: Option<DType>,
}

fn is_numeric(dtype: DType) -> bool {
    matches!(dtype.family(), Integer | Bool | Float | Decimal)
}

fn is_total(kind: Kind) -> bool {
    matches!(kind, Kind::Sum | Kind::Product | Kind::SumOfSquares)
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
        let natural = match whole_groups::supports(kind) {
            _ if !kind.is_allowed_in(context) => None,
            true => Some(whole_groups::empty_result(column, aggregation, context)?),
            false => empty_fold(backend, column, aggregation)?,
        };
        let natural = natural.ok_or_else(|| refusal(name, kind, column))?.dtype();
        let is_float_statistic =
            own.family() == Float && natural == DType::FLOAT64 && kind != Kind::HostUdf;
        let keeps_type = context != Context::GroupBy && (is_total(kind) || is_float_statistic);
        let mut request = Self {
            aggregation: aggregation.clone(),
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

    /// Totals are taken of converted values, unless converting the total is as good or better. The
    /// mean of decimals is not cut before it reaches a finer type.
    fn prepare(&mut self, own: DType, to: DType) {
        let kind = self.aggregation.kind();
        self.input = match (own.family(), to.family()) {
            (Decimal, Float) if kind == Kind::Mean => Some(DType::FLOAT64),
            (Decimal, Decimal) if kind == Kind::Mean && to.scale() < own.scale() => {
                Some(DType::decimal128(to.scale()))
            }
            _ if !is_total(kind) => None,
            (Integer | Bool, Integer) | (Float, Float) => None,
            (Integer | Decimal, Float | Decimal)
                if kind == Kind::Sum && own.element() != Some(Element::I128) =>
            {
                self.aggregation = Aggregation::WIDE_SUM;
                None
            }
            (_, Float) => Some(DType::FLOAT64),
            (Decimal, Decimal) => None,
            // Decimals are not multiplied.
            (_, Decimal) if kind != Kind::Sum => None,
            _ => Some(to),
        };
    }

    /// A row for each of one or more segments, not yet converted.
    pub fn aggregate(
        &self,
        backend: &dyn Backend,
        column: &Column,
        segments: &Segments,
        any_empty: bool,
    ) -> Result<Column> {
        let column = &self.input.map_or(Ok(column.clone()), |to| cast(backend, column, to))?;
        let aggregation = &self.aggregation;
        if whole_groups::supports(aggregation.kind()) {
            return whole_groups::aggregate(backend, column, segments, aggregation);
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
            _ if kind == Kind::HostUdf => {
                whole_groups::udf::of_no_groups(backend, column, aggregation)
            }
            _ if whole_groups::supports(kind) => {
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
        let mut lowered = lower(backend, column, aggregation)?;
        let is_never_null =
            matches!(aggregation.kind(), Kind::Count | Kind::WideCount | Kind::M2 | Kind::MergeM2);
        if any_empty && !is_never_null {
            lowered.plan.allow_empty_groups();
        }
        // A total comes straight from its wide state: FLOAT32 is not rounded on the way to FLOAT64.
        if let (Some(to), [output]) = (self.output, &mut lowered.plan.outputs[..])
            && is_total(aggregation.kind())
            && matches!((output.dtype.family(), to.family()), (Integer, Integer) | (Float, Float))
        {
            output.dtype = to;
        }
        let outputs = backend.fold_segments(&lowered.plan.folds(), segments, any_empty)?;
        Ok(lowered.results(backend, outputs)?.remove(0))
    }

    pub fn convert(&self, backend: &dyn Backend, result: Column) -> Result<Column> {
        self.check(result.dtype())?;
        match self.output {
            Some(to) if to != result.dtype() => cast(backend, &result, to),
            _ => Ok(result),
        }
    }
}
