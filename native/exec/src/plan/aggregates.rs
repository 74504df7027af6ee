//! Spark's aggregates, as folds of a backend and an expression that finishes them.
//!
//! A total is folded in a type that it cannot overflow, and checked in that expression. So a total
//! that does not fit is an error in its own group's row.

use warpfold_core::aggregation::{
    Aggregation, NanEquality, NullEquality, NullPolicy, QuantileMethod, RegressionStatistic,
    TieBreak,
};
use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr as Typed, Failure, Field, Lane, MAX_PRECISION, Rules, Term, Type};
use warpfold_core::{DType, Element, Result, invalid, unsupported};

use super::node::Operand;
use crate::expr::{Expr, Scalar};

const NAMES: &[&str] = &[
    "count",
    "count_distinct",
    "sum",
    "mean",
    "min",
    "max",
    "first",
    "last",
    "any",
    "all",
    "variance",
    "variance_pop",
    "stddev",
    "stddev_pop",
    "skewness",
    "kurtosis",
    "covariance",
    "covariance_pop",
    "correlation",
    "median",
    "quantile",
    "collect_list",
    "collect_set",
    "min_by",
    "max_by",
    "mode",
    "top_k",
    "bottom_k",
    "approx_nunique",
    "approx_quantile",
];

const REGRESSIONS: &[(&str, RegressionStatistic)] = &[
    ("regr_slope", RegressionStatistic::Slope),
    ("regr_intercept", RegressionStatistic::Intercept),
    ("regr_r2", RegressionStatistic::R2),
    ("regr_sxx", RegressionStatistic::Sxx),
    ("regr_syy", RegressionStatistic::Syy),
    ("regr_sxy", RegressionStatistic::Sxy),
    ("regr_avgx", RegressionStatistic::AvgX),
    ("regr_avgy", RegressionStatistic::AvgY),
    ("regr_count", RegressionStatistic::Count),
];

/// The digits that Spark adds to a decimal for its sum, and for its mean.
const SUM_DIGITS: i32 = 10;
const MEAN_DIGITS: i32 = 4;

pub fn is_aggregate(name: &str) -> bool {
    NAMES.contains(&name) || regression(name).is_some()
}

fn regression(name: &str) -> Option<RegressionStatistic> {
    REGRESSIONS.iter().find(|known| known.0 == name).map(|known| known.1)
}

/// Where the folds go: to a group-by, or to a window.
pub trait Folds {
    fn is_window(&self) -> bool;

    /// The fold's result, which is stored as `ty`. Without an input it counts rows.
    fn fold(&mut self, input: Option<&Operand>, of: Aggregation, ty: &Type) -> Result<Operand>;
}

