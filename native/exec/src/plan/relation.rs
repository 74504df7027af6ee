//! A table in the making: operators, and named values over the slots of the last.

use std::sync::Arc;

use warpfold_core::expr::{Expr as Typed, Field};
use warpfold_core::{Result, invalid};
use warpfold_ops::sort::OrderBy;

use super::node::{Node, Op, Operand, Source};
use super::size::Size;
use crate::join::JoinKind;
use crate::schema::{check_names, empty_column, find};

/// Operators call the one below, so a longer chain could run out of stack.
const MOST_OPERATORS: usize = 256;

#[derive(Clone, Debug)]
pub struct Relation {
    pub(super) node: Arc<Node>,
    pub(super) columns: Vec<(String, Operand)>,
}

impl Relation {
    pub fn new(source: Source, schema: &[Field]) -> Result<Self> {
        check_names(schema.iter().map(|field| &*field.name))?;
        schema.iter().try_for_each(|field| empty_column(&field.ty).map(drop))?;
        let column = |(slot, Field { name, ty }): (usize, &Field)| {
            (name.clone(), Operand { typed: Typed::column(slot, name, ty), slot: Some(slot) })
        };
        let rows = match &source {
            Source::Table(columns) => Some(columns[0].rows() as u64),
            Source::Shared(rows) => Some(rows.batch.rows as u64),
            Source::Parquet(files) => files.rows(),
            Source::Input { .. } => None,
        };
        let (inputs, size) = (matches!(source, Source::Input { .. }).into(), Size::of(rows));
        let (op, slots) = (Op::Source(source), schema.to_vec());
        let node = Node { op, input: None, slots, sorted_by: Vec::new(), depth: 1, inputs, size };
        Ok(Self { node: node.into(), columns: schema.iter().enumerate().map(column).collect() })
    }

    pub fn schema(&self) -> Vec<Field> {
        let field =
            |(name, of): &(String, Operand)| Field { name: name.clone(), ty: of.ty().clone() };
        self.columns.iter().map(field).collect()
    }

    pub fn inputs(&self) -> usize {
        self.node.inputs
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(|(name, _)| name.as_str())
    }

    /// As one node that goes by its name, whatever it is made of.
    pub(super) fn column(&self, name: &str) -> Result<Operand> {
        let (name, Operand { typed, slot }) = &self.columns[find(self.names(), name)?];
        let typed = Typed::call("", &[], |_, _| Ok(typed.clone()))?.named(name);
        Ok(Operand { typed, slot: *slot })
    }

    pub(super) fn width(&self) -> usize {
        self.node.slots.len()
    }

    /// Adds an operator. Unless it is an aggregate, it keeps the slots and adds these after them.
    pub(super) fn push(&mut self, op: Op, added: Vec<Field>) -> Result<()> {
        let right = if let Op::Join(join) = &op { Some(&join.right) } else { None };
        let depth = self.node.depth + right.map_or(0, |right| right.depth) + 1;
        let inputs = self.node.inputs + right.map_or(0, |right| right.inputs);
        if depth > MOST_OPERATORS {
            return Err(invalid!("the query needs over {MOST_OPERATORS} operators, the limit"));
        }
        let (mut slots, sorted_by) = match &op {
            Op::Aggregate(_) => (Vec::new(), Vec::new()),
            Op::Join(_) => (self.node.slots.clone(), Vec::new()),
            Op::Sort(order, _) => (self.node.slots.clone(), order.clone()),
            _ => (self.node.slots.clone(), self.node.sorted_by.clone()),
        };
        slots.extend(added);
        let (size, input) = (size_after(&op, self.node.size), Some(self.node.clone()));
        self.node = Node { op, input, slots, sorted_by, depth, inputs, size }.into();
        Ok(())
    }

    /// A slot for each value, which is computed here if it has none.
    pub(super) fn store(&mut self, values: &[Operand]) -> Result<Vec<usize>> {
        let kept = |(slot, of): (usize, &Field)| Operand::of_slot(slot, &of.name, &of.ty);
        let mut operands: Vec<_> = self.node.slots.iter().enumerate().map(kept).collect();
        let mut added = Vec::new();
        let place = |value: &Operand| {
            value.slot.unwrap_or_else(|| {
                added.push(Field { name: value.typed.to_string(), ty: value.ty().clone() });
                operands.push(value.clone());
                operands.len() - 1
            })
        };
        let slots = values.iter().map(place).collect();
        if !added.is_empty() {
            self.push(Op::Project(operands), added)?;
        }
        Ok(slots)
    }

    /// The sort is stable, so rows that are in this order need none.
    pub(super) fn sort(&mut self, order: Vec<OrderBy>) -> Result<()> {
        match self.node.sorted_by.starts_with(&order) {
            true => Ok(()),
            false => self.push(Op::Sort(order, None), Vec::new()),
        }
    }

    pub(super) fn limit(&mut self, rows: usize) -> Result<()> {
        let (Op::Sort(order, limit), Some(input)) = (&self.node.op, &self.node.input) else {
            return self.push(Op::Limit(rows), Vec::new());
        };
        let top = Op::Sort(order.clone(), Some(limit.map_or(rows, |limit| limit.min(rows))));
        self.node = Arc::clone(input);
        self.push(top, Vec::new())
    }
}

fn size_after(op: &Op, input: Size) -> Size {
    match op {
        Op::Filter(..) => input.filtered(),
        Op::Aggregate(request) if request.is_global => Size::of(Some(1)),
        Op::Aggregate(_) => input.grouped(),
        &Op::Sort(_, Some(rows)) | &Op::Limit(rows) => input.limited(rows),
        Op::Join(join) => {
            let right = join.right.size;
            let pairs = if join.is_cross { input.crossed(right) } else { input.joined(right) };
            match join.kind {
                JoinKind::Inner => pairs,
                JoinKind::Left => pairs.max(input),
                JoinKind::Right => pairs.max(right),
                JoinKind::Full => pairs.max(input).max(right),
                JoinKind::Exists(_) => input,
                _ => input.filtered(),
            }
        }
        _ => input,
    }
}
