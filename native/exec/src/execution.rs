//! A running plan.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use warpfold_core::buffer::Location;
use warpfold_core::dtype::Family;
use warpfold_core::expr::Field;
use warpfold_core::host::array::Array;
use warpfold_core::{Backend, Column, Error, Memory, Result, invalid};
use warpfold_ops::cast::cast;
use warpfold_ops::transfer::host_ledger;
use warpfold_parquet::Bytes;

use crate::dry_run::QueryDryRun;
use crate::indexed::IndexedRows;
use crate::operators::{
    Context, FileRange, Inbox, Metrics, Operator, Output, Poll, Progress, Pushed, Spilling, build,
    fetch_bytes,
};
use crate::plan::{Detail, Op, Source};
use crate::query::Query;
use crate::report::{OperatorReport, Report};
use crate::schema::{check_columns, with_times};
use crate::table::{NamedTable, check_location};

/// A call returns at the first chance after this long, so that its caller can look around.
const TURN: Duration = Duration::from_millis(20);
/// And after it has read this part of its source.
const PROGRESS_STEPS: u64 = 10;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunOptions {
    /// The most bytes of the backend's memory that the plan and its results may take. The engine's
    /// limit holds as well.
    pub memory_limit: Option<usize>,
    pub output: Output,
    /// An aggregate's sums and means of floats have the same bits for any order of the rows, on any
    /// backend. A window's do not.
    pub reproducible_sums: bool,
}

#[derive(Debug)]
pub enum Next {
    Batch(NamedTable),
    /// Call [`Execution::push`] with a batch of [`Execution::wanted_input`], and ask again.
    Input,
    /// Call [`Execution::supply`], and ask again. They may be fetched side by side.
    Ranges(Vec<FileRange>),
    /// Some work was done. Ask again.
    Pending,
    Done,
}

/// Stops a running plan, from any thread.
#[derive(Clone, Debug, Default)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// The call in progress, or else the next, fails with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }
}

/// A call that is refused for its arguments changes nothing. After any other error everything is
/// freed, and each later call returns that error. The exception is a shortage in a prepaid ledger
/// that lost no row: the call can be made again once there is more room. Dropping it closes it.
pub struct Execution {
    /// `None` once it has ended.
    root: Result<Option<Box<dyn Operator>>>,
    /// It counts in the plan's own ledger.
    backend: Arc<dyn Backend>,
    schema: Vec<Field>,
    /// The schema of each source that takes batches, and whether its times come as integers.
    inputs: Vec<(Vec<Field>, bool)>,
    /// Kept until its work is complete, since another thread may hold the only other reference.
    shared: Vec<Arc<IndexedRows>>,
    /// Of a plan on a device.
    dry_run: Option<Arc<QueryDryRun>>,
    inbox: Inbox,
    /// The ranges that have not been supplied.
    asked: Vec<FileRange>,
    total_rows: Option<u64>,
    canceller: Canceller,
    /// With their depths.
    descriptions: Vec<(String, usize)>,
    metrics: Vec<Arc<Metrics>>,
    /// Those of the sources that are read.
    sources: Vec<Arc<Metrics>>,
    peak_bytes: usize,
    may_get_room: bool,
}

impl Execution {
    /// Operators spill to the host while `host` has room, and then to files in `directory`.
    pub fn create(
        backend: &dyn Backend,
        query: &Query,
        options: &RunOptions,
        host: Arc<Memory>,
        directory: PathBuf,
    ) -> Result<Self> {
        let may_get_room = backend.memory().is_prepaid();
        let ledger = backend.memory().child(options.memory_limit.unwrap_or(usize::MAX));
        let backend = backend.with_ledger(ledger);
        let mut plan = query.plan(fetch_bytes(&*backend))?;
        let dry_run = (backend.location() != Location::Host)
            .then(|| Arc::new(QueryDryRun::new(query, &plan, options.reproducible_sums)));
        let expecting = dry_run.as_ref().and_then(|of| backend.expecting(Arc::downgrade(of) as _));
        let backend = Arc::<dyn Backend>::from(expecting.unwrap_or(backend));
        for planned in &mut plan {
            if let Op::Aggregate(aggregate) = &mut planned.op {
                aggregate.reproducible_sums = options.reproducible_sums;
            }
        }
        let metrics: Vec<Arc<Metrics>> = plan.iter().map(|_| Arc::default()).collect();
        let mut inputs = vec![Default::default(); query.inputs()];
        let (mut shared, mut sources, mut total_rows) = (Vec::new(), Vec::new(), Some(0_u64));
        for (planned, metrics) in plan.iter().zip(&metrics) {
            let rows = match (&planned.op, &planned.detail) {
                (Op::Source(Source::Table(table)), _) => {
                    check_location(&*backend, table)?;
                    Some(table[0].rows() as u64)
                }
                (Op::Source(Source::Shared(rows)), _) => {
                    check_location(&*backend, &rows.batch.columns())?;
                    shared.push(Arc::clone(rows));
                    continue;
                }
                (&Op::Source(Source::Input { has_plain_times }), &Detail::Input(input)) => {
                    inputs[input] = (planned.slots.clone(), has_plain_times);
                    None
                }
                (_, Detail::Scan(scan)) => Some(scan.rows()),
                _ => continue,
            };
            sources.push(Arc::clone(metrics));
            total_rows = total_rows.zip(rows).map(|(total, rows)| total.saturating_add(rows));
        }
        let spilling = Spilling { host, directory: Some(directory) };
        let root = build(&*backend, &plan, &metrics, &spilling, &options.output, None);
        backend.wait()?;
        Ok(Self {
            root: Ok(Some(root?)),
            backend,
            schema: query.schema(),
            inbox: Inbox {
                inputs: inputs.iter().map(|_| Pushed::default()).collect(),
                ..Inbox::default()
            },
            inputs,
            shared,
            dry_run,
            asked: Vec::new(),
            total_rows,
            canceller: Canceller::default(),
            descriptions: plan
                .into_iter()
                .map(|planned| (planned.description, planned.depth))
                .collect(),
            metrics,
            sources,
            peak_bytes: 0,
            may_get_room,
        })
    }

