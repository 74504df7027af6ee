//! Every pair of types, cast or refused.

use fastrand::Rng;
use warpfold::{DType, Family, TypeId};

use crate::reference::numbers::{can_cast, cast};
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
            let got = engine.cast(&column, to);
            if can_cast(from, to) {
                check(
                    engine,
                    got,
                    &input.map(to, |value| cast(from, value, to)),
                    Some(&input),
                    what,
                );
            } else {
                check_error(got, "Unsupported", &format!("{from} to {to}"), what);
            }
        }
    }
}
