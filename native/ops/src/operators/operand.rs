//! Columns and scalars as the leaves of an expression.

use warpfold_core::expr::Expr;
use warpfold_core::{Backend, Column, Error, Result, invalid, unsupported};

use crate::evaluate;
use crate::scalar::scalar;

#[derive(Clone, Copy, Debug)]
pub enum Operand<'a> {
    Column(&'a Column),
    /// A column of one row, which stands for every row.
    Scalar(&'a Column),
}

impl<'a> From<&'a Column> for Operand<'a> {
    fn from(column: &'a Column) -> Self {
        Self::Column(column)
    }
}

impl<'a> Operand<'a> {
    pub fn column(self) -> &'a Column {
        let (Self::Column(column) | Self::Scalar(column)) = self;
        column
    }

    pub(super) fn is_scalar(self) -> bool {
        matches!(self, Self::Scalar(_))
    }

    /// The same kind of operand, of other values.
    pub(super) fn with<'b>(self, column: &'b Column) -> Operand<'b> {
        if self.is_scalar() { Operand::Scalar(column) } else { Operand::Column(column) }
    }
}

/// The refusal of a call's types.
pub(super) fn mismatch(call: &str, operands: &[Operand], wanted: &str) -> Error {
    let types: Vec<_> = operands.iter().map(|operand| operand.column().type_name()).collect();
    unsupported!("{call} takes {wanted}, not {}", types.join(" and "))
}

pub(super) fn check_rows(call: &str, operands: &[Operand]) -> Result<()> {
    let mut known = None;
    for operand in operands {
        let rows = operand.column().rows();
        let wanted = if operand.is_scalar() { 1 } else { *known.get_or_insert(rows) };
        if rows != wanted {
            return Err(match operand.is_scalar() {
                true => invalid!("a scalar of {call} has {rows} rows; it must have one"),
                false => invalid!("the columns of {call} have {wanted} and {rows} rows"),
            });
        }
    }
    Ok(())
}

/// A column with the rows of the operands, of which each scalar is flat. Scalars alone give one row.
pub(super) fn compute<const N: usize>(
    backend: &dyn Backend,
    call: &str,
    operands: [Operand; N],
    make: impl FnOnce(&[Expr; N]) -> Result<Expr>,
) -> Result<Column> {
    check_rows(call, &operands)?;
    let has_column = !operands.iter().all(|operand| operand.is_scalar());
    let is_literal = |operand: &Operand| has_column && operand.is_scalar();
    let inputs = operands.iter().filter(|operand| !is_literal(operand));
    let inputs: Vec<_> = inputs.map(|operand| operand.column().clone()).collect();
    evaluate::compute(backend, &inputs, |columns| {
        let mut columns = columns.iter().cloned();
        let leaf = |operand: &Operand| match is_literal(operand) {
            true => scalar(backend, operand.column()),
            false => Ok(columns.next().expect("each column is an input")),
        };
        let leaves = operands.iter().map(leaf).collect::<Result<Vec<_>>>()?;
        make(leaves.first_chunk().expect("each operand is a leaf"))
    })
}
