//! Grouping by key.
//!
//! Keys become a few words each ([`packed`], [`general`]), and each thread's [`table`] turns words
//! into dense ids. A table that is full, or done, becomes a [`run`], and the runs are merged by
//! radix partition in parallel.

mod fold;
mod general;
mod hash;
mod ids;
mod keys;
mod packed;
mod plan;
mod run;
mod table;

use warpfold_core::{Column, DType, Result};

pub use self::fold::{explain, fold_by_key};
pub use self::ids::group_ids;
pub use self::plan::STRATEGIES;
use self::table::Table;
use crate::CpuBackend;
use crate::array::Array;
use crate::workers::split_by_lengths;

/// A row of each group of each table, in order.
fn representatives(cpu: &CpuBackend, tables: &[&Table]) -> Result<Column> {
    let groups = tables.iter().map(|table| table.groups());
    let mut rows = Array::zeroed(&cpu.memory, groups.clone().sum())?;
    cpu.workers.each(
        rows.len(),
        split_by_lengths(&mut rows, groups).zip(tables),
        |(rows, table)| {
            rows.copy_from_slice(table.representatives());
        },
    );
    Ok(Column::fixed(DType::INT32, rows.into_buffer(), None))
}
