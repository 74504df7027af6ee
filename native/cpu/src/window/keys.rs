//! Order values as keys that ascend along the order, and the keys at the edges of their frames.

use bytemuck::Pod;
use warpfold_core::frames::Step;

use crate::processor::{Instructions, count_below};

/// A stored order value, and a key of the same type.
pub trait Key: Pod + PartialOrd + Sync {
    const HAS_NAN: bool;

    fn key(self, direction: Self) -> Self;

    /// Gives the least key past an edge that lies `step` from a key; `None` if no key is past it.
    /// An end lies after its key, and a start before. The step is not zero.
    fn limiter(step: Step, is_end: bool) -> impl Fn(Self) -> Option<Self>;

    #[inline(always)]
    fn count_below(_: impl Instructions, keys: [Self; 8], limits: [Self; 4]) -> [u32; 4] {
        count_below(keys, limits)
    }
}

macro_rules! integer_keys {
    ($($bits:ty { $($extra:item)? })*) => {$(
        impl Key for $bits {
            const HAS_NAN: bool = false;

            #[inline(always)]
            fn key(self, flipped: Self) -> Self {
                self ^ flipped
            }

            #[inline(always)]
            fn limiter(step: Step, is_end: bool) -> impl Fn(Self) -> Option<Self> {
                let fitted = |length: Option<u128>| Self::try_from(length?).ok();
                let (back, ahead) = match step {
                    Step::Integer { length, backward: true } => {
                        let length = length.map(|length| length - u128::from(is_end));
                        (fitted(length).unwrap_or(Self::MAX), Some(0))
                    }
                    Step::Integer { length, .. } => {
                        (0, fitted(length.and_then(|length| length.checked_add(is_end.into()))))
                    }
                    Step::Float(_) => (0, None),
                };
                let (is_too_long, ahead) = (ahead.is_none(), ahead.unwrap_or(0));
                move |key| key.saturating_sub(back).checked_add(ahead).filter(|_| !is_too_long)
            }

            $($extra)?
        }
    )*};
}

integer_keys! {
    u8 {}
    u16 {}
    u32 {}
    u64 {
        #[inline(always)]
        fn count_below(with: impl Instructions, keys: [u64; 8], limits: [u64; 4]) -> [u32; 4] {
            with.count_below(keys, limits)
        }
    }
    u128 {}
}

macro_rules! float_keys {
    ($($float:ty)*) => {$(
        impl Key for $float {
            const HAS_NAN: bool = true;

            #[inline(always)]
            fn key(self, sign: Self) -> Self {
                self * sign
            }

            #[inline(always)]
            fn limiter(step: Step, is_end: bool) -> impl Fn(Self) -> Option<Self> {
                move |key: Self| {
                    let Step::Float(step) = step else { return None };
                    let moved = key + step as Self;
                    match (key.is_finite(), is_end) {
                        (true, true) => Some(moved.min(Self::MAX).next_up()),
                        (true, false) => Some(moved.max(Self::MIN)),
                        (false, true) => (key < 0.0).then_some(Self::MIN),
                        (false, false) => Some(key),
                    }
                }
            }
        }
    )*};
}

float_keys!(f32 f64);
