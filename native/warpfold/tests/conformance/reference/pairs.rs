//! COVARIANCE, CORRELATION and CO_MOMENTS of one group, in exact arithmetic.

use num_bigint::BigInt;
use warpfold::{Aggregation, DType, Kind, Parameters};

use super::exact::{Moments, nearest, split};
use crate::support::{Value, Wanted};

/// The result, or each of its fields.
pub fn of_pairs(aggregation: &Aggregation, pairs: &[[f64; 2]]) -> Vec<Wanted> {
    let [x, y] = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).collect::<Vec<_>>());
    let moments =
        |side: &[f64]| Moments::of(&side.iter().map(|&v| (1, v, 0.0)).collect::<Vec<_>>());
    let ([of_x, of_y], count) = ([moments(&x), moments(&y)], pairs.len() as f64);
    let cross = match (&of_x.m2, &of_y.m2) {
        (Wanted::AnyNan, _) | (_, Wanted::AnyNan) => Wanted::AnyNan,
        (&Wanted::Between(_, x_m2), &Wanted::Between(_, y_m2)) => cross([&x, &y], [x_m2, y_m2]),
        _ => Wanted::AnyFloat,
    };
    let divided = |[least, most]: [f64; 2]| match cross {
        Wanted::Between(low, high) => {
            let [low, high] = [low - 1e-15 * low.abs(), high + 1e-15 * high.abs()];
            Wanted::Between((low / least).min(low / most), (high / least).max(high / most))
        }
        ref other => other.clone(),
    };
    vec![match (aggregation.kind(), aggregation.parameters(), &of_x.m2, &of_y.m2) {
        (Kind::CoMoments, ..) => {
            let (count, any) = (Wanted::Exactly(Value::Int(of_x.count)), Wanted::AnyFloat);
            return vec![count, of_x.mean, of_y.mean, of_x.m2, of_y.m2, cross, any.clone(), any];
        }
        (_, &Parameters::Ddof(ddof), ..) if count <= ddof.into() => Wanted::Null,
        (_, &Parameters::Ddof(ddof), ..) => divided([count - f64::from(ddof); 2]),
        _ if count < 2.0 => Wanted::Null,
        (.., Wanted::Between(_, 0.0), _) | (.., Wanted::Between(_, 0.0)) => Wanted::Null,
        (.., &Wanted::Between(x_low, x_high), &Wanted::Between(y_low, y_high))
            if x_low > 0.0 && y_low > 0.0 =>
        {
            divided([x_low.sqrt() * y_low.sqrt(), x_high.sqrt() * y_high.sqrt()])
        }
        (.., Wanted::AnyNan, Wanted::AnyNan) => Wanted::AnyNan,
        _ => Wanted::AnyFloatOrNull,
    }]
}

/// It may err as an M2 does, by roundings of one side's values times the other's distances.
fn cross(sides: [&[f64]; 2], m2s: [f64; 2]) -> Wanted {
    let largest = sides.map(|side| side.iter().fold(0.0, |most, value| value.abs().max(most)));
    if sides[0].is_empty() || (0..2).any(|side| m2s[side] == 0.0 && largest[side] > 1e-100) {
        let is_huge = largest.iter().any(|&value| value > 1e140);
        return if is_huge { Wanted::AnyFloat } else { Wanted::Between(0.0, 0.0) };
    }
    let [(x, x_unit), (y, y_unit)] = sides.map(|side| {
        let parts: Vec<_> = side.iter().map(|&value| split(value)).collect();
        let unit = parts.iter().filter(|of| of.0 != BigInt::ZERO).map(|of| of.1).fold(0, i64::min);
        (parts.into_iter().map(|(m, e)| m << (e - unit).max(0)).collect::<Vec<_>>(), unit)
    });
    let (count, products) = (x.len(), x.iter().zip(&y).map(|(x, y)| x * y).sum::<BigInt>());
    let scaled = products * count - x.iter().sum::<BigInt>() * y.iter().sum::<BigInt>();
    let exact = nearest(DType::FLOAT64, &scaled, x_unit + y_unit) / count as f64;
    let scale = (m2s[0].sqrt() * largest[1] + m2s[1].sqrt() * largest[0]) * (count as f64).sqrt();
    let error = (count + 8) as f64 * (f64::EPSILON * scale + f64::MIN_POSITIVE);
    Wanted::Between(exact - error, exact + error)
}
