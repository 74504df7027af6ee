// Finding rows among the offsets of segments.
#pragma once
#include "common/warp.cuh"

struct Offsets {
  FIELDS(Offsets);

  // The segment that holds a row, which is the same in every lane. The warp searches together.
  __device__ u32 find(u32 row) const {
    u32 first = 0;
    for (u32 count = segments; count > 1;) {
      u32 step = (count + WARP - 1) / WARP, ahead = lane() * step;
      bool starts_before = ahead < count && __ldg(bounds + first + ahead) <= row;
      u32 skipped = (__popc(__ballot_sync(ALL_LANES, starts_before)) - 1) * step;
      first += skipped;
      count = min(step, count - skipped);
    }
    return first;
  }

  // The segment that holds a row, which is `first` or, most likely, soon after it.
  __device__ u32 find_from(u32 first, u32 row) const {
    auto starts_before = [&](u32 ahead) {
      return ahead < segments - first && __ldg(bounds + first + ahead) <= row;
    };
    u32 step = 1;
    for (; starts_before(step); step *= 2) first += step;
    while (step /= 2) first += starts_before(step) ? step : 0;
    return first;
  }
};
