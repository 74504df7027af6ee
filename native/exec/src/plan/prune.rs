//! The operators that a result needs, and the slots that each must fill.

use warpfold_core::Result;
use warpfold_core::expr::Field;
use warpfold_ops::window::OverWindow;
use warpfold_parquet::{Filter, Request};

use super::files::Part;
use super::node::{Aggregate, Node, Op, Operand, Source, WindowFunction, mark_reads};
use super::pushdown::among;
use super::relation::Relation;

#[derive(Clone, Debug)]
pub struct Planned {
    /// An aggregate has only the folds whose slots are needed.
    pub op: Op,
    pub slots: Vec<Field>,
    /// For each slot, whether an operator above reads it.
    pub needed: Vec<bool>,
    /// The same for its input's.
    pub reads: Vec<bool>,
    /// The row groups of a scan.
    pub parts: Vec<Part>,
    pub description: String,
}

/// From the result down to the source. A scan fetches this many bytes of a row group at a time.
pub fn lower(relation: &Relation, fetch_bytes: usize) -> Result<Vec<Planned>> {
    let outputs = relation.columns.iter().map(|(_, operand)| operand.clone()).collect();
    let result = Node {
        op: Op::Project(outputs),
        input: Some(relation.node.clone()),
        slots: relation.schema(),
        sorted_by: Vec::new(),
        depth: 0,
    };
    let (mut chain, mut needed) = (Vec::<Planned>::new(), vec![true; result.slots.len()]);
    for node in std::iter::successors(Some(&result), |node| node.input.as_deref()) {
        let below = node.input.as_ref().map_or(&[][..], |input| &input.slots);
        let only_adds = matches!(node.op, Op::Project(_) | Op::Window(_)) && !chain.is_empty();
        if only_adds && !needed[below.len()..].contains(&true) {
            needed.truncate(below.len());
            continue;
        }
        let op = match &node.op {
            Op::Aggregate(request) => Op::Aggregate(needed_folds(request, &needed)),
            op => op.clone(),
        };
        let reads = reads(&op, &needed, below.len());
        let description = describe(&op, &node.slots, &needed, chain.is_empty());
        let needed = std::mem::replace(&mut needed, reads.clone());
        chain.push(Planned {
            op,
            slots: node.slots.clone(),
            needed,
            reads,
            parts: Vec::new(),
            description,
        });
    }
    plan_scan(&mut chain, fetch_bytes).map(|()| chain)
}

fn plan_scan(chain: &mut [Planned], fetch_bytes: usize) -> Result<()> {
    let (source, above) = chain.split_last_mut().expect("a plan has a source");
    let Op::Source(Source::Parquet(files)) = &source.op else { return Ok(()) };
    let mut filters = Vec::new();
    for planned in above.iter().rev() {
        match &planned.op {
            Op::Filter(_, implied) => filters.push(among(implied, &source.needed)),
            // Dropping a row below these changes no other.
            Op::Project(_) | Op::Sort(_, None) => {}
            _ => break,
        }
    }
    let request = Request::new(marked(&source.slots, &source.needed).cloned().collect());
    source.parts =
        files.parts(&Request { filter: Filter::All(filters), fetch_bytes, ..request })?;
    let (read, all) = (source.parts.len(), files.row_groups());
    let (columns, known) = (marked(&source.slots, &source.needed).count(), source.slots.len());
    source.description = format!(
        "Parquet, {read} of {all} row groups and {columns} of {known} columns: {}",
        source.description
    );
    Ok(())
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
        Op::Source(_) | Op::Limit(_) => {}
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
        Op::Source(Source::Input) => format!("Input: {}", names()),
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
    }
}
