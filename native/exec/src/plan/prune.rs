//! The operators that a result needs, and the slots that each must fill.

use std::sync::Arc;

use warpfold_core::expr::Field;
use warpfold_core::{Result, invalid};
use warpfold_ops::window::OverWindow;

use super::files::Files;
use super::join::{JoinSpec, KeyBounds};
use super::node::{Aggregate, Joined, Node, Op, Operand, Source, WindowFunction, mark_reads};
use super::relation::Relation;
use super::scan::Scan;
use crate::join::{JoinKind, Side};

#[derive(Clone, Debug)]
pub struct Planned {
    /// An aggregate has only the folds whose slots are needed.
    pub op: Op,
    pub slots: Vec<Field>,
    /// For each slot, whether an operator above reads it.
    pub needed: Vec<bool>,
    /// The same for its input's, or for a join those of its probe side.
    pub reads: Vec<bool>,
    pub detail: Detail,
    /// The operators above it.
    pub depth: usize,
    pub description: String,
}

#[derive(Clone, Debug)]
pub enum Detail {
    None,
    /// Its number among the sources that take batches.
    Input(usize),
    Scan(Box<Scan>),
    Join(Arc<JoinSpec>),
}

/// The operators from one down to its source, by way of the probe side of each join.
struct Branch<'a> {
    top: &'a Node,
    needed: Vec<bool>,
    bounds: Vec<KeyBounds>,
    depth: usize,
    first_input: usize,
}

/// From the result down: each operator before its input, and a join's build side before its probe
/// side. A scan fetches this many bytes of a row group at a time.
pub fn lower(relation: &Relation, fetch_bytes: usize) -> Result<Vec<Planned>> {
    let outputs = relation.columns.iter().map(|(_, operand)| operand.clone()).collect();
    let result = Node {
        op: Op::Project(outputs),
        input: Some(relation.node.clone()),
        slots: relation.schema(),
        sorted_by: Vec::new(),
        ..*relation.node
    };
    let needed = vec![true; result.slots.len()];
    let mut waiting =
        vec![Branch { top: &result, needed, bounds: Vec::new(), depth: 0, first_input: 0 }];
    let mut plan = Vec::new();
    while let Some(branch) = waiting.pop() {
        waiting.extend(lower_branch(branch, fetch_bytes, &mut plan)?.into_iter().flatten());
    }
    let is_supplied =
        |of: &&Planned| matches!(of.op, Op::Source(Source::Parquet(Files::Supplied(_))));
    match plan.iter().filter(is_supplied).count() {
        0 | 1 => Ok(plan),
        scans => Err(invalid!("the query has {scans} scans of supplied files; the limit is one")),
    }
}

/// As far as a source, or else a join, whose probe side and build side it gives.
fn lower_branch<'a>(
    Branch { top, mut needed, mut bounds, mut depth, first_input }: Branch<'a>,
    fetch_bytes: usize,
    plan: &mut Vec<Planned>,
) -> Result<Option<[Branch<'a>; 2]>> {
    let mut filters = Vec::new();
    for node in std::iter::successors(Some(top), |node| node.input.as_deref()) {
        let below = node.input.as_ref().map_or(&[][..], |input| &input.slots);
        let only_adds = matches!(node.op, Op::Project(_) | Op::Window(_)) && !plan.is_empty();
        if only_adds && !needed[below.len()..].contains(&true) {
            needed.truncate(below.len());
            continue;
        }
        let op = match &node.op {
            Op::Aggregate(request) => Op::Aggregate(needed_folds(request, &needed)),
            op => op.clone(),
        };
        let mut reads = reads(&op, &needed, below.len());
        let mut description = describe(&op, &node.slots, &needed, plan.is_empty());
        let (mut detail, mut sides) = (Detail::None, None);
        match (&node.op, node.input.as_deref()) {
            (Op::Filter(_, implied), _) => filters.push(implied),
            // Dropping a row below these changes no other.
            (Op::Project(_) | Op::Sort(_, None), _) => bounds.retain(|of| of.slot < below.len()),
            (Op::Source(Source::Input { .. }), _) => detail = Detail::Input(first_input),
            (Op::Source(Source::Parquet(files)), _) => {
                let bounds = std::mem::take(&mut bounds);
                let scan = Scan::new(files, (&node.slots, &needed), &filters, bounds, fetch_bytes)?;
                description = format!("{}: {description}", scan.describe());
                detail = Detail::Scan(scan.into());
            }
            (Op::Join(join), Some(left)) => {
                let spec = Arc::new(JoinSpec::new(join, left, &needed));
                let mut tops = [(left, first_input), (&*join.right, first_input + left.inputs)];
                tops.rotate_left(usize::from(join.built == Side::Left));
                let [of_build, of_probe] = KeyBounds::below(&spec, &bounds);
                let side = |(top, first_input), needed: &[bool], bounds| Branch {
                    top,
                    needed: needed.into(),
                    bounds,
                    depth: depth + 1,
                    first_input,
                };
                sides = Some([
                    side(tops[0], &spec.probe.reads, of_probe),
                    side(tops[1], &spec.build.reads, of_build),
                ]);
                (reads, detail) = (spec.probe.reads.clone(), Detail::Join(spec));
            }
            _ => (filters, bounds) = Default::default(),
        }
        let (slots, needed) = (node.slots.clone(), std::mem::replace(&mut needed, reads.clone()));
        plan.push(Planned { op, slots, needed, reads, detail, depth, description });
        if sides.is_some() {
            return Ok(sides);
        }
        depth += 1;
    }
    Ok(None)
}

