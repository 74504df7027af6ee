//! Folding segments of neighbouring rows, balanced by rows.

use warpfold_core::segments::Folds;
use warpfold_core::{Buffer, Column, Result, Segments};

use super::offsets::mark_heads;
use crate::abi::{self, CARRIES_PER_THREAD, CHUNK_ROWS, Heads, Inputs, Offsets, Reader};
use crate::compiler::{Fixed, Program};
use crate::driver::{BLOCK, Grid};
use crate::forecast::{Forecast, Odds};
use crate::gpu::Gpu;
use crate::groupby::{DeviceState, PassShape, StateLayout, Totals, Wanted};

/// Several times the warps that a device holds, so that the last to start soon finish.
const MOST_SPANS: usize = 1 << 16;

/// The rows that a thread loads at a time; a power of two.
pub(super) fn steps(shape: &PassShape) -> usize {
    let compares_rows = shape.states().any(|state| matches!(state, DeviceState::ExtremeRow { .. }));
    match shape.rows_per_thread(1) {
        6.. if !compares_rows => 8,
        rows => 1 << rows.ilog2(),
    }
}

/// A segment's number and each partial result, however they are aligned.
fn carry_bytes(shape: &PassShape) -> usize {
    16 + 48 * shape.states().count()
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct FoldSpans(pub PassShape);

impl Program for FoldSpans {
    fn file(&self) -> &'static str {
        "segments/fold_spans.cu"
    }

    fn definitions(&self) -> String {
        let (steps, bytes) = (steps(&self.0), carry_bytes(&self.0));
        self.0.definitions()
            + &format!("constexpr u32 THREADS = {BLOCK}, STEPS = {steps}, CARRY_BYTES = {bytes};\n")
    }
}

pub(super) fn reader<'a>(folds: &Folds, columns: &'a [Column]) -> Reader<'a> {
    Reader { inputs: Inputs { columns }, nan_substitute: folds.nan_substitute.unwrap_or(f64::NAN) }
}

pub(crate) fn fold_segments(
    gpu: &Gpu,
    folds: &Folds,
    segments: &Segments,
    any_empty: bool,
) -> Result<Vec<Column>> {
    let marks = &mark_heads(gpu, segments, folds.rows(), false)?;
    let heads = Heads { marks, ranks: Buffer::EMPTY, offsets: Offsets::of(segments), any_empty };
    fold_spans(gpu, folds, heads, segments.count())
}

pub(crate) fn forecast(folds: &Folds, segments: &Segments, forecast: &mut Forecast) {
    forecast.add(Odds::Sure, StateLayout::new(&folds.keyed()).pass_shapes().map(FoldSpans));
    forecast.add(Odds::Sure, [Fixed::Finish]);
    forecast.add(Odds::Sure, matches!(segments, Segments::Offsets(_)).then_some(Fixed::Offsets));
}

pub(super) fn fold_spans(
    gpu: &Gpu,
    folds: &Folds,
    heads: Heads,
    segments: usize,
) -> Result<Vec<Column>> {
    let (rows, layout) = (folds.rows(), StateLayout::new(&folds.keyed()));
    gpu.prepare(&Fixed::Finish, |others| forecast(folds, &Segments::Whole, others));
    let totals = match heads.any_empty {
        true => Totals::zeroed(gpu, &layout, segments)?,
        false => Totals::unwritten(gpu, &layout, segments)?,
    };
    let span = rows.div_ceil(MOST_SPANS).next_multiple_of(CHUNK_ROWS);
    let spans = rows.div_ceil(span);
    totals.each_pass(gpu, usize::MAX, |pass, states| {
        let columns = pass.inputs(gpu)?;
        let (reader, count) = (reader(folds, &columns), spans - 1);
        let carries = &gpu.pool.allocate(count * carry_bytes(&pass.shape))?;
        let module = gpu.module(FoldSpans(pass.shape))?;
        // SAFETY: the shape was made from these columns, the heads are of their rows, the totals
        // have room for every segment, and each span but the last has a carry.
        unsafe {
            let grid = Grid::over(spans * 32);
            module.launch(grid, abi::fold_spans { reader, rows, span, heads, states, carries })?;
            if count > 0 {
                let grid = Grid::over(count.div_ceil(CARRIES_PER_THREAD));
                module.launch(grid, abi::add_carries { reader, carries, count, states })?;
            }
        }
        Ok(())
    })?;
    let outputs = totals.finish(gpu, folds.outputs, Wanted::First(segments))?;
    layout.alarm.check(gpu).map(|()| outputs)
}
