//! Numbers that order as the values of any type do.

use warpfold_core::{Backend, Column, DType, Result};

use crate::derive::Derive;
use crate::dictionary::KeyForm;
use crate::encoding::encode;
use crate::gather::gather;
use crate::nested::keys::{Comparison, dense_ranks};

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
