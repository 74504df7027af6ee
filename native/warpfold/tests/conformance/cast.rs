//! Every pair of types, cast or refused.

use fastrand::Rng;
use warpfold::{Column, DType, Engine, Family, OnOverflow, TypeId};

use crate::reference::numbers::{can_cast, cast, fits, unscaled};
use crate::support::{
    Data, Nulls, Target, Value, any_value, bits_of, check, check_error, extremes, sized,
    upload_slice,
};

fn all_types() -> Vec<DType> {
    let scales = sized(
        &[0, -2, 3, -9, -19, -23, 25, -38, -45, -330, 300, i32::MIN, i32::MAX][..],
        &[-2, 25],
    );
    let with_scales = |&id: &TypeId| {
        let is_decimal = DType::new(id, 1).is_ok();
        let scales = if is_decimal { scales } else { &[0] };
        scales.iter().filter_map(move |&scale| DType::new(id, scale).ok())
    };
    TypeId::ALL.iter().flat_map(with_scales).collect()
}

fn value_near_an_edge(rng: &mut Rng, dtype: DType) -> Value {
    let step = rng.i128(-1..=1);
    match (dtype.family(), rng.u8(..4)) {
        // The limits of the integer types.
        (Family::Float, 0) => {
            let limit = rng.choice([7, 8, 15, 16, 31, 32, 63, 64, 127]).unwrap();
            let limit = 2_f64.powi(limit).copysign(rng.f64() - 0.5);
            Value::from_bits(dtype, Value::from_float(dtype, limit).bits() + step)
        }
        (Family::Float | Family::String, _) | (_, 2..) => any_value(rng, dtype),
        // Half-way between two floats or two doubles.
        (_, kind) => {
            let precision = if kind == 0 { 24 } else { 53 };
            let tie = rng.i128(1 << precision..2 << precision) | 1;
            let shift = rng.u32(..=bits_of(dtype).saturating_sub(precision + 1));
            Value::from_bits(dtype, (tie << shift).wrapping_add(step))
        }
    }
}

pub fn from_types_stored_as(target: &Target, like: DType) {
    let (engine, types) = (target.engine(), all_types());
    for (seed, &from) in
        types.iter().enumerate().filter(|(_, from)| from.element() == like.element())
    {
        let rng = &mut Rng::with_seed(seed as u64);
        let rows = sized(if from.family() == Family::Decimal { 400 } else { 1500 }, 50);
        let mut values = extremes(from);
        values.extend((0..rows).map(|_| value_near_an_edge(rng, from)));
        let nulls = if seed % 2 == 0 { Nulls::NoMask } else { Nulls::Percent(3) };
        let input = Data { dtype: from, valid: nulls.mask(rng, values.len()), values };
        let offset = seed % 3;
        let column = upload_slice(engine, &input, offset, false);
        for &to in &types {
            let what = format!("seed {seed}, {input} at offset {offset} to {to}");
            let got = engine.cast_with(&column, to, OnOverflow::Wrap);
            if !can_cast(from, to) {
                check_error(got, "Unsupported", &format!("{from} to {to}"), what);
                continue;
            }
            let wanted = input.map(to, |value| cast(from, value, to));
            check(engine, got, &wanted, Some(&input), &what);
            check_without_wrapping(engine, (&input, &column), wanted, &what);
        }
    }
}

/// A cast to a decimal names the first row that does not fit, and succeeds once those are null.
fn check_without_wrapping(
    engine: &Engine,
    (input, column): (&Data, &Column),
    wanted: Data,
    what: &str,
) {
    let (from, to) = (input.dtype, wanted.dtype);
    let overflows = |value: &Value| {
        to.family() == Family::Decimal
            && !unscaled(from, value, to).is_some_and(|digits| fits(to, &digits))
    };
    let got = engine.cast(column, to);
    let Some(first) = (0..input.rows()).find(|&row| input.get(row).is_some_and(overflows)) else {
        return check(engine, got, &wanted, Some(input), what);
    };
    check_error(got, "Arithmetic", &format!("row {first} does not fit {to}"), what);
    let is_kept = |row| input.get(row).is_some_and(|value| !overflows(value));
    let valid = Some((0..input.rows()).map(is_kept).collect());
    let fitting = Data { valid, ..input.clone() };
    let got = engine.cast(&fitting.upload(engine), to);
    check(engine, got, &Data { valid: fitting.valid.clone(), ..wanted }, Some(input), what);
}
