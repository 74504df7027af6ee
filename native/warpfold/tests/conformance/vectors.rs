//! Spark's rounding answers, read as `tests/vectors/README.md` says.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use warpfold::{DType, OnOverflow};

use crate::case_file::round_mode;
use crate::reference::numbers::{
    fits, parse_decimal, round_exact, round_float, rounded_type, shift, wrap,
};
use crate::round::check_exact;
use crate::support::{Data, Target, Value, Wanted, check_wanted, data_path, sized, succeed};

struct Row {
    input: String,
    /// `None` for an overflow.
    expected: Option<String>,
    wrapped: String,
}

/// The rows of each type, places and mode, for the types whose names start with `prefix`.
fn batches(prefix: &str) -> impl Iterator<Item = ((String, i32, String), Vec<Row>)> {
    let path = data_path("vectors/spark-round.tsv");
    let text =
        std::fs::read_to_string(&path).unwrap_or_else(|why| panic!("{}: {why}", path.display()));
    assert_eq!(text.lines().count(), 3001, "the lines of {}", path.display());
    let mut batches = BTreeMap::<_, Vec<_>>::new();
    for line in text.lines().skip(1).filter(|line| line.starts_with(prefix)) {
        let fields: Vec<_> = line.split('\t').collect();
        let [name, input, places, mode, expected, _, wrapped, jdk_dependent, shortest] = fields[..]
        else {
            panic!("{line:?} does not have nine fields")
        };
        let expected = if jdk_dependent == "1" { shortest } else { expected };
        let expected = (expected != "overflow").then(|| expected.to_owned());
        let batch = batches.entry((name.to_owned(), places.parse().unwrap(), mode.to_owned()));
        batch.or_default().push(Row { input: input.into(), expected, wrapped: wrapped.into() });
    }
    assert!(!batches.is_empty(), "no vector has a type {prefix}");
    batches.into_iter().step_by(sized(1, 9))
}

fn dtype(name: &str) -> DType {
    let plain =
        [DType::INT8, DType::INT16, DType::INT32, DType::INT64, DType::FLOAT32, DType::FLOAT64];
    plain.into_iter().find(|dtype| dtype.to_string().eq_ignore_ascii_case(name)).unwrap_or_else(
        || {
            let numbers = name.trim_start_matches("decimal(").trim_end_matches(')');
            let (precision, scale) = numbers.split_once(',').expect(name);
            let scale = -scale.parse::<i32>().expect(name);
            match precision.parse().expect(name) {
                ..=9 => DType::decimal32(scale),
                10..=18 => DType::decimal64(scale),
                _ => DType::decimal128(scale),
            }
        },
    )
}

pub fn floats(target: &Target) {
    let engine = target.engine();
    for ((name, places, mode), rows) in batches("float") {
        let what = format!("{name}, {places} places, {mode}");
        let (dtype, mode) = (dtype(&name), round_mode(&mode));
        let input = Data::new(dtype, rows.iter().map(|row| Value::parse_float(dtype, &row.input)));
        let wanted = |row: &Row| match Value::parse_float(dtype, row.expected.as_ref().unwrap()) {
            value if value.float().is_some_and(f64::is_nan) => Wanted::AnyNan,
            value => Wanted::Exactly(value),
        };
        let wanted: Vec<_> = rows.iter().map(wanted).collect();
        let about = |row| format!(" from {:?}", input.values[row]);

        let reference = input.map(dtype, |value| round_float(dtype, value, places, mode));
        check_wanted(&reference, dtype, &wanted, format_args!("the reference, {what}"), about);
        let got =
            succeed(engine.round(&input.upload(engine), places, mode, OnOverflow::Wrap), &what);
        check_wanted(&Data::download(engine, &got, &what), dtype, &wanted, &what, about);
    }
}

fn unscaled(text: &str, dtype: DType) -> BigInt {
    let (digits, exponent) = parse_decimal(text);
    shift(digits, exponent - i64::from(dtype.scale()))
}

/// Shows that the reference gives Spark's answers, and then that the backend gives the reference's.
pub fn exact(target: &Target, prefix: &str) {
    for ((name, places, mode), rows) in batches(prefix) {
        let (dtype, mode) = (dtype(&name), round_mode(&mode));
        let input =
            Data::new(dtype, rows.iter().map(|row| wrap(dtype, &unscaled(&row.input, dtype))));
        for (row, value) in rows.iter().zip(&input.values) {
            let reference = round_exact(dtype, value.bits(), places, mode);
            let what = format!("the reference, {name} {} to {places} places, {mode:?}", row.input);
            if let Some(expected) = &row.expected {
                assert_eq!(reference, unscaled(expected, rounded_type(dtype, places)), "{what}");
            } else if prefix == "int" {
                assert!(!fits(dtype, &reference), "{what}");
                assert_eq!(
                    wrap(dtype, &reference),
                    Value::Int(row.wrapped.parse().unwrap()),
                    "{what}"
                );
            }
        }
        check_exact(target.engine(), &input, 0, places, mode);
    }
}
