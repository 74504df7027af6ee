//! The states that each kind keeps, and how its result is made from them.

use std::ops::Range;
use std::slice::from_ref;

use warpfold_core::aggregation::{
    Aggregation, NanEquality, NullEquality, NullPolicy, OnOverflow, Parameters,
};
use warpfold_core::combine::Combination;
use warpfold_core::dtype::Family;
use warpfold_core::fold::{LARGE_SHIFT, Portion};
use warpfold_core::kind::{Context, Kind};
use warpfold_core::{Backend, Column, DType, Element, Error, Result, Segments, unsupported};

use super::states::PartialState;
use crate::cast::cast;
use crate::derive::Derive;
use crate::elementwise::{DecimalScale, DigitShift, combine};
use crate::nested::{children, list_offsets};
use crate::overflow::checked_total;
use crate::whole_groups;

/// Makes a result from the columns of all the states.
pub type Finish = Box<dyn Fn(&dyn Backend, &[Column]) -> Result<Column> + Send>;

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
    /// `result` is the type that one call gives, which has accepted the request.
    pub fn lower(mut self, aggregation: &Aggregation, result: DType) -> Result<Finish> {
        use Kind::*;
        let (kind, is_float) = (aggregation.kind(), self.dtype.family() == Family::Float);
        let mut merged_by = |merge| self.plain(aggregation.clone(), merge);
        let at = match (kind, aggregation.parameters()) {
            (Sum | Product | SumOfSquares, _) if is_float => return Ok(self.float(kind, result)),
            (Sum | Product | SumOfSquares, _) if aggregation.on_overflow() == OnOverflow::Fail => {
                return Ok(self.checked_total(aggregation, result));
            }
            (Sum | SumOfSquares | WideSum | WideCount, _) => merged_by(Aggregation::WRAPPING_SUM),
            (Count, &Parameters::Nulls(nulls)) => return Ok(narrowed(self.count(nulls), kind)),
            (ArgMin | ArgMax, _) => {
                return Ok(narrowed(
                    self.state(PartialState::Extreme(aggregation.clone())).end - 1,
                    kind,
                ));
            }
            (Mean, _) => return Ok(self.mean(result)),
            (SumOverflow, _) => return Ok(self.flagged_sum()),
            (Variance | Std | M2, _) => return Ok(self.moment(aggregation)),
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
            (
                Product | Min | Max | Any | All | BitwiseAgg | NthElement | MergeLists | MergeSets
                | MergeM2 | MergeTDigest | MergeHistogram,
                _,
            ) => merged_by(aggregation.clone()),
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

    fn summed(&mut self, portion: Portion) -> usize {
        self.plain(Aggregation::portion(portion), Aggregation::WRAPPING_SUM)
    }

    fn count(&mut self, nulls: NullPolicy) -> usize {
        self.plain(Aggregation::wide_count(nulls), Aggregation::WRAPPING_SUM)
    }

    /// A 128-bit sum, followed by its wraps if it can have any.
    fn exact_sum(&mut self) -> Range<usize> {
        if self.dtype.element() == Some(Element::I128) {
            return self.state(PartialState::WideSum);
        }
        let sum = self.summed(Portion::ExactSum);
        sum..sum + 1
    }

    fn bin_total(&mut self, shift: i32, result: DType) -> Finish {
        let (bins, total) = (self.state(PartialState::Bins), Combination::BinTotal { shift });
        Box::new(move |backend, states| combine(backend, &states[bins.clone()], total, result))
    }

    fn float(&mut self, kind: Kind, result: DType) -> Finish {
        let at = match kind {
            Kind::Sum if self.reproducible_sums => return self.bin_total(0, result),
            Kind::Sum => self.summed(Portion::FloatSum),
            Kind::SumOfSquares => self.summed(Portion::FloatSquares),
            _ => self.float_product(),
        };
        converted(at, result)
    }

    fn float_product(&mut self) -> usize {
        self.plain(Aggregation::portion(Portion::FloatProduct), Aggregation::PRODUCT)
    }

    fn mean(&mut self, result: DType) -> Finish {
        let count = self.count(NullPolicy::Exclude);
        if result != DType::FLOAT64 {
            let sum = self.exact_sum();
            return Box::new(move |backend, states| {
                let inputs = [from_ref(&states[count]), &states[sum.clone()]].concat();
                let means = combine(backend, &inputs, Combination::IntegerMean, result)?;
                Ok(means.with_validity(states[sum.start].validity().cloned()))
            });
        }
        let is_float = self.dtype.family() == Family::Float;
        let sum = match is_float {
            true => self.float(Kind::Sum, result),
            false => converted(self.exact_sum().start, result),
        };
        let large_sum = (self.dtype == DType::FLOAT64).then(|| match self.reproducible_sums {
            true => self.bin_total(LARGE_SHIFT, result),
            false => converted(self.summed(Portion::LargeSum), result),
        });
        Box::new(move |backend, states| {
            let sum = sum(backend, states)?;
            let large = large_sum.as_ref().map_or(Ok(sum.clone()), |sum| sum(backend, states))?;
            combine(backend, &[sum, large, states[count].clone()], Combination::FloatMean, result)
        })
    }

    fn checked_total(&mut self, aggregation: &Aggregation, result: DType) -> Finish {
        let (kind, wrapping) =
            (aggregation.kind(), aggregation.clone().with_overflow(OnOverflow::Wrap));
        let parts = match kind {
            Kind::Sum => self.exact_sum().collect(),
            Kind::Product => vec![self.plain(wrapping.clone(), wrapping), self.float_product()],
            _ => vec![
                self.plain(wrapping, Aggregation::WRAPPING_SUM),
                self.summed(Portion::FloatSquares),
            ],
        };
        Box::new(move |backend, states| {
            let parts: Vec<_> = parts.iter().map(|&at| states[at].clone()).collect();
            checked_total(backend, kind, &parts, result)
        })
    }

    fn flagged_sum(&mut self) -> Finish {
        let (sum, dtype) = (self.exact_sum(), self.dtype);
        let bits = 8 * dtype.element().map_or(0, Element::width) as u32;
        Box::new(move |backend, states| {
            let sum = &states[sum.clone()];
            let wrapped = combine(backend, &sum[..1], Combination::Add { constant: 0 }, dtype)?;
            let overflows = combine(backend, sum, Combination::Overflows { bits }, DType::BOOL8)?;
            let validity = wrapped.validity().cloned();
            Ok(Column::of_fields(wrapped.rows(), vec![wrapped, overflows], validity))
        })
    }

    fn moment(&mut self, aggregation: &Aggregation) -> Finish {
        let (moments, root) = (self.state(PartialState::Moments), aggregation.kind() == Kind::Std);
        let variance = match *aggregation.parameters() {
            Parameters::Ddof(ddof) => Some(Combination::Variance { ddof, root }),
            _ => None,
        };
        let scale = DecimalScale(i64::from(self.dtype.scale()) * if root { 1 } else { 2 });
        Box::new(move |backend, states| {
            let inputs = [states[moments.end - 1].clone(), states[moments.start].clone()];
            let unscaled = match variance {
                Some(variance) => combine(backend, &inputs, variance, DType::FLOAT64)?,
                None => inputs[0].clone(),
            };
            match scale {
                DecimalScale(0) => Ok(unscaled),
                _ => scale.apply(backend, &unscaled),
            }
        })
    }
}

fn converted(at: usize, result: DType) -> Finish {
    Box::new(move |backend, states| cast(backend, &states[at], result))
}

/// A count or a row as INT32, which over many batches it may not fit.
fn narrowed(at: usize, kind: Kind) -> Finish {
    let advice = if kind == Kind::Count { "; use wideCount" } else { "" };
    Box::new(move |backend, states| {
        match DigitShift::NONE.apply(backend, &states[at], DType::INT32, true) {
            Err(Error::Arithmetic(_)) => Err(Error::SizeOverflow(format!(
                "a group's {} passes {}, the most that its INT32 result holds{advice}",
                kind.name(),
                i32::MAX
            ))),
            result => result,
        }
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
