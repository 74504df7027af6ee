//! What a join makes of two tables. It has the left's slots and then the right's, and a value that
//! either side computes is still computed only when something reads it.

use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr as Typed, Field, Rules, Source, Term, Type, Value, rewrite};
use warpfold_core::{Result, invalid};

use crate::expr::{Expr, Kind, col};
use crate::join::{Join, JoinKey, JoinKind, Side};
use crate::plan::bind::{bind, bind_row, misplaced};
use crate::plan::node::{self, Joined, Op, Operand};
use crate::plan::relation::Relation;
use crate::schema::{check_names, empty_column, find};

/// A semi join that builds its right holds only keys, so its left must be this much smaller.
const SEMI_BIAS: f64 = 2.0;

pub fn join(left: &Relation, right: &Relation, join: &Join, rules: &Rules) -> Result<Relation> {
    let Join { kind, nulls_equal, .. } = join;
    let built = built_side(left, right, join);
    let (mut left, mut right) = (left.clone(), right.clone());
    let (keys, mut text) = store_keys([&mut left, &mut right], &join.keys, rules)?;
    if *kind == JoinKind::NullAwareAnti {
        check_null_aware(join, &left.node.slots[keys[0][0]].ty)?;
    }
    let is_full = *kind == JoinKind::Full;
    let left_presence = prepare(&mut left, is_full || *kind == JoinKind::Right)?;
    let right_presence = prepare(&mut right, is_full || *kind == JoinKind::Left)?;
    let offset = left.width();
    right.columns.iter_mut().for_each(|(name, of)| *of = shifted(name, of, offset));

    let mut shared = Vec::new();
    for key in &join.keys {
        if let JoinKey::Using(name) = key {
            shared.push([find(left.names(), name)?, find(right.names(), name)?]);
        }
    }
    let both = |left: &Relation, right: &Relation| {
        let is_own = |&(at, _): &(usize, _)| shared.iter().all(|pair| pair[1] != at);
        let own = right.columns.iter().enumerate().filter(is_own).map(|(_, column)| column);
        Relation { columns: left.columns.iter().chain(own).cloned().collect(), ..left.clone() }
    };
    let condition =
        join.condition.as_ref().map(|of| bind_condition(&both(&left, &right), of, rules));
    let condition = condition.transpose()?;
    text.extend(condition.iter().map(|condition| format!(" if {condition}")));

    guard(&mut left, left_presence);
    guard(&mut right, right_presence.map(|slot| slot + offset));
    let mut added = right.node.slots.clone();
    let mut output = match kind {
        JoinKind::Inner | JoinKind::Left | JoinKind::Right | JoinKind::Full => both(&left, &right),
        _ => left.clone(),
    };
    for &[ours, theirs] in &shared {
        let (own, other) = (&mut output.columns[ours].1, &right.columns[theirs].1);
        match kind {
            JoinKind::Right => *own = other.clone(),
            JoinKind::Full if has_list(own.ty()) => {
                let name = &left.columns[ours].0;
                return Err(invalid!(
                    "a full join cannot merge the lists in {name:?}; rename one, and use on()"
                ));
            }
            JoinKind::Full => {
                *own = Typed::coalesce(&[own.typed.clone(), other.typed.clone()], rules)?.into()
            }
            _ => {}
        }
    }
    if let JoinKind::Exists(name) = kind {
        let flag = Operand::of_slot(offset + added.len(), name, &Type::BOOLEAN);
        output.columns.push((name.clone(), flag));
        added.push(Field { name: name.clone(), ty: Type::BOOLEAN });
    }
    let (right, kind, nulls_equal) = (right.node, kind.clone(), *nulls_equal);
    let is_cross = join.keys.is_empty();
    let joined = Joined { right, kind, keys, is_cross, condition, nulls_equal, built, text };
    output.push(Op::Join(joined), added)?;
    check_names(output.names()).map(|()| output)
}

