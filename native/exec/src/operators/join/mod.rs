//! Hash joins.
//!
//! A join is a stage of the pipeline of its probe side. That pipeline first has it read its build
//! side ([`building`]), then gives it batches on any thread ([`probing`]), and at the end takes from
//! it what is still owed ([`draining`]). A build side that does not fit is [`divided`] by the hash
//! of its keys and spilled, and so then are the probing rows; each partition is joined at the end.

mod building;
mod divided;
mod draining;
mod joiner;
mod output;
mod probing;
mod table;

pub use self::draining::Drained;
pub use self::joiner::Joiner;
pub use self::probing::Probing;
