//! What depends on the processor that the program finds itself on.

pub use target::{Vectors, describe, prefetch, vectorized};

pub const CACHE_LINE: usize = 64;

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
}

/// What every processor has.
#[derive(Clone, Copy)]
pub struct Baseline;

impl Instructions for Baseline {}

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
}

/// The baseline of aarch64 already has vectors, fused multiply-add and bit counts.
#[cfg(not(target_arch = "x86_64"))]
mod target {
    pub fn describe() -> &'static str {
        std::env::consts::ARCH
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
}
