//! What the host knows of each measure: its name, and the size of its partial results.

use warpfold_core::Element;
use warpfold_core::fold::{Fold, Total};
use warpfold_core::frames::{Finish, FrameFold};

use crate::compiler::type_name;

/// Named as in `window/measures.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    /// If `watched`, it looks out for values whose sums may wrap.
    IntegerTotal {
        limbs: usize,
        output: Element,
        watched: bool,
    },
    Wraps,
    FloatTotal,
    IntegerMean {
        limbs: usize,
        rounded: bool,
    },
    FloatMean,
    DoubleMean,
    ExtremeValue {
        least: bool,
    },
    RowOfExtreme {
        least: bool,
        as_value: bool,
    },
    Spread,
}

impl Measure {
    pub fn of(request: &FrameFold, element: Element) -> Option<Self> {
        let least = matches!(request.fold, Fold::Min | Fold::ArgMin);
        Some(match (request.fold, request.finish) {
            (Fold::Sum(Total::Float64), Finish::Itself) => Self::FloatTotal,
            (Fold::Sum(Total::Float64), _) => Self::FloatMean,
            (Fold::Sum(total), finish) => {
                let widths = [Total::Int64, Total::Int128, Total::Int192];
                let limbs = 1 + widths.iter().position(|&width| width == total)?;
                match finish {
                    Finish::Itself | Finish::Watched { .. } => {
                        let watched = finish != Finish::Itself;
                        Self::IntegerTotal { limbs, output: request.dtype.element()?, watched }
                    }
                    Finish::Wraps => Self::Wraps,
                    _ => Self::IntegerMean { limbs, rounded: finish == Finish::IntegerMean },
                }
            }
            (Fold::Min | Fold::Max, _) if element == Element::I128 => {
                Self::RowOfExtreme { least, as_value: true }
            }
            (Fold::Min | Fold::Max, _) => Self::ExtremeValue { least },
            (Fold::ArgMin | Fold::ArgMax, _) => Self::RowOfExtreme { least, as_value: false },
            (Fold::Moments, _) => Self::Spread,
            _ => return None,
        })
    }

    /// Whether its sums may overflow, and the kernel is to tell. For a mean, only `DoubleMean` then
    /// gets it right.
    pub fn risks_overflow(self, element: Element) -> bool {
        matches!(
            (self, element),
            (Self::FloatMean, Element::F64) | (Self::IntegerTotal { watched: true, .. }, _)
        )
    }

    pub fn type_name(self) -> String {
        match self {
            Self::IntegerTotal { limbs, output, .. } => {
                format!("IntegerTotal<Input, {limbs}, {}>", type_name(output))
            }
            Self::IntegerMean { limbs, rounded } => {
                format!("IntegerMean<Input, {limbs}, {rounded}>")
            }
            Self::ExtremeValue { least } => format!("ExtremeValue<Input, {least}>"),
            Self::RowOfExtreme { least, as_value } => {
                format!("RowOfExtreme<Input, {least}, {as_value}>")
            }
            _ => format!("{self:?}<Input>"),
        }
    }

    pub fn partial_bytes(self, element: Element) -> usize {
        match self {
            Self::IntegerTotal { limbs, .. } | Self::IntegerMean { limbs, .. } => 8 * limbs,
            Self::FloatTotal | Self::FloatMean => 8,
            Self::DoubleMean => 16,
            Self::Wraps => 24,
            Self::ExtremeValue { .. } => element.width().max(4),
            Self::RowOfExtreme { .. } => 2 * element.width().max(4),
            Self::Spread => 32,
        }
    }
}
