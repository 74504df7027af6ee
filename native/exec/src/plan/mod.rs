//! From the steps of a query to a tree of operators.
//!
//! A projection makes no operator. It only changes the expressions that a [`Relation`] has over the
//! slots of its last operator, so a value is computed when something reads it. A row that is dropped
//! before then costs nothing and raises nothing.

mod aggregates;
mod bind;
mod files;
mod functions;
mod grouping;
mod join;
mod node;
mod prune;
mod pushdown;
mod reads;
mod relation;
mod scan;
mod size;
mod spark_reader;
mod steps;
mod windows;

pub use files::{Files, Part, SuppliedFile};
pub use functions::HASH_SEED;
pub use join::{Alone, JoinSide, JoinSpec, join};
pub use node::{Aggregate, Op, Operand, Source, WindowFunction, Windows, mark_reads};
pub use prune::{Detail, Planned, lower};
pub use reads::{RowGroupReads, reads};
pub use relation::Relation;
pub use scan::Scan;
pub use spark_reader::SparkReader;
pub use steps::Step;
