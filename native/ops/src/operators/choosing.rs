//! Testing values, and choosing among them row by row.

use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr, Lane, Term, Type};
use warpfold_core::{Backend, Column, DType, Element, Result, invalid, unsupported};

use super::numbers::truth;
use super::operand::{Operand, check_rows, compute, mismatch};
use crate::copying::concatenate;
use crate::dictionary::decode;
use crate::gather::gather;
use crate::rows::ramp;

/// `then` where the BOOL8 `condition` is valid and true.
pub fn if_else(
    backend: &dyn Backend,
    condition: &Column,
    then: Operand,
    otherwise: Operand,
) -> Result<Column> {
    const CALL: &str = "ifElse";
    if condition.dtype() != DType::BOOL8 {
        return Err(invalid!("the condition is {}; it must be BOOL8", condition.type_name()));
    }
    if !then.column().has_type_of(otherwise.column()) {
        return Err(mismatch(CALL, &[then, otherwise], "two values of one type"));
    }
    choose(backend, CALL, [condition.into(), then, otherwise], Expr::holds)
}

/// The same row of `replacements` in place of each null.
pub fn replace_nulls(
    backend: &dyn Backend,
    column: &Column,
    replacements: &Column,
) -> Result<Column> {
    if !column.has_type_of(replacements) {
        let (theirs, own) = (replacements.type_name(), column.type_name());
        return Err(invalid!("the replacement is {theirs}; the column is {own}"));
    }
    let operands = [column, column, replacements].map(Operand::from);
    choose(backend, "replaceNulls", operands, |value| value.valid().clone())
}

/// The second operand where a test of the first holds, and else the third.
fn choose(
    backend: &dyn Backend,
    call: &str,
    operands: [Operand; 3],
    test: impl FnOnce(&Expr) -> Term,
) -> Result<Column> {
    let [tested, then, otherwise] = operands;
    if !then.column().dtype().is_nested() {
        return compute(backend, call, operands, |[tested, then, otherwise]| {
            Expr::choose(&test(tested), then, otherwise)
        });
    }
    // An expression cannot make a list, so it picks a row of the two put end to end.
    check_rows(call, &operands)?;
    let both = concatenate(backend, &[then.column().clone(), otherwise.column().clone()])?;
    let rows = ramp(backend, 0, 1, tested.column().rows())?;
    let picks = compute(backend, call, [tested, (&rows).into()], |[tested, row]| {
        let own =
            |of: Operand| if of.is_scalar() { row.term().like(0) } else { row.term().clone() };
        let later = own(otherwise) + Term::literal(Lane::I32, then.column().rows() as i128);
        Ok(row.map(Type::INT, test(tested).select(&own(then), &later)))
    })?;
    gather(backend, &both, &picks)
}

pub fn is_not_null(backend: &dyn Backend, column: &Column) -> Result<Column> {
    compute(backend, "isNotNull", [column.into()], |[value]| value.is_not_null())
}

/// Never null: a null is not a NaN.
pub fn is_nan(backend: &dyn Backend, column: &Column, negated: bool) -> Result<Column> {
    let call = if negated { "isNotNan" } else { "isNan" };
    if column.dtype().family() != Family::Float {
        return Err(mismatch(call, &[column.into()], "floats"));
    }
    compute(backend, call, [column.into()], |[value]| match negated {
        true => value.is_nan()?.not(),
        false => value.is_nan(),
    })
}

/// One end of a clamp, as columns of one row.
#[derive(Clone, Copy, Debug)]
pub struct Limit<'a> {
    /// A null is no limit.
    pub bound: &'a Column,
    /// What a value past the bound becomes.
    pub replacement: &'a Column,
}

impl<'a> From<&'a Column> for Limit<'a> {
    fn from(bound: &'a Column) -> Self {
        Self { bound, replacement: bound }
    }
}

/// A NaN is past no bound. A value that is past both is replaced as the lower says.
pub fn clamp(backend: &dyn Backend, column: &Column, lower: Limit, upper: Limit) -> Result<Column> {
    const CALL: &str = "clamp";
    let limits = [lower.bound, lower.replacement, upper.bound, upper.replacement];
    let is_wrong = |limit: &&Column| limit.dtype() != column.dtype() || limit.dtype().is_nested();
    if let Some(limit) = limits.into_iter().find(is_wrong) {
        let wanted = "a flat column and limits of its type";
        return Err(mismatch(CALL, &[column.into(), limit.into()], wanted));
    }
    for (name, limit) in [("lower", lower), ("upper", upper)] {
        if limit.bound.null_count(backend)? < limit.replacement.null_count(backend)? {
            return Err(invalid!(
                "the {name} bound's replacement is null; only a null bound's may be"
            ));
        }
    }
    let [a, b, c, d] = limits.map(Operand::Scalar);
    compute(backend, CALL, [column.into(), a, b, c, d], |[value, low, for_low, high, for_high]| {
        let less = |a: &Expr, b: &Expr| match a.ty().family() {
            Family::Bool => !a.term() & b.term(),
            _ => a.term().less(b.term()),
        };
        let capped = (high.valid() & less(high, value)).select(for_high.term(), value.term());
        let clamped = (low.valid() & less(value, low)).select(for_low.term(), &capped);
        Ok(value.map(value.ty().clone(), clamped))
    })
}

/// The same bytes as another type of their width, shared if they can be.
pub fn bit_cast(backend: &dyn Backend, column: &Column, to: DType) -> Result<Column> {
    let [own, wanted] = [column.dtype(), to].map(|of| of.element().map(Element::width));
    if own.is_none() || own != wanted {
        let from = column.type_name();
        return Err(unsupported!(
            "bitCastTo takes two types of one fixed width, not {from} and {to}"
        ));
    }
    if to == DType::BOOL8 {
        // A BOOL8 is always 0 or 1.
        return compute(backend, "bitCastTo", [column.into()], |[byte]| {
            Ok(byte.map(Type::BOOLEAN, truth(byte)))
        });
    }
    Ok(decode(backend, column)?.with_dtype(to))
}

/// An element of each list, counted from the end if its index is negative; null if there is none.
pub fn extract_list_element(
    backend: &dyn Backend,
    lists: &Column,
    index: Operand,
) -> Result<Column> {
    const CALL: &str = "extractListElement";
    if lists.dtype() != DType::LIST || index.column().dtype().family() != Family::Integer {
        return Err(mismatch(CALL, &[lists.into(), index], "lists and integers"));
    }
    check_rows(CALL, &[lists.into(), index])?;
    let elements = &lists.stored_children()[0];
    if lists.rows() == 0 {
        return Ok(elements.emptied());
    }
    let offsets = |first: usize| lists.row_buffer().slice(4 * first, 4 * lists.rows());
    let starts = lists.with_values(DType::INT32, offsets(0));
    let ends = Column::fixed(DType::INT32, offsets(1), None);
    let operands = [(&starts).into(), (&ends).into(), index];
    let rows = compute(backend, CALL, operands, |[start, end, index]| {
        let lane = index.term().lane();
        let (first, size) = (start.term().to(lane), (end.term() - start.term()).to(lane));
        let place = index.term().is_negative().select(&(index.term() + &size), index.term());
        let is_missing = place.is_negative() | size.at_most(&place);
        let row = Expr::strict(Type::INT, (first + place).to(Lane::I32), &[start, index]);
        Ok(row.null_where(&is_missing))
    })?;
    gather(backend, elements, &rows)
}
