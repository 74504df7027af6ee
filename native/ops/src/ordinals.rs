//! Numbers that order as the values of any type do.

use warpfold_core::expr::{Lane, Term};
use warpfold_core::{Backend, Column, DType, Element, Result};

use crate::derive::Derive;
use crate::dictionary::KeyForm;
use crate::encoding::encode;
use crate::gather::gather;
use crate::nested::keys::{Comparison, dense_ranks, ranks};

/// A plain fixed-width column with the same nulls, and the way back to the values.
pub(crate) struct Ordinals {
    pub column: Column,
    /// What the numbers index: the values, or else rows of the source.
    values: Option<Column>,
    source: Option<Column>,
}

impl Ordinals {
    pub fn of(backend: &dyn Backend, source: &Column, by: Comparison) -> Result<Self> {
        if source.dtype().is_nested() {
            let (ranks, rows) = dense_ranks(backend, source, by)?;
            let column = ranks.with_validity(source.validity().cloned());
            return Ok(Self { column, values: Some(rows), source: Some(source.clone()) });
        }
        let KeyForm { column, values } = match source.dtype() {
            DType::STRING => KeyForm::of(backend, &encode(backend, source)?)?,
            _ => KeyForm::of(backend, source)?,
        };
        Ok(Self { column, values, source: None })
    }

    /// The values that some of the numbers stand for.
    pub fn values_of(&self, backend: &dyn Backend, numbers: Column) -> Result<Column> {
        let mut steps = self.values.iter().chain(&self.source);
        steps.try_fold(numbers, |indices, column| gather(backend, column, &indices))
    }
}

/// A column for [`sort_key`], with the same nulls, whose values are equal and ordered as keys.
pub(crate) fn at_most_64_bits(
    backend: &dyn Backend,
    column: &Column,
    null_smallest: bool,
) -> Result<Column> {
    let by = Comparison::of_keys(null_smallest);
    let numbers = Ordinals::of(backend, column, by)?.column;
    match numbers.dtype().element() {
        Some(Element::I128) => ranks(backend, &numbers, by),
        _ => Ok(numbers),
    }
}

/// An `I32` or `I64` that ascends with a value of up to 64 bits, taken as a key.
pub(crate) fn sort_key(value: &Term) -> Term {
    match value.lane() {
        Lane::Bool => value.to(Lane::I32),
        Lane::I128 => (value + value.like(i64::MIN.into())).to(Lane::I64),
        Lane::F32 | Lane::F64 => {
            let bits = value.normalised().reinterpreted();
            let magnitude = bits.like(i128::MAX >> (128 - 8 * bits.lane().width()));
            bits.is_negative().select(&(&bits ^ magnitude), &bits)
        }
        _ => value.clone(),
    }
}
