//! The GPU backend. Kernels live in `kernels/` and are compiled at first use.

mod abi;
mod arrange;
mod compiler;
mod concatenate;
mod copy;
mod driver;
mod expr;
mod forecast;
mod gpu;
mod groupby;
mod join;
mod keys;
mod long;
mod modules;
mod options;
mod overflow;
mod pages;
mod powers_of_ten;
mod rows;
mod scan;
mod segments;
mod sort;
mod statistics;
mod survey;
mod window;

use std::ops::Range;
use std::sync::{Arc, Weak};

use warpfold_core::aggregation::{QuantileMethod, TieBreak};
use warpfold_core::backend::{
    Computing, Copying, Grouping, Segmenting, Sink, Source, Statistics, Storage, Windowing,
};
use warpfold_core::buffer::Location;
use warpfold_core::dry_run::DryRun;
use warpfold_core::expr::{Evaluated, Program};
use warpfold_core::fold::{Explanation, Folded, GroupIds, KeyedFold, Keys};
use warpfold_core::frames::{
    Extent, FrameFold, FrameQuantiles, Frames, ListedFrames, Members, Place,
};
use warpfold_core::join::{JoinPlan, JoinTable, Joining, Pairing, RowMarks};
use warpfold_core::pages::{PageDecoder, PagedColumn};
use warpfold_core::rows::{Among, GatheredLists, Parted, Partition, Sequence, SortKey};
use warpfold_core::scan::{Scan, ScanResult};
use warpfold_core::segments::{Folds, LineParts, Lines, OffsetSurvey, Segments};
use warpfold_core::statistics::{Digests, Quantiles, Ranks, Registers};
use warpfold_core::{Backend, Buffer, Column, Element, Memory, Result, Validity};

pub use driver::DeviceChoice;
use gpu::Gpu;
use long::keys::ShortKeys;
pub use options::CudaOptions;

pub struct CudaBackend(Gpu);

impl CudaBackend {
    /// Fails with [`warpfold_core::Error::GpuUnavailable`] if a driver, a device or NVRTC is missing.
    /// `cpu` gives the answers in dry runs, each of which has a ledger of its own.
    pub fn new(options: &CudaOptions, cpu: Box<dyn Backend>) -> Result<Self> {
        Gpu::open(options, cpu).map(Self)
    }

    /// The GPU, made current on the calling thread.
    fn gpu(&self) -> Result<&Gpu> {
        self.0.device.bind().map(|()| &self.0)
    }
}

impl Storage for CudaBackend {
    fn describe(&self) -> String {
        self.0.describe()
    }

    fn location(&self) -> Location {
        Location::Device(self.0.device.ordinal)
    }

    fn memory(&self) -> &Arc<Memory> {
        self.0.pool.memory()
    }

    fn with_ledger(&self, memory: Arc<Memory>) -> Box<dyn Backend> {
        Box::new(Self(self.0.with_ledger(memory)))
    }

    fn expecting(&self, dry_run: Weak<dyn DryRun>) -> Option<Box<dyn Backend>> {
        Some(Box::new(Self(self.0.expecting(dry_run))))
    }

    fn readers(&self) -> usize {
        self.0.readers
    }

    fn wait(&self) -> Result<()> {
        self.gpu()?.device.wait()
    }

    fn upload(&self, len: usize, source: &mut Source) -> Result<Buffer> {
        let gpu = self.gpu()?;
        gpu.staging.upload(&gpu.pool, len, source)
    }

    fn download(&self, buffer: &Buffer, sink: &mut Sink) -> Result<()> {
        self.gpu()?.staging.download(buffer, sink)
    }

    fn count_nulls(&self, validity: &Validity, rows: usize) -> Result<usize> {
        copy::count_nulls(self.gpu()?, validity, rows)
    }

    fn page_decoder(&self) -> Option<&dyn PageDecoder> {
        Some(self)
    }
}

impl PageDecoder for CudaBackend {
    fn decode(&self, pieces: &[Buffer], columns: &[PagedColumn]) -> Result<Option<Vec<Column>>> {
        pages::decode(self.gpu()?, pieces, columns)
    }
}

impl Computing for CudaBackend {
    fn sequence(&self, sequence: Sequence, output: Element, rows: usize) -> Result<Buffer> {
        copy::sequence(self.gpu()?, sequence, output, rows)
    }

    fn evaluate(&self, program: &Program, rows: usize) -> Result<Evaluated> {
        long::steps::evaluate(self.gpu()?, program, rows)
    }
}

