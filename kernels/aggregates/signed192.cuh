// Results from exact totals.
#pragma once
#include "common/floats.cuh"

// A two's-complement integer of up to three limbs, taken apart.
struct Signed192 {
  bool negative;
  u64 high;
  u128 low;

  __device__ Signed192(const u64* limbs, u32 count) {
    low = count == 1 ? u128(i64(limbs[0])) : u128(limbs[1]) << 64 | limbs[0];
    high = count == 3 ? limbs[2] : -u64(i128(low) < 0);
    negative = i64(high) < 0;
    if (negative) {
      low = 0 - low;
      high = ~high + (low == 0);
    }
  }

  __device__ bool fits(u32 bits) const { return !high && low < (u128(1) << (bits - 1)) + negative; }

  // The float nearest this times 2^exponent.
  template <class F>
  __device__ __noinline__ F scaled(i32 exponent) const {
    u128 top = high ? u128(high) << 64 | u64(low >> 64) : low;
    if (top == 0) return 0;
    i32 zeros = leading_zeros(top);
    top <<= zeros;
    // A set lowest bit stands for whatever is dropped, so that this rounds once.
    bool inexact = u64(top) || (high && u64(low));
    F result = round_to_float<F>(u64(top >> 64) | inexact, exponent + (high ? 128 : 64) - zeros);
    return negative ? -result : result;
  }

  // The nearest integer with ties away from zero, or else `cut` toward zero, by long division. A
  // mean lies among its values, so it fits.
  template <class Count>
  __device__ u128 mean(Count count, bool cut = false) const {
    using Wide = Choose<sizeof(Count) == 4, u64, u128>;
    Wide rest = high % count;
    u128 quotient = 0;
#pragma unroll 1
    for (i32 shift = 96; shift >= 0; shift -= 32) {
      Wide dividend = rest << 32 | u32(low >> shift);
      quotient = quotient << 32 | dividend / count;
      rest = dividend % count;
    }
    quotient += !cut && 2 * rest >= count;
    return negative ? 0 - quotient : quotient;
  }
};
