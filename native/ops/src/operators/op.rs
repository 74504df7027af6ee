//! The operators, in the order of Java's enums.

use warpfold_core::expr::Comparison;
use warpfold_core::{Result, invalid};

macro_rules! operators {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$note])* $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// cuDF's.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            pub fn from_ordinal(ordinal: i64) -> Result<Self> {
                let known = usize::try_from(ordinal).ok().and_then(|at| Self::ALL.get(at));
                known.copied().ok_or_else(|| {
                    let last = Self::ALL.len() - 1;
                    invalid!("{} {ordinal} is unknown; use 0 to {last}", stringify!($name))
                })
            }
        }
    };
}

operators! {
    /// A null operand gives a null, except to those whose names start with `Null`.
    BinaryOp {
        Add "ADD",
        Sub "SUB",
        Mul "MUL",
        /// Integers and decimals are cut toward zero.
        Div "DIV",
        /// Divides integers as doubles.
        TrueDiv "TRUE_DIV",
        /// The greatest whole number that is not above the quotient.
        FloorDiv "FLOOR_DIV",
        /// The remainder, with the dividend's sign.
        Mod "MOD",
        /// The remainder, which is not negative if the divisor is positive.
        Pmod "PMOD",
        /// The remainder, with the divisor's sign.
        Pymod "PYMOD",
        /// A result that is an integer saturates.
        Pow "POW",
        /// Of integers. It wraps, and is 0 for a negative exponent.
        IntPow "INT_POW",
        /// The right operand is the base.
        LogBase "LOG_BASE",
        /// The left operand is y.
        Atan2 "ATAN2",
        ShiftLeft "SHIFT_LEFT",
        ShiftRight "SHIFT_RIGHT",
        ShiftRightUnsigned "SHIFT_RIGHT_UNSIGNED",
        BitwiseAnd "BITWISE_AND",
        BitwiseOr "BITWISE_OR",
        BitwiseXor "BITWISE_XOR",
        LogicalAnd "LOGICAL_AND",
        LogicalOr "LOGICAL_OR",
        Equal "EQUAL",
        NotEqual "NOT_EQUAL",
        Less "LESS",
        Greater "GREATER",
        LessEqual "LESS_EQUAL",
        GreaterEqual "GREATER_EQUAL",
        /// Never null, and true of two nulls.
        NullEquals "NULL_EQUALS",
        NullNotEquals "NULL_NOT_EQUALS",
        /// Null only if both are.
        NullMax "NULL_MAX",
        NullMin "NULL_MIN",
        /// SQL's, in three values.
        NullLogicalAnd "NULL_LOGICAL_AND",
        NullLogicalOr "NULL_LOGICAL_OR",
    }
}

operators! {
    /// The result has the operand's type, except that `BitCount` gives INT32 and `Not` BOOL8.
    UnaryOp {
        Sin "SIN",
        Cos "COS",
        Tan "TAN",
        Arcsin "ARCSIN",
        Arccos "ARCCOS",
        Arctan "ARCTAN",
        Sinh "SINH",
        Cosh "COSH",
        Tanh "TANH",
        Arcsinh "ARCSINH",
        Arccosh "ARCCOSH",
        Arctanh "ARCTANH",
        Exp "EXP",
        Log "LOG",
        Sqrt "SQRT",
        Cbrt "CBRT",
        Ceil "CEIL",
        Floor "FLOOR",
        Abs "ABS",
        Rint "RINT",
        BitCount "BIT_COUNT",
        BitInvert "BIT_INVERT",
        Not "NOT",
    }
}

impl BinaryOp {
    pub(super) fn comparison(self) -> Option<Comparison> {
        Some(match self {
            Self::Equal | Self::NullEquals => Comparison::Equal,
            Self::NotEqual | Self::NullNotEquals => Comparison::NotEqual,
            Self::Less => Comparison::Less,
            Self::Greater => Comparison::Greater,
            Self::LessEqual => Comparison::LessEqual,
            Self::GreaterEqual => Comparison::GreaterEqual,
            _ => return None,
        })
    }

    pub(super) fn is_quotient(self) -> bool {
        matches!(self, Self::Div | Self::TrueDiv | Self::FloorDiv)
    }

    pub(super) fn is_remainder(self) -> bool {
        matches!(self, Self::Mod | Self::Pmod | Self::Pymod)
    }

    pub(super) fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight | Self::ShiftRightUnsigned)
    }

    pub(super) fn is_bitwise(self) -> bool {
        matches!(self, Self::BitwiseAnd | Self::BitwiseOr | Self::BitwiseXor)
    }
}
