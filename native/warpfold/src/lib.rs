//! Group-by and rounding of columns, on an NVIDIA GPU or on the CPU, with the same answers.
//!
//! ```
//! use warpfold::{Aggregation, DType, Engine, GroupBy, GroupByOptions, HostColumn, Settings};
//!
//! let engine = Engine::new(&Settings::default())?;
//! let table = [
//!     engine.upload(&HostColumn::from_values(DType::INT32, &[7, 3, 7]))?,
//!     engine.upload(&HostColumn::from_values(DType::INT64, &[10_i64, 20, 30]))?,
//! ];
//! let request = GroupBy {
//!     keys: vec![0],
//!     aggregations: vec![(1, Aggregation::SUM)],
//!     options: GroupByOptions { sorted_output: true, ..Default::default() },
//! };
//! let sums = &engine.group_by(&table, &request)?.columns[1];
//! assert_eq!(engine.download(sums)?.values::<i64>(), [20, 40]);
//! # Ok::<(), warpfold::Error>(())
//! ```

mod account;
mod arrow;
mod cgroup;
mod copier;
mod engine;
mod host;
mod joins;
mod operators;
pub mod parquet;
mod quantiles;
mod queries;
mod reductions;
mod settings;
pub mod shuffle;
mod spilling;
mod startup;
mod streaming;
mod tables;

/// Expressions, for [`Engine::evaluate`] and [`Engine::filter_by`].
pub mod expr {
    pub use warpfold_core::expr::{
        Arithmetic, Comparison, DateField, Expr, Field, MAX_EXPR_DEPTH, MAX_EXPR_NODES,
        MAX_PRECISION, Math, Mode, Rules, Side, TimeUnit, Type, Zone,
    };
}

/// Queries, for [`Engine::collect`] and [`Engine::execute`].
pub mod query {
    pub use warpfold_core::expr::{Field, Type, Zone};
    pub use warpfold_exec::expr::*;
    pub use warpfold_exec::{
        Canceller, Execution, FileRange, GroupedQuery, Join, NamedTable, Next, OperatorReport,
        Output, Progress, Query, Report, RowGroupReads, RunOptions, SharedTable, Side,
        SuppliedFile, Value, wire,
    };
}

pub use account::Account;
pub use arrow::{FFI_ArrowArray, FFI_ArrowSchema, StringFormat};
pub use engine::{BackendKind, Engine};
pub use host::HostColumn;
pub use joins::HashJoin;
pub use settings::{BackendChoice, Settings};
pub use streaming::{SpillOptions, StreamingGroupBy};
pub use warpfold_core::aggregation::{
    Aggregation, AggregationStage, BitwiseOp, NanEquality, NullEquality, NullPolicy, OnOverflow,
    Parameters, QuantileMethod, RegressionStatistic, ReplacePolicy, RoundMode, ScanType, TieBreak,
};
pub use warpfold_core::dtype::Family;
pub use warpfold_core::expr::{BitCount, DateField};
pub use warpfold_core::fold::Explanation;
pub use warpfold_core::join::{JoinStrategy, NO_MATCH};
pub use warpfold_core::kind::{Context, Kind};
pub use warpfold_core::rows::Sequence;
pub use warpfold_core::udf::{GroupedValues, HostUdf};
pub use warpfold_core::{
    Column, DType, Element, Error, MAX_DEPTH, MAX_ROWS, Memory, Result, TypeId,
};
pub use warpfold_ops::groupby::{GroupBy, GroupByOptions, Grouped};
pub use warpfold_ops::join::maps::MapKind;
pub use warpfold_ops::operators::choosing::Limit;
pub use warpfold_ops::operators::op::{BinaryOp, UnaryOp};
pub use warpfold_ops::operators::operand::Operand;
pub use warpfold_ops::runs::{RunReduction, RunsRequest};
pub use warpfold_ops::scan::GroupScan;
pub use warpfold_ops::sort::OrderBy;
pub use warpfold_ops::streaming::{Holding, SpilledBytes, WaitStopper};
pub use warpfold_ops::tables::distinct::Keep;
pub use warpfold_ops::tables::leading::LeadingRows;
pub use warpfold_ops::tables::search::SearchSide;
pub use warpfold_ops::transfer::{Part, PartSink, PartSource, Shape};
pub use warpfold_ops::window::{Bound, Frame, OverWindow, WindowOrder, Windows};
