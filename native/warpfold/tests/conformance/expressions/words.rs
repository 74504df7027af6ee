//! Spark's types and values, as the files in `tests/expressions` write them.

use warpfold::Family;
use warpfold::expr::Type;

use crate::case_file::{call, unescape};
use crate::support::{Data, Value, extremes};

pub const DAY_MICROS: i128 = 86_400_000_000;

pub fn parse_type(word: &str) -> Option<Type> {
    Some(match word {
        "BOOLEAN" => Type::BOOLEAN,
        "TINYINT" => Type::BYTE,
        "SMALLINT" => Type::SHORT,
        "INT" => Type::INT,
        "BIGINT" => Type::LONG,
        "FLOAT" => Type::FLOAT,
        "DOUBLE" => Type::DOUBLE,
        "STRING" => Type::STRING,
        "BINARY" => Type::BINARY,
        "DATE" => Type::DATE,
        "TIMESTAMP" => Type::TIMESTAMP,
        "TIMESTAMP_NTZ" => Type::TIMESTAMP_NTZ,
        "INTERVAL" => Type::INTERVAL,
        _ => {
            let (precision, scale) =
                call(word).filter(|of| of.0 == "DECIMAL")?.1.split_once(',')?;
            Type::decimal(precision.parse().ok()?, scale.parse().ok()?).ok()?
        }
    })
}

pub fn parse_value(ty: &Type, word: &str) -> Option<Value> {
    Some(Value::Int(match ty.family() {
        Family::Float => return Some(Value::parse_float(ty.dtype(), word)),
        Family::String => return Some(Value::Text(unescape(word)?.into())),
        Family::Bool => word.parse::<bool>().ok()?.into(),
        Family::Decimal => unscaled(word, ty.digits()?.1 as usize)?,
        Family::Timestamp if *ty == Type::DATE => days(word)?,
        Family::Timestamp => micros(word)?,
        _ => word.parse().ok()?,
    }))
}

/// Under each null is a value that would raise an error in most functions, if it were read.
pub fn parse_column(ty: &Type, words: &[&str]) -> Data {
    let value = |&word: &&str| match word {
        "N" => extremes(ty.dtype())[3].clone(),
        _ => parse_value(ty, word).unwrap_or_else(|| panic!("{word} is no {ty}")),
    };
    let valid = words.contains(&"N").then(|| words.iter().map(|&word| word != "N").collect());
    Data { valid, ..Data::new(ty.dtype(), words.iter().map(value)) }
}

fn unscaled(text: &str, scale: usize) -> Option<i128> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    format!("{whole}{fraction:0<scale$}").parse().ok().filter(|_| fraction.len() <= scale)
}

fn days(date: &str) -> Option<i128> {
    let mut numbers = date.rsplitn(3, '-').map(|number| number.parse::<i128>().ok());
    let (day, month, year) = (numbers.next()??, numbers.next()??, numbers.next()??);
    let leap_years_to =
        |year: i128| year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let leap_days = leap_years_to(if month > 2 { year } else { year - 1 }) - leap_years_to(1969);
    let months: i128 =
        [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30][..month as usize - 1].iter().sum();
    Some(365 * (year - 1970) + leap_days + months + day - 1)
}

fn micros(timestamp: &str) -> Option<i128> {
    let (date, time) = timestamp.split_once('T')?;
    let parts = time.split(':').zip([3600, 60, 1]);
    let time: Option<i128> = parts.map(|(part, seconds)| Some(unscaled(part, 6)? * seconds)).sum();
    Some(days(date)? * DAY_MICROS + time?)
}
