//! One-row columns as values.

use warpfold_core::expr::{Expr, Rules, Type};
use warpfold_core::{Backend, Column, DType, Result, invalid, unsupported};

use crate::copying::check_one_row;
use crate::dictionary::decode;
use crate::evaluate::compute;
use crate::nested;
use crate::transfer::{Part, export};

/// The one row of a flat column, as a literal.
pub fn scalar(backend: &dyn Backend, column: &Column) -> Result<Expr> {
    let ty = Type::of(column);
    check_one_row(column)?;
    if column.dtype().is_nested() {
        return Err(unsupported!("{} cannot be a literal", column.type_name()));
    }
    let (mut bytes, mut is_valid) = (Vec::new(), true);
    export(backend, column, &mut |part, _, chunk| {
        match part {
            Part::Values => bytes.extend(chunk),
            Part::Validity => is_valid = chunk[0] & 1 == 1,
            Part::Offsets => {}
        }
        Ok(())
    })?;
    match column.dtype() {
        _ if !is_valid => Expr::null(&ty),
        DType::STRING => Ok(Expr::binary(&bytes)?.with_type(ty)),
        DType::FLOAT32 => Ok(Expr::float(bytemuck::pod_read_unaligned(&bytes))),
        DType::FLOAT64 => Ok(Expr::double(bytemuck::pod_read_unaligned(&bytes))),
        dtype => {
            let is_signed = dtype.element().is_some_and(|element| !element.is_unsigned());
            let is_negative = is_signed && bytes.last().is_some_and(|&top| top >= 0x80);
            bytes.resize(size_of::<i128>(), if is_negative { 0xFF } else { 0 });
            Expr::integer(bytemuck::pod_read_unaligned(&bytes), &ty)
        }
    }
}

/// Puts the value of a one-row column in place of each null.
pub fn replace_nulls(backend: &dyn Backend, column: &Column, value: &Column) -> Result<Column> {
    nested::refuse("replaceNulls", column)?;
    check_one_row(value)?;
    if value.dtype() != column.dtype() {
        return Err(invalid!(
            "the replacement is {}; the column is {}",
            value.dtype(),
            column.dtype()
        ));
    }
    if column.validity().is_none() {
        return decode(backend, column);
    }
    let value = scalar(backend, value)?;
    compute(backend, std::slice::from_ref(column), |of| {
        Expr::coalesce(&[of[0].clone(), value], &Rules::default())
    })
}
