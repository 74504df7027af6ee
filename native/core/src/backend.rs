//! The contract between validated requests and the hardware.

use std::sync::{Arc, Weak};

use crate::aggregation::{QuantileMethod, TieBreak};
use crate::buffer::Location;
use crate::dry_run::DryRun;
use crate::expr::{Evaluated, Program};
use crate::fold::{Explanation, Folded, GroupIds, KeyedFold, Keys};
use crate::frames::{Extent, FrameFold, FrameQuantiles, Frames, ListedFrames, Members, Place};
use crate::join::Joining;
use crate::pages::PageDecoder;
use crate::rows::{Among, GatheredLists, Parted, Partition, Sequence, SortKey, Tallied, Tally};
use crate::scan::{Scan, ScanResult};
use crate::segments::{Folds, LineParts, Lines, OffsetSurvey};
use crate::statistics::{Digests, Quantiles, Ranks, Registers};
use crate::{Buffer, Column, Element, Memory, Result, Segments, Validity};

/// Fills one chunk of a buffer, given the chunk's offset in bytes. Chunks come in order, on the
/// calling thread; their offsets and addresses are multiples of 16.
pub type Source<'a> = dyn FnMut(usize, &mut [u8]) -> Result<()> + 'a;

/// Takes one chunk of a buffer, given the chunk's offset in bytes. Chunks come in order, on the
/// calling thread, and hold whole, aligned elements.
pub type Sink<'a> = dyn FnMut(usize, &[u8]) -> Result<()> + 'a;

/// The primitives that every operation is lowered to.
///
/// Arguments are already valid: lengths match, types suit the primitive, every column has at least
/// one row, and none is a dictionary or nested unless noted. Any column may be a slice. Primitives
/// may be called from many threads at once, and allocate only through [`Storage::memory`].
pub trait Backend:
    Storage + Computing + Copying + Grouping + Joining + Segmenting + Statistics + Windowing
{
}

impl<T: Storage + Computing + Copying + Grouping + Joining + Segmenting + Statistics + Windowing>
    Backend for T
{
}

/// The hardware, its memory, and the way in and out.
pub trait Storage: Send + Sync {
    /// One line on the hardware in use.
    fn describe(&self) -> String;

    fn location(&self) -> Location;

    fn memory(&self) -> &Arc<Memory>;

    /// The same hardware, counting what it allocates in this ledger's child, or in itself.
    fn with_ledger(&self, memory: Arc<Memory>) -> Box<dyn Backend>;

    /// The same backend and ledger, for the work that a dry run stands for. If that work meets a
    /// program that must be compiled, the dry run is made once, to find the others. `None` from a
    /// backend that has no use for it.
    fn expecting(&self, _: Weak<dyn DryRun>) -> Option<Box<dyn Backend>> {
        None
    }

    /// How many pieces of work are worth running side by side.
    fn threads(&self) -> usize {
        1
    }

    /// How many threads are worth reading files for it at once.
    fn readers(&self) -> usize {
        self.threads()
    }

    /// Calls `work` on up to `most` threads at once, the caller's among them, each with a backend
    /// that keeps to that thread.
    fn side_by_side(&self, _most: usize, work: &(dyn Fn(&dyn Backend) + Sync)) {
        work(&*self.with_ledger(Arc::clone(self.memory())));
    }

    /// Returns when the work that this thread started is complete. Until then its results belong
    /// to this thread, and its inputs must not be freed by another.
    fn wait(&self) -> Result<()>;

    /// `len` may be zero.
    fn upload(&self, len: usize, source: &mut Source) -> Result<Buffer>;

    /// `buffer` may be empty.
    fn download(&self, buffer: &Buffer, sink: &mut Sink) -> Result<()>;

    fn count_nulls(&self, validity: &Validity, rows: usize) -> Result<usize>;

    /// `None` where the host's own decoders already fill the backend's memory.
    fn page_decoder(&self) -> Option<&dyn PageDecoder> {
        None
    }
}

/// Makes a value for each row.
pub trait Computing {
    fn sequence(&self, sequence: Sequence, output: Element, rows: usize) -> Result<Buffer>;

    fn evaluate(&self, program: &Program, rows: usize) -> Result<Evaluated>;
}

