//! Reading a dataset as one table.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use warpfold_core::expr::Field;
use warpfold_core::{Backend, Column, Result};
use warpfold_ops::copying::concatenate;
use warpfold_ops::readers::side_by_side;
use warpfold_ops::streaming::is_shortage;

use crate::assemble::empty;
use crate::dataset::Dataset;
use crate::request::Request;
use crate::row_group::{Batch, RowGroup};
use crate::split::Split;

/// The open readers take at most this part of the free memory.
const READERS_SHARE: usize = 4;
/// The host decodes at most about this much at a time, so a false count of rows costs little.
const MOST_PIECE_BYTES: usize = 64 << 20;
const MOST_DEVICE_PIECE_BYTES: usize = 2 << 30;

/// All the rows that the request may need. Row groups are read side by side.
pub fn read_whole(backend: &dyn Backend, dataset: &Dataset, request: &Request) -> Result<Batch> {
    let splits = dataset.splits(request)?;
    let mut rest = &splits[..];
    let lengths = RowGroup::runs(backend, &splits.iter().map(Split::row_group).collect::<Vec<_>>());
    let runs: Vec<_> = lengths.into_iter().filter_map(|len| rest.split_off(..len)).collect();
    let most = backend.page_decoder().map_or(MOST_PIECE_BYTES, |_| MOST_DEVICE_PIECE_BYTES);
    let room = backend.memory().free_bytes() / READERS_SHARE;
    let open_bytes = runs.iter().map(|run| open_bytes(run, most)).max().unwrap_or(1);
    let threads = (room / open_bytes).clamp(1, backend.readers()).min(runs.len());

    let outcomes = Mutex::new(runs.iter().map(|_| None).collect::<Vec<_>>());
    let next = AtomicUsize::new(0);
    side_by_side(backend, threads, &|backend| {
        while let Some(at) = Some(next.fetch_add(1, Relaxed)).filter(|&at| at < runs.len()) {
            let outcome = read_run(backend, runs[at], most.min(room));
            if outcome.is_err() {
                next.fetch_max(runs.len(), Relaxed);
            }
            outcomes.lock().unwrap_or_else(PoisonError::into_inner)[at] = Some(outcome);
        }
    })?;
    let mut pieces = Vec::new();
    let outcomes = outcomes.into_inner().unwrap_or_else(PoisonError::into_inner);
    for (run, outcome) in runs.iter().zip(outcomes) {
        // What did not fit beside other readers may fit alone, and in smaller pieces.
        let settled = outcome.filter(|outcome| !outcome.as_ref().is_err_and(is_shortage));
        let alone = || read_run(backend, run, MOST_PIECE_BYTES.min(room / READERS_SHARE));
        pieces.extend(settled.unwrap_or_else(alone)?);
    }
    joined(backend, &request.fields, pieces)
}

/// About what the reader of a run holds beyond its result.
fn open_bytes(run: &[Split], most: usize) -> usize {
    let bytes = |group: &RowGroup| (group.rows() as usize).saturating_mul(group.row_bytes());
    run.iter().fold(1, |sum, split| bytes(split.row_group()).saturating_add(sum)).min(most)
}

fn read_run(backend: &dyn Backend, run: &[Split], piece_bytes: usize) -> Result<Vec<Batch>> {
    let groups: Vec<_> = run.iter().map(|split| split.row_group().clone()).collect();
    let rows = piece_bytes / groups.iter().map(RowGroup::row_bytes).max().unwrap_or(1);
    let mut reader = run[0].reader_of(groups)?;
    std::iter::from_fn(|| reader.next(backend, rows).transpose()).collect()
}

/// Any number of pieces end to end.
pub(crate) fn joined(backend: &dyn Backend, fields: &[Field], pieces: Vec<Batch>) -> Result<Batch> {
    let mut parts: Vec<Vec<Column>> = vec![Vec::new(); fields.len()];
    let (mut rows, mut device_chunks) = (0, 0);
    for piece in pieces {
        (rows, device_chunks) = (rows + piece.rows, device_chunks + piece.device_chunks);
        parts.iter_mut().zip(piece.columns).for_each(|(parts, column)| parts.push(column));
    }
    // Each column's pieces are freed before the next is joined.
    let columns = parts.into_iter().zip(fields).map(|(parts, field)| match &parts[..] {
        [] => empty(&field.ty),
        [only] => Ok(only.clone()),
        _ => concatenate(backend, &parts),
    });
    Ok(Batch { rows, columns: columns.collect::<Result<_>>()?, device_chunks })
}
