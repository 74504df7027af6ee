//! Where a quantile lies among sorted values, and its value there. `quantile/position.cuh` is the
//! same rule for the GPU, and gives the same bits.

use warpfold_core::aggregation::QuantileMethod;

use crate::expr::decimal::{Decimal, exact_power};

/// `fraction` of the way from the value of rank `lower` to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub lower: usize,
    /// At least 0 and below 1.
    pub fraction: f64,
}

impl Position {
    /// Among `count` values, of which there is at least one.
    #[inline]
    pub fn new(method: QuantileMethod, quantile: f64, count: usize) -> Self {
        let exact = quantile * (count - 1) as f64;
        let below = exact as usize;
        let part = exact - below as f64;
        let (up, fraction) = match method {
            QuantileMethod::Linear => (false, part),
            QuantileMethod::Lower => (false, 0.0),
            QuantileMethod::Higher => (part > 0.0, 0.0),
            QuantileMethod::Midpoint => (false, if part > 0.0 { 0.5 } else { 0.0 }),
            QuantileMethod::Nearest => (part > 0.5 || (part == 0.5 && below % 2 == 1), 0.0),
        };
        Self { lower: below + usize::from(up), fraction }
    }

    /// The other rank that is needed; `lower` itself when the quantile is that value.
    #[inline]
    pub fn upper(self) -> usize {
        self.lower + usize::from(self.fraction > 0.0)
    }

    /// From the values at the two ranks. A NaN comes out canonical.
    #[inline]
    pub fn between_floats(self, low: f64, high: f64) -> f64 {
        if self.fraction == 0.0 && !low.is_nan() {
            return low;
        }
        let blend = (1.0 - self.fraction) * low + self.fraction * high;
        match blend {
            _ if blend.is_nan() => f64::NAN,
            _ if blend < low => low,
            _ if blend > high => high,
            _ => blend,
        }
    }

    /// From the unscaled values at the two ranks, which are interpolated before they are rounded
    /// to a double. `exponent` is a decimal's scale, within ±400.
    #[inline]
    pub fn between_integers(self, low: i128, high: i128, exponent: i32) -> f64 {
        match exact_power(exponent) {
            Some(power) if (low.unsigned_abs() | high.unsigned_abs()) >> 52 == 0 => {
                let (low, gap) = (low as i64 as f64, (high - low) as i64 as f64);
                let unscaled = self.fraction.mul_add(gap, low);
                if exponent < 0 { unscaled / power } else { unscaled * power }
            }
            _ => self.between_wide_integers(low, high, exponent),
        }
    }

    fn between_wide_integers(self, low: i128, high: i128, exponent: i32) -> f64 {
        const KEPT_DIGITS: u32 = 15;
        const UNIT: u128 = 10_u128.pow(KEPT_DIGITS);
        let nearest = |digits, exponent| Decimal { digits, exponent }.to_float::<f64>();
        let steps = self.fraction * (1_u128 << 64) as f64;
        // Only a position below 2^-11 has finer bits than these.
        if steps.fract() != 0.0 {
            return self.between_floats(nearest(low, exponent), nearest(high, exponent));
        }
        let (steps, gap) = (steps as u128, high.abs_diff(low));
        let below = u128::from(gap as u64) * steps;
        let whole = low.wrapping_add_unsigned((gap >> 64) * steps + (below >> 64));
        let rest = u128::from(below as u64);
        if rest == 0 || whole.unsigned_abs() >> 64 != 0 {
            return nearest(whole, exponent);
        }
        let digits = whole * UNIT as i128 + ((rest * UNIT) >> 64) as i128;
        nearest(digits, (exponent - KEPT_DIGITS as i32).max(-400))
    }
}
