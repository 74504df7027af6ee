//! Counting distinct rows and dropping duplicates, by a group-by on the keys.

use warpfold_core::aggregation::{Aggregation, NullEquality, NullPolicy};
use warpfold_core::expr::{Expr, Term, Type};
use warpfold_core::{Backend, Column, DType, Result, Segments, invalid};

use super::find::rows_where;
use crate::copying::concatenate;
use crate::evaluate::compute;
use crate::gather::gather_all;
use crate::groupby::{GroupBy, GroupByOptions, group_by};
use crate::nested::{children, list_offsets};
use crate::rows::{Picked, filter, ramp};
use crate::slice::slice;
use crate::sort::{OrderBy, order_by};
use crate::{column_at, table_rows};

/// Which of the rows with equal keys stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    First,
    Last,
    /// Only rows that have no duplicate.
    None,
}

/// The distinct values of a column, among which null is one or none.
pub fn count_values(backend: &dyn Backend, column: &Column, nulls: NullPolicy) -> Result<usize> {
    let keys = Keys { columns: vec![column.clone()], skips_nulls: nulls == NullPolicy::Exclude };
    keys.count(backend)
}

pub fn count_rows(backend: &dyn Backend, table: &[Column], nulls: NullEquality) -> Result<usize> {
    table_rows(table)?;
    let (keys, unequal) = Keys::of(backend, table.to_vec(), nulls)?;
    Ok(keys.count(backend)? + unequal.rows())
}

/// The rows that stay keep their order.
pub fn drop_duplicates(
    backend: &dyn Backend,
    table: &[Column],
    keys: &[usize],
    keep: Keep,
    nulls: NullEquality,
) -> Result<Vec<Column>> {
    let rows = table_rows(table)?;
    if keys.is_empty() {
        return Err(invalid!("dropping duplicates needs at least one key column"));
    }
    let keys = keys.iter().map(|&key| column_at(table, key, "the key").cloned());
    let (keys, unequal) = Keys::of(backend, keys.collect::<Result<_>>()?, nulls)?;
    let aggregations = match keep {
        Keep::First => vec![Aggregation::MIN],
        Keep::Last => vec![Aggregation::MAX],
        Keep::None => vec![Aggregation::MIN, Aggregation::count(NullPolicy::Include)],
    };
    let mut kept = keys.group(backend, Some(ramp(backend, 0, 1, rows)?), aggregations)?;
    kept.drain(..keys.columns.len());
    if keep == Keep::None {
        let is_alone = compute(backend, &kept[1..], |of| {
            Ok(of[0].map(Type::BOOLEAN, of[0].term().equals(&of[0].term().like(1))))
        })?;
        kept = filter(backend, &kept[..1], &is_alone)?;
    }
    kept.push(unequal);
    let kept = order_by(backend, &[concatenate(backend, &kept)?], &[OrderBy::asc(0)])?;
    gather_all(backend, table, &kept[0])
}

struct Keys {
    columns: Vec<Column>,
    skips_nulls: bool,
}

impl Keys {
    /// With the INT32 rows that are equal to no other for a null in them. Those join no group.
    fn of(
        backend: &dyn Backend,
        mut columns: Vec<Column>,
        nulls: NullEquality,
    ) -> Result<(Self, Column)> {
        let mut unequal = Column::empty(DType::INT32);
        if nulls == NullEquality::Unequal {
            let marks = null_marks(backend, &columns)?;
            unequal = null_rows(backend, &marks)?;
            // A group-by skips null keys, but not keys with a null inside.
            if columns.iter().any(|key| key.dtype().is_nested()) {
                columns.push(marks);
            }
        }
        Ok((Self { columns, skips_nulls: unequal.rows() > 0 }, unequal))
    }

    fn count(&self, backend: &dyn Backend) -> Result<usize> {
        Ok(self.group(backend, None, Vec::new())?[0].rows())
    }

    /// The keys, and then each aggregation of the values.
    fn group(
        &self,
        backend: &dyn Backend,
        values: Option<Column>,
        aggregations: Vec<Aggregation>,
    ) -> Result<Vec<Column>> {
        let count = self.columns.len();
        let table: Vec<_> = self.columns.iter().cloned().chain(values).collect();
        let request = GroupBy {
            keys: (0..count).collect(),
            aggregations: aggregations.into_iter().map(|of| (count, of)).collect(),
            options: GroupByOptions {
                ignore_null_keys: self.skips_nulls,
                any_order: true,
                ..GroupByOptions::default()
            },
        };
        Ok(group_by(backend, &table, &request)?.columns)
    }
}

/// A column that is null where one or more columns have a null at any depth, and else true.
fn null_marks(backend: &dyn Backend, columns: &[Column]) -> Result<Column> {
    let mut parts = columns.to_vec();
    for column in columns.iter().filter(|column| column.rows() > 0) {
        let children = children(backend, column)?;
        if column.dtype() == DType::LIST {
            let nulls = null_rows(backend, &null_marks(backend, &children)?)?;
            let lists = Segments::Offsets(list_offsets(backend, column)?);
            let (bounds, rows) = (Picked::new(backend, nulls, &lists)?.offsets, column.rows());
            let bounds = [slice(backend, &bounds, 0..rows)?, slice(backend, &bounds, 1..rows + 1)?];
            parts
                .push(compute(backend, &bounds, |of| Ok(mark(of[0].term().equals(of[1].term()))))?);
        } else if !children.is_empty() {
            parts.push(null_marks(backend, &children)?);
        }
    }
    compute(backend, &parts, |of| {
        Ok(mark(of.iter().fold(Term::boolean(true), |valid, part| valid & part.valid())))
    })
}

fn mark(valid: Term) -> Expr {
    Expr::of_term(Type::BOOLEAN, Term::boolean(true)).valid_where(valid)
}

fn null_rows(backend: &dyn Backend, column: &Column) -> Result<Column> {
    rows_where(backend, std::slice::from_ref(column), |of| !of[0].valid())
}
