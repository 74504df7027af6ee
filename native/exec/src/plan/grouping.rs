//! Planning a group-by.

use warpfold_core::aggregation::Aggregation;
use warpfold_core::expr::{Expr as Typed, Field, Rules, Term, Type, Value};
use warpfold_core::{Result, invalid};

use super::aggregates::{Folds, aggregate};
use super::bind::{bind, bind_row, misplaced};
use super::node::{Aggregate, Op, Operand};
use super::relation::Relation;
use crate::expr::{Expr, Kind};
use crate::schema::position;

/// Gives the keys and then the results, which may compute on aggregates and keys.
pub fn group(input: &Relation, keys: &[Expr], results: &[Expr], rules: &Rules) -> Result<Relation> {
    let mut builder = Builder::default();
    let mut key_columns = Vec::new();
    for (slot, key) in keys.iter().enumerate() {
        let (operand, name) = (bind_row(input, key, rules, "a key")?, input_name(input, key));
        key_columns.push((name.clone(), Operand::of_slot(slot, &name, operand.ty())));
        builder.add_key(name, operand);
    }
    if keys.is_empty() {
        builder.add_key(String::new(), Typed::integer(0, &Type::BYTE)?.into());
        builder.request.is_global = true;
    }
    // Aggregates of equal expressions must get the same terms, to share their column.
    let mut arguments = Vec::<(Expr, Operand)>::new();
    let mut leaf = |leaf: &Expr| match leaf.kind() {
        Kind::Column(name) => match position(key_columns.iter().map(|(name, _)| &**name), name) {
            Some(at) => Ok(key_columns[at].1.clone()),
            None => input.column(name).and(Err(invalid!(
                "column {name:?} is neither a key nor inside an aggregate such as sum() or first()"
            ))),
        },
        Kind::Call(name) => {
            let argument = |of: &Expr| {
                if let Some((_, known)) = arguments.iter().find(|(known, _)| known == of) {
                    return Ok(known.clone());
                }
                let operand = bind_row(input, of, rules, "another aggregate")?;
                arguments.push((of.clone(), operand.clone()));
                Ok(operand)
            };
            let of = leaf.arguments().iter().map(argument).collect::<Result<Vec<_>>>()?;
            builder.label = leaf.to_string();
            let Operand { typed, slot } = aggregate(name, leaf, &of, &mut builder)?;
            Ok(Operand { typed: typed.named(&builder.label), slot })
        }
        _ => Err(misplaced(leaf, "an aggregation")),
    };
    let mut columns = key_columns.clone();
    for result in results {
        columns.push((result.name(), bind(result, rules, &mut leaf)?));
    }
    let mut output = Relation { columns, ..input.clone() };
    output.push(Op::Aggregate(builder.request), builder.slots)?;
    Ok(output)
}

/// The name of an expression's column. A column keeps its own, in whichever case it was asked for.
pub fn input_name(input: &Relation, expr: &Expr) -> String {
    match expr.kind() {
        Kind::Column(name) => position(input.names(), name).map(|at| input.columns[at].0.clone()),
        _ => None,
    }
    .unwrap_or_else(|| expr.name())
}

#[derive(Default)]
struct Builder {
    request: Aggregate,
    slots: Vec<Field>,
    /// Of the aggregate in hand.
    label: String,
}

impl Builder {
    fn add_key(&mut self, name: String, operand: Operand) {
        self.slots.push(Field { name, ty: operand.ty().clone() });
        self.request.operands.push(operand);
        self.request.keys += 1;
    }
}

impl Folds for Builder {
    fn is_window(&self) -> bool {
        false
    }

    fn fold(&mut self, input: Option<&Operand>, of: Aggregation, ty: &Type) -> Result<Operand> {
        let Aggregate { operands, folds, keys, .. } = &mut self.request;
        let operand = input.map_or(0, |input| {
            operands.iter().position(|known| is_same(known, input)).unwrap_or_else(|| {
                operands.push(input.clone());
                operands.len() - 1
            })
        });
        let known = folds.iter().position(|fold| (fold.0, &fold.1) == (operand, &of));
        let at = known.unwrap_or_else(|| {
            folds.push((operand, of, self.label.clone()));
            self.slots.push(Field { name: self.label.clone(), ty: ty.clone() });
            folds.len() - 1
        });
        Ok(Operand::of_slot(*keys + at, &self.label, ty))
    }
}

fn is_same(a: &Operand, b: &Operand) -> bool {
    a.ty() == b.ty()
        && a.slot == b.slot
        && (a.slot.is_some() || have_same_terms(&a.typed, &b.typed))
}

/// Of two values of one type.
fn have_same_terms(a: &Typed, b: &Typed) -> bool {
    let is_same = |a: &Term, b: &Term| {
        a.id() == b.id() || a.as_constant().is_some_and(|bits| b.as_constant() == Some(bits))
    };
    let values = match (a.value(), b.value()) {
        (Value::Flat(a), Value::Flat(b)) => is_same(a, b),
        (Value::Fields(a), Value::Fields(b)) => {
            a.iter().zip(b.iter()).all(|(a, b)| have_same_terms(a, b))
        }
        _ => false,
    };
    values && is_same(a.valid(), b.valid()) && is_same(a.error(), b.error())
}
