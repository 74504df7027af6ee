//! The column forms of states: how each is made from a batch's rows, and merged with others.

use warpfold_core::aggregation::{Aggregation, BitwiseOp, NullPolicy, OnOverflow};
use warpfold_core::expr::{Lane, Term, Type};
use warpfold_core::fold::{Fold, KEPT_BINS, Keys, State, StatePart, Total};
use warpfold_core::rows::Sequence;
use warpfold_core::{Backend, Column, DType, Layout, Result};

use super::bins;
use crate::copying::concatenate;
use crate::dictionary::KeyForm;
use crate::evaluate::compute;
use crate::gather::{gather, gather_all};
use crate::groupby::at_once::{group_by_at_once, group_by_unsorted};
use crate::groupby::request::{GroupBy, GroupByOptions};
use crate::masks::masked;
use crate::nested::keys::for_grouping;
use crate::rows::true_rows;
use crate::sequence::sequence;
use crate::slice::slice;

#[derive(Clone, Debug, PartialEq)]
pub enum PartialState {
    /// What the first aggregation makes of rows, and the second of its own results.
    Plain(Aggregation, Aggregation),
    /// A sum of 128-bit values, and its wraps.
    WideSum,
    /// The [`Fold::moments`] of this fold.
    Moments(Fold),
    /// A reproducible sum: its lowest bin, its infinities, and the sum of each bin's digits.
    Bins,
    /// The value that this ARGMIN or ARGMAX picks, and its INT64 row among all the batches'.
    Extreme(Aggregation),
    /// A list of the first `keep` values, or of the last if that is negative.
    Ends { keep: i64, nulls: NullPolicy },
}

#[derive(Clone, Copy)]
pub enum Stage {
    /// The input is a batch, which comes after this many rows.
    Rows { before: u64 },
    /// The input is states, with the earlier rows' first.
    States,
}

const INT128: DType = DType::decimal128(0);

impl PartialState {
    /// The column form of a state of fixed size, and which of its columns has this part.
    pub fn holding(state: State, part: StatePart) -> (Self, usize) {
        let summed = |of_rows| Self::Plain(of_rows, Aggregation::WRAPPING_SUM);
        let State::Of { fold, .. } = state else {
            return (summed(Aggregation::wide_count(NullPolicy::Include)), 0);
        };
        let value = |dtype| Aggregation::state_part(fold, StatePart::Value, dtype);
        let multiplied =
            |of_rows| Self::Plain(of_rows, Aggregation::PRODUCT.with_overflow(OnOverflow::Wrap));
        let merged_alike = |of: Aggregation| Self::Plain(of.clone(), of);
        let form = match fold {
            Fold::Count => summed(Aggregation::wide_count(NullPolicy::Exclude)),
            Fold::Sum(Total::Int64 | Total::Watched64) | Fold::SumOfSquares | Fold::NonZeros => {
                summed(value(DType::INT64))
            }
            Fold::Sum(Total::Int128 | Total::Watched128) => summed(value(INT128)),
            Fold::Sum(Total::Int192) => Self::WideSum,
            Fold::Sum(Total::Float64) | Fold::LargeSum | Fold::FloatSquares => {
                summed(value(DType::FLOAT64))
            }
            Fold::Sum(Total::Reproducible) => Self::Bins,
            Fold::Product => multiplied(value(DType::INT64)),
            Fold::FloatProduct => multiplied(value(DType::FLOAT64)),
            Fold::Min => merged_alike(Aggregation::MIN),
            Fold::Max => merged_alike(Aggregation::MAX),
            Fold::Any => merged_alike(Aggregation::ANY),
            Fold::All => merged_alike(Aggregation::ALL),
            Fold::Bits(op) => merged_alike(Aggregation::bitwise(op)),
            Fold::ArgMin => return (Self::Extreme(Aggregation::ARG_MIN), 1),
            Fold::ArgMax => return (Self::Extreme(Aggregation::ARG_MAX), 1),
            Fold::LastArgMin | Fold::LastArgMax => return (Self::Extreme(value(DType::INT32)), 1),
            Fold::Moments | Fold::HigherMoments => Self::Moments(fold),
        };
        let at = match part {
            StatePart::Wraps | StatePart::Infinities => 1,
            StatePart::Digits(bin) => 2 + bin as usize,
            _ => StatePart::MOMENTS.iter().position(|&moment| moment == part).unwrap_or(0),
        };
        (form, at)
    }

