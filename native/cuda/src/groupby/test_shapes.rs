//! Group-by programs that between them use every state on every type, and every kind of key.

use warpfold_core::Element::{self, *};
use warpfold_core::aggregation::BitwiseOp;
use warpfold_core::fold::{Fold, Total};

use super::direct::DirectShape;
use super::ids::FoldById;
use super::packing::{KeyShape, Packing};
use super::passes::{InputShape, PassShape, Source};
use super::records::RecordShape;
use super::runs::MarkRuns;
use super::shared::SharedShape;
use super::states::DeviceState;
use crate::abi::Mask::{self, Absent, Either, Present};
use crate::compiler::Program;

fn input(source: Source, mask: Mask, folds: &[Fold]) -> InputShape {
    let element = if let Source::Values { element, .. } = source { element } else { U32 };
    let of_folds = folds.iter().flat_map(|&fold| DeviceState::of(fold, element));
    let states = of_folds.chain(source.own_states()).collect();
    InputShape { source, mask, states }
}

fn in_round(round: u8, mut input: InputShape) -> InputShape {
    input.states.retain(|state| state.round() == round);
    input
}

fn plain(element: Element) -> Source {
    Source::Values { element, dictionary: false }
}

fn every_fold(element: Element) -> Vec<Fold> {
    let row = if element == F32 { Fold::LastArgMax } else { Fold::ArgMax };
    let mut folds = vec![Fold::Count, Fold::Min, row];
    folds.extend(match element {
        I128 => return [folds, vec![Fold::Sum(Total::Int192), Fold::All, Fold::Moments]].concat(),
        F64 => [Fold::Sum(Total::Float64), Fold::LargeSum],
        F32 => [Fold::Sum(Total::Float64), Fold::Max],
        I64 | U64 => [Fold::Sum(Total::Int128), Fold::Bits(BitwiseOp::Xor)],
        _ => [Fold::Sum(Total::Int64), Fold::Bits(BitwiseOp::And)],
    });
    if !element.is_float() {
        folds.extend([Fold::Product, Fold::SumOfSquares]);
    }
    [folds, vec![Fold::FloatProduct, Fold::FloatSquares, Fold::Any, Fold::NonZeros]].concat()
}

pub(crate) fn passes() -> Vec<PassShape> {
    let mut passes = vec![
        vec![input(plain(I64), Absent, &[Fold::Sum(Total::Watched64)])],
        vec![
            input(plain(I128), Absent, &[Fold::Sum(Total::Watched128)]),
            input(plain(I64), Present, &[Fold::Sum(Total::Watched64)]),
            input(plain(I128), Absent, &[Fold::Sum(Total::Int128)]),
        ],
        [
            vec![input(plain(F64), Present, &[Fold::Sum(Total::Float64)]); 7],
            vec![input(plain(I64), Absent, &[Fold::Sum(Total::Watched64)])],
        ]
        .concat(),
        vec![input(Source::RowNumbers, Absent, &[])],
        vec![
            input(Source::Strings, Absent, &[Fold::ArgMin, Fold::ArgMax]),
            input(Source::RowNumbers, Present, &[Fold::Count]),
            input(Source::RowNumbers, Absent, &[Fold::Count, Fold::Min]),
        ],
        vec![
            input(plain(F32), Present, &[Fold::Sum(Total::Reproducible)]),
            input(plain(I16), Absent, &[Fold::Moments]),
        ],
        vec![input(Source::Summaries { width: 6 }, Present, &[Fold::HigherMoments])],
        vec![input(plain(I32), Absent, &[Fold::HigherMoments])],
        vec![
            input(Source::Summaries { width: 4 }, Present, &[Fold::Moments]),
            input(plain(F64), Absent, &[Fold::Sum(Total::Reproducible)]),
        ],
        vec![input(Source::Pairs { width: 2 }, Absent, &[])],
        vec![input(Source::Pairs { width: 8 }, Present, &[])],
        vec![in_round(1, input(Source::Pairs { width: 8 }, Present, &[]))],
        vec![in_round(2, input(Source::Pairs { width: 2 }, Present, &[])); 2],
    ];
    for (index, element) in Element::ALL.into_iter().enumerate() {
        let source = Source::Values { element, dictionary: index % 3 == 1 };
        passes.push(vec![input(source, [Present, Absent][index % 2], &every_fold(element))]);
    }
    passes.into_iter().map(|inputs| PassShape { inputs }).collect()
}

pub(crate) fn sources() -> Vec<String> {
    let fixed = |element, mask| KeyShape::Fixed { element, mask };
    let packings = [
        vec![fixed(I64, Absent)],
        vec![fixed(I32, Absent)],
        vec![fixed(F64, Present)],
        vec![fixed(I8, Present), fixed(I128, Present), fixed(I16, Absent), fixed(F32, Absent)],
        vec![KeyShape::String { words: 1 }, KeyShape::String { words: 1 }],
        vec![fixed(I8, Absent), KeyShape::String { words: 6 }],
        vec![KeyShape::String { words: 16 }],
    ]
    .map(|keys| Packing { keys });

    let mut sources: Vec<_> =
        packings[..3].iter().map(|packing| MarkRuns(packing.clone()).source()).collect();
    for (index, pass) in passes().into_iter().enumerate() {
        let packing = packings[index % packings.len()].clone();
        let shared_packing = (index % 8 != 7).then(|| packing.clone());
        let combine = index % 3 == 2;
        sources.push(SharedShape { packing: shared_packing, pass: pass.clone(), combine }.source());
        let by_id = index % packings.len() == 1;
        if index < 11 {
            let skims = !by_id && [2, 3, 4, 7].contains(&index);
            let shape = RecordShape::new(packing, pass.clone(), by_id, 200 << 10);
            let halved = shape.as_ref().and_then(|shape| shape.halved(200 << 10));
            sources.extend(halved.map(|shape| shape.source()));
            sources.extend(shape.map(|shape| RecordShape { skims, ..shape }.source()));
        }
        sources.push(match index % 2 {
            0 => FoldById(pass).source(),
            _ => DirectShape {
                key_width: 1 << (index / 2 % 4),
                mask: [Present, Absent, Absent][index % 3],
                in_shared: index % 4 == 1,
                pass,
            }
            .source(),
        });
    }
    let either = |source, fold| input(source, Either, &[fold, Fold::Count]);
    let dictionary = Source::Values { element: I32, dictionary: true };
    let inputs = vec![
        either(plain(F64), Fold::Sum(Total::Float64)),
        either(dictionary, Fold::Min),
        either(Source::Strings, Fold::ArgMin),
        input(Source::RowNumbers, Either, &[Fold::Count]),
    ];
    let packing = Some(Packing { keys: vec![fixed(I64, Either), fixed(I16, Either)] });
    sources.push(SharedShape { packing, pass: PassShape { inputs }, combine: false }.source());
    sources
}
