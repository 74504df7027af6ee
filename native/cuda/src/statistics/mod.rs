//! What depends on the order of the values inside segments: quantiles, distinct counts and
//! t-digests. All of them cut large segments into [`pieces`].

mod digest;
mod pieces;
mod quantile;

use warpfold_core::{Buffer, Column, Result, Segments};

pub(crate) use self::digest::{digest, digest_quantiles, merge_digests};
use self::pieces::{Goal, Pieces};
pub(crate) use self::quantile::quantiles;
use crate::abi::DistinctGoal;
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

/// Each goal and each width at least once.
#[cfg(test)]
pub(crate) fn test_sources() -> Vec<String> {
    use self::pieces::{KeyWidth, PiecesShape};
    use crate::compiler::Program;
    vec![
        PiecesShape(Goal::Select, KeyWidth::Eight).source(),
        PiecesShape(Goal::CountDistinct, KeyWidth::Four).source(),
        PiecesShape(Goal::Sort, KeyWidth::Sixteen).source(),
        digest::DigestQuantiles.source(),
    ]
}
