//! Bringing two operands to one lane and one unit, and arithmetic there.

use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr, Lane, Math, Op, Term};
use warpfold_core::{DType, Result, unsupported};

use super::op::BinaryOp;

/// With this many zeros after it, any decimal still fits 256 bits.
const MOST_ZEROS: i64 = 38;

/// The lane of the widest float among some types.
pub(super) fn float_lane(types: &[DType]) -> Option<Lane> {
    types.iter().filter_map(|&of| Lane::of(of)).filter(|lane| lane.is_float()).max()
}

/// The narrowest lane that holds the integers of each type. As in Java, none is below an int.
pub(super) fn integer_lane(types: &[DType]) -> Lane {
    types.iter().filter_map(|&of| Lane::of(of)).fold(Lane::I32, Lane::max)
}

pub(super) fn has_decimal(types: &[DType]) -> bool {
    types.iter().any(|of| of.family() == Family::Decimal)
}

/// The float nearest any number.
pub(super) fn as_float(number: &Expr, lane: Lane) -> Term {
    number.term().scaled_to(lane, number.ty().dtype().scale())
}

/// Whether a number is not zero.
pub(super) fn truth(number: &Expr) -> Term {
    if number.ty().family() == Family::Bool {
        number.term().clone()
    } else {
        !number.term().is_zero()
    }
}

/// An integer or a decimal, to which zeros may be added without loss.
pub(super) struct Digits<'a> {
    value: &'a Expr,
    zeros: u32,
}

impl<'a> Digits<'a> {
    pub fn of(value: &'a Expr) -> Self {
        Self { value, zeros: 0 }
    }

    pub fn scale(&self) -> i64 {
        i64::from(self.value.ty().dtype().scale()) - i64::from(self.zeros)
    }

    /// The same value at a scale that is no greater than its own.
    pub fn at_scale(self, scale: i64, call: &str) -> Result<Self> {
        match self.scale() - scale {
            zeros @ ..=MOST_ZEROS => Ok(Self { zeros: zeros as u32, ..self }),
            zeros => Err(unsupported!(
                "{call} would add {zeros} zeros to a {}; the limit is {MOST_ZEROS}, so cast it to a \
                 nearer scale",
                self.value.ty().dtype()
            )),
        }
    }

    /// Its magnitude is at most 2 to this power.
    pub fn bits(&self) -> u32 {
        let element = self.value.ty().dtype().element().expect("a number");
        let own = 8 * element.width() as u32 - u32::from(!element.is_unsigned());
        own + (self.zeros * 3322).div_ceil(1000)
    }

    /// In a lane that holds 2 to this power.
    pub fn within(&self, bits: u32) -> Term {
        let lane = match bits {
            ..=62 => Lane::I64,
            63..=126 => Lane::I128,
            _ => Lane::I256,
        };
        self.value.term().to(lane).with_zeros(self.zeros)
    }
}

/// Two integers or decimals at the finer scale, with room for their sum; and that scale.
pub(super) fn aligned_digits(a: &Expr, b: &Expr, call: &str) -> Result<(Term, Term, i64)> {
    let (a, b) = (Digits::of(a), Digits::of(b));
    let scale = a.scale().min(b.scale());
    let (a, b) = (a.at_scale(scale, call)?, b.at_scale(scale, call)?);
    let bits = a.bits().max(b.bits()) + 1;
    Ok((a.within(bits), b.within(bits), scale))
}

/// Two times in the finer unit, and that unit. An integer stays as it is. Unless `to` has that unit
/// too, or none, there is room for any sum or product.
pub(super) fn aligned_ticks(a: &Expr, b: &Expr, to: DType) -> (Term, Term, u64) {
    let types = [a.ty().dtype(), b.ty().dtype(), to];
    let ticks = || types.iter().filter_map(|of| of.tick_nanos());
    let finer = types[..2].iter().filter_map(|of| of.tick_nanos()).min().expect("one is a time");
    let lane = match ticks().all(|tick| tick == finer) {
        true => integer_lane(&types[..2]).max(Lane::I64),
        false => Lane::I128,
    };
    let [x, y] = [a, b].map(|of| match of.ty().dtype().tick_nanos() {
        Some(tick) if tick > finer => {
            of.term().to(lane) * Term::literal(lane, (tick / finer).into())
        }
        _ => of.term().to(lane),
    });
    (x, y, finer)
}

/// A sum, difference, product, quotient or remainder in one lane. Integers wrap.
pub(super) fn arithmetic(op: BinaryOp, x: &Term, y: &Term) -> Term {
    let (rest, is_float) = (x % y, x.lane().is_float());
    let is_below = !rest.is_zero() & (rest.is_negative() ^ y.is_negative());
    match op {
        BinaryOp::Add => x + y,
        BinaryOp::Sub => x - y,
        BinaryOp::Mul => x * y,
        BinaryOp::Div | BinaryOp::TrueDiv => x / y,
        BinaryOp::FloorDiv if is_float => (x / y).to(Lane::F64).math(Math::Floor).to(x.lane()),
        BinaryOp::FloorDiv => x / y - is_below.to(x.lane()),
        BinaryOp::Mod => rest,
        // The sum of floats may round up to the divisor.
        BinaryOp::Pmod if is_float => rest.is_negative().branch(&((&rest + y) % y), &rest),
        BinaryOp::Pmod => (is_below & rest.is_negative()).select(&(&rest + y), &rest),
        BinaryOp::Pymod if is_float => {
            let zero = y.is_negative().select(&-&y.like(0), &y.like(0));
            rest.is_zero().select(&zero, &is_below.select(&(&rest + y), &rest))
        }
        BinaryOp::Pymod => is_below.select(&(&rest + y), &rest),
        _ => unreachable!("{op:?} is not arithmetic"),
    }
}

/// Whether `x` is below `y` in the order of MIN and MAX, which tells the zeros apart.
pub(super) fn is_below(x: &Term, y: &Term) -> Term {
    if !x.lane().is_float() {
        return x.less(y);
    }
    x.less(y) | y.is_nan() & !x.is_nan() | x.equals(y) & x.reinterpreted().less(&y.reinterpreted())
}

/// A power, wrapped to the base's lane, by the low `bits` of an `I32` or `I64` exponent.
pub(super) fn wrapping_power(base: &Term, exponent: &Term, bits: u32) -> Term {
    let (mut power, mut square) = (base.like(1), base.clone());
    for bit in 0..bits {
        power = (exponent & exponent.like(1 << bit)).is_zero().select(&power, &(&power * &square));
        square = &square * &square;
    }
    power
}

/// `I128`: an integer's power cut toward zero, exactly up to 2^100, and saturating. The backends'
/// `pow` could put it on different sides of a whole number.
pub(super) fn whole_power(base: &Term, exponent: &Term) -> Term {
    // Past 126 only the sign and the parity of an exponent matter.
    let (most, parity) = (exponent.like(126), exponent & exponent.like(1));
    let exponent = ((exponent - &parity).min(&most).max(&-&most) + parity).to(Lane::I32);
    let estimate = Term::new(Op::Power, Lane::F64, &[&base.to(Lane::F64), &exponent.to(Lane::F64)]);
    let is_exact = !exponent.is_negative() & estimate.abs().less(&estimate.like(1 << 100));
    is_exact.select(&wrapping_power(&base.to(Lane::I128), &exponent, 7), &estimate.to(Lane::I128))
}
