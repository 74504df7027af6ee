//! Giving an expression its types, and the slots that it reads.

use warpfold_core::expr::{Expr as Typed, Mode, Rules, Type};
use warpfold_core::{Error, Result, invalid};

use super::aggregates::is_aggregate;
use super::functions::apply;
use super::node::Operand;
use super::relation::Relation;
use crate::expr::{Expr, Kind};

const WINDOW_FUNCTIONS: &[&str] =
    &["row_number", "rank", "dense_rank", "percent_rank", "lead", "lag"];

/// `leaf` binds the columns, the aggregates and the windows, with whatever is inside them. The walk
/// keeps its own stack, since a JVM's thread has little.
pub fn bind(
    root: &Expr,
    rules: &Rules,
    leaf: &mut dyn FnMut(&Expr) -> Result<Operand>,
) -> Result<Operand> {
    let (mut waiting, mut done) = (vec![(root, false)], Vec::<Operand>::new());
    while let Some((expr, has_arguments)) = waiting.pop() {
        expr.check_size()?;
        let operand = match expr.kind() {
            Kind::Column(_) | Kind::Over { .. } => leaf(expr)?,
            Kind::Call(name) if is_aggregate(name) => leaf(expr)?,
            Kind::Call(name) if WINDOW_FUNCTIONS.contains(&name.as_str()) => {
                return Err(invalid!("{expr} needs a window; give it one with over()"));
            }
            Kind::Literal(literal) => literal.typed()?.into(),
            Kind::Call(_) | Kind::Cast(_) | Kind::Declared(..) | Kind::Alias(_)
                if !has_arguments =>
            {
                waiting.push((expr, true));
                waiting.extend(function(expr).arguments().iter().rev().map(|of| (of, false)));
                continue;
            }
            Kind::Alias(_) => continue,
            kind @ (Kind::Call(_) | Kind::Cast(_) | Kind::Declared(..)) => {
                let function = function(expr);
                let of = done.drain(done.len() - function.arguments().len()..);
                let of: Vec<_> = of.map(|of| of.typed).collect();
                match kind {
                    Kind::Declared(ty, mode) => declared(function, &of, ty, *mode, rules)?.into(),
                    _ => call(function, &of, rules)?.into(),
                }
            }
            Kind::Ordered { .. } | Kind::TooLarge => {
                return Err(invalid!("{expr} has a direction, which only an order can use"));
            }
        };
        done.push(operand);
    }
    Ok(done.remove(0))
}

fn function(expr: &Expr) -> &Expr {
    if let Kind::Declared(..) = expr.kind() { &expr.arguments()[0] } else { expr }
}

fn call(function: &Expr, of: &[Typed], rules: &Rules) -> Result<Typed> {
    match function.kind() {
        Kind::Call(name) => apply(name, function, of, rules),
        Kind::Cast(to) => of[0].cast(to, rules),
        _ => Err(invalid!("{function} is neither a call nor a cast")),
    }
}

/// A decimal's type tells under which of the two rules for lost digits it was declared.
fn declared(function: &Expr, of: &[Typed], ty: &Type, mode: Mode, rules: &Rules) -> Result<Typed> {
    for keeps_scale in [false, true] {
        let typed = call(function, of, &Rules { mode, keeps_scale, zone: rules.zone.clone() })?;
        if typed.ty() == ty {
            return Ok(typed);
        }
    }
    Err(invalid!("{function} is not of type {ty}"))
}

/// An expression of one row alone. `place` says where it stands, for a refusal.
pub fn bind_row(relation: &Relation, expr: &Expr, rules: &Rules, place: &str) -> Result<Operand> {
    bind(expr, rules, &mut |leaf| match leaf.kind() {
        Kind::Column(name) => relation.column(name),
        _ => Err(misplaced(leaf, place)),
    })
}

pub fn misplaced(leaf: &Expr, place: &str) -> Error {
    match leaf.kind() {
        Kind::Over { .. } => invalid!("{leaf} cannot be in {place}; make it a column first"),
        _ => {
            invalid!("{leaf} is an aggregate, and cannot be in {place}; use aggregate() or over()")
        }
    }
}
