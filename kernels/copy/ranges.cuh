// Putting ranges of items end to end, a thread for each range.
#pragma once
#include "common/warp.cuh"

// Some bytes of strings, or elements of lists.
struct Range {
  u32 start, length;
};

// Raises a zeroed word to the greatest length over LONG_VALUE. Shorter ranges never touch it.
__device__ inline void note_length(u64* longest, u64 length) {
  if (length > LONG_VALUE) raise(longest, length);
}

// Writes each block's number of items.
__device__ inline void measure_range(u64 length, u64* block_items, u64* longest) {
  note_length(longest, length);
  u64 total = block_prefix_sum(length).total;
  if (threadIdx.x == 0) block_items[blockIdx.x] = total;
}

// Writes the new offsets, and returns where the thread's items go. `block_starts` has the number of
// items in the earlier blocks' ranges.
__device__ inline u32 place_range(u32 length, u32 rows, const u64* block_starts, u32* offsets) {
  u32 start = block_starts[blockIdx.x] + block_prefix_sum(length).before;
  u64 row = thread_index();
  if (row == 0) offsets[0] = 0;
  if (row < rows) offsets[row + 1] = start + length;
  return start;
}

// Calls `copy(from, to)` for each item. A long range is copied by the whole warp.
template <class From, class Copy>
__device__ inline void copy_range(From from, u32 length, u32 to, Copy copy) {
  bool is_long = length > WARP;
  for (u32 i = 0; !is_long && i < length; ++i) copy(from + i, to + i);
  for (u32 waiting = __ballot_sync(ALL_LANES, is_long); waiting; waiting &= waiting - 1) {
    u32 owner = __ffs(waiting) - 1, its_length = shuffle(length, owner),
        its_to = shuffle(to, owner);
    From its_from = shuffle(from, owner);
    for (u32 i = lane(); i < its_length; i += WARP) copy(its_from + i, its_to + i);
  }
}
