//! What both backends share: types, columns, the kind table, and the [`Backend`] contract.
//!
//! `warpfold-ops` validates each request, decides its result types and lowers it to backend primitives,
//! so the backends cannot disagree about anything but arithmetic.

pub mod aggregates;
pub mod aggregation;
pub mod backend;
pub mod buffer;
mod choices;
pub mod column;
pub mod dry_run;
pub mod dtype;
pub mod error;
pub mod expr;
pub mod fold;
pub mod frames;
pub mod host;
pub mod join;
pub mod kind;
pub mod memory;
pub mod nesting;
pub mod pages;
#[cfg(feature = "testing")]
mod refusals;
pub mod rows;
pub mod scan;
pub mod segments;
pub mod statistics;
pub mod udf;

pub use backend::Backend;
pub use buffer::Buffer;
pub use column::{Column, Layout, MAX_ROWS, Validity};
pub use dtype::{DType, Element, TypeId};
pub use error::{Error, Result};
pub use memory::Memory;
pub use nesting::MAX_DEPTH;
pub use segments::Segments;
