//! An immutable description of a table, checked as it is built.

use std::path::Path;
use std::sync::Arc;

use warpfold_core::expr::{Field, Rules, Zone};
use warpfold_core::{Backend, Column, Result};
use warpfold_parquet::{Dataset, Typing};

use crate::expr::Expr;
use crate::indexed::SharedTable;
use crate::join::Join;
use crate::plan::{
    Files, Planned, Relation, RowGroupReads, Source, Step, SuppliedFile, join, lower, reads,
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
    steps: Vec<Arc<Applied>>,
    rules: Rules,
    /// Otherwise it takes that of a query that joins it.
    has_zone: bool,
    result: Relation,
}

#[derive(Debug)]
enum Applied {
    Step(Step),
    Join(Query, Join),
}

impl Applied {
    fn apply(&self, input: &Relation, rules: &Rules, has_zone: bool) -> Result<Relation> {
        match self {
            Self::Step(step) => step.apply(input, rules),
            Self::Join(right, how) if has_zone && !right.has_zone => {
                join(input, &right.with_time_zone(rules.zone.clone())?.result, how, rules)
            }
            Self::Join(right, how) => join(input, &right.result, how, rules),
        }
    }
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
        Self::new(Source::Input { has_plain_times: false }, schema)
    }

    /// The same for the Spark plugin, whose dates and timestamps are plain integers.
    pub(crate) fn plain_input(schema: &[Field]) -> Result<Self> {
        Self::new(Source::Input { has_plain_times: true }, schema)
    }

    /// Its rows are in no particular order. A join that builds just this, on its keys in their order,
    /// uses its index.
    pub fn of_shared(table: &SharedTable) -> Self {
        let source = Source::Shared(Arc::clone(&table.rows));
        Self::new(source, &table.schema).expect("a named table has been checked")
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
        let (steps, rules) = (Vec::new(), Rules::default());
        Ok(Self { result: source.clone(), source, steps, rules, has_zone: false })
    }

    pub(crate) fn then(&self, step: Step) -> Result<Self> {
        self.after(Applied::Step(step))
    }

    fn after(&self, step: Applied) -> Result<Self> {
        let result = step.apply(&self.result, &self.rules, self.has_zone)?;
        let steps = self.steps.iter().cloned().chain([step.into()]).collect();
        Ok(Self { source: self.source.clone(), steps, rules: self.rules.clone(), result, ..*self })
    }

    /// The zone in which every step, earlier ones too, reads a timestamp. It is UTC unless set. It
    /// holds for the queries that this one joins, unless they have their own.
    pub fn with_time_zone(&self, zone: Zone) -> Result<Self> {
        let rules = Rules { zone, ..self.rules.clone() };
        let apply = |table, step: &Arc<Applied>| step.apply(&table, &rules, true);
        let result = self.steps.iter().try_fold(self.source.clone(), apply)?;
        Ok(Self { rules, result, has_zone: true, ..self.clone() })
    }

    /// Has this query's columns and then the right's, whose names must differ, with its rows in no
    /// particular order. A semi, anti or existence join has none of the right's.
    pub fn join(&self, right: &Self, how: Join) -> Result<Self> {
        self.after(Applied::Join(right.clone(), how))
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
        let line = |Planned { description, depth, .. }| OperatorReport {
            description,
            depth,
            ..Default::default()
        };
        Ok(Report { operators: self.plan(1)?.into_iter().map(line).collect(), peak_bytes: None })
    }

    /// What a run will ask for of supplied files, in order. It may ask in parts, or skip some.
    pub fn reads(&self, backend: &dyn Backend) -> Result<Vec<RowGroupReads>> {
        let reads = reads(backend, &self.result);
        backend.wait().and(reads)
    }

    /// How many sources take batches. They are numbered in the order written, from the left.
    pub fn inputs(&self) -> usize {
        self.result.inputs()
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
