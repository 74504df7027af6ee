// Conversions that need no table of powers of ten.
#pragma once
#include "common/floats.cuh"

// From a float or an integer of up to 64 bits.
template <class In, class Out>
struct ToFloat {
  __device__ Out operator()(In value, u32) const {
    return bit_cast<Out>(bits_with_one_nan(Out(value)));
  }
};

template <class In, class Out>
struct FloatToInteger {
  __device__ Out operator()(In value, u32) const {
    constexpr Out LEAST = IS_SIGNED<Out> ? Out(TOP_BIT<Out>) : 0;
    constexpr Out MOST = Out(~LEAST);
    if (value != value) return 0;
    return value <= In(LEAST) ? LEAST : value >= In(MOST) ? MOST : Out(value);
  }
};

template <class In, class Out>
struct CanonicalFloat {
  __device__ Out operator()(In value, u32) const { return bit_cast<Out>(key_bits(value)); }
};

template <class In, class Out>
struct ScaleFloat {
  f64 first, second;
  u64 divides;

  __device__ Out operator()(In value, u32) const {
    return divides ? value / first / second : value * first * second;
  }
};

template <class In, class Out>
struct NonZero {
  __device__ Out operator()(In value, u32) const { return value != 0; }
};
