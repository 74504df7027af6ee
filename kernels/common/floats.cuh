// The formats of floats, and the one order they have.
#pragma once
#include "common/types.cuh"

template <class F>
struct Format {
  static constexpr i32 FRACTION_BITS = sizeof(F) == 4 ? 23 : 52;
  static constexpr i32 MAX_EXPONENT = sizeof(F) == 4 ? 127 : 1023;
  static constexpr i32 MIN_EXPONENT = 1 - MAX_EXPONENT;
  static constexpr Bits<F> INFINITE = Bits<F>(2 * MAX_EXPONENT + 1) << FRACTION_BITS;
  static constexpr Bits<F> CANONICAL_NAN = INFINITE | Bits<F>(1) << (FRACTION_BITS - 1);
};

template <class F>
__device__ inline Bits<F> bits_with_one_nan(F value) {
  return value == value ? bit_cast<Bits<F>>(value) : Format<F>::CANONICAL_NAN;
}

// Equal for two values exactly when they are the same key.
template <class T>
__device__ inline Bits<T> key_bits(T value) {
  if constexpr (IS_FLOAT<T>) {
    return value == 0 ? 0 : bits_with_one_nan(value);
  } else {
    return Bits<T>(value);
  }
}

// Ascends with the value. For floats: -Inf < -0.0 < +0.0 < +Inf < NaN.
template <class T>
__device__ inline Bits<T> ordered_bits(T value) {
  if constexpr (IS_FLOAT<T>) {
    Bits<T> bits = bits_with_one_nan(value);
    return bits & TOP_BIT<T> ? ~bits : bits | TOP_BIT<T>;
  } else {
    return Bits<T>(value) ^ (IS_SIGNED<T> ? TOP_BIT<T> : 0);
  }
}

// The inverse of ordered_bits.
template <class F>
__device__ inline F float_of_ordered(Bits<F> ordered) {
  return bit_cast<F>(ordered & TOP_BIT<F> ? ordered ^ TOP_BIT<F> : ~ordered);
}

// The same for any type.
template <class T>
__device__ inline T value_of_ordered(Bits<T> ordered) {
  if constexpr (IS_FLOAT<T>) {
    return float_of_ordered<T>(ordered);
  } else {
    return ordered ^ (IS_SIGNED<T> ? TOP_BIT<T> : 0);
  }
}

// The float nearest `significand * 2^exponent`, ties to even. The significand has at least 63 bits.
template <class F>
__device__ inline F round_to_float(u64 significand, i32 exponent) {
  using Traits = Format<F>;
  i32 leading = max(exponent + 63 - __clzll(significand), Traits::MIN_EXPONENT);
  if (leading > Traits::MAX_EXPONENT) return bit_cast<F>(Traits::INFINITE);
  i32 dropped = leading - Traits::FRACTION_BITS - exponent;
  if (dropped > 64) return 0;
  u64 kept = u128(significand) >> dropped;
  u64 rest = significand << (64 - dropped);
  kept += rest > TOP_BIT<u64> - kept % 2;
  // The implicit bit, and any carry out of it, add to the exponent.
  return bit_cast<F>(
      Bits<F>((u64(leading - Traits::MIN_EXPONENT) << Traits::FRACTION_BITS) + kept));
}
