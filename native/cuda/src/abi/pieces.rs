//! The sample sort inside segments, and what it is used for.

use warpfold_core::Column;

use super::common::Encoding;

declarations! {
    "pieces/piece.cuh" {
        // The keys that a thread holds.
        const HELD_KEYS: usize = 8;
        const PIECE_BYTES: usize = 16;
        struct Source<'a> { column: &Column, encoding: Encoding, is_first_round: bool }
    }

    "pieces/split.cuh" {
        // A piece of class c takes a team of 2^c threads.
        const SIZE_CLASSES: usize = 10;
        const LARGE_PIECE_BYTES: usize = 32;
        // What a round's pieces add up to.
        pod Tally {
            small: [u32; SIZE_CLASSES],
            large: u32,
            tiles: u32, // This and the next are of the large ones.
            buckets: u32,
            keys: u32, // Not counted in the first round.
        }
        // The pieces of a round.
        struct Lists<'a> {
            tally: *mut Tally, large: *mut LargePiece, small: [*mut Piece; SIZE_CLASSES],
        }
        // Each of the last four has an entry for each bucket of each large piece.
        struct Round<'a> {
            source: Source<'a>,
            pieces: *const LargePiece,
            tile_owners: *mut u32,
            splitters: *mut Key, // Above the bucket. A piece's last bucket has the largest key.
            sizes: *mut u32,     // Zeroed. Once planned, where the bucket's next key goes.
            ties: *mut u32,      // Zeroed.
            tie_ranks: *mut u32,
        }
        kernel enlist_segments(offsets: *const u32, segments: u32,
            #[grid_constant] lists: Lists<'a>);
        kernel choose_splitters(round: Round<'a>, seed: u64);
        kernel count_buckets(round: Round<'a>);
        kernel plan_buckets(round: Round<'a>, goal: &dyn Goal, #[grid_constant] next: Lists<'a>);
        kernel move_buckets(round: Round<'a>, moved: *mut Key);
        // Each goal has its own.
        kernel finish_pieces(source: Source<'a>, pieces: *const Piece, count: u32, team_size: u32,
            goal: &dyn Goal);
    }

    "pieces/sort.cuh" {
        struct SortGoal<'a> {
            offsets: *const u32,
            valid_counts: *mut u32, // Of each segment; zeroed.
            sorted: *mut Key,
        }
        kernel write_ties(round: Round<'a>, goal: &dyn Goal);
    }

    "pieces/pick.cu" {
        struct PickGoal<'a> {
            offsets: *const u32, // Of each segment's ranks.
            ranks: *const u32,
            encoding: Encoding,
            width: usize,
            picks: *mut void, // An element of that width for each rank.
        }
    }

    "pieces/mode.cu" {
        struct ModeGoal<'a> {
            offsets: *const u32,
            prefers_last: bool,
            best: *mut u64,       // Of each segment; zeroed.
            candidates: *mut Key, // One for each row, of which few are written.
        }
        kernel read_modes(goal: ModeGoal<'a>, segments: u32, encoding: Encoding, width: u32,
            modes: *mut void);
    }

    "pieces/table.cuh" {
        // The table is at most two thirds full, and fits every device's shared memory.
        const SLOTS_PER_THREAD: usize = 12;
    }

    "pieces/distinct.cu" {
        struct DistinctGoal<'a> {
            counts: *mut u32, // Zeroed.
            null_counts: bool,
        }
    }
}
