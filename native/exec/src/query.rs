//! An immutable description of a table, checked as it is built.

use std::path::Path;
use std::sync::Arc;

use warpfold_core::expr::{Field, Rules, Zone};
use warpfold_core::{Backend, Column, Result};
use warpfold_parquet::{Dataset, Typing};

use crate::expr::Expr;
use crate::plan::{
    Files, Planned, Relation, RowGroupReads, Source, Step, SuppliedFile, lower, reads,
};
use crate::report::{OperatorReport, Report};
use crate::schema::check_columns;
use crate::table::NamedTable;

/// Each method gives a new query, or says what is wrong with its arguments. Types, nulls and errors
/// are those of Spark in ANSI mode.
#[derive(Clone, Debug)]
pub struct Query {
    source: Relation,
    /// Kept so that they can be applied again under other rules.
    steps: Vec<Arc<Step>>,
    rules: Rules,
    result: Relation,
}

impl Query {
    pub fn of(table: &NamedTable) -> Self {
        Self::of_columns(table.schema(), table.columns()).expect("a named table has been checked")
    }

    pub(crate) fn of_columns(schema: &[Field], columns: &[Column]) -> Result<Self> {
        check_columns(schema, columns)?;
        Self::new(Source::Table(columns.into()), schema)
    }

    /// Of batches that are handed to it as it runs.
    pub fn input(schema: &[Field]) -> Result<Self> {
        Self::new(Source::Input, schema)
    }

    /// Of a Parquet file, or of a folder of them with `key=value` folders for partitions. The footers
    /// are read now. A run reads only the columns that it uses, and skips what its filters rule out.
    pub fn parquet(path: &Path) -> Result<Self> {
        Self::parquet_as(path, None)
    }

    /// With a schema, a column that a file lacks is null, and a narrower one is widened.
    pub fn parquet_as(path: &Path, schema: Option<Vec<Field>>) -> Result<Self> {
        let dataset = Dataset::open(path)?;
        let schema = schema.unwrap_or_else(|| dataset.fields(Typing::default()));
        Self::new(Source::Parquet(Files::Local(dataset.into())), &schema)
    }

    /// The same of files that only the caller can read. A run asks it for their bytes.
    pub fn supplied_parquet(files: Vec<SuppliedFile>, schema: &[Field]) -> Result<Self> {
        Self::new(Source::Parquet(Files::Supplied(files)), schema)
    }

    fn new(source: Source, schema: &[Field]) -> Result<Self> {
        let source = Relation::new(source, schema)?;
        Ok(Self { result: source.clone(), source, steps: Vec::new(), rules: Rules::default() })
    }

    pub(crate) fn then(&self, step: Step) -> Result<Self> {
        let result = step.apply(&self.result, &self.rules)?;
        let steps = self.steps.iter().cloned().chain([step.into()]).collect();
        Ok(Self { source: self.source.clone(), steps, rules: self.rules.clone(), result })
    }

    /// The zone in which every step, earlier ones too, reads a timestamp. It is UTC unless set.
    pub fn with_time_zone(&self, zone: Zone) -> Result<Self> {
        let rules = Rules { zone, ..self.rules.clone() };
        let apply = |table, step: &Arc<Step>| step.apply(&table, &rules);
        let result = self.steps.iter().try_fold(self.source.clone(), apply)?;
        Ok(Self { rules, result, ..self.clone() })
    }

    /// The rows for which a condition is true.
    pub fn filter(&self, condition: Expr) -> Result<Self> {
        self.then(Step::Filter(condition))
    }

    pub fn select(&self, columns: impl IntoIterator<Item = Expr>) -> Result<Self> {
        self.then(Step::Select(columns.into_iter().collect()))
    }

    /// Adds a column, or replaces the one of that name.
    pub fn with_column(&self, name: &str, value: Expr) -> Result<Self> {
        self.then(Step::WithColumn(name.into(), value))
    }

    pub fn group_by(&self, keys: impl IntoIterator<Item = Expr>) -> GroupedQuery {
        GroupedQuery { input: self.clone(), keys: keys.into_iter().collect() }
    }

    /// One row, even if there are none.
    pub fn aggregate(&self, results: impl IntoIterator<Item = Expr>) -> Result<Self> {
        self.group_by([]).aggregate(results)
    }

    pub fn distinct(&self) -> Result<Self> {
        self.then(Step::Distinct)
    }

    /// Rows that tie keep their order.
    pub fn order_by(&self, order: impl IntoIterator<Item = Expr>) -> Result<Self> {
        self.then(Step::OrderBy(order.into_iter().collect()))
    }

    pub fn limit(&self, rows: usize) -> Result<Self> {
        self.then(Step::Limit(rows))
    }

    pub fn schema(&self) -> Vec<Field> {
        self.result.schema()
    }

    /// The operators, and what a scan skips. [`crate::Execution::report`] adds rows and times.
    pub fn explain(&self) -> Result<Report> {
        let line =
            |of: Planned| OperatorReport { description: of.description, ..Default::default() };
        Ok(Report { operators: self.plan(1)?.into_iter().map(line).collect(), peak_bytes: None })
    }

    /// What a run will ask for of supplied files, in order. It may ask in parts, or skip some.
    pub fn reads(&self, backend: &dyn Backend) -> Result<Vec<RowGroupReads>> {
        let reads = reads(backend, &self.result);
        backend.wait().and(reads)
    }

    pub(crate) fn plan(&self, fetch_bytes: usize) -> Result<Vec<Planned>> {
        lower(&self.result, fetch_bytes)
    }
}

/// A query with the keys of a group-by.
#[derive(Clone, Debug)]
pub struct GroupedQuery {
    input: Query,
    keys: Vec<Expr>,
}

impl GroupedQuery {
    /// The keys and then the results, with a row for each group in no particular order.
    pub fn aggregate(&self, results: impl IntoIterator<Item = Expr>) -> Result<Query> {
        let (keys, results) = (self.keys.clone(), results.into_iter().collect());
        self.input.then(Step::Aggregate { keys, results })
    }
}
