// Quantiles from t-digests, by the rule in the CPU backend's `digest/estimate.rs`.
#include "digest/digests.cuh"
#include "quantile/position.cuh"

// A point of the line from weight to value.
struct Knot {
  f64 weight, value;
};

__device__ inline f64 between(Knot low, Knot high, f64 weight) {
  f64 fraction = (weight - low.weight) / (high.weight - low.weight);
  return fraction < 1 ? between_floats(low.value, high.value, fraction) : high.value;
}

__device__ inline f64 estimate(const Digests& digests, u32 row, f64 total, f64 quantile) {
  const f64 target = quantile * total;
  if (quantile == 0 && digests.mins.is_valid(row)) return digests.mins.at<f64>(row);
  if (quantile == 1 && digests.maxes.is_valid(row)) return digests.maxes.at<f64>(row);
  Knot passed{0, digests.mins.at<f64>(row)};
  bool has_passed = digests.mins.is_valid(row);
  f64 before = 0;
  for (u32 centroid = digests.offsets[row]; centroid < digests.offsets[row + 1]; ++centroid) {
    const f64 weight = digests.weight(centroid), mean = digests.means.at<f64>(centroid);
    if (weight == 0) continue;
    const f64 margin = weight > 1 ? weight / 2 : 0;
    const Knot first{before + margin, mean};
    if (target <= first.weight) return has_passed ? between(passed, first, target) : mean;
    before += weight;
    passed = {before - margin, mean};
    has_passed = true;
    if (target <= passed.weight) return mean;
  }
  if (!digests.maxes.is_valid(row)) return passed.value;
  return between(passed, {total, digests.maxes.at<f64>(row)}, target);
}

// A thread a digest.
KERNEL(weigh_digests) {
  const u64 row = thread_index();
  f64 total = 0;
  if (row < rows) {
    for (u32 centroid = digests.offsets[row]; centroid < digests.offsets[row + 1]; ++centroid) {
      total += digests.weight(centroid);
    }
    totals[row] = total;
  }
  store_validity(mask, row, rows, total > 0);
}

// A thread for each quantile of each digest.
KERNEL(estimate_quantiles) {
  const u64 index = thread_index();
  if (index >= u64(rows) * count) return;
  const u32 row = u32(index) / count;
  f64 value =
      totals[row] > 0 ? estimate(digests, row, totals[row], quantiles[u32(index) % count]) : 0;
  results[index] = bit_cast<f64>(bits_with_one_nan(value));
}
