//! Spark's casts, and those that it adds to bring operands to one type.

use std::sync::Arc;

use super::decimal::Digits;
use super::digits::{floor_over, integer_range};
use super::node::Expr;
use super::op::{Lane, Math, Op, Rounding};
use super::rules::{Mode, Rules};
use super::term::Term;
use super::types::{LONG_PRECISION, MAX_PRECISION, Type};
use super::zone::{DAY, SECOND};
use crate::dtype::{Element, Family};
use crate::error::Result;
use crate::unsupported;

const OVERFLOW: &str = "CAST_OVERFLOW";

impl Expr {
    /// Among numbers and booleans, between those and timestamps, among dates and timestamps, and
    /// between text and bytes. Only legacy mode converts between booleans and timestamps, or a date
    /// to a number, which is null. Any integer, timestamp or duration converts to Spark's own.
    pub fn cast(&self, to: &Type, rules: &Rules) -> Result<Self> {
        Self::call("cast", &[self], |of, name| {
            let refusal = || unsupported!("{name} does not convert {} to {to}", self.ty());
            of[0].converted(to, rules, name)?.ok_or_else(refusal)
        })
    }

    fn converted(&self, to: &Type, rules: &Rules, name: &Arc<str>) -> Result<Option<Self>> {
        use Family::*;
        let (from, mode) = (self.ty(), rules.mode);
        if from == to {
            return Ok(Some(self.clone()));
        }
        let (Some(_), Some(lane)) = (from.lane(), to.lane()) else { return Ok(None) };
        let (value, is_numeric) = (self.term(), to.is_number() || to.family() == Bool);
        Ok(Some(match (from.family(), to.family()) {
            (String, String) => self.with_type(to.clone()),
            (Integer | Float | Decimal, Bool) => self.map(to.clone(), !value.is_zero()),
            (Bool, Integer | Float | Decimal) => {
                return self.map(Type::BYTE, value.to(Lane::I32)).converted(to, rules, name);
            }
            (Float, Float) => self.map(to.clone(), value.to(lane)),
            (Integer | Decimal, Float) => {
                self.map(to.clone(), value.scaled_to(lane, from.dtype().scale()))
            }
            (Float, Integer) if to.is_signed_integer() => self.float_to_integer(to, mode, name),
            // Spark checks a long decimal as a double, and then cuts that.
            (Decimal, Integer) if is_checked_as_double(from, to) && mode != Mode::Legacy => {
                self.cast(&Type::DOUBLE, rules)?.float_to_integer(to, mode, name)
            }
            (Integer | Decimal, Integer) if to.is_signed_integer() && from.dtype().scale() <= 0 => {
                let whole =
                    value.without_digits(from.dtype().scale().unsigned_abs(), Rounding::TowardZero);
                self.map_integer(to, &whole, mode, name)
            }
            (Float | Integer | Decimal, Decimal) if to.digits().is_some() => {
                return Ok(self.to_decimal(to, mode, name));
            }
            (Timestamp, Timestamp) | (Duration, Duration) => {
                return Ok(self.between_times(to, rules, name));
            }
            (Timestamp, Bool) | (Bool, Timestamp) if mode != Mode::Legacy => return Ok(None),
            (Timestamp, _) if *from == Type::DATE && is_numeric && mode == Mode::Legacy => {
                Self::null(to)?.after(self.error())
            }
            (Timestamp, _) if *from == Type::TIMESTAMP && is_numeric => {
                return self.of_timestamp(to, rules, name);
            }
            (_, Timestamp) if *to == Type::TIMESTAMP => return Ok(self.to_timestamp(mode, name)),
            _ => return Ok(None),
        }))
    }

    /// An integer of any lane as a type that it may not fit.
    fn map_integer(&self, to: &Type, whole: &Term, mode: Mode, name: &Arc<str>) -> Self {
        let [from, element] = [self.ty(), to].map(|of| of.dtype().element().expect("numbers"));
        let ((least, most), range) = (integer_range(from), integer_range(element));
        let always_fits = whole.id() == self.term().id() && range.0 <= least && most <= range.1;
        let overflows = if always_fits { Term::boolean(false) } else { whole.is_outside(range) };
        self.map(to.clone(), whole.wrapped_to(element))
            .wraps_where(&overflows, mode, OVERFLOW, name)
    }

    /// Saturates as Java does, so a byte or a short is wrapped from an int.
    fn float_to_integer(&self, to: &Type, mode: Mode, name: &Arc<str>) -> Self {
        let element = to.dtype().element().expect("an integer");
        let (value, (least, most)) = (self.term().to(Lane::F64), integer_range(element));
        let whole = |function| Term::new(Op::Math(function), Lane::F64, &[&value]);
        let fits = whole(Math::Floor).at_most(&value.like(most))
            & value.like(least).at_most(&whole(Math::Ceil));
        let result = value.to(Lane::of_element(element)).wrapped_to(element);
        self.map(to.clone(), result).wraps_where(&!fits, mode, OVERFLOW, name)
    }

    fn to_decimal(&self, to: &Type, mode: Mode, name: &Arc<str>) -> Option<Self> {
        let (value, (_, scale)) = (self.term(), to.digits()?);
        if self.ty().family() == Family::Float {
            let term = value.to(Lane::F64).decimal_digits(scale, true);
            let finite = self.clone().null_where(&!value.is_finite());
            let digits = Digits { term, precision: 2 * MAX_PRECISION, scale };
            return Some(digits.result(to.clone(), &[&finite], mode, name));
        }
        let unsigned = (self.ty().family() == Family::Integer).then(|| Digits {
            term: value.clone(),
            precision: 20,
            scale: 0,
        });
        Some(Digits::of(self).or(unsigned)?.result(to.clone(), &[self], mode, name))
    }

