//! Functions of one column, and the operations that are no more than that.

use warpfold_core::combine::Combination;
use warpfold_core::dtype::Family;
use warpfold_core::expr::{BitCount, Failure, Lane, Rounding, Term, Type, integer_range};
use warpfold_core::{Backend, Column, DType, Element, Result, unsupported};

use crate::derive::Derive;
use crate::dictionary::decode;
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
    let mask = Column::of_fields(column.rows(), Vec::new(), column.validity().cloned());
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

/// The result shares the first input's mask, unless the combination makes its own.
pub(crate) fn combine(
    backend: &dyn Backend,
    inputs: &[Column],
    combination: Combination,
    output: DType,
) -> Result<Column> {
    if inputs[0].rows() == 0 {
        return Ok(Column::empty(output));
    }
    let inputs = inputs.iter().map(|input| decode(backend, input)).collect::<Result<Vec<_>>>()?;
    let result = backend.combine(&inputs, combination, output)?;
    Ok(result.with_validity(result.validity().or(inputs[0].validity()).cloned()))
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

    /// Of a column that is stored as integers. Unless it is `checked`, the result wraps.
    pub fn apply(
        self,
        backend: &dyn Backend,
        column: &Column,
        output: DType,
        checked: bool,
    ) -> Result<Column> {
        let [from, to] = [column.dtype(), output].map(|of| of.element().expect("integers"));
        let over = |bound: i128, zeros| 10_i128.checked_pow(zeros).map_or(0, |power| bound / power);
        let bounds = |element: Element, zeros| {
            <[i128; 2]>::from(integer_range(element)).map(|bound| over(bound, zeros))
        };
        let ([least, most], [lowest, highest]) =
            (bounds(to, self.appended), bounds(from, self.dropped));
        let carry = i128::from(self.dropped > 0);
        let may_overflow = checked && (lowest - carry < least || highest + carry > most);
        apply_checked(backend, column, output, |value| {
            let units =
                value.to(Lane::of_element(from)).without_digits(self.dropped, self.rounding);
            let result = units.to(Lane::of_element(to)).with_zeros(self.appended).wrapped_to(to);
            (result, units.is_outside((least, most)) & Term::boolean(may_overflow))
        })
    }
}

/// Ten to this power, as two factors so that neither overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DecimalScale(pub i64);

impl DecimalScale {
    /// Of a FLOAT64 column. A negative power of ten is never exact, so dividing rounds less.
    pub fn apply(self, backend: &dyn Backend, column: &Column) -> Result<Column> {
        const MOST: u64 = f64::MAX_10_EXP as u64;
        let first = self.0.unsigned_abs().min(MOST);
        let power = |digits| Term::double(format!("1e{digits}").parse().expect("a number"));
        let [first, second] = [first, (self.0.unsigned_abs() - first).min(MOST)].map(power);
        apply(backend, column, DType::FLOAT64, |x| {
            if self.0 < 0 { x / first / second } else { x * first * second }
        })
    }
}
