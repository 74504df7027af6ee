//! A whole join's rows as cuDF gives them: INT32 gather maps without nulls, in which [`NO_MATCH`]
//! stands for a row of nulls.

use warpfold_core::column::check_size;
use warpfold_core::expr::Type;
use warpfold_core::join::NO_MATCH;
use warpfold_core::{Backend, Column, Result, invalid};

use super::index::{JoinIndex, or_else};
use super::marks::{Marks, RowSet};
use super::matches::{Pairs, Rows};
use crate::copying::concatenate;
use crate::rows::ramp;

/// Which rows that have no match a join keeps: none, the left's, or both sides'.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapKind {
    Inner,
    Left,
    Full,
}

/// The pairs, and then the right's rows that come alone.
fn find(
    backend: &dyn Backend,
    left: &[Column],
    right: &JoinIndex,
    kind: MapKind,
) -> Result<(Pairs, Rows)> {
    let found = right.look_up(backend, left)?;
    let mut alone = Rows::Range(0..0);
    if kind == MapKind::Full {
        let marks = Marks::new(backend, right.rows())?;
        marks.mark(&found)?;
        let matched = marks.marked()?.found_by(backend, &right.look_up_own(backend)?)?;
        alone = matched.complement(backend)?.rows(backend)?;
    }
    Ok((right.matches(found).pairs(backend, kind != MapKind::Inner)?, alone))
}

pub fn row_count(
    backend: &dyn Backend,
    left: &[Column],
    right: &JoinIndex,
    kind: MapKind,
) -> Result<u64> {
    find(backend, left, right, kind).map(|(pairs, alone)| pairs.count() + alone.count() as u64)
}

/// The left's map and the right's.
pub fn gather_maps(
    backend: &dyn Backend,
    left: &[Column],
    right: &JoinIndex,
    kind: MapKind,
) -> Result<[Column; 2]> {
    let (pairs, alone) = find(backend, left, right, kind)?;
    check_size(pairs.count() as usize + alone.count(), "joined rows")?;
    let [left, right] = pairs.list(backend, 0..pairs.count())?;
    let (left, right) = (left.listed(backend)?, as_map(backend, right.listed(backend)?)?);
    if alone.count() == 0 {
        return Ok([left, right]);
    }
    let left = concatenate(backend, &[left, ramp(backend, NO_MATCH, 0, alone.count())?])?;
    Ok([left, concatenate(backend, &[right, alone.listed(backend)?])?])
}

/// The left's rows that have a match, or else those that have none.
pub fn filter_map(
    backend: &dyn Backend,
    left: &[Column],
    right: &JoinIndex,
    keeps_matched: bool,
) -> Result<Column> {
    let matched = RowSet::valid_in(&right.look_up(backend, left)?);
    let kept = if keeps_matched { matched } else { matched.complement(backend)? };
    kept.rows(backend)?.listed(backend)
}

/// The right's row for each of the left's.
pub fn distinct_map(backend: &dyn Backend, left: &[Column], right: &JoinIndex) -> Result<Column> {
    check_distinct(right)?;
    as_map(backend, right.look_up(backend, left)?)
}

pub fn check_distinct(right: &JoinIndex) -> Result<()> {
    match right.is_unique() {
        true => Ok(()),
        false => Err(invalid!(
            "the right keys are said to be distinct, but {} rows have only {} keys",
            right.rows(),
            right.distinct_keys()
        )),
    }
}

fn as_map(backend: &dyn Backend, rows: Column) -> Result<Column> {
    match rows.validity() {
        Some(_) => or_else(backend, &rows, NO_MATCH, Type::INT),
        None => Ok(rows),
    }
}
