// The HyperLogLog registers of each segment. A warp folds a short segment in a table of its own.
// A long one is first folded by the warps of the spans that it touches, into one table in memory.
#include "segments/offsets.cuh"

constexpr u32 RANK_MASK = (1 << RANK_BITS) - 1;
// The updates that a lane loads at once.
constexpr u32 AHEAD = 4;

struct RegisterFold {
  FIELDS(RegisterFold);

  __device__ u32 registers() const { return 1u << precision; }
  __device__ u32 start(u32 segment) const { return offsets.bounds[segment]; }
  __device__ bool is_long(u32 segment) const { return start(segment + 1) - start(segment) > span; }

  // No two long segments start in one span.
  __device__ u32* long_table(u32 segment) const {
    return long_tables + (u64(start(segment) / u32(span)) << precision);
  }

  // The warp's table in shared memory, cleared.
  __device__ u32* shared_table() const {
    extern __shared__ u32 shared_tables[];
    u32* table = shared_tables + (threadIdx.x / WARP << precision);
    for (u32 index = lane(); index < registers(); index += WARP) table[index] = 0;
    __syncwarp();
    return table;
  }

  __device__ u32 update(u32 row) const {
    return are_narrow ? static_cast<const u16*>(updates)[row]
                      : static_cast<const u32*>(updates)[row];
  }

  __device__ __forceinline__ void raise_all(u32* table, u32 first, u32 end) const {
    for (u32 row = first + lane(); row < end; row += AHEAD * WARP) {
      u32 loaded[AHEAD];
#pragma unroll
      for (u32 i = 0; i < AHEAD; ++i) loaded[i] = row + i * WARP < end ? update(row + i * WARP) : 0;
#pragma unroll
      for (u32 own : loaded) raise(table + (own >> RANK_BITS), own & RANK_MASK);
    }
    __syncwarp();
  }
};

// Clears a register, and gives what it held.
__device__ inline u32 take(volatile u32* table, u32 index) {
  const u32 rank = table[index];
  if (rank) table[index] = 0;
  return rank;
}

// A warp a span. Only the segments at its two ends can be long.
KERNEL(raise_long_segments) {
  const u64 first = thread_index() / WARP * fold.span;
  if (first >= rows) return;
  const u32 end = min(first + fold.span, u64(rows));
  const u32 ends[] = {fold.offsets.find(first), fold.offsets.find(end - 1)};
  for (u32 side = ends[0] == ends[1]; side < 2; ++side) {
    const u32 segment = side ? ends[1] : ends[0];
    if (!fold.is_long(segment)) continue;
    const u32 from = max(u32(first), fold.start(segment)), to = min(end, fold.start(segment + 1));
    u32* const target = fold.long_table(segment);
    if (fold.own_tables) {
      fold.raise_all(target, from, to);
      continue;
    }
    u32* const table = fold.shared_table();
    fold.raise_all(table, from, to);
    for (u32 index = lane(); index < fold.registers(); index += WARP) {
      raise(target + index, table[index]);
    }
  }
}

struct Results {
  u32* filled;
  u64* sums;
  u32* listed;

  // Leaves the table clear.
  __device__ __forceinline__ void store(const RegisterFold& fold, u32* table, u32 segment) const {
    const u32 greatest_rank = 65 - fold.precision, first = fold.start(segment);
    u32 count = 0;
    u64 sum = 0;
    for (u32 index = lane(); index - lane() < fold.registers(); index += WARP) {
      const u32 rank = index < fold.registers() ? take(table, index) : 0;
      const u32 holders = __ballot_sync(ALL_LANES, rank);
      if (rank) sum += (u64(1) << (greatest_rank - rank)) - 1;
      if (rank && listed) {
        listed[first + count + __popc(holders & lanes_below())] = index << RANK_BITS | rank;
      }
      count += __popc(holders);
    }
    for (u32 distance = 1; distance < WARP; distance *= 2) sum += shuffle(sum, lane() ^ distance);
    if (lane() == 0) {
      filled[segment] = count;
      sums[segment] = sum;
    }
    __syncwarp();
  }
};

__device__ __forceinline__ void finish_segments(const RegisterFold& fold, Results results,
                                                u32* table) {
  const u32 warps = gridDim.x * (blockDim.x / WARP);
  for (u32 segment = thread_index() / WARP; segment < fold.offsets.segments; segment += warps) {
    if (fold.is_long(segment)) {
      results.store(fold, fold.long_table(segment), segment);
    } else {
      fold.raise_all(table, fold.start(segment), fold.start(segment + 1));
      results.store(fold, table, segment);
    }
  }
}

// Two calls, so that each knows which memory its table is in.
KERNEL(finish_registers) {
  const Results results{filled, sums, listed};
  if (fold.own_tables) {
    finish_segments(fold, results, fold.own_tables + (thread_index() / WARP << fold.precision));
  } else {
    finish_segments(fold, results, fold.shared_table());
  }
}
