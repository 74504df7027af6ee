// A column of t-digests that may be a user's: `Digests` in the core's `statistics.rs`.
#pragma once
#include "common/column.cuh"

struct Digests {
  FIELDS(Digests);

  // 0 for a centroid that does not count.
  __device__ f64 weight(u32 centroid) const {
    f64 weight = weights.at<f64>(centroid);
    bool is_valid = means.is_valid(centroid) && weights.is_valid(centroid);
    return is_valid && weight > 0 && isfinite(weight) ? weight : 0;
  }
};