/// `of` are the arguments of `call`, with their types.
pub fn aggregate(
    name: &str,
    call: &Expr,
    of: &[Operand],
    folds: &mut dyn Folds,
) -> Result<Operand> {
    if let (Some(statistic), [y, x]) = (regression(name), of) {
        return of_pairs(Aggregation::regression(statistic), call, [y, x], folds);
    }
    let parameters = match name {
        "quantile" | "top_k" | "bottom_k" | "approx_nunique" => 1,
        "approx_quantile" => 2,
        _ => 0,
    };
    let input = match (name, of) {
        ("count", []) => return count(None, folds),
        ("min_by" | "max_by", [value, order]) => {
            let by = if name == "min_by" { Aggregation::min_by } else { Aggregation::max_by };
            let fields = [("value", value.typed.clone()), ("order", order.typed.clone())];
            let pairs = Typed::make_struct(&fields)?.into();
            return folds.fold(Some(&pairs), by(TieBreak::First), value.ty());
        }
        ("covariance", [x, y]) => return of_pairs(Aggregation::covariance(1), call, [x, y], folds),
        ("covariance_pop", [x, y]) => {
            return of_pairs(Aggregation::covariance(0), call, [x, y], folds);
        }
        ("correlation", [x, y]) => return of_pairs(Aggregation::CORRELATION, call, [x, y], folds),
        (_, [input, rest @ ..]) if rest.len() == parameters => input,
        _ => return Err(invalid!("no function {name:?} takes {} arguments", of.len())),
    };
    let (ty, subject) = (input.ty(), &call.to_string());
    let refusal = |wanted| Typed::mismatch(subject, std::slice::from_ref(&input.typed), wanted);
    let is_exact = ty.family() == Family::Integer || ty.digits().is_some();
    let is_window = folds.is_window();
    let mut of_doubles = |aggregation| match is_exact || ty.family() == Family::Float {
        true => folds.fold(Some(&as_double(input)?), aggregation, &Type::DOUBLE),
        false => Err(refusal("a number")),
    };
    let (aggregation, result) = match (name, ty.family()) {
        ("count", _) => return count(Some(input), folds),
        (
            "count_distinct" | "mode" | "top_k" | "bottom_k" | "approx_nunique" | "approx_quantile",
            _,
        ) if is_window => {
            return Err(unsupported!("a window does not support {call}"));
        }
        ("count_distinct", _) => {
            let distinct = Aggregation::nunique(NullPolicy::Exclude);
            return as_long(&folds.fold(Some(input), distinct, &Type::INT)?);
        }
        ("sum", _) if is_exact => return sum(input, subject, folds),
        ("mean", Family::Decimal) if is_exact => return decimal_mean(input, subject, folds),
        ("mean", Family::Integer) => (Aggregation::MEAN, Type::DOUBLE),
        ("sum", Family::Duration) => (Aggregation::SUM, ty.clone()),
        ("mean", Family::Duration) => (Aggregation::MEAN, ty.clone()),
        ("sum", _) => return of_doubles(Aggregation::SUM),
        ("mean", _) => return of_doubles(Aggregation::MEAN),
        ("variance", _) => return of_doubles(Aggregation::variance(1)),
        ("variance_pop", _) => return of_doubles(Aggregation::variance(0)),
        ("stddev", _) => return of_doubles(Aggregation::standard_deviation(1)),
        ("stddev_pop", _) => return of_doubles(Aggregation::standard_deviation(0)),
        ("skewness", _) => return of_doubles(Aggregation::SKEWNESS),
        ("kurtosis", _) => return of_doubles(Aggregation::KURTOSIS),
        ("median", _) => return of_doubles(Aggregation::MEDIAN),
        ("quantile", _) => {
            return of_doubles(Aggregation::quantile(QuantileMethod::Linear, &[fraction(call)?])?);
        }
        ("min" | "max" | "approx_nunique", _) if has_list(ty) => {
            return Err(refusal("a value without lists"));
        }
        ("any" | "all", family) if family != Family::Bool => return Err(refusal("a boolean")),
        ("min" | "all", _) => (Aggregation::MIN, ty.clone()),
        ("max" | "any", _) => (Aggregation::MAX, ty.clone()),
        ("mode", _) => (Aggregation::mode(TieBreak::First), ty.clone()),
        ("top_k", _) => (Aggregation::top_k(call.int_parameter(1)?)?, Type::list_of(ty.clone())?),
        ("bottom_k", _) => {
            (Aggregation::bottom_k(call.int_parameter(1)?)?, Type::list_of(ty.clone())?)
        }
        ("approx_nunique", _) => (Aggregation::approx_nunique(fraction(call)?)?, Type::LONG),
        ("approx_quantile", Family::String | Family::Nested) => {
            return Err(refusal("a number, a date or a time"));
        }
        ("approx_quantile", _) => {
            (Aggregation::approx_quantile(call.int_parameter(2)?, &[fraction(call)?])?, ty.clone())
        }
        ("first", _) => (Aggregation::nth(0, NullPolicy::Include), ty.clone()),
        ("last", _) => (Aggregation::nth(-1, NullPolicy::Include), ty.clone()),
        ("collect_list", _) => {
            (Aggregation::collect_list(NullPolicy::Exclude), Type::list_of(ty.clone())?)
        }
        ("collect_set", _) => (
            Aggregation::collect_set(
                NullPolicy::Exclude,
                NullEquality::Equal,
                NanEquality::AllEqual,
            ),
            Type::list_of(ty.clone())?,
        ),
        _ => return Err(invalid!("{call} is not an aggregate")),
    };
    folds.fold(Some(input), aggregation, &result)
}

fn of_pairs(
    of: Aggregation,
    call: &Expr,
    pair: [&Operand; 2],
    folds: &mut dyn Folds,
) -> Result<Operand> {
    let is_number =
        |ty: &Type| matches!(ty.family(), Family::Integer | Family::Float) || ty.digits().is_some();
    if !pair.iter().all(|of| is_number(of.ty())) {
        return Err(Typed::mismatch(
            &call.to_string(),
            &pair.map(|of| of.typed.clone()),
            "numbers",
        ));
    }
    let fields = [("x", as_double(pair[0])?.typed), ("y", as_double(pair[1])?.typed)];
    let is_count = of == Aggregation::regression(RegressionStatistic::Count);
    let ty = if is_count { Type::LONG } else { Type::DOUBLE };
    folds.fold(Some(&Typed::make_struct(&fields)?.into()), of, &ty)
}

