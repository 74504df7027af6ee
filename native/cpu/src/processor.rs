//! What depends on the processor that the program finds itself on.

use std::ops::Range;

pub use target::{Vectors, copy_past_cache, describe, prefetch, prefetch_stream, vectorized};

pub use warpfold_core::host::CACHE_LINE;

/// The operations for which the compiler finds no vector instructions by itself.
pub trait Instructions: Copy {
    /// Adds the four 32-bit digits of `magnitude * 2^shift`, cut toward zero, to `sums`, or
    /// subtracts them if `sign` is -1 rather than 0.
    #[inline(always)]
    fn add_digits(self, sums: &mut [i64; 4], magnitude: u64, shift: i32, sign: i64) {
        let (up, down) = (shift.max(0).unsigned_abs(), shift.min(0).unsigned_abs());
        let digits = u128::from(magnitude.unbounded_shr(down)) << up;
        for (place, sum) in sums.iter_mut().enumerate() {
            *sum += (i64::from((digits >> (32 * place)) as u32) ^ sign) - sign;
        }
    }

    /// Adds a value's low 32 bits, unsigned, to the first sum, and the rest to the second.
    #[inline(always)]
    fn add_halves(self, sums: &mut [i64; 2], value: i64) {
        *sums = [sums[0].wrapping_add(value & 0xFFFF_FFFF), sums[1].wrapping_add(value >> 32)];
    }

    /// Bit `i` is set if value `i` is the wanted one.
    #[inline(always)]
    fn equal_mask(self, values: &[u32; 64], wanted: u32) -> u64 {
        values.iter().rev().fold(0, |mask, &value| mask << 1 | u64::from(value == wanted))
    }

    #[inline(always)]
    fn count_below(self, values: [u64; 8], limits: [u64; 4]) -> [u32; 4] {
        count_below(values, limits)
    }
}

/// How many of the values are below each limit.
#[inline(always)]
pub fn count_below<T: PartialOrd>(values: [T; 8], limits: [T; 4]) -> [u32; 4] {
    limits.map(|limit| values.iter().map(|value| u32::from(*value < limit)).sum())
}

/// What every processor has.
#[derive(Clone, Copy)]
pub struct Baseline;

impl Instructions for Baseline {}

/// Writes the positions of the zeros, and returns how many there are.
pub fn find_zeros(values: &[u32], positions: &mut [u32]) -> usize {
    find_equal(values, 0, positions)
}

/// The same for any one value. The positions after those are left arbitrary.
pub fn find_equal(values: &[u32], wanted: u32, positions: &mut [u32]) -> usize {
    #[inline(always)]
    fn find(
        instructions: impl Instructions,
        values: &[u32],
        wanted: u32,
        positions: &mut [u32],
    ) -> usize {
        let (chunks, rest) = values.as_chunks();
        let mut last = [!wanted; 64];
        last[..rest.len()].copy_from_slice(rest);
        let mut found = 0;
        for (index, chunk) in chunks.iter().chain([&last]).enumerate() {
            let mut equal = instructions.equal_mask(chunk, wanted);
            let (first, count) = (64 * index as u32, equal.count_ones() as usize);
            let mut next = || {
                let position = first + equal.trailing_zeros();
                equal &= equal.wrapping_sub(1);
                position
            };
            // Eight at a time, and past the last, so that the count seldom decides a branch.
            match positions[found..].get_mut(..count.next_multiple_of(8)) {
                Some(room) => {
                    room.as_chunks_mut::<8>().0.iter_mut().for_each(|of| *of = of.map(|_| next()))
                }
                None => positions[found..][..count].fill_with(next),
            }
            found += count;
        }
        found
    }
    match Vectors::detect() {
        Some(vectors) => vectorized(
            #[inline(always)]
            || find(vectors, values, wanted, positions),
        ),
        None => find(Baseline, values, wanted, positions),
    }
}

/// The loop for work that stores at each of `indices`; `values` gives the values of some positions.
///
/// Virtual machines often keep a load from passing a store whose address is unknown. Loading one
/// index after each store would then make one long chain, so several are loaded at once.
#[inline(always)]
pub fn each_indexed<V: Iterator>(
    indices: &[u32],
    values: impl Fn(Range<usize>) -> V,
    mut work: impl FnMut(usize, V::Item),
) {
    const AT_ONCE: usize = 4;
    let (chunks, rest) = indices.as_chunks::<AT_ONCE>();
    for (chunk, &[a, b, c, d]) in chunks.iter().enumerate() {
        let mut values = values(chunk * AT_ONCE..(chunk + 1) * AT_ONCE);
        let mut next = || values.next().expect("a value for each index");
        work(a as usize, next());
        work(b as usize, next());
        work(c as usize, next());
        work(d as usize, next());
    }
    for (&index, value) in rest.iter().zip(values(indices.len() - rest.len()..indices.len())) {
        work(index as usize, value);
    }
}

