//! Keys of up to 64 bits as one integer, for which tables and comparisons are faster.
//!
//! Several keys become the digits of one number, each with a range that has been measured. In a join
//! that is the build side's, and a probing value outside it makes the number null. A group-by packs
//! its keys by their widths instead, which takes no pass to measure them.

use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr, Lane, Term, Type};
use warpfold_core::{Backend, Column, DType, Result};

use crate::derive::Derive;
use crate::elementwise::apply;
use crate::evaluate::compute;

/// The least and the greatest value, if there is any.
pub type Bounds = Option<(i64, i64)>;

pub fn span(bounds: Bounds) -> u128 {
    bounds.map_or(0, |(least, most)| u128::from(most.abs_diff(least)) + 1)
}

pub fn is_word(column: &Column) -> bool {
    column.dtype().element().is_some_and(|element| element.width() <= size_of::<i64>())
}

/// An INT32 or INT64 column whose rows are equal where these are as keys. Signed integers keep
/// their values.
pub fn word(backend: &dyn Backend, column: &Column) -> Result<Column> {
    let element = column.dtype().element().expect("it is a word");
    let dtype = if element.width() == size_of::<i64>() { DType::INT64 } else { DType::INT32 };
    match element.width() {
        _ if element.is_float() => {
            apply(backend, column, dtype, |of| of.normalised().reinterpreted())
        }
        ..4 => apply(backend, column, dtype, |of| of.to(Lane::I32)),
        _ => Ok(column.with_values(dtype, column.row_buffer().clone())),
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Digit {
    pub bounds: Bounds,
    /// Whether a null is a value, which comes after the others.
    pub has_null: bool,
}

impl Digit {
    fn radix(self) -> u128 {
        (span(self.bounds) + u128::from(self.has_null)).max(1)
    }
}

pub fn can_pack(digits: &[Digit]) -> bool {
    let product = digits.iter().try_fold(1_u128, |all, digit| all.checked_mul(digit.radix()));
    is_packed(digits) || product.is_some_and(|product| product <= i64::MAX as u128)
}

/// Whether the one word serves as it is.
pub fn is_packed(digits: &[Digit]) -> bool {
    matches!(digits, [Digit { has_null: false, .. }])
}

pub fn pack(backend: &dyn Backend, digits: &[Digit], words: &[Column]) -> Result<Column> {
    if is_packed(digits) {
        return Ok(words[0].clone());
    }
    let literal = |value: i128| Term::literal(Lane::I64, value);
    compute(backend, words, |words| {
        let (mut number, mut valid) = (Term::constant(Lane::I64, 0), Term::boolean(true));
        for (digit, word) in digits.iter().zip(words) {
            let (least, most) = digit.bounds.unwrap_or((0, -1));
            let (least, most) = (literal(least.into()), literal(most.into()));
            let value = word.term().to(Lane::I64);
            let is_inside = least.at_most(&value) & value.at_most(&most);
            let own = word.valid().select(&(value - least), &literal(span(digit.bounds) as i128));
            number = number * literal(digit.radix() as i128) + own;
            valid = valid & word.valid().select(&is_inside, &Term::boolean(digit.has_null));
        }
        Ok(Expr::of_term(Type::LONG, number).valid_where(valid))
    })
}

/// For a struct of signed integers without nulls: numbers that order as its rows do, if they fit.
pub fn order_of(backend: &dyn Backend, column: &Column) -> Result<Option<Column>> {
    let fields = column.stored_children();
    let is_signed = |field: &Column| {
        is_word(field)
            && !field.is_dictionary()
            && !matches!(field.dtype().family(), Family::Float | Family::Bool)
            && field.dtype().element().is_some_and(|element| !element.is_unsigned())
    };
    let has_values = column.dtype() == DType::STRUCT && column.rows() > 0 && !fields.is_empty();
    if !(has_values && fields.iter().all(is_signed)) {
        return Ok(None);
    }
    let (mut digits, mut words) = (Vec::new(), Vec::new());
    for field in fields {
        if field.null_count(backend)? > 0 {
            return Ok(None);
        }
        let word = word(backend, field)?;
        digits.push(Digit { bounds: backend.integer_range(&word)?, has_null: false });
        words.push(word);
    }
    let packed = can_pack(&digits).then(|| pack(backend, &digits, &words)).transpose()?;
    Ok(packed.map(|packed| packed.with_validity(column.validity().cloned())))
}
