//! Folding segments of neighbouring rows, balanced by rows.

use warpfold_core::segments::Folds;
use warpfold_core::{Buffer, Column, Result, Segments};

use super::{SegmentProgram, mark_heads};
use crate::driver::{Argument, BLOCK, Grid, fields};
use crate::gpu::Gpu;
use crate::groupby::{DeviceState, PassShape, StateLayout, Totals, Wanted};

/// `CHUNK` in `segments/marks.cuh`.
pub(super) const CHUNK: usize = 1024;
/// Several times the warps that a device holds, so that the last to start soon finish.
const MOST_SPANS: usize = 1 << 16;
const CARRIES_PER_THREAD: usize = 8;

/// `Heads` in `segments/fold_spans.cu`.
pub(super) struct Heads<'a> {
    pub marks: &'a Buffer,
    /// Unless empty, these number the segments in place of their offsets.
    pub ranks: &'a Buffer,
    pub segments: &'a Segments,
    pub any_empty: bool,
}

impl Argument for Heads<'_> {
    fn append(&self, words: &mut Vec<u64>) {
        fields![self.marks, self.ranks, self.segments, self.any_empty].append(words);
    }
}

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

pub(super) fn definitions(shape: &PassShape) -> String {
    format!(
        "constexpr u32 THREADS = {BLOCK}, STEPS = {}, CARRY_BYTES = {}, \
         CARRIES_PER_THREAD = {CARRIES_PER_THREAD};\n",
        steps(shape),
        carry_bytes(shape)
    )
}

/// `Reader` in `segments/rows.cuh`.
pub(super) fn reader(folds: &Folds, columns: &[Column]) -> Vec<u64> {
    let mut words = Vec::new();
    fields![columns.to_vec(), folds.nan_substitute.unwrap_or(f64::NAN)].append(&mut words);
    words
}

pub(crate) fn fold_segments(
    gpu: &Gpu,
    folds: &Folds,
    segments: &Segments,
    any_empty: bool,
) -> Result<Vec<Column>> {
    let marks = &mark_heads(gpu, segments, folds.rows(), false)?;
    let heads = Heads { marks, ranks: Buffer::EMPTY, segments, any_empty };
    fold_spans(gpu, folds, &heads, segments.count())
}

pub(super) fn fold_spans(
    gpu: &Gpu,
    folds: &Folds,
    heads: &Heads,
    segments: usize,
) -> Result<Vec<Column>> {
    let (rows, layout) = (folds.rows(), StateLayout::new(&folds.keyed()));
    let totals = match heads.any_empty {
        true => Totals::zeroed(gpu, &layout, segments)?,
        false => Totals::unwritten(gpu, &layout, segments)?,
    };
    let span = rows.div_ceil(MOST_SPANS).next_multiple_of(CHUNK);
    let spans = rows.div_ceil(span);
    totals.each_pass(gpu, usize::MAX, |pass, planes| {
        let (reader, count) = (reader(folds, &pass.inputs(gpu)?), spans - 1);
        let carries = gpu.pool.allocate(count * carry_bytes(&pass.shape))?;
        let module = SegmentProgram::FoldSpans(pass.shape).load(gpu)?;
        // SAFETY: the shape was made from these columns, the heads are of their rows, the totals
        // have room for every segment, and each span but the last has a carry.
        unsafe {
            let grid = Grid::over(spans * 32);
            module.launch(
                c"fold_spans",
                grid,
                &[&reader, &rows, &span, heads, &planes, &carries],
            )?;
            if count > 0 {
                let grid = Grid::over(count.div_ceil(CARRIES_PER_THREAD));
                module.launch(c"add_carries", grid, &[&reader, &carries, &count, &planes])?;
            }
        }
        Ok(())
    })?;
    let outputs = totals.finish(gpu, folds.outputs, Wanted::First(segments))?;
    layout.alarm.check(gpu).map(|()| outputs)
}
