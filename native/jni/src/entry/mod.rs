//! The entry points, one module for each family of operations.

mod aggregations;
mod arrow;
mod columns;
mod elementwise;
mod group_by;
mod host_udfs;
mod joins;
mod ledgers;
mod nested;
mod operators;
mod parquet;
mod plans;
mod quantiles;
mod reductions;
mod rows;
mod runtime;
mod shuffle;
mod sort;
mod splits;
mod streaming;
mod strings;
mod tables;
#[cfg(feature = "testing")]
mod testing;
mod transfers;
mod windows;