/// Finds rows, and moves them.
pub trait Copying {
    /// Row `i` of the result is `source[rows[i]]`. `rows` is INT32 and in range where it is valid;
    /// a null gives a null. Too many string bytes are an [`crate::Error::SizeOverflow`].
    ///
    /// `source` may have no rows when all of `rows` are null.
    fn gather(&self, source: &Column, rows: &Column) -> Result<Column>;

    /// Copies one or more columns of one type, whose total size fits, into fresh buffers. The
    /// result's mask and strings start at offset zero.
    fn concatenate(&self, columns: &[Column]) -> Result<Column>;

    /// As [`Copying::gather`], from a LIST. A null becomes an empty list.
    fn gather_lists(&self, source: &Column, rows: &Column) -> Result<GatheredLists>;

    /// The offsets, from 0, of one or more LISTs put end to end. Their elements' total fits.
    fn join_offsets(&self, lists: &[Column]) -> Result<Buffer>;

    /// For each bound, the `i32` count of the values below it. Both are INT32 without a mask, and
    /// never fall.
    fn count_below(&self, values: &Column, bounds: &Column) -> Result<Buffer>;

    /// The values of fixed-width sources, whose masks it ignores, at the rows whose bits are set.
    /// For `None`, those rows' `i32` numbers.
    fn select(
        &self,
        kept: &Validity,
        rows: usize,
        sources: &[Option<&Column>],
    ) -> Result<Vec<Buffer>>;

    /// The INT32 row that each integer names, counting from the end if it is negative; null if it
    /// is null or names none.
    fn locate_rows(&self, indices: &Column, among: Among) -> Result<Column>;

    /// 0, then the running totals, of INT32 sizes without a mask. Their total fits.
    fn offsets_of_sizes(&self, sizes: &Column) -> Result<Buffer>;

    /// The kept rows of a fixed-width column in order, or without one their INT32 indices.
    fn partition(&self, by: &Partition, source: Option<&Column>) -> Result<Column>;

    /// [`Self::partition`] of several columns, which may share the work.
    fn partition_all(&self, by: &Partition, sources: &[Column]) -> Result<Parted> {
        let columns = sources.iter().map(|source| self.partition(by, Some(source)));
        Ok(Parted { columns: columns.collect::<Result<_>>()?, starts: None })
    }

    /// The INT32 rows in stable order of one or more keys.
    fn sort_order(&self, keys: &[SortKey]) -> Result<Buffer>;
}

/// Works on the rows that have equal keys.
pub trait Grouping {
    /// The group-by strategies that a test may force. Each is right for any input, if need be by
    /// handing over to another.
    fn strategies(&self) -> &'static [&'static str];

    /// A byte for each row, with 1 to 8 `bits` of a hash of its key and the seed alone.
    fn hash_keys(&self, keys: &[Column], seed: u64, bits: u32) -> Result<Buffer>;

    /// A set bit for the first row, and for each whose keys differ from those of the row before.
    /// Keys are equal as in [`Keys`], nulls too.
    fn mark_runs(&self, keys: &[Column]) -> Result<Validity>;

    fn group_ids(&self, keys: Keys) -> Result<GroupIds>;

    /// [`Partition::numbers`]: for each row, the row of `distinct` that holds its key. Just one
    /// does, unless the row is dropped.
    fn number_rows(&self, keys: Keys, distinct: &[Column]) -> Result<Buffer>;

    fn fold_by_key(&self, fold: &KeyedFold) -> Result<Folded>;

    /// For keys that the caller says are sorted: the groups in input order, provided that each is
    /// one run of neighbouring rows. `None` if they are not, or if that cannot be told cheaply.
    fn fold_runs(&self, fold: &KeyedFold) -> Result<Option<Folded>>;

    /// Samples the keys as [`Grouping::fold_by_key`] does, and folds nothing.
    fn explain(&self, fold: &KeyedFold) -> Result<Explanation>;
}

/// Folds neighbouring rows.
pub trait Segmenting {
    /// `offsets` is INT32 without a mask, of two or more rows that may hold anything.
    fn survey_offsets(&self, offsets: &Column) -> Result<OffsetSurvey>;

    /// One element for each row.
    fn scan(&self, scan: &Scan) -> Result<ScanResult>;

