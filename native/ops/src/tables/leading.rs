//! The rows that may be among the first of their groups: those up to each group's `k`th value.

use std::sync::Arc;

use warpfold_core::expr::{Expr, Lane, Term};
use warpfold_core::{Backend, Column, DType, Element, Result, Segments, invalid};

use crate::evaluate::{compute, holds};
use crate::gather::gather;
use crate::groupby::{GroupByOptions, find_groups};
use crate::nested::keys::{Comparison, ranks};
use crate::ordinals::Ordinals;
use crate::rows::set_rows;
use crate::sort::OrderBy;
use crate::spans::{Spans, number};
use crate::whole_groups::distinct::{Equality, distinct_rows};
use crate::{column_at, table_rows};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeadingRows {
    /// There may be none.
    pub keys: Vec<usize>,
    /// Leaves out the rows in which any key is null.
    pub ignore_null_keys: bool,
    pub order: OrderBy,
    /// At least 1.
    pub k: usize,
    /// Ties count once, as in a dense rank.
    pub dense: bool,
}

/// The ascending INT32 rows whose rank in their group is at most `k`.
pub fn leading_rows(backend: &dyn Backend, table: &[Column], of: &LeadingRows) -> Result<Column> {
    let (rows, OrderBy { column, descending, null_smallest }) = (table_rows(table)?, of.order);
    let order = column_at(table, column, "the order")?;
    if of.k == 0 {
        return Err(invalid!("k is 0; use at least 1"));
    }
    let (ignore_null_keys, any_order) = (of.ignore_null_keys, true);
    let options = GroupByOptions { ignore_null_keys, any_order, ..GroupByOptions::default() };
    let groups = match of.keys.is_empty() {
        true => None,
        false => find_groups(backend, table, &of.keys, &options)?.1,
    };
    if rows == 0 || (groups.is_none() && !of.keys.is_empty()) {
        return Ok(Column::empty(DType::INT32));
    }
    let keys = compute(backend, &[at_most_64_bits(backend, order, null_smallest)?], |of| {
        let mut key = sort_key(of[0].term());
        // A null needs a place beyond every value.
        if order.validity().is_some() {
            key = key.to(if key.lane() == Lane::I32 { Lane::I64 } else { Lane::I128 });
            let beyond = 1 << (4 * key.lane().width());
            key =
                of[0].valid().select(&key, &key.like(if null_smallest { -beyond } else { beyond }));
        }
        Ok(number(if descending { !key } else { key }))
    })?;
    let (mut arranged, mut segments, mut inputs) = (keys.clone(), Segments::Whole, vec![keys]);
    if let Some(groups) = groups {
        (arranged, segments) = (groups.arrange(backend, &arranged)?, groups.segments());
        inputs.push(groups.numbers(backend)?);
    }
    if of.dense {
        let firsts = distinct_rows(backend, &arranged, &segments, Equality::OF_KEYS)?;
        arranged = gather(backend, &arranged, &firsts.rows)?;
        segments = Segments::Offsets(firsts.offsets);
    }
    let spans = Spans::new(backend, &segments, arranged.rows())?;
    let k = Term::literal(Lane::I32, of.k.min(rows) as i128);
    let last = spans.each(backend, |group| number(spans.length(group).min(&k) - k.like(1)))?;
    let one_each = spans.resized(backend, |group| group.like(1))?;
    let limits = Arc::new(spans.values_at(backend, &arranged, &one_each, last)?);

    let input = |at| Expr::stored(&inputs, at).term().clone();
    let group = if inputs.len() > 1 { input(1).to(Lane::I32) } else { k.like(0) };
    let is_kept = group.less(&Term::literal(Lane::I32, spans.count() as i128));
    let leads = number(is_kept & input(0).at_most(&group.row_of(&limits)));
    set_rows(backend, &holds(backend, &inputs, &leads)?, rows)
}

/// A column for [`sort_key`], with the same nulls, whose values are equal and ordered as keys.
fn at_most_64_bits(backend: &dyn Backend, column: &Column, null_smallest: bool) -> Result<Column> {
    let by = Comparison::of_keys(null_smallest);
    let numbers = Ordinals::of(backend, column, by)?.column;
    match numbers.dtype().element() {
        Some(Element::I128) => ranks(backend, &numbers, by),
        _ => Ok(numbers),
    }
}

/// An `I32` or `I64` that ascends with a value of up to 64 bits, taken as a key.
fn sort_key(value: &Term) -> Term {
    match value.lane() {
        Lane::Bool => value.to(Lane::I32),
        Lane::I128 => (value + value.like(i64::MIN.into())).to(Lane::I64),
        Lane::F32 | Lane::F64 => {
            let bits = value.normalised().reinterpreted();
            let magnitude = bits.like(i128::MAX >> (128 - 8 * bits.lane().width()));
            bits.is_negative().select(&(&bits ^ magnitude), &bits)
        }
        _ => value.clone(),
    }
}
