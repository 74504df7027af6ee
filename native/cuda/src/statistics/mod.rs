//! What depends on the order of the values inside segments: quantiles, modes, distinct counts
//! and t-digests. All but the [`registers`] of HyperLogLog cut large segments into [`pieces`].

mod digest;
mod pieces;
mod quantile;
mod registers;

use warpfold_core::aggregation::TieBreak;
use warpfold_core::statistics::Ranks;
use warpfold_core::{Buffer, Column, Element, Result, Segments};

pub(crate) use self::digest::{digest, digest_quantiles, merge_digests};
use self::pieces::Pieces;
pub(crate) use self::pieces::{Goal, forecast};
pub(crate) use self::quantile::quantiles;
pub(crate) use self::registers::fold_registers;
use crate::abi::{DistinctGoal, ModeGoal, PickGoal, read_modes};
use crate::driver::Grid;
use crate::gpu::Gpu;

pub(crate) fn count_distinct(
    gpu: &Gpu,
    values: &Column,
    segments: &Segments,
    null_counts: bool,
) -> Result<Buffer> {
    let pieces = Pieces::new(gpu, Goal::CountDistinct, values, segments)?;
    let counts = gpu.pool.zeroed(segments.count() * size_of::<u32>())?;
    // SAFETY: this is the goal of that program, with a zeroed count for each segment.
    unsafe { pieces.work_through(&DistinctGoal { counts: &counts, null_counts })? };
    Ok(counts)
}

pub(crate) fn values_at_ranks(
    gpu: &Gpu,
    values: &Column,
    segments: &Segments,
    Ranks { offsets, ranks }: &Ranks,
) -> Result<Buffer> {
    let (pieces, width) = (Pieces::new(gpu, Goal::Pick, values, segments)?, width_of(values));
    let picks = gpu.pool.allocate(ranks.rows() * width)?;
    let (offsets, ranks, encoding) = (offsets.row_buffer(), ranks.row_buffer(), pieces.encoding());
    // SAFETY: this is the goal of that program, with an element for each rank.
    unsafe { pieces.work_through(&PickGoal { offsets, ranks, encoding, width, picks: &picks })? };
    Ok(picks)
}

pub(crate) fn modes(
    gpu: &Gpu,
    values: &Column,
    segments: &Segments,
    ties: TieBreak,
) -> Result<Buffer> {
    let (pieces, width) = (Pieces::new(gpu, Goal::Mode, values, segments)?, width_of(values));
    let (segments, encoding) = (segments.count(), pieces.encoding());
    let modes = gpu.pool.allocate(segments * width)?;
    let goal = ModeGoal {
        offsets: &pieces.offsets,
        prefers_last: ties == TieBreak::Last,
        best: &gpu.pool.zeroed(segments * size_of::<u64>())?,
        candidates: &gpu.pool.allocate(pieces.key_bytes(values.rows()))?,
    };
    // SAFETY: this is the goal of that program, with a word and a result for each segment and a key
    // for each row.
    unsafe {
        pieces.work_through(&goal)?;
        let read = read_modes { goal, segments, encoding, width, modes: &modes };
        pieces.module.launch(Grid::over(segments), read)?;
    }
    Ok(modes)
}

fn width_of(values: &Column) -> usize {
    values.dtype().element().map_or(0, Element::width)
}

/// Each goal and each width at least once.
#[cfg(test)]
pub(crate) fn test_sources() -> Vec<String> {
    use self::pieces::{KeyWidth, PiecesShape};
    use crate::compiler::Program;
    vec![
        PiecesShape(Goal::Select, KeyWidth::Eight).source(),
        PiecesShape(Goal::CountDistinct, KeyWidth::Four).source(),
        PiecesShape(Goal::Sort, KeyWidth::Sixteen).source(),
        PiecesShape(Goal::Pick, KeyWidth::Four).source(),
        PiecesShape(Goal::Mode, KeyWidth::Sixteen).source(),
        digest::DigestQuantiles.source(),
    ]
}
