//! Constants.

use std::fmt;

use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr as Typed, Type};
use warpfold_core::{Result, invalid};

use crate::value::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    Null,
    Integer(i128),
    /// The bits of a double.
    Float(u64),
    Bytes(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Literal {
    pub(crate) ty: Type,
    pub(crate) scalar: Scalar,
}

impl Literal {
    pub fn null(ty: Type) -> Self {
        Self { ty, scalar: Scalar::Null }
    }

    /// Of any type that is stored as an integer: a date's days, or a timestamp's microseconds.
    pub fn stored(value: i128, ty: Type) -> Self {
        Self { ty, scalar: Scalar::Integer(value) }
    }

    /// `decimal(150, 2)` is 1.50.
    pub fn decimal(unscaled: i128, scale: i32) -> Result<Self> {
        let digits = unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as i32 + 1;
        Ok(Self::stored(unscaled, Type::decimal(digits.max(scale), scale)?))
    }

    /// Of the Gregorian calendar.
    pub fn date(year: i32, month: u32, day: u32) -> Result<Self> {
        let first_of = |year: i128, month: i128| {
            let (year, from_march) = (year - i128::from(month <= 2), (month + 9) % 12);
            let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
            365 * year + leap_days + (153 * from_march + 2) / 5 - 719_468
        };
        let (wide_year, wide_month) = (i128::from(year), i128::from(month));
        let days = first_of(wide_year, wide_month) + i128::from(day) - 1;
        let next = first_of(wide_year + wide_month / 12, wide_month % 12 + 1);
        if !(1..=12).contains(&month) || day == 0 || days >= next {
            return Err(invalid!("{year}-{month:02}-{day:02} is not a date"));
        }
        Ok(Self::stored(days, Type::DATE))
    }

    pub(crate) fn typed(&self) -> Result<Typed> {
        let ty = &self.ty;
        let typed = match &self.scalar {
            Scalar::Null => Typed::null(ty)?,
            &Scalar::Integer(value) => Typed::integer(value, ty)?,
            &Scalar::Float(bits) if *ty == Type::DOUBLE => Typed::double(f64::from_bits(bits)),
            &Scalar::Float(bits) if *ty == Type::FLOAT => Typed::float(f64::from_bits(bits) as f32),
            Scalar::Bytes(bytes) if ty.family() == Family::String => {
                Typed::binary(bytes)?.with_type(ty.clone())
            }
            _ => return Err(invalid!("the literal {self} is not of type {ty}")),
        };
        Ok(typed.named(&self.to_string()))
    }
}

/// A Bloom filter has millions of bytes.
const MOST_PRINTED: usize = 1 << 10;

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.scalar {
            Scalar::Null => Value::Null.fmt(f),
            &Scalar::Integer(value) => Value::of_integer(&self.ty, value).fmt(f),
            &Scalar::Float(bits) if self.ty == Type::FLOAT => {
                Value::Float(f64::from_bits(bits) as f32).fmt(f)
            }
            &Scalar::Float(bits) => Value::Double(f64::from_bits(bits)).fmt(f),
            Scalar::Bytes(bytes) if self.ty == Type::BINARY && bytes.len() > MOST_PRINTED => {
                write!(f, "<{} bytes>", bytes.len())
            }
            Scalar::Bytes(bytes) if self.ty == Type::BINARY => Value::Binary(bytes.clone()).fmt(f),
            Scalar::Bytes(bytes) => write!(f, "{:?}", String::from_utf8_lossy(bytes)),
        }
    }
}

macro_rules! literals {
    ($($from:ty => $ty:ident, $scalar:expr;)*) => {$(
        impl From<$from> for Literal {
            fn from(value: $from) -> Self {
                let scalar: fn($from) -> Scalar = $scalar;
                Self { ty: Type::$ty, scalar: scalar(value) }
            }
        }
    )*};
}

literals! {
    bool => BOOLEAN, |value| Scalar::Integer(value.into());
    i8 => BYTE, |value| Scalar::Integer(value.into());
    i16 => SHORT, |value| Scalar::Integer(value.into());
    i32 => INT, |value| Scalar::Integer(value.into());
    i64 => LONG, |value| Scalar::Integer(value.into());
    f32 => FLOAT, |value| Scalar::Float(f64::from(value).to_bits());
    f64 => DOUBLE, |value| Scalar::Float(value.to_bits());
    &str => STRING, |value| Scalar::Bytes(value.into());
    &[u8] => BINARY, |value| Scalar::Bytes(value.into());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_must_exist() {
        for (year, month, day) in [(2000, 2, 29), (1998, 12, 31), (1, 1, 1)] {
            let text = Literal::date(year, month, day).unwrap().to_string();
            assert_eq!(text, format!("{year:04}-{month:02}-{day:02}"));
        }
        for (year, month, day) in [(1900, 2, 29), (2000, 13, 1), (2000, 0, 1), (2000, 12, 32)] {
            assert!(Literal::date(year, month, day).is_err());
        }
    }
}
