//! Joins: a table for each strategy, and the pairs of rows that match.

mod atomics;
mod dense;
mod general;
mod hashed;
mod marks;
mod pairs;
mod probe;

use std::ops::Range;

use warpfold_core::fold::Keys;
use warpfold_core::join::{JoinPlan, JoinStrategy, JoinTable, Joining, Pairing, RowMarks};
use warpfold_core::{Buffer, Column, Result};

use self::probe::with_word;
use crate::cpu::CpuBackend;

impl Joining for CpuBackend {
    fn integer_range(&self, column: &Column) -> Result<Option<(i64, i64)>> {
        with_word!(column, T => dense::range::<T>(self, column))
    }

    fn build_table(&self, keys: Keys, plan: JoinPlan) -> Result<JoinTable> {
        let key = &keys.columns[0];
        let (distinct, [slots, extra]) = match plan.strategy {
            JoinStrategy::Direct => with_word!(key, T => dense::build_direct::<T>(self, key, plan)),
            JoinStrategy::Bitmap => with_word!(key, T => dense::build_bitmap::<T>(self, key, plan)),
            JoinStrategy::Hash => with_word!(key, T => hashed::build::<T>(self, key)),
            JoinStrategy::General => general::build(self, keys),
        }?;
        Ok(JoinTable::new(plan, keys.columns, distinct, [slots, extra]))
    }

    fn look_up(&self, table: &JoinTable, keys: &[Column]) -> Result<Column> {
        let key = &keys[0];
        match table.plan.strategy {
            JoinStrategy::Direct => {
                with_word!(key, T => dense::probe_direct::<T>(self, table, key))
            }
            JoinStrategy::Bitmap => {
                with_word!(key, T => dense::probe_bitmap::<T>(self, table, key))
            }
            JoinStrategy::Hash => with_word!(key, T => hashed::probe::<T>(self, table, key)),
            JoinStrategy::General => general::probe(self, table, keys),
        }
    }

    fn count_pairs(&self, pairing: &Pairing) -> Result<Buffer> {
        pairs::count(self, pairing)
    }

    fn list_pairs(&self, of: &Pairing, starts: &Buffer, pairs: Range<u64>) -> Result<[Column; 2]> {
        pairs::list(self, of, starts.host(), pairs)
    }

    fn row_marks(&self, rows: usize) -> Result<Box<dyn RowMarks>> {
        Ok(Box::new(marks::Marks::new(&self.memory, rows)?))
    }
}
