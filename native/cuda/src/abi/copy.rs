//! Making, moving, counting and picking rows.

use warpfold_core::Column;

declarations! {
    "copy/positions.cuh" {
        const COPIED_BYTES: usize = 16;
    }

    "copy/ranges.cuh" {
        // The most bytes or elements of a value that one thread, or one warp, is left to walk.
        const LONG_VALUE: usize = 1024;
    }

    "copy/columns.cu" {
        kernel integer_sequence(output: *mut void, width: u32, rows: u32, first: u128, step: u128);
        kernel float_sequence(output: *mut void, width: u32, rows: u32, first: f64, step: f64);
        kernel count_valid(mask: *const u8, first_bit: u32, rows: u32, valid: *mut u32);
        // One of the columns that are put end to end. It has `size` bytes or rows, from `start` on.
        pod Joined {
            address: u64, // Of its bytes, its offsets or its mask; 0 for no mask.
            start: u64,
            size: u64,
            shift: u64, // Its first byte or bit there, or what is added to its offsets.
        }
        kernel join_bytes(parts: *const Joined, count: u32, total: usize, bytes: *mut u8);
        kernel join_offsets(parts: *const Joined, count: u32, rows: u32, offsets: *mut u32);
        kernel join_masks(parts: *const Joined, count: u32, rows: u32, mask: *mut u32);
        kernel find_longest(offsets: *const u32, rows: u32, longest: *mut u64);
        kernel gather(source: &Column, picks: &Column, rows: u32, width: u32, values: *mut void,
            mask: *mut u32);
        const GATHERED_ITEMS: usize = 4;
        kernel gather_values(source: *const void, picks: *const u32, rows: u32, width: u32,
            values: *mut void);
        kernel measure_ranges(source: &Column, picks: &Column, rows: u32, block_items: *mut u64,
            longest: *mut u64);
        kernel sizes_to_starts(sizes: *mut u64, count: u32);
        kernel gather_strings(source: &Column, picks: &Column, rows: u32, block_starts: *const u64,
            offsets: *mut u32, bytes: *mut u8);
        kernel gather_lists(source: &Column, picks: &Column, rows: u32, block_starts: *const u64,
            offsets: *mut u32, element_rows: *mut u32);
        kernel measure_parts(parts: *const void, count: u32, rows: u32, block_items: *mut u64,
            longest: *mut u64);
        kernel join_parts(parts: *const void, count: u32, rows: u32, block_starts: *const u64,
            offsets: *mut u32, bytes: *mut u8);
    }

    "copy/rows.cu" {
        const SELECT_THREADS: usize = 256;
        const SELECTED_COLUMNS: usize = 8;
        // The sizes that a thread adds up.
        const THREAD_SIZES: usize = 8;
        kernel count_kept(mask: *const u8, first_bit: u32, rows: u32, block_counts: *mut u32);
        // Without a source it is the rows' numbers, and with a width of 0 nothing.
        struct Selected<'a> { source: *const void, target: *mut void, width: usize }
        struct SelectedColumns<'a> { columns: [Selected<'a>; SELECTED_COLUMNS] }
        kernel select_kept(mask: *const u8, first_bit: u32, rows: u32, block_starts: *const u32,
            #[grid_constant] selected: SelectedColumns<'a>);
        kernel count_below(values: *const i32, value_count: u32, bounds: *const i32,
            bound_count: u32, counts: *mut u32);
        kernel locate_rows(indices: &Column, width: u32, is_signed: bool, count: u32,
            offsets: *const u32, length: u32, rows: *mut u32, mask: *mut u32);
        kernel total_sizes(sizes: *const u32, count: u32, block_totals: *mut u32);
        kernel offset_sizes(sizes: *const u32, count: u32, block_starts: *const u32,
            offsets: *mut u32);
    }
}
