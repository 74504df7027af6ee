//! SUM. A checked sum of integers judges the exact total, so no order of the rows can overflow it.

use super::definition::Builder;
use super::totals::wrapping_total;
use crate::dtype::Element;
use crate::dtype::Family::{Bool, Decimal, Duration, Float, Integer};
use crate::expr::{Expr, Lane, Type};
use crate::fold::{Fold, Total};

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    let input = of.input_of(&[Integer, Bool, Float, Decimal, Duration])?;
    let (element, result) = (input.element()?, of.total_type(input));
    of.of_nothing = Some(0);
    if element.is_float() && of.folding.reproducible_sums {
        let sum = of.reproducible_sum().rounded(Lane::of(result)?, 0);
        return Some(Expr::of_term(Type::of_dtype(result), sum));
    }
    if element.is_float() || !of.is_checked() {
        return Some(of.value(Fold::Sum(wrapping_total(element)), result));
    }
    Some(match (of.exact_accumulator(element, true), result.element()?) {
        // Whatever these accumulators hold fits the result.
        (total @ (Total::Int64 | Total::Watched64), Element::I64)
        | (total @ (Total::Int128 | Total::Watched128), Element::I128) => {
            of.value(Fold::Sum(total), result)
        }
        (total, _) => of.exact_sum(total).checked(result),
    })
}
