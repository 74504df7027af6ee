//! Picks the naive reference for a kind and a context, and compares a result with it.

use std::cmp::Ordering::Greater;

use warpfold::{
    Aggregation, Column, Context, DType, Engine, Family, GroupByOptions, Kind, Parameters,
};

use super::calls::{group_by, over};
use super::inputs::Sample;
use super::rules::{LAST, dtype_of, name_of, result_type};
use crate::collecting::naive;
use crate::folds::running;
use crate::further::naive as further;
use crate::nested::tree::{Tree, Type};
use crate::reference::pairs::of_pairs;
use crate::reference::statistics::Sorted;
use crate::reference::{aggregate, groups, window};
use crate::statistics::{check_digests_of, check_merged_digests};
use crate::support::{Data, Value, Wanted, succeed};

#[derive(Debug)]
enum Answer {
    Flat(Wanted),
    Exactly(Tree),
    /// A list's elements or a struct's fields.
    Parts(Vec<Answer>),
    /// A list of these, in any order.
    Set(Vec<Tree>),
    /// This, with any NaN for a NaN.
    Picked(Tree),
    /// An estimate of this count.
    Near(usize),
}

impl Answer {
    fn accepts(&self, got: &Tree) -> bool {
        match (self, got) {
            (Self::Exactly(tree), _) => tree == got,
            (Self::Flat(wanted), Tree::Null) => wanted.accepts(None),
            (Self::Flat(wanted), Tree::Leaf(_, value)) => wanted.accepts(Some(value)),
            (Self::Parts(wanted), Tree::Parts(got)) => {
                wanted.len() == got.len() && wanted.iter().zip(got).all(|(a, b)| a.accepts(b))
            }
            (Self::Set(wanted), Tree::Parts(got)) => sorted(wanted) == sorted(got),
            (Self::Picked(tree), _) => further::with_one_nan(tree) == further::with_one_nan(got),
            (&Self::Near(count), Tree::Leaf(_, got)) => {
                (got.bits() as usize).abs_diff(count) <= count.div_ceil(30)
            }
            _ => false,
        }
    }
}

fn sorted(trees: &[Tree]) -> Vec<&Tree> {
    let mut trees: Vec<_> = trees.iter().collect();
    trees.sort_by(|a, b| a.compare(b, Greater, true));
    trees
}

/// The result's full type, its null count and its rows.
pub fn check(
    engine: &Engine,
    sample: &Sample,
    context: Context,
    aggregation: &Aggregation,
    got: &Column,
    what: &str,
) {
    let ty = result_type(aggregation, context, &sample.input.ty).unwrap();
    assert_eq!((got.type_name(), got.is_dictionary()), (name_of(&ty), false), "{what}");
    let groups = groups_of(sample, context);
    let has_every_row = matches!(context, Context::Scan | Context::GroupByScan | Context::Window);
    let count = if has_every_row { sample.trees.len() } else { groups.len() };
    let rows = Tree::rows_of(&succeed(engine.download(got), what));
    let nulls = rows.iter().filter(|row| **row == Tree::Null).count();
    assert_eq!((rows.len(), engine.null_count(got)), (count, Ok(nulls)), "{what}: rows and nulls");

    let (call, data) = (Call { sample, aggregation, context, ty }, &sample.values[1]);
    let answers: Vec<_> = match (context, aggregation.kind(), aggregation.parameters()) {
        (_, Kind::TDigest, &Parameters::Delta(delta)) => {
            return check_digests_of(engine, got, data, &groups, delta as usize, what);
        }
        (_, _, &Parameters::Delta(delta)) => {
            return check_merged_digests(engine, got, &sample.trees, &groups, delta as usize, what);
        }
        (Context::Window, ..) => call.of_frames(),
        (Context::Scan | Context::GroupByScan, ..) => {
            groups.iter().flat_map(|rows| call.of_prefixes(rows)).enumerate().collect()
        }
        _ => groups.iter().map(|rows| call.of_group(rows)).enumerate().collect(),
    };
    for (row, answer) in answers {
        let got = &rows[row];
        assert!(answer.accepts(got), "{what}, row {row}: got {got:?}, wanted {answer:?}");
    }
}

