//! Exact quantiles of segments.

use warpfold_core::aggregation::QuantileMethod;

use super::common::{Encoding, ExactScale};

declarations! {
    "quantile/position.cuh" {
        core_enum QuantileMethod: u64 { Linear, Lower, Higher, Midpoint, Nearest }
    }

    "quantile/select.cu" {
        struct SelectGoal<'a> {
            method: QuantileMethod,
            quantiles: *const f64, // Ascending.
            count: usize,
            valid_counts: *mut u32, // Of each segment; zeroed.
            picks: *mut Key,        // The keys at both ranks of each quantile of each segment.
        }
        kernel interpolate_picks(goal: SelectGoal<'a>, places: *const u32, segments: u32,
            encoding: Encoding, scale: ExactScale, results: *mut f64, mask: *mut u32);
    }
}
