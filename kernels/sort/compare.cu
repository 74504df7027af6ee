// Stable sorts of row numbers that compare rows, and so take keys of any kind.
#include "common/keys.cuh"

// A block for each row, whose place is the number of rows that go before it.
KERNEL(count_earlier) {
  u32 row = blockIdx.x, place = 0;
#pragma unroll 1
  for (u32 first = 0; first < rows; first += blockDim.x) {
    u32 other = first + threadIdx.x;
    bool differs = other < rows && other != row;
    // A tie goes to the lower row.
    place += __syncthreads_count(differs && compare_rows(keys, other, row) < i32(other < row));
  }
  if (threadIdx.x == 0) output[place] = row;
}

// Merges each pair of sorted runs of `run` rows. A thread writes `share` consecutive results, and
// `share` divides 2 * run. With no `input`, the rows are in their own order.
KERNEL(merge_runs) {
  u64 first = thread_index() * share;
  if (first >= rows) return;
  u32 left = first / (2 * run) * (2 * run);
  u32 right = min(left + run, u64(rows)), end = min(left + 2 * run, u64(rows));
  auto row_at = [=](u32 position) { return input ? input[position] : position; };
  // The left run wins ties, which keeps the sort stable.
  auto left_goes_first = [=](u32 in_left, u32 in_right) {
    return compare_rows(keys, row_at(in_left), row_at(in_right)) <= 0;
  };

  // Finds how many of the results before this thread's came from the left run.
  u32 before = first - left;
  u32 fewest = before - min(before, end - right), most = min(before, right - left);
  while (fewest < most) {
    u32 taken = (fewest + most) / 2;
    if (left_goes_first(left + taken, right + before - taken - 1)) {
      fewest = taken + 1;
    } else {
      most = taken;
    }
  }

  u32 in_left = left + fewest, in_right = right + before - fewest;
#pragma unroll 1
  for (u64 position = first; position < min(first + share, u64(end)); ++position) {
    bool from_left = in_right == end || (in_left < right && left_goes_first(in_left, in_right));
    output[position] = row_at(from_left ? in_left++ : in_right++);
  }
}
