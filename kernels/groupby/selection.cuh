// The rows that a kernel works on, and those that it leaves for another.
#pragma once
#include "common/warp.cuh"

constexpr u32 NO_GROUP = ~0u;

struct Selection {
  FIELDS(Selection);

  __device__ u32 row(u32 position) const { return listed ? listed[position] : position; }
};

struct MissTally {
  FIELDS(MissTally);
};

struct Misses {
  FIELDS(Misses);

  __device__ void abandon() const { tally->abandoned = 1; }

  // Lists `row_of(i)` for each bit `i` of this lane's `missed`, with one atomic for the warp.
  // Returns false, having abandoned the work, once the list is full.
  template <u32 BITS, class RowOf>
  __device__ bool list(u32 missed, RowOf row_of) const {
    if (!rows || !__any_sync(ALL_LANES, missed)) return true;
    if (as_bitmap) {
      u32 word = 0;
#pragma unroll
      for (u32 i = 0; i < BITS; ++i) {
        u32 lanes = __ballot_sync(ALL_LANES, missed >> i & 1);
        if (lane() == i) word = lanes;
      }
      if (word) rows[row_of(0) / WARP + lane()] = word;
      return true;
    }
    u32 total = 0, place = 0;
#pragma unroll
    for (u32 i = 0; i < BITS; ++i) total += __popc(__ballot_sync(ALL_LANES, missed >> i & 1));
    if (lane() == 0) place = atomicAdd(&tally->count, total);
    place = shuffle(place, 0);
    if (place + total > capacity) {
      abandon();
      return false;
    }
#pragma unroll
    for (u32 i = 0; i < BITS; ++i) {
      u32 lanes = __ballot_sync(ALL_LANES, missed >> i & 1);
      if (missed >> i & 1) rows[place + __popc(lanes & lanes_below())] = row_of(i);
      place += __popc(lanes);
    }
    return true;
  }
};
