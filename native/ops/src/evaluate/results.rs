//! What a program must store for the columns of some expressions, and what those share with inputs.

use warpfold_core::expr::{Expr, Form, Lane, Op, Output, Source, Term, Value};
use warpfold_core::nesting::check_depth;
use warpfold_core::{Column, DType, Result, Validity};

use super::bind::{Bound, column_at};
use crate::derive::Derive;

/// Adds an expression's terms, in the order in which [`Results::new`] takes them.
pub(super) fn list_terms(expr: &Expr, terms: &mut Vec<Term>) {
    terms.push(expr.valid().clone());
    match expr.value() {
        Value::Flat(term) => terms.push(term.clone()),
        Value::Fields(fields) => fields.iter().for_each(|field| list_terms(field, terms)),
        Value::List(_) => {}
    }
}

enum Values {
    Shared(Column),
    Output(usize),
    Fields(Vec<Planned>),
}

enum Mask {
    Shared(Option<Validity>),
    Output(usize),
}

struct Planned(Values, Mask);

pub(super) struct Results {
    pub outputs: Vec<Output<Term>>,
    planned: Vec<Planned>,
}

impl Results {
    /// The first of the bound terms is the error.
    pub fn new(table: &[Column], bound: &Bound, exprs: &[Expr]) -> Result<Self> {
        let mut planner = Planner { table, bound, taken: 1, outputs: Vec::new() };
        let planned = exprs.iter().map(|expr| planner.plan(expr, 0)).collect::<Result<_>>()?;
        Ok(Self { outputs: planner.outputs, planned })
    }

    pub fn assemble(&self, outputs: &[Column], rows: usize) -> Vec<Column> {
        assemble(&self.planned, outputs, rows)
    }
}

fn assemble(planned: &[Planned], outputs: &[Column], rows: usize) -> Vec<Column> {
    let column = |Planned(values, mask): &Planned| {
        let mask = match mask {
            Mask::Shared(mask) => mask.clone(),
            &Mask::Output(at) => Some(Validity::new(outputs[at].row_buffer().clone())),
        };
        match values {
            Values::Shared(column) => column.with_validity(mask),
            &Values::Output(at) => outputs[at].with_validity(mask),
            Values::Fields(fields) => {
                Column::of_fields(rows, assemble(fields, outputs, rows), mask)
            }
        }
    };
    planned.iter().map(column).collect()
}

struct Planner<'a> {
    table: &'a [Column],
    bound: &'a Bound,
    taken: usize,
    outputs: Vec<Output<Term>>,
}

impl<'a> Planner<'a> {
    /// Of an expression within `depth` structs.
    fn plan(&mut self, expr: &Expr, depth: usize) -> Result<Planned> {
        let (is_never_null, valid) = (self.bound.always_true[self.taken], self.take());
        let mask = match read_input(valid, Op::Valid) {
            Some(input) => Mask::Shared(input.validity().cloned()),
            None if valid.as_constant() == Some(1) => Mask::Shared(None),
            None => {
                // It is stored even if it is not needed, so that the program stays the same.
                let bits = self.store(Output::new(Form::Bits, valid.clone()));
                if is_never_null { Mask::Shared(None) } else { Mask::Output(bits) }
            }
        };
        let values = match expr.value() {
            Value::Flat(_) => self.flat(expr.ty().dtype(), valid),
            Value::Fields(fields) => Values::Fields(
                fields.iter().map(|of| self.plan(of, depth + 1)).collect::<Result<_>>()?,
            ),
            Value::List(path) => {
                // Only the column knows how deep a list nests.
                let list = column_at(self.table, path, DType::LIST)?;
                let in_struct = |field, _| Column::of_fields(0, vec![field], None);
                check_depth((0..depth).fold(list.emptied(), in_struct).stored_children())?;
                Values::Shared(list.clone())
            }
        };
        Ok(Planned(values, mask))
    }

    fn flat(&mut self, dtype: DType, valid: &Term) -> Values {
        let value = self.take();
        if let Some(input) =
            read_input(value, Op::Value).filter(|of| of.dtype().element() == dtype.element())
        {
            return Values::Shared(input.with_dtype(dtype));
        }
        let mut output = Output::of_lane(value.clone());
        if output.form == Form::Text {
            // What lies under a null must not count toward the limit on bytes.
            let empty = Term::constant(Lane::Text, 0);
            output.parts.iter_mut().for_each(|part| *part = valid.select(part, &empty));
        } else {
            output.form = Form::Values(dtype);
        }
        Values::Output(self.store(output))
    }

    fn take(&mut self) -> &'a Term {
        self.taken += 1;
        &self.bound.terms[self.taken - 1]
    }

    fn store(&mut self, output: Output<Term>) -> usize {
        self.outputs.push(output);
        self.outputs.len() - 1
    }
}

/// The input, if the term is no more than this op of it.
fn read_input(term: &Term, op: Op) -> Option<&Column> {
    match term.source() {
        Some(Source::Column(column)) if term.op() == op => Some(column),
        _ => None,
    }
}
