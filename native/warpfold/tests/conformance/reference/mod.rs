//! The right answers, worked out slowly and with no code from the backends.

pub mod aggregate;
pub mod exact;
pub mod numbers;
pub mod operators;
pub mod pairs;
pub mod statistics;
pub mod window;

use std::cmp::Ordering;
use std::collections::BTreeMap;

use warpfold::{DType, GroupBy, OrderBy};

use crate::support::{Data, Value};

/// A value as it groups and sorts. Within a column, the order of the variants is the order wanted.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Key<'a> {
    /// For a float, the bits of its magnitude with its sign, which order as it does.
    Number(i128),
    Text(&'a [u8]),
    Nan,
    Null,
}

impl<'a> Key<'a> {
    pub fn of(value: Option<&'a Value>) -> Self {
        let Some(value) = value else { return Self::Null };
        match (value, value.float()) {
            (Value::Text(bytes), _) => Self::Text(bytes),
            (_, None) => Self::Number(value.bits()),
            (_, Some(float)) if float.is_nan() => Self::Nan,
            (_, Some(float)) => {
                Self::Number(i128::from(float.abs().to_bits()) * float.signum() as i128)
            }
        }
    }
}

pub fn keys_of<'a>(columns: &[&'a Data], row: usize) -> Vec<Key<'a>> {
    columns.iter().map(|column| Key::of(column.get(row))).collect()
}

/// The form in which a group's key comes back.
pub fn canonical_key(dtype: DType, value: &Value) -> Value {
    match value.float() {
        Some(float) if float.is_nan() => Value::canonical_nan(dtype),
        Some(0.0) => Value::from_float(dtype, 0.0),
        _ => value.clone(),
    }
}

/// The rows of each group. Groups ascend by key, or with `keys_sorted` by their first row.
pub fn groups(table: &[Data], request: &GroupBy) -> Vec<Vec<usize>> {
    let columns: Vec<_> = request.keys.iter().map(|&key| &table[key]).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    let passes = |&row: &usize| {
        request.options.filter.is_none_or(|at| table[at].get(row).is_some_and(|of| of.bits() != 0))
    };
    for row in (0..table[0].rows()).filter(passes) {
        let keys = keys_of(&columns, row);
        if !(request.options.ignore_null_keys && keys.contains(&Key::Null)) {
            groups.entry(keys).or_default().push(row);
        }
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    if request.options.keys_sorted && !request.options.sorted_output {
        groups.sort();
    }
    groups
}

pub fn sort_order(table: &[Data], order: &[OrderBy]) -> Vec<usize> {
    let compare = |by: &OrderBy, a: usize, b: usize| {
        let (a, b) = (Key::of(table[by.column].get(a)), Key::of(table[by.column].get(b)));
        let has_null = a == Key::Null || b == Key::Null;
        let ascending = if has_null && by.null_smallest { b.cmp(&a) } else { a.cmp(&b) };
        if by.descending { ascending.reverse() } else { ascending }
    };
    let mut rows: Vec<_> = (0..table[0].rows()).collect();
    rows.sort_by(|&a, &b| {
        order.iter().fold(Ordering::Equal, |so_far, by| so_far.then_with(|| compare(by, a, b)))
    });
    rows
}
