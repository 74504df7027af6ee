//! VARIANCE, STD and M2. Those of decimals are taken of their exact digits, and then scaled.

use super::definition::{Builder, double};
use crate::aggregation::Parameters;
use crate::dtype::DType;
use crate::expr::{Expr, Lane, Term};
use crate::fold::{Fold, StatePart};
use crate::kind::Kind;

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    let scale = i64::from(of.numeric_input()?.scale());
    let m2 = of.part(Fold::Moments, StatePart::M2, DType::FLOAT64);
    let Parameters::Ddof(ddof) = *of.aggregation.parameters() else {
        return Some(if scale == 0 { m2 } else { double(&scaled(m2.term(), 2 * scale)) });
    };
    let divisor = of.count(Fold::Moments).to(Lane::F64) - Term::double(ddof.into());
    let variance = m2.term() / &divisor;
    let value = match of.aggregation.kind() {
        Kind::Std => scaled(&variance.sqrt(), scale),
        _ => scaled(&variance, 2 * scale),
    };
    Some(match of.folding.in_window {
        // As in cuDF, only `min_periods` makes a frame's variance null.
        true => double(&divisor.is_negative().select(&Term::double(f64::NAN), &value)),
        false => double(&value).null_where(&divisor.at_most(&divisor.like(0))),
    })
}

/// Times a power of ten, as two factors so that neither overflows. A negative power is never
/// exact, so dividing by its reciprocal rounds less.
fn scaled(value: &Term, exponent: i64) -> Term {
    const MOST: u64 = f64::MAX_10_EXP as u64;
    let first = exponent.unsigned_abs().min(MOST);
    let powers = [first, (exponent.unsigned_abs() - first).min(MOST)];
    powers.into_iter().filter(|&power| power > 0).fold(value.clone(), |value, power| {
        let factor = Term::double(format!("1e{power}").parse().expect("a number"));
        if exponent < 0 { value / factor } else { value * factor }
    })
}
