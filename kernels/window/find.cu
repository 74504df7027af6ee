// Finds each row's frame. The host defines THREADS and FINDS_VALUES before this file, and
// `Order`, the input that holds the order values.
//
// Groups, starts and ends all ascend with the row, so those of two rows bound those of the rows
// between them. Three rounds narrow the search: the first row of each tile, every STRIDEth row of
// a tile, and the rest. A row's search is then over a few rows, however wide its frame.
#include "segments/offsets.cuh"
#include "window/ranges.cuh"

constexpr u32 TILE = THREADS * STRIDE;

__device__ inline u32 within(i64 row, Span group) {
  return min(max(row, i64(group.start)), i64(group.end));
}

struct RowExtent {
  FIELDS(RowExtent);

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

using Extent = Choose<FINDS_VALUES, ValueExtent, RowExtent>;

struct Search {
  FIELDS(Search);

  // `low` and `high` are those of a row at or before this one, and of one at or after it.
  __device__ Found find(u32 row, Found low, Found high) const {
    u32 group = low.group;
    for (u32 last = high.group; group < last;) {
      u32 middle = (group + last + 1) / 2;
      bool has_begun = groups.bounds[middle] <= row;
      group = has_begun ? middle : group;
      last = has_begun ? last : middle - 1;
    }
    Span frame = extent.find(row, rows_of(group), low, high);
    return {group, frame.start, frame.end};
  }

  __device__ Span rows_of(u32 group) const {
    const u32* bounds = groups.bounds;
    return bounds ? Span{bounds[group], bounds[group + 1]} : Span{0, u32(rows)};
  }
};

// A thread for each tile, and one for the last row.
KERNEL(find_tile_frames) {
  u64 tile = thread_index();
  if (tile > tiles) return;
  Found last{u32(search.groups.segments - 1), u32(search.rows), u32(search.rows)};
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

// The last two rounds of a block's tile.
struct TileSearch {
  Span tile;
  Found low, high;
  u32 *starts, *ends;
  Found* anchors;
  i32 greatest[4];

  // `find` takes a row, and the frames of rows on either side of it.
  template <u32 UNROLLED, class Find>
  __device__ void run(Find find) {
    anchors[threadIdx.x] = find(min(tile.start + threadIdx.x * STRIDE, tile.end - 1), low, high);
    if (threadIdx.x == 0) anchors[THREADS] = high;
    __syncthreads();
#pragma unroll UNROLLED
    for (u32 place = threadIdx.x; place < tile.length(); place += THREADS) {
      u32 row = tile.start + place;
      Found found = find(row, anchors[place / STRIDE], anchors[place / STRIDE + 1]);
      if (starts) starts[row] = found.start;
      if (ends) ends[row] = found.end;
      i32 offsets[4];
      offsets[START_BEHIND] = row - found.start;
      offsets[START_AHEAD] = found.start - row;
      offsets[END_AHEAD] = found.end - row;
      offsets[END_BEHIND] = row - found.end;
#pragma unroll
      for (u32 i = 0; i < 4; ++i) greatest[i] = max(greatest[i], offsets[i]);
    }
  }

  // Returns whether the tile was plain. The block's threads agree on that.
  template <bool DESCENDING>
  __device__ bool run_if_plain(const ValueExtent& extent, Span group) {
    PlainExtent<DESCENDING> plain{extent, group};
    if (!plain.suits(tile, low, high)) return false;
    run<1>([&](u32 row, Found before, Found after) {
      Span frame = plain.find(row, before, after);
      return Found{0, frame.start, frame.end};
    });
    return true;
  }

  __device__ bool run_if_plain(const ValueExtent& extent, Span group) {
    return extent.descending ? run_if_plain<true>(extent, group)
                             : run_if_plain<false>(extent, group);
  }

  __device__ bool run_if_plain(const RowExtent&, Span) { return false; }
};

// `reach` gets the ordered bits of the four greatest distances. `starts` and `ends` may be null.
KERNEL(find_frames, __launch_bounds__(THREADS)) {
  __shared__ Found anchors[THREADS + 1];
  __shared__ u32 block_reach[4];
  if (threadIdx.x < 4) block_reach[threadIdx.x] = 0;
  u32 first = blockIdx.x * TILE, rows = search.rows;
  search.extent.prepare(min(first + threadIdx.x * STRIDE + STRIDE / 2, rows - 1));
  Found low = tile_anchors[blockIdx.x], high = tile_anchors[blockIdx.x + 1];
  i32 least = -i32(rows);
  TileSearch own{{first, min(first + TILE, rows)}, low, high, starts, ends, anchors,
                 {least, least, least, least}};
  if (low.group != high.group || !own.run_if_plain(search.extent, search.rows_of(low.group))) {
    own.run<FINDS_VALUES ? 1 : 4>(
        [&](u32 row, Found before, Found after) { return search.find(row, before, after); });
  }
#pragma unroll
  for (u32 i = 0; i < 4; ++i) record_greatest(block_reach + i, own.greatest[i]);
  __syncthreads();
  if (threadIdx.x < 4) raise(reach + threadIdx.x, block_reach[threadIdx.x]);
}
