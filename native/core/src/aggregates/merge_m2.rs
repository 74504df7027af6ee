//! MERGE_M2: the moments of all the values that some rows of moments stand for. Its inputs are the
//! fields of a struct, and so is its result.

use super::definition::{Builder, structure};
use crate::expr::Expr;
use crate::fold::{State, StatePart};

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    let parts = StatePart::MOMENTS.get(..of.inputs.len())?;
    if parts.len() < 3 || !parts.iter().map(|part| part.moment_type()).eq(of.inputs.to_vec()) {
        return None;
    }
    let state = State::MergedMoments { first: 0, width: parts.len() };
    Some(structure(parts.iter().map(|&part| of.column(state, part, part.moment_type())).collect()))
}
