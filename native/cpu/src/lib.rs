//! The CPU backend.
//!
//! Threads take morsels of rows and work through them in batches that stay in cache. Types are
//! dispatched once a batch: values are widened to one of a few [`lanes`], so each loop is compiled
//! a few times, not once for each pair of types.

mod arrange;
mod buckets;
mod concatenate;
mod cpu;
mod digest;
mod distinct_count;
mod expr;
mod gather;
mod groupby;
mod join;
mod lanes;
mod mask;
mod mode;
mod pieces;
mod processor;
mod quantile;
mod registers;
mod rows;
mod scan;
mod segments;
mod selection;
mod sequence;
mod sort;
mod states;
mod strings;
mod tally;
mod window;
mod workers;

use std::sync::Arc;

use warpfold_core::aggregation::{QuantileMethod, TieBreak};
use warpfold_core::backend::{
    Computing, Copying, Grouping, Segmenting, Sink, Source, Statistics, Storage, Windowing,
};
use warpfold_core::buffer::Location;
use warpfold_core::expr::{Evaluated, Program};
use warpfold_core::fold::{Explanation, Folded, GroupIds, KeyedFold, Keys};
use warpfold_core::frames::{
    Extent, FrameFold, FrameQuantiles, Frames, ListedFrames, Members, Place,
};
use warpfold_core::host::array;
use warpfold_core::rows::{Among, GatheredLists, Partition, Sequence, SortKey, Tallied, Tally};
use warpfold_core::scan::{Scan, ScanResult};
use warpfold_core::segments::{Folds, LineParts, Lines, OffsetSurvey, Segments};
use warpfold_core::statistics::{Digests, Quantiles, Ranks, Registers};
use warpfold_core::{Backend, Buffer, Column, Element, Memory, Result, Validity};

use crate::array::Bytes;
pub use crate::cpu::CpuBackend;
pub use crate::processor::copy_past_cache;
use crate::workers::{BATCH, MORSEL, Workers};

impl Storage for CpuBackend {
    fn describe(&self) -> String {
        let threads = self.workers.threads();
        let plural = if threads == 1 { "" } else { "s" };
        format!("CPU ({}) with {threads} thread{plural}", processor::describe())
    }

    fn location(&self) -> Location {
        Location::Host
    }

    fn memory(&self) -> &Arc<Memory> {
        &self.memory
    }

    fn with_ledger(&self, memory: Arc<Memory>) -> Box<dyn Backend> {
        Box::new(Self { workers: self.workers.clone(), memory })
    }

    fn threads(&self) -> usize {
        self.workers.threads()
    }

    fn side_by_side(&self, most: usize, work: &(dyn Fn(&dyn Backend) + Sync)) {
        let alone = Self { workers: Workers::default(), memory: Arc::clone(&self.memory) };
        self.workers.on_threads(most.saturating_mul(MORSEL), &|| work(&alone));
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn upload(&self, len: usize, source: &mut Source) -> Result<Buffer> {
        let mut bytes = Bytes::zeroed(&self.memory, len)?;
        if len > 0 {
            source(0, bytes.as_mut())?;
        }
        Ok(bytes.into_buffer())
    }

    fn download(&self, buffer: &Buffer, sink: &mut Sink) -> Result<()> {
        if buffer.is_empty() { Ok(()) } else { sink(0, buffer.host()) }
    }

    fn count_nulls(&self, validity: &Validity, rows: usize) -> Result<usize> {
        Ok(mask::Mask::new(validity).count_nulls(rows))
    }
}

impl Computing for CpuBackend {
    fn sequence(&self, sequence: Sequence, output: Element, rows: usize) -> Result<Buffer> {
        sequence::sequence(self, sequence, output, rows)
    }

    fn evaluate(&self, program: &Program, rows: usize) -> Result<Evaluated> {
        expr::evaluate(self, program, rows)
    }
}

impl Copying for CpuBackend {
    fn gather(&self, source: &Column, rows: &Column) -> Result<Column> {
        gather::gather(self, source, rows)
    }

    fn concatenate(&self, columns: &[Column]) -> Result<Column> {
        concatenate::concatenate(self, columns)
    }

    fn gather_lists(&self, source: &Column, rows: &Column) -> Result<GatheredLists> {
        gather::gather_lists(self, source, rows)
    }

    fn join_offsets(&self, lists: &[Column]) -> Result<Buffer> {
        concatenate::join_offsets(self, lists)
    }

    fn count_below(&self, values: &Column, bounds: &Column) -> Result<Buffer> {
        rows::count_below(self, values, bounds)
    }

    fn select(
        &self,
        kept: &Validity,
        rows: usize,
        sources: &[Option<&Column>],
    ) -> Result<Vec<Buffer>> {
        rows::select(self, kept, rows, sources)
    }

    fn locate_rows(&self, indices: &Column, among: Among) -> Result<Column> {
        rows::locate_rows(self, indices, among)
    }

    fn offsets_of_sizes(&self, sizes: &Column) -> Result<Buffer> {
        rows::offsets_of_sizes(self, sizes)
    }

