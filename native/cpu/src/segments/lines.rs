//! Folding the runs, or the prefixes, of an array's lines.

use std::ops::Range;

use warpfold_core::segments::{Folds, LineParts, Lines};
use warpfold_core::{Column, DType, Result};

use super::folder::{Folder, SegmentFoldOperator, TASK_ROWS};
use super::runs::run_bounds;
use super::{Bounds, fold_segments};
use crate::array::Array;
use crate::gather::gather;
use crate::states::{DISCARD, FIRST_ID, Ids};
use crate::workers::pieces;
use crate::{BATCH, CpuBackend};

/// The fewest neighbouring lines that a task takes, so that it reads whole cache lines.
const LEAST_WIDTH: usize = 64;

pub fn fold_lines(
    cpu: &CpuBackend,
    folds: &Folds,
    lines: Lines,
    parts: LineParts,
) -> Result<Vec<Column>> {
    let (starts, labels) = match parts {
        LineParts::Runs { starts, labels } => (starts, labels),
        LineParts::Prefixes(lengths) => {
            let runs = &Bounds(vec![0, lines.length as u32].into());
            return Walk { lines, runs, prefixes: Some(lengths.row_buffer().host()) }
                .fold(cpu, folds);
        }
    };
    let bounds = run_bounds(cpu, starts, lines.length)?.into_buffer();
    let first_rows = Column::fixed(DType::INT32, bounds.slice(0, bounds.len() - 4), None);
    let (labels, runs) = (gather(cpu, labels, &first_rows)?, &Bounds(bounds.host().into()));
    let outputs = if lines.count() == 1 {
        fold_segments(cpu, folds, runs)?
    } else if lines.stride == 1 {
        let count = labels.rows();
        let mut repeated = Array::for_overwrite(&cpu.memory, lines.count() * count + 1)?;
        cpu.workers.fill(&mut repeated, |indices, bounds| {
            for (bound, index) in bounds.iter_mut().zip(indices) {
                *bound = (index / count * lines.length) as u32 + runs.0[index % count];
            }
        });
        fold_segments(cpu, folds, &Bounds((*repeated).into()))?
    } else {
        Walk { lines, runs, prefixes: None }.fold(cpu, folds)?
    };
    Ok([vec![labels], outputs].concat())
}

/// A slab is one run of all the lines of a block: neighbouring rows, and neighbouring results.
struct Walk<'a> {
    lines: Lines,
    runs: &'a Bounds<'a>,
    prefixes: Option<&'a [u32]>,
}

impl Walk<'_> {
    fn runs(&self) -> usize {
        self.runs.0.len() - 1
    }

    /// Each task has results of its own, so none is merged.
    fn fold(&self, cpu: &CpuBackend, folds: &Folds) -> Result<Vec<Column>> {
        let (operator, rows) = (SegmentFoldOperator::new(cpu, folds), folds.rows());
        let width = (self.lines.stride / cpu.workers.threads()).clamp(LEAST_WIDTH, BATCH);
        let cuts = (0..rows).step_by(TASK_ROWS).map(|row| self.result_near(row, width));
        let mut cuts: Vec<_> = cuts.chain([self.lines.count() * self.runs()]).collect();
        cuts.dedup();
        let pieces = cpu.workers.try_map(rows, cuts.array_windows(), |&[first, end]| {
            let mut batcher =
                Batcher { folder: operator.folder(end - first)?, first: 0, ids: Vec::new() };
            self.feed(first..end, &mut batcher);
            batcher.flush();
            operator.piece(&batcher.folder.states, FIRST_ID..FIRST_ID + end - first)
        })?;
        operator.join(pieces)
    }

    /// A result whose forerunners have about `rows` rows, at a multiple of `width` in its slab.
    fn result_near(&self, rows: usize, width: usize) -> usize {
        let Lines { stride, length, .. } = self.lines;
        let (block, run) = (rows / stride / length, self.runs.find(rows / stride % length));
        let places = self.runs.rows_of(run);
        let line = (rows - (block * length + places.start) * stride) / places.len();
        (block * self.runs() + run) * stride + line / width * width
    }

    fn feed(&self, results: Range<usize>, batcher: &mut Batcher) {
        let Lines { stride, length, .. } = self.lines;
        for slab in results.start / stride..results.end.div_ceil(stride) {
            let own = results.start.max(slab * stride)..results.end.min((slab + 1) * stride);
            let first_id = (FIRST_ID + own.start - results.start) as u32;
            let first_row = slab / self.runs() * length * stride + own.start % stride;
            let rows_at =
                |place| first_row + place * stride..first_row + place * stride + own.len();
            match self.prefixes.map(|prefixes| &prefixes[own.clone()]) {
                None => self.runs.rows_of(slab % self.runs()).for_each(|place| {
                    batcher.add(rows_at(place), |line| first_id + line as u32);
                }),
                Some(&[prefix]) if stride == 1 => {
                    batcher.add(first_row..first_row + prefix as usize, |_| first_id);
                }
                Some(prefixes) => {
                    (0..prefixes.iter().fold(0, |a, &b| a.max(b))).for_each(|place| {
                        let id = |line| {
                            if place < prefixes[line] { first_id + line as u32 } else { DISCARD }
                        };
                        batcher.add(rows_at(place as usize), id);
                    })
                }
            }
        }
    }
}

/// Gathers neighbouring rows into batches.
struct Batcher<'a> {
    folder: Folder<'a>,
    /// The row of the first of `ids`.
    first: usize,
    ids: Vec<u32>,
}

impl Batcher<'_> {
    /// `id` is given each row's index among `rows`.
    #[inline]
    fn add(&mut self, rows: Range<usize>, id: impl Fn(usize) -> u32) {
        for indices in pieces(0..rows.len(), BATCH) {
            let (first, held) = (rows.start + indices.start, self.ids.len());
            if first != self.first + held || held + indices.len() > BATCH {
                self.flush();
                self.first = first;
            }
            self.ids.extend(indices.map(&id));
        }
    }

    fn flush(&mut self) {
        if !self.ids.is_empty() {
            self.folder.feed(self.first..self.first + self.ids.len(), Ids::OfRows(&self.ids));
            self.ids.clear();
        }
    }
}
