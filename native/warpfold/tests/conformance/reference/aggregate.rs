//! Aggregations of one group.

use num_bigint::BigInt;
use warpfold::{
    Aggregation, BitwiseOp, DType, Element, Family, GroupByOptions, Kind, NullPolicy, OnOverflow,
    Parameters, QuantileMethod,
};

use super::Key;
use super::exact::{Moments, reproducible, shape};
use super::numbers::{fits, wrap};
use super::statistics::{Sorted, distinct_count};
use crate::support::{Data, Value, Wanted};

/// `None` if the kind does not take the type.
pub fn result_type(kind: Kind, input: DType) -> Option<DType> {
    use Family::{Bool, Decimal, Duration, Float, Integer};
    Some(match (kind, input.family()) {
        (Kind::Count | Kind::NUnique | Kind::ArgMin | Kind::ArgMax, _) => DType::INT32,
        (Kind::Median | Kind::Quantile, Integer | Bool | Float | Decimal) => DType::FLOAT64,
        (Kind::Any | Kind::All, Integer | Bool | Float | Decimal) => DType::BOOL8,
        (
            Kind::Variance | Kind::Std | Kind::M2 | Kind::Skewness | Kind::Kurtosis,
            Integer | Bool | Float | Decimal,
        ) => DType::FLOAT64,
        (Kind::BitwiseAgg, Integer | Bool) => input,
        (Kind::SumOverflow, Integer | Decimal) if !input.element()?.is_unsigned() => DType::STRUCT,
        (Kind::WideCount, _) => DType::INT64,
        (Kind::Min | Kind::Max, _) | (Kind::Sum | Kind::Mean, Decimal | Duration) => input,
        (Kind::Sum | Kind::Product | Kind::SumOfSquares, Integer | Bool) => DType::INT64,
        (Kind::Sum | Kind::Product | Kind::SumOfSquares, Float) => input,
        (Kind::Mean, Integer | Bool | Float) => DType::FLOAT64,
        (Kind::WideSum, Integer | Decimal) if input.element() != Some(Element::I128) => {
            DType::decimal128(input.scale())
        }
        _ => return None,
    })
}

/// The type and the rows of a result, or of each field of a struct. The aggregated column is the
/// first of `inputs`; for MERGE_M2, the first three are its fields.
pub fn results(
    aggregation: &Aggregation,
    inputs: &[Data],
    groups: &[Vec<usize>],
    options: &GroupByOptions,
) -> Vec<(DType, Vec<Wanted>)> {
    let (kind, column) = (aggregation.kind(), &inputs[0]);
    let dtypes = match kind {
        Kind::MergeM2 | Kind::Moments => vec![DType::INT64, DType::FLOAT64, DType::FLOAT64],
        Kind::SumOverflow => vec![column.dtype, DType::BOOL8],
        _ => vec![result_type(kind, column.dtype).unwrap()],
    };
    let of_group = |rows: &Vec<usize>| match kind {
        Kind::MergeM2 => merged_moments(inputs, rows).to_vec(),
        Kind::Moments => moments(rows.iter().filter_map(|&row| of_one(column.get(row)?))).to_vec(),
        Kind::SumOverflow => checked_sum(column, rows).to_vec(),
        _ => vec![aggregate(aggregation, column, rows, options.reproducible_sums)],
    };
    let rows: Vec<_> = groups.iter().map(of_group).collect();
    let field = |(at, dtype): (usize, _)| (dtype, rows.iter().map(|row| row[at].clone()).collect());
    dtypes.into_iter().enumerate().map(field).collect()
}

fn merged_moments(fields: &[Data], rows: &[usize]) -> [Wanted; 3] {
    let part = |&row: &usize| {
        let count = Some(fields[0].get(row)?.bits()).filter(|&count| count > 0)?;
        Some((count, fields[1].get(row)?.float()?, fields[2].get(row)?.float()?))
    };
    moments(rows.iter().filter_map(part))
}

fn of_one(value: &Value) -> Option<(i128, f64, f64)> {
    Some((1, value.float()?, 0.0))
}

/// Of some counts, each with its mean and M2.
fn moments(parts: impl Iterator<Item = (i128, f64, f64)>) -> [Wanted; 3] {
    let merged = Moments::of(&parts.collect::<Vec<_>>());
    [Wanted::Exactly(Value::Int(merged.count)), merged.mean, merged.m2]
}

fn checked_sum(column: &Data, rows: &[usize]) -> [Wanted; 2] {
    let values = rows.iter().filter_map(|&row| Some(BigInt::from(column.get(row)?.bits())));
    let Some(total) = values.reduce(|a, b| a + b) else { return [Wanted::Null, Wanted::Null] };
    let overflows = !fits(column.dtype, &total);
    [wrap(column.dtype, &total), Value::Int(overflows.into())].map(Wanted::Exactly)
}

