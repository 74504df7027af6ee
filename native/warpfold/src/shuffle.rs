//! The two ends of a shuffle between processes.

pub use warpfold_exec::shuffle::{Partitioned, RecordBytes, RecordColumn, Route};
use warpfold_exec::shuffle::{partition, write_records};

use crate::{Column, Engine, Result};

impl Engine {
    /// Arranges a table's rows by the partitions that Spark would send them to.
    pub fn partition(&self, table: &[Column], by: Route, partitions: usize) -> Result<Partitioned> {
        let keys = match by {
            Route::Hash(keys) => keys,
            Route::Numbers(numbers) => std::slice::from_ref(numbers),
        };
        self.run(table.iter().chain(keys), |backend| partition(backend, table, by, partitions))
    }

    /// Lends `take` a compressed record of each part, which a [`RecordColumn`] reads.
    pub fn write_records(
        &self,
        table: &Partitioned,
        take: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        self.run(&table.columns, |backend| write_records(backend, table, take))
    }
}
