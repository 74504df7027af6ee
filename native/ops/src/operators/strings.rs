//! cuDF's functions of strings. Positions count characters from 0.

use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr, Lane, Term, Type, like_pattern};
use warpfold_core::{Backend, Column, DType, Element, Result};

use super::operand::{Operand, compute, mismatch};
use crate::cast::saturated;

fn of_strings(
    backend: &dyn Backend,
    call: &str,
    column: &Column,
    make: impl FnOnce(&Expr) -> Result<Expr>,
) -> Result<Column> {
    if column.dtype() != DType::STRING {
        return Err(mismatch(call, &[column.into()], "STRING"));
    }
    compute(backend, call, [column.into()], |[text]| make(text))
}

pub fn starts_with(backend: &dyn Backend, column: &Column, start: &[u8]) -> Result<Column> {
    of_strings(backend, "startsWith", column, |text| text.starts_with(&Expr::binary(start)?))
}

pub fn ends_with(backend: &dyn Backend, column: &Column, end: &[u8]) -> Result<Column> {
    of_strings(backend, "endsWith", column, |text| text.ends_with(&Expr::binary(end)?))
}

pub fn contains(backend: &dyn Backend, column: &Column, part: &[u8]) -> Result<Column> {
    of_strings(backend, "stringContains", column, |text| text.contains(&Expr::binary(part)?))
}

/// Unlike Spark's, `escape` may come before any character, and at the end it stands for itself.
pub fn like(
    backend: &dyn Backend,
    column: &Column,
    pattern: &str,
    escape: Option<char>,
) -> Result<Column> {
    let escaped = |next: Option<char>| Ok(next.or(escape).expect("there was an escape"));
    let compiled = like_pattern(pattern, escape, escaped)?;
    of_strings(backend, "like", column, |text| {
        Ok(text.map(Type::BOOLEAN, text.term().matches(&compiled)))
    })
}

pub fn char_lengths(backend: &dyn Backend, column: &Column) -> Result<Column> {
    of_strings(backend, "getCharLengths", column, Expr::length)
}

/// A negative position counts from the end.
pub fn substring(backend: &dyn Backend, column: &Column, start: i32, end: i32) -> Result<Column> {
    of_strings(backend, "substring", column, |text| {
        let [start, end] = [start, end].map(|position| {
            let position = Term::literal(Lane::I32, position.into());
            let from_end = (text.term().characters() + &position).max(&position.like(0));
            position.is_negative().branch(&from_end, &position)
        });
        Ok(text.map(Type::STRING, text.term().character_slice(&start, &end)))
    })
}

/// With positions for each row. As in cuDF, a negative one is the string's own start or end.
pub fn substring_by(
    backend: &dyn Backend,
    column: &Column,
    starts: &Column,
    ends: &Column,
) -> Result<Column> {
    const CALL: &str = "substring";
    let operands = [column, starts, ends].map(Operand::from);
    let families = [column, starts, ends].map(|of| of.dtype().family());
    if families != [Family::String, Family::Integer, Family::Integer] {
        return Err(mismatch(CALL, &operands, "STRING and two integers"));
    }
    compute(backend, CALL, operands, |[text, start, end]| {
        let [from, to] = [start, end].map(|of| saturated(of.term(), Element::I32));
        let to = to.is_negative().select(&to.like(i32::MAX.into()), &to);
        let part = text.term().character_slice(&from.max(&from.like(0)), &to);
        Ok(Expr::strict(Type::STRING, part, &[text, start, end]))
    })
}
