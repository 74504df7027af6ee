//! MIN_BY and MAX_BY, of a struct of a value and an order: ARGMIN or ARGMAX of the order, and then
//! a gather. The state is the struct in that row, so states are taken as rows are.

use warpfold_core::aggregation::{Aggregation, Parameters, TieBreak};
use warpfold_core::expr::{Lane, Term, Type};
use warpfold_core::kind::Kind;
use warpfold_core::{Backend, Column, DType, Element, Result};

use crate::evaluate::compute;
use crate::masks::masked;
use crate::nested::keys::{Comparison, ranking_bytes};
use crate::ordinals::{Ordinals, at_most_64_bits, sort_key};

pub(crate) struct ExtremeBy {
    /// Finds the rows, from `order`.
    pub finder: Aggregation,
    pub order: Column,
    /// What is gathered by those rows.
    pub source: Column,
}

impl ExtremeBy {
    /// `None` unless `pairs` is a struct of two fields.
    pub fn new(
        backend: &dyn Backend,
        pairs: &Column,
        aggregation: &Aggregation,
        in_window: bool,
    ) -> Result<Option<Self>> {
        let (DType::STRUCT, [value, order]) = (pairs.dtype(), pairs.stored_children()) else {
            return Ok(None);
        };
        let is_least = aggregation.kind() == Kind::MinBy;
        let order = masked(backend, order.clone(), pairs.validity())?;
        // Only a group-by folds strings as they are.
        let order = match order.dtype() {
            _ if prefers_last(aggregation) => with_later_rows_ahead(backend, &order, is_least)?,
            DType::STRING if !in_window => order,
            _ => Ordinals::of(backend, &order, Comparison::EXTREMES)?.column,
        };
        Ok(Some(Self {
            finder: if is_least { Aggregation::ARG_MIN } else { Aggregation::ARG_MAX },
            order,
            source: if aggregation.stage().gives_state() { pairs } else { value }.clone(),
        }))
    }

    /// About the most that [`Self::new`] allocates for a group-by.
    pub fn stand_in_bytes(pairs: &Column, aggregation: &Aggregation) -> usize {
        let [_, order] = pairs.stored_children() else { return 0 };
        let (rows, prefers_last) = (pairs.rows(), prefers_last(aggregation));
        let is_wide = matches!(order.dtype().element(), None | Some(Element::I128));
        let is_ranked = order.dtype().is_nested() || (prefers_last && is_wide);
        usize::from(is_ranked) * ranking_bytes(order, rows) + usize::from(prefers_last) * 16 * rows
    }
}

fn prefers_last(aggregation: &Aggregation) -> bool {
    *aggregation.parameters() == Parameters::Ties(TieBreak::Last)
}

/// Integers that order as the keys do, with the row's number below each to part the ties.
fn with_later_rows_ahead(backend: &dyn Backend, order: &Column, is_least: bool) -> Result<Column> {
    compute(backend, &[at_most_64_bits(backend, order, true)?], |of| {
        let (key, row) = (sort_key(of[0].term()), Term::row());
        let lane = if key.lane() == Lane::I32 { Lane::I64 } else { Lane::I128 };
        let tie = if is_least { row.like(i32::MAX.into()) - &row } else { row.clone() };
        let ty = Type::of_dtype(lane.dtype().expect("a column holds it"));
        Ok(of[0].map(ty, key.to(lane) << row.like(32) | tie.to(lane)))
    })
}
