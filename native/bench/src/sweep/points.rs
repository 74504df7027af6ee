//! What a sweep varies, and what it finds.

use clap::ValueEnum;

use crate::cases::DECIMALS_128;
use crate::data::{Key, Spread, UNIFORM, Values};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum SumType {
    Int64,
    Float64,
    Decimal128,
}

impl SumType {
    pub fn values(self) -> Values {
        match self {
            Self::Int64 => Values::Longs,
            Self::Float64 => Values::WholeDoubles,
            Self::Decimal128 => DECIMALS_128,
        }
    }

    pub fn name(self) -> &'static str {
        self.values().dtype().id().name()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Distribution {
    Uniform,
    Zipf,
}

impl Distribution {
    pub fn name(self) -> &'static str {
        match self {
            Self::Uniform => "uniform",
            Self::Zipf => "zipf",
        }
    }

    pub fn key(self, ids: u64) -> Key {
        Key::sparse(if self == Self::Zipf { Spread::Zipf } else { UNIFORM }, ids)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub sum_type: SumType,
    pub distribution: Distribution,
    /// The keys that rows are drawn from. With many, some are never drawn.
    pub groups: u64,
    pub median_ms: f64,
}
