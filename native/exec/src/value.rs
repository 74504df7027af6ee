//! Single values on the host, and how they print.

use std::fmt;

use warpfold_core::dtype::Family;
use warpfold_core::expr::Type;
use warpfold_core::{Backend, Column, DType, Result};
use warpfold_ops::nested::{children, list_offsets};
use warpfold_ops::transfer::{Part, export};

const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;
/// A decimal whose point is further away than this prints with an exponent.
const MOST_PLACES: i64 = 76;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f32),
    Double(f64),
    /// `scale` counts the fraction's digits.
    Decimal {
        unscaled: i128,
        scale: i64,
    },
    /// Bytes that are not UTF-8 have been replaced.
    Text(String),
    Binary(Vec<u8>),
    /// Days since 1970.
    Date(i32),
    /// Nanoseconds since 1970: an instant if it is zoned, or else what a clock shows.
    Timestamp {
        nanos: i128,
        is_zoned: bool,
    },
    /// Nanoseconds.
    Interval(i128),
    List(Vec<Self>),
    Struct(Vec<Self>),
}

impl Value {
    /// Of a type that is stored as an integer.
    pub(crate) fn of_integer(ty: &Type, stored: i128) -> Self {
        let nanos = stored.saturating_mul(ty.dtype().tick_nanos().unwrap_or(0).into());
        match ty.family() {
            Family::Bool => Self::Bool(stored != 0),
            Family::Decimal => {
                Self::Decimal { unscaled: stored, scale: -i64::from(ty.dtype().scale()) }
            }
            Family::Timestamp if *ty == Type::DATE => Self::Date(stored as i32),
            Family::Timestamp => Self::Timestamp { nanos, is_zoned: ty.is_zoned() },
            Family::Duration => Self::Interval(nanos),
            _ => Self::Integer(stored),
        }
    }

    /// Of a flat type, from the bytes of one row.
    pub(crate) fn of_bytes(ty: &Type, bytes: &[u8]) -> Self {
        match ty.dtype() {
            DType::STRING if *ty == Type::BINARY => Self::Binary(bytes.into()),
            DType::STRING => Self::Text(String::from_utf8_lossy(bytes).into()),
            DType::FLOAT32 => Self::Float(bytemuck::pod_read_unaligned(bytes)),
            DType::FLOAT64 => Self::Double(bytemuck::pod_read_unaligned(bytes)),
            dtype => {
                let is_signed = dtype.element().is_some_and(|element| !element.is_unsigned());
                let is_negative = is_signed && bytes[bytes.len() - 1] >= 0x80;
                let mut wide = [if is_negative { 0xFF } else { 0 }; 16];
                wide[..bytes.len()].copy_from_slice(bytes);
                Self::of_integer(ty, i128::from_le_bytes(wide))
            }
        }
    }
}

