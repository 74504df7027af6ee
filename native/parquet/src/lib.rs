//! Parquet files as columns of either backend.
//!
//! The reader does no I/O of its own: it names byte ranges, and its caller supplies them.
//!
//! 1. [`Footer::parse`] takes the end of a file, and gives its fields.
//! 2. [`RowGroup::select`] matches a [`Request`] to a footer, and gives the row groups that the
//!    request's [`Filter`] may need. They are independent, so each can go to a thread of its own.
//! 3. [`RowGroupReader::next`] asks for bytes or gives a [`Batch`].
//!
//! [`Dataset`] does all that for a local file or folder, and [`Writer`] writes a file.

mod assemble;
mod calendar;
mod chunk;
mod chunked;
mod codec;
mod convert;
mod dataset;
mod dictionary;
mod encoding;
mod errors;
mod footer;
mod gathering;
mod host;
mod leaf;
mod listing;
mod page;
mod page_index;
mod paged;
mod partition;
mod piecemeal;
mod plan;
mod prune;
mod reader;
mod request;
mod row_group;
mod schema;
mod selection;
mod sift;
mod source;
mod split;
mod spread;
mod thrift;
mod uploads;
mod values;
mod whole;
mod write;

pub use bytes::Bytes;
pub use chunked::ChunkedReader;
pub use dataset::Dataset;
pub use footer::{Footer, Parsed};
pub use plan::same_name;
pub use reader::RowGroupReader;
pub use request::{Filter, Literal, Request};
pub use row_group::{Batch, RowGroup, Sieve, Step};
pub use schema::Typing;
pub use selection::Selection;
pub use split::{Split, SplitReader};
pub use whole::read_whole;
pub use write::{Compression, WriteOptions, Writer};
