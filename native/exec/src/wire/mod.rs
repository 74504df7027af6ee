//! The form in which a plan crosses from another language: one tree of tagged values.
//!
//! Each node is a list that starts with its name, so a reader that lacks one says which:
//!
//! ```text
//! ("query" zone ("table" ("a" ("stored" 3 0)))
//!   ("filter" ("call" ">" ("column" "a") ("literal" ("stored" 3 0) 7)))
//!   ("limit" 10))
//! ```

mod expr;
mod item;
mod join;
mod query;
mod split;
mod types;

pub use expr::read_expr;
pub use item::Item;
pub use query::{FindShared, Sharing, read_query, read_query_with, read_sharing};
pub use types::{read_schema, write_schema};