    /// A column for each output, with a row for each segment. `any_empty` may be false only if no
    /// segment is empty.
    fn fold_segments(
        &self,
        folds: &Folds,
        segments: &Segments,
        any_empty: bool,
    ) -> Result<Vec<Column>>;

    /// A column for each output. For runs, the label of each one's first place comes before those.
    fn fold_lines(&self, folds: &Folds, lines: Lines, parts: LineParts) -> Result<Vec<Column>>;
}

/// Needs all of a segment's values at once.
pub trait Statistics {
    /// Of each segment's valid values, in the order of [`crate::fold::Fold::Min`]. Integers and
    /// decimals are interpolated before they are rounded to a double. `values` has a fixed width,
    /// and here and in the next two may have no rows. There is at least one quantile.
    fn quantiles(
        &self,
        values: &Column,
        segments: &Segments,
        method: QuantileMethod,
        quantiles: &[f64],
    ) -> Result<Quantiles>;

    /// For each segment, an `i32`: how many of its fixed-width values differ as keys.
    fn count_distinct(
        &self,
        values: &Column,
        segments: &Segments,
        null_counts: bool,
    ) -> Result<Buffer>;

    /// The distinct values of each segment, of a plain fixed-width column that has rows. They are
    /// equal as keys, nulls too. `None` leaves it to a group-by on the segment and the value, as it
    /// must if a total would wrap.
    fn tally(&self, _values: &Column, _: &Segments, _: Tally) -> Result<Option<Tallied>> {
        Ok(None)
    }

    /// A digest of each segment's valid FLOAT64 values.
    fn digest(&self, values: &Column, segments: &Segments, delta: usize) -> Result<Digests>;

    /// A digest of each segment's digests, of which there may be none at all.
    fn merge_digests(
        &self,
        digests: &Digests,
        segments: &Segments,
        delta: usize,
    ) -> Result<Digests>;

    /// Estimates any number of quantiles of each digest.
    fn digest_quantiles(&self, digests: &Digests, quantiles: &[f64]) -> Result<Quantiles>;

    /// An element for each rank, in the order of [`crate::fold::Fold::Min`]. Here and in the next,
    /// `values` has a fixed width and no mask.
    fn values_at_ranks(
        &self,
        values: &Column,
        segments: &Segments,
        ranks: &Ranks,
    ) -> Result<Buffer>;

    /// An element for each segment: the commonest value as a key, with +0.0 for either zero. That of
    /// an empty segment is arbitrary.
    fn modes(&self, values: &Column, segments: &Segments, ties: TieBreak) -> Result<Buffer>;

    /// `updates` is UINT16 or INT32 without a mask. Each names one of two to the `precision`
    /// registers. A rank past the [`crate::statistics::greatest_rank`] leaves the sums arbitrary.
    fn fold_registers(
        &self,
        updates: &Column,
        segments: &Segments,
        precision: u32,
        lists: bool,
    ) -> Result<Registers>;
}

/// Works on a frame of rows around each row.
pub trait Windowing {
    /// The first row that is out of order within its group, of which none is empty. Nulls, NaNs
    /// and the other values must each be one run; only the last are compared, as keys are.
    fn first_out_of_order(
        &self,
        column: &Column,
        groups: &Segments,
        descending: bool,
    ) -> Result<Option<usize>>;

    /// Always lists the frames. No group is empty.
    fn find_frames(&self, groups: &Segments, extent: &Extent, rows: usize) -> Result<Frames>;

    fn fold_frames(&self, frames: &Frames, fold: &FrameFold) -> Result<Column>;

    fn locate_in_frames(&self, frames: &Frames, members: Members, place: Place) -> Result<Column>;

    /// Too many elements are an [`crate::Error::SizeOverflow`], before they are allocated.
    fn list_frames(&self, frames: &Frames, members: Members) -> Result<ListedFrames>;

    fn frame_quantiles(&self, frames: &Frames, request: &FrameQuantiles) -> Result<Quantiles>;
}

impl Column {
    pub fn null_count(&self, backend: &dyn Backend) -> Result<usize> {
        let count = |mask: &Validity| mask.nulls_or(|| backend.count_nulls(mask, self.rows()));
        self.validity().map_or(Ok(0), count)
    }
}
