//! Binary search of a sorted table.

use std::sync::Arc;

use warpfold_core::expr::{Expr, Lane, Term, Type};
use warpfold_core::{Backend, Column, Result, invalid};

use super::find::first_row_where;
use crate::copying::concatenate;
use crate::dictionary::decode;
use crate::evaluate::compute;
use crate::nested::keys::{Comparison, flatten};
use crate::operators::choosing::is_not_null;
use crate::rows::ramp;
use crate::slice::slice;
use crate::sort::OrderBy;
use crate::{column_at, table_rows};

/// One expression halves the range this often, so a table's size decides only how often it runs.
const HALVINGS: u32 = 4;

/// The end of a run of equal rows at which a value would be inserted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchSide {
    Lower,
    Upper,
}

/// For each row of `values`, the INT32 place that it would take in `table`. `order` names the same
/// columns of both. The table's order is checked, in one pass.
pub fn search(
    backend: &dyn Backend,
    table: &[Column],
    values: &[Column],
    order: &[OrderBy],
    side: SearchSide,
) -> Result<Column> {
    let (rows, wanted) = (table_rows(table)?, table_rows(values)?);
    let Keys { sorted, mut sought, order } = Keys::of(backend, table, values, order)?;
    check_sorted(backend, &sorted, &order)?;
    let mut places = ramp(backend, 0, 0, wanted)?;
    if rows == 0 || wanted == 0 {
        return Ok(places);
    }
    // All or none, so that a pattern of masks needs no program of its own.
    let has_masks = sorted.iter().any(|key| key.validity().is_some());
    let lookups = sorted.iter().map(|key| Lookup::of(backend, key, has_masks));
    let lookups = lookups.collect::<Result<Vec<_>>>()?;
    // Each step settles one bit of a place, from the highest.
    for pass in (0..=rows.ilog2() / HALVINGS).rev() {
        sought.push(places);
        places = compute(backend, &sought, |of| {
            let (place, value) = of.split_last().expect("the place was added");
            let mut place = place.term().clone();
            for bit in (pass * HALVINGS..(pass + 1) * HALVINGS).rev() {
                let next = &place + Term::literal(Lane::I32, (1 << bit) & i128::from(i32::MAX));
                let probe = &next - next.like(1);
                let row: Vec<_> = lookups.iter().map(|key| key.at(&probe)).collect();
                let is_passed = match side {
                    SearchSide::Lower => precedes(&row, value, &order),
                    SearchSide::Upper => !precedes(value, &row, &order),
                };
                let exists = next.at_most(&Term::literal(Lane::I32, rows as i128));
                place = (exists & is_passed).select(&next, &place);
            }
            Ok(Expr::of_term(Type::INT, place))
        })?;
        sought.pop();
    }
    Ok(places)
}

/// Plain columns that compare as the keys of both tables do.
#[derive(Default)]
struct Keys {
    sorted: Vec<Column>,
    sought: Vec<Column>,
    order: Vec<OrderBy>,
}

impl Keys {
    fn of(
        backend: &dyn Backend,
        table: &[Column],
        values: &[Column],
        order: &[OrderBy],
    ) -> Result<Self> {
        if order.is_empty() {
            return Err(invalid!("a search needs at least one column to order by"));
        }
        let mut keys = Self::default();
        for &by in order {
            let sorted = column_at(table, by.column, "the order")?;
            let sought = column_at(values, by.column, "the values' order")?;
            if !sought.has_type_of(sorted) {
                let (at, theirs, own) = (by.column, sought.type_name(), sorted.type_name());
                return Err(invalid!(
                    "column {at} is {theirs} in the values and {own} in the table"
                ));
            }
            if !sorted.dtype().is_nested() {
                keys.add(decode(backend, sorted)?, decode(backend, sought)?, by);
                continue;
            }
            // A list's plain form depends on the other lists beside it.
            let both = concatenate(backend, &[sorted.clone(), sought.clone()])?;
            for flat in flatten(backend, &both, Comparison::of_keys(by.null_smallest))? {
                let (first, second) = (0..sorted.rows(), sorted.rows()..both.rows());
                keys.add(slice(backend, &flat, first)?, slice(backend, &flat, second)?, by);
            }
        }
        Ok(keys)
    }

    fn add(&mut self, sorted: Column, sought: Column, by: OrderBy) {
        self.sorted.push(sorted);
        self.sought.push(sought);
        self.order.push(by);
    }
}

/// A column that an expression reads at rows of its own choice.
struct Lookup {
    values: Arc<Column>,
    valid: Option<Arc<Column>>,
}

impl Lookup {
    fn of(backend: &dyn Backend, column: &Column, reads_nulls: bool) -> Result<Self> {
        let valid = reads_nulls.then(|| is_not_null(backend, column)).transpose()?;
        Ok(Self { values: column.clone().into(), valid: valid.map(Arc::new) })
    }

    fn at(&self, row: &Term) -> Expr {
        let read = |column| row.row_of(column);
        Expr::of_term(Type::of(&self.values), read(&self.values))
            .valid_where(self.valid.as_ref().map_or(Term::boolean(true), read))
    }
}

fn check_sorted(backend: &dyn Backend, keys: &[Column], order: &[OrderBy]) -> Result<()> {
    let Some(pairs) = keys[0].rows().checked_sub(1) else { return Ok(()) };
    let shifted = |by: usize| keys.iter().map(move |key| slice(backend, key, by..pairs + by));
    let neighbours = shifted(0).chain(shifted(1)).collect::<Result<Vec<_>>>()?;
    let falls = |of: &[Expr]| precedes(&of[keys.len()..], &of[..keys.len()], order);
    match first_row_where(backend, &neighbours, falls)? {
        Some(row) => Err(invalid!(
            "the table is not sorted: row {} belongs before row {row}; sort it with orderBy",
            row + 1
        )),
        None => Ok(()),
    }
}

/// Whether one row sorts before another.
fn precedes(a: &[Expr], b: &[Expr], order: &[OrderBy]) -> Term {
    a.iter().zip(b).zip(order).rev().fold(Term::boolean(false), |by_later_keys, ((a, b), by)| {
        let (a, b) = if by.descending { (b, a) } else { (a, b) };
        let is_less = |a: &Expr, b: &Expr| {
            let [x, y] = [a, b].map(|of| of.term().to(of.term().lane().max(Lane::I32)));
            let of_nulls = if by.null_smallest { b.valid() } else { a.valid() };
            (a.valid() & b.valid()).select(&(x.less(&y) | y.is_nan() & !x.is_nan()), of_nulls)
        };
        is_less(a, b) | by_later_keys.branch(&!is_less(b, a), &Term::boolean(false))
    })
}