    /// Which of the query's [`Query::inputs`] the next batch is for: 0 until it has asked for any.
    pub fn wanted_input(&self) -> usize {
        self.inbox.wanted
    }

    /// Takes a batch for that [`Query::input`], or `None` after the last. It may keep the columns. A
    /// decimal may be stored in any width, and a timestamp in any unit.
    pub fn push(&mut self, batch: Option<&[Column]>) -> Result<()> {
        self.root.as_ref().map_err(Error::clone)?;
        let input = self.inputs.iter().zip(&mut self.inbox.inputs).nth(self.inbox.wanted);
        let Some(((schema, has_plain_times), pushed)) = input.filter(|(_, of)| !of.has_ended)
        else {
            return Err(Error::InvalidState("this query takes no more batches".into()));
        };
        let Some(batch) = batch else {
            pushed.has_ended = true;
            return Ok(());
        };
        check_location(&*self.backend, batch)?;
        let batch = if *has_plain_times { with_times(schema, batch) } else { batch.into() };
        let convert = |(at, column): (usize, &Column)| {
            let (from, to) =
                (column.dtype(), schema.get(at).map_or(column.dtype(), |of| of.ty.dtype()));
            let converts = matches!(from.family(), Family::Decimal | Family::Timestamp);
            match converts
                && from != to
                && (from.family(), from.scale()) == (to.family(), to.scale())
            {
                true => cast(&*self.backend, column, to),
                false => Ok(column.clone()),
            }
        };
        let columns = batch.iter().enumerate().map(convert).collect::<Result<Vec<_>>>();
        self.backend.wait()?;
        let columns = columns?;
        check_columns(schema, &columns)?;
        self.dry_run.iter().for_each(|of| of.note_pushed(self.inbox.wanted, &columns));
        pushed.batches.push_back(columns);
        Ok(())
    }

    /// Takes the bytes of each of the last [`Next::Ranges`], in order.
    pub fn supply(&mut self, parts: Vec<Bytes>) -> Result<()> {
        self.root.as_ref().map_err(Error::clone)?;
        let wanted: Vec<_> = self.asked.iter().map(|of| of.bytes.end - of.bytes.start).collect();
        let found: Vec<_> = parts.iter().map(|part| part.len() as u64).collect();
        if found != wanted {
            return Err(invalid!("the parts have {found:?} bytes; the query asked for {wanted:?}"));
        }
        self.asked.clear();
        self.inbox.parts.extend(parts);
        Ok(())
    }

