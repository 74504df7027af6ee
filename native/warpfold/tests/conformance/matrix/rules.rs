//! What cuDF's API and our additions allow, written down apart from the library's own tables.

use std::sync::LazyLock;

use crate::support::{WRAPPING_PRODUCT, WRAPPING_SQUARES};
use warpfold::{
    Aggregation, BitwiseOp, Context, DType, Family, GroupedValues, Kind, NanEquality, NullEquality,
    NullPolicy, OnOverflow, Parameters, QuantileMethod, RegressionStatistic, TieBreak, TypeId,
};

use crate::nested::tree::Type;

const INT32: Type = Type::Flat(DType::INT32);
const INT64: Type = Type::Flat(DType::INT64);
const FLOAT64: Type = Type::Flat(DType::FLOAT64);
const BOOL8: Type = Type::Flat(DType::BOOL8);

/// What the host UDF among [`aggregations`] computes.
pub const LAST: Aggregation = Aggregation::nth(-1, NullPolicy::Include);

/// Each kind, in the order of the IDs; more than once if its parameters choose other code.
pub fn aggregations() -> Vec<Aggregation> {
    use NullPolicy::{Exclude, Include};
    let quantile = |method, shares: &[f64]| Aggregation::quantile(method, shares).unwrap();
    vec![
        Aggregation::WRAPPING_SUM,
        WRAPPING_PRODUCT,
        Aggregation::MIN,
        Aggregation::MAX,
        Aggregation::count(Exclude),
        Aggregation::count(Include),
        Aggregation::ANY,
        Aggregation::ALL,
        WRAPPING_SQUARES,
        Aggregation::MEAN,
        Aggregation::variance(1),
        Aggregation::standard_deviation(0),
        Aggregation::MEDIAN,
        quantile(QuantileMethod::Nearest, &[0.25]),
        quantile(QuantileMethod::Linear, &[0.9, 0.0]),
        Aggregation::ARG_MAX,
        Aggregation::ARG_MIN,
        Aggregation::nunique(Exclude),
        Aggregation::nunique(Include),
        Aggregation::nth(1, Include),
        Aggregation::nth(-2, Exclude),
        Aggregation::ROW_NUMBER,
        Aggregation::collect_list(Exclude),
        Aggregation::collect_set(Include, NullEquality::Equal, NanEquality::Unequal),
        Aggregation::MERGE_LISTS,
        Aggregation::merge_sets(NullEquality::Equal, NanEquality::AllEqual),
        Aggregation::lead(1),
        Aggregation::lag(2),
        LAST_BY_UDF.clone(),
        Aggregation::M2,
        Aggregation::MERGE_M2,
        Aggregation::RANK,
        Aggregation::DENSE_RANK,
        Aggregation::PERCENT_RANK,
        Aggregation::tdigest(20).unwrap(),
        Aggregation::merge_tdigest(20).unwrap(),
        Aggregation::HISTOGRAM,
        Aggregation::MERGE_HISTOGRAM.with_overflow(OnOverflow::Wrap),
        Aggregation::bitwise(BitwiseOp::And),
        Aggregation::bitwise(BitwiseOp::Or),
        Aggregation::bitwise(BitwiseOp::Xor),
        Aggregation::SUM_OVERFLOW,
        Aggregation::WIDE_SUM,
        Aggregation::wide_count(Exclude),
        Aggregation::SKEWNESS,
        Aggregation::KURTOSIS,
        Aggregation::covariance(1),
        Aggregation::CORRELATION,
        Aggregation::CO_MOMENTS,
        Aggregation::regression(RegressionStatistic::Slope),
        Aggregation::min_by(TieBreak::First),
        Aggregation::max_by(TieBreak::Last),
        Aggregation::mode(TieBreak::First),
        Aggregation::top_k(3).unwrap(),
        Aggregation::bottom_k(2).unwrap(),
        Aggregation::approx_nunique(0.01).unwrap(),
        Aggregation::approx_quantile(100, &[0.3]).unwrap(),
        Aggregation::ewma(0.25).unwrap(),
        Aggregation::moments(2).unwrap(),
    ]
}

/// One for all calls, since a UDF equals only its own clones.
static LAST_BY_UDF: LazyLock<Aggregation> =
    LazyLock::new(|| Aggregation::host_udf(|groups: &GroupedValues| groups.aggregate(&LAST)));

/// Group-by, reduction, segmented reduction, scan (C), group-by scan (Q) and window.
fn contexts(kind: Kind) -> &'static str {
    use Kind::*;
    match kind {
        Sum | Min | Max => "GRSCQW",
        Product => "GRSCQ",
        Count => "GRQW",
        Any | All | HostUdf => "GRS",
        Mean | Variance | Std | Median | Quantile | ArgMax | ArgMin => "GRW",
        NthElement | CollectList | CollectSet | Skewness | Kurtosis => "GRW",
        SumOfSquares | NUnique | MergeLists | MergeSets | TDigest | MergeTDigest => "GR",
        Histogram | MergeHistogram | BitwiseAgg | SumOverflow | WideSum | WideCount => "GR",
        Covariance | Correlation | Regression | MinBy | MaxBy => "GRW",
        CoMoments | Mode | TopK | BottomK | ApproxNUnique | ApproxQuantile => "GR",
        RowNumber | Lead | Lag => "W",
        M2 | MergeM2 | Moments => "G",
        Rank | DenseRank | PercentRank | Ewma => "CQ",
    }
}

pub fn moments() -> Type {
    Type::Struct(vec![INT64, FLOAT64, FLOAT64])
}

pub fn pair() -> Type {
    Type::Struct(vec![Type::Flat(DType::INT16), FLOAT64])
}

