// Applies a function to each value. The host names `In`, `Out` and `Function` before this file.
#include "common/column.cuh"

constexpr u32 WIDEST = sizeof(In) > sizeof(Out) ? sizeof(In) : sizeof(Out);
// Values in one vector access.
constexpr u32 PACK = WIDEST <= 4 ? 4 : 16 / WIDEST;
constexpr u32 PACKS = ROWS_PER_THREAD / PACK;

template <class T>
struct alignas(sizeof(T) * PACK) Pack {
  T values[PACK];
};

extern "C" __global__ __launch_bounds__(THREADS) void map_values(const In* __restrict__ input,
                                                                 Out* __restrict__ output, u32 rows,
                                                                 Function function) {
  constexpr u32 TILE = THREADS * ROWS_PER_THREAD;
  u32 first = blockIdx.x * TILE;
  // The last tile, and a slice that starts between vectors.
  if (rows - first < TILE || u64(input) % sizeof(Pack<In>)) {
#pragma unroll 1
    for (u32 row = first + threadIdx.x; row < min(rows, first + TILE); row += THREADS) {
      output[row] = function(input[row], row);
    }
    return;
  }
  u32 first_pack = first / PACK + threadIdx.x;
  Pack<In> loaded[PACKS];
#pragma unroll
  for (u32 p = 0; p < PACKS; ++p) {
    loaded[p] = reinterpret_cast<const Pack<In>*>(input)[first_pack + p * THREADS];
  }
#pragma unroll
  for (u32 p = 0; p < PACKS; ++p) {
    u32 pack = first_pack + p * THREADS;
    Pack<Out> results;
#pragma unroll
    for (u32 i = 0; i < PACK; ++i) {
      results.values[i] = function(loaded[p].values[i], pack * PACK + i);
    }
    reinterpret_cast<Pack<Out>*>(output)[pack] = results;
  }
}
