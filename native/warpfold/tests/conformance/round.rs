//! Rounding against the reference. Data is seeded by its number of places.

use fastrand::Rng;
use warpfold::{DType, Engine, Family, OnOverflow, RoundMode};

use crate::reference::numbers::{fits, round_exact, round_float, rounded_type, wrap};
use crate::support::{
    Data, Nulls, Target, Value, any_value, bits_of, check, check_error, extremes, random_data,
    range_of, sized, upload_slice,
};

const MODES: [RoundMode; 2] = [RoundMode::HalfUp, RoundMode::HalfEven];
const FAR_PLACES: [i32; 8] = [i32::MIN, i32::MIN + 1, -401, -330, 330, 401, i32::MAX - 1, i32::MAX];

fn nulls_for(places: i32) -> Nulls {
    if places % 3 == 0 { Nulls::NoMask } else { Nulls::Percent(10) }
}

fn float_near_an_edge(rng: &mut Rng, dtype: DType, places: i32) -> Value {
    let places = places.clamp(-400, 400);
    let units = rng.u64(..) % 10_u64.pow(rng.u32(..19));
    let fraction_bits = if dtype == DType::FLOAT32 { 23 } else { 52 };
    let edge = match rng.u8(..10) {
        0..=3 => Value::parse_float(dtype, &format!("{units}.5e{}", -places)),
        4 => Value::parse_float(dtype, &format!("{units}e{}", -places)),
        5 => Value::parse_float(dtype, &format!("{units}.{}e{}", rng.u32(..), -places)),
        6 => Value::parse_float(dtype, &format!("{}e{}", rng.u8(1..10), rng.i32(-2..18) - places)),
        // A power of two is nearer its lower neighbour, which shapes its shortest form.
        7 => {
            let scaled = Value::parse_float(dtype, &format!("{units}e{}", -places));
            Value::from_bits(dtype, scaled.bits() >> fraction_bits << fraction_bits)
        }
        8 => Value::from_bits(dtype, rng.i128(0..1 << fraction_bits) >> rng.u32(..fraction_bits)),
        _ => return any_value(rng, dtype),
    };
    let step = rng.choice([-2, -1, 0, 0, 0, 1, 2]).unwrap();
    Value::from_bits(dtype, (edge.bits() + step) ^ i128::from(rng.bool()) << (bits_of(dtype) - 1))
}

fn check_floats(engine: &Engine, input: &Data, offset: usize, places: i32) {
    let (column, dtype) = (upload_slice(engine, input, offset, false), input.dtype);
    for mode in MODES {
        let wanted = input.map(dtype, |value| round_float(dtype, value, places, mode));
        let got = engine.round(&column, places, mode, OnOverflow::Wrap);
        let what = format!("{input} at offset {offset} to {places} places, {mode:?}");
        check(engine, got, &wanted, Some(input), what);
    }
}

pub fn floats(target: &Target, dtype: DType) {
    for places in (-330..=330).step_by(sized(1, 83)).chain([-2, 0]).chain(FAR_PLACES) {
        let rng = &mut Rng::with_seed(places as u64);
        let rows = sized(if (-25..=25).contains(&places) { 3000 } else { 200 }, 70);
        let mut values = extremes(dtype);
        // The double nearest this decimal lies half-way between two floats.
        let rounds_twice = Value::parse_float(dtype, "7.038531e-26").bits();
        values.extend((-1..=1).map(|step| Value::from_bits(dtype, rounds_twice + step)));
        values.extend((0..rows).map(|_| float_near_an_edge(rng, dtype, places)));
        let input = Data { valid: nulls_for(places).mask(rng, values.len()), dtype, values };
        check_floats(target.engine(), &input, rng.usize(..4), places);
    }
}

/// Checks `round`, and `roundChecked` both as it is and with the rows that overflow made null.
pub fn check_exact(engine: &Engine, input: &Data, offset: usize, places: i32, mode: RoundMode) {
    let what = format!("{input} at offset {offset} to {places} places, {mode:?}");
    let column = upload_slice(engine, input, offset, false);
    let dtype = rounded_type(input.dtype, places);
    let round = |value: &Value| round_exact(input.dtype, value.bits(), places, mode);
    let exact: Vec<_> = input.values.iter().map(round).collect();
    let values = exact.iter().map(|value| wrap(dtype, value));
    let mut wanted = Data { valid: input.valid.clone(), ..Data::new(dtype, values) };
    check(
        engine,
        engine.round(&column, places, mode, OnOverflow::Wrap),
        &wanted,
        Some(input),
        &what,
    );

    let what = format!("{what}, checked");
    let mut checked = engine.round(&column, places, mode, OnOverflow::Fail);
    let overflows = |row: usize| input.get(row).is_some() && !fits(dtype, &exact[row]);
    if let Some(first) = (0..input.rows()).find(|&row| overflows(row)) {
        let culprit = format!("{what}, from {:?}", input.values[first]);
        check_error(checked, "Arithmetic", &format!("row {first} "), culprit);
        let fitting = (0..input.rows()).map(|row| input.get(row).is_some() && !overflows(row));
        wanted.valid = Some(fitting.collect());
        let fitting = Data { valid: wanted.valid.clone(), ..input.clone() };
        let column = upload_slice(engine, &fitting, offset, false);
        checked = engine.round(&column, places, mode, OnOverflow::Fail);
    }
    check(engine, checked, &wanted, Some(input), what);
}