fn built_side(left: &Relation, right: &Relation, join: &Join) -> Side {
    let is_shared = |of: &Relation| matches!(of.node.op, Op::Source(node::Source::Shared(_)));
    let bias = match join.kind {
        JoinKind::NullAwareAnti => return Side::Right,
        JoinKind::Semi | JoinKind::Anti | JoinKind::Exists(_) => SEMI_BIAS,
        _ => 1.0,
    };
    let is_smaller = bias * left.node.size.rows < right.node.size.rows;
    let is_left = !is_shared(right) && (is_shared(left) || is_smaller);
    join.built.unwrap_or(if is_left { Side::Left } else { Side::Right })
}

fn check_null_aware(join: &Join, key: &Type) -> Result<()> {
    let problem = match join {
        _ if join.keys.len() != 1 || key.dtype().is_nested() => {
            "takes one key, not a list or struct"
        }
        Join { condition: Some(_), .. } => "takes no condition",
        Join { nulls_equal: true, .. } => "cannot have equal nulls",
        Join { built: Some(Side::Left), .. } => "always builds its right side",
        _ => return Ok(()),
    };
    Err(invalid!("a null-aware anti join {problem}"))
}

/// The slots of each key on the two sides, and how they print.
fn store_keys(
    [left, right]: [&mut Relation; 2],
    keys: &[JoinKey],
    rules: &Rules,
) -> Result<(Vec<[usize; 2]>, String)> {
    let (mut pairs, mut texts) = (Vec::new(), Vec::new());
    for key in keys {
        let (ours, theirs) = match key {
            JoinKey::On(ours, theirs) => (ours.clone(), theirs.clone()),
            JoinKey::Using(name) => (col(name), col(name)),
        };
        let pair =
            [bind_row(left, &ours, rules, "a key")?, bind_row(right, &theirs, rules, "a key")?];
        texts.push(format!("{} = {}", pair[0].typed, pair[1].typed));
        pairs.push(of_one_type(pair, rules)?);
    }
    if keys.is_empty() {
        pairs.push([constant()?, constant()?]);
    }
    let side = |at: usize| pairs.iter().map(|pair| pair[at].clone()).collect::<Vec<_>>();
    let slots = left.store(&side(0))?.into_iter().zip(right.store(&side(1))?).map(Into::into);
    let on = if keys.is_empty() { "" } else { " on " };
    Ok((slots.collect(), format!("{on}{}", texts.join(", "))))
}

fn constant() -> Result<Operand> {
    Ok(Typed::integer(0, &Type::BYTE)?.into())
}

/// Both in the type that holds either, unless equal values are already stored alike.
fn of_one_type(pair: [Operand; 2], rules: &Rules) -> Result<[Operand; 2]> {
    let [a, b] = pair.each_ref().map(Operand::ty);
    let is_alike = |a: &Type, b: &Type| match a.dtype().is_nested() || a.family() == Family::Decimal
    {
        true => Result::Ok(empty_column(a)?.has_type_of(&empty_column(b)?)),
        false => Ok(a == b),
    };
    if is_alike(a, b)? {
        return Ok(pair);
    }
    let [ours, theirs] = pair.each_ref().map(|of| &of.typed);
    let Ok(common) = Typed::coalesce(&[ours.clone(), theirs.clone()], rules) else {
        return Err(invalid!("the keys {ours} and {theirs} are {a} and {b}; cast one of them"));
    };
    let converted = |of: &Operand| match is_alike(of.ty(), common.ty())? {
        true => Ok(of.clone()),
        false => of.typed.cast(common.ty(), rules).map(Operand::from),
    };
    Ok([converted(&pair[0])?, converted(&pair[1])?])
}

