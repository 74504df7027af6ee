//! What each operator is asked to do, in terms of the slots of its input.

use std::sync::Arc;

use warpfold_core::Column;
use warpfold_core::aggregation::Aggregation;
use warpfold_core::expr::{self, Expr as Typed, Field, Lane, Term, Type, Value, rewrite};
use warpfold_ops::sort::OrderBy;
use warpfold_ops::window::OverWindow;
use warpfold_parquet::Filter;

use super::files::Files;
use super::size::Size;
use crate::indexed::IndexedRows;
use crate::join::{JoinKind, Side};

/// A value for each row.
#[derive(Clone, Debug)]
pub struct Operand {
    pub typed: Typed,
    /// Set if it is no more than this slot's column, which then passes untouched.
    pub slot: Option<usize>,
}

impl Operand {
    /// Of a slot that an operator has filled, so its decimals need no check.
    pub fn of_slot(slot: usize, name: &str, ty: &Type) -> Self {
        let typed = Typed::column(slot, name, ty).with_error(Term::constant(Lane::I32, 0));
        Self { typed, slot: Some(slot) }
    }

    pub fn ty(&self) -> &Type {
        self.typed.ty()
    }

    pub fn mark_reads(&self, read: &mut [bool]) {
        match self.slot {
            Some(slot) => read[slot] = true,
            None => mark_reads(&self.typed, read),
        }
    }
}

impl From<Typed> for Operand {
    fn from(typed: Typed) -> Self {
        Self { typed, slot: None }
    }
}

/// Marks the slots that an expression reads.
pub fn mark_reads(typed: &Typed, read: &mut [bool]) {
    let mut roots = vec![typed.valid().clone(), typed.error().clone()];
    match typed.value() {
        Value::Flat(term) => roots.push(term.clone()),
        Value::Fields(fields) => fields.iter().for_each(|field| mark_reads(field, read)),
        Value::List(path) => read[path[0]] = true,
    }
    let mark = |term: &Term, _| {
        if let Some(expr::Source::Path(path, _)) = term.source() {
            read[path[0]] = true;
        }
        Ok(())
    };
    rewrite(&roots, mark).expect("marking cannot fail");
}

#[derive(Clone, Debug)]
pub enum Source {
    Table(Vec<Column>),
    Shared(Arc<IndexedRows>),
    /// Batches that the caller pushes.
    Input {
        has_plain_times: bool,
    },
    Parquet(Files),
}

/// Gives the keys, and then a slot for each fold.
#[derive(Clone, Debug, Default)]
pub struct Aggregate {
    /// The keys, and then the folds' inputs.
    pub operands: Vec<Operand>,
    pub keys: usize,
    /// Whether the one key is a constant, and there is a row even for no input.
    pub is_global: bool,
    pub reproducible_sums: bool,
    /// Each with its operand, and the aggregate that it serves.
    pub folds: Vec<(usize, Aggregation, String)>,
}

#[derive(Clone, Debug)]
pub enum WindowFunction {
    /// A rank by the order.
    Rank(Aggregation),
    Framed(OverWindow),
}

/// Of rows that are sorted by the keys and the order. Adds a slot for each function.
#[derive(Clone, Debug)]
pub struct Windows {
    pub keys: Vec<usize>,
    pub order: Vec<usize>,
    pub functions: Vec<WindowFunction>,
}

/// Of its input and another. It has the slots of both, and then any flag.
#[derive(Clone, Debug)]
pub struct Joined {
    pub right: Arc<Node>,
    pub kind: JoinKind,
    /// Each key's slot among the left's own, and among the right's.
    pub keys: Vec<[usize; 2]>,
    /// Whether the one key is a constant.
    pub is_cross: bool,
    pub condition: Option<Typed>,
    pub nulls_equal: bool,
    pub built: Side,
    /// Its keys and condition, as they print.
    pub text: String,
}

#[derive(Clone, Debug)]
pub enum Op {
    Source(Source),
    /// With what it implies for a scan's statistics.
    Filter(Typed, Filter),
    /// Gives a slot for each.
    Project(Vec<Operand>),
    Aggregate(Aggregate),
    Window(Windows),
    /// With a limit it is a top-N.
    Sort(Vec<OrderBy>, Option<usize>),
    Limit(usize),
    Join(Joined),
}

#[derive(Debug)]
pub struct Node {
    pub op: Op,
    pub input: Option<Arc<Node>>,
    /// What it gives.
    pub slots: Vec<Field>,
    /// An order that its rows are known to have.
    pub sorted_by: Vec<OrderBy>,
    /// The operators up to and with it.
    pub depth: usize,
    /// The sources among those that take batches.
    pub inputs: usize,
    pub size: Size,
}
