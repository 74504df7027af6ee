// Exact division and multiplication of integers: rounding, and casts among integer-backed types.
#pragma once
#include "common/column.cuh"
#include "common/overflow.cuh"

enum class Remainder : u64 { HALF_UP, HALF_EVEN, TOWARD_ZERO, FLOOR };

__device__ inline u64 multiply_high(u64 a, u64 b) { return __umul64hi(a, b); }

__device__ inline u128 multiply_high(u128 a, u128 b) {
  u64 a_low = a, a_high = a >> 64, b_low = b, b_high = b >> 64;
  u128 first_cross = u128(a_high) * b_low + __umul64hi(a_low, b_low);
  u128 second_cross = u128(a_low) * b_high + u64(first_cross);
  return u128(a_high) * b_high + (first_cross >> 64) + (second_cross >> 64);
}

template <class In, class Out>
struct Rescale {
  using Magnitude = Choose<sizeof(In) == 16, u128, u64>;
  using Product = Choose<sizeof(Out) == 16, u128, u64>;

  Halves divisor;
  Halves reciprocal;  // The largest Magnitude, divided by the divisor.
  Halves multiplier;
  Remainder remainder;
  Halves positive_limit, negative_limit;
  FirstRow overflow;
  Column column;

  __device__ Out operator()(In value, u32 row) const {
    bool negative = is_negative(value);
    Magnitude quotient = divide(magnitude_of<Magnitude>(value), negative);
    if (overflow.complement &&
        quotient > Magnitude((negative ? negative_limit : positive_limit).value())) {
      if (column.is_valid(row)) overflow.note(row);
    }
    Product product = Product(quotient) * Product(multiplier.value());
    return Out(negative ? Product(0) - product : product);
  }

  __device__ Magnitude divide(Magnitude dividend, bool negative) const {
    Magnitude by = divisor.value();
    // Short by one at most.
    Magnitude quotient = multiply_high(dividend, Magnitude(reciprocal.value()));
    Magnitude rest = dividend - quotient * by;
    if (rest >= by) {
      rest -= by;
      ++quotient;
    }
    if (remainder == Remainder::TOWARD_ZERO) return quotient;
    if (remainder == Remainder::FLOOR) return quotient + (negative && rest != 0);
    bool tie_goes_up = remainder == Remainder::HALF_UP || quotient & 1;
    return quotient + (rest + tie_goes_up > by - rest);
  }
};
