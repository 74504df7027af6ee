//! The order in which a shuffle's partitions hold the rows.

use std::sync::Arc;

use rayon::prelude::*;
use warpfold::DType;

use super::column::ExpectedColumn;
use crate::data::{Input, Key, Values};

pub fn of(key: Key, partitions: usize, rows: usize) -> Vec<ExpectedColumn> {
    let key_at = move |row| {
        let mut bytes = [0; 8];
        Input::Key(key).write(row, &mut bytes);
        i64::from_le_bytes(bytes)
    };
    let place = |row| (murmur3(key_at(row)).rem_euclid(partitions as i32) as u32, row as u32);
    let mut places: Vec<_> = (0..rows).into_par_iter().map(place).collect();
    places.par_sort_unstable();
    let first = Arc::new(places);
    let second = Arc::clone(&first);
    vec![
        ExpectedColumn::integers(DType::INT64, move |at| key_at(first[at].1 as usize)),
        ExpectedColumn::integers(DType::INT64, move |at| {
            Values::Longs.unscaled(second[at].1 as usize)
        }),
    ]
}

/// Of a long's eight bytes, with Spark's seed.
fn murmur3(value: i64) -> i32 {
    let mut hash = 42_u32;
    for word in [value as u32, (value >> 32) as u32] {
        hash ^= word.wrapping_mul(0xCC9E_2D51).rotate_left(15).wrapping_mul(0x1B87_3593);
        hash = hash.rotate_left(13).wrapping_mul(5).wrapping_add(0xE654_6B64);
    }
    hash ^= 8;
    for (shift, factor) in [(16, 0x85EB_CA6B), (13, 0xC2B2_AE35), (16, 1)] {
        hash = (hash ^ hash >> shift).wrapping_mul(factor);
    }
    hash as i32
}
