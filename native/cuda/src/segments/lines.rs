//! Folding the runs, or the prefixes, of an array's lines.

use warpfold_core::fold::{Fold, State};
use warpfold_core::scan::{Running, Scan};
use warpfold_core::segments::{Folds, LineParts, Lines};
use warpfold_core::{Buffer, Column, DType, Element, Layout, Result, Segments, Validity};

use super::fold::{fold_segments, fold_spans, reader, steps};
use crate::abi::{self, CHUNK_ROWS, Heads, Offsets, Walk};
use crate::compiler::{Fixed, Program};
use crate::driver::Grid;
use crate::gpu::Gpu;
use crate::groupby::{PassShape, StateLayout, Totals, Wanted};
use crate::scan::scan;

/// Enough to fill a device.
const THREADS_WANTED: usize = 1 << 19;
/// The rows that a thread should fold for each time that it adds to global memory.
const LEAST_ROWS_A_THREAD: usize = 16;
/// Products are taken by compare-and-swap, whose cost is the square of the warps that take part.
const MOST_PIECES_OF_A_PRODUCT: usize = 256;

pub(crate) fn fold_lines(
    gpu: &Gpu,
    folds: &Folds,
    lines: Lines,
    parts: LineParts,
) -> Result<Vec<Column>> {
    let (starts, labels) = match parts {
        LineParts::Runs { starts, labels } => (starts, labels),
        LineParts::Prefixes(lengths) => {
            return walk(gpu, folds, lines, 1, Buffer::EMPTY, lengths.row_buffer());
        }
    };
    let runs = Runs::count(gpu, starts, lines.length)?;
    let width = labels.row_buffer().len() / lines.length;
    let labels = Column::fixed(labels.dtype(), runs.copy(gpu, labels.row_buffer(), width)?, None);
    let outputs = if lines.count() == 1 {
        let (marks, ranks, offsets) = (starts.bits(), &runs.ranks, Offsets::of(&Segments::Whole));
        fold_spans(gpu, folds, Heads { marks, ranks, offsets, any_empty: false }, runs.count)?
    } else if lines.stride == 1 && lines.count() * runs.count < warpfold_core::MAX_ROWS {
        fold_segments(gpu, folds, &runs.repeated(gpu, lines.count())?, false)?
    } else {
        let fields = Layout::Struct([].into());
        // SAFETY: a struct without fields is only a mask.
        let marks =
            unsafe { Column::new(DType::STRUCT, lines.length, fields, Some(starts.clone())) };
        let numbers =
            scan(gpu, &Scan::new(&marks, &Segments::Whole, Running::Count, Element::I32))?.values;
        walk(gpu, folds, lines, runs.count, &numbers, Buffer::EMPTY)?
    };
    Ok([vec![labels], outputs].concat())
}

struct Runs<'a> {
    marks: &'a Buffer,
    rows: usize,
    count: usize,
    /// The marks before each chunk.
    ranks: Buffer,
}

impl<'a> Runs<'a> {
    fn count(gpu: &Gpu, starts: &'a Validity, rows: usize) -> Result<Self> {
        let (marks, chunks) = (starts.bits(), rows.div_ceil(CHUNK_ROWS));
        let (module, grid) = (gpu.module(Fixed::Runs)?, Grid::over(chunks + 1));
        let reports = gpu.pool.zeroed((1 + grid.blocks) * 8)?;
        let ranks = gpu.pool.allocate((chunks + 1) * 4)?;
        // SAFETY: `mark_runs` pads its marks to whole quads, each block has a zeroed report, and
        // there is a rank for each chunk and for the end.
        unsafe {
            module.launch(
                grid,
                abi::rank_marks {
                    marks,
                    rows,
                    reports: abi::Reports { words: &reports },
                    ranks: &ranks,
                },
            )?
        };
        let count = gpu.read::<u32>(&ranks.slice(chunks * 4, 4))? as usize;
        Ok(Self { marks, rows, count, ranks })
    }

    /// The value at each one's first row; without `values`, that row.
    fn copy(&self, gpu: &Gpu, values: &Buffer, width: usize) -> Result<Buffer> {
        let Self { marks, rows, count, ranks } = self;
        let (module, copies) = (gpu.module(Fixed::Runs)?, gpu.pool.allocate(count * width)?);
        let grid = Grid::over(rows.div_ceil(CHUNK_ROWS) * 32);
        // SAFETY: each row has a value of that width, and each mark a copy.
        unsafe {
            module.launch(
                grid,
                abi::copy_marked { marks, rows: *rows, ranks, values, width, copies: &copies },
            )?
        };
        Ok(copies)
    }

    /// The same runs in lines that lie end to end.
    fn repeated(&self, gpu: &Gpu, lines: usize) -> Result<Segments> {
        let (starts, count) = (self.copy(gpu, Buffer::EMPTY, 4)?, lines * self.count + 1);
        let (module, offsets) = (gpu.module(Fixed::Runs)?, gpu.pool.allocate(count * 4)?);
        // SAFETY: each run has a start, and there is room for `count` offsets.
        unsafe {
            module.launch(
                Grid::over(count),
                abi::repeat_starts {
                    starts: &starts,
                    runs: self.count,
                    length: self.rows,
                    count,
                    offsets: &offsets,
                },
            )?
        };
        Ok(Segments::Offsets(Column::fixed(DType::INT32, offsets, None)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct FoldLines(pub PassShape);

impl Program for FoldLines {
    fn file(&self) -> &'static str {
        "segments/fold_lines.cu"
    }

    fn definitions(&self) -> String {
        self.0.definitions() + &format!("constexpr u32 STEPS = {};\n", steps(&self.0).min(4))
    }
}

/// The last three arguments are those of a [`Walk`].
fn walk(
    gpu: &Gpu,
    folds: &Folds,
    lines: Lines,
    runs: usize,
    run_numbers: &Buffer,
    prefixes: &Buffer,
) -> Result<Vec<Column>> {
    let ways = (lines.length / runs / LEAST_ROWS_A_THREAD).min(32 / lines.stride).max(1);
    let mut pieces = THREADS_WANTED.div_ceil(lines.count() * ways);
    if folds
        .states
        .iter()
        .any(|state| matches!(state, State::Of { fold: Fold::Product | Fold::FloatProduct, .. }))
    {
        pieces = pieces.min(MOST_PIECES_OF_A_PRODUCT * runs);
    }
    let piece = lines.length.div_ceil(pieces).max(ways * LEAST_ROWS_A_THREAD);
    let (Lines { stride, length, blocks }, pieces) = (lines, lines.length.div_ceil(piece));
    let walk = Walk { stride, length, blocks, pieces, piece, ways, runs, run_numbers, prefixes };

    let (layout, groups) = (StateLayout::new(&folds.keyed()), lines.count() * runs);
    let totals = Totals::zeroed(gpu, &layout, groups)?;
    let grid = Grid::over(lines.count() * ways * pieces);
    totals.each_pass(gpu, usize::MAX, |pass, states| {
        let columns = pass.inputs(gpu)?;
        let reader = reader(folds, &columns);
        let module = gpu.module(FoldLines(pass.shape))?;
        // SAFETY: the shape was made from these columns, which have every row of the lines, and the
        // totals have room for each run of each line.
        unsafe { module.launch(grid, abi::fold_lines { reader, walk, states }) }
    })?;
    let outputs = totals.finish(gpu, folds.outputs, Wanted::First(groups))?;
    layout.alarm.check(gpu).map(|()| outputs)
}
