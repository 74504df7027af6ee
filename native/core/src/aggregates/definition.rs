//! What a definition is, and the means of writing one.

use crate::aggregation::Aggregation;
use crate::dtype::{DType, Family};
use crate::expr::{Expr, Form, Lane, Op, Output, Program, Term, Type, Value};
use crate::fold::{Fold, State, StatePart};
use crate::kind::Kind;

/// How the rows will be folded. The default is a group-by in one call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Folding {
    /// The groups are the frames of a window.
    pub in_window: bool,
    /// The states are merged over any number of batches.
    pub streaming: bool,
    pub reproducible_sums: bool,
    /// No state may be one that raises an alarm when it overflows.
    pub unwatched: bool,
    pub empty_groups: EmptyGroups,
    /// The type that the result is converted to afterwards, which a definition may give at once.
    pub converted_to: Option<DType>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EmptyGroups {
    #[default]
    None,
    /// A group of no rows is like one with no valid value.
    Possible,
    /// A group of no rows gives null, even as its count.
    Null,
}

/// A part of a state, for every group. The state numbers its inputs among the aggregation's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StateColumn {
    pub state: State,
    pub part: StatePart,
    pub dtype: DType,
}

#[derive(Debug)]
pub struct Definition {
    pub kind: Kind,
    /// Each is null for a group with no valid value, if [`State::needs_values`].
    pub columns: Vec<StateColumn>,
    /// The result; or two or more fields of a struct, which is null where the first is.
    pub fields: Vec<ResultField>,
    /// The bits of a window's result for a frame without valid values, if it has such a result.
    pub of_nothing: Option<u128>,
}

#[derive(Debug)]
pub struct ResultField {
    pub dtype: DType,
    /// The column that it passes on, or else whose nulls it has.
    pub column: usize,
    /// Computes it from the columns, which are its [`Op::Argument`]s. A second output tells the valid
    /// results, in place of that column. Its only error is a total that does not fit.
    pub program: Option<Program>,
}

impl ResultField {
    fn of(value: &Expr, columns: &[StateColumn]) -> Self {
        let (dtype, is_valid) = (value.ty().dtype(), value.valid().as_constant() == Some(1));
        if let Op::Argument(column) = value.term().op()
            && is_valid
            && value.error().as_constant() == Some(0)
        {
            let own = columns[column].dtype;
            if own.is_nested() || own.element() == dtype.element() {
                return Self {
                    dtype: if own.is_nested() { own } else { dtype },
                    column,
                    program: None,
                };
            }
        }
        let mut outputs = vec![Output::new(Form::Values(dtype), value.term().clone())];
        outputs.extend((!is_valid).then(|| Output::new(Form::Bits, value.valid().clone())));
        let program = Program::new(&outputs, value.error()).expect("listing steps cannot fail");
        Self { dtype, column: 0, program: Some(program) }
    }
}

pub(super) struct Builder<'a> {
    pub aggregation: &'a Aggregation,
    pub inputs: &'a [DType],
    pub folding: Folding,
    /// See [`Definition::of_nothing`].
    pub of_nothing: Option<u128>,
    columns: Vec<StateColumn>,
}

impl<'a> Builder<'a> {
    pub fn new(aggregation: &'a Aggregation, inputs: &'a [DType], folding: Folding) -> Self {
        Self { aggregation, inputs, folding, of_nothing: None, columns: Vec::new() }
    }

    pub fn finish(self, result: Expr) -> Definition {
        let Self { aggregation, columns, of_nothing, .. } = self;
        let fields = match result.value() {
            Value::Fields(fields) => fields,
            _ => std::slice::from_ref(&result),
        };
        let fields = fields.iter().map(|field| ResultField::of(field, &columns)).collect();
        Definition { kind: aggregation.kind(), columns, fields, of_nothing }
    }

    /// The type of the first input, if it is of one of these families.
    pub fn input_of(&self, families: &[Family]) -> Option<DType> {
        Some(self.inputs[0]).filter(|dtype| families.contains(&dtype.family()))
    }

    /// The same for integers, booleans, floats and decimals.
    pub fn numeric_input(&self) -> Option<DType> {
        self.input_of(&[Family::Integer, Family::Bool, Family::Float, Family::Decimal])
    }

    pub fn column(&mut self, state: State, part: StatePart, dtype: DType) -> Expr {
        // A struct can only be passed on, so any type will stand for it.
        let ty = if dtype.is_nested() { Type::BOOLEAN } else { Type::of_dtype(dtype) };
        let value = Term::new(Op::Argument(self.columns.len()), ty.lane().expect("flat"), &[]);
        self.columns.push(StateColumn { state, part, dtype });
        Expr::of_term(ty, value)
    }

    /// A part of a fold of the first input.
    pub fn part(&mut self, fold: Fold, part: StatePart, dtype: DType) -> Expr {
        self.column(State::Of { input: 0, fold }, part, dtype)
    }

    pub fn value(&mut self, fold: Fold, dtype: DType) -> Expr {
        self.part(fold, StatePart::Value, dtype)
    }

    /// The count that a count or moments have. A frame's has 32 bits, which convert faster.
    pub fn count(&mut self, fold: Fold) -> Term {
        let part = if fold == Fold::Count { StatePart::Value } else { StatePart::Count };
        let dtype = if self.folding.in_window { DType::INT32 } else { DType::INT64 };
        self.part(fold, part, dtype).term().clone()
    }
}

/// A double with one NaN.
pub(super) fn double(value: &Term) -> Expr {
    Expr::of_term(Type::DOUBLE, value.with_one_nan())
}

/// Whether the first column is valid, and so the result is.
pub(super) fn has_values() -> Term {
    Term::new(Op::Valid, Lane::Bool, &[])
}

/// Its fields are named by their places, as a stored struct's are.
pub(super) fn structure(fields: Vec<Expr>) -> Expr {
    let names: Vec<_> = (0..fields.len()).map(|at| at.to_string()).collect();
    let fields: Vec<_> = names.iter().map(String::as_str).zip(fields).collect();
    Expr::make_struct(&fields).expect("a few flat fields are within the limits")
}
