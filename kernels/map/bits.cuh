// Bit counts at the input's own width.
#pragma once
#include "common/types.cuh"

template <class In, class Out>
struct CountOnes {
  __device__ Out operator()(In value, u32) const {
    return sizeof(In) == 8 ? __popcll(value) : __popc(Bits<In>(value));
  }
};

template <class In, class Out>
struct CountLeadingZeros {
  __device__ Out operator()(In value, u32) const {
    return sizeof(In) == 8 ? __clzll(value) : __clz(Bits<In>(value)) - 32 + i32(8 * sizeof(In));
  }
};

template <class In, class Out>
struct CountTrailingZeros {
  __device__ Out operator()(In value, u32) const {
    i32 zeros = sizeof(In) == 8 ? __clzll(__brevll(value)) : __clz(__brev(value));
    return min(zeros, i32(8 * sizeof(In)));
  }
};
