//! Windows: each frame by a test of every row, and each result from the rows of its frame.

use std::collections::BTreeMap;
use std::ops::Range;

use num_bigint::BigInt;
use warpfold::{
    Aggregation, Bound, DType, Family, Frame, GroupByOptions, Kind, NanEquality, NullEquality,
    NullPolicy, OverWindow, Parameters, QuantileMethod, TypeId,
};

use super::statistics::Sorted;
use super::{Key, aggregate, canonical_key, keys_of};
use crate::support::{Data, Value, Wanted, range_of};

/// The rows of each group, with the groups in the order of their first rows.
pub fn rows_by_group(table: &[Data], keys: &[usize]) -> Vec<Vec<usize>> {
    let columns: Vec<_> = keys.iter().map(|&key| &table[key]).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for row in 0..table[0].rows() {
        groups.entry(keys_of(&columns, row)).or_default().push(row);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort();
    groups
}

/// The group of each row, in a table whose groups' rows are adjacent.
pub fn groups(table: &[Data], keys: &[usize]) -> Vec<Range<usize>> {
    let groups = rows_by_group(table, keys);
    assert!(groups.concat().is_sorted(), "a key comes back after another");
    groups.iter().flat_map(|rows| vec![rows[0]..rows[0] + rows.len(); rows.len()]).collect()
}

/// From the group's first row that is not before the frame, through its last that is not after it.
pub fn frame_of(table: &[Data], frame: &Frame, group: Range<usize>, row: usize) -> Range<usize> {
    let outside = |bound, side| {
        group.clone().filter(|&other| is_beyond(table, frame, bound, side, row, other)).count()
    };
    let start = group.start + outside(frame.preceding, -1);
    start..(group.end - outside(frame.following, 1)).max(start)
}

/// Whether `other` lies beyond a bound of `row`'s frame. `side` is -1 for preceding, else 1.
fn is_beyond(
    table: &[Data],
    frame: &Frame,
    bound: Bound,
    side: i128,
    row: usize,
    other: usize,
) -> bool {
    let rows_out = side * (other as i128 - row as i128);
    let order: Vec<_> = frame.order.iter().map(|order| &table[order.column]).collect();
    let own_row = i128::from(side < 0);
    match (bound, &order[..]) {
        (Bound::Unbounded, _) => false,
        (Bound::CurrentRow, []) => rows_out > 0,
        (Bound::Integer { value, .. }, []) => rows_out + own_row > value,
        (Bound::PerRow(column), _) => rows_out + own_row > table[column].values[row].bits(),
        (_, [column]) if bound != Bound::CurrentRow && are_numbers(column, [row, other]) => {
            let side = if frame.order[0].descending { -side } else { side };
            is_further(column, bound, side, &column.values[row], &column.values[other])
        }
        _ => rows_out > 0 && keys_of(&order, row) != keys_of(&order, other),
    }
}

fn are_numbers(column: &Data, rows: [usize; 2]) -> bool {
    rows.iter().all(|&row| matches!(Key::of(column.get(row)), Key::Number(_)))
}

fn is_further(column: &Data, bound: Bound, side: i128, own: &Value, other: &Value) -> bool {
    match bound {
        Bound::Integer { dtype, value } => {
            let distance = (BigInt::from(other.bits()) - own.bits()) * side;
            distance * unit(column.dtype) > value * unit(dtype)
        }
        Bound::Float { dtype, value } => {
            let [own, other] = [own, other].map(|value| value.float().unwrap() * side as f64);
            let limit = Value::from_float(dtype, own + value).float().unwrap();
            other > limit || (own.is_finite() && other == f64::INFINITY)
        }
        _ => unreachable!("{bound:?} is no distance"),
    }
}

/// In nanoseconds, or in a decimal's fortieth places.
fn unit(dtype: DType) -> BigInt {
    use TypeId::*;
    let ten_to = |power: i32| BigInt::from(10).pow(power as u32);
    match dtype.id() {
        TimestampDays | DurationDays => 86_400 * ten_to(9),
        TimestampSeconds | DurationSeconds => ten_to(9),
        TimestampMilliseconds | DurationMilliseconds => ten_to(6),
        TimestampMicroseconds | DurationMicroseconds => ten_to(3),
        TimestampNanoseconds | DurationNanoseconds => ten_to(0),
        _ => ten_to(40 + dtype.scale()),
    }
}

/// The type of a result, or of its lists' elements; `None` if the kind does not take the type.
pub fn result_type(kind: Kind, input: DType) -> Option<DType> {
    match kind {
        Kind::RowNumber => Some(DType::INT32),
        Kind::NthElement | Kind::Lead | Kind::Lag | Kind::CollectList | Kind::CollectSet => {
            Some(input)
        }
        Kind::Median | Kind::Quantile => aggregate::result_type(Kind::Variance, input),
        _ => aggregate::result_type(kind, input),
    }
}

/// A row's one result, or the elements of its list; `None` for a null list or quantile. The table
/// is arranged by group, and `input_rows` has where each of its rows came from.
pub fn result(
    table: &[Data],
    over: &OverWindow,
    frame: Range<usize>,
    row: usize,
    input_rows: &[usize],
) -> Option<Vec<Wanted>> {
    let (column, kind) = (&table[over.column], over.aggregation.kind());
    let members = |nulls| {
        let is_member = |&row: &usize| nulls == NullPolicy::Include || column.get(row).is_some();
        frame.clone().filter(is_member).collect::<Vec<_>>()
    };
    let (valid, value_at) = (members(NullPolicy::Exclude), |row| Wanted::of(column.get(row)));
    let integer = |value: i128| Wanted::Exactly(Value::Int(value));
    let has_rows = frame.len() >= over.min_periods;
    Some(vec![match (kind, over.aggregation.parameters()) {
        (_, &Parameters::Offset(offset)) => {
            let target = row as i64 + i64::from(offset) * if kind == Kind::Lag { -1 } else { 1 };
            match frame.clone().find(|&other| other as i64 == target) {
                Some(target) => value_at(target),
                None => Wanted::of(over.defaults.and_then(|defaults| table[defaults].get(row))),
            }
        }
        (Kind::CollectList, &Parameters::Nulls(nulls)) => {
            return has_rows.then(|| members(nulls).into_iter().map(value_at).collect());
        }
        (_, &Parameters::CollectSet { nulls, null_equality, nan_equality }) => {
            let rows = members(nulls);
            let is_first = |&row: &usize| match Key::of(column.get(row)) {
                Key::Null if null_equality == NullEquality::Unequal => true,
                Key::Nan if nan_equality == NanEquality::Unequal => true,
                key => rows.iter().find(|&&other| Key::of(column.get(other)) == key) == Some(&row),
            };
            let mut firsts: Vec<_> = rows.iter().copied().filter(is_first).collect();
            firsts.sort_by_key(|&row| Key::of(column.get(row)));
            let as_key = |row| column.get(row).map(|value| canonical_key(column.dtype, value));
            return has_rows
                .then(|| firsts.iter().map(|&row| Wanted::of(as_key(row).as_ref())).collect());
        }
        (Kind::Median | Kind::Quantile, parameters) => {
            return (valid.len() >= over.min_periods.max(1))
                .then(|| quantiles(column, &valid, parameters));
        }
        _ if !has_rows => Wanted::Null,
        (Kind::RowNumber, _) => integer(row as i128 + 1 - frame.start as i128),
        (_, &Parameters::Nulls(nulls)) => integer(members(nulls).len() as i128),
        (_, &Parameters::Nth { index, nulls }) => {
            let mut rows = members(nulls).into_iter();
            let found =
                if index < 0 { rows.nth_back(!index as usize) } else { rows.nth(index as usize) };
            found.map_or(Wanted::Null, value_at)
        }
        _ if valid.len() < over.min_periods => Wanted::Null,
        _ if valid.is_empty() => of_nothing(kind, column.dtype),
        (_, &Parameters::Ddof(ddof)) if valid.len() < ddof as usize => Wanted::AnyNan,
        (_, &Parameters::Ddof(ddof)) if valid.len() == ddof as usize => {
            let (inputs, options) = (std::slice::from_ref(column), GroupByOptions::default());
            match aggregate::results(&Aggregation::M2, inputs, &[valid], &options)[0].1[0] {
                Wanted::Between(_, 0.0) | Wanted::AnyNan => Wanted::AnyNan,
                // Squares that underflow may or may not leave anything.
                Wanted::Between(..=0.0, _) => Wanted::AnyFloat,
                _ => Wanted::Between(f64::INFINITY, f64::INFINITY),
            }
        }
        _ => {
            let (inputs, options) = (std::slice::from_ref(column), GroupByOptions::default());
            let mut results = aggregate::results(&over.aggregation, inputs, &[valid], &options);
            match (kind, results.remove(0).1.remove(0)) {
                (Kind::ArgMin | Kind::ArgMax, Wanted::Exactly(row)) => {
                    integer(input_rows[row.bits() as usize] as i128)
                }
                (_, wanted) => wanted,
            }
        }
    }])
}

fn of_nothing(kind: Kind, input: DType) -> Wanted {
    let dtype = result_type(kind, input).unwrap();
    let is_min = kind == Kind::Min;
    Wanted::Exactly(match (kind, dtype.family()) {
        (Kind::Sum, _) => Value::from_bits(dtype, 0),
        (Kind::Mean, Family::Float) => return Wanted::AnyNan,
        (Kind::Min | Kind::Max, Family::Float) => {
            Value::from_float(dtype, if is_min { f64::INFINITY } else { f64::NEG_INFINITY })
        }
        (Kind::Min | Kind::Max, family) if family != Family::String => {
            Value::Int(if is_min { *range_of(dtype).end() } else { *range_of(dtype).start() })
        }
        _ => return Wanted::Null,
    })
}

fn quantiles(column: &Data, valid: &[usize], parameters: &Parameters) -> Vec<Wanted> {
    let sorted = Sorted::of(column, valid);
    match parameters {
        Parameters::Quantiles { method, quantiles } => {
            quantiles.iter().map(|&quantile| sorted.quantile(*method, quantile)).collect()
        }
        _ => vec![sorted.quantile(QuantileMethod::Linear, 0.5)],
    }
}
