//! Sorting row numbers.

use super::common::{KeyColumn, KeyTable};

declarations! {
    "sort/compare.cu" {
        kernel count_earlier(keys: KeyTable<'a>, output: *mut u32, rows: u32);
        kernel merge_runs(keys: KeyTable<'a>, input: *const u32, output: *mut u32, rows: u32,
            run: usize, share: u32);
    }

    "sort/digits.cuh" {
        const DIGIT_BITS: u32 = 8;
        const DIGIT_VALUES: usize = 1 << DIGIT_BITS;
    }

    "sort/pack.cu" {
        // A thread reads this many rows together, so that their loads overlap.
        const BATCH_ROWS: usize = 4;
        // The parts of a key. From FIRST_WORD on they are its 64-bit words, the highest first.
        const VALIDITY: u64 = 0;
        const LENGTH: u64 = 1;
        const FIRST_WORD: u64 = 2;
        struct Field<'a> { key: KeyColumn<'a>, part: u64 }
        // The greatest of some values, and the bits that any of them has.
        pod Bound { greatest: u64, any_bits: u64 }
        // The share of one field in a packed word. Bits that are shifted out belong to other words.
        struct FieldShare<'a> {
            field: Field<'a>,
            flip: u64,  // All ones when the field descends.
            least: u64, // Of the flipped values.
            right_shift: usize,
            left_shift: usize,
        }
        kernel survey_fields(fields: *const Field, blocks: u32, rows: u32, bounds: *mut Bound);
        kernel pack_words(#[restrict] shares: *const FieldShare, share_count: u32,
            order: *const u32, rows: u32, words: *mut void, width: u32, digits: u32,
            histograms: *mut u32);
    }

    "sort/radix.cu" {
        kernel radix_pass(#[restrict] words: *const Word, #[restrict] rows: *const u32, count: u32,
            shift: u32, histogram: *const u32, progress: *mut u32, sorted_words: *mut void,
            sorted_width: u32, dropped: u32, sorted_rows: *mut u32);
    }
}
