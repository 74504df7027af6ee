//! An aggregation: a kind with its validated parameters.

use std::any::Any;
use std::sync::Arc;

pub use crate::choices::*;
use crate::dtype::DType;
use crate::fold::{Fold, StatePart};
use crate::kind::Kind;
use crate::{Result, invalid};

const COMPLETE: i64 = AggregationStage::Complete as i64;

/// A user's function, equal only to its own clones. Its type is erased here, since it takes
/// aggregations itself: [`crate::udf`] makes and calls it.
#[derive(Clone, Debug)]
pub struct SharedUdf(pub(crate) Arc<dyn Any + Send + Sync>);

impl PartialEq for SharedUdf {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The parameters of a kind. On the wire they are integers in the order of the fields here, with
/// the doubles apart. A kind that has stages puts its stage before them.
#[derive(Clone, Debug, PartialEq)]
pub enum Parameters {
    None,
    /// COUNT, WIDE_COUNT, NUNIQUE and COLLECT_LIST.
    Nulls(NullPolicy),
    /// VARIANCE, STD and COVARIANCE.
    Ddof(u32),
    Quantiles {
        method: QuantileMethod,
        quantiles: Vec<f64>,
    },
    Nth {
        index: i32,
        nulls: NullPolicy,
    },
    CollectSet {
        nulls: NullPolicy,
        null_equality: NullEquality,
        nan_equality: NanEquality,
    },
    MergeSets {
        null_equality: NullEquality,
        nan_equality: NanEquality,
    },
    /// LEAD and LAG.
    Offset(i32),
    /// TDIGEST and MERGE_TDIGEST.
    Delta(i32),
    Bitwise(BitwiseOp),
    Regression(RegressionStatistic),
    /// MIN_BY, MAX_BY and MODE.
    Ties(TieBreak),
    /// The highest of the MOMENTS: 2 or 4.
    Order(u32),
    /// The `k` of TOP_K and BOTTOM_K.
    Limit(u32),
    /// APPROX_NUNIQUE has two to this power of registers. On the wire it is the double `rsd`.
    Precision(u32),
    ApproxQuantiles {
        accuracy: u32,
        quantiles: Vec<f64>,
    },
    /// EWMA.
    Alpha(f64),
    /// Has no wire form. A HOST_UDF without it gives each group's values as a list, for a caller in
    /// another language to finish.
    Udf(SharedUdf),
    /// This and the next are warpfold's own, and never on the wire. See [`Aggregation::state_part`].
    #[doc(hidden)]
    StatePart(Fold, StatePart, DType),
    #[doc(hidden)]
    PartialStates,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Aggregation {
    kind: Kind,
    parameters: Parameters,
    on_overflow: OnOverflow,
    stage: AggregationStage,
}

impl Aggregation {
    pub const SUM: Self = Self::plain(Kind::Sum);
    pub const WRAPPING_SUM: Self = Self::SUM.with_overflow(OnOverflow::Wrap);
    pub const PRODUCT: Self = Self::plain(Kind::Product);
    pub const MIN: Self = Self::plain(Kind::Min);
    pub const MAX: Self = Self::plain(Kind::Max);
    pub const SUM_OF_SQUARES: Self = Self::plain(Kind::SumOfSquares);
    pub const MEAN: Self = Self::plain(Kind::Mean);
    pub const WIDE_SUM: Self = Self::plain(Kind::WideSum);
    pub const SUM_OVERFLOW: Self = Self::plain(Kind::SumOverflow);
    pub const ANY: Self = Self::plain(Kind::Any);
    pub const ALL: Self = Self::plain(Kind::All);
    pub const ARG_MIN: Self = Self::plain(Kind::ArgMin);
    pub const ARG_MAX: Self = Self::plain(Kind::ArgMax);
    pub const RANK: Self = Self::plain(Kind::Rank);
    pub const DENSE_RANK: Self = Self::plain(Kind::DenseRank);
    pub const PERCENT_RANK: Self = Self::plain(Kind::PercentRank);
    pub const ROW_NUMBER: Self = Self::plain(Kind::RowNumber);
    pub const M2: Self = Self::plain(Kind::M2);
    pub const SKEWNESS: Self = Self::plain(Kind::Skewness);
    pub const KURTOSIS: Self = Self::plain(Kind::Kurtosis);
    /// Pearson's, of a struct of two numbers.
    pub const CORRELATION: Self = Self::plain(Kind::Correlation);
    /// Of a struct of two numbers, or of its own results, which it then merges. It gives a struct:
    /// the INT64 count; the two means; the two M2s; the sum of the products of the distances from
    /// the means; and what each mean lost in rounding.
    pub const CO_MOMENTS: Self = Self::plain(Kind::CoMoments);
    pub const MEDIAN: Self = Self::plain(Kind::Median);
    pub const MERGE_M2: Self = Self::plain(Kind::MergeM2);
    pub const MERGE_LISTS: Self = Self::plain(Kind::MergeLists);
    pub const HISTOGRAM: Self = Self::plain(Kind::Histogram);
    pub const MERGE_HISTOGRAM: Self = Self::plain(Kind::MergeHistogram);

