//! Logical types, and the machine elements that store them.

use std::fmt;

use crate::{Result, invalid};

/// How one fixed-width value is stored. Backends dispatch on this, never on the logical type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Element {
    pub const ALL: [Self; 11] = {
        use Element::*;
        [I8, I16, I32, I64, I128, U8, U16, U32, U64, F32, F64]
    };

    /// The size in bytes.
    pub const fn width(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
            Self::I128 => 16,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }
}

macro_rules! type_ids {
    ($($id:literal $variant:ident $name:literal $element:expr,)*) => {
        /// The discriminants are the IDs of Java's `DType.DTypeEnum`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum TypeId {
            $($variant = $id,)*
        }

        impl TypeId {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// `None` for types without a fixed width.
            pub const fn element(self) -> Option<Element> {
                use Element::*;
                match self {
                    $(Self::$variant => $element,)*
                }
            }
        }
    };
}

type_ids! {
    0 Empty "EMPTY" None,
    1 Int8 "INT8" Some(I8),
    2 Int16 "INT16" Some(I16),
    3 Int32 "INT32" Some(I32),
    4 Int64 "INT64" Some(I64),
    5 UInt8 "UINT8" Some(U8),
    6 UInt16 "UINT16" Some(U16),
    7 UInt32 "UINT32" Some(U32),
    8 UInt64 "UINT64" Some(U64),
    9 Float32 "FLOAT32" Some(F32),
    10 Float64 "FLOAT64" Some(F64),
    11 Bool8 "BOOL8" Some(U8),
    12 TimestampDays "TIMESTAMP_DAYS" Some(I32),
    13 TimestampSeconds "TIMESTAMP_SECONDS" Some(I64),
    14 TimestampMilliseconds "TIMESTAMP_MILLISECONDS" Some(I64),
    15 TimestampMicroseconds "TIMESTAMP_MICROSECONDS" Some(I64),
    16 TimestampNanoseconds "TIMESTAMP_NANOSECONDS" Some(I64),
    17 DurationDays "DURATION_DAYS" Some(I32),
    18 DurationSeconds "DURATION_SECONDS" Some(I64),
    19 DurationMilliseconds "DURATION_MILLISECONDS" Some(I64),
    20 DurationMicroseconds "DURATION_MICROSECONDS" Some(I64),
    21 DurationNanoseconds "DURATION_NANOSECONDS" Some(I64),
    22 Dictionary32 "DICTIONARY32" None,
    23 String "STRING" None,
    24 List "LIST" None,
    25 Decimal32 "DECIMAL32" Some(I32),
    26 Decimal64 "DECIMAL64" Some(I64),
    27 Decimal128 "DECIMAL128" Some(I128),
    28 Struct "STRUCT" None,
}

impl TypeId {
    pub fn from_id(id: i32) -> Result<Self> {
        let known = usize::try_from(id).ok().and_then(|at| Self::ALL.get(at));
        known.copied().ok_or_else(|| invalid!("type ID {id} is unknown; IDs run from 0 to 28"))
    }
}

/// The families of types that operations tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Integer,
    Float,
    Bool,
    Decimal,
    Timestamp,
    Duration,
    String,
    /// LIST and STRUCT.
    Nested,
}

/// The type of a column's values. A decimal's value is `unscaled * 10^scale`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DType {
    id: TypeId,
    scale: i32,
}

impl DType {
    pub const INT8: Self = Self::plain(TypeId::Int8);
    pub const INT16: Self = Self::plain(TypeId::Int16);
    pub const INT32: Self = Self::plain(TypeId::Int32);
    pub const INT64: Self = Self::plain(TypeId::Int64);
    pub const UINT8: Self = Self::plain(TypeId::UInt8);
    pub const UINT16: Self = Self::plain(TypeId::UInt16);
    pub const UINT32: Self = Self::plain(TypeId::UInt32);
    pub const UINT64: Self = Self::plain(TypeId::UInt64);
    pub const FLOAT32: Self = Self::plain(TypeId::Float32);
    pub const FLOAT64: Self = Self::plain(TypeId::Float64);
    pub const BOOL8: Self = Self::plain(TypeId::Bool8);
    pub const STRING: Self = Self::plain(TypeId::String);
    /// What a list or struct holds is told by its column's children.
    pub const LIST: Self = Self::plain(TypeId::List);
    pub const STRUCT: Self = Self::plain(TypeId::Struct);

    pub(crate) const fn plain(id: TypeId) -> Self {
        Self { id, scale: 0 }
    }

    pub const fn decimal32(scale: i32) -> Self {
        Self { id: TypeId::Decimal32, scale }
    }

    pub const fn decimal64(scale: i32) -> Self {
        Self { id: TypeId::Decimal64, scale }
    }

    pub const fn decimal128(scale: i32) -> Self {
        Self { id: TypeId::Decimal128, scale }
    }

    /// Refuses IDs that are no full type of value, and a scale on anything but a decimal.
    pub fn new(id: TypeId, scale: i32) -> Result<Self> {
        if id.element().is_none() && id != TypeId::String {
            return Err(invalid!(
                "type {} is not allowed; use a fixed-width type or STRING",
                id.name()
            ));
        }
        let dtype = Self { id, scale };
        if scale != 0 && dtype.family() != Family::Decimal {
            return Err(invalid!("{} has scale {scale}; only decimals have a scale", id.name()));
        }
        Ok(dtype)
    }

    pub const fn id(self) -> TypeId {
        self.id
    }

    pub const fn scale(self) -> i32 {
        self.scale
    }

    pub const fn is_nested(self) -> bool {
        matches!(self.family(), Family::Nested)
    }

    /// `None` for strings, lists and structs.
    pub const fn element(self) -> Option<Element> {
        self.id.element()
    }

    pub const fn family(self) -> Family {
        match self.id as i32 {
            1..=8 => Family::Integer,
            9..=10 => Family::Float,
            11 => Family::Bool,
            12..=16 => Family::Timestamp,
            17..=21 => Family::Duration,
            25..=27 => Family::Decimal,
            24 | 28 => Family::Nested,
            _ => Family::String,
        }
    }

    /// Nanoseconds in one unit of a timestamp or duration.
    pub const fn tick_nanos(self) -> Option<u64> {
        use TypeId::*;
        match self.id {
            TimestampDays | DurationDays => Some(86_400_000_000_000),
            TimestampSeconds | DurationSeconds => Some(1_000_000_000),
            TimestampMilliseconds | DurationMilliseconds => Some(1_000_000),
            TimestampMicroseconds | DurationMicroseconds => Some(1_000),
            TimestampNanoseconds | DurationNanoseconds => Some(1),
            _ => None,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.family() {
            Family::Decimal => write!(f, "{}(scale {})", self.id.name(), self.scale),
            _ => f.write_str(self.id.name()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_finds_its_type() {
        for &id in TypeId::ALL {
            assert_eq!(TypeId::from_id(id as i32), Ok(id));
        }
        for id in [-1, 29] {
            assert!(TypeId::from_id(id).unwrap_err().to_string().contains(&format!("ID {id}")));
        }
    }

    #[test]
    fn only_types_of_values_are_allowed_and_only_decimals_have_a_scale() {
        for id in [TypeId::Empty, TypeId::Dictionary32, TypeId::List, TypeId::Struct] {
            assert!(DType::new(id, 0).unwrap_err().to_string().contains(id.name()));
        }
        let scaled = TypeId::ALL.iter().filter_map(|&id| DType::new(id, -2).ok());
        assert!(scaled.eq([DType::decimal32(-2), DType::decimal64(-2), DType::decimal128(-2)]));
    }
}
