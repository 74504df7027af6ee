//! The totals that sums, means and products are made from.

use super::definition::{Builder, has_values};
use crate::aggregation::OnOverflow;
use crate::dtype::Family::{Bool, Float, Integer};
use crate::dtype::{DType, Element};
use crate::expr::{Expr, Failure, Lane, Op, Term, Type, integer_range};
use crate::fold::{
    BIN_BITS, Fold, KEPT_BINS, NEGATIVE_INFINITY, POSITIVE_INFINITY, StatePart, Total,
};

/// The exponent of bit 0 of a double's fixed-point form.
const LEAST_EXPONENT: i32 = f64::MIN_EXP - f64::MANTISSA_DIGITS as i32;
const INT128: DType = DType::decimal128(0);

pub(super) fn wrapping_total(element: Element) -> Total {
    match element {
        Element::F32 | Element::F64 => Total::Float64,
        Element::I128 => Total::Int128,
        _ => Total::Int64,
    }
}

/// Wide enough for the sum of a full column: 31 bits more than the element.
pub(super) fn exact_total(element: Element) -> Total {
    match element {
        Element::I64 | Element::U64 => Total::Int128,
        Element::I128 => Total::Int192,
        _ => wrapping_total(element),
    }
}

/// An integer that may be wider than any type.
pub(super) struct Exact(pub Term);

impl Exact {
    pub fn is_outside(&self, dtype: DType) -> Term {
        self.0.is_outside(integer_range(dtype.element().expect("totals are numbers")))
    }

    pub fn wrapped(&self, dtype: DType) -> Expr {
        let element = dtype.element().expect("totals are numbers");
        Expr::of_term(Type::of_dtype(dtype), self.0.wrapped_to(element))
    }

    /// As `dtype`, whatever its scale, with an error where a valid one does not fit.
    pub fn checked(&self, dtype: DType) -> Expr {
        let problem = format!("does not fit {dtype}");
        let failure = Failure { class: "", subject: "the total".into(), problem };
        self.wrapped(dtype).fail_where(&(has_values() & self.is_outside(dtype)), failure)
    }
}

impl Builder<'_> {
    pub fn is_checked(&self) -> bool {
        self.aggregation.on_overflow() == OnOverflow::Fail
    }

    /// The result type of a sum, a product or a sum of squares. It comes straight from the wide
    /// state where it can, so FLOAT32 is not rounded on the way to FLOAT64.
    pub fn total_type(&self, input: DType) -> DType {
        let own = if matches!(input.family(), Integer | Bool) { DType::INT64 } else { input };
        let is_alike =
            |to: &DType| matches!((own.family(), to.family()), (Integer, Integer) | (Float, Float));
        self.folding.converted_to.filter(is_alike).unwrap_or(own)
    }

    /// The accumulator for the exact sum of integers. If `may_watch`, it is one of their own width
    /// with an alarm, where the folding allows that.
    pub fn exact_accumulator(&self, element: Element, may_watch: bool) -> Total {
        match element {
            _ if self.folding.streaming => exact_total(element).max(Total::Int128),
            _ if self.folding.unwatched || !may_watch => exact_total(element),
            Element::I64 => Total::Watched64,
            Element::I128 => Total::Watched128,
            _ => exact_total(element),
        }
    }

    pub fn exact_sum(&mut self, total: Total) -> Exact {
        let sum = Fold::Sum(total);
        let dtype = if total < Total::Int128 { DType::INT64 } else { INT128 };
        let mut value = self.value(sum, dtype).term().clone();
        if total == Total::Int192 {
            let wraps = self.part(sum, StatePart::Wraps, DType::INT64).term().to(Lane::I256);
            value = value.to(Lane::I256) + (wraps << Term::constant(Lane::I32, 128));
        }
        Exact(value)
    }

    pub fn reproducible_sum(&mut self) -> Bins {
        let sum = Fold::Sum(Total::Reproducible);
        let lowest = self.part(sum, StatePart::LowestBin, DType::INT8).term().clone();
        let infinities = self.part(sum, StatePart::Infinities, DType::INT8).term().clone();
        let dtype = if self.folding.streaming { INT128 } else { DType::INT64 };
        let bins = (0..KEPT_BINS).map(|bin| {
            let digits = self.part(sum, StatePart::Digits(bin), dtype).term().to(Lane::I256);
            digits << Term::constant(Lane::I32, (bin * BIN_BITS).into())
        });
        let digits = bins.reduce(|low, high| low + high).expect("some bins are kept");
        Bins { lowest, infinities, digits }
    }
}

/// A reproducible sum, not yet rounded.
pub(super) struct Bins {
    lowest: Term,
    infinities: Term,
    digits: Term,
}

impl Bins {
    /// The float nearest the total over `2^shift`.
    pub fn rounded(&self, float: Lane, shift: i32) -> Term {
        let (lowest, flags) = (&self.lowest, &self.infinities);
        let exponent =
            lowest * lowest.like(BIN_BITS.into()) + lowest.like((LEAST_EXPONENT - shift).into());
        let finite = Term::new(Op::BinaryToFloat, float, &[&self.digits, &exponent]);
        let infinity = |flag: u32, value: f64| {
            let is_absent = (flags & flags.like(flag.into())).is_zero();
            is_absent.select(&finite.like(0), &Term::double(value).to(float))
        };
        let infinite = infinity(POSITIVE_INFINITY, f64::INFINITY)
            + infinity(NEGATIVE_INFINITY, f64::NEG_INFINITY);
        flags.is_zero().select(&finite, &infinite.with_one_nan())
    }
}

pub(super) fn power_of_two(exponent: i32) -> Term {
    Term::double(2_f64.powi(exponent))
}
