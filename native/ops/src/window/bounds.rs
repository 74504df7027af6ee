//! Checks one bound of a frame, and puts it in the units of the rows or of the order column.

use warpfold_core::dtype::Family;
use warpfold_core::frames::Step;
use warpfold_core::{Backend, Column, DType, Result, invalid};

use super::request::{Bound, Table};

/// More rows than any column has.
pub const UNBOUNDED_ROWS: i64 = 1 << 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Preceding,
    Following,
}

impl Side {
    fn name(self) -> &'static str {
        match self {
            Self::Preceding => "the preceding",
            Self::Following => "the following",
        }
    }
}

/// A number of rows for all rows, and a column of more for each.
pub fn in_rows(
    backend: &dyn Backend,
    table: Table,
    bound: Bound,
    side: Side,
) -> Result<(i64, Option<Column>)> {
    let name = side.name();
    match bound {
        Bound::Unbounded => Ok((UNBOUNDED_ROWS, None)),
        Bound::CurrentRow => Ok(((side == Side::Preceding).into(), None)),
        Bound::Integer { dtype: DType::INT32, value } => {
            Ok((value.clamp((1 - UNBOUNDED_ROWS).into(), UNBOUNDED_ROWS.into()) as i64, None))
        }
        Bound::Integer { dtype, .. } | Bound::Float { dtype, .. } => {
            Err(invalid!("{name} bound is {dtype}; a row frame's bounds are INT32"))
        }
        Bound::PerRow(index) => {
            let column = table.column(index, name)?;
            if column.dtype() != DType::INT32 {
                return Err(invalid!("{name} column is {}; it must be INT32", column.type_name()));
            }
            match column.null_count(backend)? {
                0 => Ok((0, Some(column.clone()))),
                nulls => Err(invalid!("{name} column has {nulls} nulls; it must have none")),
            }
        }
    }
}

/// Whether a frame can be bounded by a distance between values of this type.
pub fn has_distances(order: DType) -> bool {
    !matches!(order.family(), Family::Bool | Family::String | Family::Nested)
}

/// For an order that has no distances: whether the frame stops at the row's peers.
pub fn stops_at_peers(bound: Bound, side: Side, order: &str) -> Result<bool> {
    match bound {
        Bound::Unbounded => Ok(false),
        Bound::CurrentRow => Ok(true),
        _ => Err(invalid!(
            "{} bound is a distance; a frame ordered by {order} takes only unbounded and \
             current-row bounds",
            side.name()
        )),
    }
}

/// `None` if unbounded.
pub fn along_order(order: DType, bound: Bound, side: Side) -> Result<Option<Step>> {
    let (name, backward) = (side.name(), side == Side::Preceding);
    let is_float = order.family() == Family::Float;
    Ok(Some(match bound {
        Bound::Unbounded => return Ok(None),
        Bound::CurrentRow if is_float => Step::Float(0.0),
        Bound::CurrentRow => Step::Integer { length: Some(0), backward },
        Bound::PerRow(_) => {
            return Err(invalid!("{name} bound is a column; only a row frame takes one"));
        }
        Bound::Float { dtype, value } if is_float && dtype == order => {
            let value = if order == DType::FLOAT32 { f64::from(value as f32) } else { value };
            if !value.is_finite() {
                return Err(invalid!("{name} bound is {value}; it must be finite"));
            }
            Step::Float(if backward { -value } else { value })
        }
        Bound::Float { dtype, .. } => return Err(mismatch(name, dtype, order)),
        Bound::Integer { dtype, value } => {
            let factors = factors(dtype, order).ok_or_else(|| mismatch(name, dtype, order))?;
            let length = factors.into_iter().try_fold(value.unsigned_abs(), u128::checked_mul);
            Step::Integer { length, backward: backward != (value < 0) }
        }
    }))
}

/// What turns the bound's units into the order's, if the types go together.
fn factors(bound: DType, order: DType) -> Option<Vec<u128>> {
    match (bound.family(), order.family()) {
        (Family::Integer, _) if bound == order => Some(Vec::new()),
        (Family::Decimal, _) if bound.id() == order.id() && bound.scale() >= order.scale() => {
            // With 39 more digits, any length but 0 is already too long.
            Some(vec![10; bound.scale().abs_diff(order.scale()).min(39) as usize])
        }
        (Family::Duration, Family::Timestamp | Family::Duration) => {
            let ticks = bound.tick_nanos()? / order.tick_nanos()?;
            (ticks > 0).then(|| vec![ticks.into()])
        }
        _ => None,
    }
}

fn mismatch(name: &str, bound: DType, order: DType) -> warpfold_core::Error {
    let allowed = match order.family() {
        Family::Timestamp | Family::Duration => "a duration of the same or a coarser unit",
        Family::Decimal => "that type, with no more fraction digits",
        _ => "that type too",
    };
    invalid!("{name} bound is {bound}; the order column is {order}, so it must be {allowed}")
}
