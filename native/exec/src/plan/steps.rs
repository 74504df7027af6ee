//! The steps of a query, and what each makes of the table before it.

use warpfold_core::expr::{Rules, Type};
use warpfold_core::{Result, invalid};

use super::bind::{bind, bind_row, misplaced};
use super::grouping::{group, input_name};
use super::node::{Op, Operand};
use super::pushdown::implied;
use super::relation::Relation;
use super::windows::{StoredKeys, store_order, window};
use crate::expr::{Expr, Kind, col};
use crate::schema::{check_names, position};

#[derive(Clone, Debug)]
pub enum Step {
    Filter(Expr),
    Select(Vec<Expr>),
    /// Adds a column, or replaces the one of that name.
    WithColumn(String, Expr),
    Aggregate {
        keys: Vec<Expr>,
        results: Vec<Expr>,
    },
    Distinct,
    OrderBy(Vec<Expr>),
    Limit(usize),
}

impl Step {
    pub fn apply(&self, input: &Relation, rules: &Rules) -> Result<Relation> {
        let mut output = input.clone();
        match self {
            Self::Filter(condition) => {
                let typed = bind_row(input, condition, rules, "a filter")?.typed;
                if *typed.ty() != Type::BOOLEAN {
                    return Err(invalid!(
                        "the condition {typed} is {}; it must be BOOL8",
                        typed.ty()
                    ));
                }
                let slots = |name: &str| {
                    let column = input.column(name).ok()?;
                    Some((column.slot?, column.ty().clone()))
                };
                output.push(Op::Filter(typed, implied(condition, &slots)), Vec::new())?;
            }
            Self::Select(exprs) => {
                let stored = &mut StoredKeys::new();
                let column =
                    |of| Ok((input_name(input, of), with_windows(&mut output, of, rules, stored)?));
                output.columns = exprs.iter().map(column).collect::<Result<_>>()?;
            }
            Self::WithColumn(name, expr) => {
                let operand = with_windows(&mut output, expr, rules, &mut StoredKeys::new())?;
                match position(input.names(), name) {
                    Some(at) => output.columns[at] = (name.clone(), operand),
                    None => output.columns.push((name.clone(), operand)),
                }
            }
            Self::Aggregate { keys, results } => output = group(input, keys, results, rules)?,
            Self::Distinct => {
                output = group(input, &input.names().map(col).collect::<Vec<_>>(), &[], rules)?;
            }
            Self::OrderBy(order) => order_by(&mut output, order, rules)?,
            &Self::Limit(rows) => output.limit(rows)?,
        }
        check_names(output.names()).map(|()| output)
    }
}

fn with_windows(
    relation: &mut Relation,
    expr: &Expr,
    rules: &Rules,
    stored: &mut StoredKeys,
) -> Result<Operand> {
    bind(expr, rules, &mut |leaf| match *leaf.kind() {
        Kind::Column(ref name) => relation.column(name),
        Kind::Over { keys, frame } => window(relation, leaf, (keys, frame), rules, stored),
        _ => Err(misplaced(leaf, "a projection")),
    })
}

fn order_by(relation: &mut Relation, order: &[Expr], rules: &Rules) -> Result<()> {
    if order.is_empty() {
        return Err(invalid!("sorting needs at least one column to order by"));
    }
    let mut stored = StoredKeys::new();
    let order = store_order(relation, order, rules, &mut stored)?;
    // A column that was computed for the sort is not computed again after it.
    for (key, slot) in stored {
        if let Kind::Column(name) = key.kind()
            && let Some(at) = position(relation.names(), name)
            && let (name, operand @ Operand { slot: None, .. }) = &mut relation.columns[at]
        {
            *operand = Operand::of_slot(slot, name, operand.ty());
        }
    }
    relation.sort(order)
}
