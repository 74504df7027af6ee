//! Unpacking integers of any width, which start at the lowest bit.

/// The `width` bits, up to 64, from bit `at`. Bits past the end are zero.
pub(super) fn read(bytes: &[u8], at: usize, width: usize) -> u64 {
    let rest = bytes.get(at / 8..).unwrap_or_default();
    let word = rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    });
    (u128::from_le_bytes(word) >> (at % 8) & ((1 << width) - 1)) as u64
}

/// Levels and indices.
pub(crate) trait Small: Copy {
    fn of(value: u64) -> Self;

    /// As [`groups`], if the processor has vectors for it.
    fn in_vectors(_bytes: &[u8], _width: usize, _into: &mut [[Self; 8]]) -> Option<usize> {
        None
    }
}

impl Small for u8 {
    fn of(value: u64) -> Self {
        value as Self
    }
}

impl Small for u32 {
    fn of(value: u64) -> Self {
        value as Self
    }

    #[cfg(target_arch = "x86_64")]
    fn in_vectors(bytes: &[u8], width: usize, into: &mut [[Self; 8]]) -> Option<usize> {
        let is_possible = (1..=25).contains(&width) && is_x86_feature_detected!("avx2");
        // SAFETY: the processor has AVX2.
        is_possible.then(|| unsafe { groups_in_avx2(bytes, width, into) })
    }
}

/// Fills `into` from the `first`th integer on. `width` is at most 32.
pub(super) fn unpack<T: Small>(bytes: &[u8], first: usize, width: usize, into: &mut [T]) {
    let one_by_one = |from: usize, into: &mut [T]| {
        for (slot, at) in into.iter_mut().zip(first + from..) {
            *slot = T::of(read(bytes, at * width, width));
        }
    };
    let head = (first.next_multiple_of(8) - first).min(into.len());
    one_by_one(0, &mut into[..head]);
    let rest = bytes.get((first + head) / 8 * width..).unwrap_or_default();
    macro_rules! by_width {
        ($($width:literal)*) => {
            match width {
                $($width => groups::<T, $width>(rest, into[head..].as_chunks_mut().0),)*
                _ => 0,
            }
        };
    }
    let filled = T::in_vectors(rest, width, into[head..].as_chunks_mut().0)
        .unwrap_or_else(|| by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20));
    let done = head + 8 * filled;
    one_by_one(done, &mut into[done..]);
}

/// Eight integers take `WIDTH` bytes, so every shift is a constant. Returns the groups filled: it
/// stops where a load of eight bytes would pass the end.
fn groups<T: Small, const WIDTH: usize>(bytes: &[u8], into: &mut [[T; 8]]) -> usize {
    let count = into.len().min(bytes.len().saturating_sub(8) / WIDTH);
    for (group, slots) in into[..count].iter_mut().enumerate() {
        let bytes = &bytes[group * WIDTH..][..WIDTH + 8];
        for (at, slot) in slots.iter_mut().enumerate() {
            let word = bytes[at * WIDTH / 8..].first_chunk().expect("within the slice");
            *slot = T::of(u64::from_le_bytes(*word) >> (at * WIDTH % 8) & ((1 << WIDTH) - 1));
        }
    }
    count
}

/// Each half of a vector takes four integers from a load of its own. With its first byte's other
/// bits, an integer must fit 32.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn groups_in_avx2(bytes: &[u8], width: usize, into: &mut [[u32; 8]]) -> usize {
    use std::arch::x86_64::*;

    use bytemuck::{cast, pod_read_unaligned};

    let half = width / 2;
    let starts: [u32; 8] = std::array::from_fn(|at| (at * width - at / 4 * half * 8) as u32);
    let picks = cast(starts.map(|start| start / 8 * 0x0101_0101 + 0x0302_0100));
    let (shifts, mask) = (cast(starts.map(|start| start % 8)), _mm256_set1_epi32((1 << width) - 1));
    let count = into.len().min(bytes.len().saturating_sub(16) / width);
    for (group, slots) in into[..count].iter_mut().enumerate() {
        let load = |at: usize| pod_read_unaligned(&bytes[group * width + at..][..16]);
        let words = _mm256_shuffle_epi8(_mm256_set_m128i(load(half), load(0)), picks);
        *slots = cast(_mm256_and_si256(_mm256_srlv_epi32(words, shifts), mask));
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_unpacks_from_every_start() {
        let bytes: Vec<u8> = (0..200_u32).map(|at| (at * at * 31 + 7) as u8).collect();
        let bit = |at: usize| u32::from(bytes[at / 8] >> (at % 8) & 1);
        for (width, first) in (0..=32).flat_map(|width| (0..10).map(move |first| (width, first))) {
            let all = first..bytes.len() * 8 / width.max(1);
            let value = |at| (0..width).fold(0, |sum, low| sum | bit(at * width + low) << low);
            let mut found = vec![0_u32; all.len()];
            unpack(&bytes, first, width, &mut found);
            assert!(all.map(value).eq(found.iter().copied()), "width {width} from {first}");
            let mut low_bytes = vec![0_u8; found.len()];
            unpack(&bytes, first, width, &mut low_bytes);
            assert!(found.iter().map(|&value| value as u8).eq(low_bytes), "bytes of width {width}");
        }
    }
}