    /// The number of columns in its form.
    pub fn width(&self) -> usize {
        match self {
            Self::Plain(..) | Self::Ends { .. } => 1,
            Self::WideSum | Self::Extreme(_) => 2,
            Self::Moments(fold) => fold.moments().len(),
            Self::Bins => 2 + KEPT_BINS as usize,
        }
    }

    /// Asks for what [`Self::collect`] needs. `at` is the column of values, or the state's first.
    pub fn request(&self, pass: &mut GroupByBuilder, at: usize, stage: Stage) -> Result<()> {
        match (self, stage) {
            (Self::Plain(of, _), Stage::Rows { .. })
            | (Self::Plain(_, of), Stage::States)
            | (Self::Extreme(of), _) => pass.ask(at, of.clone()),
            (Self::WideSum, _) => {
                let sum = Fold::Sum(Total::Int192);
                pass.ask(at, Aggregation::state_part(sum, StatePart::Value, INT128));
                pass.ask(at, Aggregation::state_part(sum, StatePart::Wraps, DType::INT64));
                if let Stage::States = stage {
                    pass.ask(at + 1, Aggregation::WRAPPING_SUM);
                }
            }
            (&Self::Moments(fold), Stage::Rows { .. }) => {
                for &part in fold.moments() {
                    pass.ask(at, Aggregation::state_part(fold, part, part.moment_type()));
                }
            }
            (Self::Moments(_), Stage::States) => {
                let fields = pass.table[at..at + self.width()].to_vec();
                let summaries = Column::of_fields(fields[0].rows(), fields, None);
                pass.ask_of(summaries, Aggregation::MERGE_MOMENTS);
            }
            (Self::Bins, _) => self.request_bins(pass, at, stage)?,
            (&Self::Ends { nulls, .. }, Stage::Rows { .. }) => {
                pass.ask(at, Aggregation::collect_list(nulls));
            }
            (Self::Ends { .. }, Stage::States) => pass.ask(at, Aggregation::MERGE_LISTS),
        }
        Ok(())
    }

    /// Digits can be added once each row's are counted from its group's lowest kept bin.
    fn request_bins(&self, pass: &mut GroupByBuilder, at: usize, stage: Stage) -> Result<()> {
        let (backend, columns) = (pass.backend, pass.table[at..].to_vec());
        let [lowest, infinities] = match stage {
            Stage::Rows { .. } => bins::lowest_and_infinities(backend, &columns[0])?,
            Stage::States => [columns[0].clone(), columns[1].clone()],
        };
        let of_group = pass.greatest_in_group(&lowest)?;
        let (digits, total) = match stage {
            Stage::Rows { .. } => {
                (bins::digits(backend, &columns[0], of_group)?, Aggregation::WIDE_SUM)
            }
            Stage::States => {
                let sums = &columns[2..self.width()];
                (
                    bins::realigned(backend, [lowest.clone(), of_group], sums)?,
                    Aggregation::WRAPPING_SUM,
                )
            }
        };
        pass.ask_of(lowest, Aggregation::MAX);
        pass.ask_of(infinities, Aggregation::bitwise(BitwiseOp::Or));
        digits.into_iter().for_each(|digits| pass.ask_of(digits, total.clone()));
        Ok(())
    }

    /// Makes the state's columns from the next `outputs`. `inputs` starts at the request's `at`.
    pub fn collect(
        &self,
        backend: &dyn Backend,
        outputs: &mut impl Iterator<Item = Column>,
        inputs: &[Column],
        stage: Stage,
    ) -> Result<Vec<Column>> {
        let mut next = || outputs.next().expect("the pass has the outputs that were asked for");
        let add = |terms: &[Column], constant| {
            compute(backend, terms, |terms| {
                let sum = terms.iter().fold(Term::literal(Lane::I64, constant), |sum, term| {
                    sum + term.term().to(Lane::I64)
                });
                Ok(terms[0].map(Type::LONG, sum))
            })
        };
        Ok(match (self, stage) {
            (Self::WideSum, Stage::States) => vec![next(), add(&[next(), next()], 0)?],
            (Self::Moments(_), Stage::States) => next().stored_children().to_vec(),
            (Self::Extreme(_), Stage::Rows { before }) => {
                let rows = next();
                vec![gather(backend, &inputs[0], &rows)?, add(&[rows], before.into())?]
            }
            (Self::Extreme(_), Stage::States) => gather_all(backend, &inputs[..2], &next())?,
            (&Self::Ends { keep, .. }, _) => vec![list_ends(backend, &next(), keep)?],
            _ => (0..self.width()).map(|_| next()).collect(),
        })
    }
}