    fn partition(&self, by: &Partition, source: Option<&Column>) -> Result<Column> {
        arrange::partition(self, by, source)
    }

    fn sort_order(&self, keys: &[SortKey]) -> Result<Buffer> {
        sort::sort_order(self, keys)
    }
}

impl Grouping for CpuBackend {
    fn strategies(&self) -> &'static [&'static str] {
        groupby::STRATEGIES
    }

    fn hash_keys(&self, keys: &[Column], seed: u64, bits: u32) -> Result<Buffer> {
        buckets::hash_keys(self, keys, seed, bits)
    }

    fn mark_runs(&self, keys: &[Column]) -> Result<Validity> {
        segments::mark_runs(self, keys)
    }

    fn group_ids(&self, keys: Keys) -> Result<GroupIds> {
        groupby::group_ids(self, keys)
    }

    fn number_rows(&self, keys: Keys, distinct: &[Column]) -> Result<Buffer> {
        groupby::number_rows(self, keys, distinct)
    }

    fn fold_by_key(&self, fold: &KeyedFold) -> Result<Folded> {
        groupby::fold_by_key(self, fold)
    }

    fn fold_runs(&self, fold: &KeyedFold) -> Result<Option<Folded>> {
        groupby::fold_runs(self, fold)
    }

    fn explain(&self, fold: &KeyedFold) -> Result<Explanation> {
        groupby::explain(self, fold)
    }
}

impl Segmenting for CpuBackend {
    fn survey_offsets(&self, offsets: &Column) -> Result<OffsetSurvey> {
        segments::survey_offsets(self, offsets)
    }

    fn scan(&self, scan: &Scan) -> Result<ScanResult> {
        scan::scan(self, scan)
    }

    fn fold_segments(&self, folds: &Folds, segments: &Segments, _: bool) -> Result<Vec<Column>> {
        segments::fold_segments(self, folds, &segments::Bounds::new(segments, folds.rows()))
    }

    fn fold_lines(&self, folds: &Folds, lines: Lines, parts: LineParts) -> Result<Vec<Column>> {
        segments::fold_lines(self, folds, lines, parts)
    }
}

impl Statistics for CpuBackend {
    fn quantiles(
        &self,
        values: &Column,
        segments: &Segments,
        method: QuantileMethod,
        quantiles: &[f64],
    ) -> Result<Quantiles> {
        quantile::quantiles(self, values, segments, method, quantiles)
    }

    fn count_distinct(
        &self,
        values: &Column,
        segments: &Segments,
        null_counts: bool,
    ) -> Result<Buffer> {
        distinct_count::count_distinct(self, values, segments, null_counts)
    }

    fn tally(&self, values: &Column, segments: &Segments, tally: Tally) -> Result<Option<Tallied>> {
        tally::tally(self, values, segments, tally)
    }

    fn digest(&self, values: &Column, segments: &Segments, delta: usize) -> Result<Digests> {
        digest::digest(self, values, segments, delta)
    }

    fn merge_digests(
        &self,
        digests: &Digests,
        segments: &Segments,
        delta: usize,
    ) -> Result<Digests> {
        digest::merge_digests(self, digests, segments, delta)
    }

    fn digest_quantiles(&self, digests: &Digests, quantiles: &[f64]) -> Result<Quantiles> {
        digest::digest_quantiles(self, digests, quantiles)
    }

    fn values_at_ranks(
        &self,
        values: &Column,
        segments: &Segments,
        ranks: &Ranks,
    ) -> Result<Buffer> {
        selection::values_at_ranks(self, values, segments, ranks)
    }

    fn modes(&self, values: &Column, segments: &Segments, ties: TieBreak) -> Result<Buffer> {
        mode::modes(self, values, segments, ties)
    }

    fn fold_registers(
        &self,
        updates: &Column,
        segments: &Segments,
        precision: u32,
        lists: bool,
    ) -> Result<Registers> {
        registers::fold_registers(self, updates, segments, precision, lists)
    }
}

impl Windowing for CpuBackend {
    fn first_out_of_order(
        &self,
        column: &Column,
        groups: &Segments,
        descending: bool,
    ) -> Result<Option<usize>> {
        window::first_out_of_order(self, column, groups, descending)
    }

    fn find_frames(&self, groups: &Segments, extent: &Extent, rows: usize) -> Result<Frames> {
        window::find_frames(self, groups, extent, rows)
    }

    fn fold_frames(&self, frames: &Frames, fold: &FrameFold) -> Result<Column> {
        window::fold_frames(self, frames, fold)
    }

    fn locate_in_frames(&self, frames: &Frames, members: Members, place: Place) -> Result<Column> {
        window::locate_in_frames(self, frames, members, place)
    }

    fn list_frames(&self, frames: &Frames, members: Members) -> Result<ListedFrames> {
        window::list_frames(self, frames, members)
    }

    fn frame_quantiles(&self, frames: &Frames, request: &FrameQuantiles) -> Result<Quantiles> {
        window::frame_quantiles(self, frames, request)
    }
}
