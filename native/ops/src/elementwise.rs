//! Functions of one column, and the operations that are no more than that.

use warpfold_core::dtype::Family;
use warpfold_core::expr::{BitCount, Failure, Lane, Rounding, Term, Type, integer_range};
use warpfold_core::{Backend, Column, DType, Element, Result, unsupported};

use crate::derive::{Derive, mask_column};
use crate::evaluate::compute;

/// The last remedy that every overflow names.
pub(crate) const OR_WRAP: &str = "or let it wrap with warpfold.overflow=wrap or OverflowMode.WRAP";

pub fn count_bits(backend: &dyn Backend, column: &Column, count: BitCount) -> Result<Column> {
    let (Family::Integer, Some(element)) = (column.dtype().family(), column.dtype().element())
    else {
        let name = match count {
            BitCount::Ones => "bitCount",
            BitCount::LeadingZeros => "countLeadingZeros",
            BitCount::TrailingZeros => "countTrailingZeros",
        };
        return Err(unsupported!("{name} does not take {}; it takes integers", column.dtype()));
    };
    apply(backend, column, DType::INT32, |value| value.count_bits(count, element))
}

pub fn is_null(backend: &dyn Backend, column: &Column) -> Result<Column> {
    let mask = mask_column(column.rows(), column.validity().cloned());
    compute(backend, &[mask], |of| of[0].is_null())
}

/// The result shares the mask of the column, which is flat.
pub(crate) fn apply(
    backend: &dyn Backend,
    column: &Column,
    output: DType,
    function: impl FnOnce(&Term) -> Term,
) -> Result<Column> {
    apply_checked(backend, column, output, |value| (function(value), Term::boolean(false)))
}

/// As [`apply`], for a function that also gives whether its value has overflowed.
pub(crate) fn apply_checked(
    backend: &dyn Backend,
    column: &Column,
    output: DType,
    function: impl FnOnce(&Term) -> (Term, Term),
) -> Result<Column> {
    compute(backend, std::slice::from_ref(column), |of| {
        let (value, overflows) = function(of[0].term());
        let problem = format!("does not fit {output}; use a wider type, {OR_WRAP}");
        let failure = Failure { class: "", subject: "the result".into(), problem };
        Ok(of[0].map(Type::of_dtype(output), value).fail_where(&overflows, failure))
    })
}

/// Drops decimal digits from the right of an integer, then appends zeros.
#[derive(Clone, Copy)]
pub(crate) struct DigitShift {
    pub dropped: u32,
    pub rounding: Rounding,
    pub appended: u32,
}

impl DigitShift {
    pub const NONE: Self = Self { dropped: 0, rounding: Rounding::TowardZero, appended: 0 };

    /// The result, wrapped to `to`, and whether it has wrapped. `from` holds the value, unless that
    /// has 256 bits; those are only cut toward zero.
    pub fn of(self, value: &Term, from: Option<Element>, to: Element) -> (Term, Term) {
        /// The greatest power of ten that 256 bits hold.
        const MOST_WIDE_DIGITS: u32 = 76;
        let bounds = |element: Element, zeros| {
            let (least, most) = integer_range(element);
            10_i128.checked_pow(zeros).map_or((0, 0), |power| (least / power, most / power))
        };
        let ((least, most), carry) = (bounds(to, self.appended), i128::from(self.dropped > 0));
        let may_wrap = from
            .map(|from| bounds(from, self.dropped))
            .is_none_or(|(lowest, highest)| lowest - carry < least || highest + carry > most);
        let units = match (from, self.dropped) {
            (Some(from), count) => {
                value.to(Lane::of_element(from)).without_digits(count, self.rounding)
            }
            (None, 0) => value.clone(),
            (None, count @ ..=MOST_WIDE_DIGITS) => value / Term::power_of_ten(Lane::I256, count),
            (None, _) => value.like(0),
        };
        let result = units.to(Lane::of_element(to)).with_zeros(self.appended).wrapped_to(to);
        (result, units.is_outside((least, most)) & Term::boolean(may_wrap))
    }

    /// Of a column that is stored as integers. Unless it is `checked`, the result wraps.
    pub fn apply(
        self,
        backend: &dyn Backend,
        column: &Column,
        output: DType,
        checked: bool,
    ) -> Result<Column> {
        let [from, to] = [column.dtype(), output].map(|of| of.element().expect("integers"));
        apply_checked(backend, column, output, |value| {
            let (result, wraps) = self.of(value, Some(from), to);
            (result, wraps & Term::boolean(checked))
        })
    }
}

/// A plain column with the same nulls, whose valid rows are all equal.
pub fn nulls_of(backend: &dyn Backend, column: &Column) -> Result<Column> {
    Ok(is_null(backend, column)?.with_validity(column.validity().cloned()))
}
