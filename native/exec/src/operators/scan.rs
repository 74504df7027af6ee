//! Reading a run of row groups, on whichever thread has its task.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use warpfold_core::buffer::Location;
use warpfold_core::{Backend, Column, Result};
use warpfold_ops::streaming::is_shortage;
use warpfold_parquet::{Bytes, RowGroup, RowGroupReader, Sieve, SplitReader, Step};

use super::early_filter::EarlyFilter;
use super::protocol::{FileRange, MORSEL_ROWS, Metrics, batch_bytes, rows_within};
use crate::batch::Batch;
use crate::plan::{Part, Scan};

/// A device decodes only whole row groups, so one may take this many times a batch's bytes.
const WHOLE_GROUP_BATCHES: usize = 4;
/// A reader that is short of memory for this many rows would be so for fewer, since it holds pages.
const LEAST_ROWS: usize = 1 << 10;
/// About a page before and after it is decompressed, and a dictionary.
const BYTES_A_COLUMN: usize = 3 << 20;

enum Open {
    Local(SplitReader),
    Supplied(RowGroupReader),
}

pub enum Read {
    Batch(Batch),
    /// For the bytes of [`Reader::needs`].
    Waiting,
    Done,
}

pub struct Reader {
    /// One of [`RowGroup::runs`].
    parts: Vec<Part>,
    needed: Arc<[bool]>,
    open: Option<Box<Open>>,
    most_rows: usize,
    /// The rows that it has given, or that a filter has dropped.
    given: u64,
    needs: Vec<Range<u64>>,
    metrics: Arc<Metrics>,
}

impl Open {
    fn rows_read(&self) -> u64 {
        match self {
            Self::Local(reader) => reader.rows_read(),
            Self::Supplied(reader) => reader.rows_read(),
        }
    }
}

/// A scan that waits for the joins above it to be built.
pub struct Unopened {
    pub scan: Box<Scan>,
    pub needed: Arc<[bool]>,
    pub metrics: Arc<Metrics>,
}

impl Unopened {
    pub fn open(self, backend: &dyn Backend) -> Result<Vec<Reader>> {
        let Self { mut scan, needed, metrics } = self;
        let (planned, rows) = (scan.parts.len(), scan.rows());
        scan.narrow()?;
        if scan.parts.len() < planned {
            metrics.note(format!("a join's keys skip {} more", planned - scan.parts.len()));
            metrics.skipped_rows.store(rows - scan.rows(), Relaxed);
        }
        Ok(Reader::all(backend, &scan.parts, &needed, &metrics))
    }
}

impl Reader {
    /// The readers of a scan, in the order of their rows.
    fn all(
        backend: &dyn Backend,
        mut parts: &[Part],
        needed: &Arc<[bool]>,
        metrics: &Arc<Metrics>,
    ) -> Vec<Self> {
        let groups: Vec<_> = parts.iter().map(Part::row_group).collect();
        let runs = RowGroup::runs(backend, &groups).into_iter();
        let reader = |parts: &[Part]| Self {
            most_rows: most_rows(backend, parts),
            parts: parts.into(),
            needed: Arc::clone(needed),
            open: None,
            given: 0,
            needs: Vec::new(),
            metrics: Arc::clone(metrics),
        };
        runs.filter_map(|len| parts.split_off(..len)).map(reader).collect()
    }

    /// An estimate of what it holds while it is open, with a batch in hand.
    pub fn open_bytes(&self, backend: &dyn Backend) -> usize {
        let groups = || self.parts.iter().map(Part::row_group);
        let total =
            |of: fn(&RowGroup) -> u64| groups().map(of).fold(0, u64::saturating_add) as usize;
        let (rows, stored) = (total(RowGroup::rows), total(RowGroup::stored_bytes));
        let columns = self.needed.iter().filter(|&&is| is).count();
        let pages = match backend.location() {
            Location::Host => fetch_bytes(backend).min(stored) + columns * BYTES_A_COLUMN,
            // As they are stored, and decompressed.
            Location::Device(_) => stored.saturating_mul(3),
        };
        self.most_rows.min(rows).saturating_mul(row_bytes(&self.parts)).saturating_add(pages)
    }

