//! A step of an expression that goes through long strings is taken out of its program, and done by
//! pieces. Spark's hashes cannot be, since each byte's step needs the result of the one before.

use warpfold_core::expr::{Lane, Op, Program, Step};
use warpfold_core::{Column, Result};

use super::pieces::Pieces;
use super::{if_room, search, walk, worth_cutting};
use crate::expr::operands;
use crate::gpu::Gpu;

/// The program with columns in place of such steps; `None` if it has none.
pub(crate) fn done_ahead(gpu: &Gpu, program: &Program) -> Result<Option<Program>> {
    let mut rest = None;
    for (at, step) in program.steps().iter().enumerate() {
        let Some(walked) = walked(program, step) else { continue };
        let current = rest.as_ref().unwrap_or(program);
        let by_pieces = || {
            for strings in &walked {
                if worth_cutting(gpu, strings)?.is_none() {
                    return Ok(None);
                }
            }
            let operands = operands(gpu, current, at, walked[0].rows())?;
            let (pieces, texts) = (Pieces::of(gpu, walked[0])?, &operands[0]);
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
fn walked<'a>(program: &'a Program, step: &Step) -> Option<Vec<&'a Column>> {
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
        is_text.then(|| &program.inputs()[text.source])
    };
    step.operands[..count].iter().map(input).collect()
}
