//! The input columns. Every value is a function of its row alone, so rows can be made, and made
//! again for checking, in any order and on any thread.

use warpfold::DType;

use crate::runs::RunLengths;

const INCREMENT: u64 = 0x9E37_79B9_7F4A_7C15;
const MULTIPLIERS: [u64; 2] = [0xBF58_476D_1CE4_E5B9, 0x94D0_49BB_1331_11EB];
/// Their inverses modulo 2^64.
const INVERSES: [u64; 2] = [0x96DE_1B17_3F11_9089, 0x3196_42B2_D24D_8EC3];
const FIXED_HIGH_BITS: u64 = INCREMENT << 32;

/// The first number of SplitMix64 seeded with `seed`.
pub fn mix(seed: u64) -> u64 {
    let z = seed.wrapping_add(INCREMENT);
    let z = (z ^ (z >> 30)).wrapping_mul(MULTIPLIERS[0]);
    let z = (z ^ (z >> 27)).wrapping_mul(MULTIPLIERS[1]);
    z ^ (z >> 31)
}

fn unmix(mixed: u64) -> u64 {
    let unshift = |z: u64, by: u32| z ^ (z >> by) ^ (z >> (2 * by));
    let z = unshift(mixed, 31).wrapping_mul(INVERSES[1]);
    let z = unshift(z, 27).wrapping_mul(INVERSES[0]);
    unshift(z, 30).wrapping_sub(INCREMENT)
}

/// A number below `bound`; different streams are independent.
fn draw(stream: u64, bound: u64, row: usize) -> u64 {
    mix(row as u64 + (stream << 40)) % bound
}

/// An id below `ids`, each with a chance within 3% of proportional to `1 / (id + 1)`. Inverts the
/// harmonic number H(k), which is close to ln(k + 1/2) plus Euler's constant.
fn zipf(ids: u64, row: usize) -> u64 {
    const EULER: f64 = 0.577_215_664_901_532_9;
    let share = draw(1, 1 << 53, row) as f64 / (1_u64 << 53) as f64;
    let harmonic = share * ((ids as f64 + 0.5).ln() + EULER);
    (((harmonic - EULER).exp() - 0.5) as u64).min(ids - 1)
}

/// A permutation of the numbers below `ids`. It mixes their bits until it comes to one of them.
fn shuffled(ids: u64, row: usize) -> u64 {
    let bits = ids.ilog2() + 1;
    let step = |id: u64, factor: u64| {
        let product = id.wrapping_mul(factor) & ((1 << bits) - 1);
        product ^ product >> bits.div_ceil(2)
    };
    let mut id = row as u64;
    loop {
        id = MULTIPLIERS.into_iter().fold(id, step);
        if id < ids {
            return id;
        }
    }
}

/// How rows are dealt to ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spread {
    Uniform {
        stream: u64,
    },
    /// One row in `one_in` has any id, and the rest one of the first `common`.
    Skewed {
        common: u64,
        one_in: u64,
    },
    /// Zipf's law with exponent 1.
    Zipf,
    /// Four ids before this row, and any from it on.
    ShiftingAt(usize),
    /// No id twice. The number of ids must be a power of two, and no less than that of the rows.
    Distinct,
    /// Each id once, in a column of that many rows.
    Shuffled,
    /// Ascending ids in runs.
    Runs(RunLengths),
}

pub const UNIFORM: Spread = Spread::Uniform { stream: 1 };

/// How an id is written as a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spelling {
    /// The id as an INT32.
    Dense,
    /// An INT64 from anywhere in the range.
    Sparse,
    /// An INT64 with the id's bits, reversed, at its top.
    HighBits,
    /// An INT64 with the id at its bottom, under bits that never change.
    LowBits,
    /// "id" and this many digits.
    Text(usize),
}

/// A key column, whose rows stand for ids below `ids`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub spelling: Spelling,
    pub spread: Spread,
    pub ids: u64,
}

impl Key {
    pub const fn sparse(spread: Spread, ids: u64) -> Self {
        Self { spelling: Spelling::Sparse, spread, ids }
    }

