//! The columns of a reproducible sum, row by row. Each bin's digits are kept apart, so that raising
//! the lowest bin later cuts every value just as one call would have.

use warpfold_core::expr::{Expr, Lane, Term, Type};
use warpfold_core::fold::{BIN_BITS, KEPT_BINS, NEGATIVE_INFINITY, POSITIVE_INFINITY};
use warpfold_core::{Backend, Column, Result};

use crate::evaluate::evaluate;

const FRACTION_BITS: i128 = f64::MANTISSA_DIGITS as i128 - 1;

fn int(value: impl Into<i128>) -> Term {
    Term::constant(Lane::I32, value.into())
}

/// A float's significand, and the place of its lowest bit above that of 2^-1074.
fn fixed_point(value: &Term) -> (Term, Term) {
    let bits = value.to(Lane::F64).abs().reinterpreted();
    let place = (&bits >> int(FRACTION_BITS)).max(&bits.like(1)) - bits.like(1);
    (&bits - (&place << int(FRACTION_BITS)), place.to(Lane::I32))
}

/// Those of a sum of each value alone.
pub fn lowest_and_infinities(backend: &dyn Backend, values: &Column) -> Result<[Column; 2]> {
    let table = std::slice::from_ref(values);
    let values = Expr::stored(table, 0);
    let value = values.term();
    let highest = (fixed_point(value).1 + int(FRACTION_BITS)) >> int(BIN_BITS.ilog2());
    let lowest = (highest - int(KEPT_BINS - 1)).max(&int(0));
    // A NaN is on neither side of zero, so it gets both flags.
    let flag =
        |flag: u32, is_other: Term| (value.is_finite() | is_other).select(&int(0), &int(flag));
    let infinities = flag(POSITIVE_INFINITY, value.is_negative())
        | flag(NEGATIVE_INFINITY, value.like(0).less(value));
    let results = [lowest, infinities].map(|term| values.map(Type::BYTE, term));
    Ok(evaluate(backend, table, &results)?.try_into().expect("a column for each"))
}

/// Each value's bits in each bin from the lowest of its group up, with its sign.
pub fn digits(backend: &dyn Backend, values: &Column, lowest: Column) -> Result<Vec<Column>> {
    let table = [values.clone(), lowest];
    let [values, lowest] = [0, 1].map(|at| Expr::stored(&table, at));
    let (significand, place) = fixed_point(values.term());
    let digits = |bin: u32| {
        let shift = &place - (lowest.term() + int(bin)) * int(BIN_BITS);
        let bits = shift.abs().min(&int(63));
        let moved = shift.is_negative().select(&(&significand >> &bits), &(&significand << &bits));
        let digit = &moved & moved.like((1 << BIN_BITS) - 1);
        values.map(Type::LONG, values.term().is_negative().select(&-&digit, &digit))
    };
    evaluate(backend, &table, &(0..KEPT_BINS).map(digits).collect::<Vec<_>>())
}

/// The digit sums for a new lowest bin, which is no lower than the old.
pub fn realigned(
    backend: &dyn Backend,
    old_and_new: [Column; 2],
    sums: &[Column],
) -> Result<Vec<Column>> {
    let table = [&old_and_new, sums].concat();
    let columns: Vec<_> = (0..table.len()).map(|at| Expr::stored(&table, at)).collect();
    let (rise, sums) = (columns[1].term() - columns[0].term(), &columns[2..]);
    let moved = |bin: usize| {
        let zero = sums[bin].term().like(0);
        let pick =
            |other, (by, sum): (i32, &Expr)| rise.equals(&int(by)).select(sum.term(), &other);
        columns[0].map(sums[bin].ty().clone(), (0..).zip(&sums[bin..]).fold(zero, pick))
    };
    evaluate(backend, &table, &(0..sums.len()).map(moved).collect::<Vec<_>>())
}
