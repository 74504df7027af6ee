// The primitives of numbers. Each is named as in core's `Op`, and takes its result's type first.
#pragma once
#include "expr/int256.cuh"

template <class A, class B>
constexpr bool IS_SAME = false;
template <class A>
constexpr bool IS_SAME<A, A> = true;

template <class T>
constexpr bool IS_REAL = IS_SAME<T, f32> || IS_SAME<T, f64>;
// In which arithmetic wraps, where C++ leaves that of signed integers undefined.
template <class T>
using Wrapping = Choose<IS_REAL<T> || IS_SAME<T, i256>, T, Bits<T>>;

#define PRIMITIVE(name, ...)           \
  template <class T, class A>          \
  __device__ inline T name(A a, A b) { \
    return T(__VA_ARGS__);             \
  }

namespace op {

PRIMITIVE(Add, Wrapping<A>(a) + Wrapping<A>(b))
PRIMITIVE(Subtract, Wrapping<A>(a) - Wrapping<A>(b))
PRIMITIVE(Multiply, Wrapping<A>(a) * Wrapping<A>(b))
PRIMITIVE(And, (a & b))
PRIMITIVE(Or, a | b)
PRIMITIVE(Xor, a ^ b)
PRIMITIVE(Equal, a == b)
PRIMITIVE(Less, a < b)
PRIMITIVE(LessEqual, a <= b)
PRIMITIVE(Power, pow(a, b))
PRIMITIVE(Atan2, atan2(a, b))

template <class T>
__device__ inline T Constant(u64 high, u64 low) {
  if constexpr (IS_REAL<T>) {
    return bit_cast<T>(Bits<T>(low));
  } else {
    return T(i128(u128(high) << 64 | low));
  }
}

template <class T>
__device__ inline T Select(bool condition, T then, T otherwise) {
  return condition ? then : otherwise;
}

template <class T, class A>
__device__ inline T Reinterpret(A value) {
  return bit_cast<T>(value);
}

template <class T, class A>
__device__ inline T Convert(A value) {
  if constexpr (IS_SAME<A, i256> && !IS_SAME<T, A>) {
    return T(value.low);
  } else if constexpr (IS_REAL<T> && IS_SAME<A, i128>) {
    return value == i64(value) ? T(i64(value)) : nearest_binary<T>(value, 0);
  } else if constexpr (IS_REAL<T>) {
    return bit_cast<T>(bits_with_one_nan(T(value)));
  } else if constexpr (IS_REAL<A>) {
    constexpr T LEAST = T(TOP_BIT<T>);
    constexpr A LIMIT = sizeof(T) == 4 ? 0x1p31 : sizeof(T) == 8 ? 0x1p63 : 0x1p127;
    if (value != value) return 0;
    if (value <= -LIMIT || value >= LIMIT) return value < 0 ? LEAST : ~LEAST;
    if constexpr (sizeof(T) < 16) {
      return T(value);
    } else {
      return i256::whole(fabs(f64(value))).negated_if(value < 0).low;
    }
  } else {
    return T(value);
  }
}

template <class T>
__device__ inline T Divide(T a, T b) {
  if constexpr (IS_REAL<T>) {
    return a / b;
  } else if constexpr (sizeof(T) >= 16) {
    return b == T(0) ? b : Convert<T>(divide(a, b).quotient);
  } else {
    return b == 0 ? 0 : b == -1 ? Subtract<T>(T(0), a) : a / b;
  }
}

template <class T>
__device__ inline T Remainder(T a, T b) {
  if constexpr (IS_REAL<T>) {
    return fmod(a, b);
  } else if constexpr (sizeof(T) >= 16) {
    return b == T(0) ? b : Convert<T>(divide(a, b).remainder);
  } else {
    return b == 0 || b == -1 ? 0 : a % b;
  }
}

template <class T>
__device__ inline T ShiftLeft(T value, i32 bits) {
  return T(Wrapping<T>(value) << u32(bits) % (8 * sizeof(T)));
}

template <class T>
__device__ inline T ShiftRight(T value, i32 bits) {
  return value >> u32(bits) % (8 * sizeof(T));
}

template <class T, class A>
__device__ inline T CountOnes(A value) {
  return sizeof(A) == 8 ? __popcll(value) : __popc(value);
}

template <class T, class A>
__device__ inline T LeadingZeros(A value) {
  return sizeof(A) == 8 ? __clzll(value) : __clz(value);
}

template <class T, Rounding ROUNDING>
__device__ inline T Quotient(T value, Bits<T> divisor, Bits<T> reciprocal) {
  Bits<T> dividend = magnitude_of<Bits<T>>(value);
  // Short by one at most.
  Bits<T> quotient = multiply_high(dividend, reciprocal), rest = dividend - quotient * divisor;
  if (rest >= divisor) {
    rest -= divisor;
    ++quotient;
  }
  if constexpr (ROUNDING == Rounding::Floor) {
    quotient += value < 0 && rest != 0;
  } else if constexpr (ROUNDING != Rounding::TowardZero) {
    bool tie_goes_up = ROUNDING == Rounding::HalfUp || quotient & 1;
    quotient += rest + tie_goes_up > divisor - rest;
  }
  return value < 0 ? 0 - quotient : quotient;
}

template <class T>
__device__ inline T BinaryToFloat(i256 digits, i32 exponent) {
  return nearest_binary<T>(digits, exponent);
}

}  // namespace op