fn aggregate(
    aggregation: &Aggregation,
    column: &Data,
    rows: &[usize],
    reproducible_sums: bool,
) -> Wanted {
    let kind = aggregation.kind();
    let dtype = result_type(kind, column.dtype).unwrap();
    let values: Vec<_> = rows.iter().filter_map(|&row| column.get(row)).collect();
    match (kind, aggregation.parameters()) {
        (Kind::NUnique, &Parameters::Nulls(nulls)) => {
            Wanted::Exactly(Value::Int(distinct_count(column, rows, nulls) as i128))
        }
        (Kind::Median, _) => Sorted::of(column, rows).quantile(QuantileMethod::Linear, 0.5),
        (_, Parameters::Quantiles { method, quantiles }) => {
            Sorted::of(column, rows).quantile(*method, quantiles[0])
        }
        (_, Parameters::Nulls(NullPolicy::Include)) => {
            Wanted::Exactly(Value::Int(rows.len() as i128))
        }
        (Kind::Count | Kind::WideCount, _) => Wanted::Exactly(Value::Int(values.len() as i128)),
        (Kind::Variance | Kind::Std | Kind::M2, _) => spread(aggregation, column.dtype, &values),
        _ if values.is_empty() => Wanted::Null,
        (Kind::Skewness | Kind::Kurtosis, _) => {
            shape(kind, &values.into_iter().map(double).collect::<Vec<_>>())
        }
        (Kind::Min | Kind::Max, _) => {
            let best = &column.values[extreme_row(kind == Kind::Min, column, rows)];
            let is_nan = Key::of(Some(best)) == Key::Nan;
            Wanted::Exactly(if is_nan { Value::canonical_nan(dtype) } else { best.clone() })
        }
        (Kind::ArgMin | Kind::ArgMax, _) => {
            Wanted::Exactly(Value::Int(extreme_row(kind == Kind::ArgMin, column, rows) as i128))
        }
        (Kind::Any | Kind::All, _) => {
            let zeros =
                values.iter().filter(|value| Key::of(Some(value)) == Key::Number(0)).count();
            let holds = if kind == Kind::Any { zeros < values.len() } else { zeros == 0 };
            Wanted::Exactly(Value::Int(holds.into()))
        }
        (_, Parameters::Bitwise(op)) => {
            let combine = |a, b| match op {
                BitwiseOp::And => a & b,
                BitwiseOp::Or => a | b,
                BitwiseOp::Xor => a ^ b,
            };
            Wanted::Exactly(Value::Int(values.iter().map(|v| v.bits()).reduce(combine).unwrap()))
        }
        _ if column.dtype.family() == Family::Float => {
            let floats: Vec<_> = values.iter().filter_map(|value| value.float()).collect();
            match kind {
                Kind::Sum | Kind::Mean if reproducible_sums => reproducible(kind, dtype, &floats),
                _ => of_floats(kind, dtype, &floats),
            }
        }
        _ => of_integers(aggregation, dtype, &values),
    }
}

/// The lowest row with the least or the greatest value. The zeros differ, and the NaNs do not.
fn extreme_row(least: bool, column: &Data, rows: &[usize]) -> usize {
    let rank = |&row: &usize| {
        let value = &column.values[row];
        (
            Key::of(Some(value)),
            value.float().map(|float| float.is_nan() || float.is_sign_positive()),
        )
    };
    let valid = rows.iter().copied().filter(|&row| column.get(row).is_some());
    // Among equals, `min_by_key` takes the first and `max_by_key` the last.
    if least { valid.min_by_key(rank) } else { valid.rev().max_by_key(rank) }.unwrap()
}

fn double(value: &Value) -> f64 {
    value.float().unwrap_or_else(|| value.bits() as f64)
}

fn spread(aggregation: &Aggregation, input: DType, values: &[&Value]) -> Wanted {
    let divisor = match *aggregation.parameters() {
        Parameters::Ddof(ddof) if values.len() <= ddof as usize => return Wanted::Null,
        Parameters::Ddof(ddof) => values.len() - ddof as usize,
        _ => 1,
    };
    let scaled = |digits: f64, power: i32| match input.scale() {
        0 => digits,
        scale => digits * 10_f64.powi(power * scale),
    };
    let parts: Vec<_> = values.iter().map(|value| (1, double(value), 0.0)).collect();
    let finish = |m2: f64| match aggregation.kind() {
        Kind::Std => scaled((m2 / divisor as f64).sqrt(), 1),
        _ => scaled(m2 / divisor as f64, 2),
    };
    match Moments::of(&parts).m2 {
        Wanted::Between(low, high) => Wanted::Between(finish(low), finish(high)),
        other => other,
    }
}

