//! The operations, bound to one backend.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use warpfold_core::buffer::Location;
use warpfold_core::{Backend, invalid};
use warpfold_ops::window::{self, Windows};
use warpfold_ops::{
    cast, copying, elementwise, encoding, evaluate, groupby, list_sort, nested, round, rows,
    scalar, sequence, slice, sort, transfer,
};

use crate::copier::Copier;
use crate::expr::Expr;
use crate::spilling::Spilling;
use crate::{
    Account, BitCount, Column, DType, Explanation, GroupBy, Grouped, HostColumn, Memory,
    OnOverflow, OrderBy, PartSink, PartSource, Result, RoundMode, Sequence, Settings, Shape,
    startup,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackendKind {
    Gpu,
    Cpu,
}

/// A started backend. Any number of threads may share one, and a call's work is complete when it
/// returns. A table is a slice of columns of equal length.
pub struct Engine {
    /// Of the calls that are made in no other.
    pub(crate) own: Account,
    reason: String,
    pub(crate) copier: Copier,
}

impl Engine {
    pub fn new(settings: &Settings) -> Result<Self> {
        let (backend, reason) = startup::start(settings)?;
        let spilling = Spilling::new(settings, backend.location());
        let copier = Copier::new(startup::threads(settings), backend.location());
        let own = Account { backend: backend.into(), spilling: Arc::new(spilling) };
        let engine = Self { own, reason, copier };
        log::info!("{}", engine.describe());
        Ok(engine)
    }

    pub fn backend(&self) -> BackendKind {
        match self.own.backend.location() {
            Location::Host => BackendKind::Cpu,
            Location::Device(_) => BackendKind::Gpu,
        }
    }

    /// One line on the device and why it was chosen.
    pub fn describe(&self) -> String {
        format!("{}; chosen because {}", self.own.backend.describe(), self.reason)
    }

    pub fn memory(&self) -> &Memory {
        self.own.backend.memory()
    }

    /// The names that [`crate::GroupByOptions::strategy`] takes on this backend.
    pub fn strategies(&self) -> &'static [&'static str] {
        self.own.backend.strategies()
    }

    /// Makes a column from chunks that `source` writes straight into the backend's memory.
    pub fn import(&self, shape: Shape, source: &mut PartSource) -> Result<Column> {
        self.import_parent(shape, &[], source)
    }

    /// As [`Self::import`], for a struct of these fields or a list of these elements too.
    pub fn import_parent(
        &self,
        shape: Shape,
        children: &[Column],
        source: &mut PartSource,
    ) -> Result<Column> {
        self.run(children, |backend| transfer::import(backend, shape, children, source))
    }

    /// Copies on several threads. One thread cannot keep up with a GPU's link, so this is the way
    /// to fill the chunks of [`Self::import`] and empty those of [`Self::export`].
    ///
    /// # Panics
    /// If the lengths differ.
    pub fn copy_bytes(&self, from: &[u8], into: &mut [u8]) {
        self.copier.copy(from, into);
    }

    /// The form in which a column is exported; [`Shape::of`] it gives the size of each part.
    pub fn compact(&self, column: &Column) -> Result<Column> {
        self.run([column], |backend| transfer::compact(backend, column))
    }

    /// Hands the parts of the column's compact form to `sink`, in chunks. Its
    /// [`Self::children`] are exported on their own.
    pub fn export(&self, column: &Column, sink: &mut PartSink) -> Result<()> {
        self.run([column], |backend| transfer::export(backend, column, sink))
    }

    pub fn upload(&self, host: &HostColumn) -> Result<Column> {
        let children = host.children().iter().map(|child| self.upload(child));
        self.import_parent(
            host.shape(),
            &children.collect::<Result<Vec<_>>>()?,
            &mut |part, at, chunk| {
                self.copy_bytes(&host.part(part)[at..at + chunk.len()], chunk);
                Ok(())
            },
        )
    }

    /// A dictionary comes back decoded.
    pub fn download(&self, column: &Column) -> Result<HostColumn> {
        let column = self.compact(column)?;
        let children = column.stored_children().iter().map(|child| self.download(child));
        let mut host = HostColumn::zeroed(Shape::of(&column), children.collect::<Result<_>>()?);
        self.export(&column, &mut |part, at, chunk| {
            self.copy_bytes(chunk, &mut host.part_mut(part)[at..at + chunk.len()]);
            Ok(())
        })?;
        Ok(host)
    }

    /// Counted at the first call, and kept with the column.
    pub fn null_count(&self, column: &Column) -> Result<usize> {
        self.run([column], |backend| column.null_count(backend))
    }

    /// Shares the column's data.
    pub fn slice(&self, column: &Column, rows: Range<usize>) -> Result<Column> {
        self.run([column], |backend| slice::slice(backend, column, rows))
    }

    /// Always copies, so one column alone gives a copy that holds no more than its own rows.
    pub fn concatenate(&self, columns: &[Column]) -> Result<Column> {
        self.run(columns, |backend| copying::concatenate(backend, columns))
    }

    /// A struct without nulls. Shares the fields' data.
    pub fn make_struct(&self, rows: usize, fields: &[Column]) -> Result<Column> {
        self.run(fields, |backend| nested::make_struct(backend, rows, fields, None))
    }

    /// Row `i` holds the elements from INT32 `offsets[i]` up to `offsets[i + 1]`. Shares their data.
    pub fn make_list(&self, offsets: &Column, elements: &Column) -> Result<Column> {
        self.run([offsets, elements], |backend| nested::make_list(backend, offsets, elements))
    }

    /// A struct's fields, or the elements of a list's own rows; nothing for other columns. What
    /// they hold under the parent's nulls is arbitrary.
    pub fn children(&self, column: &Column) -> Result<Vec<Column>> {
        self.run([column], |backend| nested::children(backend, column))
    }

    /// The bytes that a column's own rows take, with their children or their whole dictionary.
    pub fn memory_size(&self, column: &Column) -> Result<usize> {
        self.run([column], |backend| nested::memory_size(backend, column))
    }

    /// The INT32 bounds of each row among a list's [`Self::children`].
    pub fn list_offsets(&self, column: &Column) -> Result<Column> {
        self.run([column], |backend| nested::list_offsets(backend, column))
    }

    /// `rows` copies of the one row of `value`.
    pub fn repeat(&self, value: &Column, rows: usize) -> Result<Column> {
        self.run([value], |backend| copying::repeat(backend, value, rows))
    }

    pub fn sequence(&self, dtype: DType, sequence: Sequence, rows: usize) -> Result<Column> {
        self.run([], |backend| sequence::sequence(backend, dtype, sequence, rows))
    }

    pub fn is_null(&self, column: &Column) -> Result<Column> {
        self.run([column], |backend| elementwise::is_null(backend, column))
    }

    /// Puts the one row of `value` in place of each null.
    pub fn replace_nulls(&self, column: &Column, value: &Column) -> Result<Column> {
        self.run([column, value], |backend| scalar::replace_nulls(backend, column, value))
    }

    /// Fails with [`crate::Error::Arithmetic`] if `to` is a decimal that a value does not fit.
    pub fn cast(&self, column: &Column, to: DType) -> Result<Column> {
        self.cast_with(column, to, OnOverflow::Fail)
    }

    /// `on_overflow` is for casts to a decimal. The others are Java's, and wrap or saturate.
    pub fn cast_with(&self, column: &Column, to: DType, on_overflow: OnOverflow) -> Result<Column> {
        self.run([column], |backend| cast::cast_with(backend, column, to, on_overflow))
    }

    /// The result is accepted wherever its values are. No other operation but `slice` returns a
    /// dictionary.
    pub fn dictionary_encode(&self, column: &Column) -> Result<Column> {
        self.run([column], |backend| encoding::encode(backend, column))
    }

    pub fn round(
        &self,
        column: &Column,
        places: i32,
        mode: RoundMode,
        on_overflow: OnOverflow,
    ) -> Result<Column> {
        self.run([column], |backend| round::round(backend, column, places, mode, on_overflow))
    }

    pub fn count_bits(&self, column: &Column, count: BitCount) -> Result<Column> {
        self.run([column], |backend| elementwise::count_bits(backend, column, count))
    }

    /// The INT32 rows of the table in stable sorted order.
    pub fn sort_order(&self, table: &[Column], order: &[OrderBy]) -> Result<Column> {
        self.run(table, |backend| sort::sort_order(backend, table, order))
    }

    pub fn order_by(&self, table: &[Column], order: &[OrderBy]) -> Result<Vec<Column>> {
        self.run(table, |backend| sort::order_by(backend, table, order))
    }

    /// Sorts the elements of each list. Those that tie keep their order.
    pub fn sort_lists(
        &self,
        lists: &Column,
        descending: bool,
        null_smallest: bool,
    ) -> Result<Column> {
        self.run([lists], |backend| {
            list_sort::sort_lists(backend, lists, descending, null_smallest)
        })
    }

    /// The table's rows at integer `indices`. A negative one counts from the end; one that is null
    /// or out of range gives nulls.
    pub fn gather(&self, table: &[Column], indices: &Column) -> Result<Vec<Column>> {
        self.run(table.iter().chain([indices]), |backend| rows::gather(backend, table, indices))
    }

    /// The table's rows at which the BOOL8 `mask` is valid and true.
    pub fn filter(&self, table: &[Column], mask: &Column) -> Result<Vec<Column>> {
        self.run(table.iter().chain([mask]), |backend| rows::filter(backend, table, mask))
    }

    /// The table's rows at which a boolean is valid and true.
    pub fn filter_by(&self, table: &[Column], predicate: &Expr) -> Result<Vec<Column>> {
        self.run(table, |backend| rows::filter_by(backend, table, predicate))
    }

    /// As [`Self::filter_by`], for only these of the table's columns.
    pub fn filter_columns(
        &self,
        table: &[Column],
        predicate: &Expr,
        columns: &[usize],
    ) -> Result<Vec<Column>> {
        self.run(table, |backend| rows::filter_columns(backend, table, predicate, columns))
    }

    /// A column for each expression, all computed in one pass over the table. Fails with
    /// [`crate::Error::Arithmetic`] at the lowest row that has an error.
    pub fn evaluate(&self, table: &[Column], exprs: &[Expr]) -> Result<Vec<Column>> {
        self.run(table, |backend| evaluate::evaluate(backend, table, exprs))
    }

    pub fn group_by(&self, table: &[Column], request: &GroupBy) -> Result<Grouped> {
        self.run(table, |backend| groupby::group_by_announced(backend, table, request))
    }

    /// The strategy that [`Self::group_by`] would start with, the groups it expects, and why.
    pub fn explain(&self, table: &[Column], request: &GroupBy) -> Result<Explanation> {
        self.run(table, |backend| groupby::explain(backend, table, request))
    }

    /// A column for each aggregation, with a row for each of the table's.
    pub fn windows(&self, table: &[Column], request: &Windows) -> Result<Vec<Column>> {
        self.run(table, |backend| window::windows(backend, table, request))
    }

    pub(crate) fn run<'a, T>(
        &self,
        inputs: impl IntoIterator<Item = &'a Column>,
        operation: impl FnOnce(&dyn Backend) -> Result<T>,
    ) -> Result<T> {
        let backend = self.account().backend;
        let home = backend.location();
        if let Some(other) = inputs.into_iter().filter_map(Column::location).find(|&at| at != home)
        {
            return Err(invalid!(
                "a column is in {other:?} memory; this engine works in {home:?} memory"
            ));
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| operation(&*backend)));
        // An operation that failed or panicked may have work in flight too, which reads the inputs.
        let finished = backend.wait();
        let value = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        finished.map(|()| value)
    }
}
