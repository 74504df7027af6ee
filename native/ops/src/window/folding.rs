//! The kinds with states of a fixed size, from their definitions.

use warpfold_core::aggregates::{Definition, Folding, StateColumn};
use warpfold_core::aggregation::{Aggregation, OnOverflow};
use warpfold_core::expr::{Expr, Lane, Term, Type, integer_range};
use warpfold_core::fold::{Fold, State, StatePart};
use warpfold_core::frames::{FrameFold, Watch};
use warpfold_core::kind::Kind;
use warpfold_core::{Backend, Column, DType, Error, Result};

use super::framing::Found;
use crate::dictionary::decode;
use crate::encoding::encode;
use crate::evaluate::compute;
use crate::lowering::Lowered;
use crate::overflow::sum_may_overflow;
use crate::states::finish;

pub fn empty_result(
    backend: &dyn Backend,
    values: &Column,
    aggregation: &Aggregation,
) -> Result<Column> {
    Ok(lower(backend, &values.emptied(), aggregation, false)?.no_results(backend)?.remove(0))
}

/// First folds a narrow state, while watching for any value that could overflow it in some frame.
/// Only if there is one are the frames folded again, in states that cannot overflow.
pub fn aggregate(
    backend: &dyn Backend,
    values: &Column,
    aggregation: &Aggregation,
    found: &Found,
    min_periods: usize,
) -> Result<Column> {
    // A string is compared with many others, so each is ranked once.
    let values = &match values.dtype() {
        DType::STRING => encode(backend, values)?,
        _ => decode(backend, values)?,
    };
    let wrapping = aggregation.clone().with_overflow(OnOverflow::Wrap);
    let lowered = lower(backend, values, &wrapping, false)?;
    let (inputs, definition) = (&lowered.plan.inputs, &lowered.plan.aggregates[0].definition);
    let of_pairs = aggregation.kind().takes_pairs();
    let input = &if of_pairs { side_by_side(backend, inputs)? } else { inputs[0].clone() };
    // The extreme of other types is looked up by a number that an empty frame does not have.
    let of_nothing =
        definition.of_nothing.filter(|_| of_pairs || values.dtype().element().is_some());
    let minimum = match min_periods {
        ..=1 if found.holds_own_row && input.validity().is_none() => 0,
        0 if of_nothing.is_none() => 1,
        _ => min_periods,
    };
    let (fold, parts) = (fold_of(&definition.columns[0]), parts_of(&definition.columns));
    let request = FrameFold {
        input,
        fold,
        of_pairs,
        parts: &parts,
        finish: None,
        watch: watch(aggregation, input.dtype(), definition, found.frames.width()),
        minimum,
        of_nothing: of_nothing.unwrap_or(0),
    };
    // Storing the parts and finishing them afterwards would double the cost of a rolling mean.
    match backend.fold_frames(
        &found.frames,
        &FrameFold { finish: definition.fields[0].program.as_ref(), ..request },
    ) {
        Err(Error::Arithmetic(_)) => {}
        result => return Ok(lowered.look_up(backend, vec![result?])?.remove(0)),
    }

    let exact = lower(backend, values, aggregation, true)?;
    let definition = &exact.plan.aggregates[0].definition;
    let column = |column: &StateColumn| {
        let own = Some(fold_of(column)).filter(|&own| own != Fold::Count);
        let (fold, parts) = (own.unwrap_or(fold), &parts_of(&[*column]));
        let request = FrameFold { fold, parts, watch: None, of_nothing: 0, ..request };
        backend.fold_frames(&found.frames, &request)
    };
    finish(backend, definition, &definition.columns.iter().map(column).collect::<Result<Vec<_>>>()?)
}

fn lower(
    backend: &dyn Backend,
    values: &Column,
    aggregation: &Aggregation,
    unwatched: bool,
) -> Result<Lowered> {
    let folding = Folding { in_window: true, unwatched, ..Folding::default() };
    Lowered::new(backend, std::slice::from_ref(values), &[(0, aggregation.clone())], folding)
}

/// Two columns of doubles as one, for [`FrameFold::of_pairs`]. It is null where either is.
fn side_by_side(backend: &dyn Backend, doubles: &[Column]) -> Result<Column> {
    compute(backend, doubles, |of| {
        let [low, high] = [0, 1].map(|at| of[at].term().reinterpreted().to(Lane::I128));
        let pair = high << Term::constant(Lane::I32, 64) | &low & low.like(u64::MAX.into());
        Ok(Expr::strict(Type::of_dtype(DType::decimal128(0)), pair, &[&of[0], &of[1]]))
    })
}

fn watch(of: &Aggregation, input: DType, definition: &Definition, width: usize) -> Option<Watch> {
    if (of.kind(), input) == (Kind::Mean, DType::FLOAT64) {
        return Some(Watch::LargeFloats);
    }
    let (from, to) = (input.element()?, definition.fields[0].dtype.element()?);
    (*of == Aggregation::SUM && !from.is_float() && sum_may_overflow(from, to))
        .then(|| Watch::Above(integer_range(to).1.unsigned_abs() / width.max(1) as u128))
}

fn fold_of(column: &StateColumn) -> Fold {
    match column.state {
        State::Of { fold, .. } => fold,
        State::CoMoments { .. } => Fold::Moments,
        _ => unreachable!("a window folds one column, or pairs"),
    }
}

/// A frame's count comes with any fold, so it needs none of its own.
fn parts_of(columns: &[StateColumn]) -> Vec<(StatePart, DType)> {
    let part = |column: &StateColumn| match (fold_of(column), column.part) {
        (Fold::Count, _) => StatePart::Count,
        (_, StatePart::Dividend) => StatePart::Value,
        (_, part) => part,
    };
    columns.iter().map(|column| (part(column), column.dtype)).collect()
}
