//! Work on ranges of neighbouring rows, and on the lines of arrays.

use warpfold_core::{Buffer, Segments};

use super::aggregates::{GlobalStates, Inputs};
use super::common::Reports;

declarations! {
    "segments/marks.cuh" {
        // The rows whose marks a warp holds, a word to a lane.
        const CHUNK_ROWS: usize = 1024;
    }

    "segments/offsets.cuh" {
        struct Offsets<'a> {
            bounds: *const u32, // One more than the segments. Null for one segment of all the rows.
            segments: usize,
        }
    }

    "segments/registers.cu" {
        const RANK_BITS: usize = warpfold_core::statistics::RANK_BITS as usize;
        struct RegisterFold<'a> {
            updates: *const void,
            are_narrow: bool, // Of 16 bits, or else of 32.
            offsets: Offsets<'a>, // Always with bounds.
            precision: usize,
            span: usize, // A segment of more rows is long.
            long_tables: *mut u32, // Zeroed: one for each span, for a long segment that starts in it.
            own_tables: *mut u32,  // Zeroed: one for each warp. Null if they are in shared memory.
        }
        kernel raise_long_segments(fold: RegisterFold<'a>, rows: u32);
        kernel finish_registers(fold: RegisterFold<'a>, filled: *mut u32, sums: *mut u64,
            listed: *mut u32);
    }

    "segments/offsets.cu" {
        // A multiple of four.
        const THREAD_OFFSETS: usize = 8;
        // Starts out zeroed.
        pod Survey {
            first: i32,
            last: i32,
            fall: u32, // The complement of the first index whose offset is below the one before.
            any_empty: u32,
        }
        kernel mark_heads(offsets: Offsets<'a>, rows: u32, backward: bool, marks: *mut u32);
        kernel survey_offsets(offsets: *const i32, segments: u32, survey: *mut Survey);
    }

    "segments/rows.cuh" {
        struct Reader<'a> { inputs: Inputs<'a>, nan_substitute: f64 }
    }

    "segments/fold_spans.cu" {
        const CARRIES_PER_THREAD: usize = 8;
        // Segments are numbered by ranks or else by offsets.
        struct Heads<'a> {
            marks: *const u32, // A bit for the first row of each segment. Null for one segment.
            ranks: *const u32, // The marks before each chunk.
            offsets: Offsets<'a>,
            any_empty: bool,
        }
        kernel fold_spans(#[grid_constant] reader: Reader<'a>, rows: u32, span: u32,
            heads: Heads<'a>, #[grid_constant] states: GlobalStates<'a>, carries: *mut Carry);
        kernel add_carries(#[grid_constant] reader: Reader<'a>, carries: *const Carry, count: u32,
            #[grid_constant] states: GlobalStates<'a>);
    }

    "segments/fold_lines.cu" {
        struct Walk<'a> {
            stride: usize, length: usize, blocks: usize, // As `Lines` in core.
            // A line is cut into `pieces` of `piece` places, each shared by `ways` threads.
            pieces: usize, piece: usize, ways: usize,
            runs: usize,
            run_numbers: *const u32, // From 1, for each place. Null when the line is one run.
            prefixes: *const u32,    // For each line. Null when all of it counts.
        }
        kernel fold_lines(#[grid_constant] reader: Reader<'a>, walk: Walk<'a>,
            #[grid_constant] states: GlobalStates<'a>);
    }

    "segments/runs.cu" {
        kernel rank_marks(marks: *const uint4, rows: u32, reports: Reports<'a>, ranks: *mut u32);
        kernel copy_marked(marks: *const u32, rows: u32, ranks: *const u32, values: *const void,
            width: u32, copies: *mut void);
        kernel repeat_starts(starts: *const u32, runs: u32, length: u32, count: u32,
            offsets: *mut u32);
    }
}

impl<'a> Offsets<'a> {
    pub fn of(segments: &'a Segments) -> Self {
        let bounds = match segments {
            Segments::Whole => Buffer::EMPTY,
            Segments::Offsets(offsets) => offsets.row_buffer(),
        };
        Self { bounds, segments: segments.count() }
    }
}
