//! Decompressing and decoding the pages of a file. `failed` is a zeroed word.

use warpfold_core::pages::Storage;

declarations! {
    "pages/page.cuh" {
        const FINDING_THREADS: usize = 256;
        // `Entries` are a dictionary's.
        enum Coding: u64 { Entries, Plain, Indices, BitRuns }
        struct Page<'a> {
            bytes: *const u8,
            size: usize,
            coding: Coding,
            values: usize,     // Nulls count too.
            dictionary: usize, // Its place among the pages.
            has_levels: bool,
            has_prefixed_levels: bool,
            levels: *const u8, // If they are apart from the values.
            level_bytes: usize,
            strings: *mut void, // For plain text, room for a `String` for each value.
            target: usize,
            first_row: usize,
        }
    }

    "pages/snappy.cuh" {
        const FRAGMENT_BYTES: usize = 1 << 16;
        struct Compressed<'a> {
            stored: *const u8,
            stored_bytes: usize,
            output: *mut u8,
            size: usize,
            first_fragment: usize,
        }
        pod Fragment { page: u32, from: u32, to: u32 }
        kernel find_fragments(pages: *const Compressed, fragments: *mut Fragment, failed: *mut u32);
        kernel expand_fragments(pages: *const Compressed, fragments: *const Fragment, count: u32,
            failed: *mut u32);
    }

    "pages/strings.cuh" {
        // `found` has a zeroed count for each page.
        kernel find_strings(pages: *const Page, found: *mut u32);
    }

    "pages/decode.cu" {
        const MOST_DECODING_THREADS: usize = 512;
        core_enum Storage: u64 { Bit, LittleEndian, BigEndian, Int96, Text }
        struct Target<'a> {
            storage: Storage,
            width: usize,
            unsigned_bits: usize,
            least: u128,
            most: u128,
            factor: u128,
            divisor: i64,
            values: *mut void, // For text, a `String` for each row.
            element_width: usize,
            mask: *mut u32, // Zeroed.
        }
        kernel decode_pages(#[restrict] pages: *const Page, #[restrict] targets: *const Target,
            found: *const u32, nulls: *mut u32, failed: *mut u32);
    }
}
