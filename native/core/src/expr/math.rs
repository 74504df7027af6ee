//! Spark's rounding, powers, logarithms and bit operations.

use std::sync::Arc;

use super::decimal::Digits;
use super::digits::integer_range;
use super::node::Expr;
use super::op::{Lane, Math, Op, Rounding};
use super::rules::{Mode, Rules};
use super::term::Term;
use super::types::{MAX_PRECISION, Type};
use crate::aggregation::{BitwiseOp, RoundMode};
use crate::dtype::{Element, Family};
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitCount {
    Ones,
    LeadingZeros,
    TrailingZeros,
}

impl From<RoundMode> for Rounding {
    fn from(mode: RoundMode) -> Self {
        if mode == RoundMode::HalfUp { Self::HalfUp } else { Self::HalfEven }
    }
}

impl Term {
    /// Of a double.
    pub fn math(&self, function: Math) -> Self {
        Self::new(Op::Math(function), Lane::F64, &[self])
    }

    /// `I32`, of an integer of up to 64 bits, at its element's width. Zero has that many zeros.
    pub fn count_bits(&self, count: BitCount, element: Element) -> Self {
        let bits = 8 * element.width() as i128;
        let lane = if bits > 32 { Lane::I64 } else { Lane::I32 };
        let (value, unused) = (self.to(lane), 8 * lane.width() as i128 - bits);
        let own =
            |value: Self| if unused > 0 { &value & value.like((1 << bits) - 1) } else { value };
        let counted = |op, value| Self::new(op, Lane::I32, &[&own(value)]);
        match count {
            BitCount::Ones => counted(Op::CountOnes, value),
            BitCount::LeadingZeros => {
                counted(Op::LeadingZeros, value) - Self::constant(Lane::I32, unused)
            }
            BitCount::TrailingZeros => counted(Op::CountOnes, !&value & (&value - value.like(1))),
        }
    }

    /// Of an `I32` or `I64`, with zeros in place of its sign.
    pub fn shifted_unsigned(&self, bits: &Self) -> Self {
        let top_bit = self.like(i128::MIN >> (128 - 8 * self.lane().width()));
        (self >> bits) & !(top_bit >> bits << bits.like(1))
    }

    pub fn bitwise(&self, op: BitwiseOp, other: &Self) -> Self {
        match op {
            BitwiseOp::And => self & other,
            BitwiseOp::Or => self | other,
            BitwiseOp::Xor => self ^ other,
        }
    }
}

impl Expr {
    /// Spark's `round` and `bround`.
    pub fn round(&self, places: i32, ties: RoundMode, mode: Mode) -> Result<Self> {
        let name = if ties == RoundMode::HalfUp { "round" } else { "bround" };
        Self::call(name, &[self], |of, name| {
            let (ty, zeros) = (self.ty(), places.min(0).unsigned_abs());
            let (Some(element), true) = (ty.dtype().element(), ty.is_number()) else {
                return Err(Self::mismatch(name, of, "a number"));
            };
            let cut = |value: &Term, count| value.without_digits(count, ties.into());
            match ty.family() {
                Family::Float => Ok(self
                    .map(ty.clone(), self.term().rounded_at(places, ties == RoundMode::HalfEven))),
                Family::Decimal => self.decimal_at(places, cut, mode, name),
                _ if zeros == 0 => Ok(self.clone()),
                _ => {
                    let (units, (least, most)) = (cut(self.term(), zeros), integer_range(element));
                    let overflows =
                        units.is_outside((in_units(least, zeros), in_units(most, zeros)));
                    let result = self.map(ty.clone(), units.with_zeros(zeros).wrapped_to(element));
                    Ok(result.wraps_where(&overflows, mode, "ARITHMETIC_OVERFLOW", name))
                }
            }
        })
    }

    /// `floor` with a scale. As in Spark, any number is first cast to a decimal.
    pub fn floor_at(&self, places: i32, mode: Mode) -> Result<Self> {
        self.directed_at("floor", places, floor, mode)
    }

    pub fn ceil_at(&self, places: i32, mode: Mode) -> Result<Self> {
        self.directed_at("ceil", places, ceil, mode)
    }