    /// As [`Self::supply`], with buffers that `fill` is lent in turn. On the CPU they count against
    /// the plan's limit.
    pub fn supply_with(
        &mut self,
        mut fill: impl FnMut(usize, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let part = |(at, range): (usize, &FileRange)| {
            let len = (range.bytes.end - range.bytes.start) as usize;
            let mut bytes = Array::for_overwrite(host_ledger(&*self.backend), len)?;
            fill(at, &mut bytes).map(|()| Bytes::from_owner(bytes))
        };
        let parts = self.asked.iter().enumerate().map(part).collect::<Result<_>>()?;
        self.supply(parts)
    }

    #[expect(clippy::should_implement_trait, reason = "it gives more than items")]
    pub fn next(&mut self) -> Result<Next> {
        let (backend, schema, start) =
            (Arc::clone(&self.backend), self.schema.clone(), Instant::now());
        let metrics = self.metrics.clone();
        let sources = self.sources.clone();
        let stride = self.total_rows.map_or(u64::MAX, |total| total / PROGRESS_STEPS);
        let far = rows_read(&sources).saturating_add(stride);
        let (may_get_room, mut shortage) = (self.may_get_room, None);
        let (mut dry_run, total_rows) = (self.dry_run.take(), self.total_rows.unwrap_or(u64::MAX));
        let next = self.step(|root, context| {
            loop {
                // The plan may need the memory of a table that it has read.
                dry_run.take_if(|of| of.holds_tables && rows_read(&sources) >= total_rows);
                if context.cancelled.load(Relaxed) {
                    return Err(Error::Cancelled);
                }
                match root.next(context)? {
                    Poll::Batch(batch) => {
                        return NamedTable::with_schema(backend, schema, batch.columns())
                            .map(Next::Batch);
                    }
                    Poll::Pending if start.elapsed() < TURN && rows_read(&sources) <= far => {}
                    Poll::Pending => return Ok(Next::Pending),
                    Poll::Ranges(ranges) => return Ok(Next::Ranges(ranges)),
                    Poll::Input => return Ok(Next::Input),
                    Poll::Short(error) if spill(root, context.backend, &metrics)? == 0 => {
                        shortage = may_get_room.then(|| error.clone());
                        return if may_get_room { Ok(Next::Pending) } else { Err(error) };
                    }
                    Poll::Short(_) => {}
                    Poll::Done => return Ok(Next::Done),
                }
            }
        })?;
        self.dry_run = dry_run;
        match &next {
            Some(Next::Done) => self.close(),
            Some(Next::Ranges(ranges)) => self.asked.clone_from(ranges),
            _ => {}
        }
        shortage.map_or(Ok(next.unwrap_or(Next::Done)), Err)
    }

    /// Moves what it can out of the backend's memory, and says how many bytes it wrote.
    pub fn spill(&mut self) -> Result<u64> {
        let metrics = self.metrics.clone();
        Ok(self.step(|root, context| spill(root, context.backend, &metrics))?.unwrap_or(0))
    }

    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Frees all but the batches that it has given. Its report stays.
    pub fn close(&mut self) {
        self.inbox.clear();
        self.shared.clear();
        self.dry_run = None;
        self.root.iter_mut().for_each(|root| *root = None);
    }

    /// The plan's own ledger, which counts its results too until they are dropped.
    pub fn memory(&self) -> &Memory {
        self.backend.memory()
    }

    pub fn progress(&self) -> Progress {
        Progress { rows: rows_read(&self.sources), total_rows: self.total_rows }
    }

    pub fn report(&self) -> Report {
        let line = |((text, depth), of): (&(String, usize), &Arc<Metrics>)| OperatorReport {
            description: of
                .choice
                .get()
                .map_or_else(|| text.clone(), |choice| format!("{text}; {choice}")),
            depth: *depth,
            rows: of.rows.load(Relaxed),
            time: Duration::from_nanos(of.nanos.load(Relaxed)),
            spilled_bytes: of.spilled_bytes.load(Relaxed),
        };
        let operators = self.descriptions.iter().zip(&self.metrics).map(line).collect();
        Report { operators, peak_bytes: Some(self.peak_bytes) }
    }

    /// `None` if the plan has ended. Its work is complete when this returns.
    fn step<T>(
        &mut self,
        work: impl FnOnce(&mut dyn Operator, &mut Context) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(root) = self.root.as_mut().map_err(|error| error.clone())? else {
            return Ok(None);
        };
        let (backend, cancelled) = (&*self.backend, &*self.canceller.0);
        let mut context = Context { backend, cancelled, inbox: &mut self.inbox };
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut **root, &mut context)));
        // A step that failed or panicked may have work in flight too.
        let finished = backend.wait();
        self.peak_bytes = self.peak_bytes.max(backend.memory().take_peak());
        let outcome = outcome.unwrap_or_else(|panic| {
            self.root = Err(Error::InvalidState("this query met an internal error".into()));
            resume_unwind(panic)
        });
        outcome.and_then(|value| finished.map(|()| Some(value))).map_err(|error| {
            let error = without_row(error);
            self.root = Err(error.clone());
            self.inbox.clear();
            self.shared.clear();
            self.dry_run = None;
            error
        })
    }
}

fn rows_read(sources: &[Arc<Metrics>]) -> u64 {
    sources.iter().map(|of| of.rows.load(Relaxed) + of.skipped_rows.load(Relaxed)).sum()
}

fn spill(root: &mut dyn Operator, backend: &dyn Backend, metrics: &[Arc<Metrics>]) -> Result<u64> {
    let written = || metrics.iter().map(|of| of.spilled_bytes.load(Relaxed)).sum::<u64>();
    let before = written();
    root.spill(backend).map(|()| written() - before)
}

/// An error numbers its row within a batch, of which the caller knows nothing.
fn without_row(error: Error) -> Error {
    let Error::Arithmetic(text) = &error else { return error };
    match text.rsplit_once(" for row ") {
        Some((before, after)) => Error::Arithmetic(
            before.to_owned() + after.trim_start_matches(|of: char| of.is_ascii_digit()),
        ),
        None => error,
    }
}
