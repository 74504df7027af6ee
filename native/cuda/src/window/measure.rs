//! What the host knows of each measure: its name, its size, and how its result is made.

use warpfold_core::fold::{Fold, StatePart, Total};
use warpfold_core::frames::FrameFold;
use warpfold_core::{DType, Element};

use super::input::element_of;
use crate::compiler::type_name;
use crate::expr::inlined;

/// Named as in `window/measures.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    IntegerTotal { limbs: usize },
    FloatTotal { of_large: bool },
    ExtremeValue { least: bool },
    RowOfExtreme { least: bool, as_value: bool, last: bool },
    Spread,
    HigherSpread,
    PairSpread,
}

impl Measure {
    pub fn of(FrameFold { input, fold, of_pairs, .. }: &FrameFold) -> Option<Self> {
        let least = matches!(fold, Fold::Min | Fold::ArgMin | Fold::LastArgMin);
        Some(match fold {
            Fold::Sum(Total::Int64) => Self::IntegerTotal { limbs: 1 },
            Fold::Sum(Total::Int128) => Self::IntegerTotal { limbs: 2 },
            Fold::Sum(Total::Int192) => Self::IntegerTotal { limbs: 3 },
            Fold::Sum(Total::Float64) => Self::FloatTotal { of_large: false },
            Fold::LargeSum => Self::FloatTotal { of_large: true },
            Fold::Min | Fold::Max if element_of(input) == Element::I128 => {
                Self::RowOfExtreme { least, as_value: true, last: false }
            }
            Fold::Min | Fold::Max => Self::ExtremeValue { least },
            Fold::ArgMin | Fold::ArgMax => {
                Self::RowOfExtreme { least, as_value: false, last: false }
            }
            Fold::LastArgMin | Fold::LastArgMax => {
                Self::RowOfExtreme { least, as_value: false, last: true }
            }
            Fold::Moments if *of_pairs => Self::PairSpread,
            Fold::Moments => Self::Spread,
            Fold::HigherMoments => Self::HigherSpread,
            _ => return None,
        })
    }

    pub fn type_name(self) -> String {
        match self {
            Self::IntegerTotal { limbs } => format!("IntegerTotal<Input, {limbs}>"),
            Self::FloatTotal { of_large: false } => "FloatTotal<SumOfFloats<Input>>".into(),
            Self::FloatTotal { of_large: true } => "FloatTotal<SumOfLarge<Input>>".into(),
            Self::ExtremeValue { least } => format!("ExtremeValue<Input, {least}>"),
            Self::RowOfExtreme { least, as_value, last } => {
                format!("RowOfExtreme<Input, {least}, {as_value}, {last}>")
            }
            Self::Spread | Self::HigherSpread | Self::PairSpread => format!("{self:?}<Input>"),
        }
    }

    pub fn partial_bytes(self, element: Element) -> usize {
        match self {
            Self::IntegerTotal { limbs } => 8 * limbs,
            Self::FloatTotal { .. } => 8,
            Self::ExtremeValue { .. } => element.width().max(4),
            Self::RowOfExtreme { .. } => 2 * element.width().max(4),
            Self::Spread => 32,
            Self::HigherSpread => 48,
            Self::PairSpread => 64,
        }
    }
}

/// The CUDA function that makes a frame's result from its partial result.
pub fn finish_source(request: &FrameFold) -> String {
    let name = |dtype: DType| type_name(dtype.element().expect("a fixed width"));
    let mut body = String::new();
    for (at, &(part, dtype)) in request.parts.iter().enumerate() {
        let value = match part {
            StatePart::Count => "count".into(),
            _ => {
                format!("measure.{}<{}>(partial)", format!("{part:?}").to_lowercase(), name(dtype))
            }
        };
        body += &format!("const {} argument{at} = {value};\n", name(dtype));
    }
    let (steps, outputs) =
        request.finish.map_or((String::new(), vec!["argument0".into()]), inlined);
    let (result, valid) = (name(request.dtype()), outputs.get(1).map_or("true", String::as_str));
    let literals = request.finish.map_or(0, |program| program.literals().len()).max(1);
    format!(
        "constexpr u32 LITERALS = {literals};\ntemplate <class Literal>\n\
         __device__ inline Finished<{result}> finish(Measure measure, \
         Measure::Partial partial, u32 count, const Literal* literals) {{\n\
         {body}{steps}return {{{result}({}), {valid}}};\n}}\n",
        outputs[0]
    )
}