/// `dropped` digits will go, or be appended if it is negative.
fn integer_near_an_edge(rng: &mut Rng, dtype: DType, dropped: i64) -> Value {
    let any = any_value(rng, dtype).bits();
    let unit = 10_i128.pow(dropped.unsigned_abs().min(38) as u32);
    let limit = if rng.bool() { *range_of(dtype).start() } else { *range_of(dtype).end() };
    let near = |value: i128| (value / unit * unit).wrapping_add(unit / 2 * value.signum());
    let edge = match rng.u8(..6) {
        0 | 1 => near(any),
        2 => any / unit * unit,
        3 if dropped > 0 => near(limit),
        3 => limit / unit,
        _ => any,
    };
    Value::from_bits(dtype, edge.wrapping_add(rng.i128(-1..=1)))
}

pub fn exact(target: &Target, dtypes: &[DType]) {
    let engine = target.engine();
    for &dtype in dtypes {
        let scale = i64::from(dtype.scale());
        let dropped = (-41..=41).step_by(sized(1, 14)).chain([-128, -127, 2]);
        let near = dropped.filter_map(|dropped| i32::try_from(-scale - dropped).ok());
        for places in near.chain(FAR_PLACES.into_iter().step_by(sized(1, 7))) {
            let rng = &mut Rng::with_seed(places as u64);
            let dropped = -scale - i64::from(places);
            let mut values = extremes(dtype);
            values.extend((0..sized(300, 40)).map(|_| integer_near_an_edge(rng, dtype, dropped)));
            rng.shuffle(&mut values);
            let input = Data { valid: nulls_for(places).mask(rng, values.len()), dtype, values };
            for mode in MODES {
                if places == i32::MIN && dtype.family() == Family::Decimal {
                    let got = engine.round(&input.upload(engine), places, mode, OnOverflow::Wrap);
                    check_error(got, "InvalidArgument", "places", &input);
                } else {
                    check_exact(engine, &input, rng.usize(..4), places, mode);
                }
            }
        }
    }
}

pub fn first_overflow(target: &Target) {
    let (engine, rows) = (target.engine(), sized(300_000, 3000));
    for first in [0, 31, 32, 1025, rows / 2 + 1, rows - 1] {
        // Earlier rows that would overflow are null, and later ones are many.
        let would_overflow = |row: usize| row == first || row % 3 == 1;
        let values = (0..rows).map(|row| if would_overflow(row) { i32::MAX.into() } else { 14 });
        let valid = Some((0..rows).map(|row| row >= first || !would_overflow(row)).collect());
        let column =
            upload_slice(engine, &Data { valid, ..Data::integers(DType::INT32, values) }, 5, false);
        let got = engine.round(&column, -1, RoundMode::HalfUp, OnOverflow::Fail);
        check_error(got, "Arithmetic", &format!("row {first} "), format_args!("{rows} rows"));
    }
}

/// Lengths and offsets that leave vector loops a head and a tail, and give every thread work.
pub fn long_columns(target: &Target) {
    let rng = &mut Rng::with_seed(1);
    let lengths =
        [(1, 1), (2, 0), (15, 1), (17, 0), (1023, 3), (4097, 0), (sized(140_001, 5001), 7)];
    for (rows, offset) in lengths {
        for dtype in [DType::FLOAT32, DType::FLOAT64] {
            let input = random_data(rng, dtype, rows, Nulls::Percent(5));
            check_floats(target.engine(), &input, offset, 2);
        }
        for dtype in [DType::INT8, DType::INT16, DType::decimal64(0), DType::decimal128(0)] {
            let input = random_data(rng, dtype, rows, Nulls::Percent(5));
            check_exact(target.engine(), &input, offset, -1, RoundMode::HalfEven);
        }
    }
}
