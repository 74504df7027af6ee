//! Folding rows into states by group id. Nothing here knows how the ids were found.

mod accumulator;
mod accumulators;
pub mod aggregates;
pub mod co_moments;
pub mod extremes;
mod feeder;
mod inputs;
pub mod int192;
pub mod moments;
mod outputs;
mod reproducible;
mod string_extremes;
mod watched;

pub use self::accumulator::{DISCARD, FIRST_ID, Ids};
pub use self::accumulators::Accumulators;
pub use self::feeder::{Batch, Feeder, Needs};
pub use self::outputs::output_column;
