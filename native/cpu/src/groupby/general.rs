//! Keys of any size: a hash stands for the key, and rows are compared to confirm it.
//!
//! A key's word holds 32 bits of hash above a count of attempts. A row that finds another key under
//! its word tries the next count, and there are more counts than rows.

use std::ops::Range;

use warpfold_core::Column;

use super::hash;
use crate::lanes::{Native, element_of, with_native};
use crate::mask::{Mask, is_valid};
use crate::strings::Strings;

/// The bits of a word that hold the hash.
pub const HASH_BITS: u64 = u64::MAX << 32;

const NULL_HASH: u64 = 0x5555_5555_5555_5555;

/// Writes each row's word for its first attempt. `words` starts out as zeros.
pub fn hash_rows(columns: &[Column], rows: Range<usize>, words: &mut [u64]) {
    for column in columns {
        match Strings::of(column) {
            Some(strings) => {
                mix(column, rows.clone(), words, |row| hash::of_bytes(strings.get(row)))
            }
            None => with_native!(element_of(column), T => {
                let values: &[T] = column.row_buffer().host();
                mix(column, rows.clone(), words, |row| {
                    let bits = values[row].key_bits();
                    hash::combine(0, (bits >> 64) as u64) ^ bits as u64
                });
            }),
        }
    }
    words.iter_mut().for_each(|word| *word = hash::finish(*word) & HASH_BITS);
}

fn mix(column: &Column, rows: Range<usize>, words: &mut [u64], digest: impl Fn(usize) -> u64) {
    let mask = Mask::of(column);
    for (word, row) in words.iter_mut().zip(rows) {
        *word = hash::combine(*word, if is_valid(mask, row) { digest(row) } else { NULL_HASH });
    }
}

/// Sets `differs[i]` where the keys of `left[i]` and `right[i]` differ.
pub fn compare_rows(columns: &[Column], left: &[u32], right: &[u32], differs: &mut [bool]) {
    for column in columns {
        match Strings::of(column) {
            Some(strings) => {
                compare(column, left, right, differs, |a, b| strings.get(a) == strings.get(b));
            }
            None => with_native!(element_of(column), T => {
                let values: &[T] = column.row_buffer().host();
                compare(column, left, right, differs, |a, b| {
                    values[a].key_bits() == values[b].key_bits()
                });
            }),
        }
    }
}

fn compare(
    column: &Column,
    left: &[u32],
    right: &[u32],
    differs: &mut [bool],
    equal: impl Fn(usize, usize) -> bool,
) {
    let mask = Mask::of(column);
    for ((differs, &a), &b) in differs.iter_mut().zip(left).zip(right) {
        let (a, b) = (a as usize, b as usize);
        let valid = is_valid(mask, a);
        *differs |= a != b && (valid != is_valid(mask, b) || (valid && !equal(a, b)));
    }
}
