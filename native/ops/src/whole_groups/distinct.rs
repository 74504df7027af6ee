//! The distinct values of each segment: the backend's tally, or a group-by on the segment and the
//! value.

use warpfold_core::aggregation::{Aggregation, NanEquality, NullEquality, NullPolicy, OnOverflow};
use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr, Term, Type};
use warpfold_core::rows::Tally;
use warpfold_core::{Backend, Column, DType, Result, Segments};

use super::collect::Segmented;
use crate::derive::{Derive, mask_column};
use crate::evaluate::{compute, holds};
use crate::gather::{gather, gather_all};
use crate::groupby::fold::fold_with_first_rows;
use crate::nested::keys::canonical;
use crate::nested::{child, list_offsets, masked_fields};
use crate::rows::{Picked, segment_of_rows};
use crate::sort::ascending_order;

/// Whether a null equals a null, and a NaN a NaN, inside lists and structs too. The two zeros are
/// always equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Equality {
    pub nulls: NullEquality,
    pub nans: NanEquality,
}

impl Equality {
    pub const OF_KEYS: Self = Self { nulls: NullEquality::Equal, nans: NanEquality::AllEqual };
}

/// The first row of each distinct value of each segment. Null is a value.
pub(crate) fn distinct_rows(
    backend: &dyn Backend,
    values: &Column,
    segments: &Segments,
    equality: Equality,
) -> Result<Picked> {
    let mut keys = vec![values.clone()];
    keys.extend(tie_breakers(backend, values, equality)?);
    Ok(find_distinct(backend, keys, segments, Tally::Nothing)?.0)
}

/// Counts each row once, or by its weight.
pub(super) fn histogram(
    backend: &dyn Backend,
    values: &Column,
    tally: Tally,
    segments: &Segments,
) -> Result<Column> {
    let (firsts, counts) = find_distinct(backend, vec![values.clone()], segments, tally)?;
    let mut fields = vec![canonical(backend, &gather(backend, values, &firsts.rows)?)?];
    fields.extend(counts);
    let entries = Column::of_fields(firsts.rows.rows(), fields, None);
    Ok(Column::of_elements(firsts.offsets.row_buffer().clone(), entries, None))
}

/// Of STRUCT(value, count) entries. One that is null, or has a null count, is skipped.
pub(super) fn merge_histogram(
    backend: &dyn Backend,
    entries: Segmented,
    on_overflow: OnOverflow,
) -> Result<Column> {
    let fields = masked_fields(backend, &entries.values)?;
    let (fields, segments) = match Picked::valid(backend, &fields[1], &entries.segments)? {
        Some(valid) => {
            (gather_all(backend, &fields, &valid.rows)?, Segments::Offsets(valid.offsets))
        }
        None => (fields, entries.segments),
    };
    let weights = fields[1].with_validity(None);
    histogram(backend, &fields[0], Tally::Weights(&weights, on_overflow), &segments)
}

/// The first row of each distinct key of each segment, and its INT64 total if there is a tally.
fn find_distinct(
    backend: &dyn Backend,
    keys: Vec<Column>,
    segments: &Segments,
    tally: Tally,
) -> Result<(Picked, Option<Column>)> {
    let is_plain = |key: &Column| key.dtype().element().is_some() && !key.is_dictionary();
    let tallied = match &keys[..] {
        [key] if is_plain(key) && key.rows() > 0 => backend.tally(key, segments, tally)?,
        _ => None,
    };
    let Some(tallied) = tallied else { return fold_distinct(backend, keys, segments, tally) };
    let firsts = Column::fixed(DType::INT32, tallied.first_rows, None);
    let totals =
        (!tallied.totals.is_empty()).then(|| Column::fixed(DType::INT64, tallied.totals, None));
    Ok((Picked::new(backend, firsts, segments)?, totals))
}

fn fold_distinct(
    backend: &dyn Backend,
    mut table: Vec<Column>,
    segments: &Segments,
    tally: Tally,
) -> Result<(Picked, Option<Column>)> {
    if segments.count() > 1 {
        table.push(segment_of_rows(backend, segments, table[0].rows())?);
    }
    let keys = (0..table.len()).collect();
    let aggregated = match tally {
        Tally::Nothing => None,
        Tally::Rows => Some((table[0].clone(), Aggregation::wide_count(NullPolicy::Include))),
        Tally::Weights(weights, mode) => {
            Some((weights.clone(), Aggregation::SUM.with_overflow(mode)))
        }
    };
    let aggregations = aggregated.map(|(column, aggregation)| {
        table.push(column);
        (table.len() - 1, aggregation)
    });
    let (rows, results) = fold_with_first_rows(backend, &table, keys, aggregations)?;
    drop(table);
    // Rows in order are segments in order, and make the result the same on every backend.
    let order = ascending_order(backend, std::slice::from_ref(&rows))?;
    let firsts = Picked::new(backend, gather(backend, &rows, &order)?, segments)?;
    Ok((firsts, gather_all(backend, &results, &order)?.pop()))
}

/// Further keys, which set apart each row that holds something unequal to itself.
fn tie_breakers(backend: &dyn Backend, column: &Column, equality: Equality) -> Result<Vec<Column>> {
    let mut breakers = Vec::new();
    if column.rows() == 0 || equality == Equality::OF_KEYS {
        return Ok(breakers);
    }
    let table = std::slice::from_ref(column);
    let (own, row) = (Expr::stored(table, 0), Term::row());
    let tags = |test: Expr| {
        compute(backend, table, |_| {
            Ok(Expr::of_term(Type::INT, test.holds().select(&row, &row.like(-1))))
        })
    };
    if equality.nulls == NullEquality::Unequal && column.null_count(backend)? > 0 {
        breakers.push(tags(own.is_null()?)?);
    }
    match column.dtype() {
        DType::STRUCT => {
            for field in masked_fields(backend, column)? {
                breakers.extend(tie_breakers(backend, &field, equality)?);
            }
        }
        DType::LIST => {
            let offsets = list_offsets(backend, column)?.row_buffer().clone();
            let of_elements = tie_breakers(backend, &child(backend, column, 0)?, equality)?;
            let list =
                |tags| Column::of_elements(offsets.clone(), tags, column.validity().cloned());
            breakers.extend(of_elements.into_iter().map(list));
        }
        dtype if dtype.family() == Family::Float && equality.nans == NanEquality::Unequal => {
            let nans = mask_column(column.rows(), Some(holds(backend, table, &own.is_nan()?)?));
            if nans.null_count(backend)? < column.rows() {
                breakers.push(tags(own.is_nan()?)?);
            }
        }
        _ => {}
    }
    Ok(breakers)
}

impl Segmented {
    /// A list of each segment's distinct values, in the order in which they first occur.
    pub fn into_sets(self, backend: &dyn Backend, equality: Equality) -> Result<Column> {
        let firsts = distinct_rows(backend, &self.values, &self.segments, equality)?;
        let elements = canonical(backend, &gather(backend, &self.values, &firsts.rows)?)?;
        Ok(Column::of_elements(firsts.offsets.row_buffer().clone(), elements, None))
    }
}