    fn directed_at(
        &self,
        name: &str,
        places: i32,
        cut: fn(&Term, u32) -> Term,
        mode: Mode,
    ) -> Result<Self> {
        Self::call(name, &[self], |of, name| {
            let (precision, scale) = match self.ty() {
                ty if *ty == Type::FLOAT => (14, 7),
                ty if *ty == Type::DOUBLE => (30, 15),
                ty => ty.digits().ok_or_else(|| Self::mismatch(name, of, "a number"))?,
            };
            let decimal = of[0].cast(&Type::decimal(precision, scale)?, &mode.into())?;
            decimal.decimal_at(places, cut, mode, name)
        })
    }

    /// A decimal with this many places. `cut` drops a number of digits.
    fn decimal_at(
        &self,
        places: i32,
        cut: impl Fn(&Term, u32) -> Term,
        mode: Mode,
        name: &Arc<str>,
    ) -> Result<Self> {
        let (precision, scale) = self.ty().digits().expect("a decimal");
        let (kept, zeros) = (places.clamp(0, scale), places.min(0).unsigned_abs());
        let units = cut(self.term(), zeros + (scale - kept) as u32);
        let wanted = (precision - scale + 1).max(1 - places.max(-MAX_PRECISION)) + kept;
        let ty = Type::decimal(wanted.min(MAX_PRECISION), kept)?;
        let most = in_units(10_i128.pow(MAX_PRECISION as u32) - 1, zeros);
        let overflows = units.is_outside((-most, most)) & Term::boolean(wanted > MAX_PRECISION);
        let value = units.to(ty.lane().expect("a decimal")).with_zeros(zeros);
        let class = "NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION";
        Ok(self.map(ty, value).refuse_where(&overflows, mode.without_legacy(), class, name))
    }

    /// A decimal of a decimal, and a long of any other number.
    pub fn floor(&self, mode: Mode) -> Result<Self> {
        self.whole("floor", Math::Floor, mode)
    }

    pub fn ceil(&self, mode: Mode) -> Result<Self> {
        self.whole("ceil", Math::Ceil, mode)
    }

    fn whole(&self, name: &str, function: Math, mode: Mode) -> Result<Self> {
        Self::call(name, &[self], |of, name| match (self.ty().family(), Digits::of(self)) {
            (Family::Float, _) => {
                let whole = self.term().to(Lane::F64).math(function);
                let limit = whole.like(1 << 63);
                let overflows = whole.less(&-&limit) | limit.at_most(&whole);
                let result = self.map(Type::LONG, whole.to(Lane::I64));
                Ok(result.wraps_where(&overflows, mode, "ARITHMETIC_OVERFLOW", name))
            }
            (Family::Integer, Some(_)) => Ok(self.map(Type::LONG, self.term().to(Lane::I64))),
            (_, Some(Digits { scale: 0, .. })) => Ok(self.clone()),
            (_, Some(_)) => {
                self.decimal_at(0, if function == Math::Floor { floor } else { ceil }, mode, name)
            }
            _ => Err(Self::mismatch(name, of, "a number")),
        })
    }

    /// Of a number as a double. As in Spark, a logarithm is null unless that is positive.
    pub fn math(&self, function: Math) -> Result<Self> {
        Self::of_doubles(&format!("{function:?}").to_lowercase(), &[self], |values| {
            let is_logarithm = matches!(function, Math::Log | Math::Log10);
            (values[0].math(function), is_not_positive(&values[0]) & Term::boolean(is_logarithm))
        })
    }

    pub fn log(&self, base: &Self) -> Result<Self> {
        Self::of_doubles("log", &[base, self], |values| {
            let quotient = values[1].math(Math::Log) / values[0].math(Math::Log);
            (quotient, is_not_positive(&values[0]) | is_not_positive(&values[1]))
        })
    }

    /// The logarithm of one more than this, which keeps the digits of a small number.
    pub fn log1p(&self) -> Result<Self> {
        Self::of_doubles("log1p", &[self], |values| {
            let (value, one) = (&values[0], values[0].like(1));
            let sum = value + &one;
            // The last factor undoes the rounding of the sum.
            let result = sum.math(Math::Log) * (value / (&sum - &one));
            let is_itself = sum.equals(&one) | !value.is_finite();
            (is_itself.select(value, &result), is_not_positive(&sum))
        })
    }

