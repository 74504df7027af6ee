//! Days since 1970 in the Gregorian calendar, and in the Julian one that old Sparks wrote.

pub(crate) const DAY_MICROS: i64 = 86_400_000_000;
/// 1582-10-15, from which the hybrid calendar is the Gregorian one.
pub(crate) const FIRST_GREGORIAN_DAY: i64 = -141_427;
/// 1900-01-01, before which Java's old and new time zones have different offsets.
pub(crate) const FIRST_AGREED_MICROS: i64 = -25_567 * DAY_MICROS;

/// March 1 of the year 0 in each calendar. Years counted from March end with their leap day.
const GREGORIAN_START: i64 = -719_468;
const JULIAN_START: i64 = -719_470;

fn gregorian_march(year: i64) -> i64 {
    GREGORIAN_START + 365 * year + year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400)
}

/// `None` if there is no such date.
pub(crate) fn day_of(year: i64, month: i64, day: i64) -> Option<i64> {
    let first_of = |month: i64| {
        gregorian_march(year + (month - 3).div_euclid(12))
            + ((month - 3).rem_euclid(12) * 153 + 2) / 5
    };
    let days = first_of(month) + day - 1;
    ((1..=12).contains(&month) && day >= 1 && days < first_of(month + 1)).then_some(days)
}

/// The day that has the date which `days` has in the hybrid calendar. A February 29 that the
/// Gregorian calendar lacks becomes March 1, as in Spark.
pub(crate) fn rebase_days(days: i64) -> i64 {
    if days >= FIRST_GREGORIAN_DAY {
        return days;
    }
    let since = days - JULIAN_START;
    let year = (4 * since + 3).div_euclid(1461);
    gregorian_march(year) + since - (365 * year + year.div_euclid(4))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_counted_from_1970() {
        assert_eq!(day_of(1970, 1, 1), Some(0));
        assert_eq!(day_of(2000, 2, 29), Some(11_016));
        assert_eq!(day_of(1582, 10, 15), Some(FIRST_GREGORIAN_DAY));
        assert_eq!([day_of(1900, 2, 29), day_of(2024, 13, 1), day_of(2024, 4, 0)], [None; 3]);
    }

    #[test]
    fn a_julian_date_keeps_its_name() {
        let rebased = |days| Some(rebase_days(days));
        assert_eq!(rebased(FIRST_GREGORIAN_DAY - 1), day_of(1582, 10, 4));
        assert_eq!(rebased(-719_164), day_of(1, 1, 1));
        assert_eq!(rebased(-682_947), day_of(100, 2, 28));
        assert_eq!([rebased(-682_946), rebased(-682_945)], [day_of(100, 3, 1); 2]);
    }
}
