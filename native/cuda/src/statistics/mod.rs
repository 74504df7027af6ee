//! What depends on the order of the values inside segments: quantiles, distinct counts and
//! t-digests. All of them cut large segments into [`pieces`].

mod digest;
mod pieces;
mod quantile;

use warpfold_core::{Buffer, Column, Result, Segments};

pub(crate) use self::digest::{digest, digest_quantiles, merge_digests};
use self::pieces::{Goal, KeyWidth, Pieces};
pub(crate) use self::quantile::quantiles;
use crate::abi::DistinctGoal;
use crate::gpu::Gpu;
use crate::map::powers_of_ten;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StatisticsProgram {
    Pieces(Goal, KeyWidth),
    DigestQuantiles,
}

impl StatisticsProgram {
    /// Each goal and each width at least once.
    #[cfg(test)]
    pub const SOME: [Self; 4] = [
        Self::Pieces(Goal::Select, KeyWidth::Eight),
        Self::Pieces(Goal::CountDistinct, KeyWidth::Four),
        Self::Pieces(Goal::Sort, KeyWidth::Sixteen),
        Self::DigestQuantiles,
    ];

    pub fn definitions_and_file(self) -> (String, &'static str) {
        let Self::Pieces(goal, width) = self else {
            return (powers_of_ten(), "digest/estimate.cu");
        };
        let (own, file) = match goal {
            Goal::Select => (powers_of_ten(), "quantile/select.cu"),
            Goal::CountDistinct => (String::new(), "pieces/distinct.cu"),
            Goal::Sort => (String::new(), "digest/build.cu"),
        };
        let (bits, threads) = (8 * width as usize, width.threads());
        let definitions = format!(
            "{own}using Key = u{bits};\nconstexpr u32 THREADS = {threads};\n\
             constexpr bool ZEROS_ARE_EQUAL = {};\n",
            goal == Goal::CountDistinct
        );
        (definitions, file)
    }
}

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
