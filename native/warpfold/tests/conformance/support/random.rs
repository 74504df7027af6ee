//! Seeded data that leans toward edges.

use fastrand::Rng;
use warpfold::{Column, DType, Engine, Family};

use super::{Data, Value, bits_of, range_of, succeed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nulls {
    NoMask,
    /// A mask in which each row is null with this chance.
    Percent(u8),
}

impl Nulls {
    pub fn mask(self, rng: &mut Rng, rows: usize) -> Option<Vec<bool>> {
        let Self::Percent(percent) = self else { return None };
        Some((0..rows).map(|_| rng.u8(..100) >= percent).collect())
    }
}

/// The values that an implementation might reserve, or treat apart.
pub fn extremes(dtype: DType) -> Vec<Value> {
    let floats = |edges: &[i128]| {
        let signs = [0, 1 << (bits_of(dtype) - 1)];
        edges
            .iter()
            .flat_map(|bits| signs.map(|sign| Value::from_bits(dtype, bits | sign)))
            .collect()
    };
    match dtype {
        DType::STRING => [&b""[..], b"\0", b"\0\0", b"\xFF", &[0xFF; 8], &[0; 8], &[0xFF; 16]]
            .map(|bytes| Value::Text(bytes.into()))
            .to_vec(),
        DType::FLOAT32 => floats(&[
            0,
            0x7FFF_FFFF,
            0x7FC << 20,
            0x7F80_0001,
            0x7F8 << 20,
            0x7F7F_FFFF,
            1,
            1 << 23,
        ]),
        DType::FLOAT64 => {
            let infinity = 0x7FF << 52;
            floats(&[
                0,
                i64::MAX.into(),
                0x7FF8 << 48,
                infinity + 1,
                infinity,
                infinity - 1,
                1,
                1 << 52,
            ])
        }
        _ => {
            let (least, most) = range_of(dtype).into_inner();
            let edges = [0, -1, least, most, 1, least + 1, most - 1, most / 2 + 1];
            edges.map(|bits| Value::from_bits(dtype, bits)).to_vec()
        }
    }
}

pub fn any_value(rng: &mut Rng, dtype: DType) -> Value {
    if rng.u8(..16) == 0 {
        return rng.choice(extremes(dtype)).unwrap();
    }
    match dtype.family() {
        Family::String => {
            let longest = rng.choice([3, 3, 10, 20, 70]).unwrap();
            let (shared, own) = (rng.usize(..longest), rng.usize(..4));
            let ending = (0..own).map(|_| rng.choice([0, 1, b'a', 0x7F, 0x80, 0xFF]).unwrap());
            Value::Text(std::iter::repeat_n(b'a', shared).chain(ending).collect())
        }
        Family::Float if rng.bool() => {
            let digits = rng.i64(..) >> rng.u32(..64);
            Value::parse_float(dtype, &format!("{digits}e{}", rng.i32(-20..6)))
        }
        Family::Float => Value::from_bits(dtype, rng.i128(..)),
        // Every magnitude is as likely as any other, and the full width more so.
        _ => {
            let unused = if rng.bool() { 0 } else { rng.u32(..bits_of(dtype)) };
            Value::from_bits(dtype, rng.i128(..) >> (128 - bits_of(dtype) + unused))
        }
    }
}

pub fn random_data(rng: &mut Rng, dtype: DType, rows: usize, nulls: Nulls) -> Data {
    let data = Data::new(dtype, (0..rows).map(|_| any_value(rng, dtype)));
    Data { valid: nulls.mask(rng, rows), ..data }
}

/// The data as a slice that starts `offset` rows into a longer column; with 0, as a whole column.
pub fn upload_slice(engine: &Engine, data: &Data, offset: usize, dictionary: bool) -> Column {
    let rows = data.rows();
    let offset = if rows == 0 { 0 } else { offset };
    // The rows around are copies of others, so reading one gives a wrong answer but no new type.
    let around = (0..offset).map(|row| row * 7 % rows);
    let mut column = data.take(around.clone().chain(0..rows).chain(around)).upload(engine);
    if dictionary {
        column = succeed(engine.dictionary_encode(&column), format_args!("encoding {data}"));
    }
    if offset == 0 {
        return column;
    }
    succeed(engine.slice(&column, offset..offset + rows), format_args!("slicing {data}"))
}
