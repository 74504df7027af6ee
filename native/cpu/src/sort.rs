//! Stable sorting. The keys of a row read as a series of 64-bit digits: rows are sorted by the
//! first, and each run of ties by the next, so comparisons never leave the array being sorted.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use warpfold_core::rows::SortKey;
use warpfold_core::{Buffer, Element, Result};

use crate::CpuBackend;
use crate::array::Array;
use crate::lanes::{Native, convert, element_of, with_native};
use crate::mask::Mask;
use crate::processor::prefetch;
use crate::strings::Strings;
use crate::workers::MORSEL;

/// A string's digit holds this many of its bytes, then how many it has left, up to one more.
const DIGIT_BYTES: usize = 7;

/// The next key is fetched for about so many tied rows at once, so that their cache misses overlap.
const FETCHED_ROWS: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    digit: u64,
    row: u64,
}

impl Entry {
    /// The row comes last, which makes any sort stable. One wide number compares without a branch.
    fn rank(&self) -> u128 {
        u128::from(self.digit) << 64 | u128::from(self.row)
    }
}

/// Names a digit: of which key, and which of its value's digits, or its null flag for `None`.
#[derive(Clone, Copy)]
struct Place {
    key: usize,
    depth: Option<usize>,
}

struct Sorter<'a> {
    keys: &'a [SortKey],
    in_pool: bool,
}

pub fn sort_order(cpu: &CpuBackend, keys: &[SortKey]) -> Result<Buffer> {
    let rows = keys[0].column.rows();
    let mut entries = Array::<Entry>::zeroed(&cpu.memory, rows)?;
    let mut order = Array::<u32>::zeroed(&cpu.memory, rows)?;
    cpu.workers.fill(&mut entries, |rows, entries| {
        entries.iter_mut().zip(rows).for_each(|(entry, row)| entry.row = row as u64);
    });
    let pool = cpu.workers.pool_for(rows);
    let sorter = Sorter { keys, in_pool: pool.is_some() };
    let mut sort = || sorter.sort(&mut entries, sorter.first_place(0));
    match pool {
        Some(pool) => pool.install(sort),
        None => sort(),
    }
    cpu.workers.fill(&mut order, |rows, order| convert(&entries[rows], order, |e| e.row as u32));
    Ok(order.into_buffer())
}

impl Sorter<'_> {
    /// Sorts entries that tie on every digit before `place`.
    fn sort(&self, mut entries: &mut [Entry], mut place: Option<Place>) {
        while let (Some(here), 2..) = (place, entries.len()) {
            let parallel = self.in_pool && entries.len() > MORSEL;
            if parallel {
                entries.par_chunks_mut(MORSEL).for_each(|entries| self.load(entries, here));
                entries.par_sort_unstable_by_key(Entry::rank);
            } else {
                self.load(entries, here);
                entries.sort_unstable_by_key(Entry::rank);
            }
            // Only the run in the middle can hold more than half. Looping on it, and recursing on
            // the others, keeps the stack shallow however long the strings are.
            let middle = entries[entries.len() / 2].digit;
            let (before, rest) =
                entries.split_at_mut(entries.partition_point(|e| e.digit < middle));
            let (run, after) = rest.split_at_mut(rest.partition_point(|e| e.digit == middle));
            let tie = |a: &Entry, b: &Entry| a.digit == b.digit;
            let refine = |run: &mut [Entry]| self.sort(run, self.next_place(here, run[0].digit));
            for side in [before, after] {
                if parallel {
                    side.par_chunk_by_mut(tie).for_each(refine);
                } else {
                    let mut rest = side;
                    while let Some(block) = self.fetch_block(&mut rest, here.key + 1) {
                        block.chunk_by_mut(tie).for_each(refine);
                    }
                }
            }
            (entries, place) = (run, self.next_place(here, middle));
        }
    }

    /// Takes whole runs off the front, and asks for their values of a key.
    fn fetch_block<'a>(&self, rest: &mut &'a mut [Entry], key: usize) -> Option<&'a mut [Entry]> {
        let end = rest.len().min(FETCHED_ROWS);
        let last = rest[..end].last()?.digit;
        let tied = rest[end..].iter().take_while(|entry| entry.digit == last).count();
        if let Some(SortKey { column, .. }) = self.keys.get(key) {
            let width = column.dtype().element().map_or(size_of::<u32>(), Element::width);
            let values = column.row_buffer().host::<u8>();
            for pair in rest[..end].array_windows().filter(|[a, b]| a.digit == b.digit) {
                pair.iter().for_each(|entry| prefetch(&values[entry.row as usize * width]));
            }
        }
        rest.split_off_mut(..end + tied)
    }

    fn first_place(&self, key: usize) -> Option<Place> {
        let nullable = self.keys.get(key)?.column.validity().is_some();
        Some(Place { key, depth: (!nullable).then_some(0) })
    }

    /// What decides among the rows that have `digit` at `place`.
    fn next_place(&self, place: Place, digit: u64) -> Option<Place> {
        let key = &self.keys[place.key];
        let has_more = match (place.depth, key.column.dtype().element()) {
            (None, _) => digit == u64::from(key.nulls_first),
            (Some(depth), Some(element)) => (depth + 1) * 8 < element.width(),
            (Some(_), None) => usize::from((digit ^ direction(key)) as u8) > DIGIT_BYTES,
        };
        let depth = Some(place.depth.map_or(0, |depth| depth + 1));
        if has_more { Some(Place { depth, ..place }) } else { self.first_place(place.key + 1) }
    }

    fn load(&self, entries: &mut [Entry], place: Place) {
        let key = &self.keys[place.key];
        let (column, flip) = (&key.column, direction(key));
        match (place.depth, Strings::of(column)) {
            (None, _) => {
                let mask = Mask::of(column).expect("only a nullable key has a null flag");
                set_digits(entries, |row| u64::from(mask.is_valid(row) == key.nulls_first));
            }
            (Some(depth), Some(strings)) => set_digits(entries, |row| {
                let from = depth * DIGIT_BYTES;
                let left = (strings.length(row) - from).min(DIGIT_BYTES + 1);
                (strings.word(row, from).swap_bytes() & !0xFF | left as u64) ^ flip
            }),
            (Some(depth), None) => with_native!(element_of(column), T => {
                let values: &[T] = column.row_buffer().host();
                let shift = if size_of::<T>() > 8 && depth == 0 { 64 } else { 0 };
                set_digits(entries, |row| (values[row].key_bits() >> shift) as u64 ^ flip);
            }),
        }
    }
}

/// The bits to flip in a value's digits.
fn direction(key: &SortKey) -> u64 {
    if key.descending { u64::MAX } else { 0 }
}

fn set_digits(entries: &mut [Entry], digit: impl Fn(usize) -> u64) {
    entries.iter_mut().for_each(|entry| entry.digit = digit(entry.row as usize));
}
