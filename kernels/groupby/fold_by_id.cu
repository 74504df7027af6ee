// The general fold: adds rows whose groups are numbered to states in global memory. Neighbouring
// rows of one group are merged first, so a run costs few atomics.
//
// The host defines SPAN, which divides 32.
#include "aggregates/pass.cuh"
#include "groupby/selection.cuh"

struct Numbering {
  FIELDS(Numbering);

  // Of SPAN positions from a multiple of SPAN.
  __device__ void load(u32 first, u32 count, u32* groups) const {
    u32 index = first - 1, starts = ~0u;
    if (marks && first < count) {
      uint4 quad = __ldg(marks + first / 128);
      u32 words[] = {quad.x, quad.y, quad.z, quad.w};
      index = __ldg(ranks + first / 128) - 1;
#pragma unroll
      for (u32 i = 0; i < 4; ++i) {
        u32 own = first / 32 % 4;
        index += __popc(i < own ? words[i] : i == own ? words[i] & ((1u << first % 32) - 1) : 0);
        if (i == own) starts = words[i] >> first % 32;
      }
    }
#pragma unroll
    for (u32 i = 0; i < SPAN; ++i) {
      index += starts >> i & 1;
      groups[i] = first + i >= count ? NO_GROUP : ids ? __ldg(ids + index) : index;
    }
  }
};

// A thread for every SPAN positions.
KERNEL(fold_by_id) {
  u32 first = thread_index() * SPAN, count = selection.count;
  u32 numbers[SPAN], groups[SPAN];
  Row rows[SPAN];
#pragma unroll
  for (u32 i = 0; i < SPAN; ++i) {
    numbers[i] = selection.row(min(first + i, count - 1));
    rows[i].load(inputs, numbers[i]);
  }
  numbering.load(first, count, groups);

  Partials<LAST_ROUND> run{inputs};
#pragma unroll
  for (u32 i = 0; i < SPAN; ++i) {
    if (groups[i] == NO_GROUP) continue;
    Partials<LAST_ROUND> lifted{inputs};
    lifted.lift(rows[i], numbers[i], states, groups[i]);
    run.merge(lifted);
    if (i + 1 < SPAN && groups[i + 1] != groups[i]) {
      run.add_to(states, groups[i]);
      run.clear();
    }
  }
  u32 last = groups[SPAN - 1];
  if (run.combine(last) && last != NO_GROUP) run.add_to(states, last);
}
