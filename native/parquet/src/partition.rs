//! The types and values of partition columns, from the names of their folders.

use warpfold_core::expr::{Field, Type};
use warpfold_core::{Result, invalid};

use crate::calendar::{DAY_MICROS, day_of};
use crate::listing::Listed;
use crate::plan::same_name;
use crate::request::{Literal, Request};

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The partition columns, and each file's values. A column has the first type that takes all of its.
pub(crate) fn infer(files: &[Listed]) -> (Vec<Field>, Vec<Vec<Option<Literal>>>) {
    let mut values = vec![Vec::new(); files.len()];
    let keys = files.first().into_iter().flat_map(|file| &file.partition).enumerate();
    let fields = keys.map(|(at, (name, _))| {
        let texts = files.iter().map(|file| Some(&*file.partition[at].1).filter(|&it| it != NULL));
        let (ty, parsed) = column(&texts.collect::<Vec<_>>());
        values.iter_mut().zip(parsed).for_each(|(values, value)| values.push(value));
        Field { name: name.clone(), ty }
    });
    (fields.collect(), values)
}

/// For each wanted partition column, its place in the request and among the partition columns.
pub(crate) fn places(partitions: &[Field], request: &Request) -> Result<Vec<(usize, usize)>> {
    let place = |(at, Field { name, ty }): (usize, &Field)| {
        let key = partitions.iter().position(|key| match request.case_sensitive {
            true => key.name == *name,
            false => same_name(&key.name, name),
        })?;
        let own = &partitions[key].ty;
        let refusal = || invalid!("partition column {name:?} is {own}, not {ty}");
        Some(if own == ty { Ok((at, key)) } else { Err(refusal()) })
    };
    request.fields.iter().enumerate().filter_map(place).collect()
}

fn column(texts: &[Option<&str>]) -> (Type, Vec<Option<Literal>>) {
    let all = |parse: &dyn Fn(&str) -> Option<Literal>| -> Option<Vec<_>> {
        let parsed = texts.iter().map(|text| text.map_or(Some(None), |text| parse(text).map(Some)));
        texts.iter().any(Option::is_some).then(|| parsed.collect())?
    };
    let integers = || texts.iter().flatten().filter_map(|text| text.parse::<i128>().ok());
    let fit_int = integers().all(|value| i32::try_from(value).is_ok());
    let digits = integers().map(|it| it.unsigned_abs().checked_ilog10().unwrap_or(0) + 1).max();
    let digits = digits.unwrap_or(0) as i32;
    let integer_type = match () {
        () if fit_int => Some(Type::INT),
        () if integers().all(|value| i64::try_from(value).is_ok()) => Some(Type::LONG),
        () => Type::decimal(digits, 0).ok(),
    };
    let integer = |value: i64| Literal::Integer(value.into());
    integer_type
        .zip(all(&|text| text.parse().ok().map(Literal::Integer)))
        // A double would lose the digits of a long.
        .or_else(|| Some((Type::DOUBLE, all(&|text| double(text).filter(|_| fit_int))?)))
        .or_else(|| Some((Type::DATE, all(&|text| date(text).map(integer))?)))
        .or_else(|| Some((Type::TIMESTAMP, all(&|text| timestamp(text).map(integer))?)))
        .unwrap_or_else(|| {
            (Type::STRING, texts.iter().map(|it| it.map(|it| Literal::Bytes(it.into()))).collect())
        })
}

/// Of the words that Rust takes for numbers, Java writes only these.
fn double(text: &str) -> Option<Literal> {
    let is_number = text.contains(|it: char| it.is_ascii_digit())
        || matches!(text, "NaN" | "Infinity" | "-Infinity");
    text.parse().ok().filter(|_| is_number).map(Literal::Float)
}

/// Three numbers with just these many digits.
fn numbers(text: &str, separator: char, digits: [usize; 3]) -> Option<[i64; 3]> {
    let parts: [&str; 3] = text.split(separator).collect::<Vec<_>>().try_into().ok()?;
    let [a, b, c] = parts.map(number);
    (parts.map(str::len) == digits).then_some([a?, b?, c?])
}

fn number(text: &str) -> Option<i64> {
    text.parse().ok().filter(|_| text.bytes().all(|byte| byte.is_ascii_digit()))
}

fn date(text: &str) -> Option<i64> {
    let [year, month, day] = numbers(text, '-', [4, 2, 2])?;
    day_of(year, month, day)
}

/// In UTC.
fn timestamp(text: &str) -> Option<i64> {
    let (day, time) = text.split_once(' ').unwrap_or((text, "00:00:00"));
    let (time, fraction) = time.split_once('.').unwrap_or((time, "0"));
    let [hour @ ..24, minute @ ..60, second @ ..60] = numbers(time, ':', [2; 3])? else {
        return None;
    };
    let unit = 10_i64.pow(6_usize.checked_sub(fraction.len())? as u32);
    let seconds = (hour * 60 + minute) * 60 + second;
    Some(date(day)? * DAY_MICROS + seconds * 1_000_000 + number(fraction)? * unit)
}
