//! Reading and writing Parquet files.
//!
//! ```
//! use warpfold::parquet::{Dataset, Selection, WriteOptions, Writer};
//! # use warpfold::*;
//! # let engine = Engine::new(&Settings::default())?;
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = &folder.path().join("sales.parquet");
//!
//! let table = [engine.upload(&HostColumn::from_values(DType::INT32, &[7, 3]))?];
//! let fields = Writer::fields_of(&["items"], &table)?;
//! engine.write_parquet(path, &fields, &table, &WriteOptions::default())?;
//!
//! let file = Dataset::open(path)?;
//! let read = engine.read_parquet(&file, &Selection::default().request(&file)?)?;
//! assert_eq!(engine.download(&read.columns[0])?.values::<i32>(), [7, 3]);
//! # Ok::<(), Error>(())
//! ```

use std::path::Path;

pub use warpfold_parquet::{
    Batch, Bytes, ChunkedReader, Compression, Dataset, Filter, Footer, Literal, Parsed, Request,
    RowGroup, RowGroupReader, Selection, Split, Step, Typing, WriteOptions, Writer,
};

use warpfold_core::expr::Field;
use warpfold_core::{Column, Result};

use crate::engine::Engine;

impl Engine {
    /// All the rows that the request may need, as one table. Its filter only skips rows in bulk.
    pub fn read_parquet(&self, dataset: &Dataset, request: &Request) -> Result<Batch> {
        self.run([], |backend| warpfold_parquet::read_whole(backend, dataset, request))
    }

    /// Whether [`Self::read_chunk`] has more to give.
    pub fn has_chunk(&self, reader: &mut ChunkedReader) -> Result<bool> {
        self.run([], |backend| reader.has_next(backend))
    }

    /// One or more tables, then `None`. A reader must keep to one engine.
    pub fn read_chunk(&self, reader: &mut ChunkedReader) -> Result<Option<Batch>> {
        self.run([], |backend| reader.next(backend))
    }

    /// For a caller that does its own I/O: see [`RowGroupReader::next`].
    pub fn read_row_group(&self, reader: &mut RowGroupReader, most_rows: usize) -> Result<Step> {
        self.run([], |backend| reader.next(backend, most_rows))
    }

    /// The file takes its name only once it is whole.
    pub fn write_parquet(
        &self,
        path: &Path,
        fields: &[Field],
        table: &[Column],
        options: &WriteOptions,
    ) -> Result<()> {
        self.run(table, |backend| {
            let mut writer = Writer::create(path, fields, options)?;
            writer.write(backend, table)?;
            writer.finish(backend)
        })
    }
}
