//! A file's schema as lists, structs and values, whichever of the format's layouts it uses.

use parquet::basic::{ConvertedType, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::schema::types::{SchemaDescriptor, Type as FileType};
use warpfold_core::expr::{Field, MAX_PRECISION, Type};
use warpfold_core::{DType, MAX_DEPTH, TypeId};

/// Which types a file's columns are given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Typing {
    /// Unsigned integers take the next signed type, decimals at least 64 bits, and timestamps
    /// microseconds. Nanoseconds without a zone stay as they are.
    #[default]
    Spark,
    /// The closest to what is stored. INT96 is in nanoseconds.
    Cudf,
}

/// What the values of a leaf mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Boolean,
    Integer {
        bits: u32,
        signed: bool,
    },
    Float,
    Double,
    Decimal {
        precision: i32,
        scale: i32,
    },
    Date,
    /// With the nanoseconds in a tick.
    Time(u64),
    Timestamp {
        tick: u64,
        zoned: bool,
    },
    Int96,
    Text,
    Binary,
    /// Every value is null.
    Nothing,
}

/// Which entries of a leaf's levels are the rows of a node above it, and which of those are valid.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Levels {
    /// A row repeats at this level or a lower one,
    pub repetition: u8,
    /// and is defined to this one at least.
    pub present: u8,
    pub valid: u8,
}

impl Levels {
    pub fn has_row(self, (repetition, definition): (u8, u8)) -> bool {
        repetition <= self.repetition && definition >= self.present
    }

    /// Of the elements of a list that has these.
    pub fn of_elements(self) -> Self {
        Self { repetition: self.repetition + 1, present: self.valid + 1, valid: self.valid + 1 }
    }
}

#[derive(Debug)]
pub(crate) struct Node {
    pub name: String,
    pub levels: Levels,
    /// The first leaf at or below it.
    pub leaf: usize,
    pub shape: Shape,
}

#[derive(Debug)]
pub(crate) enum Shape {
    Leaf(Meaning),
    List(Box<Node>),
    Struct(Vec<Node>),
    /// With the name of what we lack.
    Refused(String),
}

impl Node {
    pub fn field(&self, typing: Typing) -> Field {
        let ty = match &self.shape {
            Shape::Leaf(meaning) => Ok(meaning.ty(typing)),
            Shape::List(element) => Type::list_of(element.field(typing).ty),
            Shape::Struct(fields) => {
                Type::of_fields(fields.iter().map(|field| field.field(typing)).collect())
            }
            Shape::Refused(_) => Ok(Type::BINARY),
        };
        Field { name: self.name.clone(), ty: ty.expect("what nests too deep is refused") }
    }
}

impl Meaning {
    pub fn ty(self, typing: Typing) -> Type {
        use TypeId::*;
        let plain = |id| Type::of_dtype(DType::new(id, 0).expect("a fixed-width type"));
        let decimal = |precision, scale| Type::decimal(precision, scale).expect("it was checked");
        let of_tick = |tick, ids: [TypeId; 3]| plain(ids[2 - u64::ilog10(tick) as usize / 3]);
        let of_bits = |bits, ids: [TypeId; 4]| plain(ids[u32::ilog2(bits) as usize - 3]);
        match (self, typing) {
            (Self::Boolean, _) => Type::BOOLEAN,
            (Self::Integer { bits, signed: true }, _) => of_bits(bits, [Int8, Int16, Int32, Int64]),
            (Self::Integer { bits, .. }, Typing::Cudf) => {
                of_bits(bits, [UInt8, UInt16, UInt32, UInt64])
            }
            (Self::Integer { bits: 64, .. }, _) => decimal(20, 0),
            (Self::Integer { bits, .. }, _) => of_bits(2 * bits, [Int8, Int16, Int32, Int64]),
            (Self::Float, _) => Type::FLOAT,
            (Self::Double, _) => Type::DOUBLE,
            (Self::Decimal { precision: ..=9, scale }, Typing::Cudf) => {
                Type::of_dtype(DType::decimal32(-scale))
            }
            (Self::Decimal { precision, scale }, _) => decimal(precision, scale),
            (Self::Date, _) => Type::DATE,
            (Self::Time(tick), _) => {
                of_tick(tick, [DurationMilliseconds, DurationMicroseconds, DurationNanoseconds])
            }
            (Self::Timestamp { zoned: true, .. } | Self::Int96, Typing::Spark)
            | (Self::Timestamp { zoned: true, tick: 1_000 }, _) => Type::TIMESTAMP,
            (Self::Timestamp { tick: 1_000.., .. }, Typing::Spark) => Type::TIMESTAMP_NTZ,
            (Self::Timestamp { tick, .. }, _) => {
                of_tick(tick, [TimestampMilliseconds, TimestampMicroseconds, TimestampNanoseconds])
            }
            (Self::Int96, _) => plain(TimestampNanoseconds),
            (Self::Text, _) => Type::STRING,
            (Self::Binary, _) => Type::BINARY,
            (Self::Nothing, _) => Type::INT,
        }
    }