    pub fn power(&self, exponent: &Self) -> Result<Self> {
        Self::of_doubles("power", &[self, exponent], |values| {
            let [base, exponent] = [&values[0], &values[1]];
            // Java has no power of one that is not finite.
            let is_open = base.abs().equals(&base.like(1)) & !exponent.is_finite();
            let power = Term::new(Op::Power, Lane::F64, &[base, exponent]);
            (is_open.select(&Term::double(f64::NAN), &power), Term::boolean(false))
        })
    }

    /// `function` gives the value, and where it is null.
    fn of_doubles(
        name: &str,
        arguments: &[&Self],
        function: impl Fn(&[Term]) -> (Term, Term),
    ) -> Result<Self> {
        Self::call(name, arguments, |of, name| {
            if !of.iter().all(|value| value.ty().is_number()) {
                return Err(Self::mismatch(name, of, "numbers"));
            }
            let double = |of: &Self| Ok(of.cast(&Type::DOUBLE, &Rules::default())?.term().clone());
            let (value, is_null) = function(&of.iter().map(double).collect::<Result<Vec<_>>>()?);
            Ok(Self::strict(Type::DOUBLE, value, arguments).null_where(&is_null))
        })
    }

    pub fn bitwise(&self, op: BitwiseOp, other: &Self) -> Result<Self> {
        Self::of_integers(["&", "|", "^"][op as usize], &[self, other], |of, name| {
            let [a, b] = &Self::unified(of, &Rules::default(), name)?[..] else { unreachable!() };
            Ok(Self::strict(a.ty().clone(), a.term().bitwise(op, b.term()), &[a, b]))
        })
    }

    pub fn bit_not(&self) -> Result<Self> {
        Self::of_integers("not", &[self], |_, _| Ok(self.map(self.ty().clone(), !self.term())))
    }

    /// As Java's operators, of an int or a long.
    pub fn shift_left(&self, bits: &Self) -> Result<Self> {
        self.shift("<<", bits, |value, bits| value << bits)
    }

    pub fn shift_right(&self, bits: &Self) -> Result<Self> {
        self.shift(">>", bits, |value, bits| value >> bits)
    }

    pub fn shift_right_unsigned(&self, bits: &Self) -> Result<Self> {
        self.shift(">>>", bits, Term::shifted_unsigned)
    }

    fn shift(&self, name: &str, bits: &Self, shift: fn(&Term, &Term) -> Term) -> Result<Self> {
        Self::of_integers(name, &[self, bits], |of, name| {
            if *bits.ty() == Type::LONG {
                return Err(Self::mismatch(name, of, "an integer and an int"));
            }
            let ty = if *self.ty() == Type::LONG { Type::LONG } else { Type::INT };
            Ok(Self::strict(ty, shift(self.term(), bits.term()), &[self, bits]))
        })
    }

    /// Of an integer as a long, or of a boolean.
    pub fn bit_count(&self) -> Result<Self> {
        Self::call("bit_count", &[self], |of, name| {
            if !self.ty().is_signed_integer() && *self.ty() != Type::BOOLEAN {
                return Err(Self::mismatch(name, of, "an integer or a boolean"));
            }
            Ok(self.map(Type::INT, self.term().count_bits(BitCount::Ones, Element::I64)))
        })
    }

    fn of_integers(
        name: &str,
        arguments: &[&Self],
        make: impl FnOnce(&[Self], &Arc<str>) -> Result<Self>,
    ) -> Result<Self> {
        Self::call(name, arguments, |of, name| {
            match of.iter().all(|value| value.ty().is_signed_integer()) {
                true => make(of, name),
                false => Err(Self::mismatch(name, of, "signed integers")),
            }
        })
    }
}

fn is_not_positive(value: &Term) -> Term {
    value.at_most(&value.like(0))
}

/// How many times `10^zeros` goes into a number.
fn in_units(number: i128, zeros: u32) -> i128 {
    10_i128.checked_pow(zeros).map_or(0, |unit| number / unit)
}

fn floor(value: &Term, digits: u32) -> Term {
    value.without_digits(digits, Rounding::Floor)
}

fn ceil(value: &Term, digits: u32) -> Term {
    let cut = value.without_digits(digits, Rounding::TowardZero);
    cut.with_zeros(digits).less(value).to(value.lane()) + cut
}
