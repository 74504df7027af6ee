//! Dates and timestamps, in the proleptic Gregorian calendar.

use std::sync::Arc;

use super::decimal::Digits;
use super::digits::{floor_over, integer_range, lane_for};
use super::node::Expr;
use super::op::{Lane, Rounding};
use super::rules::{Mode, Rules};
use super::term::Term;
use super::types::Type;
use super::zone::{DAY, ERA_DAYS, SECOND, Zone};
use crate::dtype::{Element, Family};
use crate::error::Result;

/// From 0000-03-01 to 1970-01-01. A year that starts in March ends with its leap day.
const DAYS_TO_EPOCH: i128 = 719_468;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateField {
    Year,
    Quarter,
    Month,
    /// ISO 8601's week of the year.
    Week,
    Day,
    DayOfYear,
    /// From 1 for Sunday.
    DayOfWeek,
    /// From 0 for Monday.
    Weekday,
    Hour,
    Minute,
    Second,
    /// The year that the ISO week belongs to.
    YearOfWeek,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TimeUnit {
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    /// From Monday.
    Week,
    Month,
    Quarter,
    Year,
}

/// A date in `I64`s.
struct Civil {
    year: Term,
    month: Term,
    day: Term,
}

impl Civil {
    fn of(days: &Term) -> Self {
        let number = |value| days.like(value);
        let since_origin = days + number(DAYS_TO_EPOCH);
        // Centuries and then years, each of which is a whole number of quarter days on average.
        let quarters = &since_origin * number(4) + number(3);
        let century = floor_over(&quarters, ERA_DAYS);
        let within = (quarters - &century * number(ERA_DAYS)) | number(3);
        let year = floor_over(&within, 1461);
        let of_year = floor_over(&(within - &year * number(1461)), 4);
        let from_march = floor_over(&(&of_year * number(5) + number(2)), 153);
        let is_next_year = number(9).less(&from_march).to(Lane::I64);
        Self {
            year: century * number(100) + year + &is_next_year,
            month: &from_march + number(3) - is_next_year * number(12),
            day: of_year - days_before(&from_march) + number(1),
        }
    }

    /// The days since the epoch of a month's first.
    fn first_of(year: &Term, month: &Term) -> Term {
        let is_early = month.less(&month.like(3)).to(Lane::I64);
        let (year, from_march) =
            (year - &is_early, month - month.like(3) + is_early * month.like(12));
        let leap_days = floor_over(&year, 4) - floor_over(&year, 100) + floor_over(&year, 400);
        &year * year.like(365) + leap_days + days_before(&from_march) - year.like(DAYS_TO_EPOCH)
    }
}

/// In a year that starts in March.
fn days_before(month: &Term) -> Term {
    floor_over(&(month * month.like(153) + month.like(2)), 5)
}

fn floor_mod(value: &Term, divisor: i128) -> Term {
    value - floor_over(value, divisor) * value.like(divisor)
}

/// 1970 began on a Thursday.
fn weekday(days: &Term) -> Term {
    floor_mod(&(days + days.like(3)), 7)
}

fn day_of_year(days: &Term) -> Term {
    days - Civil::first_of(&Civil::of(days).year, &days.like(1)) + days.like(1)
}

/// The unit is a day or longer.
fn first_day(days: &Term, unit: TimeUnit) -> Term {
    let Civil { year, month, day } = Civil::of(days);
    match unit {
        TimeUnit::Week => days - weekday(days),
        TimeUnit::Month => days - day + days.like(1),
        TimeUnit::Quarter => {
            Civil::first_of(&year, &(&month - floor_mod(&(&month - month.like(1)), 3)))
        }
        TimeUnit::Year => Civil::first_of(&year, &month.like(1)),
        _ => days.clone(),
    }
}

impl Expr {
    /// An int, of a date or a timestamp of any unit. An interval has an int of days, and bytes of
    /// hours, minutes and seconds.
    pub fn date_field(&self, field: DateField, zone: &Zone) -> Result<Self> {
        Self::call(&format!("{field:?}").to_lowercase(), &[self], |_, name| {
            if *self.ty() == Type::INTERVAL {
                return self.interval_field(field, name);
            }
            let (days, seconds) = self.local_time(zone, name)?;
            let number = |value| days.like(value);
            // A week belongs to the year of its Thursday.
            let thursday = || &days - weekday(&days) + number(3);
            let value = match field {
                DateField::Year => Civil::of(&days).year,
                DateField::Quarter => floor_over(&(Civil::of(&days).month + number(2)), 3),
                DateField::Month => Civil::of(&days).month,
                DateField::Week => floor_over(&(day_of_year(&thursday()) + number(6)), 7),
                DateField::YearOfWeek => Civil::of(&thursday()).year,
                DateField::Day => Civil::of(&days).day,
                DateField::DayOfYear => day_of_year(&days),
                DateField::DayOfWeek => weekday(&(&days + number(1))) + number(1),
                DateField::Weekday => weekday(&days),
                DateField::Hour => floor_over(&seconds, 3600),
                DateField::Minute => floor_mod(&floor_over(&seconds, 60), 60),
                DateField::Second => floor_mod(&seconds, 60),
            };
            Ok(self.map(Type::INT, value.to(Lane::I32)))
        })
    }

    /// The seconds past the minute as a DECIMAL(8, 6), of a timestamp or an interval.
    pub fn second_with_fraction(&self, rules: &Rules) -> Result<Self> {
        Self::call("second", &[self], |of, name| {
            let (ty, minute) = (Type::decimal(8, 6)?, 60 * SECOND);
            if *self.ty() == Type::INTERVAL {
                return Ok(self.map(ty, self.term() % self.term().like(minute)));
            }
            let (time, zone) = of[0].as_timestamp(rules, name)?;
            let local = zone.local(&time.term().to(Lane::I128));
            Ok(time.map(ty, floor_mod(&local, minute).to(Lane::I64)))
        })
    }

    /// The days since the epoch and the seconds of the day that a clock shows, as `I64`s.
    fn local_time(&self, zone: &Zone, name: &str) -> Result<(Term, Term)> {
        let (Family::Timestamp, Some(tick)) = (self.ty().family(), self.ty().dtype().tick_nanos())
        else {
            return Err(Self::mismatch(name, std::slice::from_ref(self), "a date or a timestamp"));
        };
        let (ticks, per_second) = (self.term().to(Lane::I64), 1000 * SECOND / i128::from(tick));
        let seconds = match per_second {
            0 => {
                let start = zone.local(&zone.start_of_day(&ticks));
                return Ok((ticks, floor_mod(&floor_over(&start, SECOND).to(Lane::I64), 86_400)));
            }
            _ if self.ty().is_zoned() => {
                floor_over(&zone.local(&ticks.to(Lane::I128)), SECOND).to(Lane::I64)
            }
            _ => floor_over(&ticks, per_second),
        };
        Ok((floor_over(&seconds, 86_400), floor_mod(&seconds, 86_400)))
    }

    /// As in Spark, it wraps.
    pub fn date_add(&self, days: &Self, zone: &Zone) -> Result<Self> {
        self.moved("date_add", days, zone, |date, days| date + days)
    }

    pub fn date_sub(&self, days: &Self, zone: &Zone) -> Result<Self> {
        self.moved("date_sub", days, zone, |date, days| date - days)
    }

    fn moved(
        &self,
        name: &str,
        days: &Self,
        zone: &Zone,
        by: fn(Term, &Term) -> Term,
    ) -> Result<Self> {
        Self::call(name, &[self, days], |of, name| {
            if !days.ty().is_signed_integer() || *days.ty() == Type::LONG {
                return Err(Self::mismatch(name, of, "a date and an int"));
            }
            let date = by(self.local_time(zone, name)?.0.to(Lane::I32), days.term());
            Ok(Self::strict(Type::DATE, date, &[self, days]))
        })
    }

    /// `datediff`: the int of days from `start` to this.
    pub fn days_since(&self, start: &Self, zone: &Zone) -> Result<Self> {
        Self::call("datediff", &[self, start], |_, name| {
            let days = self.local_time(zone, name)?.0 - start.local_time(zone, name)?.0;
            Ok(Self::strict(Type::INT, days.to(Lane::I32), &[self, start]))
        })
    }

    /// `trunc`: the date on which a week or a longer unit starts; null for a shorter one.
    pub fn trunc(&self, unit: TimeUnit, zone: &Zone) -> Result<Self> {
        Self::call("trunc", &[self], |_, name| {
            let first = first_day(&self.local_time(zone, name)?.0, unit).to(Lane::I32);
            Ok(self.map(Type::DATE, first).null_where(&Term::boolean(unit < TimeUnit::Week)))
        })
    }

    /// `date_trunc`: the timestamp at which the unit starts.
    pub fn date_trunc(&self, unit: TimeUnit, rules: &Rules) -> Result<Self> {
        Self::call("date_trunc", &[self], |of, name| {
            let (time, zone) = (of[0].as_instant(rules, name)?, &rules.zone);
            let instant = time.term().to(Lane::I128);
            let cut = |time: &Term, length| time - floor_mod(time, length);
            let local = zone.local(&instant);
            let start = match [1, 1000, SECOND, 60 * SECOND, 3600 * SECOND, DAY].get(unit as usize)
            {
                // No offset has a fraction of a second.
                Some(&length @ ..=SECOND) => cut(&instant, length),
                Some(&length) => {
                    let start = cut(&local, length);
                    zone.instant_near(&start, &instant, &zone.instant(&start))
                }
                None => {
                    let first = first_day(&floor_over(&local, DAY).to(Lane::I64), unit);
                    let midnight = first.to(Lane::I128) * local.like(DAY);
                    zone.instant_near(&midnight, &instant, &zone.start_of_day(&first))
                }
            };
            Ok(Self::micros(time.ty(), &start, &[&time], rules.mode, "", name))
        })
    }

    /// The long of seconds since the epoch, rounded down.
    pub fn unix_seconds(&self, rules: &Rules) -> Result<Self> {
        Self::call("unix_seconds", &[self], |of, name| {
            let instant = of[0].as_instant(rules, name)?;
            Ok(instant.map(Type::LONG, floor_over(instant.term(), SECOND)))
        })
    }

    /// The same cut toward zero, with a timestamp that has no zone read as UTC.
    pub fn unix_timestamp(&self, rules: &Rules) -> Result<Self> {
        Self::call("unix_timestamp", &[self], |of, name| {
            let (time, _) = of[0].as_timestamp(rules, name)?;
            Ok(time.map(Type::LONG, time.term().over(SECOND as u128, Rounding::TowardZero)))
        })
    }

    /// The timestamp that is this number of seconds after the epoch. A float saturates, and a
    /// decimal must be whole microseconds.
    pub fn timestamp_seconds(&self, mode: Mode) -> Result<Self> {
        Self::call("timestamp_seconds", &[self], |of, name| {
            if self.ty().family() == Family::Float {
                return of[0].cast(&Type::TIMESTAMP, &Mode::Legacy.into());
            }
            let digits = Digits::of(self).ok_or_else(|| Self::mismatch(name, of, "a number"))?;
            let excess = (digits.scale - 6).max(0) as u32;
            let kept = digits.term.without_digits(excess, Rounding::TowardZero);
            let is_cut = !kept.with_zeros(excess).equals(&digits.term);
            let whole = self.clone().refuse_where(&is_cut, mode.without_legacy(), "", name);
            let wide = kept.to(lane_for(digits.precision.max(19) + 6));
            let micros = wide.with_zeros((6 - digits.scale).max(0) as u32);
            Ok(Self::micros(&Type::TIMESTAMP, &micros, &[&whole], mode, "DATETIME_OVERFLOW", name))
        })
    }

    fn as_instant(&self, rules: &Rules, name: &str) -> Result<Self> {
        self.as_timestamp(rules, name)?.0.cast(&Type::TIMESTAMP, rules)
    }

    /// In microseconds, with the zone that its clock is read in.
    pub(super) fn as_timestamp(&self, rules: &Rules, name: &str) -> Result<(Self, Zone)> {
        match self.ty().family() {
            Family::Timestamp if *self.ty() == Type::DATE || self.ty().is_zoned() => {
                Ok((self.cast(&Type::TIMESTAMP, rules)?, rules.zone.clone()))
            }
            Family::Timestamp => Ok((self.cast(&Type::TIMESTAMP_NTZ, rules)?, Zone::default())),
            _ => Err(Self::mismatch(name, std::slice::from_ref(self), "a date or a timestamp")),
        }
    }

    /// From an integer of any lane. What does not fit is an error in every mode but `Try`.
    pub(super) fn micros(
        ty: &Type,
        exact: &Term,
        of: &[&Self],
        mode: Mode,
        class: &'static str,
        name: &Arc<str>,
    ) -> Self {
        let overflows = exact.is_outside(integer_range(Element::I64));
        let result = Self::strict(ty.clone(), exact.to(Lane::I64), of);
        result.refuse_where(&overflows, mode.without_legacy(), class, name)
    }
}