    /// Or the name of what we lack. The crate has checked that the annotation suits the type.
    fn of(leaf: &FileType) -> Result<Self, String> {
        use ConvertedType as C;
        let tick = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        let integer = |bits, signed| Self::Integer { bits, signed };
        let info = leaf.get_basic_info();
        Ok(match (info.logical_type_ref(), info.converted_type(), leaf.get_physical_type()) {
            (Some(LogicalType::Timestamp(of)), ..) => {
                Self::Timestamp { tick: tick(&of.unit), zoned: of.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Time(of)), ..) => Self::Time(tick(&of.unit)),
            (Some(LogicalType::Unknown), ..) => Self::Nothing,
            (Some(LogicalType::Float16), ..) => return Err("FLOAT16".into()),
            (_, C::INTERVAL, _) => return Err("INTERVAL".into()),
            (_, C::DECIMAL, _) => match (leaf.get_precision(), leaf.get_scale()) {
                (precision @ 1..=MAX_PRECISION, scale) if (0..=precision).contains(&scale) => {
                    Self::Decimal { precision, scale }
                }
                (precision, scale) => return Err(format!("DECIMAL({precision}, {scale})")),
            },
            (_, C::DATE, _) => Self::Date,
            (_, C::TIME_MILLIS, _) => Self::Time(1_000_000),
            (_, C::TIME_MICROS, _) => Self::Time(1_000),
            (_, C::TIMESTAMP_MILLIS, _) => Self::Timestamp { tick: 1_000_000, zoned: true },
            (_, C::TIMESTAMP_MICROS, _) => Self::Timestamp { tick: 1_000, zoned: true },
            (_, C::UTF8 | C::ENUM | C::JSON, _) => Self::Text,
            (_, C::INT_8, _) => integer(8, true),
            (_, C::INT_16, _) => integer(16, true),
            (_, C::UINT_8, _) => integer(8, false),
            (_, C::UINT_16, _) => integer(16, false),
            (_, C::UINT_32, _) => integer(32, false),
            (_, C::UINT_64, _) => integer(64, false),
            (.., Physical::BOOLEAN) => Self::Boolean,
            (.., Physical::INT32) => integer(32, true),
            (.., Physical::INT64) => integer(64, true),
            (.., Physical::INT96) => Self::Int96,
            (.., Physical::FLOAT) => Self::Float,
            (.., Physical::DOUBLE) => Self::Double,
            (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Self::Binary,
        })
    }
}

pub(crate) fn columns(schema: &SchemaDescriptor) -> Vec<Node> {
    fields_of(schema.root_schema(), Place::default())
}

#[derive(Clone, Copy, Default)]
struct Place {
    levels: Levels,
    leaf: usize,
    /// The lists and structs above.
    depth: usize,
}

impl Place {
    fn node(self, of: &FileType, shape: Shape) -> Node {
        let is_too_deep = self.depth >= MAX_DEPTH && !matches!(shape, Shape::Leaf(_));
        let shape = match is_too_deep {
            true => Shape::Refused(format!("nesting past {MAX_DEPTH} levels")),
            false => shape,
        };
        Node { name: of.name().into(), levels: self.levels, leaf: self.leaf, shape }
    }

    /// Of the elements of a list that is here.
    fn repeated(self) -> Self {
        Self { levels: self.levels.of_elements(), depth: self.depth + 1, ..self }
    }
}

fn leaves(of: &FileType) -> usize {
    if of.is_primitive() { 1 } else { of.get_fields().iter().map(|field| leaves(field)).sum() }
}

fn fields_of(group: &FileType, mut place: Place) -> Vec<Node> {
    let fields = group.get_fields().iter().map(|of| {
        let node = field(of, place);
        place.leaf += leaves(of);
        node
    });
    fields.collect()
}

fn field(of: &FileType, mut place: Place) -> Node {
    match of.get_basic_info().repetition() {
        Repetition::REQUIRED => value(of, place),
        Repetition::OPTIONAL => {
            place.levels.valid += 1;
            value(of, place)
        }
        Repetition::REPEATED => place.node(of, Shape::List(value(of, place.repeated()).into())),
    }
}

/// `place` already allows for its repetition.
fn value(of: &FileType, place: Place) -> Node {
    if of.is_primitive() {
        return place.node(of, Meaning::of(of).map_or_else(Shape::Refused, Shape::Leaf));
    }
    let info = of.get_basic_info();
    let shape = match (info.logical_type_ref(), info.converted_type(), of.get_fields()) {
        _ if leaves(of) == 0 => Shape::Refused("a struct without fields".into()),
        (Some(LogicalType::Variant(_)), ..) => Shape::Refused("VARIANT".into()),
        (_, ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, _) => Shape::Refused("a map".into()),
        (_, ConvertedType::LIST, [repeated]) if is_repeated(repeated) => {
            Shape::List(element(of.name(), repeated, place.repeated()).into())
        }
        _ => Shape::Struct(fields_of(of, Place { depth: place.depth + 1, ..place })),
    };
    place.node(of, shape)
}

/// In the standard layout, a list's repeated group only wraps the element. In the older ones it is
/// the element.
fn element(list: &str, repeated: &FileType, place: Place) -> Node {
    let name = repeated.name();
    let is_legacy_name = name == "array" || name.strip_suffix("_tuple") == Some(list);
    match repeated.is_group().then(|| repeated.get_fields()) {
        Some([only]) if !is_legacy_name && !is_repeated(only) => field(only, place),
        _ => value(repeated, place),
    }
}

fn is_repeated(of: &FileType) -> bool {
    of.get_basic_info().repetition() == Repetition::REPEATED
}