impl Copying for CudaBackend {
    fn gather(&self, source: &Column, rows: &Column) -> Result<Column> {
        copy::gather(self.gpu()?, source, rows)
    }

    fn concatenate(&self, columns: &[Column]) -> Result<Column> {
        concatenate::concatenate(self.gpu()?, columns)
    }

    fn gather_lists(&self, source: &Column, rows: &Column) -> Result<GatheredLists> {
        copy::gather_lists(self.gpu()?, source, rows)
    }

    fn join_offsets(&self, lists: &[Column]) -> Result<Buffer> {
        concatenate::join_offsets(self.gpu()?, lists)
    }

    fn count_below(&self, values: &Column, bounds: &Column) -> Result<Buffer> {
        rows::count_below(self.gpu()?, values, bounds)
    }

    fn select(
        &self,
        kept: &Validity,
        rows: usize,
        sources: &[Option<&Column>],
    ) -> Result<Vec<Buffer>> {
        rows::select(self.gpu()?, kept, rows, sources)
    }

    fn locate_rows(&self, indices: &Column, among: Among) -> Result<Column> {
        rows::locate_rows(self.gpu()?, indices, among)
    }

    fn offsets_of_sizes(&self, sizes: &Column) -> Result<Buffer> {
        rows::offsets_of_sizes(self.gpu()?, sizes.row_buffer())
    }

    fn partition(&self, by: &Partition, source: Option<&Column>) -> Result<Column> {
        arrange::partition(self.gpu()?, by, source)
    }

    fn partition_all(&self, by: &Partition, sources: &[Column]) -> Result<Parted> {
        arrange::partition_all(self.gpu()?, by, sources)
    }

    fn sort_order(&self, keys: &[SortKey]) -> Result<Buffer> {
        let gpu = self.gpu()?;
        sort::sort_order(gpu, &long::keys::for_sorting(gpu, keys)?)
    }
}

impl Grouping for CudaBackend {
    fn strategies(&self) -> &'static [&'static str] {
        groupby::STRATEGIES
    }

    fn hash_keys(&self, keys: &[Column], seed: u64, bits: u32) -> Result<Buffer> {
        let gpu = self.gpu()?;
        let keys = keys.iter().map(|key| long::walk::for_hashing(gpu, key));
        groupby::hash_keys(gpu, &keys.collect::<Result<Vec<_>>>()?, seed, bits)
    }

    fn mark_runs(&self, keys: &[Column]) -> Result<Validity> {
        let gpu = self.gpu()?;
        groupby::mark_runs(gpu, &ShortKeys::of(gpu, keys)?.columns)
    }

    fn group_ids(&self, keys: Keys) -> Result<GroupIds> {
        let gpu = self.gpu()?;
        groupby::group_ids(
            gpu,
            Keys { columns: &ShortKeys::of(gpu, keys.columns)?.columns, ..keys },
        )
    }

    fn number_rows(&self, keys: Keys, distinct: &[Column]) -> Result<Buffer> {
        long::join::number_rows(self.gpu()?, keys, distinct)
    }

    fn fold_by_key(&self, fold: &KeyedFold) -> Result<Folded> {
        let gpu = self.gpu()?;
        let keys = ShortKeys::of(gpu, fold.keys.columns)?;
        let inputs = &long::keys::for_extremes(gpu, fold.inputs, fold.states)?;
        keys.restore(gpu, groupby::fold_by_key(gpu, &KeyedFold { inputs, ..keys.in_fold(fold) })?)
    }

    fn fold_runs(&self, fold: &KeyedFold) -> Result<Option<Folded>> {
        let gpu = self.gpu()?;
        let keys = ShortKeys::of(gpu, fold.keys.columns)?;
        let inputs = &long::keys::for_extremes(gpu, fold.inputs, fold.states)?;
        let folded = groupby::fold_runs(gpu, &KeyedFold { inputs, ..keys.in_fold(fold) })?;
        folded.map(|folded| keys.restore(gpu, folded)).transpose()
    }

    fn explain(&self, fold: &KeyedFold) -> Result<Explanation> {
        let gpu = self.gpu()?;
        groupby::explain(gpu, &ShortKeys::of(gpu, fold.keys.columns)?.in_fold(fold))
    }
}

impl Joining for CudaBackend {
    fn integer_range(&self, column: &Column) -> Result<Option<(i64, i64)>> {
        join::integer_range(self.gpu()?, column)
    }

    fn build_table(&self, keys: Keys, plan: JoinPlan) -> Result<JoinTable> {
        long::join::build_table(self.gpu()?, keys, plan)
    }

