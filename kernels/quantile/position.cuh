// Where a quantile lies among sorted values, and its value there. The CPU backend's
// `quantile/position.rs` is the same rule, and gives the same bits.
//
// The host defines POWERS_OF_TEN before this file, for `common/decimal_form.cuh`.
#pragma once
#include "common/decimal_form.cuh"

// `fraction` of the way from the value of rank `lower` to the next.
struct Position {
  u32 lower;
  f64 fraction;  // At least 0 and below 1.

  // The other rank that is needed; `lower` itself when the quantile is that value.
  __device__ u32 upper() const { return lower + (fraction > 0); }
};

// Among `count` values, of which there is at least one.
__device__ inline Position position_of(QuantileMethod method, f64 quantile, u32 count) {
  f64 exact = quantile * (count - 1);
  u32 below = exact;
  f64 part = exact - below;
  switch (method) {
    case QuantileMethod::Linear:
      return {below, part};
    case QuantileMethod::Lower:
      return {below, 0};
    case QuantileMethod::Higher:
      return {below + (part > 0), 0};
    case QuantileMethod::Midpoint:
      return {below, part > 0 ? 0.5 : 0};
    default:
      return {below + (part > 0.5 || (part == 0.5 && below % 2)), 0};
  }
}

__device__ inline f64 between_floats(f64 low, f64 high, f64 fraction) {
  if (fraction == 0 && low == low) return low;
  f64 blend = (1 - fraction) * low + fraction * high;
  return blend < low ? low : blend > high ? high : bit_cast<f64>(bits_with_one_nan(blend));
}

__device__ __noinline__ f64 nearest_signed(i128 digits, i32 exponent) {
  f64 magnitude = nearest_float<f64>(magnitude_of<u128>(digits), exponent);
  return digits < 0 ? -magnitude : magnitude;
}

__device__ __noinline__ f64 between_wide_integers(i128 low, i128 high, f64 fraction, i32 exponent) {
  constexpr i32 KEPT_DIGITS = 15;
  constexpr u64 UNIT = 1000000000000000;
  f64 scaled = fraction * 0x1p64;
  // Only a position below 2^-11 has finer bits than these.
  if (scaled != floor(scaled)) {
    return between_floats(nearest_signed(low, exponent), nearest_signed(high, exponent), fraction);
  }
  u64 steps = scaled;
  u128 gap = u128(high) - u128(low), below = u128(u64(gap)) * steps;
  i128 whole = u128(low) + (gap >> 64) * steps + (below >> 64);
  u64 rest = below;
  if (rest == 0 || magnitude_of<u128>(whole) >> 64) return nearest_signed(whole, exponent);
  return nearest_signed(whole * UNIT + __umul64hi(rest, UNIT),
                        max(exponent - KEPT_DIGITS, -POWER_RANGE));
}

// The quantile, from the values at a position's two ranks. Integers and decimals are interpolated
// before they are rounded to a double; `scale` is a decimal's.
template <class T>
__device__ inline f64 interpolate(T low, T high, f64 fraction, ExactScale scale) {
  if constexpr (IS_FLOAT<T>) {
    return between_floats(low, high, fraction);
  } else {
    using Magnitude = Choose<sizeof(T) == 16, u128, u64>;
    bool narrow = (magnitude_of<Magnitude>(low) | magnitude_of<Magnitude>(high)) >> 52 == 0;
    if (!narrow || scale.factor != scale.factor) {
      return between_wide_integers(low, high, fraction, scale.exponent);
    }
    f64 unscaled = fma(fraction, f64(i64(high) - i64(low)), f64(i64(low)));
    return scale.exponent == 0 ? unscaled : scale.apply(unscaled);
  }
}
