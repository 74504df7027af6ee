//! Reading one row group, a batch at a time.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::file::metadata::RowGroupMetaData;
use warpfold_core::{Backend, Column, Error, MAX_ROWS, Result, invalid};

use crate::assemble::assemble;
use crate::chunk::{Chunk, Progress};
use crate::errors::{in_column, in_file};
use crate::footer::Footer;
use crate::leaf::LeafReader;
use crate::plan::Plan;
use crate::request::{Literal, Request};
use crate::{page_index, prune};

/// Rows that are decoded only to be dropped go this many at a time.
const SKIPPED_AT_ONCE: u64 = 1 << 16;

#[derive(Clone, Debug)]
pub struct Batch {
    pub rows: usize,
    /// One for each of [`Request::fields`].
    pub columns: Vec<Column>,
}

#[derive(Debug)]
pub enum Step {
    /// Of at least one row.
    Batch(Batch),
    /// Pass these bytes of the file to [`RowGroupReader::supply`], and ask again.
    Needs(Vec<Range<u64>>),
    Done,
}

/// A row group, with what is wanted of it. It holds none of its data.
#[derive(Clone, Debug)]
pub struct RowGroup {
    plan: Arc<Plan>,
    index: usize,
}

impl RowGroup {
    /// The row groups in which a row may pass the request's filter. `constants` has places in
    /// [`Request::fields`] whose value, or null, is the same for the whole file, as a partition's is.
    ///
    /// Refuses a wanted column whose type we lack, or that cannot be widened to the wanted one.
    pub fn select(
        footer: &Arc<Footer>,
        request: &Request,
        constants: &[(usize, Option<Literal>)],
    ) -> Result<Vec<Self>> {
        in_file(footer.name(), || {
            let plan = Arc::new(Plan::new(footer, request, constants)?);
            let all = (0..footer.row_groups()).map(|index| Self { plan: plan.clone(), index });
            Ok(all.filter(|it| it.rows() > 0 && prune::may_pass(&plan, it.metadata())).collect())
        })
    }

    fn metadata(&self) -> &RowGroupMetaData {
        self.plan.footer.metadata.row_group(self.index)
    }

    /// Its place among all those of the file.
    pub fn index(&self) -> usize {
        self.index
    }

    pub fn rows(&self) -> u64 {
        self.metadata().num_rows().cast_unsigned()
    }

    /// The offset of its middle. Of Hadoop's splits of a file, the one that holds this reads it.
    pub fn midpoint(&self) -> u64 {
        let chunks = self.metadata().columns();
        let len = chunks.iter().fold(0, |len, chunk| chunk.compressed_size().saturating_add(len));
        chunks.first().map_or(0, Chunk::start).saturating_add(len / 2).max(0).cast_unsigned()
    }

    /// The bytes that the wanted columns take in the file.
    pub fn stored_bytes(&self) -> u64 {
        let chunks = self.plan.leaves.iter().map(|leaf| self.metadata().column(leaf.index));
        chunks.fold(0, |sum, chunk| sum.saturating_add(chunk.compressed_size().max(0) as u64))
    }

    /// An estimate of the bytes in a row of a batch, for choosing how many to ask for.
    pub fn row_bytes(&self) -> usize {
        let bytes = self.plan.leaves.iter().map(|leaf| {
            let chunk = self.metadata().column(leaf.index);
            let values = chunk.num_values() as f64;
            let text = chunk.unencoded_byte_array_data_bytes().unwrap_or(chunk.uncompressed_size());
            match leaf.conversion.as_ref().and_then(|it| it.dtype().element()) {
                Some(element) => values * element.width() as f64,
                None => values * 4.0 + text as f64,
            }
        });
        ((bytes.sum::<f64>() / self.rows() as f64).ceil() as usize).max(1)
    }

    /// Refuses a codec that we lack, and a chunk that lies outside the file.
    pub fn reader(&self) -> Result<RowGroupReader> {
        in_file(self.plan.footer.name(), || {
            let (plan, metadata) = (&self.plan, self.metadata());
            let share = plan.fetch_bytes as f64 / self.stored_bytes().max(1) as f64;
            let leaves = plan.leaves.iter().map(|leaf| {
                let chunk = Chunk::new(&plan.footer, metadata.column(leaf.index), share);
                let chunk = chunk.map_err(|error| in_column(&leaf.path, error))?;
                Ok(LeafReader::new(Arc::clone(leaf), chunk, self.rows()))
            });
            let indexes = page_index::ranges(plan, metadata)?;
            Ok(RowGroupReader {
                leaves: leaves.collect::<Result<_>>()?,
                asked: if indexes.is_empty() { Asked::Nothing } else { Asked::Indexes(indexes) },
                wanted: std::iter::once(0..self.rows()).collect(),
                at: 0,
                batch: None,
                failure: None,
                group: self.clone(),
            })
        })
    }
}

