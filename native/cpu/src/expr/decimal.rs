//! Exact conversions between floats and wide or decimal numbers.

use std::io::Write;

use arrow_buffer::i256;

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

    /// Of a number from [`Self::shortest`], as [`warpfold_core::expr::Op::FloatToDecimal`].
    pub fn shifted(self, places: i32, rounds: bool) -> i256 {
        let Self { digits, exponent } =
            self.round(places, false).filter(|_| rounds).unwrap_or(self);
        let shift = exponent + places;
        let (power, power_wrapped) = 10_i128.overflowing_pow(shift.unsigned_abs());
        if shift < 0 {
            return i256::from_i128(if power_wrapped { 0 } else { digits / power });
        }
        match digits.overflowing_mul(power) {
            (low, wrapped) if wrapped || power_wrapped && digits != 0 => {
                i256::from_parts(low.cast_unsigned(), 2 * digits.signum())
            }
            (exact, _) => i256::from_i128(exact),
        }
    }

    /// For a number from [`Self::shortest`]. `None` if it has no digit to drop.
    pub fn round(self, places: i32, half_even: bool) -> Option<Self> {
        let dropped = u32::try_from(-places - self.exponent).ok().filter(|&count| count > 0)?;
        // There are at most 17 digits, so dropping 19 gives zero, as dropping more would.
        let unit = 10_u64.pow(dropped.min(19));
        let magnitude = self.digits.unsigned_abs() as u64;
        let (kept, rest) = (magnitude / unit, magnitude % unit);
        let tie_goes_up = !half_even || kept % 2 == 1;
        let up = rest > unit / 2 || (rest == unit / 2 && tie_goes_up);
        let digits = self.digits.signum() * i128::from(kept + u64::from(up));
        Some(Self { digits, exponent: -places })
    }
}

/// The float nearest `digits * 2^exponent`, ties to even.
pub fn binary_to_float<F: Float>(digits: i256, exponent: i32) -> F {
    let (precision, least) = if size_of::<F>() == 4 { (24, -149) } else { (53, -1074) };
    let magnitude = digits.wrapping_abs();
    // The top 64 bits round as all would, if their lowest also stands for those below it.
    let cut = 192_u32.saturating_sub(magnitude.leading_zeros());
    let top =
        (magnitude >> cut as u8).as_i128() as u64 | u64::from(magnitude.trailing_zeros() < cut);
    let exponent = exponent + cut as i32;
    let dropped = (64 - top.leading_zeros() as i32 - precision).max(least - exponent).max(0);
    let (top, unit) = (u128::from(top), 1 << dropped.min(66));
    let (kept, twice_rest) = (top / unit, top % unit * 2);
    let kept = kept + u128::from(twice_rest + kept % 2 > unit);
    // Neither factor overflows, and the products are exact unless the result does.
    let power = |exponent: i32| f64::from_bits(((exponent.min(1023) + 1023) as u64) << 52);
    let exponent = exponent + dropped;
    let value = kept as f64 * power(exponent / 2) * power(exponent - exponent / 2);
    F::from_native(if digits.is_negative() { -value } else { value })
}
