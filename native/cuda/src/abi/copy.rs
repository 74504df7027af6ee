//! Making, moving, counting and picking rows.

use warpfold_core::Column;
use warpfold_core::rows::RowTest;

declarations! {
    "copy/columns.cu" {
        kernel integer_sequence(output: *mut void, width: u32, rows: u32, first: u128, step: u128);
        kernel float_sequence(output: *mut void, width: u32, rows: u32, first: f64, step: f64);
        kernel mark_nulls(input: &Column, output: *mut u8, rows: u32);
        kernel row_or_default(input: &Column, output: *mut u32, rows: u32, for_null: u32);
        kernel count_valid(mask: *const u8, first_bit: u32, rows: u32, valid: *mut u32);
        kernel append_validity(input: &Column, rows: u32, mask: *mut u32, first_row: u32);
        kernel shift_offsets(input: *const u32, output: *mut u32, count: u32, shift: u32);
        kernel gather(source: &Column, picks: &Column, rows: u32, width: u32, values: *mut void,
            mask: *mut u32);
        kernel measure_ranges(source: &Column, picks: &Column, rows: u32, block_items: *mut u64);
        kernel sizes_to_starts(sizes: *mut u64, count: u32);
        kernel gather_strings(source: &Column, picks: &Column, rows: u32, block_starts: *const u64,
            offsets: *mut u32, bytes: *mut u8);
        kernel gather_lists(source: &Column, picks: &Column, rows: u32, block_starts: *const u64,
            offsets: *mut u32, element_rows: *mut u32);
    }

    "copy/rows.cu" {
        // The words of marks that a warp writes, and the sizes that a thread adds up.
        const WARP_WORDS: usize = 8;
        const THREAD_SIZES: usize = 8;
        core_enum RowTest: u32 { Valid, Null, True, NaN }
        kernel mark_passing(column: &Column, width: u32, test: RowTest, rows: u32, marks: *mut u32);
        kernel tag_passing(column: &Column, width: u32, test: RowTest, rows: u32, tags: *mut i32);
        kernel count_below(values: *const i32, value_count: u32, bounds: *const i32,
            bound_count: u32, counts: *mut u32);
        kernel locate_rows(indices: &Column, width: u32, is_signed: bool, count: u32,
            offsets: *const u32, length: u32, rows: *mut u32, mask: *mut u32);
        kernel total_sizes(sizes: *const u32, count: u32, block_totals: *mut u32);
        kernel offset_sizes(sizes: *const u32, count: u32, block_starts: *const u32,
            offsets: *mut u32);
    }
}
