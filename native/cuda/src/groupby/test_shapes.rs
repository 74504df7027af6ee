//! Group-by programs that between them use every state on every type, and every kind of key.

use warpfold_core::Element::{self, *};
use warpfold_core::fold::{Fold, Total};

use super::packing::{KeyShape, Packing};
use super::passes::{InputShape, PassShape};
use super::planner::rows_per_thread;
use super::shared::SharedShape;
use super::states::DeviceState;
use crate::compiler::Program;

fn input(element: Element, nullable: bool, dictionary: bool, folds: &[Fold]) -> InputShape {
    let states = folds.iter().map(|&fold| DeviceState::of(fold, element)).collect();
    InputShape { element: Some(element), nullable, dictionary, states }
}

fn every_fold(element: Element) -> Vec<Fold> {
    let mut folds = vec![Fold::Count, Fold::Min, Fold::Max];
    folds.extend(match element {
        I128 => vec![Fold::Sum(Total::Int192)],
        F64 => vec![Fold::Sum(Total::Float64), Fold::LargeSum],
        F32 => vec![Fold::Sum(Total::Float64)],
        I64 | U64 => vec![Fold::Sum(Total::Int128)],
        _ => vec![Fold::Sum(Total::Int64)],
    });
    if element != I128 {
        folds.extend([Fold::Product, Fold::SumOfSquares]);
    }
    folds
}

pub(crate) fn programs() -> Vec<Program> {
    let fixed = |element, nullable| KeyShape::Fixed { element, nullable };
    let keys = [
        vec![fixed(I32, false)],
        vec![fixed(I64, false)],
        vec![fixed(F64, true)],
        vec![fixed(I8, true), fixed(I128, true), fixed(I16, false), fixed(F32, false)],
        vec![KeyShape::String { words: 1 }, KeyShape::String { words: 1 }],
        vec![fixed(I8, false), KeyShape::String { words: 8 }],
        vec![KeyShape::String { words: 16 }],
    ];
    let row_numbers =
        |nullable, states| InputShape { element: None, nullable, dictionary: false, states };
    let mut passes = vec![
        vec![input(I64, false, false, &[Fold::Sum(Total::Int64)])],
        vec![input(I128, false, false, &[Fold::Sum(Total::Int128)])],
        vec![input(F64, true, false, &[Fold::Sum(Total::Float64)]); 8],
        vec![row_numbers(false, vec![])],
        vec![
            row_numbers(true, vec![DeviceState::Count]),
            row_numbers(false, vec![DeviceState::Count, DeviceState::of(Fold::Min, U32)]),
        ],
    ];
    for (index, element) in Element::ALL.into_iter().enumerate() {
        passes.push(vec![input(element, index % 2 == 0, index % 3 == 1, &every_fold(element))]);
    }

    let mut programs = Vec::new();
    for (index, inputs) in passes.into_iter().enumerate() {
        let (packing, pass) =
            (Packing { keys: keys[index % keys.len()].clone() }, PassShape { inputs });
        let rows_per_thread = rows_per_thread(&packing, &pass);
        programs.push(Program::FoldById(pass.clone()));
        programs.push(Program::FoldShared(SharedShape {
            packing,
            pass,
            combine: index % 3 == 2,
            rows_per_thread,
        }));
    }
    programs
}