enum Asked {
    Nothing,
    Indexes(Vec<Range<u64>>),
    /// With the leaf that each is for.
    Pages(Vec<(usize, Range<u64>)>),
}

/// After an error it holds no memory, and each later call returns that error.
pub struct RowGroupReader {
    group: RowGroup,
    leaves: Vec<LeafReader>,
    asked: Asked,
    /// The rows still to give, ascending.
    wanted: VecDeque<Range<u64>>,
    /// The row that the leaves have reached, or at which their batch starts.
    at: u64,
    /// The rows of a batch that waits for bytes.
    batch: Option<usize>,
    failure: Option<Error>,
}

impl RowGroupReader {
    /// A batch has at most `most_rows`, as given when it was begun. All that it allocates is counted
    /// in the backend's ledger, except for host memory under the GPU backend.
    pub fn next(&mut self, backend: &dyn Backend, most_rows: usize) -> Result<Step> {
        self.guarded(|reader| reader.step(backend, most_rows.clamp(1, MAX_ROWS)))
    }

    /// Takes the bytes of each range of the last [`Step::Needs`], in order.
    pub fn supply(&mut self, parts: Vec<Bytes>) -> Result<()> {
        self.guarded(|reader| {
            let lengths = reader.needs().into_iter().map(|range| range.end - range.start);
            if !lengths.eq(parts.iter().map(|part| part.len() as u64)) {
                return Err(invalid!("the bytes supplied are not those of {:?}", reader.needs()));
            }
            match std::mem::replace(&mut reader.asked, Asked::Nothing) {
                Asked::Nothing => {}
                Asked::Indexes(_) => {
                    let group = &reader.group;
                    reader.wanted = page_index::rows(&group.plan, group.metadata(), &parts)?.into();
                }
                Asked::Pages(asked) => {
                    for ((leaf, _), part) in asked.into_iter().zip(parts) {
                        reader.leaves[leaf].supply(part);
                    }
                }
            }
            Ok(())
        })
    }

    fn guarded<T>(&mut self, call: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let footer = Arc::clone(&self.group.plan.footer);
        in_file(footer.name(), || call(self)).inspect_err(|error| {
            self.leaves.clear();
            self.failure = Some(error.clone());
        })
    }

    fn needs(&self) -> Vec<Range<u64>> {
        match &self.asked {
            Asked::Nothing => Vec::new(),
            Asked::Indexes(ranges) => ranges.clone(),
            Asked::Pages(asked) => asked.iter().map(|(_, range)| range.clone()).collect(),
        }
    }

    fn step(&mut self, backend: &dyn Backend, most_rows: usize) -> Result<Step> {
        while matches!(self.asked, Asked::Nothing) {
            let Some(Range { start, end }) = self.wanted.front().cloned() else {
                self.leaves.clear();
                return Ok(Step::Done);
            };
            if self.at < start {
                if self.advance(|leaf| leaf.skip_to(backend, start, SKIPPED_AT_ONCE))? {
                    self.at = start;
                }
                continue;
            }
            let rows = *self.batch.get_or_insert((end - self.at).min(most_rows as u64) as usize);
            if self.advance(|leaf| leaf.fill(backend, rows))? {
                (self.at, self.batch) = (self.at + rows as u64, None);
                self.wanted.pop_front_if(|range| range.end == self.at);
                let columns = assemble(backend, &self.group.plan, &mut self.leaves, rows)?;
                return Ok(Step::Batch(Batch { rows, columns }));
            }
        }
        Ok(Step::Needs(self.needs()))
    }

    /// Whether every leaf got there. The others' needs are noted.
    fn advance(&mut self, step: impl Fn(&mut LeafReader) -> Result<Progress<()>>) -> Result<bool> {
        let mut asked = Vec::new();
        for (at, leaf) in self.leaves.iter_mut().enumerate() {
            if let Progress::Needs(range) = step(leaf).map_err(|it| in_column(leaf.path(), it))? {
                asked.push((at, range));
            }
        }
        let is_there = asked.is_empty();
        self.asked = if is_there { Asked::Nothing } else { Asked::Pages(asked) };
        Ok(is_there)
    }
}
