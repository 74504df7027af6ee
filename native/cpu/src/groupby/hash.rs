//! Hashing in which every bit of the input reaches every bit of the result.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;

/// Odd, with their bits well spread: 2^64 over the golden ratio, and the fraction of the root of 3.
const FIRST: u64 = 0x9E37_79B9_7F4A_7C15;
const SECOND: u64 = 0xBB67_AE85_84CA_A73B;

#[inline(always)]
fn fold_product(a: u64, b: u64) -> u64 {
    let (low, high) = a.carrying_mul(b, 0);
    low ^ high
}

#[inline(always)]
pub fn combine(hash: u64, word: u64) -> u64 {
    fold_product(hash ^ word ^ SECOND, FIRST)
}

/// One product leaves patterns in keys that differ only at one end, so there is a second.
#[inline(always)]
pub fn finish(hash: u64) -> u64 {
    fold_product(hash, SECOND)
}

/// No two keys have the same. Its top bits are the best.
#[inline(always)]
pub fn reversible(key: i64) -> u64 {
    let hash = (key ^ key >> 32 & 0xFFFF_FFFF).cast_unsigned().wrapping_mul(FIRST);
    (hash ^ hash >> 32).wrapping_mul(SECOND)
}

/// A hash of packed keys that is read from its top bits down: some choose the slice, the next the
/// partition, and the next the slot.
#[derive(Clone, Copy)]
pub struct TopBits(u64);

impl TopBits {
    pub fn after(used_bits: u32) -> Self {
        Self(SECOND << used_bits)
    }

    /// A number below `2^bits`, for `bits` from 1 up.
    #[inline(always)]
    pub fn of<const W: usize>(self, key: [u64; W], bits: u32) -> usize {
        (key.into_iter().fold(0, combine).wrapping_mul(self.0) >> (u64::BITS - bits)) as usize
    }
}

#[inline]
pub fn of_bytes(bytes: &[u8]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write(bytes);
    combine(hasher.finish(), bytes.len() as u64)
}

#[cfg(test)]
mod tests {
    use super::TopBits;

    #[test]
    fn keys_that_differ_in_a_few_bits_spread_over_slots_and_partitions() {
        for shift in 0..=48 {
            for used_bits in [0, 8, 18] {
                let mut buckets = [0; 256];
                for key in 0..1 << 16 {
                    buckets[TopBits::after(used_bits).of([key << shift], 8)] += 1;
                }
                let even = buckets.iter().all(|count| (160..360).contains(count));
                assert!(even, "keys shifted by {shift}, hash bits from {used_bits}: {buckets:?}");
            }
        }
    }
}
