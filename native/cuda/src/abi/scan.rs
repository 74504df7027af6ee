//! Segmented scans.

use warpfold_core::Column;

use super::common::{FirstRow, Reports};
use super::segments::Offsets;

declarations! {
    "scan/scan.cu" {
        kernel scan_tiles(input: &Column, rows: u32, marks: *const u32, offsets: Offsets<'a>,
            exclusive: bool, reports: Reports<'a>, output: *mut Out, overflow: FirstRow<'a>);
    }
}
