//! The functions of strings, and the fields of timestamps.

use fastrand::Rng;
use warpfold::{DType, DateField, Engine, TypeId};

use super::{Input, data_of, edgy_data};
use crate::support::{Data, Nulls, Target, Value, check, sized};

/// Of one to four bytes, and those that mean something in a pattern.
const ALPHABET: [char; 10] = ['a', 'a', 'a', 'b', 'é', '日', '😀', '%', '_', '\\'];

fn word(rng: &mut Rng, longest: usize) -> String {
    (0..rng.usize(..=longest)).map(|_| rng.choice(ALPHABET).unwrap()).collect()
}

fn text(string: &str) -> Value {
    Value::Text(string.as_bytes().into())
}

fn string(value: &Value) -> &str {
    std::str::from_utf8(value.text()).unwrap()
}

fn words(engine: &Engine, rng: &mut Rng) -> Input {
    let rows = sized(700, 40);
    let data = Data::new(
        DType::STRING,
        (0..rows).map(|row| text(&word(rng, if row % 50 == 0 { 90 } else { 5 }))),
    );
    let valid = Nulls::Percent(10).mask(rng, rows);
    Input::column(engine, rng, Data { valid, ..data })
}

fn is_like(text: &[char], pattern: &[char], escape: Option<char>) -> bool {
    let then =
        |skipped: usize, rest| text.get(skipped..).is_some_and(|text| is_like(text, rest, escape));
    match pattern {
        [] => text.is_empty(),
        [first, plain, rest @ ..] if Some(*first) == escape => {
            text.first() == Some(plain) && then(1, rest)
        }
        [last] if Some(*last) == escape => text == [*last],
        ['%', rest @ ..] => (0..=text.len()).any(|skipped| then(skipped, rest)),
        ['_', rest @ ..] => then(1, rest),
        [plain, rest @ ..] => text.first() == Some(plain) && then(1, rest),
    }
}

pub fn patterns(target: &Target) {
    let engine = target.engine();
    for seed in 0..sized(80, 3) {
        let rng = &mut Rng::with_seed(seed);
        let (Input { data, column, .. }, part) = (words(engine, rng), word(rng, 2));
        let compare = |name: &str, got, test: &dyn Fn(&str) -> bool| {
            let wanted = data.map(DType::BOOL8, |value| Value::Int(test(string(value)).into()));
            check(engine, got, &wanted, Some(&data), format_args!("seed {seed}, {name}"));
        };
        compare("startsWith", engine.starts_with(&column, &part), &|of| of.starts_with(&part));
        compare("endsWith", engine.ends_with(&column, &part), &|of| of.ends_with(&part));
        compare("contains", engine.string_contains(&column, &part), &|of| of.contains(&part));

        let pattern = (0..rng.usize(1..5)).map(|_| word(rng, 2)).collect::<Vec<_>>().join("%");
        let escape = rng.choice([None, Some('\\'), Some('é'), Some('%')]).unwrap();
        let characters = |of: &str| of.chars().collect::<Vec<_>>();
        let wild = ['%', '%', '_', '_', 'a', 'b', '日'];
        let wild: String = (0..rng.usize(2..6)).filter_map(|_| rng.choice(wild)).collect();
        for pattern in [pattern, wild] {
            compare(&pattern, engine.like(&column, &pattern, escape), &|of| {
                is_like(&characters(of), &characters(&pattern), escape)
            });
        }
    }
}

fn part(value: &Value, start: i128, end: i128) -> Value {
    let kept = (0..).zip(string(value).chars()).filter(|(at, _)| (start..end).contains(at));
    text(&kept.map(|(_, character)| character).collect::<String>())
}

pub fn substrings(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(1));
    let length = |value: &Value| string(value).chars().count() as i128;
    let positions = sized(&[i32::MIN, -40, -2, -1, 0, 1, 3, 40, i32::MAX][..], &[-2, 3]);
    for (&start, &end) in positions.iter().flat_map(|a| positions.iter().map(move |b| (a, b))) {
        let Input { data, column, .. } = words(engine, rng);
        let wanted = data.map(DType::STRING, |value| {
            let [start, end] =
                [start, end].map(|at| i128::from(at) + i128::from(at < 0) * length(value));
            part(value, start, end)
        });
        let got = engine.substring(&column, start, Some(end).filter(|&end| end < i32::MAX));
        check(engine, got, &wanted, Some(&data), format_args!("from {start} to {end}"));
    }
    for dtype in [DType::INT8, DType::INT32, DType::INT64, DType::UINT64] {
        let Input { data, column, .. } = words(engine, rng);
        let lengths = data.map(DType::INT32, |value| Value::Int(length(value)));
        check(engine, engine.char_lengths(&column), &lengths, Some(&data), "lengths");
        let [starts, ends] = [(); 2].map(|()| {
            let mut positions = edgy_data(rng, dtype, data.rows());
            positions.values[..data.rows() / 2]
                .fill_with(|| Value::from_bits(dtype, rng.i128(-1..6)));
            Input::column(engine, rng, positions)
        });
        let wanted = (0..data.rows()).map(|row| {
            let (start, end) = (starts.data.get(row)?.bits(), ends.data.get(row)?.bits());
            Some(part(data.get(row)?, start, if end < 0 { i128::MAX } else { end }))
        });
        let got = engine.substring_by(&column, &starts.column, &ends.column);
        check(engine, got, &data_of(DType::STRING, wanted), Some(&data), dtype);
    }
}

/// The year, month and day, by counting through the calendar's cycle of 400 years.
fn date(days: i128) -> [i128; 3] {
    let (mut year, mut day) = (1970 + 400 * days.div_euclid(146_097), days.rem_euclid(146_097));
    loop {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let lengths = [31, 28 + i128::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
        for (month, length) in (1..).zip(lengths) {
            if day < length {
                return [year, month, day + 1];
            }
            day -= length;
        }
        year += 1;
    }
}

pub fn dates(target: &Target) {
    use DateField::*;
    let engine = target.engine();
    for id in TypeId::TimestampDays as i32..=TypeId::TimestampNanoseconds as i32 {
        let dtype = DType::new(TypeId::from_id(id).unwrap(), 0).unwrap();
        let rng = &mut Rng::with_seed(id as u64);
        let data = edgy_data(rng, dtype, sized(1500, 40));
        let Input { data, column, .. } = Input::column(engine, rng, data);
        for (at, field) in [Year, Month, Day, Hour, Minute, Second].into_iter().enumerate() {
            let wanted = data.map(DType::INT16, |value| {
                let seconds = (value.bits() * i128::from(dtype.tick_nanos().unwrap()))
                    .div_euclid(1_000_000_000);
                let (days, clock) = (seconds.div_euclid(86_400), seconds.rem_euclid(86_400));
                let fields = [date(days), [clock / 3600, clock / 60 % 60, clock % 60]];
                Value::from_bits(DType::INT16, fields.as_flattened()[at])
            });
            check(
                engine,
                engine.date_field(&column, field),
                &wanted,
                Some(&data),
                format_args!("{field:?} of {dtype}"),
            );
        }
    }
}
