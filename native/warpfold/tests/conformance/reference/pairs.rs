//! COVARIANCE, CORRELATION, REGRESSION and CO_MOMENTS of one group, in exact arithmetic.

use num_bigint::BigInt;
use warpfold::{Aggregation, DType, Kind, Parameters, RegressionStatistic};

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
    if let Parameters::Regression(statistic) = *aggregation.parameters() {
        return vec![regression(statistic, [of_x, of_y], cross)];
    }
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

/// The sides are y and x. Each formula is taken at every end of its parts' ranges.
fn regression(statistic: RegressionStatistic, [y, x]: [Moments; 2], cross: Wanted) -> Wanted {
    use RegressionStatistic::*;
    let is_zero = |m2: &Wanted| matches!(m2, Wanted::Between(_, 0.0));
    let formula: fn([f64; 5]) -> f64 = match statistic {
        Count => return Wanted::Exactly(Value::Int(x.count)),
        _ if x.count == 0 => return Wanted::Null,
        Sxx => return x.m2,
        Syy => return y.m2,
        Sxy => return cross,
        AvgX => return x.mean,
        AvgY => return y.mean,
        _ if x.count == 1 || is_zero(&x.m2) => return Wanted::Null,
        R2 if is_zero(&y.m2) => return Wanted::Between(1.0, 1.0),
        Slope => |[cross, x_m2, ..]| cross / x_m2,
        Intercept => |[cross, x_m2, _, x_mean, y_mean]| y_mean - cross / x_m2 * x_mean,
        R2 => |[cross, x_m2, y_m2, ..]| cross.abs() * cross / x_m2 / y_m2,
    };
    let mut ranges = Vec::new();
    for part in [&cross, &x.m2, &y.m2, &x.mean, &y.mean] {
        match *part {
            Wanted::Between(low, high) => ranges.push([low, high]),
            Wanted::AnyNan => return Wanted::AnyNan,
            _ => return Wanted::AnyFloatOrNull,
        }
    }
    let at_ends = (0..32).map(|ends| formula(std::array::from_fn(|at| ranges[at][ends >> at & 1])));
    let (mut low, mut high) =
        (at_ends.clone().fold(f64::MAX, f64::min), at_ends.fold(f64::MIN, f64::max));
    if statistic == R2 {
        (low, high) = (low.max(-high).max(0.0), high.max(-low));
    }
    Wanted::Between(low - 1e-14 * low.abs(), high + 1e-14 * high.abs())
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
