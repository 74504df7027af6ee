//! Logical types: what an expression knows of a value beyond how a column stores it.

use std::fmt;
use std::sync::Arc;

use super::op::Lane;
use crate::column::Column;
use crate::dtype::{DType, Element, Family, TypeId};
use crate::error::Result;
use crate::invalid;
use crate::nesting::MAX_DEPTH;

pub const MAX_PRECISION: i32 = 38;
/// The digits that 64 bits always hold.
pub(super) const LONG_PRECISION: i32 = 18;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type {
    dtype: DType,
    detail: Detail,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Detail {
    None,
    Precision(i32),
    /// A STRING of bytes, and not of characters.
    Binary,
    /// A timestamp that is an instant, and not what a clock shows.
    Zoned,
    /// With how deep they nest.
    Fields(Arc<[Field]>, usize),
    /// A list's, with how deep it nests.
    Element(Arc<Type>, usize),
}

impl Type {
    pub const BOOLEAN: Self = Self::plain(DType::BOOL8);
    pub const BYTE: Self = Self::plain(DType::INT8);
    pub const SHORT: Self = Self::plain(DType::INT16);
    pub const INT: Self = Self::plain(DType::INT32);
    pub const LONG: Self = Self::plain(DType::INT64);
    pub const FLOAT: Self = Self::plain(DType::FLOAT32);
    pub const DOUBLE: Self = Self::plain(DType::FLOAT64);
    pub const STRING: Self = Self::plain(DType::STRING);
    pub const BINARY: Self = Self { dtype: DType::STRING, detail: Detail::Binary };
    pub const DATE: Self = Self::plain(DType::plain(TypeId::TimestampDays));
    pub const TIMESTAMP_NTZ: Self = Self::plain(DType::plain(TypeId::TimestampMicroseconds));
    pub const TIMESTAMP: Self =
        Self { dtype: DType::plain(TypeId::TimestampMicroseconds), detail: Detail::Zoned };
    pub const INTERVAL: Self = Self::plain(DType::plain(TypeId::DurationMicroseconds));

    const fn plain(dtype: DType) -> Self {
        Self { dtype, detail: Detail::None }
    }

    /// Stored in 64 bits up to 18 digits, and in 128 beyond. `scale` counts the fraction's digits.
    pub fn decimal(precision: i32, scale: i32) -> Result<Self> {
        if !(1..=MAX_PRECISION).contains(&precision) || !(0..=precision).contains(&scale) {
            return Err(invalid!(
                "DECIMAL({precision}, {scale}) is not a type; use 1 to {MAX_PRECISION} digits, and \
                 a scale from 0 to that"
            ));
        }
        let stored = if precision > LONG_PRECISION { DType::decimal128 } else { DType::decimal64 };
        Ok(Self { dtype: stored(-scale), detail: Detail::Precision(precision) })
    }

    pub fn of_fields(fields: Vec<Field>) -> Result<Self> {
        let depth = depth_above(fields.iter().map(|field| &field.ty))?;
        Ok(Self { dtype: DType::STRUCT, detail: Detail::Fields(fields.into(), depth) })
    }

    /// A list that knows its elements, as a schema's must.
    pub fn list_of(element: Self) -> Result<Self> {
        let depth = depth_above([&element])?;
        Ok(Self { dtype: DType::LIST, detail: Detail::Element(element.into(), depth) })
    }

    /// The type that admits whatever a flat column of `dtype` or a list can hold. A decimal has as
    /// many digits as its element, and a timestamp has no zone.
    pub fn of_dtype(dtype: DType) -> Self {
        let detail = match (dtype.family(), dtype.element()) {
            (Family::Decimal, Some(Element::I32)) => Detail::Precision(10),
            (Family::Decimal, Some(Element::I64)) => Detail::Precision(19),
            (Family::Decimal, _) => Detail::Precision(MAX_PRECISION),
            _ => Detail::None,
        };
        Self { dtype, detail }
    }

    /// As [`Self::of_dtype`]. A struct's fields are named by their places, from `0`.
    pub fn of(column: &Column) -> Self {
        if column.dtype() != DType::STRUCT {
            return Self::of_dtype(column.dtype());
        }
        let field = |(at, field): (usize, _)| Field { name: at.to_string(), ty: Self::of(field) };
        let fields = column.stored_children().iter().enumerate().map(field).collect();
        Self::of_fields(fields).expect("a column is within the limit")
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn family(&self) -> Family {
        self.dtype.family()
    }

    /// `None` for lists and structs.
    pub fn lane(&self) -> Option<Lane> {
        Lane::of(self.dtype)
    }

    /// Empty unless it is a struct.
    pub fn fields(&self) -> &[Field] {
        if let Detail::Fields(fields, _) = &self.detail { fields } else { &[] }
    }

    /// `None` unless it is from [`Self::list_of`].
    pub fn element(&self) -> Option<&Self> {
        if let Detail::Element(element, _) = &self.detail { Some(element) } else { None }
    }

    pub fn is_zoned(&self) -> bool {
        self.detail == Detail::Zoned
    }

    /// Spark's numbers: signed integers, floats, and decimals whose scale is within their digits.
    pub fn is_number(&self) -> bool {
        self.family() == Family::Float || self.digits().is_some()
    }

    pub fn is_signed_integer(&self) -> bool {
        self.family() == Family::Integer && self.digits().is_some()
    }

    /// The precision and scale of a decimal, or of the one that Spark takes a signed integer for.
    pub fn digits(&self) -> Option<(i32, i32)> {
        let precision = match (&self.detail, self.dtype.id()) {
            (&Detail::Precision(precision), _) => precision,
            (_, TypeId::Int8) => 3,
            (_, TypeId::Int16) => 5,
            (_, TypeId::Int32) => 10,
            (_, TypeId::Int64) => 20,
            _ => return None,
        };
        let scale = self.dtype.scale().checked_neg()?;
        (0..=MAX_PRECISION).contains(&scale).then_some((precision.max(scale), scale))
    }
}

fn depth_above<'a>(children: impl IntoIterator<Item = &'a Type>) -> Result<usize> {
    let depth = |child: &Type| match child.detail {
        Detail::Fields(_, depth) | Detail::Element(_, depth) => depth,
        _ => 0,
    };
    match 1 + children.into_iter().map(depth).max().unwrap_or(0) {
        depth @ ..=MAX_DEPTH => Ok(depth),
        depth => Err(invalid!("the type nests {depth} deep; the limit is {MAX_DEPTH}")),
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.detail {
            Detail::Precision(precision) if self.digits().is_some() => {
                write!(f, "DECIMAL({precision}, {})", -self.dtype.scale())
            }
            Detail::None | Detail::Precision(_) => self.dtype.fmt(f),
            Detail::Element(element, _) => write!(f, "LIST<{element}>"),
            Detail::Binary => f.write_str("BINARY"),
            Detail::Zoned => write!(f, "{} with a zone", self.dtype),
            Detail::Fields(fields, _) => {
                let fields: Vec<_> =
                    fields.iter().map(|of| format!("{}: {}", of.name, of.ty)).collect();
                write!(f, "STRUCT<{}>", fields.join(", "))
            }
        }
    }
}