pub fn digest() -> Type {
    Type::Struct(vec![Type::Struct(vec![FLOAT64, FLOAT64]).list(), FLOAT64, FLOAT64])
}

pub fn histogram_entry(value: Type) -> Type {
    Type::Struct(vec![value, INT64])
}

pub fn dtype_of(ty: &Type) -> DType {
    match ty {
        Type::Flat(dtype) => *dtype,
        Type::List(_) => DType::LIST,
        Type::Struct(_) => DType::STRUCT,
    }
}

pub fn name_of(ty: &Type) -> String {
    match ty {
        Type::Flat(dtype) => dtype.to_string(),
        Type::List(element) => format!("LIST<{}>", name_of(element)),
        Type::Struct(fields) => {
            format!("STRUCT<{}>", fields.iter().map(name_of).collect::<Vec<_>>().join(", "))
        }
    }
}

/// When no type is asked for; `None` if the combination is refused.
pub fn result_type(aggregation: &Aggregation, context: Context, input: &Type) -> Option<Type> {
    use Kind::*;
    let letter = match context {
        Context::GroupBy => 'G',
        Context::Reduction => 'R',
        Context::SegmentedReduction => 'S',
        Context::Scan => 'C',
        Context::GroupByScan => 'Q',
        Context::Window => 'W',
    };
    let kind = aggregation.kind();
    let usual = usual_type(aggregation, context, input)?;
    let can_give_own_type = match kind {
        Sum | Product | SumOfSquares => true,
        Mean | Variance | Std | Median | Quantile | Skewness | Kurtosis => {
            dtype_of(input).family() == Family::Float && usual == FLOAT64
        }
        _ => false,
    };
    let keeps_type = can_give_own_type && "RSC".contains(letter);
    contexts(kind).contains(letter).then(|| if keeps_type { input.clone() } else { usual })
}

/// That of a group-by or a window.
fn usual_type(aggregation: &Aggregation, context: Context, input: &Type) -> Option<Type> {
    use Family::{Bool, Decimal, Duration, Float, Integer, Nested};
    use Kind::*;
    let (dtype, own) = (dtype_of(input), input.clone());
    let is_numeric = matches!(dtype.family(), Integer | Bool | Float | Decimal);
    let is_signed = [DType::INT8, DType::INT16, DType::INT32, DType::INT64].contains(&dtype);
    let has_several = match aggregation.parameters() {
        Parameters::Quantiles { quantiles, .. } => quantiles.len() > 1,
        _ => false,
    };
    Some(match (aggregation.kind(), dtype.family()) {
        (Sum | Product | SumOfSquares, Integer | Bool) => INT64,
        (Sum | Product | SumOfSquares, Float) | (Sum | Mean, Decimal | Duration) => own,
        (Min | Max, _) if dtype != DType::LIST => own,
        (ArgMin | ArgMax, _) if dtype != DType::LIST => INT32,
        (Count | NUnique | RowNumber | Rank | DenseRank, _) => INT32,
        (Any | All, _) if is_numeric => BOOL8,
        (Quantile, _) if is_numeric && has_several => FLOAT64.list(),
        (Mean | Variance | Std | Median | Quantile | M2 | Skewness | Kurtosis, _) if is_numeric => {
            FLOAT64
        }
        (NthElement | Lead | Lag | HostUdf, _) => own,
        (CollectList | CollectSet, _) => own.list(),
        (MergeLists | MergeSets, _) if dtype == DType::LIST => own,
        (MergeM2, _) if own == moments() => own,
        (Moments, _) if own == FLOAT64 => moments(),
        (Covariance | Correlation | Regression, _) if own == pair() => FLOAT64,
        (MinBy | MaxBy, _) => two_fields(input)?[0].clone(),
        (Mode, _) => own,
        (TopK | BottomK, _) => own.list(),
        (ApproxNUnique, _) if !has_list(input) => INT64,
        (ApproxQuantile, _) if dtype.element().is_some() => own,
        (Ewma, _) if is_numeric => FLOAT64,
        (CoMoments, _) if own == pair() => Type::Struct([vec![INT64], vec![FLOAT64; 7]].concat()),
        (PercentRank, _) => FLOAT64,
        (TDigest, _) if is_numeric => digest(),
        (MergeTDigest, _) if own == digest() => own,
        (Histogram, family) if family != Nested => histogram_entry(own).list(),
        (MergeHistogram, _) => match (context, input) {
            (Context::GroupBy, Type::List(entry)) if is_histogram_entry(entry) => own,
            (Context::Reduction, entry) if is_histogram_entry(entry) => own.list(),
            _ => return None,
        },
        (BitwiseAgg, Integer | Bool) => own,
        (SumOverflow, family) if is_signed || family == Decimal => Type::Struct(vec![own, BOOL8]),
        (WideSum, Integer | Decimal) if dtype.id() != TypeId::Decimal128 => {
            Type::Flat(DType::decimal128(dtype.scale()))
        }
        (WideCount, _) => INT64,
        _ => return None,
    })
}

fn is_histogram_entry(ty: &Type) -> bool {
    let Type::Struct(fields) = ty else { return false };
    matches!(&fields[..], [Type::Flat(_), count] if *count == INT64)
}

pub fn two_fields(ty: &Type) -> Option<&[Type; 2]> {
    let Type::Struct(fields) = ty else { return None };
    fields[..].try_into().ok()
}

pub fn has_list(ty: &Type) -> bool {
    match ty {
        Type::Struct(fields) => fields.iter().any(has_list),
        _ => dtype_of(ty) == DType::LIST,
    }
}