    /// What does not fit is an error in every mode but `Try`.
    fn between_times(&self, to: &Type, rules: &Rules, name: &Arc<str>) -> Option<Self> {
        let [from_tick, to_tick] =
            [self.ty(), to].map(|of| of.dtype().tick_nanos().map(i128::from));
        let (value, zone) = (self.term().to(Lane::I128), &rules.zone);
        let result = match (self.ty().is_zoned(), to.is_zoned()) {
            (false, true) if *self.ty() == Type::DATE => zone.start_of_day(&value),
            (false, true) => zone.instant(&rescaled(&value, from_tick?, to_tick?)),
            (true, false) => rescaled(&zone.local(&value), from_tick?, to_tick?),
            _ => rescaled(&value, from_tick?, to_tick?),
        };
        let overflows = result.is_outside(integer_range(to.dtype().element()?));
        let converted = self.map(to.clone(), result.to(to.lane()?));
        Some(converted.refuse_where(&overflows, rules.mode.without_legacy(), "", name))
    }

    /// As seconds since the epoch.
    fn of_timestamp(&self, to: &Type, rules: &Rules, name: &Arc<str>) -> Result<Option<Self>> {
        let micros = self.term();
        let seconds = match to.family() {
            Family::Bool => self.map(Type::LONG, micros.clone()),
            Family::Integer => self.map(Type::LONG, floor_over(micros, SECOND)),
            Family::Decimal => self.map(Type::decimal(19, 6)?, micros.to(Lane::I128)),
            _ => self.map(Type::DOUBLE, micros.to(Lane::F64) / Term::constant(Lane::F64, SECOND)),
        };
        // These seconds never wrap.
        let mode = if rules.mode == Mode::Legacy { Mode::Try } else { rules.mode };
        seconds.converted(to, &mode.into(), name)
    }

    /// From seconds since the epoch.
    fn to_timestamp(&self, mode: Mode, name: &Arc<str>) -> Option<Self> {
        let (value, (least, most)) = (self.term(), integer_range(Element::I64));
        let micros = match self.ty().family() {
            Family::Bool => value.to(Lane::I64),
            Family::Integer => {
                let exact = value.to(Lane::I128) * Term::constant(Lane::I128, SECOND);
                exact.max(&exact.like(least)).min(&exact.like(most)).to(Lane::I64)
            }
            Family::Decimal => match self.ty().digits()?.1 - 6 {
                excess @ 0.. => {
                    value.without_digits(excess as u32, Rounding::TowardZero).to(Lane::I64)
                }
                short => value.to(Lane::I64).with_zeros(short.unsigned_abs()),
            },
            Family::Float => {
                let micros = value.to(Lane::F64) * Term::constant(Lane::F64, SECOND);
                let finite = self.map(Type::DOUBLE, micros).refuse_where(
                    &!value.is_finite(),
                    mode,
                    "CAST_INVALID_INPUT",
                    name,
                );
                return Some(
                    finite.float_to_integer(&Type::LONG, mode, name).with_type(Type::TIMESTAMP),
                );
            }
            _ => return None,
        };
        Some(self.map(Type::TIMESTAMP, micros))
    }

    /// The arguments as the one type that Spark would bring them to.
    pub(super) fn unified(arguments: &[Self], rules: &Rules, name: &Arc<str>) -> Result<Vec<Self>> {
        let mut common = arguments[0].ty().clone();
        for next in &arguments[1..] {
            let pair = || [arguments[0].clone(), next.clone()];
            common = wider(&common, next.ty(), rules.mode)
                .ok_or_else(|| Self::mismatch(name, &pair(), "values of one kind"))?;
        }
        let converted =
            |of: &Self| of.converted(&common, rules, name).map(|of| of.expect("it widens"));
        arguments.iter().map(converted).collect()
    }
}

fn is_checked_as_double(from: &Type, to: &Type) -> bool {
    let has_long_fraction =
        from.digits().is_some_and(|(precision, scale)| precision > LONG_PRECISION && scale > 0);
    has_long_fraction && to.is_signed_integer() && *to != Type::LONG
}

/// From ticks of one length to those of another, rounded down.
fn rescaled(value: &Term, from: i128, to: i128) -> Term {
    const DAY_NANOS: i128 = 1000 * DAY;
    debug_assert!(DAY_NANOS % from == 0 && DAY_NANOS % to == 0);
    if to > from { floor_over(value, to / from) } else { value * value.like(from / to) }
}

fn wider(a: &Type, b: &Type, mode: Mode) -> Option<Type> {
    use Family::*;
    let width = |of: &&Type| of.dtype().element().map(Element::width);
    let is_time =
        |of| [Type::DATE, Type::TIMESTAMP_NTZ, Type::TIMESTAMP].iter().position(|time| time == of);
    let widest = || [a, b].into_iter().max_by_key(width).cloned();
    match (a.family(), b.family()) {
        _ if a == b => Some(a.clone()),
        (Timestamp, Timestamp) => Some(if is_time(a)? > is_time(b)? { a } else { b }.clone()),
        _ if !a.is_number() || !b.is_number() => None,
        (Integer, Integer) | (Float, Float) => widest(),
        (Float, Integer) if mode == Mode::Legacy => Some(a.clone()),
        (Integer, Float) if mode == Mode::Legacy => Some(b.clone()),
        (Float, _) | (_, Float) => Some(Type::DOUBLE),
        _ => {
            let ((first, first_scale), (second, second_scale)) = (a.digits()?, b.digits()?);
            let whole = (first - first_scale).max(second - second_scale);
            let scale = first_scale.max(second_scale).min(MAX_PRECISION - whole);
            Type::decimal(whole + scale, scale).ok()
        }
    }
}