fn of_integers(aggregation: &Aggregation, dtype: DType, values: &[&Value]) -> Wanted {
    let integers = values.iter().map(|value| value.bits());
    let (count, sum) = (values.len(), || integers.clone().sum::<BigInt>());
    let total = match aggregation.kind() {
        Kind::Product => integers.fold(1.into(), times),
        Kind::SumOfSquares => integers.map(|value| BigInt::from(value) * value).sum(),
        Kind::Mean if dtype == DType::FLOAT64 => {
            let mean = i128::try_from(sum()).unwrap() as f64 / count as f64;
            return Wanted::Exactly(Value::from_float(dtype, mean));
        }
        Kind::Mean => {
            let twice: BigInt = 2 * sum();
            BigInt::from_biguint(twice.sign(), (twice.magnitude() + count) / (2 * count))
        }
        _ => sum(),
    };
    match aggregation.on_overflow() == OnOverflow::Fail && !fits(dtype, &total) {
        true => Wanted::Overflow,
        false => Wanted::Exactly(wrap(dtype, &total)),
    }
}

/// A product that is past every type is cut short. It stays so, and keeps its lowest 128 bits.
pub fn times(product: BigInt, factor: i128) -> BigInt {
    let product = product * factor;
    if product.bits() <= 130 {
        return product;
    }
    product & BigInt::from(u128::MAX) | BigInt::from(1) << 129
}

fn of_floats(kind: Kind, dtype: DType, values: &[f64]) -> Wanted {
    let count = values.len() as f64;
    match kind {
        Kind::Product => product(dtype, values),
        Kind::SumOfSquares => sum(dtype, values.iter().map(|value| value * value), 1.0),
        // The scaling is exact, but for terms far below the error allowed.
        Kind::Mean if values.iter().any(|value| value.abs() > 1e200) => {
            let scale = 2_f64.powi(-100);
            sum(dtype, values.iter().map(|value| value * scale), count * scale)
        }
        Kind::Mean => sum(dtype, values.iter().copied(), count),
        _ => sum(dtype, values.iter().copied(), 1.0),
    }
}

/// The documented bound is `n * 2^-53` of the magnitudes; this side's own roundings add three.
fn near(dtype: DType, value: f64, magnitude: f64, count: usize) -> Wanted {
    let error = (count + 3) as f64 * (f64::EPSILON / 2.0 * magnitude + f64::from_bits(1));
    let narrow = |bound| Value::from_float(dtype, bound).float().unwrap();
    Wanted::Between(narrow(value - error), narrow(value + error))
}

fn sum(dtype: DType, terms: impl Iterator<Item = f64>, divisor: f64) -> Wanted {
    let (finite, others): (Vec<f64>, Vec<f64>) = terms.partition(|term| term.is_finite());
    let magnitude: f64 = finite.iter().map(|term| term.abs()).sum();
    let special: f64 = others.iter().sum();
    if special.is_nan() {
        return Wanted::AnyNan;
    } else if magnitude > f64::MAX / 2.0 {
        return Wanted::AnyFloat;
    } else if special.is_infinite() || magnitude == 0.0 {
        return Wanted::Exactly(Value::from_float(dtype, special + 0.0));
    }
    // Knuth's two-sum recovers what each addition loses.
    let (mut total, mut lost) = (0.0, 0.0);
    for term in &finite {
        let next = total + term;
        let added = next - total;
        lost += (total - (next - added)) + (term - added);
        total = next;
    }
    near(dtype, (total + lost) / divisor, (magnitude / divisor).min(f64::MAX), finite.len())
}

fn product(dtype: DType, values: &[f64]) -> Wanted {
    let exponents = values.iter().map(|value| value.abs().log2()).filter(|log| log.is_finite());
    let (growing, shrinking): (Vec<f64>, Vec<f64>) = exponents.partition(|&log| log > 0.0);
    let product: f64 = values.iter().product();
    if growing.iter().sum::<f64>() > 1000.0 || shrinking.iter().sum::<f64>() < -1000.0 {
        Wanted::AnyFloat
    } else if product.is_nan() {
        Wanted::AnyNan
    } else if product == 0.0 || product.is_infinite() {
        Wanted::Exactly(Value::from_float(dtype, product))
    } else {
        // Both sides round once for each factor.
        near(dtype, product, product.abs(), 2 * values.len())
    }
}
