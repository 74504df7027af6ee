//! Operations that move rows.

use fastrand::Rng;
use warpfold::{DType, Family, MAX_ROWS, Sequence};
use warpfold_core::Layout;

use crate::reference::Key;
use crate::support::{
    Data, Nulls, RAMP, Target, Value, any_value, check, check_error, one_of_each_element,
    random_data, sized, succeed, upload_slice,
};

const WIDTHS: [DType; 6] =
    [DType::INT8, DType::UINT16, DType::FLOAT32, DType::INT64, DType::decimal128(2), DType::STRING];
const NULLS: [Nulls; 4] =
    [Nulls::Percent(30), Nulls::NoMask, Nulls::Percent(100), Nulls::Percent(0)];

/// Each width with each of `rounds` seeds.
fn rounds(rounds: u64) -> impl Iterator<Item = (DType, u64, Rng)> {
    WIDTHS
        .into_iter()
        .flat_map(move |dtype| (0..rounds).map(move |seed| (dtype, seed, Rng::with_seed(seed))))
}

fn any_length(rng: &mut Rng) -> usize {
    let most = rng.choice([1, 9, 9, 70, 70, 300, sized(5000, 300)]).unwrap();
    rng.usize(..=most)
}

fn any_data(rng: &mut Rng, dtype: DType) -> Data {
    let (rows, nulls) = (any_length(rng), rng.choice(NULLS).unwrap());
    random_data(rng, dtype, rows, nulls)
}

pub fn concatenate(target: &Target) {
    let engine = target.engine();
    for (dtype, seed, mut rng) in rounds(sized(25, 2)) {
        let count = if seed == 1 { sized(100, 12) } else { rng.usize(1..6) };
        let mut parts: Vec<_> = (0..count).map(|_| any_data(&mut rng, dtype)).collect();
        if seed == 2 {
            parts.insert(1, random_data(&mut rng, dtype, 100_001, Nulls::Percent(50)));
        }
        let upload = |part| upload_slice(engine, part, rng.usize(..40), rng.u8(..8) == 0);
        let columns: Vec<_> = parts.iter().map(upload).collect();
        let lengths: Vec<_> = parts.iter().take(6).map(Data::to_string).collect();
        let wanted = Data::join(&parts.iter().collect::<Vec<_>>());
        let what = format!("seed {seed}, {} parts, from {lengths:?}", parts.len());
        check(engine, engine.concatenate(&columns), &wanted, None, what);
    }
}

pub fn slices(target: &Target) {
    let engine = target.engine();
    for (dtype, seed, mut rng) in rounds(sized(12, 1)) {
        let mut data = random_data(&mut rng, dtype, sized(3000, 300), NULLS[seed as usize % 4]);
        let mut column = upload_slice(engine, &data, 0, seed % 3 == 2);
        let mut what = format!("seed {seed}, {data}");
        while data.rows() > 0 {
            let start = rng.usize(..=data.rows() / 2);
            let rows = start..rng.usize(start..data.rows());
            what += &format!(", rows {rows:?}");
            (data, column) = (data.take(rows.clone()), succeed(engine.slice(&column, rows), &what));
            check(engine, Ok(column.clone()), &data, None, &what);
            let is_null = (0..data.rows()).map(|row| data.get(row).is_none().into());
            let wanted = Data::integers(DType::BOOL8, is_null);
            check(engine, engine.is_null(&column), &wanted, None, format_args!("{what}, is_null"));
        }
    }
}

pub fn repeat(target: &Target) {
    let engine = target.engine();
    for (dtype, seed, mut rng) in rounds(sized(4, 1)) {
        let value = random_data(&mut rng, dtype, 1, NULLS[seed as usize]);
        let column = upload_slice(engine, &value, seed as usize, false);
        for rows in [0, 1, 65, sized(70_001, 300)] {
            let wanted = value.take(std::iter::repeat_n(0, rows));
            let what = format!("{rows} copies of {:?} as {value}", value.get(0));
            check(engine, engine.repeat(&column, rows), &wanted, None, what);
        }
    }
}

