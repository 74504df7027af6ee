//! The right answers for one group.

use warpfold::{
    Aggregation, Context, DType, Kind, NanEquality, NullEquality, NullPolicy, Parameters,
};

use super::LONG;
use crate::nested::tree::{Tree, Type};
use crate::support::Value;

pub fn result_type(aggregation: &Aggregation, input: &Type) -> Type {
    match (aggregation.kind(), input) {
        (Kind::CollectList | Kind::CollectSet, _) | (Kind::MergeHistogram, Type::Struct(_)) => {
            input.clone().list()
        }
        (Kind::Histogram, _) => Type::Struct(vec![input.clone(), LONG]).list(),
        _ => input.clone(),
    }
}

pub fn aggregate(aggregation: &Aggregation, mut rows: Vec<&Tree>, context: Context) -> Tree {
    use Parameters::{CollectSet, MergeSets, Nth, Nulls};
    let (kind, parameters) = (aggregation.kind(), aggregation.parameters());
    if let Nulls(nulls) | Nth { nulls, .. } | CollectSet { nulls, .. } = *parameters {
        rows.retain(|row| nulls == NullPolicy::Include || **row != Tree::Null);
    }
    let takes_lists = matches!(kind, Kind::MergeLists | Kind::MergeSets)
        || (kind, context) == (Kind::MergeHistogram, Context::GroupBy);
    if takes_lists {
        if context == Context::GroupBy && rows.iter().all(|row| **row == Tree::Null) {
            return Tree::Null;
        }
        rows = rows.into_iter().flat_map(Tree::parts).collect();
    }
    match (kind, parameters) {
        (_, &Nth { index, .. }) => {
            let at = i64::from(index) + if index < 0 { rows.len() as i64 } else { 0 };
            usize::try_from(at)
                .ok()
                .and_then(|at| rows.get(at))
                .map_or(Tree::Null, |&row| row.clone())
        }
        (
            _,
            &CollectSet { null_equality, nan_equality, .. }
            | &MergeSets { null_equality, nan_equality },
        ) => {
            let mut set = Vec::new();
            for value in rows.into_iter().map(Tree::canonical) {
                if !equals_itself(&value, null_equality, nan_equality) || !set.contains(&value) {
                    set.push(value);
                }
            }
            Tree::Parts(set)
        }
        (Kind::Histogram, _) => histogram(rows.into_iter().map(|row| (row, 1))),
        (Kind::MergeHistogram, _) => {
            histogram(rows.into_iter().filter_map(|row| match row.parts() {
                [value, Tree::Leaf(_, count)] => Some((value, count.bits())),
                _ => None,
            }))
        }
        _ => Tree::Parts(rows.into_iter().cloned().collect()),
    }
}

fn equals_itself(tree: &Tree, nulls: NullEquality, nans: NanEquality) -> bool {
    match tree {
        Tree::Null => nulls == NullEquality::Equal,
        Tree::Leaf(_, value) => {
            nans == NanEquality::AllEqual || !value.float().is_some_and(f64::is_nan)
        }
        Tree::Parts(parts) => parts.iter().all(|part| equals_itself(part, nulls, nans)),
    }
}

fn histogram<'a>(entries: impl Iterator<Item = (&'a Tree, i128)>) -> Tree {
    let mut totals: Vec<(Tree, i128)> = Vec::new();
    for (value, count) in entries {
        let value = value.canonical();
        match totals.iter_mut().find(|(known, _)| *known == value) {
            Some((_, total)) => *total += count,
            None => totals.push((value, count)),
        }
    }
    let count = |total| Tree::Leaf(DType::INT64, Value::from_bits(DType::INT64, total));
    Tree::Parts(
        totals.into_iter().map(|(value, total)| Tree::Parts(vec![value, count(total)])).collect(),
    )
}