    const fn plain(kind: Kind) -> Self {
        Self::of(kind, Parameters::None)
    }

    /// The parameters must be those of the kind.
    pub const fn of(kind: Kind, parameters: Parameters) -> Self {
        Self { kind, parameters, on_overflow: OnOverflow::Fail, stage: AggregationStage::Complete }
    }

    /// Unless told to wrap, an aggregation fails with [`crate::Error::Arithmetic`] when its exact
    /// total does not fit the result's type, or a reduction's result the decimal asked for.
    pub const fn with_overflow(mut self, on_overflow: OnOverflow) -> Self {
        self.on_overflow = on_overflow;
        self
    }

    /// For a kind that [`Kind::has_stages`]. All the stages of one aggregation need the same
    /// parameters.
    pub fn in_stage(&self, stage: AggregationStage) -> Result<Self> {
        if !self.kind.has_stages() {
            let staged = Kind::ALL.iter().filter(|kind| kind.has_stages()).map(|kind| kind.name());
            let staged = staged.collect::<Vec<_>>().join(", ");
            return Err(invalid!("{} has no stages; these have: {staged}", self.kind.name()));
        }
        Ok(Self { stage, ..self.clone() })
    }

    /// MERGE_M2 of structs that may have any of the [`StatePart::MOMENTS`].
    #[doc(hidden)]
    pub const MERGE_MOMENTS: Self = Self::of(Kind::MergeM2, Parameters::PartialStates);

    /// Gives a part of a state as it is, in a column of this type.
    #[doc(hidden)]
    pub const fn state_part(fold: Fold, part: StatePart, dtype: DType) -> Self {
        Self::of(Kind::Sum, Parameters::StatePart(fold, part, dtype))
    }

    pub const fn count(nulls: NullPolicy) -> Self {
        Self::of(Kind::Count, Parameters::Nulls(nulls))
    }

    pub const fn wide_count(nulls: NullPolicy) -> Self {
        Self::of(Kind::WideCount, Parameters::Nulls(nulls))
    }

    pub const fn nunique(nulls: NullPolicy) -> Self {
        Self::of(Kind::NUnique, Parameters::Nulls(nulls))
    }

    /// One or more, each from 0 to 1. Several give a list.
    pub fn quantile(method: QuantileMethod, quantiles: &[f64]) -> Result<Self> {
        Self::from_wire(Kind::Quantile.id(), &[method as i64], quantiles)
    }

    /// A t-digest of at most `delta` centroids.
    pub fn tdigest(delta: i32) -> Result<Self> {
        Self::from_wire(Kind::TDigest.id(), &[delta.into()], &[])
    }

    pub fn merge_tdigest(delta: i32) -> Result<Self> {
        Self::from_wire(Kind::MergeTDigest.id(), &[delta.into()], &[])
    }

    /// Divides by `count - ddof`, so 1 gives the sample variance.
    pub const fn variance(ddof: u32) -> Self {
        Self::of(Kind::Variance, Parameters::Ddof(ddof))
    }

    pub const fn standard_deviation(ddof: u32) -> Self {
        Self::of(Kind::Std, Parameters::Ddof(ddof))
    }

