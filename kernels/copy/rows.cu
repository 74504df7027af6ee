// Kernels that pick rows, and find them among others.
#include "common/column.cuh"

// A thread a word, as in `select_kept`.
KERNEL(count_kept) {
  u32 count = block_prefix_sum(__popc(validity_word(mask, first_bit, rows, thread_index()))).total;
  if (threadIdx.x == 0) block_counts[blockIdx.x] = count;
}

struct Selected {
  FIELDS(Selected);
};

struct SelectedColumns {
  FIELDS(SelectedColumns);
};

// The rows that a block keeps, as places from its first.
struct Kept {
  const u16* places;
  u32 count, first_row, first_target;

  template <class T>
  __device__ void copy(const Selected& column) const {
    constexpr u32 AT_ONCE = 4;
    const T* source = static_cast<const T*>(column.source) + first_row;
    T* target = static_cast<T*>(column.target) + first_target;
    for (u32 first = threadIdx.x; first < count; first += AT_ONCE * SELECT_THREADS) {
      T values[AT_ONCE];
#pragma unroll
      for (u32 i = 0; i < AT_ONCE; ++i) {
        u32 place = places[min(first + i * SELECT_THREADS, count - 1)];
        values[i] = column.source ? source[place] : T(first_row + place);
      }
#pragma unroll
      for (u32 i = 0; i < AT_ONCE; ++i) {
        if (first + i * SELECT_THREADS < count) target[first + i * SELECT_THREADS] = values[i];
      }
    }
  }
};

// A block lists its kept rows first, so that its writes are adjacent however few they are.
KERNEL(select_kept, __launch_bounds__(SELECT_THREADS)) {
  __shared__ u16 places[SELECT_THREADS * WARP];
  u32 word = validity_word(mask, first_bit, rows, thread_index());
  Prefix prefix = block_prefix_sum(__popc(word));
  for (u32 at = prefix.before; word; word &= word - 1)
    places[at++] = threadIdx.x * WARP + __ffs(word) - 1;
  __syncthreads();
  Kept kept{places, u32(prefix.total), blockIdx.x * SELECT_THREADS * WARP,
            block_starts[blockIdx.x]};
  for (const Selected& column : selected.columns) {
    if (column.width == 1) kept.copy<u8>(column);
    if (column.width == 2) kept.copy<u16>(column);
    if (column.width == 4) kept.copy<u32>(column);
    if (column.width == 8) kept.copy<u64>(column);
    if (column.width == 16) kept.copy<u128>(column);
  }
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
