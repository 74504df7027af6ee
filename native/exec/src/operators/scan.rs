//! Reading one row group, on whichever thread runs its task.

use std::ops::Range;
use std::sync::Arc;

use warpfold_core::buffer::Location;
use warpfold_core::{Backend, Result};
use warpfold_ops::streaming::is_shortage;
use warpfold_parquet::{Bytes, RowGroupReader, SplitReader, Step};

use super::protocol::{FileRange, MORSEL_ROWS, Metrics, batch_bytes, rows_within};
use crate::batch::Batch;
use crate::plan::Part;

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
    part: Part,
    needed: Arc<[bool]>,
    open: Option<Box<Open>>,
    most_rows: usize,
    /// The rows that it has given, and that it has decoded since it was last opened.
    given: usize,
    decoded: usize,
    needs: Vec<Range<u64>>,
    metrics: Arc<Metrics>,
}

impl Reader {
    pub fn new(
        backend: &dyn Backend,
        part: Part,
        needed: Arc<[bool]>,
        metrics: Arc<Metrics>,
    ) -> Self {
        let fitting = rows_within(batch_bytes(backend), 1, part.row_group().row_bytes());
        let most_rows =
            if backend.location() == Location::Host { fitting.min(MORSEL_ROWS) } else { fitting };
        Self {
            part,
            needed,
            open: None,
            most_rows,
            given: 0,
            decoded: 0,
            needs: Vec::new(),
            metrics,
        }
    }

    /// An estimate of what it holds while it is open, with a batch in hand.
    pub fn open_bytes(&self, backend: &dyn Backend) -> usize {
        let (group, columns) =
            (self.part.row_group(), self.needed.iter().filter(|&&is| is).count());
        let rows = self.most_rows.min(group.rows() as usize);
        let fetched = fetch_bytes(backend).min(group.stored_bytes() as usize);
        rows.saturating_mul(group.row_bytes()).saturating_add(fetched + columns * BYTES_A_COLUMN)
    }

    /// After a shortage of memory it holds nothing, and can be asked again.
    pub fn next(&mut self, backend: &dyn Backend) -> Result<Read> {
        let metrics = Arc::clone(&self.metrics);
        loop {
            match metrics.time(|| self.read(backend)) {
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

    fn read(&mut self, backend: &dyn Backend) -> Result<Read> {
        while self.needs.is_empty() {
            let open = match (&mut self.open, &self.part) {
                (Some(open), _) => open,
                (none, Part::Local(split)) => none.insert(Open::Local(split.reader()?).into()),
                (none, Part::Supplied(_, group)) => {
                    none.insert(Open::Supplied(group.reader()?).into())
                }
            };
            let repeated = self.given - self.decoded;
            let most = if repeated > 0 { self.most_rows.min(repeated) } else { self.most_rows };
            let step = match &mut **open {
                Open::Local(reader) => reader.next(backend, most)?.map_or(Step::Done, Step::Batch),
                Open::Supplied(reader) => reader.next(backend, most)?,
            };
            match step {
                Step::Batch(batch) if repeated > 0 => self.decoded += batch.rows,
                Step::Batch(batch) => {
                    (self.given, self.decoded) = (self.given + batch.rows, self.given + batch.rows);
                    self.metrics.count(batch.rows);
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
        (self.open, self.decoded, self.needs) = (None, 0, Vec::new());
    }

    pub fn needs(&self) -> impl Iterator<Item = FileRange> {
        let file = if let Part::Supplied(file, _) = self.part { file } else { 0 };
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

/// How much of a row group to fetch at a time.
pub fn fetch_bytes(backend: &dyn Backend) -> usize {
    batch_bytes(backend).min(16 << 20)
}
