//! Which Arrow type is which of ours.

use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, DataType, TimeUnit};
use warpfold_core::{invalid, unsupported};

use crate::{DType, Error, Family, MAX_DEPTH, Result, TypeId};

/// A decimal of ours is bounded by its storage, so it is given Arrow's greatest precision.
const PRECISION: u8 = 38;

/// The types that are stored alike on both sides. The first for a [`TypeId`] is the one exported.
const ALIKE: &[(TypeId, DataType)] = &[
    (TypeId::Int8, DataType::Int8),
    (TypeId::Int16, DataType::Int16),
    (TypeId::Int32, DataType::Int32),
    (TypeId::Int64, DataType::Int64),
    (TypeId::UInt8, DataType::UInt8),
    (TypeId::UInt16, DataType::UInt16),
    (TypeId::UInt32, DataType::UInt32),
    (TypeId::UInt64, DataType::UInt64),
    (TypeId::Float32, DataType::Float32),
    (TypeId::Float64, DataType::Float64),
    (TypeId::TimestampDays, DataType::Date32),
    (TypeId::TimestampSeconds, DataType::Timestamp(TimeUnit::Second, None)),
    (TypeId::TimestampMilliseconds, DataType::Timestamp(TimeUnit::Millisecond, None)),
    (TypeId::TimestampMicroseconds, DataType::Timestamp(TimeUnit::Microsecond, None)),
    (TypeId::TimestampNanoseconds, DataType::Timestamp(TimeUnit::Nanosecond, None)),
    (TypeId::DurationSeconds, DataType::Duration(TimeUnit::Second)),
    (TypeId::DurationMilliseconds, DataType::Duration(TimeUnit::Millisecond)),
    (TypeId::DurationMicroseconds, DataType::Duration(TimeUnit::Microsecond)),
    (TypeId::DurationNanoseconds, DataType::Duration(TimeUnit::Nanosecond)),
    (TypeId::TimestampMilliseconds, DataType::Date64),
    (TypeId::DurationMicroseconds, DataType::Time64(TimeUnit::Microsecond)),
    (TypeId::DurationNanoseconds, DataType::Time64(TimeUnit::Nanosecond)),
];

/// The type that a schema describes. Its outermost `free_levels` do not count as nesting.
pub(super) fn read(schema: &FFI_ArrowSchema, free_levels: usize) -> Result<DataType> {
    if schema.release().is_none() {
        return Err(invalid!("the Arrow schema has been released"));
    }
    check_depth(schema, MAX_DEPTH + free_levels)?;
    DataType::try_from(schema).map_err(bad_schema)
}

/// Arrow's parser recurses without a bound.
fn check_depth(schema: &FFI_ArrowSchema, levels: usize) -> Result<()> {
    let below = |child| match levels.checked_sub(1) {
        Some(levels) => check_depth(child, levels),
        None => Err(invalid!("the Arrow type nests deeper than the limit of {MAX_DEPTH}")),
    };
    schema.children().chain(schema.dictionary()).try_for_each(below)
}

/// Our fixed-width type for values that Arrow stores as we do.
pub(super) fn fixed_width(data_type: &DataType) -> Result<DType> {
    let alike = match *data_type {
        DataType::Decimal32(_, scale) => return Ok(DType::decimal32(-i32::from(scale))),
        DataType::Decimal64(_, scale) => return Ok(DType::decimal64(-i32::from(scale))),
        DataType::Decimal128(_, scale) => return Ok(DType::decimal128(-i32::from(scale))),
        DataType::Timestamp(unit, _) => &DataType::Timestamp(unit, None),
        _ => data_type,
    };
    match ALIKE.iter().find(|(_, arrow)| arrow == alike) {
        Some(&(id, _)) => DType::new(id, 0),
        None => Err(unsupported!("no column type holds Arrow's {data_type}; cast it first")),
    }
}

/// The type to which fixed-width values are cast for export, and Arrow's name for it. Arrow has no
/// duration in days, and its Java library misreads decimals of under 128 bits.
pub(super) fn exported(dtype: DType) -> Result<(DType, DataType)> {
    if dtype.family() == Family::Decimal {
        let scale = i8::try_from(-i64::from(dtype.scale()))
            .map_err(|_| unsupported!("Arrow cannot hold {dtype}; use a scale from -127 to 128"))?;
        return Ok((DType::decimal128(dtype.scale()), DataType::Decimal128(PRECISION, scale)));
    }
    let id = match dtype.id() {
        TypeId::DurationDays => TypeId::DurationSeconds,
        id => id,
    };
    match ALIKE.iter().find(|&&(ours, _)| ours == id) {
        Some((_, arrow)) => Ok((DType::new(id, 0)?, arrow.clone())),
        None => Err(unsupported!("Arrow cannot hold {dtype}")),
    }
}

/// The Arrow type that a column's strings are exported as, those in its lists and structs too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StringFormat {
    /// A string that is not UTF-8 is refused.
    #[default]
    Utf8,
    Binary,
}

pub(super) fn bad_schema(error: ArrowError) -> Error {
    invalid!("the Arrow schema is malformed: {error}")
}
