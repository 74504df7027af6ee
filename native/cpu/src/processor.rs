//! What depends on the processor that the program finds itself on.

pub use target::{describe, prefetch, vectorized};

#[cfg(target_arch = "x86_64")]
mod target {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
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

    #[inline(always)]
    pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    pub fn prefetch<T>(_: &T) {}
}