/// Every row of a column that is stored as `ty` says.
pub fn read(backend: &dyn Backend, column: &Column, ty: &Type) -> Result<Vec<Value>> {
    let (rows, mut parts) = (column.rows(), [Vec::new(), Vec::new(), Vec::new()]);
    let mut download = |column: &Column, only: Option<Part>| {
        export(backend, column, &mut |part, _, chunk| {
            parts[only.unwrap_or(part) as usize].extend_from_slice(chunk);
            Ok(())
        })
    };
    if column.dtype().is_nested() {
        download(&Column::of_fields(rows, Vec::new(), column.validity().cloned()), None)?;
    } else {
        download(column, None)?;
    }
    if column.dtype() == DType::LIST {
        download(&list_offsets(backend, column)?, Some(Part::Offsets))?;
    }
    let types = ty.element().into_iter().chain(ty.fields().iter().map(|field| &field.ty));
    let below = children(backend, column)?;
    let below = below.iter().zip(types).map(|(child, ty)| read(backend, child, ty));
    let below = below.collect::<Result<Vec<_>>>()?;
    let [bytes, offsets, mask] =
        [Part::Values, Part::Offsets, Part::Validity].map(|part| &parts[part as usize]);
    let offsets: Vec<u32> = bytemuck::pod_collect_to_vec(offsets);
    let range = |row: usize| match column.dtype().element() {
        Some(element) => row * element.width()..(row + 1) * element.width(),
        None => offsets[row] as usize..offsets[row + 1] as usize,
    };
    let value = |row: usize| match column.dtype() {
        _ if mask.get(row / 8).is_some_and(|bits| bits >> (row % 8) & 1 == 0) => Value::Null,
        DType::LIST => Value::List(below[0][range(row)].into()),
        DType::STRUCT => Value::Struct(below.iter().map(|field| field[row].clone()).collect()),
        _ => Value::of_bytes(ty, &bytes[range(row)]),
    };
    Ok((0..rows).map(value).collect())
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined =
            |values: &[Self]| values.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value) => f.write_str(&format!("{value:?}").replace("inf", "Infinity")),
            Self::Double(value) => f.write_str(&format!("{value:?}").replace("inf", "Infinity")),
            &Self::Decimal { unscaled, scale: scale @ 1..=MOST_PLACES } => {
                let digits = format!("{:01$}", unscaled.unsigned_abs(), scale as usize + 1);
                let (whole, fraction) = digits.split_at(digits.len() - scale as usize);
                write!(f, "{}{whole}.{fraction}", if unscaled < 0 { "-" } else { "" })
            }
            Self::Decimal { unscaled, scale: 0 } => write!(f, "{unscaled}"),
            Self::Decimal { unscaled, scale } => write!(f, "{unscaled}E{:+}", -scale),
            Self::Text(text) => f.write_str(text),
            Self::Binary(bytes) => {
                f.write_str("0x")?;
                bytes.iter().try_for_each(|byte| write!(f, "{byte:02X}"))
            }
            &Self::Date(days) => write_date(f, days.into()),
            &Self::Timestamp { nanos, is_zoned } => {
                write_date(f, nanos.div_euclid(DAY))?;
                f.write_str("T")?;
                write_time(f, nanos.rem_euclid(DAY))?;
                f.write_str(if is_zoned { "Z" } else { "" })
            }
            &Self::Interval(nanos) => {
                write!(f, "{}{}d ", if nanos < 0 { "-" } else { "" }, (nanos / DAY).abs())?;
                write_time(f, (nanos % DAY).abs())
            }
            Self::List(values) => write!(f, "[{}]", joined(values)),
            Self::Struct(values) => write!(f, "{{{}}}", joined(values)),
        }
    }
}

/// Counts in eras of 400 years that start in March, so that a leap day ends its year.
fn write_date(f: &mut fmt::Formatter<'_>, days: i128) -> fmt::Result {
    let (era, of_era) =
        ((days + 719_468).div_euclid(146_097), (days + 719_468).rem_euclid(146_097));
    let year = (of_era - of_era / 1460 + of_era / 36_524 - of_era / 146_096) / 365;
    let of_year = of_era - (365 * year + year / 4 - year / 100);
    let from_march = (5 * of_year + 2) / 153;
    let (day, month) = (of_year - (153 * from_march + 2) / 5 + 1, (from_march + 2) % 12 + 1);
    let year = 400 * era + year + i128::from(month <= 2);
    write!(f, "{}{:04}-{month:02}-{day:02}", if year < 0 { "-" } else { "" }, year.abs())
}

fn write_time(f: &mut fmt::Formatter<'_>, nanos: i128) -> fmt::Result {
    let seconds = nanos / SECOND;
    write!(f, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    f.write_str(format!(".{:09}", nanos % SECOND).trim_end_matches('0').trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_print_in_full() {
        let printed = [
            (Value::Date(11_016), "2000-02-29"),
            (Value::Date(-719_529), "-0001-12-31"),
            (Value::Timestamp { nanos: -SECOND / 2, is_zoned: true }, "1969-12-31T23:59:59.5Z"),
            (Value::Interval(-DAY - 70 * SECOND), "-1d 00:01:10"),
            (Value::Decimal { unscaled: -5, scale: 2 }, "-0.05"),
            (Value::Decimal { unscaled: 5, scale: -2 }, "5E+2"),
            (Value::Double(f64::NEG_INFINITY), "-Infinity"),
            (Value::List(vec![Value::Binary(vec![10]), Value::Null]), "[0x0A, null]"),
        ];
        for (value, text) in printed {
            assert_eq!(value.to_string(), text);
        }
    }
}
