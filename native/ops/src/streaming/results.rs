//! The partial states that each kind keeps, and how its result is made from them.

use std::ops::Range;
use std::slice::from_ref;
use std::sync::Arc;

use warpfold_core::aggregates::{Definition, Folding, StateColumn, define};
use warpfold_core::aggregation::{
    Aggregation, AggregationStage, NanEquality, NullEquality, NullPolicy, Parameters,
};
use warpfold_core::expr::{Expr, Failure, Lane, Type, integer_range};
use warpfold_core::fold::{Fold, State};
use warpfold_core::kind::{Context, Kind};
use warpfold_core::{Backend, Column, DType, Element, Error, Result, Segments, unsupported};

use super::states::PartialState;
use crate::evaluate::compute;
use crate::nested::{children, list_offsets, masked_fields};
use crate::states::finish;
use crate::whole_groups;

/// Makes a result from the columns of all the states.
pub type Finish = Box<dyn Fn(&dyn Backend, &[Column]) -> Result<Column> + Send + Sync>;

pub fn check_mergeable(kind: Kind) -> Result<()> {
    match kind {
        Kind::HostUdf => Err(unsupported!(
            "a streaming group-by does not support HOST_UDF, whose results cannot be merged"
        )),
        _ => Ok(()),
    }
}

/// Adds the states of one input column to those of a request, each of them once.
pub struct Input<'a> {
    pub states: &'a mut Vec<(usize, PartialState)>,
    pub index: usize,
    pub dtype: DType,
    pub reproducible_sums: bool,
}

impl Input<'_> {
    /// One call has accepted the aggregation.
    pub fn lower(mut self, aggregation: &Aggregation) -> Result<Finish> {
        use Kind::*;
        let Self { dtype, reproducible_sums, .. } = self;
        let folding = Folding { streaming: true, reproducible_sums, ..Folding::default() };
        if let Some(definition) = define(aggregation, &[dtype], folding) {
            return Ok(self.defined(definition));
        }
        let kind = aggregation.kind();
        if kind.takes_pairs() {
            let definition = define(aggregation, &[DType::FLOAT64; 2], folding);
            return Ok(self.of_pairs(definition.expect("it takes two doubles")));
        }
        if kind.has_stages() {
            return self.staged(aggregation);
        }
        let mut merged_by = |merge| self.plain(aggregation.clone(), merge);
        let at = match (kind, aggregation.parameters()) {
            (CollectList, _) => merged_by(Aggregation::MERGE_LISTS),
            (CollectSet, &Parameters::CollectSet { null_equality, nan_equality, .. }) => {
                merged_by(Aggregation::merge_sets(null_equality, nan_equality))
            }
            (TDigest, delta) => merged_by(Aggregation::of(MergeTDigest, delta.clone())),
            (Histogram, _) => merged_by(Aggregation::MERGE_HISTOGRAM),
            (Median | Quantile, _) => {
                let collect = Aggregation::collect_list(NullPolicy::Exclude);
                return Ok(of_lists(self.plain(collect, Aggregation::MERGE_LISTS), aggregation));
            }
            (NUnique, &Parameters::Nulls(nulls)) => {
                let (null_equality, nan_equality) = (NullEquality::Equal, NanEquality::AllEqual);
                let set = Aggregation::collect_set(nulls, null_equality, nan_equality);
                let merge = Aggregation::merge_sets(null_equality, nan_equality);
                return Ok(of_lists(self.plain(set, merge), aggregation));
            }
            (NthElement, &Parameters::Nth { index: index @ (..-1 | 1..), nulls }) => {
                let keep = i64::from(index) + i64::from(index > 0);
                return Ok(of_lists(
                    self.state(PartialState::Ends { keep, nulls }).start,
                    aggregation,
                ));
            }
            (NthElement | MergeLists | MergeSets | MergeM2 | MergeTDigest | MergeHistogram, _) => {
                merged_by(aggregation.clone())
            }
            _ => return Err(unsupported!("a streaming group-by cannot merge {}", kind.name())),
        };
        Ok(Box::new(move |_, states| Ok(states[at].clone())))
    }

    /// The columns of a state, among those of all.
    fn state(&mut self, state: PartialState) -> Range<usize> {
        let (width, wanted) = (state.width(), (self.index, state));
        let before = self.states.iter().take_while(|&known| *known != wanted);
        let start = before.map(|(_, state)| state.width()).sum();
        if !self.states.contains(&wanted) {
            self.states.push(wanted);
        }
        start..start + width
    }

    fn plain(&mut self, of_rows: Aggregation, merge: Aggregation) -> usize {
        self.state(PartialState::Plain(of_rows, merge)).start
    }

    fn staged(&mut self, aggregation: &Aggregation) -> Result<Finish> {
        let (stage, aggregation) = (aggregation.stage(), aggregation.clone());
        let first = aggregation.in_stage(AggregationStage::new(stage.takes_states(), true))?;
        let at = self.plain(first, aggregation.in_stage(AggregationStage::Merge)?);
        Ok(Box::new(move |backend, states| match aggregation.kind() {
            _ if stage.gives_state() => Ok(states[at].clone()),
            Kind::MinBy | Kind::MaxBy => Ok(masked_fields(backend, &states[at])?.remove(0)),
            _ => whole_groups::finish_states(backend, &states[at], &aggregation),
        }))
    }

    /// Its definition reads the first fields of the co-moments.
    fn of_pairs(&mut self, definition: Arc<Definition>) -> Finish {
        let at = self.plain(Aggregation::CO_MOMENTS, Aggregation::CO_MOMENTS);
        Box::new(move |backend, states| finish(backend, &definition, states[at].stored_children()))
    }

    fn defined(&mut self, definition: Arc<Definition>) -> Finish {
        let place = |column: &StateColumn| {
            let (state, at) = PartialState::holding(column.state, column.part);
            self.state(state).start + at
        };
        let places: Vec<_> = definition.columns.iter().map(place).collect();
        Box::new(move |backend, states| {
            let column = |(&at, column)| converted(backend, &states[at], column, definition.kind);
            let columns = places.iter().zip(&definition.columns).map(column);
            finish(backend, &definition, &columns.collect::<Result<Vec<_>>>()?)
        })
    }
}

