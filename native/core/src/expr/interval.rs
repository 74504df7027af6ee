//! Intervals of days and time, and arithmetic on dates and timestamps.

use std::sync::Arc;

use super::arithmetic::Arithmetic;
use super::decimal::Digits;
use super::node::Expr;
use super::op::{Lane, Math, Rounding};
use super::rules::{Mode, Rules};
use super::term::Term;
use super::time::DateField;
use super::types::Type;
use super::zone::{DAY, SECOND};
use crate::dtype::Family;
use crate::error::Result;

const OVERFLOW: &str = "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION";
const LONG_DIGITS: i32 = 19;

impl Expr {
    /// Of two values, of which one is a date, a timestamp or an interval. What does not fit is an
    /// error in every mode but `Try`, and most of those errors have no class in Spark.
    pub(super) fn time_arithmetic(
        op: Arithmetic,
        of: &[Self],
        rules: &Rules,
        name: &Arc<str>,
    ) -> Result<Self> {
        use Arithmetic::{Add, Divide, Multiply, Subtract};
        use Family::{Decimal, Duration, Float, Integer, Timestamp};
        let (a, b, mode) = (&of[0], &of[1], rules.mode.without_legacy());
        let interval = |of: &Self| of.cast(&Type::INTERVAL, rules);
        let sum = |[a, b]: [&Self; 2], class| {
            let exact = op.apply(&a.term().to(Lane::I128), &b.term().to(Lane::I128));
            Self::micros(&Type::INTERVAL, &exact, &[a, b], mode, class, name)
        };
        let is_int = b.ty().is_signed_integer() && *b.ty() != Type::LONG;
        match (a.ty().family(), op, b.ty().family()) {
            (Duration | Integer, Add, Timestamp)
            | (Integer | Float | Decimal, Multiply, Duration) => {
                Self::time_arithmetic(op, &[b.clone(), a.clone()], rules, name)
            }
            (Timestamp, Add | Subtract, Integer) if *a.ty() == Type::DATE && is_int => {
                Ok(Self::strict(Type::DATE, op.apply(a.term(), b.term()), &[a, b]))
            }
            (Duration, Add | Subtract, Duration) => {
                Ok(sum([&interval(a)?, &interval(b)?], OVERFLOW))
            }
            (Duration, Multiply | Divide, _) if b.ty().is_number() => {
                Ok(interval(a)?.scaled(op == Divide, b, mode, name))
            }
            (Timestamp, Add, Duration) => a.later(&interval(b)?, rules, name),
            (Timestamp, Subtract, Duration) => a.later(&interval(b)?.negate(mode)?, rules, name),
            (Timestamp, Subtract, Timestamp) => a.since(b, rules, name),
            _ => Err(Self::mismatch(name, of, "times and intervals, or a date and an int")),
        }
    }

    /// The difference between what the clocks show.
    fn since(&self, start: &Self, rules: &Rules, name: &Arc<str>) -> Result<Self> {
        let has = |test: fn(&Type) -> bool| test(self.ty()) || test(start.ty());
        let common = match has(|ty| !ty.is_zoned() && *ty != Type::DATE) {
            true => Type::TIMESTAMP_NTZ,
            false if has(Type::is_zoned) => Type::TIMESTAMP,
            false => Type::DATE,
        };
        let clock = |time: &Self| match time.term().to(Lane::I128) {
            days if common == Type::DATE => &days * days.like(DAY),
            instant if common.is_zoned() => rules.zone.local(&instant),
            local => local,
        };
        let [end, start] = [self.cast(&common, rules)?, start.cast(&common, rules)?];
        let exact = clock(&end) - clock(&start);
        Ok(Self::micros(&Type::INTERVAL, &exact, &[&end, &start], rules.mode, "", name))
    }

    /// Whole days move the clock, and the rest moves the instant.
    fn later(&self, interval: &Self, rules: &Rules, name: &Arc<str>) -> Result<Self> {
        let (time, zone) = self.as_timestamp(rules, name)?;
        let rest = (interval.term() % interval.term().like(DAY)).to(Lane::I128);
        let (instant, days) = (time.term().to(Lane::I128), interval.term().to(Lane::I128) - &rest);
        let local = zone.local(&instant) + days;
        let moved = zone.instant_near(&local, &instant, &zone.instant(&local)) + rest;
        Ok(Self::micros(time.ty(), &moved, &[&time, interval], rules.mode, "", name))
    }

    /// An interval times or over a number, to the nearest microsecond.
    fn scaled(&self, divides: bool, by: &Self, mode: Mode, name: &Arc<str>) -> Self {
        let by_zero = by.term().is_zero() & Term::boolean(divides);
        let both = Self::strict(Type::INTERVAL, self.term().clone(), &[self, by]).refuse_where(
            &by_zero,
            mode,
            "INTERVAL_DIVIDED_BY_ZERO",
            name,
        );
        let Some(number) = Digits::of(by) else {
            let (micros, number) = (self.term().to(Lane::F64), by.term().to(Lane::F64));
            let value = if divides { micros / number } else { micros * number };
            let below = value.abs().math(Math::Floor);
            let nearest = (value.abs() - &below)
                .less(&Term::double(0.5))
                .select(&below, &(&below + below.like(1)));
            // What is out of range, or NaN, must stay out of range.
            let nearest =
                nearest.less(&nearest.like(1 << 64)).select(&nearest, &nearest.like(1 << 64));
            let exact = value.is_negative().select(&-&nearest, &nearest).to(Lane::I128);
            return Self::micros(&Type::INTERVAL, &exact, &[&both], mode, "", name);
        };
        let micros = Digits { term: self.term().clone(), precision: LONG_DIGITS, scale: 0 };
        let exact = match divides {
            true => micros.quotient(&number, 0).term,
            false => {
                micros.product(&number).term.without_digits(number.scale as u32, Rounding::HalfUp)
            }
        };
        let class = if divides && by.ty().is_signed_integer() { "ARITHMETIC_OVERFLOW" } else { "" };
        Self::micros(&Type::INTERVAL, &exact, &[&both], mode, class, name)
    }

    /// Each has the interval's sign.
    pub(super) fn interval_field(&self, field: DateField, name: &str) -> Result<Self> {
        let whole = |length: i128| self.term().over(length as u128, Rounding::TowardZero);
        let within =
            |length, count| whole(length) - whole(length * count) * self.term().like(count);
        let (ty, value) = match field {
            DateField::Day => (Type::INT, whole(DAY)),
            DateField::Hour => (Type::BYTE, within(3600 * SECOND, 24)),
            DateField::Minute => (Type::BYTE, within(60 * SECOND, 60)),
            DateField::Second => (Type::BYTE, within(SECOND, 60)),
            _ => {
                return Err(Self::mismatch(
                    name,
                    std::slice::from_ref(self),
                    "a date or a timestamp",
                ));
            }
        };
        Ok(self.map(ty, value.to(Lane::I32)))
    }
}
