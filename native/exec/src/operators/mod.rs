//! The operators. Each pulls batches from the one below, and does a bounded amount of work a call.

mod aggregate;
mod build;
mod collect;
mod early_filter;
mod join;
mod limit;
mod merge;
mod pipeline;
mod protocol;
mod scan;
mod sort;
mod source;
mod stage;
mod task;
mod wave;
mod window;
mod write;

pub use build::Output;
pub(crate) use build::{Spilling, build};
pub(crate) use protocol::{Context, Inbox, Metrics, Operator, Poll, Pushed};
pub use protocol::{FileRange, Progress};
pub(crate) use scan::fetch_bytes;
