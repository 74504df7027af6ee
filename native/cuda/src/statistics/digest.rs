//! Making, merging and reading t-digests.

use warpfold_core::statistics::{Digests, Quantiles};
use warpfold_core::{Buffer, Column, DType, Result, Segments, Validity};

use super::StatisticsProgram;
use super::pieces::{Goal, KeyWidth, Pieces, offsets_of};
use crate::compiler::Program;
use crate::copy::{gather, mask_bytes, validity};
use crate::driver::{Argument, Grid, fields};
use crate::gpu::Gpu;
use crate::keys::Encoding;
use crate::rows::offsets_of_sizes;

/// These three are as in `digest/pyramid.cuh`.
const FAN_BITS: usize = 4;
const LEVELS: usize = 7;
const SUMS_BYTES: usize = 16;

impl Argument for Digests {
    fn append(&self, words: &mut Vec<u64>) {
        let Self { offsets, means, weights, mins, maxes } = self;
        fields![*offsets.row_buffer(), *means, *weights, *mins, *maxes].append(words);
    }
}

pub(crate) fn digest(
    gpu: &Gpu,
    values: &Column,
    segments: &Segments,
    delta: usize,
) -> Result<Digests> {
    summarize(gpu, &Pieces::new(gpu, Goal::Sort, values, segments)?, delta, Buffer::EMPTY)
}

pub(crate) fn merge_digests(
    gpu: &Gpu,
    digests: &Digests,
    segments: &Segments,
    delta: usize,
) -> Result<Digests> {
    let (rows, centroids, count) = (digests.mins.rows(), digests.means.rows(), segments.count());
    let row_offsets = integers(offsets_of(gpu, segments, rows)?);
    let offsets = gather(gpu, &digests.offsets, &row_offsets)?.row_buffer().clone();
    let items = gpu.pool.allocate(centroids * size_of::<u128>())?;
    let mask = gpu.pool.allocate(mask_bytes(centroids))?;
    let column = Column::fixed(DType::decimal128(0), items.clone(), validity(mask.clone()));
    let pieces = Pieces::encoded(gpu, Goal::Sort, column, Encoding::Unsigned, offsets)?;
    let extremes = gpu.pool.zeroed(2 * count * size_of::<u64>())?;
    if centroids > 0 {
        // SAFETY: there is an item and a bit for each centroid, and two extremes for each segment.
        unsafe {
            pieces.module.launch(
                c"pack_centroids",
                Grid::over(centroids),
                &[digests, &centroids, &items, &mask],
            )?;
            pieces.module.launch(
                c"merge_extremes",
                Grid::over(rows),
                &[digests, &rows, row_offsets.row_buffer(), &count, &extremes],
            )?;
        }
    }
    summarize(gpu, &pieces, delta, &extremes)
}

