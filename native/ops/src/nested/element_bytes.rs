//! A list of fixed-width elements as a string of their bytes, which backends can take as a key.

use warpfold_core::column::check_size;
use warpfold_core::expr::{Lane, Term, integer_range};
use warpfold_core::{Backend, Column, DType, Layout, Result};

use super::offsets_from_zero;
use crate::elementwise::apply;

/// `codes` has a fixed-width value for each element of `list`, which has rows.
pub(crate) fn as_strings(backend: &dyn Backend, list: &Column, codes: &Column) -> Result<Column> {
    assert_eq!(codes.rows(), list.span().len(), "each element has a code");
    let width = codes.dtype().element().expect("codes have a fixed width").width();
    let bytes = codes.row_buffer().clone();
    check_size(bytes.len(), "bytes for the elements of a LIST key")?;
    check_size(list.rows() + 1, "offsets of a LIST key")?;
    let offsets = Column::fixed(DType::INT32, offsets_from_zero(backend, list)?, None);
    let offsets =
        apply(backend, &offsets, DType::INT32, |of| of * Term::literal(Lane::I32, width as i128))?;
    let layout =
        Layout::Strings { offsets: offsets.row_buffer().clone(), span: 0..bytes.len(), bytes };
    // SAFETY: each element became `width` bytes, and the offsets were multiplied by that.
    Ok(unsafe { Column::new(DType::STRING, list.rows(), layout, list.validity().cloned()) })
}

/// Codes whose bytes order as these values do. They are up to 8 bytes wide, and none is null.
pub(super) fn codes_of_values(
    backend: &dyn Backend,
    values: &Column,
    signed_zeros: bool,
) -> Result<Column> {
    let element = values.dtype().element().expect("the values have a fixed width");
    let code = signed_integer(element.width());
    let (least, most) = integer_range(code.element().expect("it is an integer"));
    let stored = if element.is_float() { values.dtype() } else { code };
    let values = Column::fixed(stored, values.row_buffer().clone(), None);
    apply(backend, &values, code, |value| {
        let unsigned = if element.is_float() {
            let one_nan = if signed_zeros { value.with_one_nan() } else { value.normalised() };
            let bits = one_nan.reinterpreted();
            bits.is_negative().select(&(&bits ^ bits.like(most)), &bits) ^ bits.like(least)
        } else {
            value ^ value.like(if element.is_unsigned() { 0 } else { least })
        };
        big_endian(&unsigned, code)
    })
}

/// The narrowest codes whose bytes order as these INT32 ranks do, which are below `count`.
pub(super) fn codes_of_ranks(
    backend: &dyn Backend,
    ranks: &Column,
    count: usize,
) -> Result<Column> {
    let code = signed_integer(match count {
        ..=0x100 => 1,
        0x101..=0x1_0000 => 2,
        _ => 4,
    });
    apply(backend, ranks, code, |rank| big_endian(rank, code))
}

fn signed_integer(width: usize) -> DType {
    match width {
        1 => DType::INT8,
        2 => DType::INT16,
        4 => DType::INT32,
        _ => DType::INT64,
    }
}

/// As many of the low bytes as `code` has, reversed.
fn big_endian(value: &Term, code: DType) -> Term {
    let element = code.element().expect("it is an integer");
    let bits = |bytes: usize| Term::constant(Lane::I32, 8 * bytes as i128);
    let last = element.width() - 1;
    let moved = |at| (value >> bits(at) & value.like(0xFF)) << bits(last - at);
    (1..=last).fold(moved(0), |all, at| all | moved(at)).wrapped_to(element)
}
