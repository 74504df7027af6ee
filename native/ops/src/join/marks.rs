//! Which rows have had a match.

use warpfold_core::expr::{Expr, Term, Type};
use warpfold_core::join::RowMarks;
use warpfold_core::{Backend, Column, Result, Validity};

use super::matches::Rows;
use crate::derive::mask_column;
use crate::evaluate::{compute, holds};
use crate::gather::gather;
use crate::masks::valid_prefix;
use crate::rows::set_rows;

/// A mark for each row of a table, which any number of threads may set.
pub struct Marks {
    rows: usize,
    /// `None` for no rows.
    bits: Option<Box<dyn RowMarks>>,
}

impl Marks {
    pub fn new(backend: &dyn Backend, rows: usize) -> Result<Self> {
        Ok(Self { rows, bits: (rows > 0).then(|| backend.row_marks(rows)).transpose()? })
    }

    /// `rows` is INT32, and in range where it is valid.
    pub fn mark(&self, rows: &Column) -> Result<()> {
        self.bits.as_ref().filter(|_| rows.rows() > 0).map_or(Ok(()), |bits| bits.mark(rows))
    }

    /// It must not be read after any more are marked.
    pub fn marked(&self) -> Result<RowSet> {
        let bits = self.bits.as_ref().map(|bits| bits.bits()).transpose()?;
        Ok(RowSet(mask_column(self.rows, bits)))
    }
}

/// Some of a table's rows: those that are valid in a column which is nothing but a mask.
#[derive(Clone, Debug)]
pub struct RowSet(Column);

impl RowSet {
    pub fn valid_in(column: &Column) -> Self {
        Self(mask_column(column.rows(), column.validity().cloned()))
    }

    /// The rows of another table that have found one of these.
    pub fn found_by(&self, backend: &dyn Backend, found: &Column) -> Result<Self> {
        gather(backend, &self.0, found).map(Self)
    }

    pub fn complement(&self, backend: &dyn Backend) -> Result<Self> {
        Self(mask_column(self.0.rows(), None)).without(backend, self)
    }

    pub fn without(&self, backend: &dyn Backend, other: &Self) -> Result<Self> {
        let (rows, both) = (self.0.rows(), [self.0.clone(), other.0.clone()]);
        let bits = match other.0.validity() {
            Some(_) => {
                let [ours, theirs] = [0, 1].map(|at| Expr::stored(&both, at));
                holds(backend, &both, &boolean(ours.valid() & !theirs.valid()))?
            }
            None => valid_prefix(backend, 0, rows)?,
        };
        Ok(Self(mask_column(rows, Some(bits))))
    }

    /// `None` for all the rows.
    pub fn bits(&self) -> Option<&Validity> {
        self.0.validity()
    }

    /// In order.
    pub fn rows(&self, backend: &dyn Backend) -> Result<Rows> {
        Ok(match self.0.validity() {
            Some(bits) => Rows::Listed(set_rows(backend, bits, self.0.rows())?),
            None => Rows::Range(0..self.0.rows()),
        })
    }

    /// BOOL8 without nulls: whether each row is among them.
    pub fn flags(&self, backend: &dyn Backend) -> Result<Column> {
        compute(backend, std::slice::from_ref(&self.0), |of| Ok(boolean(of[0].valid().clone())))
    }
}

fn boolean(term: Term) -> Expr {
    Expr::of_term(Type::BOOLEAN, term)
}