    /// A struct that [`Self::MERGE_M2`] takes, of FLOAT64s: up to M2 or M4, for an order of 2 or 4.
    pub fn moments(order: i32) -> Result<Self> {
        Self::from_wire(Kind::Moments.id(), &[order.into()], &[])
    }

    /// Of a struct of two numbers. Divides as [`Self::variance`] does.
    pub const fn covariance(ddof: u32) -> Self {
        Self::of(Kind::Covariance, Parameters::Ddof(ddof))
    }

    /// Of a struct of two numbers: y and then x, as in SQL.
    pub const fn regression(statistic: RegressionStatistic) -> Self {
        Self::of(Kind::Regression, Parameters::Regression(statistic))
    }

    /// Of a struct of a value and an order: the value in the row with the least valid order.
    /// [`TieBreak::Last`] is Spark's rule, under which the two zeros tie as well.
    pub const fn min_by(ties: TieBreak) -> Self {
        Self::of(Kind::MinBy, Parameters::Ties(ties))
    }

    pub const fn max_by(ties: TieBreak) -> Self {
        Self::of(Kind::MaxBy, Parameters::Ties(ties))
    }

    /// The commonest valid value. Of several, [`TieBreak::First`] gives the smallest.
    pub const fn mode(ties: TieBreak) -> Self {
        Self::of(Kind::Mode, Parameters::Ties(ties))
    }

    /// A list of the `k` greatest valid values, descending.
    pub fn top_k(k: i32) -> Result<Self> {
        Self::from_wire(Kind::TopK.id(), &[COMPLETE, k.into()], &[])
    }

    /// A list of the `k` least valid values, ascending.
    pub fn bottom_k(k: i32) -> Result<Self> {
        Self::from_wire(Kind::BottomK.id(), &[COMPLETE, k.into()], &[])
    }

    /// Spark's `approx_count_distinct`, with this relative standard deviation.
    pub fn approx_nunique(rsd: f64) -> Result<Self> {
        Self::from_wire(Kind::ApproxNUnique.id(), &[COMPLETE], &[rsd])
    }

    /// For each quantile `q` of `n` values, one whose rank is within `n / accuracy` of
    /// `ceil(q * n)`. Several give a list.
    pub fn approx_quantile(accuracy: i32, quantiles: &[f64]) -> Result<Self> {
        Self::from_wire(Kind::ApproxQuantile.id(), &[COMPLETE, accuracy.into()], quantiles)
    }

    /// For scans: the mean of the valid values so far, with weights `(1 - alpha)^age`.
    pub fn ewma(alpha: f64) -> Result<Self> {
        Self::from_wire(Kind::Ewma.id(), &[], &[alpha])
    }

    pub const fn bitwise(op: BitwiseOp) -> Self {
        Self::of(Kind::BitwiseAgg, Parameters::Bitwise(op))
    }

    /// `index` counts from 0, or from the end if it is negative.
    pub const fn nth(index: i32, nulls: NullPolicy) -> Self {
        Self::of(Kind::NthElement, Parameters::Nth { index, nulls })
    }

    /// The value `offset` rows later in a window.
    pub const fn lead(offset: i32) -> Self {
        Self::of(Kind::Lead, Parameters::Offset(offset))
    }

    pub const fn lag(offset: i32) -> Self {
        Self::of(Kind::Lag, Parameters::Offset(offset))
    }

    pub const fn collect_list(nulls: NullPolicy) -> Self {
        Self::of(Kind::CollectList, Parameters::Nulls(nulls))
    }

    pub const fn collect_set(
        nulls: NullPolicy,
        null_equality: NullEquality,
        nan_equality: NanEquality,
    ) -> Self {
        let parameters = Parameters::CollectSet { nulls, null_equality, nan_equality };
        Self::of(Kind::CollectSet, parameters)
    }

    pub const fn merge_sets(null_equality: NullEquality, nan_equality: NanEquality) -> Self {
        Self::of(Kind::MergeSets, Parameters::MergeSets { null_equality, nan_equality })
    }

