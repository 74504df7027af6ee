//! What a definition is, and the means of writing one.

use crate::aggregation::Aggregation;
use crate::dtype::{DType, Family};
use crate::expr::{Expr, Term, Type, Value};
use crate::fold::{Fold, State, StatePart};
use crate::kind::Kind;

/// How the rows will be folded. The default is a group-by in one call.
#[derive(Clone, Copy, Debug, Default)]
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

#[derive(Clone, Debug)]
pub struct Definition {
    pub kind: Kind,
    /// Each is null for a group with no valid value, if [`State::needs_values`].
    pub columns: Vec<StateColumn>,
    /// Over a table of those columns. A row's only error is a total that does not fit. A struct is
    /// null where its first field is.
    pub result: Expr,
    /// The bits of a window's result for a frame without valid values, if it has such a result.
    pub of_nothing: Option<u128>,
    reads: Vec<Expr>,
}

impl Definition {
    /// The column that the result, or a field of it, merely passes on.
    pub fn as_column(&self, value: &Expr) -> Option<usize> {
        let is_same = |read: &Expr| match (read.value(), value.value()) {
            (Value::Flat(a), Value::Flat(b)) => a.id() == b.id(),
            _ => true,
        };
        let is_it = |read: &Expr| {
            read.valid().id() == value.valid().id() && read.ty() == value.ty() && is_same(read)
        };
        self.reads.iter().position(is_it).filter(|_| value.error().as_constant() == Some(0))
    }
}

pub(super) struct Builder<'a> {
    pub aggregation: &'a Aggregation,
    pub inputs: &'a [DType],
    pub folding: Folding,
    /// See [`Definition::of_nothing`].
    pub of_nothing: Option<u128>,
    columns: Vec<StateColumn>,
    reads: Vec<Expr>,
}

impl<'a> Builder<'a> {
    pub fn new(aggregation: &'a Aggregation, inputs: &'a [DType], folding: Folding) -> Self {
        let (columns, reads) = Default::default();
        Self { aggregation, inputs, folding, of_nothing: None, columns, reads }
    }

    pub fn finish(self, result: Expr) -> Definition {
        let Self { aggregation, columns, of_nothing, reads, .. } = self;
        Definition { kind: aggregation.kind(), columns, result, of_nothing, reads }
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
        let read = Expr::column(self.columns.len(), "a state", &Type::of_dtype(dtype));
        self.columns.push(StateColumn { state, part, dtype });
        self.reads.push(read.clone());
        read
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

/// A double with one NaN, which is null where `like` is.
pub(super) fn double(like: &Expr, value: &Term) -> Expr {
    like.map(Type::DOUBLE, value.with_one_nan())
}

/// Its fields are named by their places, as a stored struct's are.
pub(super) fn structure(fields: Vec<Expr>) -> Expr {
    let names: Vec<_> = (0..fields.len()).map(|at| at.to_string()).collect();
    let fields: Vec<_> = names.iter().map(String::as_str).zip(fields).collect();
    Expr::make_struct(&fields).expect("a few flat fields are within the limits")
}
