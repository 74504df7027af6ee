//! The tables of joins, and their pairs of rows.

use warpfold_core::Column;

use super::groupby::{GroupingKeys, RowTable};

declarations! {
    "join/tables.cu" {
        const JOIN_THREADS: usize = 256;
        // The rows of a thread that probes.
        const JOIN_ITEMS: usize = 8;
        struct WordKeys<'a> { column: &Column, rows: usize, is_wide: bool }
        struct KeySpan { least: i64, size: usize }
        // 2^bits buckets, and twice as many slots of overflow as there are rows.
        struct HashTable<'a> { keys: WordKeys<'a>, entries: *mut u64, bits: usize, overflow: *mut u32 }
        // Without `rows`, a key's place is its row.
        struct Entering<'a> { keys: WordKeys<'a>, rows: *const u32 }
        struct TableParts { is_hashed: bool, span: KeySpan, shift: usize }
        kernel count_parts(keys: WordKeys<'a>, parts: TableParts, totals: *mut u32);
        kernel scatter_parts(keys: WordKeys<'a>, parts: TableParts, cursors: *mut u32,
            parted_keys: *mut i64, parted_rows: *mut u32);
        kernel find_range(keys: WordKeys<'a>, bounds: *mut u64);
        kernel fill_direct(from: Entering<'a>, span: KeySpan, slots: *mut u32);
        kernel count_direct(span: KeySpan, slots: *const u32, distinct: *mut u32);
        kernel probe_direct(keys: WordKeys<'a>, span: KeySpan, slots: *const u32, found: *mut u32,
            mask: *mut u32);
        kernel fill_bitmap(keys: WordKeys<'a>, span: KeySpan, entries: *mut uint2);
        kernel count_bitmap(entries: *const uint2, count: u32, sizes: *mut u32);
        kernel rank_bitmap(entries: *mut uint2, count: u32, starts: *const u32);
        kernel place_rows(keys: WordKeys<'a>, span: KeySpan, entries: *const uint2, rows: *mut u32);
        kernel probe_bitmap(keys: WordKeys<'a>, span: KeySpan, entries: *const uint2,
            rows: *const u32, found: *mut u32, mask: *mut u32);
        kernel fill_hash(from: Entering<'a>, table: HashTable<'a>, left_out: *mut u32);
        kernel probe_hash(keys: WordKeys<'a>, table: HashTable<'a>, found: *mut u32, mask: *mut u32);
        kernel fill_general(#[grid_constant] keys: GroupingKeys<'a>, rows: u32, table: RowTable<'a>,
            left_out: *mut u32);
        kernel probe_general(#[grid_constant] keys: GroupingKeys<'a>, rows: u32,
            #[grid_constant] held: GroupingKeys<'a>, table: RowTable<'a>, found: *mut u32,
            mask: *mut u32);
    }

    "join/pairs.cu" {
        struct Pairing<'a> {
            found: &Column,
            probing_rows: usize,
            offsets: *const u32,
            rows: *const u32,
            first_place: usize,
            end_place: usize,
            keeps_unmatched: bool,
        }
        kernel measure_pairs(pairing: Pairing<'a>, block_totals: *mut u64);
        kernel start_pairs(pairing: Pairing<'a>, block_starts: *const u64, starts: *mut u64);
        kernel list_pairs(pairing: Pairing<'a>, starts: *const u64, first: u64, count: u32,
            probing: *mut u32, listed: *mut u32, mask: *mut u32);
        kernel mark_matched(rows: &Column, count: u32, marks: *mut u32);
    }
}