fn has_list(ty: &Type) -> bool {
    ty.dtype() == DType::LIST || ty.fields().iter().any(|field| has_list(&field.ty))
}

fn fraction(call: &Expr) -> Result<f64> {
    call.parameter(1, "FLOAT64", |literal| match literal.scalar {
        Scalar::Float(bits) => Some(f64::from_bits(bits)),
        _ => None,
    })
}

fn as_double(input: &Operand) -> Result<Operand> {
    match *input.ty() == Type::DOUBLE {
        true => Ok(input.clone()),
        false => Ok(input.typed.cast(&Type::DOUBLE, &Rules::default())?.into()),
    }
}

fn as_long(count: &Operand) -> Result<Operand> {
    Ok(count.typed.cast(&Type::LONG, &Rules::default())?.into())
}

fn count(input: Option<&Operand>, folds: &mut dyn Folds) -> Result<Operand> {
    let nulls = if input.is_some() { NullPolicy::Exclude } else { NullPolicy::Include };
    match folds.is_window() {
        true => as_long(&folds.fold(input, Aggregation::count(nulls), &Type::INT)?),
        false => folds.fold(input, Aggregation::wide_count(nulls), &Type::LONG),
    }
}

/// The total of integers or decimals, in 128 bits.
fn exact_total(input: &Operand, subject: &str, folds: &mut dyn Folds) -> Result<Typed> {
    let dtype = input.ty().dtype();
    let wide = Type::of_dtype(DType::decimal128(dtype.scale()));
    if folds.is_window() {
        let widened = input.typed.map(wide.clone(), input.typed.term().to(Lane::I128));
        let widened = widened.named(&input.typed.to_string()).into();
        return Ok(folds.fold(Some(&widened), Aggregation::SUM, &wide)?.typed);
    }
    if dtype.element() != Some(Element::I128) {
        return Ok(folds.fold(Some(input), Aggregation::WIDE_SUM, &wide)?.typed);
    }
    let fields = [("sum", wide), ("wrapped", Type::BOOLEAN)];
    let pair = Type::of_fields(fields.map(|(name, ty)| Field { name: name.into(), ty }).into())?;
    let pair = folds.fold(Some(input), Aggregation::SUM_OVERFLOW, &pair)?.typed;
    let problem = "has a total that does not fit 38 digits".into();
    let failure = Failure { class: "ARITHMETIC_OVERFLOW", subject: subject.into(), problem };
    Ok(pair.field("sum")?.fail_where(&pair.field("wrapped")?.holds(), failure))
}

fn sum(input: &Operand, subject: &str, folds: &mut dyn Folds) -> Result<Operand> {
    let total = exact_total(input, subject, folds)?;
    let ty = match input.ty().digits().filter(|_| input.ty().family() == Family::Decimal) {
        Some((precision, scale)) => {
            Type::decimal(MAX_PRECISION.min(precision + SUM_DIGITS), scale)?
        }
        None => Type::LONG,
    };
    Ok(fitted(&total, total.term(), ty, subject))
}

fn decimal_mean(input: &Operand, subject: &str, folds: &mut dyn Folds) -> Result<Operand> {
    let (total, count) = (exact_total(input, subject, folds)?, count(Some(input), folds)?);
    let (precision, scale) = input.ty().digits().expect("it is one of Spark's decimals");
    let [precision, new_scale] = [precision, scale].map(|of| MAX_PRECISION.min(of + MEAN_DIGITS));
    // A count has at most 19 digits.
    let lane = if precision + 19 < MAX_PRECISION { Lane::I128 } else { Lane::I256 };
    let count = count.typed.term();
    let dividend = total.term().to(lane).with_zeros((new_scale - scale) as u32);
    let mean = dividend.nearest_over(&count.max(&count.like(1)).to(lane));
    Ok(fitted(&total, &mean, Type::decimal(precision, new_scale)?, subject))
}

/// A wide integer as a long or a decimal's digits, with the nulls and errors of `like`.
fn fitted(like: &Typed, value: &Term, ty: Type, subject: &str) -> Operand {
    let (range, class) = match ty.digits() {
        Some((precision, _)) if ty != Type::LONG => {
            let most = 10_i128.pow(precision as u32) - 1;
            ((-most, most), "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION")
        }
        _ => ((i64::MIN.into(), i64::MAX.into()), "ARITHMETIC_OVERFLOW"),
    };
    let failure = Failure { class, subject: subject.into(), problem: format!("does not fit {ty}") };
    let narrow = value.to(ty.lane().expect("it is a number"));
    like.map(ty, narrow).fail_where(&value.is_outside(range), failure).into()
}
