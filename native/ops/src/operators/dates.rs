//! The fields of timestamps, in UTC.

use warpfold_core::dtype::Family;
use warpfold_core::expr::{DateField, Type, Zone};
use warpfold_core::{Backend, Column, Element, Result};

use super::operand::{compute, mismatch};

/// INT16, as in cuDF, so a year past 32767 wraps.
pub fn date_field(backend: &dyn Backend, column: &Column, field: DateField) -> Result<Column> {
    let call = format!("{field:?}").to_lowercase();
    if column.dtype().family() != Family::Timestamp {
        return Err(mismatch(&call, &[column.into()], "timestamps"));
    }
    compute(backend, &call, [column.into()], |[time]| {
        let field = time.date_field(field, &Zone::default())?;
        Ok(field.map(Type::SHORT, field.term().wrapped_to(Element::I16)))
    })
}
