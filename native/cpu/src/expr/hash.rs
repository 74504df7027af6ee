//! Spark's Murmur3 and xxHash64.

use warpfold_core::expr::Lane;

use super::registers::{Call, Register};

#[inline]
pub fn run<H: Register>(call: Call, hash: impl Fn(&[u8], H) -> H) {
    let layout = call.layout;
    match call.lane_of(0) {
        Lane::I32 => call.binary(|value: i32, seed| hash(&value.to_le_bytes(), seed)),
        Lane::I64 => call.binary(|value: i64, seed| hash(&value.to_le_bytes(), seed)),
        Lane::I128 => call.binary(|value: i128, seed| {
            let unused_bits = (value ^ value >> 127).leading_zeros() - 1;
            hash(&value.to_be_bytes()[unused_bits as usize / 8..], seed)
        }),
        _ => call.selected_pairs(|text, seed| hash(layout.bytes(text), seed)),
    }
}

/// Unlike the published hash, it takes each byte after the last whole word as a signed word.
#[inline(always)]
pub fn murmur3(bytes: &[u8], seed: i32) -> i32 {
    let mix = |hash: u32, word: u32| {
        let word = word.wrapping_mul(0xCC9E_2D51).rotate_left(15).wrapping_mul(0x1B87_3593);
        (hash ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xE654_6B64)
    };
    let (words, rest) = bytes.as_chunks();
    let hash = words.iter().fold(seed as u32, |hash, &word| mix(hash, u32::from_le_bytes(word)));
    let hash =
        rest.iter().fold(hash, |hash, &byte| mix(hash, byte as i8 as u32)) ^ bytes.len() as u32;
    let hash = (hash ^ hash >> 16).wrapping_mul(0x85EB_CA6B);
    let hash = (hash ^ hash >> 13).wrapping_mul(0xC2B2_AE35);
    (hash ^ hash >> 16) as i32
}

/// Ints and longs are written out, since a call costs more than their few steps.
#[inline(always)]
pub fn xxhash64(bytes: &[u8], seed: i64) -> i64 {
    const PRIMES: [u64; 5] = [
        0x9E37_79B1_85EB_CA87,
        0xC2B2_AE3D_27D4_EB4F,
        0x1656_67B1_9E37_79F9,
        0x85EB_CA77_C2B2_AE63,
        0x27D4_EB2F_1656_67C5,
    ];
    let times = |value: u64, prime: usize| value.wrapping_mul(PRIMES[prime]);
    let start = (seed as u64).wrapping_add(PRIMES[4] + bytes.len() as u64);
    let hash = if let Ok(long) = bytes.try_into() {
        let word = times(times(u64::from_le_bytes(long), 1).rotate_left(31), 0);
        times((start ^ word).rotate_left(27), 0).wrapping_add(PRIMES[3])
    } else if let Ok(int) = bytes.try_into() {
        let word = times(u32::from_le_bytes(int).into(), 0);
        times((start ^ word).rotate_left(23), 1).wrapping_add(PRIMES[2])
    } else {
        return xxhash_rust::xxh64::xxh64(bytes, seed as u64) as i64;
    };
    let hash = times(hash ^ hash >> 33, 1);
    let hash = times(hash ^ hash >> 29, 2);
    (hash ^ hash >> 32) as i64
}
