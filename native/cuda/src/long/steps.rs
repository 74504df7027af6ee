//! A step of an expression that goes through long strings is taken out of its program, and done by
//! pieces. Spark's hashes cannot be, since each byte's step needs the result of the one before.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use warpfold_core::Result;
use warpfold_core::expr::{Evaluated, Lane, Op, Program, Step};

use super::pieces::Pieces;
use super::{if_room, search, walk, worth_cutting};
use crate::expr;
use crate::gpu::Gpu;

/// Each has a program of its own for its operands, and they compile one after another.
const MOST_STEPS: usize = 16;

/// As [`expr::evaluate`].
pub(crate) fn evaluate(gpu: &Gpu, program: &Program, rows: usize) -> Result<Evaluated> {
    let of_rest = |rest| if_room(expr::evaluate(gpu, &rest, rows).map(Some));
    let evaluated = done_ahead(gpu, program)?.map(of_rest).transpose()?.flatten();
    evaluated.map_or_else(|| expr::evaluate(gpu, program, rows), Ok)
}

/// The program with columns in place of such steps; `None` if it has none.
fn done_ahead(gpu: &Gpu, program: &Program) -> Result<Option<Program>> {
    let (mut rest, mut measured) = (None::<Program>, BTreeMap::new());
    for (at, step) in program.steps().iter().enumerate() {
        let Some(walked) = walked(program, step) else { continue };
        let current = rest.as_ref().unwrap_or(program);
        if current.inputs().len() == program.inputs().len() + MOST_STEPS {
            break;
        }
        let strings = &program.inputs()[walked[0]];
        let mut by_pieces = || {
            for &input in &walked {
                let is_long = match measured.entry(input) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(new) => {
                        *new.insert(worth_cutting(gpu, &program.inputs()[input])?.is_some())
                    }
                };
                if !is_long {
                    return Ok(None);
                }
            }
            let operands = expr::operands(gpu, current, at, strings.rows())?;
            let (pieces, texts) = (Pieces::of(gpu, strings)?, &operands[0]);
            // SAFETY: the step's operands were just stored for each row. The texts are some bytes of
            // the program's inputs, and the first lies within the row's string.
            let results = unsafe {
                match step.op {
                    Op::Find => search::find(gpu, pieces.view(), texts),
                    Op::Like => search::like(gpu, pieces.view(), texts),
                    Op::Characters | Op::Advance => {
                        walk::characters(gpu, pieces.view(), texts, operands.get(1))
                    }
                    comparison => walk::compare(gpu, pieces.view(), texts, comparison),
                }
            };
            results.map(Some)
        };
        if let Some(results) = if_room(by_pieces())? {
            rest = Some(current.with_step_from(at, results));
        }
    }
    Ok(rest)
}

/// The inputs whose strings, or parts of them, a step goes through. It ends with the shortest.
fn walked(program: &Program, step: &Step) -> Option<Vec<usize>> {
    let count = match step.op {
        Op::Find | Op::Like | Op::Characters | Op::Advance => 1,
        Op::Equal | Op::Less | Op::LessEqual => 2,
        _ => return None,
    };
    let input = |&operand: &usize| {
        let mut text = &program.steps()[operand];
        while matches!(text.op, Op::Slice | Op::Trim { .. }) {
            text = &program.steps()[text.operands[0]];
        }
        let is_text = text.op == Op::Value && text.lane == Lane::Text;
        is_text.then_some(text.source)
    };
    step.operands[..count].iter().map(input).collect()
}
