// Kernels over the offsets of segments. A thread takes THREAD_OFFSETS of them.
#include "segments/offsets.cuh"

// Sets the bit of each segment's first row, in zeroed `marks`. Going `backward`, rows are counted
// from the last. Offsets are loaded in aligned quads, of which allocations hold whole ones.
KERNEL(mark_heads) {
  const u32 skew = u64(offsets.bounds) / 4 % 4, first = thread_index() * THREAD_OFFSETS;
  const u32 end = skew + offsets.segments + 1;
  uint4 quads[THREAD_OFFSETS / 4] = {};
#pragma unroll
  for (u32 i = 0; i < THREAD_OFFSETS; i += 4) {
    auto quad = reinterpret_cast<const uint4*>(offsets.bounds - skew + first + i);
    if (first + i < end) quads[i / 4] = __ldg(quad);
  }
  u32 word = 0, bits = 0;
#pragma unroll
  for (u32 i = 0; i < THREAD_OFFSETS; ++i) {
    const uint4& quad = quads[i / 4];
    const u32 bounds[] = {quad.x, quad.y, quad.z, quad.w};
    const u32 head = backward ? rows - bounds[i % 4] : bounds[i % 4];
    if (first + i < skew || first + i >= end || head == rows) continue;
    if (head / WARP != word && bits) atomicOr(marks + word, bits);
    bits = (head / WARP == word ? bits : 0) | 1u << head % WARP;
    word = head / WARP;
  }
  if (bits) atomicOr(marks + word, bits);
}

struct Survey {
  FIELDS(Survey);
};

// These offsets are a user's, so they may be anything.
KERNEL(survey_offsets) {
  if (thread_index() == 0) {
    survey->first = offsets[0];
    survey->last = offsets[segments];
  }
  const u32 first = thread_index() / WARP * WARP * THREAD_OFFSETS + lane();
  u32 fall = 0;
  bool any_empty = false;
#pragma unroll
  for (u32 i = 0; i < THREAD_OFFSETS; ++i) {
    u32 segment = min(first + i * WARP, segments - 1);
    i32 start = offsets[segment], end = offsets[segment + 1];
    if (end < start) fall = max(fall, ~(segment + 1));
    any_empty |= end == start;
  }
  const volatile Survey* seen = survey;
  if (fall && fall > seen->fall) atomicMax(&survey->fall, fall);
  if (any_empty && !seen->any_empty) atomicOr(&survey->any_empty, 1);
}
