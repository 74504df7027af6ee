//! The types that each binary operator takes, and those that it gives.

use warpfold_core::dtype::Family::{self, *};
use warpfold_core::{DType, Element, Result, TypeId, invalid, unsupported};

use super::op::BinaryOp;

/// Of two numbers, the one that comes first here has the common type.
const PRECEDENCE: [DType; 11] = [
    DType::FLOAT64,
    DType::FLOAT32,
    DType::UINT64,
    DType::INT64,
    DType::UINT32,
    DType::INT32,
    DType::UINT16,
    DType::INT16,
    DType::UINT8,
    DType::INT8,
    DType::BOOL8,
];

pub(super) fn is_number(dtype: DType) -> bool {
    matches!(dtype.family(), Integer | Float | Bool | Decimal)
}

impl BinaryOp {
    /// cuDF's `implicitConversion`: the type that holds both operands, or what time they make.
    pub fn common_type(self, a: DType, b: DType) -> Result<DType> {
        let takes = |families: &[Family]| [a, b].iter().all(|of| families.contains(&of.family()));
        let (common, wanted) = match self {
            _ if self.is_shift() || self == Self::IntPow => {
                (takes(&[Integer]).then(|| self.of_numbers(a, b)), "integers")
            }
            _ if self.is_bitwise() => {
                (takes(&[Integer, Bool]).then(|| self.of_numbers(a, b)), "integers or BOOL8")
            }
            _ if is_number(a) && is_number(b) => return self.of_numbers(a, b),
            _ => {
                let (common, wanted) = self.of_others(a, b);
                (common.map(Ok), wanted)
            }
        };
        common
            .unwrap_or_else(|| Err(unsupported!("{} takes {wanted}, not {a} and {b}", self.name())))
    }

    /// The type of the result when the caller names none, as in cuDF's shorthands.
    pub fn default_type(self, a: DType, b: DType) -> Result<DType> {
        let common = self.common_type(a, b)?;
        Ok(match self {
            _ if self.comparison().is_some() => DType::BOOL8,
            _ if self.is_shift() || matches!(self, Self::LogBase | Self::Atan2) => a,
            _ => common,
        })
    }

    /// Refuses operands that the operator does not take, and a result that they cannot give.
    pub(super) fn check(self, a: DType, b: DType, to: DType) -> Result<()> {
        // The default scale of a product or a quotient need not fit, since it is not used.
        let is_scaled = matches!(self, Self::Mul | Self::Div) && is_number(a) && is_number(b);
        let family = if is_scaled { Decimal } else { self.default_type(a, b)?.family() };
        let (families, wanted): (&[_], _) = match family {
            _ if self.is_shift() || self == Self::IntPow => (&[Integer], "an integer"),
            _ if self.is_bitwise() => (&[Integer, Bool], "an integer or BOOL8"),
            Timestamp => (&[Timestamp, Integer], "a timestamp or an integer"),
            Duration => (&[Duration, Integer], "a duration or an integer"),
            String => (&[String], "STRING"),
            _ => (&[Integer, Float, Bool, Decimal], "a number"),
        };
        match families.contains(&to.family()) {
            true => Ok(()),
            false => Err(unsupported!("{} of {a} and {b} gives {wanted}, not {to}", self.name())),
        }
    }

    fn of_numbers(self, a: DType, b: DType) -> Result<DType> {
        let has = |family| a.family() == family || b.family() == family;
        if has(Float) || !has(Decimal) {
            let first = PRECEDENCE.into_iter().find(|&of| of == a || of == b);
            return Ok(first.expect("every number but a decimal is listed"));
        }
        let scale = match self {
            Self::Mul => a.scale().checked_add(b.scale()),
            Self::Div => a.scale().checked_sub(b.scale()),
            _ => Some(a.scale().min(b.scale())),
        };
        let scale = scale.ok_or_else(|| {
            invalid!("the scale of {} of {a} and {b} does not fit 32 bits", self.name())
        })?;
        Ok(match [a, b].map(|of| of.element().map_or(0, Element::width)).into_iter().max() {
            Some(16) => DType::decimal128(scale),
            Some(8) => DType::decimal64(scale),
            _ => DType::decimal32(scale),
        })
    }

    /// With what the operator takes.
    fn of_others(self, a: DType, b: DType) -> (Option<DType>, &'static str) {
        let families = (a.family(), b.family());
        let is_alike = a.family() == b.family();
        let time = |family| Some(finer_time(family, a, b));
        match self {
            _ if self.comparison().is_some() => {
                (is_alike.then_some(DType::BOOL8), "two numbers, or two values of one kind")
            }
            Self::NullMax | Self::NullMin => {
                let common = match families {
                    (String, String) => Some(a),
                    (Timestamp | Duration, _) if is_alike => time(a.family()),
                    _ => None,
                };
                (common, "two numbers, strings, timestamps or durations")
            }
            Self::Add => {
                let common = match families {
                    (Timestamp, Duration) | (Duration, Timestamp) => time(Timestamp),
                    (Duration, Duration) => time(Duration),
                    _ => None,
                };
                (common, "two numbers, or a duration and a time")
            }
            Self::Sub => {
                let common = match families {
                    (Timestamp, Duration) => time(Timestamp),
                    (Timestamp, Timestamp) | (Duration, Duration) => time(Duration),
                    _ => None,
                };
                (common, "two numbers, two timestamps, or a time and then a duration")
            }
            Self::Mul => {
                let scales = matches!(families, (Duration, Integer) | (Integer, Duration));
                (
                    scales.then(|| finer_time(Duration, a, b)),
                    "two numbers, or a duration and an integer",
                )
            }
            _ if self.is_quotient() || self.is_remainder() => {
                let common = match families {
                    (Duration, Duration) if self == Self::TrueDiv => Some(DType::FLOAT64),
                    (Duration, Duration) if self.is_quotient() => Some(DType::INT64),
                    (Duration, Duration | Integer) => time(Duration),
                    _ => None,
                };
                (common, "two numbers, or a duration and then a duration or an integer")
            }
            _ => (None, "numbers"),
        }
    }
}

/// The timestamp or duration with the finer unit of two types, of which one or both are times.
pub(super) fn finer_time(family: Family, a: DType, b: DType) -> DType {
    let tick = a.tick_nanos().into_iter().chain(b.tick_nanos()).min();
    let mut types = TypeId::ALL.iter().filter_map(|&id| DType::new(id, 0).ok());
    types.find(|of| of.family() == family && of.tick_nanos() == tick).expect("one is a time")
}
