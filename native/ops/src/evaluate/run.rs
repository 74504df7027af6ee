//! Running bound terms on a backend.

use warpfold_core::expr::{Evaluated, Form, Lane, Output, Program, Source, Term, rewrite};
use warpfold_core::{Backend, Column, Result};

/// A column for each output, without a mask. A concatenation is a pass of its own.
pub(super) fn run(
    backend: &dyn Backend,
    outputs: &[Output<Term>],
    error: &Term,
    rows: usize,
) -> Result<Vec<Column>> {
    if rows == 0 || outputs.is_empty() && error.as_constant() == Some(0) {
        return Ok(outputs.iter().map(|output| Column::empty(output.form.dtype())).collect());
    }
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