/// Sorts values or packed centroids, and cuts them into runs. Centroids come with `extremes`.
fn summarize(gpu: &Gpu, pieces: &Pieces, delta: usize, extremes: &Buffer) -> Result<Digests> {
    let (module, segments) = (&pieces.module, pieces.segments());
    let (rows, is_weighted) = (pieces.values().rows(), pieces.width == KeyWidth::Sixteen);
    let valid_counts = gpu.pool.zeroed(segments * size_of::<u32>())?;
    // Nulls leave gaps, which the pyramid reads.
    let sorted = match pieces.values().validity() {
        Some(_) => gpu.pool.zeroed(pieces.key_bytes(rows))?,
        None => gpu.pool.allocate(pieces.key_bytes(rows))?,
    };
    let goal = fields![pieces.offsets, valid_counts, sorted];
    // SAFETY: these are the fields of that goal, with a count a segment and a key a row.
    unsafe { pieces.work_through(&goal)? };

    let levels = sum_levels(gpu, pieces, &sorted)?;
    let doubles = |count: usize| gpu.pool.allocate(count * size_of::<f64>());
    let total_weights = doubles(if is_weighted { segments } else { 0 })?;
    let cutting = fields![goal, sorted, levels, segments, delta, total_weights];
    let (sizes, mins, maxes) =
        (gpu.pool.allocate(segments * size_of::<u32>())?, doubles(segments)?, doubles(segments)?);
    // SAFETY: each output has an entry a segment.
    unsafe {
        module.launch(
            c"outline_digests",
            Grid::over(segments),
            &[&cutting, extremes, &sizes, &mins, &maxes],
        )?;
    }
    let (run_offsets, runs) = offsets_and_total(gpu, sizes)?;

    let mut offsets = integers(run_offsets.clone());
    let (mut places, mut centroids) = (Buffer::default(), runs);
    if is_weighted && runs > 0 {
        let is_filled = gpu.pool.allocate(runs * size_of::<u32>())?;
        // SAFETY: the offsets are those of the outlined runs, and there is a flag for each.
        unsafe {
            module.launch(
                c"mark_filled_runs",
                Grid::over(runs),
                &[&cutting, &run_offsets, &runs, &is_filled],
            )?;
        }
        (places, centroids) = offsets_and_total(gpu, is_filled)?;
        offsets = gather(gpu, &integers(places.clone()), &offsets)?;
    }
    let (means, weights) = (doubles(centroids)?, doubles(centroids)?);
    if runs > 0 {
        // SAFETY: the outputs have room for each run that is not empty.
        unsafe {
            module.launch(
                c"write_centroids",
                Grid::over(runs),
                &[&cutting, &run_offsets, &runs, &places, &means, &weights],
            )?;
        }
    }
    let [means, weights, mins, maxes] =
        [means, weights, mins, maxes].map(|values| Column::fixed(DType::FLOAT64, values, None));
    Ok(Digests { offsets, means, weights, mins, maxes })
}

/// The levels of the `Pyramid` over the sorted items.
fn sum_levels(gpu: &Gpu, pieces: &Pieces, sorted: &Buffer) -> Result<Vec<Buffer>> {
    let nodes = |level| pieces.values().rows() >> (FAN_BITS * level);
    let levels = (1..=LEVELS).map(|level| gpu.pool.allocate(nodes(level) * SUMS_BYTES));
    let levels = levels.collect::<Result<Vec<_>>>()?;
    for level in (1..=LEVELS).filter(|&level| nodes(level) > 0) {
        // SAFETY: each level has a node for each whole sixteen of the level below.
        unsafe {
            pieces.module.launch(
                c"sum_level",
                Grid::over(nodes(level)),
                &[&fields![*sorted, levels], &level, &nodes(level)],
            )?;
        }
    }
    Ok(levels)
}

fn integers(values: Buffer) -> Column {
    Column::fixed(DType::INT32, values, None)
}

fn offsets_and_total(gpu: &Gpu, sizes: Buffer) -> Result<(Buffer, usize)> {
    let last = sizes.len();
    let offsets = offsets_of_sizes(gpu, &sizes)?;
    let total = gpu.read::<u32>(&offsets.slice(last, size_of::<u32>()))?;
    Ok((offsets, total as usize))
}

pub(crate) fn digest_quantiles(
    gpu: &Gpu,
    digests: &Digests,
    quantiles: &[f64],
) -> Result<Quantiles> {
    let module = gpu.module(Program::Statistics(StatisticsProgram::DigestQuantiles))?;
    let (rows, count) = (digests.mins.rows(), quantiles.len());
    let quantiles = gpu.write_all(quantiles)?;
    let totals = gpu.pool.allocate(rows * size_of::<f64>())?;
    let mask = gpu.pool.allocate(mask_bytes(rows))?;
    let values = gpu.pool.allocate(rows * count * size_of::<f64>())?;
    // SAFETY: the offsets lie among the centroids, and the outputs were sized just above.
    unsafe {
        module.launch(c"weigh_digests", Grid::over(rows), &[digests, &rows, &totals, &mask])?;
        if count > 0 {
            module.launch(
                c"estimate_quantiles",
                Grid::over(rows * count),
                &[digests, &rows, &totals, &quantiles, &count, &values],
            )?;
        }
    }
    Ok(Quantiles { values, validity: Validity::new(mask) })
}
