// Two's-complement integers of 256 bits, which wrap.
#pragma once
#include "common/floats.cuh"

__device__ inline u64 multiply_high(u64 a, u64 b) { return __umul64hi(a, b); }

__device__ inline u128 multiply_high(u128 a, u128 b) {
  u64 a_low = a, a_high = a >> 64, b_low = b, b_high = b >> 64;
  u128 first_cross = u128(a_high) * b_low + __umul64hi(a_low, b_low);
  u128 second_cross = u128(a_low) * b_high + u64(first_cross);
  return u128(a_high) * b_high + (first_cross >> 64) + (second_cross >> 64);
}

struct i256 {
  u128 low, high;

  i256() = default;
  __device__ i256(u128 low, u128 high) : low(low), high(high) {}
  __device__ i256(i128 value) : low(value), high(value >> 127) {}

  __device__ bool is_negative() const { return i128(high) < 0; }
  __device__ i256 negated_if(bool negates) const { return negates ? i256(0) - *this : *this; }
  // To be read without a sign.
  __device__ i256 magnitude() const { return negated_if(is_negative()); }
  __device__ bool is_below(i256 b) const {
    return high < b.high || (high == b.high && low < b.low);
  }
  __device__ i256 signless() const { return {low, high ^ TOP_BIT<u128>}; }

  __device__ bool operator==(i256 b) const { return low == b.low && high == b.high; }
  __device__ bool operator<(i256 b) const { return signless().is_below(b.signless()); }
  __device__ bool operator<=(i256 b) const { return !(b < *this); }
  __device__ i256 operator&(i256 b) const { return {low & b.low, high & b.high}; }
  __device__ i256 operator|(i256 b) const { return {low | b.low, high | b.high}; }
  __device__ i256 operator^(i256 b) const { return {low ^ b.low, high ^ b.high}; }
  __device__ i256 operator+(i256 b) const {
    return {low + b.low, high + b.high + (low + b.low < low)};
  }
  __device__ i256 operator-(i256 b) const { return {low - b.low, high - b.high - (low < b.low)}; }

  __device__ i256 operator*(i256 b) const {
    return {low * b.low, multiply_high(low, b.low) + low * b.high + high * b.low};
  }

  __device__ i256 operator<<(u32 bits) const {
    if (bits >= 128) return {0, low << (bits - 128)};
    return {low << bits, high << bits | low >> 1 >> (127 - bits)};
  }

  __device__ i256 operator>>(u32 bits) const {
    if (bits >= 128) return i256(i128(high) >> (bits - 128));
    return {low >> bits | high << 1 << (127 - bits), u128(i128(high) >> bits)};
  }

  // Of a magnitude, within a few units of the last place.
  __device__ f64 estimate() const {
    auto of = [](u128 half) { return f64(u64(half >> 64)) * 0x1p64 + f64(u64(half)); };
    return of(high) * 0x1p128 + of(low);
  }

  // The whole part of a value from 0 up to 2^256.
  static __device__ i256 whole(f64 value) {
    i32 shift = max(i32(bit_cast<u64>(value) >> 52) - 1023 - 52, 0);
    return i256(i128(u64(value * bit_cast<f64>(u64(1023 - shift) << 52)))) << shift;
  }
};

struct Division {
  i256 quotient, remainder;
};

// Cuts toward zero. The divisor is not zero.
__device__ __noinline__ Division divide(i256 dividend, i256 divisor) {
  i256 rest = dividend.magnitude(), by = divisor.magnitude(), quotient(0);
  // Short by more than the estimates' errors, so that no step takes too much. Each finds 46 bits.
  f64 inverse = (1 - 0x1p-47) / by.estimate();
#pragma unroll 1
  while (!rest.is_below(by)) {
    i256 step = i256::whole(fmax(rest.estimate() * inverse, 1.0));
    quotient = quotient + step;
    rest = rest - step * by;
  }
  return {quotient.negated_if(dividend.is_negative() != divisor.is_negative()),
          rest.negated_if(dividend.is_negative())};
}

// The float nearest `digits * 2^exponent`.
template <class F>
__device__ __noinline__ F nearest_binary(i256 digits, i32 exponent) {
  i256 magnitude = digits.magnitude();
  if (magnitude == i256(0)) return 0;
  u32 zeros = magnitude.high ? leading_zeros(magnitude.high) : 128 + leading_zeros(magnitude.low);
  magnitude = magnitude << zeros;
  // A set lowest bit stands for whatever is dropped, so that this rounds once.
  bool inexact = u64(magnitude.high) || magnitude.low;
  F result = round_to_float<F>(u64(magnitude.high >> 64) | inexact, exponent + 192 - i32(zeros));
  return digits.is_negative() ? -result : result;
}