/// Parts each list in two, and gathers one part of each.
fn list_ends(backend: &dyn Backend, lists: &Column, keep: i64) -> Result<Column> {
    let (rows, Layout::List { offsets, elements, span }) = (lists.rows(), lists.layout()) else {
        unreachable!("lists were collected");
    };
    if rows == 0 {
        return Ok(lists.clone());
    }
    let offsets = Column::fixed(DType::INT32, offsets.clone(), None);
    let bounds = [slice(backend, &offsets, 0..rows)?, slice(backend, &offsets, 1..rows + 1)?];
    let pairs = compute(backend, &bounds, |bounds| {
        let [start, end] = [0, 1].map(|at| bounds[at].term().to(Lane::I64));
        let cut = if keep < 0 { &end } else { &start } + Term::literal(Lane::I64, keep.into());
        let high = cut.max(&start).min(&end) << Term::constant(Lane::I32, 32);
        Ok(bounds[0].map(Type::LONG, high | start))
    })?;
    let pairs = Column::fixed(DType::INT32, pairs.row_buffer().clone(), None);
    let offsets = concatenate(backend, &[pairs, slice(backend, &offsets, rows..rows + 1)?])?;
    let (offsets, elements, span) = (offsets.row_buffer().clone(), elements.clone(), span.clone());
    // SAFETY: each new offset lies between two neighbours among the list's own.
    let parts = unsafe {
        Column::new(DType::LIST, 2 * rows, Layout::List { offsets, elements, span }, None)
    };
    let kept = Sequence::Integer { first: (keep < 0).into(), step: 2 };
    gather(backend, &parts, &sequence(backend, DType::INT32, kept, rows)?)
}

/// One group-by, put together state by state.
pub struct GroupByBuilder<'a> {
    backend: &'a dyn Backend,
    table: Vec<Column>,
    request: GroupBy,
    group_ids: Option<Column>,
}

impl<'a> GroupByBuilder<'a> {
    pub fn new(
        backend: &'a dyn Backend,
        table: &[Column],
        keys: Vec<usize>,
        options: GroupByOptions,
    ) -> Self {
        let request = GroupBy { keys, aggregations: Vec::new(), options };
        Self { backend, table: table.into(), request, group_ids: None }
    }

    pub fn ask(&mut self, column: usize, aggregation: Aggregation) {
        self.request.aggregations.push((column, aggregation));
    }

    fn ask_of(&mut self, column: Column, aggregation: Aggregation) {
        self.ask(self.table.len(), aggregation);
        self.table.push(column);
    }

    /// The keys, then what was asked for.
    pub fn run(self) -> Result<Vec<Column>> {
        Ok(group_by_unsorted(self.backend, &self.table, &self.request)?.columns)
    }

    /// For each row, the greatest of its group's values that pass the filter.
    fn greatest_in_group(&mut self, values: &Column) -> Result<Column> {
        if values.rows() == 0 {
            return Ok(values.clone());
        }
        let kept = self.request.options.filter.map(|at| true_rows(self.backend, &self.table[at]));
        let values = masked(self.backend, values.clone(), kept.transpose()?.as_ref())?;
        let ids = self.group_ids.take().map_or_else(|| self.number_groups(), Ok)?;
        let options = GroupByOptions { sorted_output: true, ..GroupByOptions::default() };
        let request = GroupBy { keys: vec![0], aggregations: vec![(1, Aggregation::MAX)], options };
        let greatest = group_by_at_once(self.backend, &[ids.clone(), values], &request)?;
        gather(self.backend, &greatest.columns[1], self.group_ids.insert(ids))
    }

    fn number_groups(&self) -> Result<Column> {
        let mut columns = Vec::new();
        for &key in &self.request.keys {
            let key = KeyForm::of(self.backend, &self.table[key])?.column;
            columns.extend(for_grouping(self.backend, &key, false)?);
        }
        Ok(self.backend.group_ids(Keys { columns: &columns, dropping: 0 })?.ids)
    }
}
