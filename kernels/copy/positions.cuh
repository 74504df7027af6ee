// Work that is shared out by positions in a result, whatever the lengths of the ranges it is made
// of.
#pragma once
#include "common/column.cuh"

// The last of `count` ranges that starts at or before `position`, so never an empty one that has
// another after it. The first starts at 0.
template <class StartOf>
__device__ inline u32 range_with(u64 position, u32 count, StartOf start_of) {
  u32 low = 0, high = count;
  while (high - low > 1) {
    u32 middle = (low + high) / 2;
    bool is_after = start_of(middle) > position;
    low = is_after ? low : middle;
    high = is_after ? middle : high;
  }
  return low;
}

__device__ inline u32 row_with(u32 position, u32 rows, const u32* offsets) {
  return range_with(position, rows, [=](u32 row) { return offsets[row]; });
}

// Writes the thread's COPIED_BYTES of the `total` at `target`, which is aligned to that many.
// `rest_at(position)` gives the bytes that go there, and at least one.
template <class RestAt>
__device__ inline void copy_own_bytes(u8* target, u64 total, RestAt rest_at) {
  static_assert(COPIED_BYTES == sizeof(uint4));
  const u64 first = thread_index() * COPIED_BYTES, end = min(first + COPIED_BYTES, total);
  for (u64 at = first; at < end;) {
    const String rest = rest_at(at), own{rest.bytes, min(rest.length, u32(end - at))};
    if (own.length == COPIED_BYTES) {
      *reinterpret_cast<uint4*>(target + at) = {own.word(0), own.word(1), own.word(2), own.word(3)};
    } else {
#pragma unroll 1
      for (u32 i = 0; i < own.length; ++i) target[at + i] = own.bytes[i];
    }
    at += own.length;
  }
}
