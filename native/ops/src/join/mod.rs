//! Joins: an index of one table's keys, and the rows of another that match them.

mod index;
pub mod maps;
mod marks;
mod matches;
mod strategy;

pub use self::index::{IndexOptions, JoinIndex, NullKeys};
pub use self::marks::{Marks, RowSet};
pub use self::matches::{Matches, Pairs, Rows, no_rows};