    /// Builds any kind from its ID and its [`Parameters`] in wire form.
    pub fn from_wire(id: i32, integers: &[i64], doubles: &[f64]) -> Result<Self> {
        use Kind::*;
        let kind = Kind::from_id(id)?;
        let name = kind.name();
        let mut rest = integers.iter().copied();
        let mut next =
            || rest.next().ok_or_else(|| invalid!("{name} lacks a parameter after {integers:?}"));
        let at_least = |least: i32, parameter: &str, value: i64| {
            let fitting = i32::try_from(value).ok().filter(|&value| value >= least);
            fitting.ok_or_else(|| {
                invalid!("{parameter} of {name} is {value}; use {least} to {}", i32::MAX)
            })
        };
        let only_double = || match *doubles {
            [value] => Ok(value),
            _ => Err(invalid!("{name} takes one double, and was given {doubles:?}")),
        };
        let stage =
            AggregationStage::from_ordinal(if kind.has_stages() { next()? } else { COMPLETE })?;
        let parameters = match kind {
            Count | WideCount | NUnique | CollectList => {
                Parameters::Nulls(NullPolicy::from_ordinal(next()?)?)
            }
            Variance | Std | Covariance => {
                Parameters::Ddof(at_least(0, "ddof", next()?)?.unsigned_abs())
            }
            Quantile => Parameters::Quantiles {
                method: QuantileMethod::from_ordinal(next()?)?,
                quantiles: checked_quantiles(doubles)?,
            },
            NthElement => Parameters::Nth {
                index: at_least(i32::MIN, "the index", next()?)?,
                nulls: NullPolicy::from_ordinal(next()?)?,
            },
            CollectSet => Parameters::CollectSet {
                nulls: NullPolicy::from_ordinal(next()?)?,
                null_equality: NullEquality::from_ordinal(next()?)?,
                nan_equality: NanEquality::from_ordinal(next()?)?,
            },
            MergeSets => Parameters::MergeSets {
                null_equality: NullEquality::from_ordinal(next()?)?,
                nan_equality: NanEquality::from_ordinal(next()?)?,
            },
            Lead | Lag => Parameters::Offset(at_least(i32::MIN, "the offset", next()?)?),
            TDigest | MergeTDigest => Parameters::Delta(at_least(1, "delta", next()?)?),
            BitwiseAgg => Parameters::Bitwise(BitwiseOp::from_ordinal(next()?)?),
            Regression => Parameters::Regression(RegressionStatistic::from_ordinal(next()?)?),
            MinBy | MaxBy | Mode => Parameters::Ties(TieBreak::from_ordinal(next()?)?),
            Moments => match next()? {
                order @ (2 | 4) => Parameters::Order(order as u32),
                other => return Err(invalid!("order is {other}; it must be 2 or 4")),
            },
            TopK | BottomK => Parameters::Limit(at_least(1, "k", next()?)?.unsigned_abs()),
            ApproxNUnique => Parameters::Precision(precision_for(only_double()?)?),
            ApproxQuantile => Parameters::ApproxQuantiles {
                accuracy: at_least(1, "accuracy", next()?)?.unsigned_abs(),
                quantiles: checked_quantiles(doubles)?,
            },
            Ewma => Parameters::Alpha(checked_alpha(only_double()?)?),
            _ => Parameters::None,
        };
        let takes_doubles = matches!(kind, Quantile | ApproxNUnique | ApproxQuantile | Ewma);
        if rest.next().is_some() || (!takes_doubles && !doubles.is_empty()) {
            return Err(invalid!(
                "{name} was given too many parameters: {integers:?} and {doubles:?}"
            ));
        }
        Ok(Self { stage, ..Self::of(kind, parameters) })
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    pub fn on_overflow(&self) -> OnOverflow {
        self.on_overflow
    }

    pub fn stage(&self) -> AggregationStage {
        self.stage
    }
}

/// As Spark chooses it. HyperLogLog++ has corrections for 4 to 18 bits.
fn precision_for(rsd: f64) -> Result<u32> {
    match (2.0 * (1.106 / rsd).ln() / 2_f64.ln()).ceil() {
        bits @ 4.0..=18.0 => Ok(bits as u32),
        _ => Err(invalid!("rsd of APPROX_NUNIQUE is {rsd}; use 0.00217 to 0.391")),
    }
}

fn checked_alpha(alpha: f64) -> Result<f64> {
    match alpha > 0.0 && alpha <= 1.0 {
        true => Ok(alpha),
        false => Err(invalid!("alpha of EWMA is {alpha}; use more than 0 and at most 1")),
    }
}

fn checked_quantiles(quantiles: &[f64]) -> Result<Vec<f64>> {
    if quantiles.is_empty() || !quantiles.iter().all(|q| (0.0..=1.0).contains(q)) {
        return Err(invalid!("quantiles are {quantiles:?}; give one or more, each from 0 to 1"));
    }
    Ok(quantiles.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_read_in_the_order_of_their_fields() {
        let read = |kind: Kind, integers: &[i64], doubles: &[f64]| {
            Aggregation::from_wire(kind.id(), integers, doubles).unwrap().parameters
        };
        let (nulls, null_equality) = (NullPolicy::Include, NullEquality::Unequal);
        let nan_equality = NanEquality::AllEqual;
        assert_eq!(read(Kind::NthElement, &[-2, 1], &[]), Parameters::Nth { index: -2, nulls });
        assert_eq!(
            read(Kind::CollectSet, &[1, 0, 1], &[]),
            Parameters::CollectSet { nulls, null_equality, nan_equality }
        );
        assert_eq!(
            read(Kind::MergeSets, &[0, 1], &[]),
            Parameters::MergeSets { null_equality, nan_equality }
        );
        assert_eq!(
            read(Kind::Quantile, &[3], &[0.0, 1.0]),
            Parameters::Quantiles { method: QuantileMethod::Midpoint, quantiles: vec![0.0, 1.0] }
        );
    }

    #[test]
    fn the_ends_of_the_stated_range_of_rsd_are_allowed() {
        assert_eq!([0.391, 0.05, 0.00217].map(precision_for), [Ok(4), Ok(9), Ok(18)]);
    }

    #[test]
    fn bad_parameters_are_refused_by_name() {
        let refused: [(Kind, &[i64], &[f64], &str); 21] = [
            (Kind::Count, &[], &[], "COUNT lacks a parameter"),
            (Kind::Count, &[2], &[], "NullPolicy 2"),
            (Kind::BitwiseAgg, &[-1], &[], "BitwiseOp -1"),
            (Kind::Sum, &[0], &[], "SUM was given too many"),
            (Kind::Sum, &[], &[0.5], "SUM was given too many"),
            (Kind::Variance, &[-1], &[], "ddof of VARIANCE is -1"),
            (Kind::TDigest, &[0], &[], "delta of TDIGEST is 0"),
            (Kind::Lead, &[1 << 31], &[], "LEAD is 2147483648"),
            (Kind::Quantile, &[0], &[], "quantiles are []"),
            (Kind::Quantile, &[0], &[0.5, 1.5], "1.5"),
            (Kind::Quantile, &[0], &[f64::NAN], "NaN"),
            (Kind::TopK, &[0, 0], &[], "k of TOP_K is 0; use 1 to 2147483647"),
            (Kind::Mode, &[4, 0], &[], "AggregationStage 4"),
            (Kind::ApproxNUnique, &[0], &[0.4], "is 0.4; use 0.00217 to 0.391"),
            (Kind::ApproxNUnique, &[0], &[0.002], "is 0.002; use 0.00217 to 0.391"),
            (Kind::ApproxNUnique, &[0], &[-0.05], "is -0.05"),
            (Kind::ApproxQuantile, &[0, 0], &[0.5], "accuracy of APPROX_QUANTILE is 0"),
            (Kind::Ewma, &[], &[0.0], "is 0; use more than 0 and at most 1"),
            (Kind::Ewma, &[], &[1.5], "is 1.5"),
            (Kind::Ewma, &[], &[f64::NAN], "is NaN"),
            (Kind::Ewma, &[], &[], "EWMA takes one double"),
        ];
        for (kind, integers, doubles, text) in refused {
            let error = Aggregation::from_wire(kind.id(), integers, doubles).unwrap_err();
            assert!(error.to_string().contains(text), "{error} lacks {text:?}");
        }
    }
}
