//! Engines to test, columns as plain values, random data and comparison.

mod check;
pub mod child;
mod data;
mod random;

use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};

use warpfold::{Aggregation, BackendChoice, DType, Engine, OnOverflow, Sequence, Settings, TypeId};

pub use self::check::{
    Wanted, any_overflow, check, check_error, check_wanted, succeed, succeed_or_overflow,
};
pub use self::data::{Data, Value, bits_of, range_of, upload_all};
pub use self::random::{Nulls, any_value, extremes, random_data, upload_slice};

pub const WRAPPING_PRODUCT: Aggregation = Aggregation::PRODUCT.with_overflow(OnOverflow::Wrap);
pub const WRAPPING_SQUARES: Aggregation =
    Aggregation::SUM_OF_SQUARES.with_overflow(OnOverflow::Wrap);
pub const RAMP: Sequence = Sequence::Integer { first: 0, step: 1 };

pub static CPU: Target = Target { backend: BackendChoice::Cpu, shared: OnceLock::new() };
pub static GPU: Target = Target { backend: BackendChoice::Gpu, shared: OnceLock::new() };

pub struct Target {
    backend: BackendChoice,
    shared: OnceLock<Engine>,
}

impl Target {
    pub fn engine(&self) -> &Engine {
        self.shared.get_or_init(|| self.own_engine(|_| {}))
    }

    pub fn own_engine(&self, adjust: impl FnOnce(&mut Settings)) -> Engine {
        let mut settings = Settings { backend: self.backend, ..Settings::from_env().unwrap() };
        // Several threads, however few cores there are, so that their results must be merged.
        settings.threads.get_or_insert(4);
        adjust(&mut settings);
        succeed(Engine::new(&settings), "starting the engine")
    }
}

/// `quick` under `WARPFOLD_TEST_QUICK=1`, else `full`.
pub fn sized<T>(full: T, quick: T) -> T {
    static QUICK: LazyLock<bool> =
        LazyLock::new(|| std::env::var("WARPFOLD_TEST_QUICK").is_ok_and(|value| value == "1"));
    if *QUICK { quick } else { full }
}

pub fn data_path(relative: &str) -> PathBuf {
    let checkout = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests");
    PathBuf::from(std::env::var_os("WARPFOLD_TEST_DATA").unwrap_or(checkout.into())).join(relative)
}

/// No strategy, for the planner's choice, and then each that can be forced.
pub fn strategies(engine: &Engine) -> impl Iterator<Item = Option<String>> {
    [None].into_iter().chain(engine.strategies().iter().map(|name| Some(name.to_string())))
}

pub fn times() -> Vec<DType> {
    let ids = [TypeId::TimestampDays, TypeId::DurationDays, TypeId::DurationNanoseconds];
    ids.map(|id| DType::new(id, 0).unwrap()).to_vec()
}

/// A type for each way of storing values.
pub fn one_of_each_element() -> Vec<DType> {
    let signed = [DType::INT8, DType::INT16, DType::INT32, DType::INT64, DType::decimal128(-3)];
    let unsigned = [DType::UINT8, DType::UINT16, DType::UINT32, DType::UINT64];
    [&signed[..], &unsigned, &[DType::FLOAT32, DType::FLOAT64, DType::STRING]].concat()
}
