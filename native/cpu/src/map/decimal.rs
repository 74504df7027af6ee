//! Exact conversions between floats and decimal numbers.

use std::io::Write;

use warpfold_core::aggregation::RoundMode;

use crate::lanes::Float;

/// The powers of ten that a double holds exactly.
const EXACT_POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];

/// 10 to the magnitude of `exponent`, if a double holds it.
#[inline]
pub fn exact_power(exponent: i32) -> Option<f64> {
    EXACT_POWERS.get(exponent.unsigned_abs() as usize).copied()
}

/// Whether the `F` nearest a number may differ from the `F` nearest the double nearest it: only
/// when that double lies half-way between two `F`s. For doubles in the normal range of `F`.
#[inline(always)]
pub fn rounds_twice<F: Float>(nearest_double: f64) -> bool {
    const DROPPED: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    size_of::<F>() == 4 && nearest_double.to_bits() % (1 << DROPPED) == 1 << (DROPPED - 1)
}

/// `digits * 10^exponent`.
#[derive(Clone, Copy)]
pub struct Decimal {
    pub digits: i128,
    pub exponent: i32,
}

impl Decimal {
    /// The shortest decimal that identifies a finite value; of several, the nearest, then the even.
    pub fn shortest<F: Float>(value: F) -> Option<Self> {
        if !value.to_f64().is_finite() {
            return None;
        }
        let mut buffer = ryu::Buffer::new();
        let text = buffer.format_finite(value);
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let fraction = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let digits = mantissa.bytes().filter(u8::is_ascii_digit);
        let digits = digits.fold(0, |digits, digit| digits * 10 + i64::from(digit - b'0'));
        Some(Self {
            digits: if text.starts_with('-') { -digits } else { digits }.into(),
            exponent: exponent.parse::<i32>().expect("a decimal exponent") - fraction as i32,
        })
    }

    /// The nearest float, ties to even.
    #[inline]
    pub fn to_float<F: Float>(self) -> F {
        if let Some(power) = exact_power(self.exponent)
            && self.digits.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS
        {
            // Both operands are exact, so this rounds once.
            let digits = self.digits as i64 as f64;
            let nearest = if self.exponent < 0 { digits / power } else { digits * power };
            if !rounds_twice::<F>(nearest) {
                return F::from_native(nearest);
            }
        }
        self.parse_text()
    }

    fn parse_text<F: Float>(self) -> F {
        let mut buffer = std::io::Cursor::new([0; 64]);
        write!(buffer, "{}e{}", self.digits, self.exponent).expect("two integers fit the buffer");
        let text = str::from_utf8(&buffer.get_ref()[..buffer.position() as usize]);
        text.ok().and_then(|text| text.parse().ok()).expect("a decimal number")
    }

    /// The number times `10^places`, cut toward zero and wrapped; and whether it did wrap.
    pub fn cut(self, places: i32) -> (i128, bool) {
        let shift = self.exponent + places;
        let (power, power_wrapped) = 10_i128.overflowing_pow(shift.unsigned_abs());
        if shift < 0 {
            return (if power_wrapped { 0 } else { self.digits / power }, false);
        }
        let (digits, wrapped) = self.digits.overflowing_mul(power);
        (digits, wrapped || (power_wrapped && self.digits != 0))
    }

    /// For a number from [`Self::shortest`]. `None` if it has no digit to drop.
    pub fn round(self, places: i32, mode: RoundMode) -> Option<Self> {
        let dropped = u32::try_from(-places - self.exponent).ok().filter(|&count| count > 0)?;
        // There are at most 17 digits, so dropping 19 gives zero, as dropping more would.
        let unit = 10_u64.pow(dropped.min(19));
        let magnitude = self.digits.unsigned_abs() as u64;
        let (kept, rest) = (magnitude / unit, magnitude % unit);
        let tie_goes_up = mode == RoundMode::HalfUp || kept % 2 == 1;
        let up = rest > unit / 2 || (rest == unit / 2 && tie_goes_up);
        let digits = self.digits.signum() * i128::from(kept + u64::from(up));
        Some(Self { digits, exponent: -places })
    }
}