    fn look_up(&self, table: &JoinTable, keys: &[Column]) -> Result<Column> {
        long::join::look_up(self.gpu()?, table, keys)
    }

    fn count_pairs(&self, pairing: &Pairing) -> Result<Buffer> {
        join::count_pairs(self.gpu()?, pairing)
    }

    fn list_pairs(&self, of: &Pairing, starts: &Buffer, pairs: Range<u64>) -> Result<[Column; 2]> {
        join::list_pairs(self.gpu()?, of, starts, pairs)
    }

    fn row_marks(&self, rows: usize) -> Result<Box<dyn RowMarks>> {
        join::row_marks(self.gpu()?, rows)
    }
}

impl Segmenting for CudaBackend {
    fn survey_offsets(&self, offsets: &Column) -> Result<OffsetSurvey> {
        segments::survey_offsets(self.gpu()?, offsets)
    }

    fn scan(&self, scan: &Scan) -> Result<ScanResult> {
        scan::scan(self.gpu()?, scan)
    }

    fn fold_segments(
        &self,
        folds: &Folds,
        segments: &Segments,
        any_empty: bool,
    ) -> Result<Vec<Column>> {
        let gpu = self.gpu()?;
        let inputs = &long::keys::for_extremes(gpu, folds.inputs, folds.states)?;
        segments::fold_segments(gpu, &Folds { inputs, ..*folds }, segments, any_empty)
    }

    fn fold_lines(&self, folds: &Folds, lines: Lines, parts: LineParts) -> Result<Vec<Column>> {
        segments::fold_lines(self.gpu()?, folds, lines, parts)
    }
}

impl Statistics for CudaBackend {
    fn quantiles(
        &self,
        values: &Column,
        segments: &Segments,
        method: QuantileMethod,
        quantiles: &[f64],
    ) -> Result<Quantiles> {
        statistics::quantiles(self.gpu()?, values, segments, method, quantiles)
    }

    fn count_distinct(
        &self,
        values: &Column,
        segments: &Segments,
        null_counts: bool,
    ) -> Result<Buffer> {
        statistics::count_distinct(self.gpu()?, values, segments, null_counts)
    }

    fn digest(&self, values: &Column, segments: &Segments, delta: usize) -> Result<Digests> {
        statistics::digest(self.gpu()?, values, segments, delta)
    }

    fn merge_digests(
        &self,
        digests: &Digests,
        segments: &Segments,
        delta: usize,
    ) -> Result<Digests> {
        statistics::merge_digests(self.gpu()?, digests, segments, delta)
    }

    fn digest_quantiles(&self, digests: &Digests, quantiles: &[f64]) -> Result<Quantiles> {
        statistics::digest_quantiles(self.gpu()?, digests, quantiles)
    }

    fn values_at_ranks(
        &self,
        values: &Column,
        segments: &Segments,
        ranks: &Ranks,
    ) -> Result<Buffer> {
        statistics::values_at_ranks(self.gpu()?, values, segments, ranks)
    }

    fn modes(&self, values: &Column, segments: &Segments, ties: TieBreak) -> Result<Buffer> {
        statistics::modes(self.gpu()?, values, segments, ties)
    }

    fn fold_registers(
        &self,
        updates: &Column,
        segments: &Segments,
        precision: u32,
        lists: bool,
    ) -> Result<Registers> {
        statistics::fold_registers(self.gpu()?, updates, segments, precision, lists)
    }
}

impl Windowing for CudaBackend {
    fn first_out_of_order(
        &self,
        column: &Column,
        groups: &Segments,
        descending: bool,
    ) -> Result<Option<usize>> {
        window::first_out_of_order(self.gpu()?, column, groups, descending)
    }

    fn find_frames(&self, groups: &Segments, extent: &Extent, rows: usize) -> Result<Frames> {
        window::find_frames(self.gpu()?, groups, extent, rows)
    }

    fn fold_frames(&self, frames: &Frames, fold: &FrameFold) -> Result<Column> {
        window::fold_frames(self.gpu()?, frames, fold)
    }

    fn locate_in_frames(&self, frames: &Frames, members: Members, place: Place) -> Result<Column> {
        window::locate_in_frames(self.gpu()?, frames, members, place)
    }

    fn list_frames(&self, frames: &Frames, members: Members) -> Result<ListedFrames> {
        window::list_frames(self.gpu()?, frames, members)
    }

    fn frame_quantiles(&self, frames: &Frames, request: &FrameQuantiles) -> Result<Quantiles> {
        window::frame_quantiles(self.gpu()?, frames, request)
    }
}
