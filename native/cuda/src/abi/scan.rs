//! Segmented scans.

use warpfold_core::Column;

use super::common::{FirstRow, Reports};
use super::segments::Offsets;

declarations! {
    "scan/scan.cu" {
        kernel scan_tiles(input: &Column, rows: u32, marks: *const u32, offsets: Offsets<'a>,
            exclusive: bool, reports: Reports<'a>, output: *mut Out, overflow: FirstRow<'a>);
    }

    "scan/weighted_mean.cu" {
        // The 32-bit words of a partial result.
        const WEIGHTED_WORDS: usize = 6;
        kernel scan_weighted_mean(input: &Column, rows: u32, marks: *const u32, latest: f64,
            decay: f64, reports: Reports<'a>, output: *mut f64);
    }
}
