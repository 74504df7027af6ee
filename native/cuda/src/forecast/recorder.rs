//! The backend of a dry run. The CPU gives its answers, and it notes the programs that the GPU
//! would need for each request.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use warpfold_core::aggregation::{QuantileMethod, TieBreak};
use warpfold_core::backend::{
    Computing, Copying, Grouping, Segmenting, Sink, Source, Statistics, Storage, Windowing,
};
use warpfold_core::buffer::Location;
use warpfold_core::dry_run::{DryRun, FEW_VALUES, MADE_UP_ROWS};
use warpfold_core::expr::{Evaluated, Program};
use warpfold_core::fold::{Explanation, Folded, GroupIds, KeyedFold, Keys};
use warpfold_core::frames::{
    Extent, FrameFold, FrameQuantiles, Frames, ListedFrames, Members, Place,
};
use warpfold_core::join::{JoinPlan, JoinTable, Joining, Pairing, RowMarks};
use warpfold_core::rows::{Among, GatheredLists, Partition, Sequence, SortKey};
use warpfold_core::scan::{Scan, ScanResult};
use warpfold_core::segments::{Folds, LineParts, Lines, OffsetSurvey, Segments};
use warpfold_core::statistics::{Digests, Quantiles, Ranks, Registers};
use warpfold_core::{Backend, Buffer, Column, Element, Error, Memory, Result, Validity};

use super::Forecast;
use super::Odds::{Even, Sure};
use crate::compiler::Fixed::{self, Columns, JoinPairs, JoinTables, Offsets, Rows};
use crate::gpu::Gpu;
use crate::statistics::Goal;
use crate::{arrange, expr, groupby, scan, segments, sort, statistics};

/// A dry run's own limit. It counts in no ledger of the user's.
const MOST_BYTES: usize = 64 << 20;
/// Each join on few values, or on none, multiplies the made-up rows.
const MOST_PAIRS: u64 = 1 << 14;

/// Adds the programs that a dry run asks for, up to its end or its first failure.
pub(crate) fn record(gpu: &Gpu, dry_run: &dyn DryRun, forecast: &mut Forecast) {
    // Tasks that start together take turns, so that their limits do not add up.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    for variant in 0..dry_run.variants() {
        let recorder = Recorder {
            gpu: gpu.clone(),
            cpu: gpu.cpu.with_ledger(Memory::new(MOST_BYTES)),
            scale: dry_run.rows().div_ceil(MADE_UP_ROWS),
            noted: Arc::default(),
        };
        // On a thread of its own, so that neither its stack nor a panic is the caller's concern.
        std::thread::scope(|scope| {
            let run = || dry_run.run(&recorder, variant);
            let outcome = std::thread::Builder::new().spawn_scoped(scope, run).map(|it| it.join());
            if let Ok(Ok(Err(error))) = outcome {
                log::debug!("a dry run ended early: {error}");
            }
        });
        let odds = if variant == 0 { Sure } else { Even };
        recorder.note(|noted| forecast.append(odds, std::mem::take(noted)));
    }
}

struct Recorder {
    gpu: Gpu,
    cpu: Box<dyn Backend>,
    /// The real rows for each made-up one.
    scale: usize,
    noted: Arc<Mutex<Forecast>>,
}

impl Recorder {
    fn note(&self, add: impl FnOnce(&mut Forecast)) {
        add(&mut self.noted.lock().unwrap_or_else(PoisonError::into_inner));
    }

    /// How many there may be of some rows. The groups of columns with few values stay few.
    fn real(&self, rows: usize) -> usize {
        if rows <= 2 * FEW_VALUES { rows } else { rows.saturating_mul(self.scale) }
    }
}

/// Primitives that the CPU answers. Each has the fixed programs that it needs, or a closure that
/// notes them.
macro_rules! recorded {
    ($(fn $name:ident($($argument:ident: $ty:ty),*) -> $result:ty = $programs:tt;)*) => {$(
        fn $name(&self, $($argument: $ty),*) -> Result<$result> {
            self.note(recorded!(@ self, $programs));
            self.cpu.$name($($argument),*)
        }
    )*};
    (@ $self:ident, [$($fixed:expr),*]) => { |noted| noted.add::<Fixed>(Sure, [$($fixed),*]) };
    (@ $self:ident, (|$this:pat_param, $noted:ident| $body:expr)) => {
        |$noted| { let $this = $self; $body }
    };
}

impl Storage for Recorder {
    fn describe(&self) -> String {
        self.gpu.describe()
    }

    /// Operations lower differently for a device.
    fn location(&self) -> Location {
        Location::Device(self.gpu.device.ordinal)
    }

    fn memory(&self) -> &Arc<Memory> {
        self.cpu.memory()
    }

    fn with_ledger(&self, memory: Arc<Memory>) -> Box<dyn Backend> {
        let (gpu, noted) = (self.gpu.clone(), Arc::clone(&self.noted));
        Box::new(Self { gpu, cpu: self.cpu.with_ledger(memory), scale: self.scale, noted })
    }

    recorded! {
        fn wait() -> () = [];
        fn upload(len: usize, source: &mut Source) -> Buffer = [];
        fn download(buffer: &Buffer, sink: &mut Sink) -> () = [];
        fn count_nulls(validity: &Validity, rows: usize) -> usize = [Columns];
    }
}

impl Computing for Recorder {
    recorded! {
        fn sequence(sequence: Sequence, output: Element, rows: usize) -> Buffer = [Columns];
        fn evaluate(program: &Program, rows: usize) -> Evaluated
            = (|_, noted| expr::forecast(program, noted));
    }
}

