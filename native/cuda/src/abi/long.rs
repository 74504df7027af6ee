//! Values that are too long for one thread.

use warpfold_core::Column;

declarations! {
    "long/copy.cu" {
        kernel fill_gathered_strings(source: &Column, picks: &Column, rows: u32,
            offsets: *const u32, bytes: *mut u8);
        kernel fill_gathered_lists(source: &Column, picks: &Column, rows: u32, offsets: *const u32,
            element_rows: *mut u32);
        kernel fill_joined_parts(parts: *const void, rows: u32, offsets: *const u32,
            bytes: *mut u8);
    }

    "long/pieces.cuh" {
        const CUT_BYTES: usize = 256;
        const NUMBER_BYTES: usize = 4;
        struct Pieces<'a> {
            number_offsets: *const u32, // Those of strings that have a number for each piece.
            rows: usize,
            count: usize,
        }
    }

    "long/cut.cu" {
        kernel size_numbers(offsets: *const u32, rows: u32, sizes: *mut u32);
        kernel offset_pieces(pieces: Pieces<'a>, offsets: *const u32, piece_offsets: *mut u32);
        kernel invert_order(order: *const u32, count: u32, is_big_endian: bool, ranks: *mut u32);
    }

    "long/search.cu" {
        kernel find_in_pieces(pieces: Pieces<'a>, operands: *const void, places: *mut u32);
        // Zeroed at first, since a pattern's first part is at the start of the text.
        pod LikeProgress {
            place: u32, // Of the next part in the pattern.
            from: u32,  // Where in the text the search for it starts.
            found: u32, // Where it first fits, or else the end of the text.
            is_decided: u32,
        }
        kernel pass_like_part(operands: *const void, rows: u32, progress: *mut LikeProgress,
            matches: *mut u8, is_open: *mut u32);
        kernel find_like_part(pieces: Pieces<'a>, operands: *const void,
            progress: *mut LikeProgress);
    }

    "long/walk.cu" {
        kernel count_characters(pieces: Pieces<'a>, operands: *const void, sizes: *mut u32);
        kernel place_characters(pieces: Pieces<'a>, operands: *const void, before: *const u32,
            counts: *const i32, results: *mut u32);
        kernel find_differences(pieces: Pieces<'a>, operands: *const void, differences: *mut u32);
        kernel decide_order(operands: *const void, rows: u32, differences: *const u32,
            if_less: bool, if_equal: bool, results: *mut u8);
        kernel digest_pieces(pieces: Pieces<'a>, strings: &Column, digests: *mut u64);
    }
}
