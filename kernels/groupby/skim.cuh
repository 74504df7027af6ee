// Folds the rows of a few heavy keys while the others are partitioned, so that no partition swells.
//
// The host defines MOST_HEAVY; STATE_WORDS, those of a group in shared memory; and SKIMMER_BYTES.
// Only states of one round can be skimmed.
#pragma once
#include "groupby/records.cuh"

struct Heavy {
  FIELDS(Heavy);
};

// Lies in shared memory, after the tile, from the next multiple of 16 bytes.
struct Skimmer {
  Key keys[MOST_HEAVY];
  u32 cells[MOST_HEAVY * STATE_WORDS + 1];

  __device__ SharedStates states() { return {reinterpret_cast<u8*>(cells), MOST_HEAVY}; }

  __device__ void start(const KeyReader& reader, const Heavy& heavy) {
    if (threadIdx.x < heavy.count)
      keys[threadIdx.x] = reader.load(heavy.representatives[threadIdx.x]);
    for (u32 i = threadIdx.x; i < sizeof(cells) / 4; i += blockDim.x) cells[i] = 0;
    __syncthreads();
  }

  // Takes the heavy ones from the `wanted` records, and returns the rest.
  template <u32 ROWS>
  __device__ u32 take(const Inputs& inputs, const Heavy& heavy, const Record* records, u32 wanted) {
#pragma unroll 1
    for (u32 index = 0; index < u32(heavy.count); ++index) {
      Key key = keys[index];
      Partials<1> total{inputs};
#pragma unroll
      for (u32 i = 0; i < ROWS; ++i) {
        if (!(wanted >> i & 1) || !KeyReader::same(records[i].key(), key)) continue;
        wanted ^= 1u << i;
        Partials<1> lifted{inputs};
        lifted.lift(records[i].row(), records[i].number(), states(), index);
        total.merge(lifted);
      }
      __syncwarp();
#pragma unroll
      for (u32 distance = 1; distance < WARP; distance *= 2) total.absorb(lane() ^ distance, true);
      if (lane() == 0) total.add_to(states(), index);
    }
    return wanted;
  }

  // After a barrier. Each block has `rows` of its own, but for the last.
  __device__ void finish(const Inputs& inputs, const Heavy& heavy, u32 rows) {
    if (threadIdx.x >= heavy.count || heavy.folded) return;
    Partials<1> total{inputs};
    total.read(states(), threadIdx.x);
    total.add_to(heavy.totals, threadIdx.x, rows / 2);
  }
};
static_assert(sizeof(Skimmer) + 15 <= SKIMMER_BYTES);