impl Copying for Recorder {
    recorded! {
        fn gather(source: &Column, rows: &Column) -> Column = [Columns];
        fn concatenate(columns: &[Column]) -> Column = [Columns];
        fn gather_lists(source: &Column, rows: &Column) -> GatheredLists = [Columns];
        fn join_offsets(lists: &[Column]) -> Buffer = [Columns];
        fn count_below(values: &Column, bounds: &Column) -> Buffer = [Rows];
        fn select(kept: &Validity, rows: usize, sources: &[Option<&Column>]) -> Vec<Buffer> = [Rows];
        fn locate_rows(indices: &Column, among: Among) -> Column = [Rows];
        fn offsets_of_sizes(sizes: &Column) -> Buffer = [Rows];
        fn partition(by: &Partition, source: Option<&Column>) -> Column
            = (|this, noted| arrange::forecast_partition(&this.gpu, source, noted));
        fn sort_order(keys: &[SortKey]) -> Buffer
            = (|this, noted| sort::forecast(this.real(keys[0].column.rows()), keys.len(), noted));
    }
}

impl Grouping for Recorder {
    fn strategies(&self) -> &'static [&'static str] {
        self.cpu.strategies()
    }

    fn fold_by_key(&self, fold: &KeyedFold) -> Result<Folded> {
        let folded = self.cpu.fold_by_key(fold)?;
        let [rows, groups] = [fold.keys.rows(), folded.keys[0].rows()].map(|of| self.real(of));
        self.note(|noted| groupby::forecast_fold(&self.gpu, fold, rows, groups, noted));
        Ok(folded)
    }

    recorded! {
        fn hash_keys(keys: &[Column], seed: u64, bits: u32) -> Buffer = [Fixed::GroupIds];
        fn mark_runs(keys: &[Column]) -> Validity
            = (|_, noted| groupby::forecast_marks(keys, noted));
        fn group_ids(keys: Keys) -> GroupIds = [Fixed::GroupIds, Fixed::Marks];
        fn number_rows(keys: Keys, distinct: &[Column]) -> Buffer
            = (|_, noted| noted.add(Sure, [arrange::Numbers]));
        fn fold_runs(fold: &KeyedFold) -> Option<Folded>
            = (|_, noted| groupby::forecast_runs(fold, noted));
        fn explain(fold: &KeyedFold) -> Explanation = [Fixed::Sample];
    }
}

impl Joining for Recorder {
    fn list_pairs(&self, of: &Pairing, starts: &Buffer, pairs: Range<u64>) -> Result<[Column; 2]> {
        if pairs.end > MOST_PAIRS {
            return Err(Error::SizeOverflow("a join has too many made-up pairs".into()));
        }
        self.cpu.list_pairs(of, starts, pairs)
    }

    recorded! {
        fn integer_range(column: &Column) -> Option<(i64, i64)> = [JoinTables];
        fn build_table(keys: Keys, plan: JoinPlan) -> JoinTable = [JoinTables, Rows];
        fn look_up(table: &JoinTable, keys: &[Column]) -> Column = [JoinTables];
        fn count_pairs(pairing: &Pairing) -> Buffer = [JoinPairs];
        fn row_marks(rows: usize) -> Box<dyn RowMarks> = [JoinPairs];
    }
}

impl Segmenting for Recorder {
    recorded! {
        fn survey_offsets(offsets: &Column) -> OffsetSurvey = [Offsets];
        fn scan(request: &Scan) -> ScanResult = (|_, noted| scan::forecast(request, noted));
        fn fold_segments(folds: &Folds, of: &Segments, any_empty: bool) -> Vec<Column>
            = (|_, noted| segments::forecast(folds, of, noted));
        fn fold_lines(folds: &Folds, lines: Lines, parts: LineParts) -> Vec<Column> = [];
    }
}

impl Statistics for Recorder {
    recorded! {
        fn quantiles(values: &Column, of: &Segments, method: QuantileMethod, at: &[f64]) -> Quantiles
            = (|_, noted| statistics::forecast(Goal::Select, values, noted));
        fn count_distinct(values: &Column, of: &Segments, null_counts: bool) -> Buffer
            = (|_, noted| statistics::forecast(Goal::CountDistinct, values, noted));
        fn digest(values: &Column, of: &Segments, delta: usize) -> Digests
            = (|_, noted| statistics::forecast(Goal::Sort, values, noted));
        fn merge_digests(digests: &Digests, of: &Segments, delta: usize) -> Digests = [Columns];
        fn digest_quantiles(digests: &Digests, quantiles: &[f64]) -> Quantiles = [];
        fn values_at_ranks(values: &Column, of: &Segments, ranks: &Ranks) -> Buffer
            = (|_, noted| statistics::forecast(Goal::Pick, values, noted));
        fn modes(values: &Column, of: &Segments, ties: TieBreak) -> Buffer
            = (|_, noted| statistics::forecast(Goal::Mode, values, noted));
        fn fold_registers(updates: &Column, of: &Segments, precision: u32, lists: bool) -> Registers
            = [Fixed::Registers];
    }
}

/// The programs of frames depend on their widths, so they are left until they are met.
impl Windowing for Recorder {
    recorded! {
        fn first_out_of_order(column: &Column, groups: &Segments, descending: bool) -> Option<usize>
            = [Fixed::Order];
        fn find_frames(groups: &Segments, extent: &Extent, rows: usize) -> Frames = [];
        fn fold_frames(frames: &Frames, fold: &FrameFold) -> Column = [];
        fn locate_in_frames(frames: &Frames, members: Members, place: Place) -> Column
            = [Fixed::Members];
        fn list_frames(frames: &Frames, members: Members) -> ListedFrames = [Fixed::Members];
        fn frame_quantiles(frames: &Frames, request: &FrameQuantiles) -> Quantiles = [];
    }
}
