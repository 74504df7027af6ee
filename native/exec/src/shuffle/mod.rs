//! Both ends of a shuffle: dividing a table's rows as Spark does, and the records that carry them.
//!
//! A record has one table's rows for one partition. It is little-endian, and whole words long:
//!
//! ```text
//! u32 MARK, u32 partition, u32 rows, u32 bytes once decoded
//! a `Node` for each column, and after a list or struct for each of its children
//! the parts that the nodes point to
//! ```
//!
//! Fixed-width values and the lengths of strings and lists are bit-packed, and the bytes of strings
//! are an LZ4 block. The form is private to one release, since a shuffle does not outlive its job.

mod packing;
mod partition;
mod read;
mod write;

use bytemuck::{Pod, Zeroable};

pub use partition::{Partitioned, Route, partition};
pub use read::{RecordBytes, RecordColumn};
pub use write::write_records;

/// Negative to Java, where a record that the JVM wrote starts with its rows.
const MARK: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    mark: u32,
    partition: u32,
    rows: u32,
    decoded_bytes: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Node {
    rows: u32,
    /// The bytes of its strings, or the elements of its lists.
    items: u32,
    /// Where its values, lengths and validity start in the record, and where the last ends. The
    /// validity is empty if no row is null.
    bounds: [u32; 4],
}