/// A stored part, in the type that a definition asks for. Over many batches, a count or a row may
/// not fit its INT32.
fn converted(
    backend: &dyn Backend,
    stored: &Column,
    &StateColumn { state, dtype, .. }: &StateColumn,
    kind: Kind,
) -> Result<Column> {
    let element = match dtype.element() {
        _ if stored.dtype() == dtype => return Ok(stored.clone()),
        element => element.expect("only numbers are stored wider"),
    };
    let must_fit = matches!(
        state,
        State::Rows | State::Of { fold: Fold::Count | Fold::ArgMin | Fold::ArgMax, .. }
    );
    let convert = |columns: &[Expr]| {
        let (wide, lane) = (columns[0].term(), Lane::of_element(element));
        let value = if lane.is_float() { wide.to(lane) } else { wide.wrapped_to(element) };
        let result = columns[0].map(Type::of_dtype(dtype), value);
        if !must_fit {
            return Ok(result);
        }
        let failure = Failure { class: "", subject: "it".into(), problem: "is too large".into() };
        Ok(result.fail_where(&wide.is_outside(integer_range(Element::I32)), failure))
    };
    compute(backend, from_ref(stored), convert).map_err(|error| match error {
        Error::Arithmetic(_) => Error::SizeOverflow(format!(
            "a group's {} passes {}, the most that its INT32 result holds{}",
            kind.name(),
            i32::MAX,
            if kind == Kind::Count { "; use wideCount" } else { "" }
        )),
        other => other,
    })
}

/// The aggregation of each list's elements.
fn of_lists(at: usize, aggregation: &Aggregation) -> Finish {
    let aggregation = aggregation.clone();
    Box::new(move |backend, states| {
        let values = children(backend, &states[at])?.remove(0);
        if states[at].rows() == 0 {
            return whole_groups::empty_result(&values, &aggregation, Context::GroupBy);
        }
        let segments = Segments::Offsets(list_offsets(backend, &states[at])?);
        whole_groups::aggregate(backend, &values, &segments, &aggregation)
    })
}
