// Kernels over the offsets of segments. A warp takes ITEMS * 32 neighbouring segments.
//
// The host defines ITEMS.
#include "scan/block.cuh"
#include "segments/offsets.cuh"

__device__ inline u32 first_segment() { return thread_index() / WARP * WARP * ITEMS + lane(); }

struct Union {
  using Partial = u32;
  __device__ u32 merge(u32 a, u32 b) const { return a | b; }
};

// Sets the bit of each segment's first row, in zeroed `marks`. Going `backward`, rows are counted
// from the last.
extern "C" __global__ void mark_heads(Offsets offsets, u32 rows, bool backward, u32* marks) {
  u32 heads[ITEMS];
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    u32 segment = min(first_segment() + i * WARP, u32(offsets.segments - 1));
    heads[i] = backward ? rows - offsets.bounds[segment + 1] : offsets.bounds[segment];
  }
#pragma unroll
  for (u32 head : heads) {
    u32 word = head / WARP;
    u32 firsts = __ballot_sync(ALL_LANES, word != shuffle(word, lane() - 1)) | 1;
    u32 bits = warp_scan(Union(), u32(head < rows) << head % WARP, firsts);
    bool is_last = (firsts >> 1 | TOP_BIT<u32>) >> lane() & 1;
    if (is_last && bits) atomicOr(marks + word, bits);
  }
}

// Mirrors `Survey` in `segments/offsets.rs`. Starts out zeroed.
struct Survey {
  i32 first, last;
  u32 fall;  // The complement of the first index whose offset is below the one before.
  u32 any_empty;
};

// These offsets are a user's, so they may be anything.
extern "C" __global__ void survey_offsets(const i32* offsets, u32 segments, Survey* survey) {
  if (thread_index() == 0) {
    survey->first = offsets[0];
    survey->last = offsets[segments];
  }
  u32 fall = 0;
  bool any_empty = false;
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    u32 segment = min(first_segment() + i * WARP, segments - 1);
    i32 start = offsets[segment], end = offsets[segment + 1];
    if (end < start) fall = max(fall, ~(segment + 1));
    any_empty |= end == start;
  }
  const volatile Survey* seen = survey;
  if (fall && fall > seen->fall) atomicMax(&survey->fall, fall);
  if (any_empty && !seen->any_empty) atomicOr(&survey->any_empty, 1);
}
