// T-digests of sorted segments, by the rule in the core's `statistics.rs`. A thread makes a
// centroid, so the work does not depend on the sizes of the segments.
#include "digest/digests.cuh"
#include "digest/pyramid.cuh"
#include "pieces/sort.cuh"

// The last segment that starts at or before an item.
__device__ inline u32 segment_of(const u32* offsets, u32 segments, u32 item) {
  u32 low = 0, high = segments;
  while (high - low > 1) {
    u32 middle = (low + high) / 2;
    bool starts_before = offsets[middle] <= item;
    low = starts_before ? middle : low;
    high = starts_before ? high : middle;
  }
  return low;
}

__device__ inline f64 share_before(u32 index, u32 delta) {
  f64 x = f64(min(index, delta - index)) / delta;
  f64 nearer_end = x * x * (3 - 2 * x);
  return 2 * index <= delta ? nearer_end : 1 - nearer_end;
}

struct Run {
  u32 start, end;
};

// The sorted segments, and how they are cut into runs.
struct Cutting {
  FIELDS(Cutting);

  // Where a segment's run starts. The run after its last starts at its end.
  __device__ u32 cut(u32 segment, u32 index) const {
    const u32 start = sorting.offsets[segment], count = sorting.valid_counts[segment];
    if (count <= delta) return start + index;
    if (index == delta) return start + count;
    const f64 share = share_before(index, delta);
    if (!IS_WEIGHTED) return start + index + u32(share * (count - u32(delta)));
    return index == 0 ? start : pyramid.reach(start, start + count, share * total_weights[segment]);
  }

  __device__ Run run(const u32* run_offsets, u32 run) const {
    u32 segment = segment_of(run_offsets, segments, run), index = run - run_offsets[segment];
    return {cut(segment, index), cut(segment, index + 1)};
  }
};

// A thread a centroid.
KERNEL(pack_centroids) {
  const u64 centroid = thread_index();
  const f64 weight = centroid < centroids ? digests.weight(centroid) : 0;
  store_validity(mask, centroid, centroids, weight > 0);
  if (centroid >= centroids) return;
  u64 mean = ordered_bits(digests.means.at<f64>(centroid));
  items[centroid] = u128(mean) << 64 | bit_cast<u64>(weight);
}

__device__ inline void raise(u64* highest, u64 bits) {
  if (bits > *highest) atomicMax(highest, bits);
}

// A thread a digest. `extremes` is zeroed. For each segment it takes the complement of the least
// ordered minimum, and the greatest ordered maximum.
KERNEL(merge_extremes) {
  const u64 row = thread_index();
  if (row >= rows || digests.offsets[row] == digests.offsets[row + 1]) return;
  u64* pair = extremes + 2 * u64(segment_of(offsets, segments, row));
  if (digests.mins.is_valid(row)) raise(pair, ~ordered_bits(digests.mins.at<f64>(row)));
  if (digests.maxes.is_valid(row)) raise(pair + 1, ordered_bits(digests.maxes.at<f64>(row)));
}

// A thread a segment. `extremes` is from `merge_extremes`, if IS_WEIGHTED.
KERNEL(outline_digests) {
  const u64 segment = thread_index();
  if (segment >= cutting.segments) return;
  const u32 start = cutting.sorting.offsets[segment], count = cutting.sorting.valid_counts[segment];
  runs[segment] = min(count, u32(cutting.delta));
  if (count == 0) {
    mins[segment] = maxes[segment] = 0;
    return;
  }
  u64 least = ordered_mean(cutting.pyramid.items[start]);
  u64 greatest = ordered_mean(cutting.pyramid.items[start + count - 1]);
  if (IS_WEIGHTED) {
    least = min(least, ~extremes[2 * segment]);
    greatest = max(greatest, extremes[2 * segment + 1]);
    cutting.total_weights[segment] = cutting.pyramid.over(start, start + count).weight;
  }
  mins[segment] = float_of_ordered<f64>(least);
  maxes[segment] = float_of_ordered<f64>(greatest);
}

// A thread a run. Only runs of centroids can be empty.
KERNEL(mark_filled_runs) {
  const u64 index = thread_index();
  if (index >= runs) return;
  const Run run = cutting.run(run_offsets, index);
  is_filled[index] = run.start < run.end;
}

// A thread a run. If IS_WEIGHTED, `places` has the number of filled runs before each.
KERNEL(write_centroids) {
  const u64 index = thread_index();
  if (index >= runs) return;
  const auto [start, end] = cutting.run(run_offsets, index);
  if (start >= end) return;
  const Key* items = cutting.pyramid.items;
  const Sums sums = cutting.pyramid.over(start, end);
  const f64 first = mean_of(items[start]), last = mean_of(items[end - 1]);
  const f64 mean = sums.total / sums.weight;
  const u32 place = IS_WEIGHTED ? places[index] : index;
  means[place] = !isfinite(mean) ? mean_of(items[(start + end) / 2])
                 : mean <= first ? first
                 : mean >= last  ? last
                                 : mean;
  weights[place] = sums.weight;
}
