//! MIN and MAX, and ARGMIN and ARGMAX: the lowest row that holds them.

use super::definition::Builder;
use crate::dtype::{DType, Element, Family};
use crate::expr::{Expr, integer_range};
use crate::fold::Fold;
use crate::kind::Kind;

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    let input = Some(of.inputs[0]).filter(|&dtype| dtype != DType::LIST)?;
    Some(match of.aggregation.kind() {
        Kind::ArgMin => of.value(Fold::ArgMin, DType::INT32),
        Kind::ArgMax => of.value(Fold::ArgMax, DType::INT32),
        kind => {
            of.of_nothing = far_end(input, kind == Kind::Min);
            of.value(if kind == Kind::Min { Fold::Min } else { Fold::Max }, input)
        }
    })
}

/// The bits of a type's greatest or least value.
fn far_end(dtype: DType, greatest: bool) -> Option<u128> {
    let infinity = if greatest { f32::INFINITY } else { f32::NEG_INFINITY };
    Some(match dtype.element()? {
        _ if dtype.family() == Family::Bool => greatest.into(),
        Element::F32 => infinity.to_bits().into(),
        Element::F64 => f64::from(infinity).to_bits().into(),
        element if greatest => integer_range(element).1.cast_unsigned(),
        element => integer_range(element).0.cast_unsigned(),
    })
}
