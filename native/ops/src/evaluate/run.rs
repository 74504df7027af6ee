//! Running bound terms on a backend.

use warpfold_core::expr::{Evaluated, Form, Lane, Op, Output, Program, Source, Term, rewrite};
use warpfold_core::{Backend, Column, Result};

/// A choice is made for each part of a concatenation that has at most this many.
const MOST_CHOSEN_PARTS: usize = 16;

/// A column for each output, without a mask. A concatenation that is used further is a pass of its
/// own.
pub(super) fn run(
    backend: &dyn Backend,
    outputs: &[Output<Term>],
    error: &Term,
    rows: usize,
) -> Result<Vec<Column>> {
    if rows == 0 || outputs.is_empty() && error.as_constant() == Some(0) {
        return Ok(outputs.iter().map(|output| Column::empty(output.form.dtype())).collect());
    }
    let outputs = in_parts(outputs)?;
    let parts = outputs.iter().flat_map(|output| &output.parts);
    let roots: Vec<_> = [error].into_iter().chain(parts).cloned().collect();
    let roots = rewrite(&roots, |term, parts: Vec<Term>| {
        if !matches!(term.source(), Some(Source::Concatenation)) {
            return Ok(term.with_operands(&parts.iter().collect::<Vec<_>>()));
        }
        let text = [Output { form: Form::Text, parts }];
        Ok(Term::value_of(
            &one_pass(backend, &text, &Term::constant(Lane::I32, 0), rows)?.remove(0).into(),
        ))
    })?;
    let mut parts = roots[1..].iter().cloned();
    let staged = |of: &Output<Term>| Output {
        form: of.form,
        parts: parts.by_ref().take(of.parts.len()).collect(),
    };
    one_pass(backend, &outputs.iter().map(staged).collect::<Vec<_>>(), &roots[0], rows)
}

/// Turns each choice among concatenations into a concatenation of choices. Otherwise every branch
/// would first be stored for all the rows.
fn in_parts(outputs: &[Output<Term>]) -> Result<Vec<Output<Term>>> {
    let texts = outputs.iter().filter(|output| output.form == Form::Text);
    let texts: Vec<_> = texts.flat_map(|output| &output.parts).cloned().collect();
    let empty = Term::constant(Lane::Text, 0);
    let split = rewrite(&texts, |term, operands: Vec<Vec<Term>>| {
        let parts = match (term.op(), term.source(), &operands[..]) {
            (_, Some(Source::Concatenation), _) => operands.concat(),
            (Op::Select | Op::Branch, _, [_, then, otherwise]) if term.lane() == Lane::Text => {
                let choose = |at| {
                    let [a, b] = [then, otherwise].map(|parts| parts.get(at).unwrap_or(&empty));
                    term.with_operands(&[&term.operands()[0], a, b])
                };
                (0..then.len().max(otherwise.len())).map(choose).collect()
            }
            _ => vec![term.clone()],
        };
        Ok(if parts.len() <= MOST_CHOSEN_PARTS { parts } else { vec![term.clone()] })
    })?;
    let mut split = split.into_iter();
    let output = |of: &Output<Term>| match of.form {
        Form::Text => {
            Output { form: of.form, parts: split.by_ref().take(of.parts.len()).flatten().collect() }
        }
        _ => of.clone(),
    };
    Ok(outputs.iter().map(output).collect())
}

fn one_pass(
    backend: &dyn Backend,
    outputs: &[Output<Term>],
    error: &Term,
    rows: usize,
) -> Result<Vec<Column>> {
    let program = Program::new(outputs, error)?;
    match backend.evaluate(&program, rows)? {
        Evaluated::Columns(columns) => Ok(columns),
        Evaluated::Failed { row, error } => Err(program.failure(error).at(row)),
    }
}
