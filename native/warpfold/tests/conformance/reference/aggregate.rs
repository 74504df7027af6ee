//! Aggregations of one group.

use num_bigint::BigInt;
use warpfold::{Aggregation, DType, Element, Family, Kind, NullPolicy, Parameters};

use super::Key;
use super::numbers::wrap;
use crate::support::{Data, Value, Wanted};

/// `None` if the kind does not take the type.
pub fn result_type(kind: Kind, input: DType) -> Option<DType> {
    use Family::{Bool, Decimal, Duration, Float, Integer};
    Some(match (kind, input.family()) {
        (Kind::Count, _) => DType::INT32,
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

pub fn aggregate(aggregation: &Aggregation, column: &Data, rows: &[usize]) -> Wanted {
    let kind = aggregation.kind();
    let dtype = result_type(kind, column.dtype).unwrap();
    let values: Vec<_> = rows.iter().filter_map(|&row| column.get(row)).collect();
    match (kind, aggregation.parameters()) {
        (_, Parameters::Nulls(NullPolicy::Include)) => {
            Wanted::Exactly(Value::Int(rows.len() as i128))
        }
        (Kind::Count | Kind::WideCount, _) => Wanted::Exactly(Value::Int(values.len() as i128)),
        _ if values.is_empty() => Wanted::Null,
        (Kind::Min | Kind::Max, _) => Wanted::Exactly(extreme(kind, dtype, &values)),
        _ if column.dtype.family() == Family::Float => of_floats(
            kind,
            dtype,
            &values.iter().filter_map(|value| value.float()).collect::<Vec<_>>(),
        ),
        _ => Wanted::Exactly(of_integers(kind, dtype, &values)),
    }
}

fn extreme<'a>(kind: Kind, dtype: DType, values: &[&'a Value]) -> Value {
    let rank =
        |value: &&'a Value| (Key::of(Some(*value)), value.float().map(f64::is_sign_positive));
    let values = values.iter().copied();
    let best = if kind == Kind::Min { values.min_by_key(rank) } else { values.max_by_key(rank) };
    if Key::of(best) == Key::Nan { Value::canonical_nan(dtype) } else { best.unwrap().clone() }
}

fn of_integers(kind: Kind, dtype: DType, values: &[&Value]) -> Value {
    let integers = values.iter().map(|value| value.bits());
    let total = || integers.clone().sum::<BigInt>();
    match kind {
        Kind::Product => Value::from_bits(dtype, integers.fold(1, i128::wrapping_mul)),
        Kind::SumOfSquares => wrap(dtype, &integers.map(|value| BigInt::from(value) * value).sum()),
        Kind::Mean if dtype == DType::FLOAT64 => {
            Value::from_float(dtype, i128::try_from(total()).unwrap() as f64 / values.len() as f64)
        }
        Kind::Mean => wrap(dtype, &(total() / values.len())),
        _ => wrap(dtype, &total()),
    }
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
