//! Queries, and the plans that run them.
//!
//! A [`Query`] is checked as it is built, and becomes a tree of operators. An [`Execution`] pulls
//! batches through them. It never calls its caller: it returns whenever it needs something.

mod batch;
mod dry_run;
mod execution;
pub mod expr;
mod indexed;
mod join;
mod moves;
mod operators;
mod plan;
mod query;
mod report;
mod schema;
pub mod shuffle;
mod table;
mod value;
pub mod wire;

pub use execution::{Canceller, Execution, Next, RunOptions};
pub use indexed::SharedTable;
pub use join::{Join, Side};
pub use operators::{FileRange, Output, Progress};
pub use plan::{RowGroupReads, SuppliedFile};
pub use query::{GroupedQuery, Query};
pub use report::{OperatorReport, Report};
pub use table::NamedTable;
pub use value::Value;
