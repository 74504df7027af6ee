//! Exact quantiles, by selection.

use warpfold_core::aggregation::QuantileMethod;
use warpfold_core::statistics::Quantiles;
use warpfold_core::{Column, Result, Segments, Validity};

use super::pieces::{Goal, Pieces};
use crate::abi;
use crate::copy::mask_bytes;
use crate::driver::Grid;
use crate::gpu::Gpu;

pub(crate) fn quantiles(
    gpu: &Gpu,
    values: &Column,
    segments: &Segments,
    method: QuantileMethod,
    quantiles: &[f64],
) -> Result<Quantiles> {
    let pieces = Pieces::new(gpu, Goal::Select, values, segments)?;
    let mut ascending = quantiles.to_vec();
    ascending.sort_by(f64::total_cmp);
    let place = |quantile: &f64| ascending.partition_point(|other| other < quantile) as u32;
    let places = gpu.write_all(&quantiles.iter().map(place).collect::<Vec<_>>())?;
    let ascending = gpu.write_all(&ascending)?;

    let (segments, count) = (segments.count(), quantiles.len());
    let valid_counts = gpu.pool.zeroed(segments * size_of::<u32>())?;
    let picks = gpu.pool.allocate(pieces.key_bytes(2 * segments * count))?;
    let goal = abi::SelectGoal {
        method,
        quantiles: &ascending,
        count,
        valid_counts: &valid_counts,
        picks: &picks,
    };
    // SAFETY: this is the goal of that program, sized for each quantile of each segment.
    unsafe { pieces.work_through(&goal)? };

    let results = gpu.pool.allocate(segments * count * size_of::<f64>())?;
    let mask = gpu.pool.allocate(mask_bytes(segments))?;
    let scale = abi::ExactScale::new(values.dtype().scale().clamp(-400, 400));
    // SAFETY: each place is below `count`, and the outputs were sized just above.
    unsafe {
        pieces.module.launch(
            Grid::over(segments * count),
            abi::interpolate_picks {
                goal,
                places: &places,
                segments,
                encoding: pieces.encoding(),
                scale,
                results: &results,
                mask: &mask,
            },
        )?;
    }
    Ok(Quantiles { values: results, validity: Validity::new(mask) })
}
