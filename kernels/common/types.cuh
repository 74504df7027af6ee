// Scalar types and their traits. NVRTC has no standard library.
#pragma once

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using i128 = __int128;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using u128 = unsigned __int128;
using f32 = float;
using f64 = double;

// What the host shares with a file is declared in `native/cuda/src/abi`, and put before that file:
// the parameters of its kernels, the fields of its structs, and some enums and constants.
#define KERNEL(name, ...) extern "C" __global__ void __VA_ARGS__ name(PARAMETERS_OF_##name)
#define FIELDS(name) FIELDS_OF_##name

template <bool FIRST, class A, class B>
struct Choice {
  using Type = A;
};
template <class A, class B>
struct Choice<false, A, B> {
  using Type = B;
};
template <bool FIRST, class A, class B>
using Choose = typename Choice<FIRST, A, B>::Type;

template <class T>
constexpr bool IS_FLOAT = T(1) / T(2) != T(0);
template <class T>
constexpr bool IS_SIGNED = T(-1) < T(1);

// The unsigned integer as wide as T.
template <class T>
using Bits = Choose<sizeof(T) <= 2, Choose<sizeof(T) == 1, u8, u16>,
                    Choose<sizeof(T) == 4, u32, Choose<sizeof(T) == 8, u64, u128>>>;

template <class T>
constexpr Bits<T> TOP_BIT = Bits<T>(1) << (8 * sizeof(T) - 1);

template <class To, class From>
__device__ inline To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

template <class T>
__device__ inline bool is_negative(T value) {
  if constexpr (IS_SIGNED<T>) {
    return value < 0;
  } else {
    return false;
  }
}

// The absolute value of an integer, in an unsigned type at least as wide.
template <class Unsigned, class T>
__device__ inline Unsigned magnitude_of(T value) {
  return is_negative(value) ? Unsigned(0) - Unsigned(value) : Unsigned(value);
}

__device__ inline u32 leading_zeros(u128 value) {
  u64 high = value >> 64;
  return high ? __clzll(high) : 64 + __clzll(u64(value));
}

// A 128-bit kernel argument. The host packs arguments at 8-byte alignment.
struct Halves {
  FIELDS(Halves);
  __device__ u128 value() const { return u128(high) << 64 | low; }
};

__device__ inline u64 thread_index() { return u64(blockIdx.x) * blockDim.x + threadIdx.x; }
