// The rows that a kernel works on.
#pragma once
#include "common/types.cuh"

constexpr u32 NO_GROUP = ~0u;

struct Selection {
  const u32* listed;  // When not null, exactly these rows.
  u64 count;
  u64 sampled_from;  // When not zero, one row from each of `count` equal stretches of this many.

  __device__ u32 row(u32 position) const {
    if (listed) return listed[position];
    if (!sampled_from) return position;
    u32 start = position * sampled_from / count, end = (position + 1) * sampled_from / count;
    // An irregular place in the stretch, so that periodic keys cannot hide.
    u32 scrambled = (position + 1) * 0x9E3779B1;
    scrambled = (scrambled ^ scrambled >> 15) * 0x85EBCA6B;
    return start + __umulhi(scrambled, end - start);
  }
};
