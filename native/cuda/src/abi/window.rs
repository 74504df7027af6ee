//! Finding frames, folding them, and picking from them.

use warpfold_core::aggregation::QuantileMethod;
use warpfold_core::frames::Edges;
use warpfold_core::{Buffer, Column};

use super::common::ExactScale;
use super::common::{FirstRow, KeyColumn};
use super::segments::Offsets;

declarations! {
    "window/frames.cuh" {
        struct Frames<'a> {
            // Each is null when that edge of every frame is at its reach.
            starts: *const u32, ends: *const u32,
            reach_start: i64, reach_end: i64,
            rows: usize,
        }
        struct Marks<'a> {
            words: *const uint2, // Null when every row is marked.
        }
    }

    "window/order.cu" {
        kernel check_order(order: KeyColumn<'a>, groups: Offsets<'a>, rows: u32,
            out_of_order: FirstRow<'a>);
    }

    "window/ranges.cuh" {
        const FOUND_BYTES: usize = 12;
        // The last two lead some distance away.
        enum Heading: u64 { Unbounded, Stays, Forward, Backward }
        struct EdgeStep {
            heading: Heading,
            is_too_long: bool,
            length: u128, // For floats, the low half holds a double with its sign.
        }
        struct ValueExtent<'a> { order: &Column, descending: bool, start: EdgeStep, end: EdgeStep }
    }

    "window/find.cu" {
        // A tile has this many rows for each thread, which first finds the frame of one of them.
        const STRIDE: usize = 12;
        // The places in `reach` of the greatest distances from a row to the edges of its frame.
        const START_BEHIND: usize = 0;
        const START_AHEAD: usize = 1;
        const END_AHEAD: usize = 2;
        const END_BEHIND: usize = 3;
        struct RowExtent<'a> { start: i64, end: i64, preceding: *const i32, following: *const i32 }
        struct Search<'a> { groups: Offsets<'a>, rows: usize, extent: &dyn Extent }
        kernel find_tile_frames(#[grid_constant] search: Search<'a>, tiles: u32,
            anchors: *mut Found);
        kernel find_frames(#[grid_constant] search: Search<'a>, tile_anchors: *const Found,
            #[restrict] starts: *mut u32, #[restrict] ends: *mut u32, reach: *mut u32);
    }

    "window/tree.cuh" {
        const FAN_OUT: usize = 16;
        const LANES_PER_NODE: usize = 4;
        struct Tree<'a> {
            input: &Column,
            nodes: *const Partial,
            rows: usize,
            overflow_risk: *mut u32, // Set on lifting a value whose sums may overflow.
            largest_term: u128,      // The largest magnitude of an integer that runs no such risk.
        }
        kernel build_level(#[grid_constant] tree: Tree<'a>, below: *const Partial,
            level: *mut Partial, count: u32);
    }

    "window/tiles.cuh" {
        struct Tiling<'a> {
            rows: usize, // In a tile: a multiple of a warp, and at most the places.
            levels: usize,
            // One for each tile, if the frames are wide. Sliding frames need no layouts.
            gaps: *const Partial,
            layouts: *const Layout,
        }
        struct Results<'a> {
            values: *mut void, mask: *mut u32, valid: Marks<'a>,
            minimum: usize, of_nothing: u128, literals: [u128; dyn LITERALS],
        }
    }

    "window/fold.cu" {
        const LAYOUT_BYTES: usize = 12;
        kernel plan_tiles(#[grid_constant] tree: Tree<'a>, frames: Frames<'a>, tile_rows: u32,
            gaps: *mut Partial, layouts: *mut Layout);
        kernel fold_tiles(#[grid_constant] tree: Tree<'a>, frames: Frames<'a>, tiling: Tiling<'a>,
            results: Results<'a>);
    }

    "window/slide.cu" {
        kernel fold_gaps(#[grid_constant] tree: Tree<'a>, frames: Frames<'a>, tile_rows: u32,
            gaps: *mut Partial);
        kernel slide_tiles(#[grid_constant] tree: Tree<'a>, frames: Frames<'a>, tiling: Tiling<'a>,
            results: Results<'a>);
    }

    "window/members.cu" {
        struct Members<'a> {
            marks: Marks<'a>,
            marked: *const u32, // The row of each, where there are marks and rows are asked for.
            minimum: usize,
        }
        enum Question: u64 { Count, RowNumber, Nth, Shifted, ShiftedOrDefault }
        kernel mark_valid(mask: *const u8, first_bit: u32, rows: u32, words: *mut uint2,
            block_counts: *mut u64);
        kernel finish_marks(rows: u32, words: *mut uint2, block_starts: *const u64);
        kernel list_marked(marks: Marks<'a>, rows: u32, marked: *mut u32);
        kernel locate(frames: Frames<'a>, members: Members<'a>, question: Question, offset: i64,
            answers: *mut u32, mask: *mut u32);
        kernel measure_frames(frames: Frames<'a>, members: Members<'a>, block_items: *mut u64);
        kernel list_frames(frames: Frames<'a>, members: Members<'a>, block_starts: *const u64,
            offsets: *mut u32, element_rows: *mut u32, mask: *mut u32);
    }

    "window/select.cu" {
        // The places that a thread moves.
        const SPLIT_EACH: usize = 8;
        struct Tiles<'a> { frames: Frames<'a>, tile_rows: usize, levels: usize, places: usize }
        struct Wavelet<'a> {
            words: *const uint2, // The marks of bit 0, then of bit 1, and so on.
            level_words: usize,
            order: *const u32,
            keys: *const Key,
        }
        struct Quantiles<'a> {
            items: *const f64, count: usize, method: QuantileMethod, scale: ExactScale,
            valid: Marks<'a>, minimum: usize,
        }
        kernel place_values(tiles: Tiles<'a>, input: &Column, keys: *mut Key,
            tile_numbers: *mut u32);
        kernel rank_places(order: *const u32, places: u32, ranks: *mut u32);
        kernel mark_level(ranks: *const u32, places: u32, bit: u32, words: *mut uint2,
            block_counts: *mut u64);
        kernel split_level(#[restrict] ranks: *const u32, places: u32, bit: u32, marks: Marks<'a>,
            #[restrict] split: *mut u32);
        kernel select_quantiles(tiles: Tiles<'a>, wavelet: Wavelet<'a>, quantiles: Quantiles<'a>,
            results: *mut f64, mask: *mut u32);
    }
}

impl<'a> Frames<'a> {
    pub fn of(frames: &'a warpfold_core::frames::Frames) -> Self {
        let [starts, ends] = frames.edges.each_ref().map(|edges| match edges {
            Edges::AtReach => Buffer::EMPTY,
            Edges::AtReachInGroups(_) => unreachable!("this backend lists the edges in groups"),
            Edges::Listed(edges) => edges,
        });
        let (reach_start, reach_end) = (frames.reach.start, frames.reach.end);
        Self { starts, ends, reach_start, reach_end, rows: frames.rows }
    }
}
