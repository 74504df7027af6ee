// Finds each row's frame. The host defines THREADS, STRIDE and FINDS_VALUES before this file, and
// `Order`, the input that holds the order values.
//
// Groups, starts and ends all ascend with the row, so those of two rows bound those of the rows
// between them. Three rounds narrow the search: the first row of each tile, every STRIDEth row of
// a tile, and the rest. A row's search is then over a few rows, however wide its frame.
#include "aggregates/accumulators.cuh"
#include "aggregates/inputs.cuh"
#include "window/frames.cuh"

constexpr u32 TILE = THREADS * STRIDE;

struct Found {
  u32 group, start, end;
};

__device__ inline u32 within(i64 row, Span group) {
  return min(max(row, i64(group.start)), i64(group.end));
}

struct RowExtent {
  i64 start, end;
  const i32* preceding;
  const i32* following;

  __device__ void prepare(u32) const {}

  __device__ Span find(u32 row, Span group, Found, Found) const {
    if (!preceding && !following) {
      return {min(max(shifted(row, start), group.start), group.end),
              min(max(shifted(row, end), group.start), group.end)};
    }
    return {within(start + row - (preceding ? __ldcs(preceding + row) : 0), group),
            within(end + row + (following ? __ldcs(following + row) : 0), group)};
  }
};

// The order of these is that of `Heading` in `window/find.rs`.
enum class Heading : u64 { UNBOUNDED, STAYS, FORWARD, BACKWARD };

struct Step {
  Heading heading;
  u64 is_too_long;
  Halves length;  // For floats, the low half holds a double with its sign.
};

// Tells the order values before one edge of a frame from the rest. An end lies after its value.
template <class T, bool IS_END, bool = IS_FLOAT<T>>
struct Edge {
  using Key = Bits<T>;
  Key flip, limit;
  bool is_past_all;

  __device__ Edge(T own, Step step, bool descending) : flip(descending ? ~Key(0) : 0) {
    Key key = ordered_bits(own) ^ flip, length = step.length.value();
    bool forward = step.heading == Heading::FORWARD;
    bool overflows = step.is_too_long || step.length.value() > Key(~Key(0)) ||
                     length > Key(forward ? ~key : key);
    limit = overflows ? 0 : Key((forward ? key + length : key - length) + IS_END);
    is_past_all = overflows ? forward : IS_END && limit == 0;
  }

  __device__ bool is_after(T value) const {
    return is_past_all | (Key(ordered_bits(value) ^ flip) < limit);
  }
};

template <class T, bool IS_END>
struct Edge<T, IS_END, true> {
  T sign, limit;

  __device__ Edge(T own, Step step, bool descending) : sign(descending ? -1 : 1) {
    T largest = bit_cast<T>(Format<T>::INFINITE - 1);
    limit = sign * own + T(bit_cast<f64>(step.length.low));
    if (isfinite(own)) limit = IS_END ? min(limit, largest) : max(limit, -largest);
  }

  __device__ bool is_after(T value) const {
    return IS_END ? sign * value <= limit : sign * value < limit;
  }
};

struct ValueExtent {
  using T = Order::Type;
  enum Class { NUMBER, NOT_A_NUMBER, MISSING };

  Column order;
  u64 descending;
  Step start, end;

  // The rows between those that the threads search for first would each cost a wait.
  __device__ void prepare(u32 row) const { prefetch(static_cast<const T*>(order.per_row) + row); }

  __device__ Class class_of(u32 row, T value) const {
    if (Order::NULLABLE && !order.mask_bit(row)) return MISSING;
    if constexpr (IS_FLOAT<T>) return value == value ? NUMBER : NOT_A_NUMBER;
    return NUMBER;
  }

  // The edge is from `low` to `high`, unless the values are not sorted.
  template <bool IS_END>
  __device__ u32 search(u32 row, Span group, u32 low, u32 high) const {
    Step step = IS_END ? end : start;
    if (step.heading == Heading::UNBOUNDED) return IS_END ? group.end : group.start;
    T own = order.at<T>(row);
    Class own_class = class_of(row, own);
    if (step.heading == Heading::STAYS) {
      // Most rows equal neither neighbour.
      u32 next = IS_END ? row + 1 : row - 1;
      if (next - group.start >= group.length()) return row + IS_END;
      T value = order.at<T>(next);
      if (class_of(next, value) != own_class || (own_class == NUMBER && value != own)) {
        return row + IS_END;
      }
    }
    Edge<T, IS_END> edge(own, step, descending);
    low = min(max(low, group.start), group.end);
    high = min(high, group.end);
    while (low < high) {
      u32 middle = (low + high) / 2;
      T value = order.at<T>(middle);
      bool is_before = class_of(middle, value) != own_class ? middle < row
                       : own_class == NUMBER                ? edge.is_after(value)
                                                            : IS_END;
      low = is_before ? middle + 1 : low;
      high = is_before ? high : middle;
    }
    return low;
  }

