//! MIN_BY and MAX_BY, of a struct of a value and an order: the row of the order's extreme, and then
//! a gather. The state is the struct in that row, so states are taken as rows are.

use warpfold_core::aggregation::{Aggregation, Parameters, TieBreak};
use warpfold_core::fold::{Fold, StatePart};
use warpfold_core::kind::Kind;
use warpfold_core::{Backend, Column, DType, Result};

use crate::masks::masked;
use crate::nested::keys::{Comparison, ranking_bytes};
use crate::ordinals::Ordinals;
use crate::words::order_of;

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
        let (fold, by) = match (aggregation.kind(), prefers_last(aggregation)) {
            (Kind::MinBy, false) => (Fold::ArgMin, Comparison::EXTREMES),
            (_, false) => (Fold::ArgMax, Comparison::EXTREMES),
            (Kind::MinBy, true) => (Fold::LastArgMin, Comparison::of_keys(true)),
            (_, true) => (Fold::LastArgMax, Comparison::of_keys(true)),
        };
        let mut order = masked(backend, order.clone(), pairs.validity())?;
        if in_window || is_ranked(&order, aggregation) {
            order = match order_of(backend, &order)? {
                Some(packed) => packed,
                None => Ordinals::of(backend, &order, by)?.column,
            };
        }
        Ok(Some(Self {
            finder: Aggregation::state_part(fold, StatePart::Value, DType::INT32),
            order,
            source: if aggregation.stage().gives_state() { pairs } else { value }.clone(),
        }))
    }

    /// About the most that [`Self::new`] allocates for a group-by.
    pub fn stand_in_bytes(pairs: &Column, aggregation: &Aggregation) -> usize {
        match pairs.stored_children() {
            [_, order] if is_ranked(order, aggregation) => ranking_bytes(order, pairs.rows()),
            _ => 0,
        }
    }
}

fn prefers_last(aggregation: &Aggregation) -> bool {
    *aggregation.parameters() == Parameters::Ties(TieBreak::Last)
}

/// Whether a group-by cannot fold the order as it is.
fn is_ranked(order: &Column, aggregation: &Aggregation) -> bool {
    order.dtype().is_nested() || (order.dtype() == DType::STRING && prefers_last(aggregation))
}
