// The primitives that round and convert floats as they print, as in `expr/numbers.cuh`.
#pragma once
#include "common/decimal_form.cuh"
#include "expr/int256.cuh"

// A shortest decimal has fewer digits than this.
constexpr i32 MOST_DIGITS = 19;

// Of an exponent below MOST_DIGITS.
__device__ inline u64 ten_to(i32 exponent) {
  u64 power = 1;
#pragma unroll 1
  for (i32 i = 0; i < exponent; ++i) power *= 10;
  return power;
}

template <class F>
__device__ __noinline__ F round_by_digits(F magnitude, i32 places, bool half_even) {
  if (magnitude == 0) return 0;
  Decimal decimal = shortest_decimal<f64>(magnitude);
  i32 dropped = -places - decimal.exponent;
  if (dropped <= 0) return magnitude;
  if (dropped >= MOST_DIGITS) return 0;
  u64 unit = ten_to(dropped);
  u64 kept = decimal.digits / unit, rest = decimal.digits - kept * unit;
  bool tie_goes_up = !half_even || kept % 2;
  return nearest_float<F>(kept + (rest + tie_goes_up > unit / 2), -places);
}

template <class F>
__device__ __noinline__ F scale_by_digits(u128 digits, i32 exponent) {
  return nearest_float<F>(digits, exponent);
}

namespace op {

template <class T, bool HALF_EVEN>
__device__ inline T RoundFloat(T value, i32 exponent, f64 power) {
  ExactScale places{exponent, power};
  f64 magnitude = fabs(f64(value));
  f64 scaled = places.apply(magnitude);
  f64 below = floor(scaled);
  // A tie of at most 15 digits is the shortest form of the double nearest it, so comparing the
  // doubles compares the decimals.
  f64 tie = places.undo(below + 0.5);
  bool up = magnitude > tie || (magnitude == tie && (!HALF_EVEN || i64(below) % 2));
  f64 rounded = places.undo(below + up);
  T result = rounded;
  if (!(scaled < 1e14) || narrows_ambiguously<T>(rounded)) {
    if (!isfinite(value)) return value;
    result = round_by_digits<T>(magnitude, exponent, HALF_EVEN);
  }
  return value < 0 && result != 0 ? -result : result;
}

template <class T, bool ROUNDS, class A>
__device__ __noinline__ T FloatToDecimal(A value, i32 places) {
  constexpr u128 LARGEST_TENTH = ~u128(0) / 10;
  if (!isfinite(value) || value == 0) return T(0);
  Decimal decimal = shortest_decimal<A>(fabs(value));
  i32 appended = decimal.exponent + places;
  if (appended <= -MOST_DIGITS) return T(0);
  u64 unit = ten_to(-appended);
  T unscaled((decimal.digits + (ROUNDS ? unit / 2 : 0)) / unit, 0);
#pragma unroll 1
  for (i32 i = 0; i < min(appended, 128); ++i) {
    unscaled.high |= unscaled.low > LARGEST_TENTH;
    unscaled.low *= 10;
  }
  return unscaled.negated_if(value < 0);
}

template <class T, class A>
__device__ inline T DecimalToFloat(A value, i32 exponent, f64 power) {
  u128 digits = magnitude_of<u128>(value);
  f64 scaled = ExactScale{exponent, power}.apply(f64(u64(digits)));
  bool rounded_once = digits >> 53 == 0 && scaled == scaled && !narrows_ambiguously<T>(scaled);
  T result = rounded_once ? T(scaled) : scale_by_digits<T>(digits, exponent);
  return value < 0 ? -result : result;
}

}  // namespace op
