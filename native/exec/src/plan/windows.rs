//! Planning a window function: a sort, unless the rows have its order, and then the window.

use warpfold_core::aggregation::{Aggregation, Parameters, RegressionStatistic};
use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr as Typed, Field, Rules, Type, integer_range};
use warpfold_core::kind::Kind as Aggregated;
use warpfold_core::{DType, Result, invalid};
use warpfold_ops::sort::OrderBy;
use warpfold_ops::window::{self, Bound, OverWindow, WindowOrder};

use super::aggregates::{Folds, aggregate, is_aggregate};
use super::bind::bind_row;
use super::node::{Op, Operand, WindowFunction, Windows};
use super::relation::Relation;
use crate::expr::{Expr, Frame, Kind};

const PLACE: &str = "a window";
/// No partition has this many rows.
const MOST_ROWS: i64 = i32::MAX as i64;

/// The keys that one step has computed, so that windows with equal keys share a sort.
pub type StoredKeys = Vec<(Expr, usize)>;

/// Computes what the order needs, and gives it in terms of slots.
pub fn store_order(
    relation: &mut Relation,
    order: &[Expr],
    rules: &Rules,
    stored: &mut StoredKeys,
) -> Result<Vec<OrderBy>> {
    let value = |by: &Expr| {
        let (key, mut operand) =
            (by.direction().0, bind_row(relation, by.direction().0, rules, "an order")?);
        operand.slot = operand.slot.or(stored.iter().find(|of| of.0 == *key).map(|of| of.1));
        Ok(operand)
    };
    let values = order.iter().map(value).collect::<Result<Vec<_>>>()?;
    let key = |(by, column): (&Expr, usize)| {
        let (key, descending, nulls_first) = by.direction();
        stored.push((key.clone(), column));
        OrderBy { column, descending, null_smallest: nulls_first != descending }
    };
    Ok(order.iter().zip(relation.store(&values)?).map(key).collect())
}

pub fn window(
    relation: &mut Relation,
    over: &Expr,
    (key_count, frame): (usize, Option<Frame>),
    rules: &Rules,
    stored: &mut StoredKeys,
) -> Result<Operand> {
    let (call, sorted_by) = over.arguments().split_first().expect("it has a function");
    let Kind::Call(name) = call.kind() else { return Err(not_a_function(call)) };
    let sorted_by = store_order(relation, sorted_by, rules, stored)?;
    let (keys, order) = sorted_by.split_at(key_count);
    if order.is_empty() && !is_aggregate(name) {
        return Err(invalid!("{over} needs a window with an order"));
    }
    relation.sort(sorted_by.clone())?;
    let argument = |of| bind_row(relation, of, rules, PLACE);
    let of = call.arguments().iter().map(argument).collect::<Result<Vec<_>>>()?;
    let (label, keys) = (over.to_string(), keys.iter().map(|key| key.column).collect());
    let frame = match (is_aggregate(name), frame) {
        (true, None) if !order.is_empty() => Frame { is_range: true, start: None, end: Some(0) },
        (true, Some(frame)) => frame,
        _ => Frame { is_range: false, start: None, end: None },
    };
    let frame = lower_frame(relation, over, frame, order)?;
    let request =
        Windows { keys, order: order.iter().map(|by| by.column).collect(), functions: Vec::new() };
    let mut builder = Builder { relation, request, frame, label: &label };
    let Operand { typed, slot } = match (name.as_str(), &of[..]) {
        ("row_number", []) => builder.fold(None, Aggregation::ROW_NUMBER, &Type::INT)?,
        ("rank", []) => builder.add(WindowFunction::Rank(Aggregation::RANK), &Type::INT)?,
        ("dense_rank", []) => {
            builder.add(WindowFunction::Rank(Aggregation::DENSE_RANK), &Type::INT)?
        }
        ("percent_rank", []) => {
            builder.add(WindowFunction::Rank(Aggregation::PERCENT_RANK), &Type::DOUBLE)?
        }
        ("lead" | "lag", [value, _, otherwise @ ..]) if otherwise.len() <= 1 => {
            let shift = if name == "lead" { Aggregation::lead } else { Aggregation::lag };
            builder.shifted(value, shift(call.int_parameter(1)?), otherwise.first(), rules)?
        }
        _ if is_aggregate(name) => aggregate(name, call, &of, &mut builder)?,
        _ => return Err(not_a_function(call)),
    };
    Ok(Operand { typed: typed.named(&label), slot })
}

fn not_a_function(call: &Expr) -> warpfold_core::Error {
    invalid!("{call} is neither an aggregate nor a window function, so it takes no window")
}