    pub fn id(self, row: usize) -> u64 {
        match self.spread {
            Spread::Uniform { stream } => draw(stream, self.ids, row),
            Spread::Skewed { common, one_in } if draw(5, one_in, row) != 0 => {
                draw(1, common.min(self.ids), row)
            }
            Spread::ShiftingAt(shift) if row < shift => draw(1, self.ids.min(4), row),
            Spread::Skewed { .. } | Spread::ShiftingAt(_) => draw(1, self.ids, row),
            Spread::Zipf => zipf(self.ids, row),
            Spread::Distinct => (row as u64).wrapping_mul(INCREMENT) & (self.ids - 1),
            Spread::Shuffled => shuffled(self.ids, row),
            Spread::Runs(lengths) => lengths.run_of(row) as u64,
        }
    }

    /// The id that a value of this column stands for, if it stands for any.
    pub fn decode(self, bytes: &[u8]) -> Option<u64> {
        let long = || bytes.try_into().ok().map(u64::from_ne_bytes);
        let id = match self.spelling {
            Spelling::Dense => u32::from_ne_bytes(bytes.try_into().ok()?).into(),
            Spelling::Sparse => unmix(long()?),
            Spelling::HighBits => long()?.reverse_bits(),
            Spelling::LowBits => long()? ^ FIXED_HIGH_BITS,
            Spelling::Text(digits) => {
                let number = bytes.strip_prefix(b"id").filter(|number| number.len() == digits)?;
                str::from_utf8(number).ok()?.parse().ok()?
            }
        };
        (id < self.ids).then_some(id)
    }
}

/// A column of numbers to aggregate or round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Values {
    /// In [-10^6, 10^6).
    Longs,
    /// Ascending INT64s at uneven steps, which average [`Values::TICKS_A_ROW`].
    Times,
    /// In [0, 100), with six decimal places.
    Doubles { stream: u64, tenth_null: bool },
    /// Doubles that hold whole numbers below 2^22, so that any sum of a column is exact.
    WholeDoubles,
    /// Four decimal places; the unscaled value is in [0, 10^12).
    Decimals { stream: u64, dtype: DType },
}

impl Values {
    pub const DECIMAL_SCALE: i32 = -4;
    pub const TICKS_A_ROW: i64 = 16;

    pub const fn doubles(stream: u64) -> Self {
        Self::Doubles { stream, tenth_null: false }
    }

    pub fn dtype(self) -> DType {
        match self {
            Self::Longs | Self::Times => DType::INT64,
            Self::Doubles { .. } | Self::WholeDoubles => DType::FLOAT64,
            Self::Decimals { dtype, .. } => dtype,
        }
    }

    /// The number of decimal places in [`Self::unscaled`].
    pub fn places(self) -> i32 {
        match self {
            Self::Longs | Self::Times | Self::WholeDoubles => 0,
            Self::Doubles { .. } => 6,
            Self::Decimals { .. } => -Self::DECIMAL_SCALE,
        }
    }

    /// The row's digits, without the decimal point.
    pub fn unscaled(self, row: usize) -> i64 {
        match self {
            Self::Longs => draw(2, 2_000_000, row) as i64 - 1_000_000,
            Self::Times => {
                row as i64 * Self::TICKS_A_ROW + draw(7, Self::TICKS_A_ROW as u64, row) as i64
            }
            Self::Doubles { stream, .. } => draw(stream, 100_000_000, row) as i64,
            Self::WholeDoubles => draw(3, 1 << 22, row) as i64,
            Self::Decimals { stream, .. } => draw(stream, 1_000_000_000_000, row) as i64,
        }
    }

    /// The row of a column of doubles.
    pub fn double(self, row: usize) -> f64 {
        self.unscaled(row) as f64 / if self == Self::WholeDoubles { 1.0 } else { 1e6 }
    }

    pub fn is_nullable(self) -> bool {
        matches!(self, Self::Doubles { tenth_null: true, .. })
    }

    pub fn is_valid(self, row: usize) -> bool {
        !self.is_nullable() || draw(9, 10, row) != 0
    }
}

/// Any input column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Key(Key),
    Values(Values),
    /// The bounds of the runs; see [`Input::rows`].
    Offsets(RunLengths),
}

impl Input {
    pub fn dtype(self) -> DType {
        match self {
            Self::Key(key) => match key.spelling {
                Spelling::Dense => DType::INT32,
                Spelling::Sparse | Spelling::HighBits | Spelling::LowBits => DType::INT64,
                Spelling::Text(_) => DType::STRING,
            },
            Self::Values(values) => values.dtype(),
            Self::Offsets(_) => DType::INT32,
        }
    }

