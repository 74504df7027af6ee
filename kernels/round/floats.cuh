// Floats round and convert as they print.
#pragma once
#include "common/column.cuh"
#include "common/overflow.cuh"
#include "round/decimal_form.cuh"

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

template <class In, class Out>
struct RoundFloat {
  ExactScale places;
  u64 half_even;

  __device__ Out operator()(In value, u32) const {
    f64 magnitude = fabs(f64(value));
    f64 scaled = places.apply(magnitude);
    f64 below = floor(scaled);
    // A tie of at most 15 digits is the shortest form of the double nearest it, so comparing the
    // doubles compares the decimals.
    f64 tie = places.undo(below + 0.5);
    bool up = magnitude > tie || (magnitude == tie && (!half_even || i64(below) % 2));
    f64 rounded = places.undo(below + up);
    Out result = rounded;
    if (!(scaled < 1e14) || narrows_ambiguously<Out>(rounded)) {
      if (!isfinite(value)) return value;
      result = round_by_digits<Out>(magnitude, places.exponent, half_even);
    }
    return value < 0 && result != 0 ? -result : result;
  }
};

template <class In, class Out>
struct FloatToDecimal {
  i64 places;
  FirstRow overflow;
  Column column;

  __device__ __noinline__ Out operator()(In value, u32 row) const {
    bool fits = isfinite(value);
    u128 unscaled = fits && value != 0 ? cut(shortest_decimal<In>(fabs(value)), fits) : 0;
    fits &= unscaled < u128(TOP_BIT<Out>) + (value < 0);
    if (!fits && overflow.complement && column.is_valid(row)) overflow.note(row);
    return Out(value < 0 ? 0 - unscaled : unscaled);
  }

  // Modulo 2^128. Clears `fits` if that is not the whole of it.
  __device__ u128 cut(Decimal decimal, bool& fits) const {
    constexpr u128 LARGEST_TENTH = ~u128(0) / 10;
    i32 appended = decimal.exponent + i32(places);
    if (appended <= -MOST_DIGITS) return 0;
    if (appended < 0) return decimal.digits / ten_to(-appended);
    u128 unscaled = decimal.digits;
#pragma unroll 1
    for (i32 i = 0; i < min(appended, 128); ++i) {
      fits &= unscaled <= LARGEST_TENTH;
      unscaled *= 10;
    }
    return unscaled;
  }
};

template <class In, class Out>
struct DecimalToFloat {
  ExactScale scale;

  __device__ __noinline__ Out operator()(In value, u32) const {
    u128 digits = magnitude_of<u128>(value);
    f64 scaled = scale.apply(f64(u64(digits)));
    bool rounded_once = digits >> 53 == 0 && scaled == scaled && !narrows_ambiguously<Out>(scaled);
    Out result = rounded_once ? Out(scaled) : nearest_float<Out>(digits, scale.exponent);
    return is_negative(value) ? -result : result;
  }
};
