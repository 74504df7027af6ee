//! Making, merging and reading t-digests.

use warpfold_core::statistics::{Digests, Quantiles};
use warpfold_core::{Buffer, Column, DType, Result, Segments, Validity};

use super::pieces::{Goal, KeyWidth, Pieces, offsets_of};
use crate::abi::{self, Encoding, FAN_BITS, PYRAMID_LEVELS, Pyramid, SUMS_BYTES};
use crate::compiler::Program;
use crate::copy::{gather, mask_bytes, validity};
use crate::driver::Grid;
use crate::gpu::Gpu;
use crate::powers_of_ten::powers_of_ten;
use crate::rows::offsets_of_sizes;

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
        let digests = abi::Digests::of(digests);
        // SAFETY: there is an item and a bit for each centroid, and two extremes for each segment.
        unsafe {
            pieces.module.launch(
                Grid::over(centroids),
                abi::pack_centroids { digests, centroids, items: &items, mask: &mask },
            )?;
            pieces.module.launch(
                Grid::over(rows),
                abi::merge_extremes {
                    digests,
                    rows,
                    offsets: row_offsets.row_buffer(),
                    segments: count,
                    extremes: &extremes,
                },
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
    let sorting =
        abi::SortGoal { offsets: &pieces.offsets, valid_counts: &valid_counts, sorted: &sorted };
    // SAFETY: this is the goal of that program, with a count a segment and a key a row.
    unsafe { pieces.work_through(&sorting)? };

    let levels = sum_levels(gpu, pieces, &sorted)?;
    let doubles = |count: usize| gpu.pool.allocate(count * size_of::<f64>());
    let total_weights = doubles(if is_weighted { segments } else { 0 })?;
    let pyramid = Pyramid { items: &sorted, levels: levels.each_ref() };
    let cutting = abi::Cutting { sorting, pyramid, segments, delta, total_weights: &total_weights };
    let (sizes, mins, maxes) =
        (gpu.pool.allocate(segments * size_of::<u32>())?, doubles(segments)?, doubles(segments)?);
    // SAFETY: each output has an entry a segment.
    unsafe {
        module.launch(
            Grid::over(segments),
            abi::outline_digests { cutting, extremes, runs: &sizes, mins: &mins, maxes: &maxes },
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
                Grid::over(runs),
                abi::mark_filled_runs {
                    cutting,
                    run_offsets: &run_offsets,
                    runs,
                    is_filled: &is_filled,
                },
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
                Grid::over(runs),
                abi::write_centroids {
                    cutting,
                    run_offsets: &run_offsets,
                    runs,
                    places: &places,
                    means: &means,
                    weights: &weights,
                },
            )?;
        }
    }
    let [means, weights, mins, maxes] =
        [means, weights, mins, maxes].map(|values| Column::fixed(DType::FLOAT64, values, None));
    Ok(Digests { offsets, means, weights, mins, maxes })
}

/// The levels of the `Pyramid` over the sorted items.
fn sum_levels(gpu: &Gpu, pieces: &Pieces, sorted: &Buffer) -> Result<[Buffer; PYRAMID_LEVELS]> {
    let nodes = |level| pieces.values().rows() >> (FAN_BITS * level);
    let mut levels: [Buffer; PYRAMID_LEVELS] = Default::default();
    for (level, sums) in (1..).zip(&mut levels) {
        *sums = gpu.pool.allocate(nodes(level) * SUMS_BYTES)?;
    }
    let pyramid = Pyramid { items: sorted, levels: levels.each_ref() };
    for level in (1..=PYRAMID_LEVELS).filter(|&level| nodes(level) > 0) {
        // SAFETY: each level has a node for each whole sixteen of the level below.
        unsafe {
            pieces.module.launch(
                Grid::over(nodes(level)),
                abi::sum_level { pyramid, level, nodes: nodes(level) },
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

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct DigestQuantiles;

impl Program for DigestQuantiles {
    fn file(&self) -> &'static str {
        "digest/estimate.cu"
    }

    fn definitions(&self) -> String {
        powers_of_ten()
    }
}

pub(crate) fn digest_quantiles(
    gpu: &Gpu,
    digests: &Digests,
    quantiles: &[f64],
) -> Result<Quantiles> {
    let module = gpu.module(DigestQuantiles)?;
    let (rows, count) = (digests.mins.rows(), quantiles.len());
    let quantiles = gpu.write_all(quantiles)?;
    let totals = gpu.pool.allocate(rows * size_of::<f64>())?;
    let mask = gpu.pool.allocate(mask_bytes(rows))?;
    let values = gpu.pool.allocate(rows * count * size_of::<f64>())?;
    let digests = abi::Digests::of(digests);
    // SAFETY: the offsets lie among the centroids, and the outputs were sized just above.
    unsafe {
        module.launch(
            Grid::over(rows),
            abi::weigh_digests { digests, rows, totals: &totals, mask: &mask },
        )?;
        if count > 0 {
            module.launch(
                Grid::over(rows * count),
                abi::estimate_quantiles {
                    digests,
                    rows,
                    totals: &totals,
                    quantiles: &quantiles,
                    count,
                    results: &values,
                },
            )?;
        }
    }
    Ok(Quantiles { values, validity: Validity::new(mask) })
}
