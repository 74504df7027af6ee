//! Exact quantiles, by selection.

use warpfold_core::aggregation::QuantileMethod;
use warpfold_core::statistics::Quantiles;
use warpfold_core::{Column, Result, Segments, Validity};

use super::pieces::{Goal, Pieces};
use crate::copy::mask_bytes;
use crate::driver::{Grid, fields};
use crate::gpu::Gpu;
use crate::map::exact_scale;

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

    let (segments, count, method) = (segments.count(), quantiles.len(), method as u64);
    let valid_counts = gpu.pool.zeroed(segments * size_of::<u32>())?;
    let picks = gpu.pool.allocate(pieces.key_bytes(2 * segments * count))?;
    let goal = fields![method, ascending, count, valid_counts, picks];
    // SAFETY: these are the fields of that goal, sized for each quantile of each segment.
    unsafe { pieces.work_through(&goal)? };

    let results = gpu.pool.allocate(segments * count * size_of::<f64>())?;
    let mask = gpu.pool.allocate(mask_bytes(segments))?;
    let scale = exact_scale(values.dtype().scale().clamp(-400, 400)).to_vec();
    // SAFETY: each place is below `count`, and the outputs were sized just above.
    unsafe {
        pieces.module.launch(
            c"interpolate_picks",
            Grid::over(segments * count),
            &[&goal, &places, &segments, &(pieces.encoding() as u64), &scale, &results, &mask],
        )?;
    }
    Ok(Quantiles { values: results, validity: Validity::new(mask) })
}
