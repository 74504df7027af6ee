// Exact conversion between floats and decimal digits.
//
// The host defines POWERS_OF_TEN before this file: for each exponent from -POWER_RANGE to
// POWER_RANGE, the first 256 bits of that power of ten, rounded up, lowest word first.
#pragma once
#include "common/floats.cuh"

// digits * 10^exponent
struct Decimal {
  u64 digits;
  i32 exponent;
};

__device__ inline const u64* power_of_ten_bits(i32 exponent) {
  return POWERS_OF_TEN + 4 * (exponent + POWER_RANGE);
}

// floor(log2(10^exponent)), exact across the table.
__device__ inline i32 binary_exponent_of_ten_to(i32 exponent) { return exponent * 1741647 >> 19; }

// The shortest decimal that reads back as this positive, finite value, and the closest of those.
// This is Giulietti's Schubfach method: scale the interval that rounds to the value so that it is
// one to ten units wide. It then holds at most one multiple of ten, and at least one integer.
template <class F>
__device__ inline Decimal shortest_decimal(F value) {
  using Traits = Format<F>;
  constexpr u64 IMPLICIT_BIT = u64(1) << Traits::FRACTION_BITS;
  u64 bits = bit_cast<Bits<F>>(value);
  u64 fraction = bits % IMPLICIT_BIT;
  i32 biased = bits / IMPLICIT_BIT;
  u64 significand = biased ? fraction + IMPLICIT_BIT : fraction;
  i32 binary = max(biased, 1) - Traits::MAX_EXPONENT - Traits::FRACTION_BITS;
  // Below a power of two the floats are twice as dense.
  bool lopsided = fraction == 0 && biased > 1;
  // floor(log10(the interval's width))
  i32 exponent = (binary * 1262611 - (lopsided ? 524031 : 0)) >> 22;

  const u64* power = power_of_ten_bits(-exponent);
  u128 scale = (u128(power[3]) << 64 | power[2]) + ((power[1] | power[0]) != 0);
  i32 shift = binary + binary_exponent_of_ten_to(-exponent) + 1;
  // In quarter units, made odd when inexact so that comparisons with even numbers stay exact.
  auto scaled = [&](u64 quarters) {
    u128 product =
        u128(u64(scale >> 64)) * (quarters << shift) + __umul64hi(scale, quarters << shift);
    return u64(product >> 64) | (u64(product) > 1);
  };
  // The ends of the interval read back as the value only if its significand is even.
  u64 lowest = scaled(4 * significand - 2 + lopsided) + significand % 2;
  u64 highest = scaled(4 * significand + 2) - significand % 2;
  u64 centre = scaled(4 * significand);

  u64 units = centre / 4, tens = units / 10;
  if (tens > 0 && lowest <= 40 * tens) return {tens, exponent + 1};
  if (tens > 0 && 40 * (tens + 1) <= highest) return {tens + 1, exponent + 1};
  bool below_fits = lowest <= 4 * units, above_fits = 4 * (units + 1) <= highest;
  bool above_is_closer = centre + units % 2 > 4 * units + 2;
  return {units + (above_fits && (!below_fits || above_is_closer)), exponent};
}

// The float nearest `digits * 10^exponent`, ties to even.
template <class F>
__device__ inline F nearest_float(u128 digits, i32 exponent) {
  if (digits == 0) return 0;
  i32 shift = leading_zeros(digits);
  digits <<= shift;
  const u64* power = power_of_ten_bits(exponent);
  u64 product[6] = {};
#pragma unroll
  for (u32 i = 0; i < 2; ++i) {
#pragma unroll
    for (u32 j = 0; j < 4; ++j) {
      // The word above holds the carry until the next step moves it on.
      u128 sum = u128(u64(digits >> 64 * i)) * power[j] + product[i + j] + product[i + 4];
      product[i + j] = sum;
      product[i + 4] = sum >> 64;
    }
  }
  // The power's rounding error stays in the lowest two words, so an exact tie shows as one.
  bool inexact = product[4] | product[3] | product[2];
  return round_to_float<F>(product[5] | inexact, binary_exponent_of_ten_to(exponent) + 65 - shift);
}

// Whether narrowing a correctly rounded double, of a normal float's magnitude, could round the
// wrong way: only if it lies half-way between two floats.
template <class F>
__device__ inline bool narrows_ambiguously(f64 value) {
  return sizeof(F) == 4 && bit_cast<u64>(value) % (1 << 29) == 1 << 28;
}

// A power of ten that a double holds exactly, so that scaling by it rounds once.
struct ExactScale {
  FIELDS(ExactScale);

  __device__ f64 apply(f64 value) const { return exponent < 0 ? value / factor : value * factor; }
  __device__ f64 undo(f64 value) const { return exponent < 0 ? value * factor : value / factor; }
};
