//! Programs that between them have every primitive in every lane that it takes.

use std::sync::Arc;

use warpfold_core::expr::Lane::*;
use warpfold_core::expr::{Form, Lane, Math, Op, Output, Program, Rounding, Source, Term};
use warpfold_core::{Column, DType, TypeId};

use super::source::Shape;
use super::split::split;
use crate::compiler::Program as _;

fn value(lane: Lane) -> Term {
    lane.dtype().map_or_else(
        || value(I128).to(lane),
        |dtype| Term::value_of(&Arc::new(Column::empty(dtype))),
    )
}

fn primitives() -> Vec<Term> {
    use Op::*;
    let (integers, floats) = ([I32, I64, I128, I256], [F32, F64]);
    let mut terms = vec![Term::row(), Term::constant(Text, 0)];
    let mut add = |ops: &[Op], lane, operands: &[Lane]| {
        let operands: Vec<_> = operands.iter().copied().map(value).collect();
        terms.extend(
            ops.iter().map(|&op| Term::new(op, lane, &operands.iter().collect::<Vec<_>>())),
        );
    };
    for lane in [Bool, I32, I64, I128, I256, F32, F64, Text] {
        add(&[Equal, Less, LessEqual], Bool, &[lane, lane]);
        add(&[Branch], lane, &[Bool, lane, lane]);
    }
    for lane in integers.into_iter().chain(floats) {
        add(&[Add, Subtract, Multiply, Divide, Remainder], lane, &[lane, lane]);
        for from in [Bool, I32, I64, I128, I256, F32, F64] {
            if ![from, lane].contains(&I256) || !from.is_float() && !lane.is_float() {
                add(&[Convert], lane, &[from]);
            }
        }
    }
    for lane in integers {
        add(&[And, Or, Xor], lane, &[lane, lane]);
        add(&[ShiftLeft, ShiftRight], lane, &[lane, I32]);
    }
    for (integer, float, wide) in [(I32, F32, I64), (I64, F64, I128)] {
        use Rounding::*;
        add(&[CountOnes, LeadingZeros], I32, &[integer]);
        add(&[Reinterpret], float, &[integer]);
        add(&[Reinterpret], integer, &[float]);
        add(&[HalfUp, HalfEven, TowardZero, Floor].map(Quotient), wide, &[wide; 3]);
        add(&[RoundFloat { half_even: float == F32 }], float, &[float, I32, F64]);
        add(&[FloatToDecimal { rounds: float == F32 }], I256, &[float, I32]);
        add(&[DecimalToFloat], float, &[wide, I32, F64]);
        add(&[BinaryToFloat], float, &[I256, I32]);
    }
    for lane in [I32, I64, I128, Text] {
        add(&[Murmur3], I32, &[lane, I32]);
        add(&[XxHash64], I64, &[lane, I64]);
    }
    add(&functions().map(Math), F64, &[F64]);
    add(&[Power, Atan2], F64, &[F64, F64]);
    add(&[And, Or, Xor], Bool, &[Bool, Bool]);
    add(&[Size, Characters], I32, &[Text]);
    add(&[Slice], Text, &[Text, I32, I32]);
    add(&[Advance], I32, &[Text, I32]);
    add(&[Find], I32, &[Text, Text]);
    add(&[Like], Bool, &[Text, Text]);
    add(&[Trim { end: false }, Trim { end: true }], Text, &[Text, Text]);
    terms
}

fn functions() -> [Math; 20] {
    use Math::*;
    [
        Floor, Ceil, Rint, Sqrt, Cbrt, Exp, Log, Log10, Sin, Cos, Tan, Asin, Acos, Atan, Sinh,
        Cosh, Tanh, Asinh, Acosh, Atanh,
    ]
}

/// Each way to read each type, and to store it.
fn transfers() -> Vec<Output<Term>> {
    let mut outputs = Vec::new();
    let ids =
        TypeId::ALL[..=TypeId::Bool8 as usize].iter().chain(&[TypeId::Decimal128, TypeId::String]);
    for dtype in ids.filter_map(|&id| DType::new(id, 0).ok()) {
        let column = Arc::new(Column::empty(dtype));
        let read = |op, lane, operands: &[&Term]| {
            Term::reading(Source::Column(column.clone()), op, lane, operands)
        };
        let (own, valid) = (Term::value_of(&column), read(Op::Valid, Bool, &[]));
        let searched = if own.lane().is_float() || own.lane() == Bool {
            Term::row()
        } else {
            read(Op::Search, I32, &[&own])
        };
        let literal = if own.lane() == Text { own.clone() } else { Term::literal(own.lane(), 1) };
        let chosen = valid.branch(&read(Op::Lookup, own.lane(), &[&searched]), &literal);
        let form = if dtype == DType::STRING { Form::Text } else { Form::Values(dtype) };
        outputs.extend([Output::new(form, chosen), Output::new(Form::Bits, valid)]);
    }
    outputs
}

pub(crate) fn sources() -> Vec<String> {
    let stored =
        |term: Term| Output::of_lane(if term.lane() == I256 { term.to(I128) } else { term });
    let mut sources = Vec::new();
    // The first has so many inputs that it is split, and the last several rows for each thread.
    let small = vec![stored(value(F64).abs())];
    for outputs in [primitives().into_iter().map(stored).collect(), transfers(), small] {
        let program = Program::new(&outputs, &(value(I32) + value(I32))).unwrap();
        let (kernels, temporaries) = split(&program);
        sources.extend(
            kernels.iter().map(|kernel| Shape::new(&program, kernel, &temporaries).source()),
        );
    }
    sources
}