    /// Its own rows, in a case of this many.
    pub fn rows(self, case_rows: usize) -> usize {
        match self {
            Self::Offsets(lengths) => lengths.count(case_rows) + 1,
            Self::Key(Key { spread: Spread::Shuffled, ids, .. }) => ids as usize,
            _ => case_rows,
        }
    }

    /// The bytes in each row; the strings of a column are all as long.
    pub fn width(self) -> usize {
        match (self, self.dtype().element()) {
            (Self::Key(Key { spelling: Spelling::Text(digits), .. }), _) => 2 + digits,
            (_, element) => element.expect("only text keys are strings").width(),
        }
    }

    /// Fills the row's [`Self::width`] bytes.
    pub fn write(self, row: usize, bytes: &mut [u8]) {
        match self {
            Self::Offsets(lengths) => {
                bytes.copy_from_slice(&(lengths.first_row(row) as u32).to_ne_bytes())
            }
            Self::Key(key) => write_key(key.spelling, key.id(row), bytes),
            Self::Values(values @ (Values::Doubles { .. } | Values::WholeDoubles)) => {
                bytes.copy_from_slice(&values.double(row).to_ne_bytes());
            }
            Self::Values(values) if bytes.len() == size_of::<i128>() => {
                bytes.copy_from_slice(&i128::from(values.unscaled(row)).to_ne_bytes());
            }
            Self::Values(values) => bytes.copy_from_slice(&values.unscaled(row).to_ne_bytes()),
        }
    }
}

fn write_key(spelling: Spelling, mut id: u64, bytes: &mut [u8]) {
    match spelling {
        Spelling::Dense => bytes.copy_from_slice(&(id as u32).to_ne_bytes()),
        Spelling::Sparse => bytes.copy_from_slice(&mix(id).to_ne_bytes()),
        Spelling::HighBits => bytes.copy_from_slice(&id.reverse_bits().to_ne_bytes()),
        Spelling::LowBits => bytes.copy_from_slice(&(id ^ FIXED_HIGH_BITS).to_ne_bytes()),
        Spelling::Text(_) => {
            let (prefix, digits) = bytes.split_at_mut(2);
            prefix.copy_from_slice(b"id");
            for digit in digits.iter_mut().rev() {
                *digit = b'0' + (id % 10) as u8;
                id /= 10;
            }
        }
    }
}

pub const DOUBLES: Values = Values::doubles(3);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mix_is_splitmix64() {
        assert_eq!(mix(0), 0xE220_A839_7B1D_CDAF);
        assert_eq!(mix(INCREMENT), 0x6E78_9E6A_A1B9_65F4);
    }

    /// `java/bench` has a test with the same numbers.
    #[test]
    fn columns_start_with_the_reference_rows() {
        let key =
            Key { spelling: Spelling::Dense, spread: Spread::Uniform { stream: 1 }, ids: 100 };
        let doubles = Values::Doubles { stream: 3, tenth_null: false };
        let rows = [0, 1, 2];
        assert_eq!(rows.map(|row| key.id(row)), [41, 29, 78]);
        assert_eq!(rows.map(|row| Values::Longs.unscaled(row)), [665_861, -461_716, -448_139]);
        assert_eq!(rows.map(|row| doubles.unscaled(row)), [24_978_174, 31_423_605, 2_778_106]);
    }

    #[test]
    fn zipf_ids_follow_the_law() {
        let (rows, mut counts) = (2_000_000, [0_u32; 20]);
        (0..rows).for_each(|row| counts[zipf(20, row) as usize] += 1);
        let harmonic: f64 = (1..=20).map(|rank| 1.0 / f64::from(rank)).sum();
        for (rank, count) in (1..).zip(counts) {
            let wanted = rows as f64 / harmonic / f64::from(rank);
            assert!((f64::from(count) / wanted - 1.0).abs() < 0.03, "{count} of rank {rank}");
        }
    }

    #[test]
    fn a_key_decodes_to_its_id() {
        use Spelling::{Dense, HighBits, LowBits, Sparse, Text};
        for spelling in [Dense, Sparse, HighBits, LowBits, Text(10)] {
            let key = Key { spelling, spread: Spread::Uniform { stream: 1 }, ids: 1_000_000 };
            let mut bytes = vec![0; Input::Key(key).width()];
            for row in 0..1000 {
                Input::Key(key).write(row, &mut bytes);
                assert_eq!(key.decode(&bytes), Some(key.id(row)));
            }
        }
    }
}