fn groups_of(sample: &Sample, context: Context) -> Vec<Vec<usize>> {
    match context {
        Context::GroupBy | Context::GroupByScan => groups(&sample.values, &group_by(&[])),
        Context::SegmentedReduction => {
            sample.segments.iter().map(|rows| rows.clone().collect()).collect()
        }
        _ => vec![(0..sample.trees.len()).collect()],
    }
}

struct Call<'a> {
    sample: &'a Sample<'a>,
    aggregation: &'a Aggregation,
    context: Context,
    /// Of the result.
    ty: Type,
}

impl Call<'_> {
    fn of_group(&self, rows: &[usize]) -> Answer {
        use Kind::*;
        let (kind, data) = (self.aggregation.kind(), &self.sample.values[1]);
        let collected = |aggregation| {
            let trees = rows.iter().map(|&row| &self.sample.trees[row]).collect();
            Answer::Exactly(naive::aggregate(aggregation, trees, self.context))
        };
        let trees = || rows.iter().map(|&row| &self.sample.trees[row]).collect::<Vec<_>>();
        match (kind, self.aggregation.parameters()) {
            (ApproxNUnique, _) => Answer::Near(further::distinct_count(&trees())),
            _ if kind.has_stages() => {
                Answer::Picked(further::aggregate(self.aggregation, &trees()))
            }
            (HostUdf, _) => collected(&LAST),
            (NthElement | CollectList | CollectSet | MergeLists | MergeSets, _)
            | (Histogram | MergeHistogram, _) => collected(self.aggregation),
            (_, Parameters::Quantiles { method, quantiles }) if quantiles.len() > 1 => {
                let sorted = Sorted::of(data, rows);
                parts(quantiles.iter().map(|&share| sorted.quantile(*method, share)).collect())
            }
            (Covariance | Correlation | CoMoments | Regression, _) => {
                let pair = |&row: &usize| match self.sample.trees[row].parts() {
                    [Tree::Leaf(_, x), Tree::Leaf(_, y)] => Some([x.bits() as f64, y.float()?]),
                    _ => None,
                };
                let mut fields =
                    of_pairs(self.aggregation, &rows.iter().filter_map(pair).collect::<Vec<_>>());
                if kind == CoMoments { parts(fields) } else { self.one(fields.remove(0)) }
            }
            (Moments, _) => parts(self.fields(std::slice::from_ref(data), rows.into())),
            (MergeM2, _) if rows.iter().all(|&row| data.get(row).is_none()) => parts(vec![]),
            (MergeM2, _) => parts(self.fields(&self.moments(rows), (0..rows.len()).collect())),
            _ => {
                let mut fields = self.fields(std::slice::from_ref(data), rows.into());
                if self.context == Context::Reduction
                    && let (Any | All | SumOverflow, Some(flag @ Wanted::Null)) =
                        (kind, fields.last_mut())
                {
                    *flag = Wanted::Exactly(Value::Int((kind == All).into()));
                }
                if kind == SumOverflow { parts(fields) } else { self.one(fields.remove(0)) }
            }
        }
    }

    fn fields(&self, inputs: &[Data], rows: Vec<usize>) -> Vec<Wanted> {
        let fields =
            aggregate::results(self.aggregation, inputs, &[rows], &GroupByOptions::default());
        fields.into_iter().map(|(_, mut rows)| rows.remove(0)).collect()
    }

    /// The count, mean and M2 in these rows.
    fn moments(&self, rows: &[usize]) -> [Data; 3] {
        [(0, DType::INT64), (1, DType::FLOAT64), (2, DType::FLOAT64)].map(|(at, dtype)| {
            let field = |&row: &usize| match self.sample.trees[row].parts().get(at) {
                Some(Tree::Leaf(_, value)) => (value.clone(), true),
                _ => (Value::Int(0), false),
            };
            let (values, valid) = rows.iter().map(field).unzip();
            Data { dtype, values, valid: Some(valid) }
        })
    }

    fn of_prefixes(&self, rows: &[usize]) -> Vec<Answer> {
        let (dtype, data) = (dtype_of(&self.ty), &self.sample.values[1]);
        if let Parameters::Alpha(alpha) = *self.aggregation.parameters() {
            let unit = 10_f64.powi(data.dtype.scale());
            let double =
                |value: &Value| value.float().unwrap_or_else(|| value.bits() as f64 * unit);
            let values = rows.iter().map(|&row| data.get(row).map(double));
            return further::weighted_means(alpha, values).into_iter().map(Answer::Flat).collect();
        }
        let is_total = matches!(self.aggregation.kind(), Kind::Sum | Kind::Product);
        // The reference for scans is exact only where the order of the arithmetic does not matter.
        if is_total && self.sample.is_wild && dtype.family() == Family::Float {
            let so_far = |(at, &row): (usize, &usize)| match data.get(row) {
                Some(_) => self.of_group(&rows[..=at]),
                None => Answer::Flat(Wanted::Null),
            };
            return rows.iter().enumerate().map(so_far).collect();
        }
        let values = running(self.aggregation, dtype, data, rows);
        values.iter().map(|value| self.one(Wanted::of(value.as_ref()))).collect()
    }

    /// The reference takes time in the size of a group for each row, so a long column has only
    /// some rows checked: those at each end, and those around each multiple of 1,024.
    fn of_frames(&self) -> Vec<(usize, Answer)> {
        let input_rows = window::rows_by_group(&self.sample.values, &[0]).concat();
        let table = &self.sample.values.each_ref().map(|of| of.take(input_rows.iter().copied()));
        let over = over(self.sample, self.aggregation);
        let (groups, rows) = (window::groups(table, &[0]), self.sample.trees.len());
        let answer = |row: usize| {
            // No frame reaches this far, so the rest of the group need not be searched.
            let near = groups[row].start.max(row.saturating_sub(99))..groups[row].end.min(row + 9);
            let frame = window::frame_of(table, &over.frame, near, row);
            let kind = self.aggregation.kind();
            if kind.takes_pairs() || kind.has_stages() {
                return self.of_group(&input_rows[frame]);
            }
            let Some(mut wanted) = window::result(table, &over, frame, row, &input_rows) else {
                return Answer::Exactly(Tree::Null);
            };
            let trees = || wanted.iter().map(|element| self.picked(element).unwrap()).collect();
            match kind {
                Kind::CollectList => Answer::Exactly(Tree::Parts(trees())),
                Kind::CollectSet => Answer::Set(trees()),
                Kind::Quantile if wanted.len() > 1 => parts(wanted),
                _ => self.one(wanted.remove(0)),
            }
        };
        let is_checked = |&row: &usize| row < 80 || rows - row < 9 || (row + 3) % 1024 < 6;
        (0..rows).filter(is_checked).map(|row| (input_rows[row], answer(row))).collect()
    }

    /// A row of the input.
    fn picked(&self, wanted: &Wanted) -> Option<Tree> {
        match wanted {
            Wanted::Null => Some(Tree::Null),
            Wanted::Exactly(value) => Some(self.sample.tree_of(value)),
            _ => None,
        }
    }

    /// The references give the types of a group-by, and a reduction's may be narrower.
    fn one(&self, wanted: Wanted) -> Answer {
        let Type::Flat(to) = self.ty else { return Answer::Exactly(self.picked(&wanted).unwrap()) };
        let narrow = |bound| Value::from_float(to, bound).float().unwrap();
        Answer::Flat(match wanted {
            Wanted::Exactly(Value::Int(value)) if to == DType::BOOL8 => {
                Wanted::Exactly(Value::Int((value != 0).into()))
            }
            Wanted::Exactly(Value::Int(value)) => Wanted::Exactly(Value::from_bits(to, value)),
            Wanted::Exactly(Value::F64(bits)) if to == DType::FLOAT32 => match f64::from_bits(bits)
            {
                value if value.is_nan() => Wanted::AnyNan,
                value => Wanted::Exactly(Value::from_float(to, value)),
            },
            Wanted::Between(low, high) => Wanted::Between(narrow(low), narrow(high)),
            other => other,
        })
    }
}

/// Null if they all are.
fn parts(wanted: Vec<Wanted>) -> Answer {
    match wanted.iter().all(|part| matches!(part, Wanted::Null)) {
        true => Answer::Exactly(Tree::Null),
        false => Answer::Parts(wanted.into_iter().map(Answer::Flat).collect()),
    }
}