fn needed_folds(request: &Aggregate, needed: &[bool]) -> Aggregate {
    let mut operands = request.operands[..request.keys].to_vec();
    let mut places: Vec<_> =
        (0..request.operands.len()).map(|at| (at < request.keys).then_some(at)).collect();
    let mut folds: Vec<_> = marked(&request.folds, &needed[request.keys..]).cloned().collect();
    for (operand, ..) in &mut folds {
        *operand = *places[*operand].get_or_insert_with(|| {
            operands.push(request.operands[*operand].clone());
            operands.len() - 1
        });
    }
    Aggregate { operands, folds, ..*request }
}

fn marked<'a, T>(items: &'a [T], marks: &'a [bool]) -> impl Iterator<Item = &'a T> {
    items.iter().zip(marks).filter(|&(_, &is_marked)| is_marked).map(|(item, _)| item)
}

fn reads(op: &Op, needed: &[bool], width: usize) -> Vec<bool> {
    let mut read = match op {
        Op::Source(_) | Op::Project(_) | Op::Aggregate(_) => vec![false; width],
        _ => needed[..width].to_vec(),
    };
    match op {
        Op::Source(_) | Op::Limit(_) | Op::Join(_) => {}
        Op::Filter(condition, _) => mark_reads(condition, &mut read),
        Op::Project(operands) => marked(operands, needed).for_each(|of| of.mark_reads(&mut read)),
        Op::Aggregate(request) => request.operands.iter().for_each(|of| of.mark_reads(&mut read)),
        Op::Sort(order, _) => order.iter().for_each(|by| read[by.column] = true),
        Op::Window(request) => {
            request.keys.iter().chain(&request.order).for_each(|&slot| read[slot] = true);
            for function in &request.functions {
                if let WindowFunction::Framed(OverWindow { column, defaults, .. }) = function {
                    defaults.iter().chain([column]).for_each(|&slot| read[slot] = true);
                }
            }
        }
    }
    read
}

fn describe(op: &Op, slots: &[Field], needed: &[bool], is_result: bool) -> String {
    fn listed(items: impl Iterator<Item = String>) -> String {
        let items: Vec<_> = items.collect();
        if items.is_empty() { "no columns".into() } else { items.join(", ") }
    }
    let name = |field: &Field| field.name.clone();
    let names = || listed(marked(slots, needed).map(name));
    match op {
        Op::Source(Source::Table(columns)) => {
            format!("Table of {} rows: {}", columns[0].rows(), names())
        }
        Op::Source(Source::Shared(rows)) => {
            format!("Shared table of {} rows: {}", rows.batch.rows, names())
        }
        Op::Source(Source::Input { .. }) => format!("Input: {}", names()),
        Op::Source(Source::Parquet(_)) => names(),
        Op::Filter(condition, _) => format!("Filter: {condition}"),
        Op::Project(operands) => {
            let shown = operands
                .iter()
                .zip(slots)
                .zip(needed)
                .filter(|((of, _), is_needed)| **is_needed && (is_result || of.slot.is_none()));
            let text = |((of, slot), _): ((&Operand, &Field), _)| match of.typed.to_string() {
                text if text == slot.name => text,
                text => format!("{text} as {}", slot.name),
            };
            format!("Project: {}", listed(shown.map(text)))
        }
        Op::Aggregate(Aggregate { keys, is_global, folds, .. }) => {
            let mut labels: Vec<_> = folds.iter().map(|fold| fold.2.as_str()).collect();
            labels.dedup();
            let by = format!(" by {}", listed(slots[..*keys].iter().map(name)));
            let colon = if labels.is_empty() { "" } else { ": " };
            format!("Aggregate{}{colon}{}", if *is_global { "" } else { &by }, labels.join(", "))
        }
        Op::Window(request) => {
            format!(
                "Window: {}",
                listed(slots[slots.len() - request.functions.len()..].iter().map(name))
            )
        }
        Op::Sort(order, limit) => {
            let keys = listed(order.iter().map(|by| {
                let direction = if by.descending { " desc" } else { "" };
                let nulls = match (by.null_smallest, by.descending) {
                    (true, _) => "",
                    (false, true) => " nulls first",
                    (false, false) => " nulls last",
                };
                format!("{}{direction}{nulls}", slots[by.column].name)
            }));
            limit.map_or_else(|| format!("Sort: {keys}"), |rows| format!("Top {rows}: {keys}"))
        }
        Op::Limit(rows) => format!("Limit {rows}"),
        Op::Join(Joined { kind, nulls_equal, built, text, .. }) => {
            let kind = match kind {
                JoinKind::Inner => "Inner",
                JoinKind::Left => "Left",
                JoinKind::Right => "Right",
                JoinKind::Full => "Full",
                JoinKind::Semi => "Semi",
                JoinKind::Anti => "Anti",
                JoinKind::NullAwareAnti => "Null-aware anti",
                JoinKind::Exists(_) => "Existence",
            };
            let nulls = if *nulls_equal { " with equal nulls" } else { "" };
            let side = if *built == Side::Left { "left" } else { "right" };
            format!("{kind} join{text}{nulls}, building the {side}")
        }
    }
}
