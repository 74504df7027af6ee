// Numbers the runs whose first rows are marked. The marks are padded with zeros to whole quads.
#include "aggregates/accumulators.cuh"
#include "common/column.cuh"
#include "scan/block.cuh"
#include "segments/marks.cuh"

using Reports = TileReports<Counter>;

// A thread for each chunk, and one more. Writes the number of marks before it.
KERNEL(rank_marks) {
  constexpr u32 QUAD = 4 * WARP;
  const Counter counter;
  const u32 tile = reports.claim_tile(), chunk = tile * blockDim.x + threadIdx.x;
  u32 count = 0;
#pragma unroll
  for (u32 i = 0; i < CHUNK_ROWS / QUAD; ++i) {
    u32 row = chunk * CHUNK_ROWS + i * QUAD;
    uint4 words = row < rows ? marks[row / QUAD] : uint4{};
    count += __popc(words.x) + __popc(words.y) + __popc(words.z) + __popc(words.w);
  }
  Prefix prefix = block_prefix_sum(count);
  u32 before = reports.before(counter, tile, {u32(prefix.total), false}) + prefix.before;
  if (chunk * CHUNK_ROWS < rows + CHUNK_ROWS) ranks[chunk] = before;
}

// Without `values`, copies the rows' numbers.
template <class T>
__device__ inline void copy_chunk(u32 own_word, u32 chunk, u32 rank, const void* values,
                                  void* copies) {
  constexpr u32 AT_ONCE = sizeof(T) < 16 ? 8 : 4;
  const u32 own_rank = rank + warp_scan(Counter(), u32(__popc(own_word))) - __popc(own_word);
  for (u32 waiting = __ballot_sync(ALL_LANES, own_word); waiting;) {
    T loaded[AT_ONCE] = {};
    u32 places[AT_ONCE], marked = 0;
#pragma unroll
    for (u32 i = 0; i < AT_ONCE; ++i) {
      u32 step = __ffs(waiting) - 1, row = chunk * CHUNK_ROWS + step * WARP + lane();
      u32 word = shuffle(own_word, step);
      places[i] = shuffle(own_rank, step) + __popc(word & lanes_below());
      if (waiting && word >> lane() & 1) {
        loaded[i] = values ? Column::of_values(values).stream<T>(row) : T(row);
        marked |= 1 << i;
      }
      waiting &= waiting - 1;
    }
#pragma unroll
    for (u32 i = 0; i < AT_ONCE; ++i) {
      if (marked >> i & 1) static_cast<T*>(copies)[places[i]] = loaded[i];
    }
  }
}

// A warp for each chunk. Copies the value of each marked row.
KERNEL(copy_marked) {
  const u32 chunk = thread_index() / WARP;
  if (chunk * CHUNK_ROWS >= rows) return;
  const u32 word = thread_index() * WARP < rows ? marks[thread_index()] : 0, rank = ranks[chunk];
  switch (width) {
    case 1:
      return copy_chunk<u8>(word, chunk, rank, values, copies);
    case 2:
      return copy_chunk<u16>(word, chunk, rank, values, copies);
    case 4:
      return copy_chunk<u32>(word, chunk, rank, values, copies);
    case 8:
      return copy_chunk<u64>(word, chunk, rank, values, copies);
    default:
      return copy_chunk<u128>(word, chunk, rank, values, copies);
  }
}

// The `count` offsets of the same runs in one line after another.
KERNEL(repeat_starts) {
  u32 index = thread_index();
  if (index < count) offsets[index] = index / runs * length + starts[index % runs];
}
