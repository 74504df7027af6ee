// Kernels that pick rows, and find them among others.
#include "common/column.cuh"

__device__ inline bool passes(Column column, u32 width, RowTest test, u32 row) {
  if (!column.is_valid(row)) return test == RowTest::Null;
  if (test == RowTest::True) return column.at<u8>(row);
  if (test == RowTest::NaN) {
    return width == 4 ? isnan(column.at<f32>(row)) : isnan(column.at<f64>(row));
  }
  return test == RowTest::Valid;
}

// A warp writes WARP_WORDS words of marks.
KERNEL(mark_passing) {
  u64 first = thread_index() / WARP * WARP * WARP_WORDS + lane();
  bool passing[WARP_WORDS];
#pragma unroll
  for (u32 i = 0; i < WARP_WORDS; ++i) {
    passing[i] = passes(column, width, test, min(first + i * WARP, u64(rows - 1)));
  }
#pragma unroll
  for (u32 i = 0; i < WARP_WORDS; ++i) store_validity(marks, first + i * WARP, rows, passing[i]);
}

KERNEL(tag_passing) {
  u64 row = thread_index();
  if (row < rows) tags[row] = passes(column, width, test, row) ? i32(row) : -1;
}

KERNEL(count_below) {
  u64 row = thread_index();
  if (row >= bound_count) return;
  i32 bound = bounds[row];
  u32 low = 0, high = value_count;
  while (low < high) {
    u32 middle = (low + high) / 2;
    if (values[middle] < bound) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  counts[row] = low;
}

// Without `offsets`, each index counts through the first `length` rows.
KERNEL(locate_rows) {
  u64 at = thread_index();
  bool exists = false;
  if (at < count) {
    u32 start = offsets ? offsets[at] : 0, size = offsets ? offsets[at + 1] - start : length;
    u64 index = load_element(indices.per_row, width, at), sign = u64(1) << (8 * width - 1);
    // An index before the start wraps around, to far past the end.
    if (is_signed && index & sign) index += size - 2 * sign;
    exists = indices.is_valid(at) && index < size;
    rows[at] = exists ? start + u32(index) : 0;
  }
  store_validity(mask, at, count, exists);
}

// A thread takes THREAD_SIZES neighbouring sizes.
struct Sizes {
  u32 each[THREAD_SIZES], total = 0;
  u64 first = thread_index() * THREAD_SIZES;

  __device__ Sizes(const u32* sizes, u32 count) {
#pragma unroll
    for (u32 i = 0; i < THREAD_SIZES; ++i) {
      each[i] = first + i < count ? sizes[first + i] : 0;
      total += each[i];
    }
  }
};

KERNEL(total_sizes) {
  u32 total = block_prefix_sum(Sizes(sizes, count).total).total;
  if (threadIdx.x == 0) block_totals[blockIdx.x] = total;
}

// Writes `count + 1` offsets. A single block needs no `block_starts`.
KERNEL(offset_sizes) {
  Sizes own(sizes, count);
  u32 offset = block_prefix_sum(own.total).before + (block_starts ? block_starts[blockIdx.x] : 0);
#pragma unroll
  for (u32 i = 0; i < THREAD_SIZES; offset += own.each[i++]) {
    if (own.first + i <= count) offsets[own.first + i] = offset;
  }
}
