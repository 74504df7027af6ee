//! A row group, and what reading it gives.

use std::ops::Range;
use std::sync::Arc;

use parquet::file::metadata::RowGroupMetaData;
use warpfold_core::{Backend, Column, Result, Validity};
use warpfold_ops::made_up::ColumnForm;

use crate::chunk::Chunk;
use crate::errors::{in_column, in_file};
use crate::footer::Footer;
use crate::leaf::LeafReader;
use crate::plan::{Plan, Reading};
use crate::prune;
use crate::request::{Literal, Request};

/// A run of row groups takes about this much of its file, within which it aims to give each reading
/// thread [`RUNS_A_THREAD`]. A device's launches cost as much for a short run as for a long one.
const RUN_BYTES: [u64; 2] = [4 << 20, 32 << 20];
const RUNS_A_THREAD: u64 = 2;

#[derive(Clone, Debug)]
pub struct Batch {
    pub rows: usize,
    /// One for each of [`Request::fields`].
    pub columns: Vec<Column>,
    /// How many of its column chunks the backend's own decoder took.
    pub device_chunks: usize,
}

/// Drops rows by some columns, before the others are decoded.
#[derive(Clone, Copy)]
pub struct Sieve<'a> {
    /// For each of [`Request::fields`], whether the test reads it.
    pub reads: &'a [bool],
    /// Takes the number of rows and those columns. It gives a set bit for each row to keep, or
    /// `None` to keep them all.
    pub test: &'a dyn Fn(usize, &[Column]) -> Option<Validity>,
}

#[derive(Debug)]
pub enum Step {
    /// Of at least one row.
    Batch(Batch),
    /// Pass these bytes of the file to [`crate::RowGroupReader::supply`], and ask again.
    Needs(Vec<Range<u64>>),
    Done,
}

/// A row group, with what is wanted of it. It holds none of its data.
#[derive(Clone, Debug)]
pub struct RowGroup {
    pub(crate) plan: Arc<Plan>,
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

    /// Cuts row groups into runs that are best read together, and gives the runs' lengths. A run
    /// has row groups of one [`Self::select`].
    pub fn runs(backend: &dyn Backend, groups: &[&Self]) -> Vec<usize> {
        if backend.page_decoder().is_none() {
            return vec![1; groups.len()];
        }
        let bytes = |groups: &[&Self]| {
            groups.iter().fold(0_u64, |sum, group| sum.saturating_add(group.stored_bytes()))
        };
        let wanted = bytes(groups) / RUNS_A_THREAD / backend.readers() as u64;
        let wanted = wanted.clamp(RUN_BYTES[0], RUN_BYTES[1]);
        let mut lengths = Vec::new();
        for file in groups.chunk_by(|a, b| Arc::ptr_eq(&a.plan, &b.plan)) {
            let runs = bytes(file).saturating_add(wanted / 2) / wanted;
            let (count, runs) = (file.len(), (runs as usize).clamp(1, file.len()));
            lengths.extend((0..runs).map(|run| count * (run + 1) / runs - count * run / runs));
        }
        lengths
    }

    pub(crate) fn metadata(&self) -> &RowGroupMetaData {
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

    /// Adds what the footer suggests to the plain form of one of [`Request::fields`].
    pub fn refine(&self, field: usize, form: &mut ColumnForm) {
        let Reading::Leaf(leaf) = self.plan.columns[field] else { return };
        let leaf = &self.plan.leaves[leaf];
        let chunk = self.metadata().column(leaf.index);
        // A plain string takes four bytes for its length alone.
        form.is_dictionary =
            leaf.keeps_dictionary && chunk.uncompressed_size() / 4 < chunk.num_values();
        if let Some(statistics) = chunk.statistics() {
            let bounds = [statistics.min_bytes_opt(), statistics.max_bytes_opt()];
            form.string_bytes = bounds.into_iter().flatten().map(<[u8]>::len).max().unwrap_or(0);
            form.has_mask = statistics.null_count_opt().is_some_and(|nulls| nulls > 0);
        }
    }

    /// Whether [`Self::row_bytes`] is more than a guess. A footer need not tell how long strings are.
    pub(crate) fn knows_row_bytes(&self) -> bool {
        self.plan.leaves.iter().all(|leaf| {
            let chunk = self.metadata().column(leaf.index);
            let is_fixed = leaf.conversion.as_ref().is_none_or(|it| it.dtype().element().is_some());
            is_fixed || chunk.unencoded_byte_array_data_bytes().is_some()
        })
    }

    /// Of the plan's leaf that has this place. It asks for this `share` of its bytes at a time.
    /// Refuses a codec that we lack, and a chunk that lies outside the file.
    pub(crate) fn chunk(&self, leaf: usize, share: f64) -> Result<Chunk> {
        let leaf = &self.plan.leaves[leaf];
        Chunk::new(&self.plan.footer, self.metadata().column(leaf.index), share)
            .map_err(|error| in_column(&leaf.path, error))
    }

    pub(crate) fn leaf_reader(&self, leaf: usize, share: f64) -> Result<LeafReader> {
        let plan = Arc::clone(&self.plan.leaves[leaf]);
        Ok(LeafReader::new(plan, self.chunk(leaf, share)?, self.rows()))
    }
}
