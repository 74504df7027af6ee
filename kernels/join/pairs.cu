// Pairs each probing row with every row of its key, and marks the rows that have had a match.
#include "common/column.cuh"

struct Pairing {
  FIELDS(Pairing);

  // Of a row that has found a list: the first and the end of its partners among `rows`.
  __device__ uint2 partners(u32 row) const {
    u32 list = found.at<u32>(row), start = offsets[list], end = offsets[list + 1];
    return {min(end, start + u32(first_place)), min(end, start + u32(end_place))};
  }

  __device__ u32 count(u64 row) const {
    if (row >= probing_rows) return 0;
    if (!found.is_valid(row)) return keeps_unmatched;
    uint2 range = partners(row);
    return range.y - range.x;
  }
};

KERNEL(measure_pairs) {
  u64 total = block_prefix_sum(pairing.count(thread_index())).total;
  if (threadIdx.x == 0) block_totals[blockIdx.x] = total;
}

// Writes one more start than there are rows.
KERNEL(start_pairs) {
  u64 start = block_starts[blockIdx.x] + block_prefix_sum(pairing.count(thread_index())).before;
  if (thread_index() <= pairing.probing_rows) starts[thread_index()] = start;
}

// The last row from `low` to `high` that starts at or before a pair.
__device__ inline u32 row_of_pair(const u64* starts, u32 low, u32 high, u64 pair) {
  while (low < high) {
    u32 middle = (low + high + 1) / 2;
    if (starts[middle] <= pair) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

// A thread a pair. Each searches only between the rows of its block's first and last.
KERNEL(list_pairs) {
  __shared__ u32 bounds[2];
  if (threadIdx.x < 2) {
    u64 edge = min(u64(blockIdx.x) * blockDim.x + threadIdx.x * (blockDim.x - 1), u64(count - 1));
    bounds[threadIdx.x] = row_of_pair(starts, 0, pairing.probing_rows - 1, first + edge);
  }
  __syncthreads();
  u64 at = thread_index();
  bool is_matched = false;
  if (at < count) {
    u32 row = row_of_pair(starts, bounds[0], bounds[1], first + at);
    is_matched = pairing.found.is_valid(row);
    probing[at] = row;
    listed[at] = is_matched ? pairing.rows[pairing.partners(row).x + (first + at - starts[row])]
                            : TOP_BIT<u32>;
  }
  store_validity(mask, at, count, is_matched);
}

KERNEL(mark_matched) {
  u64 at = thread_index();
  if (at >= count || !rows.is_valid(at)) return;
  u32 row = rows.at<u32>(at), bit = 1u << row % WARP;
  if (!(__ldcg(marks + row / WARP) & bit)) atomicOr(marks + row / WARP, bit);
}
