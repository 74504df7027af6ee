//! Reading a dataset in order, in tables of a given size.

use warpfold_core::expr::Field;
use warpfold_core::{Backend, Error, Result};
use warpfold_ops::nested::memory_size;

use crate::dataset::Dataset;
use crate::request::Request;
use crate::row_group::Batch;
use crate::split::{Split, SplitReader};
use crate::whole::joined;

/// A chunk is joined from pieces of about this share of its limit, so that it can end near that.
const PIECES: usize = 8;
const MOST_PIECE_BYTES: usize = 64 << 20;
/// A footer need not tell how long the strings are, so a row group starts with a short piece.
const FIRST_PIECE_ROWS: usize = 256;

/// After an error it holds no memory, and each later call returns that error.
pub struct ChunkedReader(Result<State, Error>);

struct State {
    fields: Vec<Field>,
    chunk_bytes: usize,
    splits: std::vec::IntoIter<Split>,
    /// With the bytes that a row is expected to take.
    open: Option<(SplitReader, usize)>,
    /// A piece that is read and not yet given, with its bytes.
    ahead: Option<(Batch, usize)>,
    is_first: bool,
}

impl ChunkedReader {
    /// A chunk passes `chunk_bytes` only where rows are far longer than those before them.
    pub fn new(dataset: &Dataset, request: &Request, chunk_bytes: usize) -> Result<Self> {
        let (fields, splits) = (request.fields.clone(), dataset.splits(request)?.into_iter());
        Ok(Self(Ok(State { fields, chunk_bytes, splits, open: None, ahead: None, is_first: true })))
    }

    /// There is always a first chunk, even if it has no rows.
    pub fn has_next(&mut self, backend: &dyn Backend) -> Result<bool> {
        self.guarded(|state| state.has_next(backend))
    }

    pub fn next(&mut self, backend: &dyn Backend) -> Result<Option<Batch>> {
        self.guarded(|state| state.has_next(backend)?.then(|| state.chunk(backend)).transpose())
    }

    fn guarded<T>(&mut self, call: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        call(self.0.as_mut().map_err(|error| error.clone())?)
            .inspect_err(|it| self.0 = Err(it.clone()))
    }
}

impl State {
    fn has_next(&mut self, backend: &dyn Backend) -> Result<bool> {
        self.read_ahead(backend)?;
        Ok(self.is_first || self.ahead.is_some())
    }

    fn read_ahead(&mut self, backend: &dyn Backend) -> Result<()> {
        let piece_bytes = (self.chunk_bytes / PIECES).min(MOST_PIECE_BYTES);
        while self.ahead.is_none() {
            let (mut reader, rows) = match self.open.take() {
                Some((reader, row_bytes)) => (reader, piece_bytes / row_bytes),
                None => {
                    let Some(split) = self.splits.next() else { break };
                    (split.reader()?, self.first_rows(backend, &split, piece_bytes)?)
                }
            };
            let Some(piece) = reader.next(backend, rows)? else { continue };
            let bytes = bytes_of(backend, &piece)?;
            self.open = Some((reader, bytes.div_ceil(piece.rows).max(1)));
            self.ahead = Some((piece, bytes));
        }
        Ok(())
    }

    /// The rows of a row group's first piece. A device decodes only whole row groups, so it gets
    /// one that is expected to fit a chunk.
    fn first_rows(
        &self,
        backend: &dyn Backend,
        split: &Split,
        piece_bytes: usize,
    ) -> Result<usize> {
        let (group, mut row_bytes) = (split.row_group(), split.row_group().row_bytes());
        let (few, all) = (FIRST_PIECE_ROWS.min(piece_bytes / row_bytes), group.rows() as usize);
        let fits = |row_bytes: usize| all.saturating_mul(row_bytes) <= self.chunk_bytes / 2;
        if backend.page_decoder().is_none() || !fits(row_bytes) {
            return Ok(few);
        }
        if !group.knows_row_bytes()
            && let Some(first) = split.reader()?.next(backend, few)?
        {
            row_bytes = row_bytes.max(bytes_of(backend, &first)?.div_ceil(first.rows));
        }
        Ok(if fits(row_bytes) { all } else { few })
    }

    fn chunk(&mut self, backend: &dyn Backend) -> Result<Batch> {
        let (mut pieces, mut room) = (Vec::new(), self.chunk_bytes);
        while let Some((piece, bytes)) =
            self.ahead.take_if(|(_, bytes)| pieces.is_empty() || *bytes <= room)
        {
            room = room.saturating_sub(bytes);
            pieces.push(piece);
            self.read_ahead(backend)?;
        }
        self.is_first = false;
        joined(backend, &self.fields, pieces)
    }
}

fn bytes_of(backend: &dyn Backend, batch: &Batch) -> Result<usize> {
    batch.columns.iter().map(|column| memory_size(backend, column)).sum()
}