    /// After a shortage of memory it holds nothing, and can be asked again.
    pub fn next(&mut self, backend: &dyn Backend, filter: Option<&EarlyFilter>) -> Result<Read> {
        let metrics = Arc::clone(&self.metrics);
        loop {
            match metrics.time(|| self.read(backend, filter)) {
                Err(error) if is_shortage(&error) => {
                    self.suspend();
                    if self.most_rows <= LEAST_ROWS {
                        return Err(error);
                    }
                    self.most_rows /= 4;
                }
                outcome => return outcome,
            }
        }
    }

    fn read(&mut self, backend: &dyn Backend, filter: Option<&EarlyFilter>) -> Result<Read> {
        while self.needs.is_empty() {
            let run = || self.parts.iter().map(|part| part.row_group().clone()).collect();
            let open = match (&mut self.open, &self.parts[0]) {
                (Some(open), _) => open,
                (none, Part::Local(first)) => {
                    none.insert(Open::Local(first.reader_of(run())?).into())
                }
                (none, Part::Supplied(..)) => {
                    none.insert(Open::Supplied(RowGroupReader::new(run())?).into())
                }
            };
            let repeated = (self.given - open.rows_read()) as usize;
            let most = if repeated > 0 { self.most_rows.min(repeated) } else { self.most_rows };
            let filter = filter.filter(|filter| repeated == 0 && filter.is_due());
            let test = |rows, columns: &[Column]| filter?.test(backend, rows, columns);
            let sieve = filter.map(|filter| Sieve { reads: &filter.fields, test: &test });
            let step = match &mut **open {
                Open::Local(reader) => {
                    reader.next_through(backend, most, sieve)?.map_or(Step::Done, Step::Batch)
                }
                Open::Supplied(reader) => reader.next_through(backend, most, sieve)?,
            };
            let new_rows = open.rows_read().saturating_sub(self.given);
            self.given += new_rows;
            self.metrics.count(new_rows as usize);
            match step {
                Step::Batch(_) if repeated > 0 => {}
                Step::Batch(batch) => {
                    return Ok(Read::Batch(Batch::scattered(
                        batch.rows,
                        &self.needed,
                        batch.columns,
                    )));
                }
                Step::Needs(ranges) => self.needs = ranges,
                Step::Done => return Ok(Read::Done),
            }
        }
        Ok(Read::Waiting)
    }

    /// Frees what it holds. It will then decode its first rows again, and drop them.
    pub fn suspend(&mut self) {
        (self.open, self.needs) = (None, Vec::new());
    }

    pub fn needs(&self) -> impl Iterator<Item = FileRange> {
        let file = if let Part::Supplied(file, _) = self.parts[0] { file } else { 0 };
        self.needs.iter().map(move |bytes| FileRange { file, bytes: bytes.clone() })
    }

    /// Takes a part for each of its needs.
    pub fn supply(&mut self, parts: &mut impl Iterator<Item = Bytes>) -> Result<()> {
        match (self.open.as_deref_mut(), std::mem::take(&mut self.needs).len()) {
            (Some(Open::Supplied(reader)), count @ 1..) => {
                reader.supply(parts.take(count).collect())
            }
            _ => Ok(()),
        }
    }
}

fn row_bytes(parts: &[Part]) -> usize {
    parts.iter().map(|part| part.row_group().row_bytes()).max().unwrap_or(1)
}

fn most_rows(backend: &dyn Backend, parts: &[Part]) -> usize {
    let fitting = rows_within(batch_bytes(backend), 1, row_bytes(parts));
    let longest = parts.iter().map(|part| part.row_group().rows() as usize).max().unwrap_or(0);
    match backend.location() {
        Location::Host => fitting.min(MORSEL_ROWS),
        Location::Device(_) if longest <= fitting * WHOLE_GROUP_BATCHES => fitting.max(longest),
        Location::Device(_) => fitting,
    }
}

/// How much of a row group to fetch at a time.
pub fn fetch_bytes(backend: &dyn Backend) -> usize {
    batch_bytes(backend).min(16 << 20)
}
