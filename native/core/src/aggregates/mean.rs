//! MEAN: a double, or of decimals and durations the nearest value of their own type.

use super::definition::{Builder, double};
use super::totals::{Exact, power_of_two};
use crate::dtype::Family::{Bool, Decimal, Duration, Float, Integer};
use crate::dtype::{DType, Element};
use crate::expr::{Expr, Lane, Term};
use crate::fold::{Fold, LARGE_SHIFT, StatePart, Total};

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    let input = of.input_of(&[Integer, Bool, Float, Decimal, Duration])?;
    let element = input.element()?;
    if matches!(input.family(), Decimal | Duration) {
        let sum = of.exact_sum(of.exact_accumulator(element, false));
        return Some(of_digits(of, sum, input));
    }
    of.of_nothing = Some(f64::NAN.to_bits().into());
    let (sum, large_sum) = if !element.is_float() {
        let sum = of.value(Fold::Sum(of.exact_accumulator(element, false)), DType::FLOAT64);
        (sum.term().clone(), None)
    } else if of.folding.reproducible_sums {
        let bins = of.reproducible_sum();
        let [sum, large_sum] = [0, LARGE_SHIFT].map(|shift| bins.rounded(Lane::F64, shift));
        (sum, Some(large_sum))
    } else {
        let sum = of.part(Fold::Sum(Total::Float64), StatePart::Dividend, DType::FLOAT64);
        // A window first watches for large values instead, which halves its state.
        let is_watched = of.folding.in_window && !of.folding.unwatched;
        let large_sum = (element == Element::F64 && !is_watched)
            .then(|| of.value(Fold::LargeSum, DType::FLOAT64).term().clone());
        (sum.term().clone(), large_sum)
    };
    let count = of.count(Fold::Count).to(Lane::F64);
    let mean = match large_sum {
        // The mean of finite values is finite, though their sum may not be.
        Some(large_sum) => {
            let of_large = large_sum / &count * power_of_two(LARGE_SHIFT);
            sum.is_finite().branch(&(&sum / &count), &of_large)
        }
        None => sum / count,
    };
    Some(double(&mean))
}

/// Ties go away from zero. A mean lies among its values, so it fits their type.
fn of_digits(of: &mut Builder, Exact(sum): Exact, dtype: DType) -> Expr {
    let count = of.count(Fold::Count);
    // A mean that is cut then rounds to fewer digits, or is cut to them, as the exact one would.
    let is_cut = of.folding.converted_to.is_some_and(|to| {
        to.scale() > dtype.scale() || (dtype.family(), to.family()) == (Decimal, Integer)
    });
    let mean_in = |lane: Lane| -> Term {
        let (dividend, count) = (sum.to(lane), count.to(lane));
        let mean = if is_cut { dividend / count } else { dividend.nearest_over(&count) };
        mean.to(sum.lane())
    };
    // Most sums are small, and a wide division is slow.
    let value = match sum.lane() {
        Lane::I64 => mean_in(Lane::I64),
        wide => sum.is_outside((-1 << 62, 1 << 62)).branch(&mean_in(wide), &mean_in(Lane::I64)),
    };
    Exact(value).wrapped(dtype)
}