#[cfg(target_arch = "x86_64")]
mod target {
    use std::arch::x86_64::*;
    use std::sync::LazyLock;

    static HAS_AVX2: LazyLock<bool> = LazyLock::new(|| {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
    });

    pub fn describe() -> &'static str {
        if *HAS_AVX2 { "x86_64, AVX2" } else { "x86_64" }
    }

    /// Proof that the processor has AVX2. Its operations belong inside [`vectorized`].
    #[derive(Clone, Copy)]
    pub struct Vectors(());

    impl Vectors {
        pub fn detect() -> Option<Self> {
            HAS_AVX2.then_some(Self(()))
        }
    }

    impl super::Instructions for Vectors {
        #[inline(always)]
        fn add_digits(self, sums: &mut [i64; 4], magnitude: u64, shift: i32, sign: i64) {
            // SAFETY: `self` exists only if the processor has AVX2.
            unsafe { add_digits(sums, magnitude, shift, sign) }
        }

        #[inline(always)]
        fn add_halves(self, sums: &mut [i64; 2], value: i64) {
            // SAFETY: `self` exists only if the processor has AVX2.
            unsafe { add_halves(sums, value) }
        }

        #[inline(always)]
        fn equal_mask(self, values: &[u32; 64], wanted: u32) -> u64 {
            // SAFETY: `self` exists only if the processor has AVX2.
            unsafe { equal_mask(values, wanted) }
        }

        #[inline(always)]
        fn count_below(self, values: [u64; 8], limits: [u64; 4]) -> [u32; 4] {
            // SAFETY: `self` exists only if the processor has AVX2.
            unsafe { count_below(values, limits) }
        }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn count_below(values: [u64; 8], limits: [u64; 4]) -> [u32; 4] {
        // The comparison is signed, so each side's top bit is flipped.
        let limits = _mm256_xor_si256(bytemuck::cast(limits), _mm256_set1_epi64x(i64::MIN));
        let mut counts = _mm256_setzero_si256();
        for value in values {
            let value = _mm256_set1_epi64x(value.cast_signed() ^ i64::MIN);
            counts = _mm256_sub_epi64(counts, _mm256_cmpgt_epi64(limits, value));
        }
        let lows = _mm256_permutevar8x32_epi32(counts, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
        bytemuck::cast(_mm256_castsi256_si128(lows))
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn equal_mask(values: &[u32; 64], wanted: u32) -> u64 {
        let (mut mask, wanted) = (0, _mm256_set1_epi32(wanted.cast_signed()));
        for (index, &eight) in values.as_chunks::<8>().0.iter().enumerate() {
            let equal = _mm256_cmpeq_epi32(bytemuck::cast(eight), wanted);
            mask |= (_mm256_movemask_ps(_mm256_castsi256_ps(equal)) as u64) << (8 * index);
        }
        mask
    }

    /// Copies to memory that will not be read soon, without first loading what it held.
    pub fn copy_past_cache(source: &[u8], target: &mut [u8]) {
        /// The fence would take longer than copying fewer bytes.
        const LEAST_BYTES: usize = 4096;
        if source.len() < LEAST_BYTES {
            return target.copy_from_slice(source);
        }
        let (head, vectors, tail) = bytemuck::pod_align_to_mut::<u8, __m128i>(target);
        let (source_head, rest) = source.split_at(head.len());
        let (source_vectors, source_tail) = rest.as_chunks::<16>();
        head.copy_from_slice(source_head);
        tail.copy_from_slice(source_tail);
        let stream = |vectors: &mut [__m128i], sources: &[[u8; 16]]| {
            for (vector, &bytes) in vectors.iter_mut().zip(sources) {
                // SAFETY: every x86_64 processor has SSE2, the target is an aligned vector, and the
                // fence below completes the store before anything else can touch it.
                unsafe { _mm_stream_si128(vector, bytemuck::cast(bytes)) };
            }
        };
        // The processor prefetches within each page, so a line at a time is taken from several.
        const LINE: usize = super::CACHE_LINE / 16;
        const PAGE: usize = 4096 / 16;
        const PAGES: usize = 4;
        let (blocks, vectors) = vectors.as_chunks_mut::<{ PAGES * PAGE }>();
        let (source_blocks, source_vectors) = source_vectors.as_chunks::<{ PAGES * PAGE }>();
        for (block, source) in blocks.iter_mut().zip(source_blocks) {
            for line in 0..PAGE / LINE {
                for at in (0..PAGES).map(|page| page * PAGE + line * LINE) {
                    stream(&mut block[at..at + LINE], &source[at..at + LINE]);
                }
            }
        }
        stream(vectors, source_vectors);
        // SAFETY: every x86_64 processor has SSE.
        unsafe { _mm_sfence() };
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn add_digits(sums: &mut [i64; 4], magnitude: u64, shift: i32, sign: i64) {
        let (magnitude, sign) = (_mm256_set1_epi64x(magnitude as i64), _mm256_set1_epi64x(sign));
        // A negative count shifts everything out, so each lane takes one of the two directions.
        let (shift, places) = (_mm256_set1_epi64x(shift.into()), _mm256_setr_epi64x(0, 32, 64, 96));
        let up = _mm256_sllv_epi64(magnitude, _mm256_sub_epi64(shift, places));
        let down = _mm256_srlv_epi64(magnitude, _mm256_sub_epi64(places, shift));
        let digits = _mm256_and_si256(_mm256_or_si256(up, down), _mm256_set1_epi64x(0xFFFF_FFFF));
        let signed = _mm256_sub_epi64(_mm256_xor_si256(digits, sign), sign);
        *sums = bytemuck::cast(_mm256_add_epi64(bytemuck::cast(*sums), signed));
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn add_halves(sums: &mut [i64; 2], value: i64) {
        let extended = _mm_cvtepi32_epi64(_mm_cvtsi64_si128(value));
        let halves = _mm_and_si128(extended, _mm_set_epi64x(-1, 0xFFFF_FFFF));
        *sums = bytemuck::cast(_mm_add_epi64(bytemuck::cast(*sums), halves));
    }

    /// Runs a loop in the best instructions there are. Only inlined code gains, so mark `work`
    /// `#[inline(always)]`.
    #[inline(always)]
    pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `HAS_AVX2` says that the processor has each of these features.
        if *HAS_AVX2 { unsafe { with_avx2(work) } } else { work() }
    }

    #[inline(always)]
    pub fn prefetch<T>(value: &T) {
        // SAFETY: every x86_64 processor has SSE, and a prefetch reads nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast()) }
    }

    /// For a loop that is reading `values` and will go on past them. The processor's own
    /// prefetching loses track between batches, and at each page.
    #[inline(always)]
    pub fn prefetch_stream<T>(values: &[T]) {
        const DISTANCE: usize = 4096;
        let ahead = values.as_ptr().cast::<i8>().wrapping_add(DISTANCE);
        for line in (0..size_of_val(values)).step_by(super::CACHE_LINE) {
            // SAFETY: every x86_64 processor has SSE, and a prefetch may name any address.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(ahead.wrapping_add(line)) }
        }
    }
}

/// The baseline of aarch64 already has vectors, fused multiply-add and bit counts.
#[cfg(not(target_arch = "x86_64"))]
mod target {
    pub fn describe() -> &'static str {
        std::env::consts::ARCH
    }

    pub fn copy_past_cache(source: &[u8], target: &mut [u8]) {
        target.copy_from_slice(source);
    }

    pub type Vectors = super::Baseline;

    impl Vectors {
        pub fn detect() -> Option<Self> {
            Some(Self)
        }
    }

    #[inline(always)]
    pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    pub fn prefetch<T>(_: &T) {}

    #[inline(always)]
    pub fn prefetch_stream<T>(_: &[T]) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vector_instructions_agree_with_the_baseline() {
        let Some(vectors) = Vectors::detect() else { return };
        for (shift, sign) in (-200..=75).flat_map(|shift| [(shift, 0), (shift, -1)]) {
            let (mut got, mut wanted, magnitude) =
                ([1, -2, 3, -4], [1, -2, 3, -4], 0x1F_EDCB_A987_6543);
            vectors.add_digits(&mut got, magnitude, shift, sign);
            Baseline.add_digits(&mut wanted, magnitude, shift, sign);
            assert_eq!(got, wanted, "shifted by {shift}");
        }
        for value in [0, -1, i64::MIN, i64::MAX, 1 << 31, -(1 << 32)] {
            let (mut got, mut wanted) = ([1, -2], [1, -2]);
            vectors.add_halves(&mut got, value);
            Baseline.add_halves(&mut wanted, value);
            assert_eq!(got, wanted, "adding {value}");
        }
        let values = [0, 5, 5, 6, 1 << 62, 1 << 63, 3 << 62, u64::MAX];
        assert_eq!(vectors.count_below(values, [0, 6, 1 << 63, u64::MAX]), [0, 3, 5, 7]);
        let values = std::array::from_fn(|at| (at * at % 7) as u32);
        for wanted in [0, values[1]] {
            assert_eq!(vectors.equal_mask(&values, wanted), Baseline.equal_mask(&values, wanted));
        }
    }

    #[test]
    fn a_copy_past_the_cache_takes_any_alignment_and_length() {
        let source: Vec<u8> = (1..=251).cycle().take(40_000).collect();
        let lengths = (0..=70).chain(4090..4130).chain([16_384, 16_400, source.len()]);
        for (len, start) in lengths.flat_map(|len| (0..17).map(move |start| (len, start))) {
            let mut target = vec![0; len + 20];
            copy_past_cache(&source[..len], &mut target[start..start + len]);
            assert_eq!(target[start..start + len], source[..len]);
            assert_eq!(target.iter().filter(|&&byte| byte != 0).count(), len);
        }
    }
}