/// Stores what a side computes with a list in it. If the join may put nulls in place of its
/// rows and it computes anything else, this gives a slot that is null just there.
fn prepare(side: &mut Relation, may_be_absent: bool) -> Result<Option<usize>> {
    for at in 0..side.columns.len() {
        let (name, operand) = side.columns[at].clone();
        if operand.slot.is_none() && has_list(operand.ty()) {
            let slot = side.store(std::slice::from_ref(&operand))?[0];
            side.columns[at].1 = Operand::of_slot(slot, &name, operand.ty());
        }
    }
    match may_be_absent && side.columns.iter().any(|(_, of)| of.slot.is_none()) {
        true => Ok(Some(side.store(&[constant()?])?[0])),
        false => Ok(None),
    }
}

fn has_list(ty: &Type) -> bool {
    ty.element().is_some() || ty.fields().iter().any(|field| has_list(&field.ty))
}

/// A struct with other fields, or any other value as it is.
fn with_fields(typed: &Typed, change: &dyn Fn(&Typed) -> Typed) -> Typed {
    let Value::Fields(fields) = typed.value() else { return typed.clone() };
    let named = typed.ty().fields().iter().zip(fields.iter());
    let named: Vec<_> = named.map(|(field, value)| (field.name.as_str(), change(value))).collect();
    let made = Typed::make_struct(&named).expect("it was a struct before");
    made.valid_where(typed.valid().clone())
        .with_error(typed.error().clone())
        .named(&typed.to_string())
}

fn guard(side: &mut Relation, presence: Option<usize>) {
    let Some(slot) = presence else { return };
    let is_present = Typed::column(slot, "", &Type::BYTE).valid().clone();
    for (_, Operand { typed, .. }) in side.columns.iter_mut().filter(|(_, of)| of.slot.is_none()) {
        *typed = guarded(typed, &is_present);
    }
}

fn guarded(typed: &Typed, is_present: &Term) -> Typed {
    let error = is_present.select(typed.error(), &typed.error().like(0));
    let own = with_fields(typed, &|field| guarded(field, is_present));
    own.valid_where(typed.valid() & is_present).with_error(error)
}

/// The same value, where its slots come after so many others.
fn shifted(name: &str, Operand { typed, slot }: &Operand, offset: usize) -> Operand {
    let slot = slot.map(|slot| slot + offset);
    let typed = match slot.filter(|_| typed.ty().dtype().is_nested()) {
        Some(slot) => Typed::column(slot, name, typed.ty()),
        None => shifted_terms(typed, offset),
    };
    Operand { typed, slot }
}

fn shifted_terms(typed: &Typed, offset: usize) -> Typed {
    let shift = |term: &Term, operands: Vec<Term>| {
        let operands: Vec<_> = operands.iter().collect();
        let Some(Source::Path(path, dtype)) = term.source() else {
            return Ok(term.with_operands(&operands));
        };
        let path = [path[0] + offset].into_iter().chain(path[1..].iter().copied()).collect();
        Ok(Term::reading(Source::Path(path, *dtype), term.op(), term.lane(), &operands))
    };
    let value = if let Value::Flat(value) = typed.value() { value } else { typed.valid() };
    let terms = rewrite(&[value, typed.valid(), typed.error()].map(Term::clone), shift);
    let [value, valid, error] = terms.expect("shifting cannot fail").try_into().expect("three");
    let shifted = match typed.value() {
        Value::Flat(_) => Typed::of_term(typed.ty().clone(), value),
        _ => with_fields(typed, &|field| shifted_terms(field, offset)),
    };
    shifted.valid_where(valid).with_error(error).named(&typed.to_string())
}

fn bind_condition(both: &Relation, condition: &Expr, rules: &Rules) -> Result<Typed> {
    let Operand { typed, .. } = bind(condition, rules, &mut |leaf| match leaf.kind() {
        Kind::Column(name) if both.names().filter(|known| known == name).count() > 1 => {
            Err(invalid!("both sides of the join have a column {name:?}; rename one"))
        }
        Kind::Column(name) => both.column(name),
        _ => Err(misplaced(leaf, "a join's condition")),
    })?;
    match *typed.ty() == Type::BOOLEAN {
        true => Ok(typed),
        false => Err(invalid!("the condition {typed} is {}; it must be BOOL8", typed.ty())),
    }
}
