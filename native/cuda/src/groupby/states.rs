//! What the host knows of each state in `aggregates/states.cuh`: its name, size and stored form.

use warpfold_core::Element;
use warpfold_core::fold::{Fold, LARGE_EXPONENT, LARGE_SHIFT, Total};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum DeviceState {
    Count,
    SumOfIntegers { limbs: usize },
    SumOfFloats,
    SumOfLarge,
    SumOfIntegerSquares,
    SumOfFloatSquares,
    Product { of_floats: bool },
    Extreme { element: Element, least: bool },
    ExtremeRow { least: bool },
}

impl DeviceState {
    /// `element` is the input's; a count ignores it.
    pub fn of(fold: Fold, element: Element) -> Self {
        let least = fold == Fold::Min;
        match fold {
            Fold::Count => Self::Count,
            Fold::Sum(Total::Int64) => Self::SumOfIntegers { limbs: 1 },
            Fold::Sum(Total::Int128) => Self::SumOfIntegers { limbs: 2 },
            Fold::Sum(Total::Int192) => Self::SumOfIntegers { limbs: 3 },
            Fold::Sum(Total::Float64) => Self::SumOfFloats,
            Fold::LargeSum => Self::SumOfLarge,
            Fold::SumOfSquares if element.is_float() => Self::SumOfFloatSquares,
            Fold::SumOfSquares => Self::SumOfIntegerSquares,
            Fold::Product => Self::Product { of_floats: element.is_float() },
            Fold::Min | Fold::Max if element == Element::I128 => Self::ExtremeRow { least },
            Fold::Min | Fold::Max => Self::Extreme { element, least },
        }
    }

    /// Its type, over the input type of this name.
    pub fn type_name(self, input: &str) -> String {
        match self {
            Self::SumOfIntegers { limbs } => format!("SumOfIntegers<{input}, {limbs}>"),
            Self::SumOfLarge => format!("SumOfLarge<{input}, {LARGE_EXPONENT}, {LARGE_SHIFT}>"),
            Self::Product { .. } => format!("Product<{input}>"),
            Self::Extreme { least, .. } => format!("Extreme<{input}, {least}>"),
            Self::ExtremeRow { least } => format!("ExtremeRow<{input}, {least}>"),
            _ => format!("{self:?}<{input}>"),
        }
    }

    pub fn shared_bytes(self) -> usize {
        match self {
            Self::Count | Self::ExtremeRow { .. } => 4,
            Self::Extreme { element, .. } => element.width().max(4),
            _ => 8 * self.global_words(),
        }
    }

    pub fn global_words(self) -> usize {
        match self {
            Self::SumOfIntegers { limbs } => limbs,
            _ => 1,
        }
    }

    /// Whether most rows update it in shared memory by compare-and-swap, retrying on a collision.
    pub fn retries(self) -> bool {
        matches!(self, Self::SumOfFloats | Self::SumOfFloatSquares | Self::Product { .. })
    }

    /// The bits by which the stored form differs from the value (for a float extreme, from its
    /// ordered bits).
    pub fn flipped_bits(self) -> u64 {
        match self {
            Self::Product { of_floats: true } => 1_f64.to_bits(),
            Self::Product { of_floats: false } => 1,
            Self::Extreme { element, least } => {
                let is_signed_integer = !element.is_float() && !element.is_unsigned();
                let sign = u64::from(is_signed_integer) << (8 * element.width() - 1);
                if least { !sign } else { sign }
            }
            _ => 0,
        }
    }
}