pub fn sequence(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    for dtype in one_of_each_element().into_iter().filter(|&dtype| dtype != DType::STRING) {
        for rows in [0, 1, 257, sized(70_001, 1025)] {
            let ramp = match dtype.family() {
                Family::Float => Sequence::Float { first: rng.f64() * 1e3, step: rng.f64() - 0.5 },
                _ => {
                    let [first, step] = [(); 2].map(|()| any_value(rng, dtype).bits());
                    Sequence::Integer { first, step }
                }
            };
            let value = |row: usize| match ramp {
                Sequence::Float { first, step } => {
                    Value::from_float(dtype, step.mul_add(row as f64, first))
                }
                Sequence::Integer { first, step } => {
                    Value::from_bits(dtype, step.wrapping_mul(row as i128).wrapping_add(first))
                }
            };
            let wanted = Data::new(dtype, (0..rows).map(value));
            let got = engine.sequence(dtype, ramp, rows);
            check(engine, got, &wanted, None, format_args!("{ramp:?} as {wanted}"));
        }
    }
}

pub fn replace_nulls(target: &Target) {
    let engine = target.engine();
    for (dtype, seed, mut rng) in rounds(sized(16, 2)) {
        let data = any_data(&mut rng, dtype);
        let value = random_data(&mut rng, dtype, 1, NULLS[1 + usize::from(seed % 5 == 4)]);
        let column = upload_slice(engine, &data, seed as usize, seed % 3 == 2);
        let sources =
            (0..data.rows()).map(|row| if data.get(row).is_some() { row } else { data.rows() });
        let wanted = Data::join(&[&data, &value]).take(sources);
        let got = engine.replace_nulls(&column, &value.upload(engine));
        check(engine, got, &wanted, Some(&data), format_args!("seed {seed}, {data}"));
    }
}

pub fn dictionary_encode(target: &Target) {
    let engine = target.engine();
    for (dtype, seed, mut rng) in rounds(sized(8, 1)) {
        let rows = if seed == 4 { 140_000 } else { 1 + any_length(&mut rng) };
        let data = random_data(&mut rng, dtype, rows, NULLS[seed as usize % 4]);
        let what = format!("seed {seed}, encoding {data}");
        let plain = upload_slice(engine, &data, seed as usize, false);
        let encoded = succeed(engine.dictionary_encode(&plain), &what);
        check(engine, Ok(encoded.clone()), &data, None, &what);

        let Layout::Dictionary { values, .. } = encoded.layout() else {
            panic!("{what}: still plain")
        };
        let mut got = Data::download(engine, values, &what).values;
        let mut wanted: Vec<_> = (0..rows).filter_map(|row| data.get(row).cloned()).collect();
        if dtype.family() == Family::Float {
            got.sort_by_key(Value::bits);
            wanted.sort_by_key(Value::bits);
        } else {
            wanted.sort_by(|a, b| Key::of(Some(a)).cmp(&Key::of(Some(b))));
        }
        wanted.dedup();
        assert!(got == wanted, "{what}: {} values, wanted {} in order", got.len(), wanted.len());
    }
}

pub fn bad_arguments(target: &Target) {
    let engine = target.engine();
    let [ints, longs] =
        [DType::INT32, DType::INT64].map(|t| Data::integers(t, 0..3).upload(engine));
    let one_long = Data::integers(DType::INT64, [1]).upload(engine);
    let invalid = |result, text| check_error(result, "InvalidArgument", text, text);
    invalid(engine.slice(&ints, 2..4), "rows 2 to 4");
    invalid(engine.slice(&ints, std::ops::Range { start: 2, end: 1 }), "rows 2 to 1");
    invalid(engine.concatenate(&[]), "at least one column");
    invalid(engine.concatenate(&[ints.clone(), longs.clone()]), "column 1 is INT64");
    invalid(engine.repeat(&ints, 2), "3 rows");
    invalid(engine.replace_nulls(&longs, &longs), "3 rows");
    invalid(engine.replace_nulls(&ints, &one_long), "INT64");
    invalid(engine.sequence(DType::FLOAT64, RAMP, 1), "FLOAT64");
    invalid(engine.sort_order(&[ints], &[]), "at least one column");
    check_error(engine.sequence(DType::BOOL8, RAMP, 1), "Unsupported", "BOOL8", "sequence");

    let too_large = |result, text| check_error(result, "SizeOverflow", text, text);
    too_large(engine.sequence(DType::INT8, RAMP, MAX_ROWS + 1), "rows");
    too_large(engine.repeat(&one_long, MAX_ROWS + 1), "rows");
    let long_string =
        Data::new(DType::STRING, [Value::Text(vec![b'x'; 1 << 20].into())]).upload(engine);
    // The second total is small again modulo 2^32.
    for copies in [1 << 11, (1 << 12) + 1] {
        too_large(engine.repeat(&long_string, copies), "string bytes");
        too_large(engine.concatenate(&vec![long_string.clone(); copies]), "string bytes");
    }
}
