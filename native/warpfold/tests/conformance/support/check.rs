//! Comparisons whose failures say enough to debug from a log.

use std::fmt::Display;

use warpfold::{Column, DType, Engine, Result};

use super::{Data, Value};

#[derive(Clone, Debug)]
pub enum Wanted {
    Null,
    Exactly(Value),
    AnyNan,
    Between(f64, f64),
    /// A float that depends on the order in which an overflow is met.
    AnyFloat,
    /// One that is null if an underflow leaves nothing to divide by.
    AnyFloatOrNull,
    /// A checked total that does not fit, for which the whole call must fail.
    Overflow,
}

impl Wanted {
    pub fn of(value: Option<&Value>) -> Self {
        value.cloned().map_or(Self::Null, Self::Exactly)
    }

    pub fn accepts(&self, got: Option<&Value>) -> bool {
        let float = got.and_then(Value::float);
        match self {
            Self::Null => got.is_none(),
            Self::Exactly(value) => got == Some(value),
            Self::AnyNan => float.is_some_and(f64::is_nan),
            Self::Between(low, high) => float.is_some_and(|got| (*low..=*high).contains(&got)),
            Self::AnyFloat => float.is_some(),
            Self::AnyFloatOrNull => float.is_some() || got.is_none(),
            Self::Overflow => false,
        }
    }
}

#[track_caller]
pub fn succeed<T>(result: Result<T>, what: impl Display) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{what}: {error:?}"),
    }
}

/// `class` is the name of the error's variant.
#[track_caller]
pub fn check_error<T>(result: Result<T>, class: &str, text: &str, what: impl Display) {
    let Err(error) = result else { panic!("{what}: succeeded, wanted {class} with {text:?}") };
    let right = format!("{error:?}").starts_with(class) && error.to_string().contains(text);
    assert!(right, "{what}: got {error:?}, wanted {class} with {text:?}");
}

/// The result; or `None` if it must be an overflow, which it then is.
#[track_caller]
pub fn succeed_or_overflow<T>(result: Result<T>, overflows: bool, what: impl Display) -> Option<T> {
    if overflows {
        check_error(result, "Arithmetic", "warpfold.overflow=wrap", what);
        return None;
    }
    Some(succeed(result, what))
}

pub fn any_overflow(wanted: &[Wanted]) -> bool {
    wanted.iter().any(|wanted| matches!(wanted, Wanted::Overflow))
}

/// `about` describes the input behind a row.
#[track_caller]
pub fn check_wanted(
    got: &Data,
    dtype: DType,
    wanted: &[Wanted],
    what: impl Display,
    about: impl Fn(usize) -> String,
) {
    let rows = wanted.len();
    assert!((got.dtype, got.rows()) == (dtype, rows), "{what}: got {got}, wanted {dtype}[{rows}]");
    let wrong: Vec<_> = (0..rows).filter(|&row| !wanted[row].accepts(got.get(row))).collect();
    let describe = |&row: &usize| {
        format!("\n  row {row}{}: got {:?}, wanted {:?}", about(row), got.get(row), wanted[row])
    };
    let examples: String = wrong.iter().take(3).map(describe).collect();
    assert!(wrong.is_empty(), "{what}: {} of {rows} rows are wrong{examples}", wrong.len());
}

/// Compares the result of a call bit for bit. `input` is shown beside a wrong row.
#[track_caller]
pub fn check(
    engine: &Engine,
    got: Result<Column>,
    wanted: &Data,
    input: Option<&Data>,
    what: impl Display,
) {
    let got = Data::download(engine, &succeed(got, &what), &what);
    let values: Vec<_> = (0..wanted.rows()).map(|row| Wanted::of(wanted.get(row))).collect();
    let about = |row| input.map_or(String::new(), |input| format!(" from {:?}", input.get(row)));
    check_wanted(&got, wanted.dtype, &values, what, about);
}
