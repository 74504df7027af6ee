//! cuDF's element-wise calls against naive references.

mod answers;
mod binary;
pub mod cases;
mod choosing;
mod strings;
mod unary;

use fastrand::Rng;
use warpfold::{Column, DType, Engine, Family, Operand};

pub use self::binary::{decimals, floats, integers, others, refusals, times};
pub use self::choosing::{chunks, flat, nested};
pub use self::strings::{dates, patterns, substrings};
pub use self::unary::of_types;
use crate::support::{Data, Nulls, Value, any_value, extremes, upload_slice};

/// An operand, as values and on the backend.
struct Input {
    /// With every row, for a scalar too.
    data: Data,
    column: Column,
    is_scalar: bool,
}

impl Input {
    /// Perhaps a slice, or a dictionary.
    fn column(engine: &Engine, rng: &mut Rng, data: Data) -> Self {
        let column = upload_slice(engine, &data, rng.usize(..10), rng.u8(..5) == 0);
        Self { data, column, is_scalar: false }
    }

    fn scalar(engine: &Engine, rng: &mut Rng, data: &Data) -> Self {
        let row = rng.usize(..data.rows());
        let column = data.take(row..=row).upload(engine);
        Self { data: data.take(std::iter::repeat_n(row, data.rows())), column, is_scalar: true }
    }

    fn either(engine: &Engine, rng: &mut Rng, data: Data) -> Self {
        match rng.u8(..4) {
            0 => Self::scalar(engine, rng, &data),
            _ => Self::column(engine, rng, data),
        }
    }

    fn operand(&self) -> Operand<'_> {
        if self.is_scalar { Operand::Scalar(&self.column) } else { Operand::Column(&self.column) }
    }
}

/// Extremes, small numbers that often tie, and any others; perhaps with nulls.
fn edgy_data(rng: &mut Rng, dtype: DType, rows: usize) -> Data {
    let value = |_| match (rng.u8(..3), dtype.family()) {
        (0, _) => rng.choice(extremes(dtype)).unwrap(),
        (1, Family::Float) => Value::from_float(dtype, f64::from(rng.i8(-24..24)) / 2.0),
        (1, family) if family != Family::String => Value::from_bits(dtype, rng.i128(-12..70)),
        _ => any_value(rng, dtype),
    };
    let data = Data::new(dtype, (0..rows).map(value));
    let nulls = if rng.bool() { Nulls::NoMask } else { Nulls::Percent(15) };
    Data { valid: nulls.mask(rng, rows), ..data }
}

fn data_of(dtype: DType, values: impl Iterator<Item = Option<Value>>) -> Data {
    let values: Vec<_> = values.collect();
    let valid = Some(values.iter().map(Option::is_some).collect());
    let filled = values.into_iter().map(|value| value.unwrap_or(Value::Int(0)));
    Data { valid, ..Data::new(dtype, filled) }
}

fn booleans(values: impl Iterator<Item = Option<bool>>) -> Data {
    data_of(DType::BOOL8, values.map(|value| value.map(|value| Value::Int(value.into()))))
}