  __device__ Span find(u32 row, Span group, Found low, Found high) const {
    return {search<false>(row, group, low.start, high.start),
            search<true>(row, group, low.end, high.end)};
  }
};

struct Search {
  const u32* offsets;  // Of the groups; null for one of all the rows.
  u64 groups, rows;
  Choose<FINDS_VALUES, ValueExtent, RowExtent> extent;

  // `low` and `high` are those of a row at or before this one, and of one at or after it.
  __device__ Found find(u32 row, Found low, Found high) const {
    u32 group = low.group;
    for (u32 last = high.group; group < last;) {
      u32 middle = (group + last + 1) / 2;
      bool has_begun = offsets[middle] <= row;
      group = has_begun ? middle : group;
      last = has_begun ? last : middle - 1;
    }
    Span own = offsets ? Span{offsets[group], offsets[group + 1]} : Span{0, u32(rows)};
    Span frame = extent.find(row, own, low, high);
    return {group, frame.start, frame.end};
  }
};

// A thread for each tile, and one for the last row.
extern "C" __global__ void find_tile_frames(const __grid_constant__ Search search, u32 tiles,
                                            Found* anchors) {
  u64 tile = thread_index();
  if (tile > tiles) return;
  Found last{u32(search.groups - 1), u32(search.rows), u32(search.rows)};
  anchors[tile] = search.find(min(tile * TILE, search.rows - 1), Found{}, last);
}

__device__ inline void record_greatest(u32* record, i32 value) {
#if __CUDA_ARCH__ >= 800
  value = __reduce_max_sync(ALL_LANES, value);
#else
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    value = max(value, __shfl_xor_sync(ALL_LANES, value, distance));
  }
#endif
  if (lane() == 0) atomicMax(record, ordered_bits(value));
}

// `reach` gets the ordered bits of the greatest of: a row less its frame's start, the opposite of
// that, its frame's end less the row, and the opposite of that. `starts` and `ends` may be null.
extern "C" __global__ __launch_bounds__(THREADS) void find_frames(
    const __grid_constant__ Search search, const Found* tile_anchors, u32* __restrict__ starts,
    u32* __restrict__ ends, u32* reach) {
  __shared__ Found anchors[THREADS + 1];
  __shared__ u32 block_reach[4];
  if (threadIdx.x < 4) block_reach[threadIdx.x] = 0;
  u32 first = blockIdx.x * TILE, rows = search.rows;
  search.extent.prepare(min(first + threadIdx.x * STRIDE + STRIDE / 2, rows - 1));
  Found low = tile_anchors[blockIdx.x], high = tile_anchors[blockIdx.x + 1];
  anchors[threadIdx.x] = search.find(min(first + threadIdx.x * STRIDE, rows - 1), low, high);
  if (threadIdx.x == 0) anchors[THREADS] = high;
  __syncthreads();

  i32 greatest[] = {-i32(rows), -i32(rows), -i32(rows), -i32(rows)};
#pragma unroll(FINDS_VALUES ? 1 : 4)
  for (u32 place = threadIdx.x; place < min(TILE, rows - first); place += THREADS) {
    u32 row = first + place;
    Found found = search.find(row, anchors[place / STRIDE], anchors[place / STRIDE + 1]);
    if (starts) starts[row] = found.start;
    if (ends) ends[row] = found.end;
    i32 offsets[] = {i32(row - found.start), i32(found.start - row), i32(found.end - row),
                     i32(row - found.end)};
#pragma unroll
    for (u32 i = 0; i < 4; ++i) greatest[i] = max(greatest[i], offsets[i]);
  }
#pragma unroll
  for (u32 i = 0; i < 4; ++i) record_greatest(block_reach + i, greatest[i]);
  __syncthreads();
  if (threadIdx.x < 4) raise(reach + threadIdx.x, block_reach[threadIdx.x]);
}
