//! Making a join's batches. A column is gathered only here, once its rows are known to be wanted.

use warpfold_core::buffer::Location;
use warpfold_core::{Backend, Column, Error, Result};
use warpfold_ops::join::{RowSet, Rows, no_rows};

use crate::batch::Batch;
use crate::operators::protocol::{MORSEL_ROWS, batch_bytes, is_worth_halving, rows_within};
use crate::plan::{Alone, JoinSide};
use crate::schema::empty_column;

/// A device is given at least this many rows at a time, if they fit.
const DEVICE_ROWS: usize = 1 << 24;
/// The numbers of a pair's two rows.
const PAIR_BYTES: usize = 8;

/// Fills the slots of a side that are `wanted`, among all those of the join.
pub fn fill(
    backend: &dyn Backend,
    output: &mut Batch,
    wanted: &[bool],
    side: &JoinSide,
    (batch, rows): (&Batch, &Rows),
) -> Result<()> {
    for slot in side.places().filter(|&slot| wanted[slot]) {
        let column = batch.slots[slot - side.offset].as_ref().expect("the plan keeps what is read");
        output.slots[slot] = Some(rows.take(backend, column)?);
    }
    Ok(())
}

/// The rows of one side that are given alone.
#[derive(Clone)]
pub struct Leftover {
    rows: Rows,
    /// For all the side's rows.
    flags: Option<Column>,
}

impl Leftover {
    pub fn new(backend: &dyn Backend, alone: Alone, matched: &RowSet) -> Result<Self> {
        let flags = (alone == Alone::Flagged).then(|| matched.flags(backend)).transpose()?;
        let rows = match (alone, &flags) {
            (_, Some(flags)) => Rows::Range(0..flags.rows()),
            (Alone::Matched, _) => matched.rows(backend)?,
            _ => matched.complement(backend)?.rows(backend)?,
        };
        Ok(Self { rows, flags })
    }

    pub fn count(&self) -> usize {
        self.rows.count()
    }

    /// Takes its first rows, with nulls for the other side. A failure takes none.
    pub fn next(
        &mut self,
        backend: &dyn Backend,
        wanted: &[bool],
        [side, other]: [&JoinSide; 2],
        batch: &Batch,
        count: usize,
    ) -> Result<Batch> {
        let (rows, mut output) =
            (self.rows.part(backend, 0..count)?, Batch::blank(count, wanted.len()));
        fill(backend, &mut output, wanted, side, (batch, &rows))?;
        if wanted[other.places()].contains(&true) {
            let types = other.slots.iter().map(|field| empty_column(&field.ty).map(Some));
            let empty = Batch { rows: 0, slots: types.collect::<Result<_>>()? };
            let nulls = Rows::Listed(no_rows(backend, count)?);
            fill(backend, &mut output, wanted, other, (&empty, &nulls))?;
        }
        if let (Some(flags), Some(true)) = (&self.flags, wanted.last()) {
            output.slots[wanted.len() - 1] = Some(rows.take(backend, flags)?);
        }
        self.rows = self.rows.part(backend, count..self.count())?;
        Ok(output)
    }
}

/// How many rows to give at a time. It falls after a failure, and then grows back.
pub struct Pace {
    row_bytes: usize,
    most: usize,
    rows: usize,
    /// Set after it has given up, since some rows may be far longer than most.
    is_desperate: bool,
}

impl Pace {
    /// For rows made from these batches by one of so many threads. It never cuts `whole` rows
    /// unless their bytes ask for that.
    pub fn new(backend: &dyn Backend, threads: usize, sources: &[&Batch], whole: usize) -> Self {
        let widths = sources.iter().map(|batch| batch.bytes().div_ceil(batch.rows.max(1)));
        let row_bytes = widths.sum::<usize>() + PAIR_BYTES;
        let usual = if backend.location() == Location::Host { MORSEL_ROWS } else { DEVICE_ROWS };
        let most = rows_within(batch_bytes(backend) / threads, 1, row_bytes).min(usual.max(whole));
        Self { row_bytes, most, rows: most, is_desperate: false }
    }

    /// Has `step` make some of the rows that are `left`. Fewer may fit, or come before an error that
    /// a limit above never asks for.
    pub fn run<T>(&mut self, left: u64, mut step: impl FnMut(usize) -> Result<T>) -> Result<T> {
        loop {
            let rows = left.min(self.rows as u64) as usize;
            let error = match step(rows) {
                Ok(made) => {
                    self.rows = self.most.min(2 * self.rows);
                    return Ok(made);
                }
                Err(error) => error,
            };
            let may_help = match error {
                Error::OutOfMemory { .. } => {
                    self.is_desperate || is_worth_halving(rows, rows * self.row_bytes)
                }
                _ => matches!(error, Error::SizeOverflow(_) | Error::Arithmetic(_)),
            };
            if rows <= 1 || !may_help {
                (self.rows, self.is_desperate) = (self.most, true);
                return Err(error);
            }
            self.rows = rows / 2;
        }
    }
}
