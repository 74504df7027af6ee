//! Making, merging and reading t-digests.

use warpfold_core::Column;

use super::pieces::SortGoal;

declarations! {
    "digest/digests.cuh" {
        struct Digests<'a> {
            offsets: *const u32, means: &Column, weights: &Column, mins: &Column, maxes: &Column,
        }
    }

    "digest/pyramid.cuh" {
        const FAN_BITS: usize = 4;
        const PYRAMID_LEVELS: usize = 7;
        const SUMS_BYTES: usize = 16;
        struct Pyramid<'a> {
            items: *const Key,
            levels: [*mut Sums; PYRAMID_LEVELS], // From level 1.
        }
        kernel sum_level(#[grid_constant] pyramid: Pyramid<'a>, level: u32, nodes: u32);
    }

    "digest/build.cu" {
        struct Cutting<'a> {
            sorting: SortGoal<'a>,
            pyramid: Pyramid<'a>,
            segments: usize,
            delta: usize,
            total_weights: *mut f64, // Of each segment, if the items are centroids.
        }
        kernel pack_centroids(digests: Digests<'a>, centroids: u32, items: *mut u128,
            mask: *mut u32);
        kernel merge_extremes(digests: Digests<'a>, rows: u32, offsets: *const u32, segments: u32,
            extremes: *mut u64);
        kernel outline_digests(#[grid_constant] cutting: Cutting<'a>, extremes: *const u64,
            runs: *mut u32, mins: *mut f64, maxes: *mut f64);
        kernel mark_filled_runs(#[grid_constant] cutting: Cutting<'a>, run_offsets: *const u32,
            runs: u32, is_filled: *mut u32);
        kernel write_centroids(#[grid_constant] cutting: Cutting<'a>, run_offsets: *const u32,
            runs: u32, places: *const u32, means: *mut f64, weights: *mut f64);
    }

    "digest/estimate.cu" {
        kernel weigh_digests(digests: Digests<'a>, rows: u32, totals: *mut f64, mask: *mut u32);
        kernel estimate_quantiles(digests: Digests<'a>, rows: u32, totals: *const f64,
            quantiles: *const f64, count: u32, results: *mut f64);
    }
}

impl<'a> Digests<'a> {
    pub fn of(digests: &'a warpfold_core::statistics::Digests) -> Self {
        let warpfold_core::statistics::Digests { offsets, means, weights, mins, maxes } = digests;
        Self { offsets: offsets.row_buffer(), means, weights, mins, maxes }
    }
}
