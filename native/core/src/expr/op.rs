//! The primitives of expressions. None can fail, or knows of nulls: any operands give some value.

use crate::dtype::{DType, Element, Family};

/// What a value is held in. An integer is in a lane that holds all of its type's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Lane {
    Bool,
    I32,
    I64,
    I128,
    I256,
    F32,
    F64,
    /// Some of the bytes of an input.
    Text,
}

impl Lane {
    pub const COUNT: usize = Self::Text as usize + 1;

    /// `None` for lists and structs.
    pub fn of(dtype: DType) -> Option<Self> {
        match dtype.family() {
            Family::Bool => Some(Self::Bool),
            Family::String => Some(Self::Text),
            _ => dtype.element().map(Self::of_element),
        }
    }

    pub const fn of_element(element: Element) -> Self {
        use Element::*;
        match element {
            I8 | I16 | I32 | U8 | U16 => Self::I32,
            I64 | U32 => Self::I64,
            I128 | U64 => Self::I128,
            F32 => Self::F32,
            F64 => Self::F64,
        }
    }

    /// The type of a column that holds its values, if there is one.
    pub const fn dtype(self) -> Option<DType> {
        Some(match self {
            Self::Bool => DType::BOOL8,
            Self::I32 => DType::INT32,
            Self::I64 => DType::INT64,
            Self::I128 => DType::decimal128(0),
            Self::I256 => return None,
            Self::F32 => DType::FLOAT32,
            Self::F64 => DType::FLOAT64,
            Self::Text => DType::STRING,
        })
    }

    /// In bytes.
    pub const fn width(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
            Self::I128 | Self::Text => 16,
            Self::I256 => 32,
        }
    }

    pub const fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::I64 | Self::I128 | Self::I256)
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }
}

/// What becomes of the digits that are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// To the nearest, with ties away from zero.
    HalfUp,
    HalfEven,
    TowardZero,
    Floor,
}

/// Functions of one double, named as in C. Only the first four are exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Math {
    Floor,
    Ceil,
    Rint,
    Sqrt,
    Cbrt,
    Exp,
    Log,
    Log10,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
}

/// In the pattern of [`Op::Like`], these bytes are wildcards. UTF-8 has neither.
pub const ANY_CHARACTER: u8 = 0xFE;
pub const ANY_TEXT: u8 = 0xFF;

/// Each lists its operands, if they are not one or two of its own lane. An operand that is
/// *uniform* is the same for every row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A number of warpfold's own, which kernels are compiled for. A float is given by its bits.
    Constant(i128),
    /// A uniform value that is given when the program is run.
    Literal,
    /// `I32`: the row's number.
    Row,
    /// The row's value in an input.
    Value,
    /// Whether the row is valid in an input, which may have any layout.
    Valid,
    /// The row's value of this number, among those that a fold hands to the program that finishes it.
    Argument(usize),
    /// `index: I32`: that value of an input of one or more rows; the last for any other index.
    Lookup,
    /// `value`: `I32`, how many of an input's ascending integers or strings are at most that.
    Search,

    /// `value`: from a boolean or integer to an integer, wrapping; from an integer of up to 128
    /// bits or a float to the nearest float, with one NaN; or from a float toward zero to such an
    /// integer, saturating, with 0 for NaN.
    Convert,
    /// `value`: the same bits, between a float and the integer of its width.
    Reinterpret,
    /// `condition: Bool, then, otherwise`.
    Select,
    /// As `Select`, and a hint that what only one side needs is worth skipping for the other's rows.
    Branch,

    /// Integers wrap.
    Add,
    Subtract,
    Multiply,
    /// Integers are cut toward zero, and wrap. Dividing one by zero gives 0.
    Divide,
    /// With the dividend's sign. That of an integer by zero is 0.
    Remainder,
    /// Of booleans and integers.
    And,
    Or,
    Xor,
    /// `value, bits: I32`, modulo the integer's width.
    ShiftLeft,
    /// Keeps the sign.
    ShiftRight,
    /// `value: I32 | I64`: `I32`, the bits that are set.
    CountOnes,
    /// The same for the zeros above the highest of them.
    LeadingZeros,

    /// `a, b` of any one lane: `Bool`. Floats compare as in IEEE 754, and text by unsigned bytes.
    Equal,
    Less,
    LessEqual,

    Math(Math),
    /// `base, exponent`, as C's `pow`. It takes a signalling NaN as a quiet one.
    Power,
    /// `y, x`.
    Atan2,

    /// `dividend, divisor, reciprocal` of `I64` or `I128`. The last two are uniform and unsigned:
    /// a divisor of at least 1, and all ones over that. Wraps.
    Quotient(Rounding),
    /// `value, places: I32, power: F64`: rounds the shortest decimal that identifies the value as
    /// a double, and gives the nearest float. A zero is +0.0; NaN and the infinities keep their
    /// bits. `places` is uniform and within ±400, and `power` its `exact_power_of_ten`.
    RoundFloat {
        half_even: bool,
    },
    /// `value: F32 | F64, places: I32`: `I256`, the shortest decimal that identifies the value,
    /// times `10^places`, rounded half up or cut. If that does not fit 128 bits the result does not
    /// either, and has its low 128. Those of NaN and the infinities are 0. `places` is within ±500.
    FloatToDecimal {
        rounds: bool,
    },
    /// `digits: I64 | I128, exponent: I32, power: F64`: the float nearest `digits * 10^exponent`.
    /// The last two are as in `RoundFloat`.
    DecimalToFloat,
    /// `digits: I256, exponent: I32`: the float nearest `digits * 2^exponent`, which is within
    /// ±2000.
    BinaryToFloat,

    /// `text`: `I32`, its bytes.
    Size,
    /// `text, start: I32, end: I32`: those bytes, with each bound moved into the text.
    Slice,
    /// `text`: `I32`. As in Spark, a character's first byte alone says how long it is.
    Characters,
    /// `text, count: I32`: `I32`, the bytes of up to that many characters from its start.
    Advance,
    /// `text, wanted`: `I32`, where that first occurs, or -1.
    Find,
    /// `text, pattern`: `Bool`, whether all of it matches. See [`ANY_TEXT`].
    Like,
    /// `text, characters`: without any of those at its start, or at its end.
    Trim {
        end: bool,
    },

    /// `value, seed`: Spark's hash of the bytes of an `I32`, an `I64` or text, or of the fewest
    /// big-endian bytes that hold an `I128`. The seed and the hash are `I32`.
    Murmur3,
    /// The same, with `I64`s.
    XxHash64,
}

impl Op {
    pub fn reads_row(self) -> bool {
        matches!(self, Self::Row | Self::Value | Self::Valid | Self::Argument(_))
    }

    /// Whether a row costs much more than skipping it would, with operands of this lane.
    pub fn is_costly(self, operands: Lane) -> bool {
        use Op::*;
        match self {
            Math(function) => !matches!(function, self::Math::Floor | self::Math::Ceil),
            Power | Atan2 | Search | Find | Like | Trim { .. } | Characters | Advance => true,
            FloatToDecimal { .. } | BinaryToFloat | Remainder => true,
            Divide => !operands.is_float(),
            Multiply => operands == Lane::I256,
            Equal | Less | LessEqual | Murmur3 | XxHash64 => operands == Lane::Text,
            _ => false,
        }
    }
}
