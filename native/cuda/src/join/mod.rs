//! Joins: a table for each strategy, and the pairs of rows that match.

mod pairs;
mod tables;

pub(crate) use self::pairs::{count_pairs, list_pairs, row_marks};
pub(crate) use self::tables::{build_table, integer_range, look_up};
