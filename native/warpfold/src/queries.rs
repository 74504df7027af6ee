//! Running queries.

use std::path::Path;
use std::sync::Arc;

use warpfold_core::expr::Field;
use warpfold_core::invalid;
use warpfold_exec::{
    Execution, NamedTable, Next, Output, Query, RowGroupReads, RunOptions, SharedTable,
};
use warpfold_parquet::WriteOptions;

use crate::spilling::Spilling;
use crate::{Account, Column, Engine, Error, Result};

impl Engine {
    /// Names some columns, each of the type that admits whatever it can hold.
    pub fn named_table<'a>(
        &self,
        columns: impl IntoIterator<Item = (&'a str, Column)>,
    ) -> Result<NamedTable> {
        let columns = columns.into_iter().map(|(name, column)| (name.into(), column)).collect();
        NamedTable::new(self.account().backend, columns)
    }

    /// The columns must be stored as the schema says.
    pub fn typed_table(&self, schema: Vec<Field>, columns: Vec<Column>) -> Result<NamedTable> {
        NamedTable::with_schema(self.account().backend, schema, columns)
    }

    /// Indexes a table by some of its columns, once for all the joins that will build it.
    pub fn share(
        &self,
        table: &NamedTable,
        keys: &[&str],
        nulls_equal: bool,
    ) -> Result<SharedTable> {
        self.run([], |backend| SharedTable::new(backend, table, keys, nulls_equal))
    }

    /// Starts a query, which then runs on the thread that calls [`Execution::next`].
    pub fn execute(&self, query: &Query, options: &RunOptions) -> Result<Execution> {
        let Account { backend, spilling } = self.account();
        let Spilling { host, directory } = &*spilling;
        Execution::create(&*backend, query, options, Arc::clone(host), directory.clone())
    }

    /// The bytes that a query of supplied files will ask for, so that they can be fetched early.
    pub fn reads(&self, query: &Query) -> Result<Vec<RowGroupReads>> {
        query.reads(&*self.account().backend)
    }

    /// The whole result of a query.
    ///
    /// ```
    /// use warpfold::query::{Query, Value, col, count};
    /// # use warpfold::*;
    /// # let engine = Engine::new(&Settings::default())?;
    /// let sales = engine.named_table([
    ///     ("shop", engine.upload(&HostColumn::from_strings(["north", "south", "north"]))?),
    ///     ("units", engine.upload(&HostColumn::from_values(DType::INT32, &[3, 1, 4]))?),
    /// ])?;
    /// let best = Query::of(&sales)
    ///     .group_by([col("shop")])
    ///     .aggregate([col("units").sum().alias("units"), count()])?
    ///     .order_by([col("units").desc()])?
    ///     .limit(1)?;
    /// let row = [Value::Text("north".into()), Value::Integer(7), Value::Integer(2)];
    /// assert_eq!(engine.collect(&best)?.rows()?, [row]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn collect(&self, query: &Query) -> Result<NamedTable> {
        self.collect_from(query, [])
    }

    /// The same for a [`Query::input`], which takes as many of these batches as it needs. They may
    /// come from [`Self::import_arrow_batch`].
    pub fn collect_from(
        &self,
        query: &Query,
        batches: impl IntoIterator<Item = Result<Vec<Column>>>,
    ) -> Result<NamedTable> {
        let whole = self.run_to_end(query, Output::Whole, &mut batches.into_iter())?;
        whole.ok_or_else(|| Error::Internal("a query gave no result".into()))
    }

    /// Writes the result of a query, which need not fit in memory. A failure leaves no file.
    pub fn write_query(&self, query: &Query, path: &Path, options: &WriteOptions) -> Result<()> {
        let output = Output::Parquet(path.into(), options.clone());
        self.run_to_end(query, output, &mut std::iter::empty()).map(drop)
    }

    fn run_to_end(
        &self,
        query: &Query,
        output: Output,
        batches: &mut dyn Iterator<Item = Result<Vec<Column>>>,
    ) -> Result<Option<NamedTable>> {
        if query.inputs() > 1 {
            return Err(invalid!("this query takes the batches of several sources; use execute"));
        }
        let mut execution = self.execute(query, &RunOptions { output, ..RunOptions::default() })?;
        loop {
            match execution.next()? {
                Next::Batch(table) => return Ok(Some(table)),
                Next::Input => execution.push(batches.next().transpose()?.as_deref())?,
                Next::Ranges(_) => {
                    return Err(invalid!("this query needs its bytes supplied; use execute"));
                }
                Next::Pending => {}
                Next::Done => return Ok(None),
            }
        }
    }
}
