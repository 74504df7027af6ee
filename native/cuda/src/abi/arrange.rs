//! Numbering rows by their groups, and partitioning values by those numbers.

use warpfold_core::Column;

use super::groupby::GroupingKeys;

declarations! {
    "arrange/words.cuh" {
        struct Words<'a> {
            data: *mut void,
            width: usize, // 0 for no array.
        }
    }

    "arrange/numbers.cu" {
        struct NumberTable<'a> { buckets: *mut uint4, size: usize, groups: usize }
        kernel enter_numbers(#[grid_constant] distinct: GroupingKeys<'a>, table: NumberTable<'a>);
        kernel look_up_numbers(#[grid_constant] keys: GroupingKeys<'a>, count: u32,
            #[grid_constant] distinct: GroupingKeys<'a>, table: NumberTable<'a>,
            numbers: Words<'a>);
    }

    "arrange/partition.cu" {
        kernel count_digits(words: Words<'a>, rows: u32, bits: u32, counts: *mut u32);
        const MOST_CARRIED: usize = 8;
        // Without a source it is the rows' numbers.
        struct Carried<'a> { source: *const void, target: *mut void }
        struct CarriedColumns<'a> { count: usize, columns: [Carried<'a>; MOST_CARRIED] }
        kernel scatter_tiles(words: Words<'a>, masked: &Column, rows: u32, bits: u32,
            valid_bit: u32, starts: *const u32, kept: u32, later: Words<'a>,
            #[grid_constant] carried: CarriedColumns<'a>, digit_starts: *mut u32);
    }
}