fn lower_frame(
    relation: &Relation,
    over: &Expr,
    frame: Frame,
    order: &[OrderBy],
) -> Result<window::Frame> {
    let Frame { is_range, start, end } = frame;
    if start.zip(end).is_some_and(|(start, end)| start > end) {
        return Err(invalid!("the frame of {over} starts after its end"));
    }
    if !is_range || (start, end) == (None, None) {
        // The bound before a row counts that row too.
        let rows = |count: i64| Bound::rows(count.clamp(-MOST_ROWS, MOST_ROWS) as i32);
        let preceding = start.map_or(Bound::Unbounded, |at| rows(1_i64.saturating_sub(at)));
        let following = end.map_or(Bound::Unbounded, rows);
        return Ok(window::Frame { order: Vec::new(), preceding, following });
    }
    let bound = |distance: Option<i128>| match (distance, order) {
        (None, _) => Ok(Bound::Unbounded),
        (Some(0), [_, ..]) => Ok(Bound::CurrentRow),
        (Some(distance), [by]) => {
            let ty = &relation.node.slots[by.column].ty;
            along(ty.dtype(), distance).ok_or_else(|| {
                invalid!("the range of {over} is no distance between values of {ty}")
            })
        }
        _ => Err(invalid!("the range of {over} needs exactly one column to order by")),
    };
    let by = |by: &OrderBy| WindowOrder { column: by.column, descending: by.descending };
    Ok(window::Frame {
        order: order.iter().map(by).collect(),
        preceding: bound(start.map(|at| -i128::from(at)))?,
        following: bound(end.map(i128::from))?,
    })
}

/// A distance in whole numbers, or in a timestamp's own unit.
fn along(order: DType, value: i128) -> Option<Bound> {
    let is_duration = |id: &&warpfold_core::TypeId| {
        DType::new(**id, 0).is_ok_and(|of| {
            of.family() == Family::Duration && of.tick_nanos() == order.tick_nanos()
        })
    };
    let dtype = match order.family() {
        Family::Float => return Some(Bound::Float { dtype: order, value: value as f64 }),
        Family::Integer => order,
        Family::Decimal if order.scale() <= 0 => DType::new(order.id(), 0).ok()?,
        Family::Timestamp | Family::Duration => {
            DType::new(*warpfold_core::TypeId::ALL.iter().find(is_duration)?, 0).ok()?
        }
        _ => return None,
    };
    // No two values are further apart than this.
    let (least, most) = integer_range(dtype.element()?);
    let reach = most.saturating_sub(least).saturating_add(1);
    Some(Bound::Integer { dtype, value: value.clamp(-reach, reach) })
}

struct Builder<'a> {
    relation: &'a mut Relation,
    /// Without functions.
    request: Windows,
    frame: window::Frame,
    label: &'a str,
}

impl Builder<'_> {
    fn add(&mut self, function: WindowFunction, ty: &Type) -> Result<Operand> {
        let (slot, field) =
            (self.relation.width(), Field { name: self.label.into(), ty: ty.clone() });
        let request = Windows { functions: vec![function], ..self.request.clone() };
        self.relation.push(Op::Window(request), vec![field])?;
        Ok(Operand::of_slot(slot, self.label, ty))
    }

    fn shifted(
        &mut self,
        value: &Operand,
        of: Aggregation,
        otherwise: Option<&Operand>,
        rules: &Rules,
    ) -> Result<Operand> {
        let mut inputs = vec![value.clone()];
        if let Some(otherwise) = otherwise {
            inputs.push(otherwise.typed.cast(value.ty(), rules)?.into());
        }
        let slots = self.relation.store(&inputs)?;
        let over = OverWindow::new(slots[0], of, self.frame.clone());
        self.add(
            WindowFunction::Framed(OverWindow { defaults: slots.get(1).copied(), ..over }),
            value.ty(),
        )
    }
}

impl Folds for Builder<'_> {
    fn is_window(&self) -> bool {
        true
    }

    fn fold(&mut self, input: Option<&Operand>, of: Aggregation, ty: &Type) -> Result<Operand> {
        // Any column will do to count rows.
        let column = match (input, self.request.order.first().or(self.request.keys.first())) {
            (Some(input), _) => self.relation.store(std::slice::from_ref(input))?[0],
            (None, Some(&key)) => key,
            (None, None) => self.relation.store(&[Typed::integer(0, &Type::BYTE)?.into()])?[0],
        };
        let min_periods = match (of.kind(), of.parameters()) {
            (Aggregated::Count | Aggregated::CollectList | Aggregated::CollectSet, _) => 0,
            (_, Parameters::Regression(RegressionStatistic::Count)) => 0,
            (_, &Parameters::Ddof(ddof)) => ddof as usize + 1,
            _ => 1,
        };
        let over = OverWindow { min_periods, ..OverWindow::new(column, of, self.frame.clone()) };
        self.add(WindowFunction::Framed(over), ty)
    }
}
