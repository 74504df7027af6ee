//! Operations: each validates its request and lowers it to the primitives of a backend.

pub mod cast;
pub mod copying;
mod derive;
pub mod dictionary;
pub mod digests;
pub mod elementwise;
pub mod encoding;
pub mod evaluate;
mod extreme_by;
pub mod gather;
pub mod groupby;
pub mod groups;
pub mod join;
pub mod list_sort;
mod lowering;
pub mod made_up;
mod masks;
pub mod nested;
pub mod operators;
mod ordinals;
mod overflow;
pub mod quantiles;
mod ranks;
pub mod readers;
pub mod reading;
pub mod reduce;
pub mod round;
pub mod rows;
pub mod runs;
pub mod scalar;
pub mod scan;
pub mod sequence;
pub mod slice;
pub mod sort;
mod spans;
mod states;
pub mod streaming;
pub mod tables;
pub mod transfer;
pub mod whole_groups;
pub mod window;
mod words;

use warpfold_core::{Column, Result, invalid};

/// The number of rows of a table whose columns all have it.
pub fn table_rows(table: &[Column]) -> Result<usize> {
    let rows = table.first().ok_or_else(|| invalid!("a table needs at least one column"))?.rows();
    match table.iter().position(|column| column.rows() != rows) {
        Some(at) => {
            Err(invalid!("column {at} has {} rows where column 0 has {rows}", table[at].rows()))
        }
        None => Ok(rows),
    }
}

fn column_at<'a>(table: &'a [Column], index: usize, role: &str) -> Result<&'a Column> {
    table
        .get(index)
        .ok_or_else(|| invalid!("{role} column is {index}; use 0 to {}", table.len() - 1))
}
