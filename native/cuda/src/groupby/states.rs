//! What the host knows of each state in `aggregates/`: its name, size and stored form.

use warpfold_core::Element;
use warpfold_core::aggregation::BitwiseOp;
use warpfold_core::fold::{Fold, Total};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum DeviceState {
    Count,
    NonZeros,
    SumOfIntegers {
        limbs: usize,
    },
    WatchedSum {
        limbs: usize,
    },
    SumOfFloats,
    SumOfLarge,
    SumOfIntegerSquares,
    SumOfFloatSquares,
    Product {
        of_floats: bool,
    },
    Bitwise {
        element: Element,
        op: BitwiseOp,
    },
    Truth {
        all: bool,
    },
    Extreme {
        element: Element,
        least: bool,
    },
    /// `as_value` says that the result is the value at the row, not the row.
    ExtremeRow {
        least: bool,
        as_value: bool,
        last: bool,
    },
    Weight,
    Centre,
    Distance {
        power: usize,
    },
    CentreLimit {
        least: bool,
    },
    SumOfM2s,
    Cross,
    SumOfCrosses,
    Peak,
    BinnedSum,
}

impl DeviceState {
    /// The states that make up a fold. `element` is the input's, where that matters.
    pub fn of(fold: Fold, element: Element) -> Vec<Self> {
        let least = matches!(fold, Fold::Min | Fold::ArgMin | Fold::LastArgMin);
        vec![match fold {
            Fold::Moments | Fold::HigherMoments => {
                let [first, second, third, fourth] =
                    [1, 2, 3, 4].map(|power| Self::Distance { power });
                let mut states = vec![Self::Weight, Self::Centre, first, second];
                if fold == Fold::HigherMoments {
                    let [low, high] = [true, false].map(|least| Self::CentreLimit { least });
                    states.extend([third, fourth, low, high]);
                }
                return states;
            }
            Fold::Sum(Total::Reproducible) => return vec![Self::Peak, Self::BinnedSum],
            Fold::Count => Self::Count,
            Fold::NonZeros => Self::NonZeros,
            Fold::Sum(Total::Int64) => Self::SumOfIntegers { limbs: 1 },
            Fold::Sum(Total::Int128) => Self::SumOfIntegers { limbs: 2 },
            Fold::Sum(Total::Int192) => Self::SumOfIntegers { limbs: 3 },
            Fold::Sum(Total::Watched64) => Self::WatchedSum { limbs: 1 },
            Fold::Sum(Total::Watched128) => Self::WatchedSum { limbs: 2 },
            Fold::Sum(Total::Float64) => Self::SumOfFloats,
            Fold::LargeSum => Self::SumOfLarge,
            Fold::FloatSquares => Self::SumOfFloatSquares,
            Fold::SumOfSquares => Self::SumOfIntegerSquares,
            Fold::Product => Self::Product { of_floats: false },
            Fold::FloatProduct => Self::Product { of_floats: true },
            Fold::Any | Fold::All => Self::Truth { all: fold == Fold::All },
            Fold::Bits(op) => Self::Bitwise { element, op },
            Fold::Min | Fold::Max if element == Element::I128 => {
                Self::ExtremeRow { least, as_value: true, last: false }
            }
            Fold::Min | Fold::Max => Self::Extreme { element, least },
            Fold::ArgMin | Fold::ArgMax => Self::ExtremeRow { least, as_value: false, last: false },
            Fold::LastArgMin | Fold::LastArgMax => {
                Self::ExtremeRow { least, as_value: false, last: true }
            }
        }]
    }

    /// The moments of one side of some pairs, and then of the other. The products of their
    /// distances lie among the latter, and any that summaries bring come last.
    pub fn of_pairs(are_summaries: bool) -> Vec<Self> {
        let moments = Self::of(Fold::Moments, Element::F64);
        let own = |state| if are_summaries { vec![state] } else { Vec::new() };
        let (m2s, crosses) = (own(Self::SumOfM2s), own(Self::SumOfCrosses));
        [&moments[..], &m2s, &moments, &[Self::Cross], &m2s, &crosses].concat()
    }

    /// Its type, over the input type of this name.
    pub fn type_name(self, input: &str) -> String {
        match self {
            Self::SumOfIntegers { limbs } => format!("SumOfIntegers<{input}, {limbs}>"),
            Self::WatchedSum { limbs } => format!("WatchedSum<{input}, {limbs}>"),
            Self::Product { of_floats } => {
                format!("Product<{input}, {}>", if of_floats { "f64" } else { "u64" })
            }
            Self::Distance { power } => format!("Distance<{input}, {power}>"),
            Self::CentreLimit { least } => format!("CentreLimit<{input}, {least}>"),
            Self::Bitwise { op, .. } => {
                format!("Bitwise<{input}, {}, {}>", op == BitwiseOp::Xor, op == BitwiseOp::And)
            }
            Self::Truth { all } => format!("Truth<{input}, {all}>"),
            Self::Extreme { least, .. } => format!("Extreme<{input}, {least}>"),
            Self::ExtremeRow { least, last, .. } => format!("ExtremeRow<{input}, {least}, {last}>"),
            _ => format!("{self:?}<{input}>"),
        }
    }

    /// The round over the rows in which it is folded: 1, or 2 if it needs an anchor.
    pub fn round(self) -> u8 {
        if matches!(self, Self::Distance { .. } | Self::Cross | Self::BinnedSum) { 2 } else { 1 }
    }

    /// How many states before it lies the one that it depends on; 0 if it depends on none.
    pub fn anchor_distance(self) -> usize {
        match self {
            Self::Centre | Self::BinnedSum => 1,
            Self::Distance { power } => power,
            Self::Cross => 3,
            Self::CentreLimit { least: true } => 5,
            Self::CentreLimit { least: false } => 6,
            _ => 0,
        }
    }

    pub fn shared_bytes(self) -> usize {
        match self {
            Self::Count | Self::NonZeros | Self::Truth { .. } | Self::ExtremeRow { .. } => 4,
            Self::Extreme { element, .. } | Self::Bitwise { element, .. } => element.width().max(4),
            _ => 8 * self.global_words(),
        }
    }

    pub fn global_words(self) -> usize {
        match self {
            Self::SumOfIntegers { limbs } | Self::WatchedSum { limbs } => limbs,
            Self::BinnedSum => 3,
            _ => 1,
        }
    }

    /// Whether most rows update it in shared memory by compare-and-swap, retrying on a collision.
    pub fn retries(self) -> bool {
        use DeviceState::*;
        matches!(
            self,
            SumOfFloats
                | SumOfFloatSquares
                | Product { .. }
                | SumOfM2s
                | Centre
                | Distance { .. }
                | Cross
                | SumOfCrosses
        )
    }

    /// The bits by which the stored form differs from the value (for a float extreme, from its
    /// ordered bits).
    pub fn flipped_bits(self) -> u64 {
        match self {
            Self::Product { of_floats: true } => 1_f64.to_bits(),
            Self::Product { of_floats: false } | Self::Truth { all: true } => 1,
            Self::Bitwise { op: BitwiseOp::And, .. } => u64::MAX,
            Self::Extreme { element, least } => {
                let is_signed_integer = !element.is_float() && !element.is_unsigned();
                let sign = u64::from(is_signed_integer) << (8 * element.width() - 1);
                if least { !sign } else { sign }
            }
            _ => 0,
        }
    }
}
