// Putting ranges of items end to end, a thread for each range.
#pragma once
#include "common/warp.cuh"

// Some bytes of strings, or elements of lists.
struct Range {
  u32 start, length;
};

// Writes the new offsets, and calls `copy(from, to)` for each item. `block_starts` has the number
// of items in the earlier blocks' ranges.
template <class Copy>
__device__ inline void gather_ranges(Range range, u32 rows, const u64* block_starts, u32* offsets,
                                     Copy copy) {
  u32 start = block_starts[blockIdx.x] + block_prefix_sum(range.length).before;
  u64 row = thread_index();
  if (row == 0) offsets[0] = 0;
  if (row < rows) offsets[row + 1] = start + range.length;

  // A long range is copied by the whole warp.
  bool is_long = range.length > WARP;
  for (u32 i = 0; !is_long && i < range.length; ++i) copy(range.start + i, start + i);
  for (u32 waiting = __ballot_sync(ALL_LANES, is_long); waiting; waiting &= waiting - 1) {
    u32 owner = __ffs(waiting) - 1;
    Range from = shuffle(range, owner);
    u32 to = shuffle(start, owner);
    for (u32 i = lane(); i < from.length; i += WARP) copy(from.start + i, to + i);
  }
}
